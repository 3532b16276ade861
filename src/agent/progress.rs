//! How an agent's calls have gone, over all its rounds. That decides whether its answer is believed, and whether it
//! would do better without tools.

use super::Agent;
use crate::error::{Error, Kind, Result};
use crate::tools::ToolResult;

/// A capable model that misses with an edit reads the file and tries again, so it never gets this far.
const BAD_REPLIES_BEFORE_CHANGEOVER: u32 = 3;

#[derive(Default)]
pub struct Progress {
    /// The latest try at changing a file did not work.
    pub last_write_failed: bool,
    pub has_written: bool,
    /// Replies in a row in which no call had the right form.
    bad_replies: u32,
    reply_has_sound_call: bool,
    /// A model without tools has been asked whether its code was meant as a change.
    pub was_asked_again: bool,
    /// How often it has been asked to put right what `--after-edit` found.
    pub rounds_for_check: u32,
}

impl Progress {
    pub fn note_result(&mut self, result: &ToolResult) {
        self.reply_has_sound_call |= result.error != Some(Kind::BadCall);
        if result.is_write {
            self.has_written |= result.error.is_none();
            // The user's no is a decision, and no failure.
            self.last_write_failed = result.error.is_some_and(|kind| kind != Kind::Declined);
        }
    }

    pub fn note_refused_write(&mut self) {
        self.last_write_failed = true;
    }
}

impl Agent<'_> {
    /// After a reply that had calls, or tried to. Fails if it is time to go on without tools.
    pub(super) fn check_calls(&mut self) -> Result<()> {
        let progress = &mut self.progress;
        let was_sound = std::mem::take(&mut progress.reply_has_sound_call);
        progress.bad_replies = if was_sound {
            0
        } else {
            progress.bad_replies + 1
        };
        if progress.bad_replies >= BAD_REPLIES_BEFORE_CHANGEOVER {
            self.change_over()?;
        }
        Ok(())
    }

    /// Fails, so that the task starts again without tools, if that is allowed and would lose no work.
    pub(super) fn change_over(&self) -> Result<()> {
        if self.may_change_over && !self.progress.has_written {
            return Err(Error::new(
                Kind::BadCall,
                "the model's tool calls keep failing",
            ));
        }
        Ok(())
    }
}
