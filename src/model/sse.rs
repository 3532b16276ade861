//! Server-sent events, by the rules of the HTML standard. The events are the same wherever the bytes are split.

use crate::error::Result;
use crate::fail;
use crate::os::find_byte;
use crate::text::without_bom;

/// Ollama sends a whole tool call, and so a whole file, in one line.
pub const MAX_EVENT_BYTES: usize = 10 << 20;

#[derive(Default)]
pub struct Parser {
    /// The start of a line whose end has not arrived.
    partial: Vec<u8>,
    /// The open event's data, each line followed by a newline.
    data: Vec<u8>,
    is_error: bool,
    is_past_first_line: bool,
    /// The last byte was a CR, so an LF next belongs to it.
    after_cr: bool,
    /// The open event's, and that of the last whole one.
    id: Option<String>,
    last_id: Option<String>,
}

/// Receives an event's data, and whether the server marked the event as an error.
pub type OnEvent<'a> = &'a mut dyn FnMut(&[u8], bool) -> Result<()>;

impl Parser {
    /// Where a stream that has broken off can be taken up again.
    pub fn last_id(&self) -> Option<&str> {
        self.last_id.as_deref()
    }

    /// For the stream that takes it up. An event that was cut will come again.
    pub fn start_over(&mut self) {
        *self = Parser {
            last_id: self.last_id.take(),
            ..Parser::default()
        };
    }

    pub fn feed(&mut self, mut bytes: &[u8], on_event: OnEvent) -> Result<()> {
        let has_cr = find_byte(bytes, b'\r').is_some();
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_cr) && bytes[0] == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let end = if has_cr {
                bytes.iter().position(|byte| b"\r\n".contains(byte))
            } else {
                find_byte(bytes, b'\n')
            };
            let line = &bytes[..end.unwrap_or(bytes.len())];
            if self.partial.len() + self.data.len() + line.len() > MAX_EVENT_BYTES {
                fail!(
                    "the server sent a line or an event over the limit of {} MiB",
                    MAX_EVENT_BYTES >> 20
                );
            }
            let Some(end) = end else {
                self.partial.extend_from_slice(line);
                break;
            };
            if self.partial.is_empty() {
                self.take_line(line, on_event)?;
            } else {
                let mut whole = std::mem::take(&mut self.partial);
                whole.extend_from_slice(line);
                self.take_line(&whole, on_event)?;
            }
            self.after_cr = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    fn take_line(&mut self, line: &[u8], on_event: OnEvent) -> Result<()> {
        let line = if std::mem::replace(&mut self.is_past_first_line, true) {
            line
        } else {
            without_bom(line)
        };
        if line.is_empty() {
            if self.id.is_some() {
                self.last_id = self.id.take();
            }
            let is_error = std::mem::take(&mut self.is_error);
            let result = self
                .data
                .split_last()
                .map_or(Ok(()), |(_, data)| on_event(data, is_error));
            self.data.clear();
            return result;
        }
        let (field, rest) = line.split_at(
            line.iter()
                .position(|&byte| byte == b':')
                .unwrap_or(line.len()),
        );
        let value = rest
            .strip_prefix(b": ")
            .or(rest.strip_prefix(b":"))
            .unwrap_or(rest);
        match field {
            // "error" is no field of the standard, but older llama-server builds report failures in it.
            b"data" | b"error" => {
                self.is_error |= field == b"error";
                self.data.reserve(value.len() + 1);
                self.data.extend_from_slice(value);
                self.data.push(b'\n');
            }
            b"id" => self.id = Some(String::from_utf8_lossy(value).into_owned()),
            b"event" => self.is_error = value == b"error",
            _ => {}
        }
        Ok(())
    }
}
