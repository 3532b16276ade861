//! Matching in a process of its own. The C library cannot be interrupted, and a short pattern can cost it minutes,
//! gigabytes or its stack. Here that ends only the worker, and Ctrl-C is heard while kodr waits for it.
//!
//! Each message is a length and then that many bytes. kodr sends lines, each with a NUL after it. The worker answers
//! with two numbers for each line that matches: its index, and where the match ends.

use crate::error::{Cannot, Error, Result};
use crate::fail;
use crate::os::{self, PosixRegex, Ready, Worker};
use std::ffi::{CStr, CString, c_ulong};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

const CPU_SECONDS: c_ulong = 5;
const MEMORY_MIB: c_ulong = 128;
const LONG_LINE: usize = 1000;
/// A signal may arrive just before a wait begins.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub struct Matcher(Worker);

impl Matcher {
    /// Both patterns match the same lines.
    pub fn start(for_short_lines: &[u8], for_long_lines: &[u8]) -> Result<Matcher> {
        let serve = |socket| serve(socket, for_short_lines, for_long_lines);
        let worker = Worker::start(CPU_SECONDS, MEMORY_MIB << 20, &serve);
        let mut matcher = Matcher(worker.cannot("start", "a process for it")?);
        // An empty answer says that the patterns are compiled. Until then, a write could block.
        matcher.answer()?;
        Ok(matcher)
    }

    /// The index of each line that matches, and where the match ends.
    pub fn matches(&mut self, lines: &[u8]) -> Result<Vec<(usize, usize)>> {
        // If the worker is gone, the wait for its answer says so.
        let _ = send(&mut self.0.socket, lines);
        let answer = self.answer()?;
        let number = |bytes: [u8; 4]| u32::from_le_bytes(bytes) as usize;
        let pairs = answer.as_chunks().0.as_chunks().0.iter();
        Ok(pairs
            .map(|&[index, end]| (number(index), number(end)))
            .collect())
    }

    fn answer(&mut self) -> Result<Vec<u8>> {
        while !os::wait(self.0.socket.as_raw_fd(), Ready::ToRead, CHECK_INTERVAL) {
            if os::interrupted() {
                return Err(Error::interrupted());
            }
        }
        match receive(&mut self.0.socket) {
            Ok(answer) => Ok(answer),
            Err(_) => fail!(
                "it is over the limit of {CPU_SECONDS} seconds or {MEMORY_MIB} MiB. Make it simpler, put some plain \
                 text into it, or narrow the path"
            ),
        }
    }
}

fn serve(mut socket: UnixStream, for_short_lines: &[u8], for_long_lines: &[u8]) -> io::Result<()> {
    let for_short_lines = PosixRegex::compile(&CString::new(for_short_lines)?)?;
    let for_long_lines = PosixRegex::compile(&CString::new(for_long_lines)?)?;
    let mut answer = Vec::new();
    loop {
        send(&mut socket, &answer)?;
        answer.clear();
        let lines = receive(&mut socket)?;
        let (mut rest, mut index) = (&lines[..], 0u32);
        while let Ok(line) = CStr::from_bytes_until_nul(rest) {
            let length = line.count_bytes();
            let regex = if length < LONG_LINE {
                &for_short_lines
            } else {
                &for_long_lines
            };
            if let Some(end) = regex.end_of_match(line)? {
                answer.extend_from_slice(&index.to_le_bytes());
                answer.extend_from_slice(&(end as u32).to_le_bytes());
            }
            (rest, index) = (&rest[length + 1..], index + 1);
        }
    }
}

/// In one write, so that the other side wakes once.
fn send(socket: &mut UnixStream, message: &[u8]) -> io::Result<()> {
    socket.write_all(&[&(message.len() as u32).to_le_bytes(), message].concat())
}

fn receive(socket: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut message = vec![0; u32::from_le_bytes(length) as usize];
    socket.read_exact(&mut message)?;
    Ok(message)
}
