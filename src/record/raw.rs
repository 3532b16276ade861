//! `raw-response.json`: an array with each reply as it arrived. It is valid JSON after every write, so even a killed
//! run leaves a file that can be read.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const BUFFER_BYTES: usize = 32 * 1024;

pub struct RawLog {
    file: File,
    /// Where the buffer goes: just before the closing brackets of the last write.
    offset: u64,
    buffer: Vec<u8>,
    replies: usize,
    /// How many parts the open reply has, if one is open.
    parts: Option<usize>,
}

impl RawLog {
    pub fn new(file: File) -> io::Result<RawLog> {
        let mut log = RawLog {
            file,
            offset: 0,
            buffer: b"[".to_vec(),
            replies: 0,
            parts: None,
        };
        log.flush().map(|()| log)
    }

    /// `status` is `None` if the server never answered.
    pub fn begin_reply(&mut self, status: Option<u16>) {
        let separator = if self.replies == 0 { "" } else { "," };
        self.buffer.extend(
            format!(
                "{separator}\n{{\"status\":{},\"data\":[",
                serde_json::json!(status)
            )
            .bytes(),
        );
        (self.replies, self.parts) = (self.replies + 1, Some(0));
    }

    /// One event of a stream, or a whole body. JSON is copied as it is, and anything else becomes a string.
    pub fn add(&mut self, data: &str, is_json: bool) -> io::Result<()> {
        self.buffer
            .extend_from_slice(if self.parts == Some(0) { b"\n" } else { b",\n" });
        self.parts = self.parts.map(|parts| parts + 1);
        if is_json {
            self.buffer.extend_from_slice(data.as_bytes())
        } else {
            serde_json::to_writer(&mut self.buffer, data)?
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn end_reply(&mut self, error: Option<&str>) -> io::Result<()> {
        self.buffer
            .extend(format!("],\"error\":{}}}", serde_json::json!(error)).bytes());
        self.parts = None;
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        let length = self.buffer.len() as u64;
        self.buffer.extend_from_slice(if self.parts.is_some() {
            b"]}]\n"
        } else {
            b"]\n"
        });
        let written = self.file.write_all_at(&self.buffer, self.offset);
        self.offset += length;
        self.buffer.clear();
        self.buffer.shrink_to(2 * BUFFER_BYTES);
        written
    }
}
