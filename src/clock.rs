//! The time of day, for run ids and for the order of undo. It never reaches a prompt.

use std::time::{SystemTime, UNIX_EPOCH};

pub fn microseconds() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |elapsed| elapsed.as_micros() as u64)
}

/// The moment in UTC, as `20270102-154717-123456`, which sorts by time.
pub fn stamp() -> String {
    let now = microseconds();
    let seconds = now / 1_000_000;
    let (mut day, mut year, mut month) = (seconds / 86_400, 1970, 1);
    loop {
        let length = match month {
            2 => 28 + u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if day < length {
            break;
        }
        day -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!(
        "{year}{month:02}{:02}-{hour:02}{minute:02}{second:02}-{:06}",
        day + 1,
        now % 1_000_000
    )
}

/// A file name that no other process, and no other moment, makes.
pub fn unique_name(prefix: &str) -> String {
    format!("{prefix}-{}-{}", stamp(), std::process::id())
}

pub fn is_stamp(word: &str) -> bool {
    word.split('-').map(str::len).eq([8, 6, 6])
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-')
}
