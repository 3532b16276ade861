//! Two loops over bytes that the C library lacks, many bytes at a time. kodr is optimised for size, so the compiler
//! would not use vector instructions by itself. Each loop is written once, for any kind of `Lanes`.

/// A byte that must lie at an offset from some place.
pub struct Probe {
    pub offset: usize,
    /// With `ignored_bits` set.
    pub byte: u8,
    pub ignored_bits: u8,
}

/// The first place at which both probes hold.
pub fn find_pair(bytes: &[u8], [first, second]: &[Probe; 2]) -> Option<usize> {
    let (firsts, seconds) = (bytes.get(first.offset..)?, bytes.get(second.offset..)?);
    let passed = processor::skip_to_pair([firsts, seconds], [first, second]);
    let holds = |probe: &Probe, byte: &u8| byte | probe.ignored_bits == probe.byte;
    let mut rest = firsts[passed..].iter().zip(&seconds[passed..]);
    Some(passed + rest.position(|(a, b)| holds(first, a) && holds(second, b))?)
}

pub fn count_byte(bytes: &[u8], byte: u8) -> usize {
    let (count, rest) = processor::count_most(bytes, byte);
    count + rest.iter().filter(|other| **other == byte).count()
}

/// A register of `WIDTH` bytes, each worked on by itself.
///
/// # Safety
/// The processor must have the instructions. That is the only condition, here and in the two loops.
trait Lanes<const WIDTH: usize>: Copy {
    unsafe fn load(bytes: &[u8; WIDTH]) -> Self;
    /// A lane becomes 0xFF where the two are equal, and 0 elsewhere.
    unsafe fn equals(self, other: Self) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn or(self, other: Self) -> Self;
    unsafe fn minus(self, other: Self) -> Self;
    /// The index of the first lane that is 0xFF, or at least `WIDTH` if none is.
    unsafe fn first_set(self) -> usize;
    unsafe fn sum(self) -> usize;
}

/// Four registers to a turn of the loop, which would otherwise cost more than its work.
fn groups<const WIDTH: usize>(bytes: &[u8]) -> &[[[u8; WIDTH]; 4]] {
    bytes.as_chunks().0.as_chunks().0
}

/// How many places can be passed over: all before the first pair, or all but the last few.
/// The loops have no closures, since those would be compiled without the instructions.
#[inline(always)]
unsafe fn skip_to_pair<const WIDTH: usize, L: Lanes<WIDTH>>(
    texts: [&[u8]; 2],
    probes: [&Probe; 2],
) -> usize {
    unsafe {
        let wanted = [
            L::load(&[probes[0].byte; WIDTH]),
            L::load(&[probes[1].byte; WIDTH]),
        ];
        let ignored = [
            L::load(&[probes[0].ignored_bits; WIDTH]),
            L::load(&[probes[1].ignored_bits; WIDTH]),
        ];
        let (firsts, seconds) = (groups::<WIDTH>(texts[0]), groups::<WIDTH>(texts[1]));
        let count = firsts.len().min(seconds.len());
        for index in 0..count {
            let (a, b) = (&firsts[index], &seconds[index]);
            let found = [
                pairs(&a[0], &b[0], ignored, wanted),
                pairs(&a[1], &b[1], ignored, wanted),
                pairs(&a[2], &b[2], ignored, wanted),
                pairs(&a[3], &b[3], ignored, wanted),
            ];
            if found[0].or(found[1]).or(found[2].or(found[3])).first_set() < WIDTH {
                let mut passed = index * 4 * WIDTH;
                for register in 0..4 {
                    let lane = pairs(&a[register], &b[register], ignored, wanted).first_set();
                    if lane < WIDTH {
                        return passed + lane;
                    }
                    passed += WIDTH;
                }
            }
        }
        count * 4 * WIDTH
    }
}

#[inline(always)]
unsafe fn pairs<const WIDTH: usize, L: Lanes<WIDTH>>(
    a: &[u8; WIDTH],
    b: &[u8; WIDTH],
    ignored: [L; 2],
    wanted: [L; 2],
) -> L {
    unsafe {
        let first = L::load(a).or(ignored[0]).equals(wanted[0]);
        first.and(L::load(b).or(ignored[1]).equals(wanted[1]))
    }
}

/// Also gives the last few bytes, which it has not counted.
#[inline(always)]
unsafe fn count_most<const WIDTH: usize, L: Lanes<WIDTH>>(
    bytes: &[u8],
    byte: u8,
) -> (usize, &[u8]) {
    let mut count = 0;
    // A lane counts only to 255, and each group may add 4 to it.
    for batch in groups::<WIDTH>(bytes).chunks(63) {
        unsafe {
            let (wanted, mut counts) = (L::load(&[byte; WIDTH]), L::load(&[0; WIDTH]));
            // 0xFF is -1, so taking it away adds one.
            for [a, b, c, d] in batch {
                counts = counts
                    .minus(L::load(a).equals(wanted))
                    .minus(L::load(b).equals(wanted));
                counts = counts
                    .minus(L::load(c).equals(wanted))
                    .minus(L::load(d).equals(wanted));
            }
            count += counts.sum();
        }
    }
    (count, &bytes[bytes.len() - bytes.len() % (4 * WIDTH)..])
}

