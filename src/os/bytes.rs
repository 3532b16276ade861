//! Searching in bytes. std can search only text, and the C library's searches use the processor's vector instructions.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn memchr(haystack: *const c_void, byte: c_int, length: usize) -> *const c_void;
    fn memmem(
        haystack: *const c_void,
        length: usize,
        needle: *const c_void,
        needle_length: usize,
    ) -> *const c_void;
}

pub fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    // SAFETY: the pointer and the length describe one live slice.
    let found = unsafe { memchr(haystack.as_ptr().cast(), byte.into(), haystack.len()) };
    index_of(found, haystack)
}

pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    // SAFETY: each pointer and length describe one live slice.
    let found = unsafe {
        memmem(
            haystack.as_ptr().cast(),
            haystack.len(),
            needle.as_ptr().cast(),
            needle.len(),
        )
    };
    index_of(found, haystack)
}

fn index_of(found: *const c_void, haystack: &[u8]) -> Option<usize> {
    (!found.is_null()).then(|| found.addr() - haystack.as_ptr().addr())
}
