//! `raw-response.json`: an array with each reply as it arrived. It is valid JSON after every write, so even a killed
//! run leaves a file that can be read.

use crate::text::to_json;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const BUFFER_BYTES: usize = 32 * 1024;

pub struct RawLog {
    file: File,
    /// Where the buffer goes: just before the closing brackets of the last write, which it overwrites.
    offset: u64,
    buffer: Vec<u8>,
    has_replies: bool,
    reply: OpenReply,
}

#[derive(PartialEq)]
enum OpenReply {
    None,
    Empty,
    WithParts,
}

impl RawLog {
    pub fn new(file: File) -> io::Result<RawLog> {
        let mut log = RawLog {
            file,
            offset: 0,
            buffer: b"[".to_vec(),
            has_replies: false,
            reply: OpenReply::None,
        };
        log.flush()?;
        Ok(log)
    }

    /// `status` is `None` if the server never answered.
    pub fn begin_reply(&mut self, status: Option<u16>) {
        if self.has_replies {
            self.push(",");
        }
        self.push(&format!("\n{{\"status\":{},\"data\":[", to_json(&status)));
        self.has_replies = true;
        self.reply = OpenReply::Empty;
    }

    /// One event of a stream, or a whole body. JSON is copied as it is, and anything else becomes a string.
    pub fn add(&mut self, data: &str, is_json: bool) -> io::Result<()> {
        if self.reply == OpenReply::WithParts {
            self.push(",");
        }
        self.push("\n");
        self.reply = OpenReply::WithParts;
        if is_json {
            self.push(data);
        } else {
            serde_json::to_writer(&mut self.buffer, data)?;
        }
        // A write for each token would cost more than all the rest of its handling.
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn end_reply(&mut self, error: Option<&str>) -> io::Result<()> {
        self.push(&format!("],\"error\":{}}}", to_json(&error)));
        self.reply = OpenReply::None;
        self.flush()
    }

    fn push(&mut self, text: &str) {
        self.buffer.extend_from_slice(text.as_bytes());
    }

    fn flush(&mut self) -> io::Result<()> {
        let length = self.buffer.len() as u64;
        if self.reply != OpenReply::None {
            self.push("]}");
        }
        self.push("]\n");
        let written = self.file.write_all_at(&self.buffer, self.offset);
        self.offset += length;
        self.buffer.clear();
        self.buffer.shrink_to(2 * BUFFER_BYTES); // One huge event must not keep its memory for the whole run.
        written
    }
}