/// Makes a processor's register `Lanes`, from the names of its instructions.
macro_rules! lanes {
    ($register:ty, $width:literal, $equals:path, $and:path, $or:path, $minus:path, $first_set:path, $sum:path) => {
        impl super::Lanes<$width> for $register {
            #[inline(always)]
            unsafe fn load(bytes: &[u8; $width]) -> Self {
                unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() }
            }
            #[inline(always)]
            unsafe fn equals(self, other: Self) -> Self {
                unsafe { $equals(self, other) }
            }
            #[inline(always)]
            unsafe fn and(self, other: Self) -> Self {
                unsafe { $and(self, other) }
            }
            #[inline(always)]
            unsafe fn or(self, other: Self) -> Self {
                unsafe { $or(self, other) }
            }
            #[inline(always)]
            unsafe fn minus(self, other: Self) -> Self {
                unsafe { $minus(self, other) }
            }
            #[inline(always)]
            unsafe fn first_set(self) -> usize {
                unsafe { $first_set(self) as usize }
            }
            #[inline(always)]
            unsafe fn sum(self) -> usize {
                unsafe { $sum(self) as usize }
            }
        }
    };
}

/// Every x86-64 has SSE2. Most have AVX2, which is twice as wide.
#[cfg(target_arch = "x86_64")]
mod processor {
    use super::Probe;
    use std::arch::x86_64::*;

    lanes! { __m128i, 16, _mm_cmpeq_epi8, _mm_and_si128, _mm_or_si128, _mm_sub_epi8, first_of_16, sum_of_16 }
    lanes! {
        __m256i, 32, _mm256_cmpeq_epi8, _mm256_and_si256, _mm256_or_si256, _mm256_sub_epi8, first_of_32, sum_of_32
    }

    pub fn skip_to_pair(texts: [&[u8]; 2], probes: [&Probe; 2]) -> usize {
        #[target_feature(enable = "avx2")]
        fn wide(texts: [&[u8]; 2], probes: [&Probe; 2]) -> usize {
            unsafe { super::skip_to_pair::<32, __m256i>(texts, probes) }
        }
        // SAFETY: AVX2 is used only where it is.
        unsafe {
            if is_worth_avx2(texts[0]) {
                return wide(texts, probes);
            }
            super::skip_to_pair::<16, __m128i>(texts, probes)
        }
    }

    pub fn count_most(bytes: &[u8], byte: u8) -> (usize, &[u8]) {
        #[target_feature(enable = "avx2")]
        fn wide(bytes: &[u8], byte: u8) -> (usize, &[u8]) {
            unsafe { super::count_most::<32, __m256i>(bytes, byte) }
        }
        // SAFETY: as above.
        unsafe {
            if is_worth_avx2(bytes) {
                return wide(bytes, byte);
            }
            super::count_most::<16, __m128i>(bytes, byte)
        }
    }

    /// In a short text, the wider groups would leave too much to the plain loop.
    fn is_worth_avx2(bytes: &[u8]) -> bool {
        bytes.len() >= 1024 && is_x86_feature_detected!("avx2")
    }

    #[inline(always)]
    unsafe fn first_of_16(lanes: __m128i) -> u32 {
        unsafe { _mm_movemask_epi8(lanes) }.trailing_zeros()
    }

    #[inline(always)]
    unsafe fn first_of_32(lanes: __m256i) -> u32 {
        unsafe { _mm256_movemask_epi8(lanes) }.trailing_zeros()
    }

    #[inline(always)]
    unsafe fn sum_of_16(lanes: __m128i) -> u64 {
        let [low, high]: [u64; 2] =
            unsafe { std::mem::transmute(_mm_sad_epu8(lanes, _mm_setzero_si128())) };
        low + high
    }

    #[inline(always)]
    unsafe fn sum_of_32(lanes: __m256i) -> u64 {
        unsafe {
            sum_of_16(_mm256_castsi256_si128(lanes))
                + sum_of_16(_mm256_extracti128_si256::<1>(lanes))
        }
    }
}

/// Every 64-bit Arm has NEON.
#[cfg(target_arch = "aarch64")]
mod processor {
    use super::Probe;
    use std::arch::aarch64::*;

    lanes! { uint8x16_t, 16, vceqq_u8, vandq_u8, vorrq_u8, vsubq_u8, first_set, vaddlvq_u8 }

    pub fn skip_to_pair(texts: [&[u8]; 2], probes: [&Probe; 2]) -> usize {
        unsafe { super::skip_to_pair::<16, uint8x16_t>(texts, probes) }
    }

    pub fn count_most(bytes: &[u8], byte: u8) -> (usize, &[u8]) {
        unsafe { super::count_most::<16, uint8x16_t>(bytes, byte) }
    }

    #[inline(always)]
    unsafe fn first_set(lanes: uint8x16_t) -> u32 {
        u128::from_le_bytes(unsafe { std::mem::transmute::<uint8x16_t, [u8; 16]>(lanes) })
            .trailing_zeros()
            / 8
    }
}

/// Elsewhere, all is left to the plain loops.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod processor {
    pub fn skip_to_pair(_: [&[u8]; 2], _: [&super::Probe; 2]) -> usize {
        0
    }

    pub fn count_most(bytes: &[u8], _: u8) -> (usize, &[u8]) {
        (0, bytes)
    }
}
