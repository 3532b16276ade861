//! Two loops over bytes that the C library lacks, sixteen bytes at a time. kodr is optimised for size, so the compiler
//! would not use vector instructions by itself. Every x86-64 has SSE2, and every 64-bit Arm has NEON.

const WIDTH: usize = 16;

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
    let holds = |probe: &Probe, bytes: &[u8; WIDTH]| {
        let folded = Lanes::load(bytes).or(Lanes::filled(probe.ignored_bits));
        folded.equals(Lanes::filled(probe.byte))
    };
    let mut passed = 0;
    for (a, b) in groups(firsts).iter().zip(groups(seconds)) {
        let both = |index: usize| holds(first, &a[index]).and(holds(second, &b[index]));
        if both(0).or(both(1)).or(both(2)).or(both(3)).sum() != 0 {
            break;
        }
        passed += size_of_val(a);
    }
    let mut rest = firsts[passed..].iter().zip(&seconds[passed..]);
    let found = rest.position(|(a, b)| {
        a | first.ignored_bits == first.byte && b | second.ignored_bits == second.byte
    });
    Some(passed + found?)
}

pub fn count_byte(bytes: &[u8], byte: u8) -> usize {
    let wanted = Lanes::filled(byte);
    let mut count = 0;
    // A lane counts only to 255, and each group may add 4 to it.
    for batch in groups(bytes).chunks(63) {
        let mut counts = Lanes::filled(0);
        for [a, b, c, d] in batch {
            // A lane that is equal holds -1.
            let equal = |bytes| Lanes::load(bytes).equals(wanted);
            counts = counts
                .minus(equal(a))
                .minus(equal(b))
                .minus(equal(c))
                .minus(equal(d));
        }
        count += counts.sum();
    }
    let rest = &bytes[size_of_val(groups(bytes))..];
    count + rest.iter().filter(|other| **other == byte).count()
}

/// Four vectors to a turn of the loop, which would otherwise cost more than its work.
fn groups(bytes: &[u8]) -> &[[[u8; WIDTH]; 4]] {
    bytes.as_chunks().0.as_chunks().0
}

#[cfg(target_arch = "x86_64")]
mod processor {
    pub use std::arch::x86_64::{
        __m128i as Register, _mm_and_si128 as and, _mm_cmpeq_epi8 as equals, _mm_or_si128 as or,
        _mm_sub_epi8 as minus,
    };
    use std::arch::x86_64::{_mm_sad_epu8, _mm_setzero_si128};

    #[inline(always)]
    pub unsafe fn sum(lanes: Register) -> u16 {
        // The sum of each half comes in that half's first lanes.
        let sums: [u16; 8] =
            unsafe { std::mem::transmute(_mm_sad_epu8(lanes, _mm_setzero_si128())) };
        sums[0] + sums[4]
    }
}

#[cfg(target_arch = "aarch64")]
mod processor {
    pub use std::arch::aarch64::{
        uint8x16_t as Register, vaddlvq_u8 as sum, vandq_u8 as and, vceqq_u8 as equals,
        vorrq_u8 as or, vsubq_u8 as minus,
    };
}

/// The same in plain code, which also says what each instruction does.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod processor {
    use std::array::from_fn;

    #[derive(Clone, Copy)]
    pub struct Register([u8; super::WIDTH]);

    pub unsafe fn and(a: Register, b: Register) -> Register {
        Register(from_fn(|lane| a.0[lane] & b.0[lane]))
    }

    pub unsafe fn or(a: Register, b: Register) -> Register {
        Register(from_fn(|lane| a.0[lane] | b.0[lane]))
    }

    pub unsafe fn equals(a: Register, b: Register) -> Register {
        Register(from_fn(
            |lane| if a.0[lane] == b.0[lane] { 0xFF } else { 0 },
        ))
    }

    pub unsafe fn minus(a: Register, b: Register) -> Register {
        Register(from_fn(|lane| a.0[lane].wrapping_sub(b.0[lane])))
    }

    pub unsafe fn sum(lanes: Register) -> u16 {
        lanes.0.into_iter().map(u16::from).sum()
    }
}

/// Sixteen bytes, each worked on by itself.
#[derive(Clone, Copy)]
struct Lanes(processor::Register);

// SAFETY, for all of these: the processor has the instructions, and any sixteen bytes are a valid register.
impl Lanes {
    fn load(bytes: &[u8; WIDTH]) -> Lanes {
        Lanes(unsafe { std::mem::transmute::<[u8; WIDTH], processor::Register>(*bytes) })
    }

    fn filled(byte: u8) -> Lanes {
        Lanes::load(&[byte; WIDTH])
    }

    fn equals(self, other: Lanes) -> Lanes {
        Lanes(unsafe { processor::equals(self.0, other.0) })
    }

    fn and(self, other: Lanes) -> Lanes {
        Lanes(unsafe { processor::and(self.0, other.0) })
    }

    fn or(self, other: Lanes) -> Lanes {
        Lanes(unsafe { processor::or(self.0, other.0) })
    }

    fn minus(self, other: Lanes) -> Lanes {
        Lanes(unsafe { processor::minus(self.0, other.0) })
    }

    fn sum(self) -> usize {
        unsafe { processor::sum(self.0) }.into()
    }
}
