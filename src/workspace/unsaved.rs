//! Text that the user has typed in an editor and not yet saved. While an editor is connected, that text is the file:
//! the model reads it, and an edit starts from it. So neither the edit nor the user's next save loses the other.
//!
//! What is known here is kept for the whole process, because the editor has one buffer for a file, whoever asks.

use super::disk::{self, File};
use super::editor_text::{essence, is_shown_as, with_text};
use super::merge::merge_change;
use super::{MEMORY_PATH, Workspace};
use crate::error::{Kind, Result};
use crate::fail;
use crate::text::encoding::from_utf16;
use crate::text::fingerprint;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;

/// The text travels whole, in one message.
const MAX_BYTES: usize = 4 << 20;

/// An editor that lends its buffers. Paths are absolute.
pub trait Editor {
    fn read(&self, path: &Path) -> Result<String>;

    /// `has_unsaved_text` is about the file that is to be written.
    fn can_write(&self, has_unsaved_text: bool) -> bool;

    /// Returns whether the editor has answered. An error means that it has said no.
    fn write(&self, path: &Path, text: &str) -> Result<bool>;
}

/// What the editor holds for a file.
pub(super) enum Buffer {
    /// There is no telling, or kodr could not send the text back without damage. Only the disk is used.
    OutOfReach,
    /// It has nothing that the disk lacks.
    Saved { text: String },
    /// `file` has this text, in the form that the file has on disk.
    Unsaved { text: String, file: File },
    /// It has unsaved text that kodr cannot make a file of, so the path must not be written.
    Unusable,
}

/// What kodr last knew of a file. The two texts are kept as their essence.
#[derive(Clone, Copy)]
struct Look {
    in_editor: u64,
    /// It follows the changes that kodr makes or sees, so any other shows.
    on_disk: u64,
    is_unsaved: bool,
}

/// The disk has changed behind the editor's back. Until it reloads, its old text would pass for the user's typing.
struct Lag {
    /// The file when the two last agreed.
    agreed: Option<File>,
    /// The essence of each version that the disk has had since, but for the present one.
    outdated: Vec<u64>,
    /// The fingerprint of the present one. If the disk has another, the user has saved.
    present: Option<u64>,
}

thread_local! {
    static EDITOR: Cell<Option<&'static dyn Editor>> = const { Cell::new(None) };
    static LOOKS: RefCell<BTreeMap<String, Look>> = RefCell::default();
    static LAGS: RefCell<BTreeMap<String, Lag>> = RefCell::default();
}

/// Returns the editor that was connected until now.
pub fn connect(editor: Option<&'static dyn Editor>) -> Option<&'static dyn Editor> {
    EDITOR.replace(editor)
}

pub(super) fn editor() -> Option<&'static dyn Editor> {
    EDITOR.get()
}

pub(super) fn is_text(file: &File) -> bool {
    !file.is_link() && !file.bytes.pieces().looks_binary()
}

/// Whether it survives the way to the editor and back.
pub(super) fn can_travel(file: &File) -> bool {
    is_text(file) && file.bytes.len() <= MAX_BYTES && is_unicode(file)
}

fn is_unicode(file: &File) -> bool {
    str::from_utf8(&from_utf16(&file.bytes)).is_ok()
}

fn fingerprint_of(file: &Option<File>) -> Option<u64> {
    file.as_ref().map(|file| fingerprint(&file.bytes))
}

fn essence_of(file: &Option<File>) -> u64 {
    file.as_ref().map_or(0, |file| essence(&file.text()))
}

impl Workspace {
    /// The file as the user has it, without the draft.
    pub fn users_file(&self, path: &str) -> Result<Option<File>> {
        let on_disk = disk::read(&self.root, path)?;
        if on_disk.is_some()
            && let Buffer::Unsaved { file, .. } = self.buffer(path, &on_disk)?
        {
            return Ok(Some(file));
        }
        Ok(on_disk)
    }

    /// Makes `open` give the file's unsaved text, if it has any. `open` does not ask by itself, because a search would
    /// then have the editor load every file of the project.
    pub fn look_in_editor(&self, path: &str) {
        if editor().is_none() || self.pending(path).is_some() {
            return;
        }
        let Ok(path) = &self.resolve(path) else {
            return;
        };
        match self.on_disk(path) {
            Some(found) if found.len() > MAX_BYTES as u64 => self.tell_of_size(path),
            // Whoever reads the file next meets the error.
            _ => drop(self.users_file(path)),
        }
    }

    pub(super) fn had_unsaved_text(&self, path: &str) -> bool {
        editor().is_some() && self.last_look(path).is_some_and(|look| look.is_unsaved)
    }

    /// For each change to the disk that has not gone through the editor.
    pub(super) fn note_lag(&self, path: &str, was: &Option<File>, now: &Option<File>) {
        if editor().is_none() || !was.iter().all(can_travel) {
            return;
        }
        if let Some(mut look) = self.last_look(path)
            && [look.on_disk, look.in_editor].contains(&essence_of(was))
        {
            look.on_disk = essence_of(now);
            self.keep_look(path, look);
        }
        let mut lag = match self.take_lag(path, was) {
            Some(lag) => lag,
            // Whatever the editor later shows of a new file, it has got from the disk.
            None if was.is_none() => return,
            None => Lag {
                agreed: was.clone(),
                outdated: Vec::new(),
                present: None,
            },
        };
        lag.outdated
            .extend(was.iter().map(|file| essence(&file.text())));
        lag.present = fingerprint_of(now);
        self.keep_lag(path, lag);
    }

