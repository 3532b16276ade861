//! Testing 32 places at once for the first bytes of many words. One AVX2 instruction looks 32 half-bytes up in a table
//! of 16, so each byte is judged by its two halves. This is the method that Hyperscan calls Teddy.

/// For one position in a word, and each value of a byte's half: a bit for each bucket that has such a word.
#[derive(Clone, Copy, Default)]
pub struct NibbleTables {
    pub low: [u8; 16],
    pub high: [u8; 16],
}

/// Calls `found`, in order, with each place whose next four bytes pass the tables for some bucket. Returns how many
/// places it has tested, from the first: the last few are left to the caller, and without AVX2, all are.
#[cfg(target_arch = "x86_64")]
pub fn find_by_nibbles(
    text: &[u8],
    tables: &[NibbleTables; 4],
    found: &mut dyn FnMut(usize),
) -> usize {
    if !is_x86_feature_detected!("avx2") {
        return 0;
    }
    // SAFETY: the processor has the instructions.
    unsafe { with_avx2(text, tables, found) }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn find_by_nibbles(_: &[u8], _: &[NibbleTables; 4], _: &mut dyn FnMut(usize)) -> usize {
    0
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2(text: &[u8], tables: &[NibbleTables; 4], found: &mut dyn FnMut(usize)) -> usize {
    use std::arch::x86_64::*;

    // A macro, since a closure would not be inlined in a build for size.
    macro_rules! buckets_at {
        ($bytes:expr, $position:literal) => {{
            let NibbleTables { low, high } = &tables[$position];
            // SAFETY: `$bytes` has 35 bytes, so 32 follow each of the four positions. A table has 16.
            let (bytes, low, high) = unsafe {
                (
                    _mm256_loadu_si256($bytes.as_ptr().add($position).cast()),
                    _mm256_broadcastsi128_si256(_mm_loadu_si128(low.as_ptr().cast())),
                    _mm256_broadcastsi128_si256(_mm_loadu_si128(high.as_ptr().cast())),
                )
            };
            let half = _mm256_set1_epi8(0x0F);
            _mm256_and_si256(
                _mm256_shuffle_epi8(low, _mm256_and_si256(bytes, half)),
                _mm256_shuffle_epi8(high, _mm256_and_si256(_mm256_srli_epi16(bytes, 4), half)),
            )
        }};
    }

    let mut start = 0;
    while let Some(bytes) = text[start..].first_chunk::<35>() {
        let buckets = _mm256_and_si256(
            _mm256_and_si256(buckets_at!(bytes, 0), buckets_at!(bytes, 1)),
            _mm256_and_si256(buckets_at!(bytes, 2), buckets_at!(bytes, 3)),
        );
        let has_none = _mm256_cmpeq_epi8(buckets, _mm256_setzero_si256());
        let mut places = !_mm256_movemask_epi8(has_none) as u32;
        while places != 0 {
            found(start + places.trailing_zeros() as usize);
            places &= places - 1;
        }
        start += 32;
    }
    start
}