    /// The editor holds `text`, and nothing of it is missing from the file.
    pub(super) fn note_agreement(&self, path: &str, text: &str) {
        LAGS.with_borrow_mut(|lags| lags.remove(&self.absolute(path)));
        let both = essence(text);
        let look = Look {
            in_editor: both,
            on_disk: both,
            is_unsaved: false,
        };
        self.keep_look(path, look);
    }

    /// Asks the editor.
    pub(super) fn buffer(&self, path: &str, on_disk: &Option<File>) -> Result<Buffer> {
        let Some(text) = self.text_in_editor(path, on_disk)? else {
            return Ok(Buffer::OutOfReach);
        };
        let (in_editor, saved) = (essence(&text), essence_of(on_disk));
        // Another program, such as git, has changed the file, and the editor has not noticed. Or the user has saved a
        // change and then undone it. Either way, only the editor can ask which text is to stay.
        if let Some(last) = self.last_look(path)
            && last.in_editor == in_editor
            && ![last.on_disk, in_editor].contains(&saved)
            && !text.is_empty()
        {
            self.notify(format!(
                "{path} has changed on disk, and is used as it is there; the editor still shows the older text"
            ));
            return Ok(match last.is_unsaved {
                true => Buffer::Unusable,
                false => Buffer::OutOfReach,
            });
        }
        let buffer = self.judge(path, on_disk, text);
        let look = Look {
            in_editor,
            on_disk: saved,
            is_unsaved: matches!(buffer, Ok(Buffer::Unsaved { .. }) | Err(_)),
        };
        self.keep_look(path, look);
        buffer
    }

    fn text_in_editor(&self, path: &str, on_disk: &Option<File>) -> Result<Option<String>> {
        let Some(editor) = editor().filter(|_| path != MEMORY_PATH && on_disk.iter().all(is_text))
        else {
            return Ok(None);
        };
        if on_disk.iter().any(|file| file.bytes.len() > MAX_BYTES) {
            self.tell_of_size(path);
            return Ok(None);
        }
        match editor.read(&self.root.join(path)) {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.kind == Kind::Interrupted => Err(error),
            // That is how editors say that there is no such file.
            Err(_) if on_disk.is_none() => Ok(Some(String::new())),
            Err(error) => {
                self.notify(format!("{path} is used as it is on disk, since {error}"));
                Ok(None)
            }
        }
    }

    fn judge(&self, path: &str, on_disk: &Option<File>, text: String) -> Result<Buffer> {
        let lag = self.take_lag(path, on_disk);
        let unsaved = match on_disk {
            None if text.is_empty() => return Ok(Buffer::Saved { text }),
            None => None,
            Some(file) if is_unicode(file) && essence(&file.text()) == essence(&text) => {
                return Ok(Buffer::Saved { text });
            }
            Some(file) if is_unicode(file) => Some(with_text(file, &text)),
            Some(file) if is_shown_as(&file.bytes, &text) => return Ok(Buffer::OutOfReach),
            Some(_) => {
                self.notify(format!(
                    "{path} is not UTF-8, so its unsaved text is not read; save it"
                ));
                return Ok(Buffer::Unusable);
            }
        };
        let Some(lag) = lag else {
            return Ok(unsaved.map_or(Buffer::Unusable, |file| Buffer::Unsaved { text, file }));
        };

        let is_only_behind = lag.outdated.contains(&essence(&text));
        let merged = merge_change(&lag.agreed, &unsaved, on_disk);
        self.keep_lag(path, lag);
        match (merged.file, merged.conflict) {
            _ if is_only_behind => Ok(Buffer::Saved { text }),
            (Some(file), None) => Ok(Buffer::Unsaved { text, file }),
            (None, _) => Ok(Buffer::Unusable),
            (_, Some(place)) => fail!(
                "{path} has unsaved text in the editor that overlaps a change on disk ({place}). The user must save \
                 or reload it first"
            ),
        }
    }

    fn last_look(&self, path: &str) -> Option<Look> {
        LOOKS.with_borrow(|looks| looks.get(&self.absolute(path)).copied())
    }

    fn keep_look(&self, path: &str, look: Look) {
        LOOKS.with_borrow_mut(|looks| looks.insert(self.absolute(path), look));
    }

    fn take_lag(&self, path: &str, on_disk: &Option<File>) -> Option<Lag> {
        let lag = LAGS.with_borrow_mut(|lags| lags.remove(&self.absolute(path)));
        lag.filter(|lag| lag.present == fingerprint_of(on_disk))
    }

    fn keep_lag(&self, path: &str, lag: Lag) {
        LAGS.with_borrow_mut(|lags| lags.insert(self.absolute(path), lag));
    }

    fn tell_of_size(&self, path: &str) {
        self.notify(format!(
            "{path} is used as it is on disk, since it is over the limit of {} MiB for the editor's text",
            MAX_BYTES >> 20
        ));
    }

    fn absolute(&self, path: &str) -> String {
        format!("{}/{path}", self.root.display())
    }
}
