//! Notices a model that goes round in circles or cannot finish a reply. It nudges, and then it stops the run.

use crate::error::{Error, Kind, Result};
use crate::event::Front;
use crate::prompt;
use crate::text::fingerprint;
use crate::tools::{CheckedCall, ToolResult};
use std::mem::{Discriminant, discriminant};

const MAX_NUDGES_IN_A_ROW: u32 = 2;
/// A cycle of up to this many turns is noticed.
const LONGEST_CYCLE: usize = 3;
/// After this many turns without a loop, an earlier one is forgiven.
const TURNS_REMEMBERED: usize = 20;

/// An editor has its own stop reason for a run that ends with these words.
pub const WAS_CUT: &str = "was cut at the length limit (--max-output-tokens, or the window)";

/// Why a reply is neither an answer nor a usable call.
pub enum Fault {
    Empty,
    Cut,
    BrokenCall,
    /// It holds a call that may not be meant.
    UnclearCall,
    /// It only says what comes next.
    Announcement,
    Repeating,
    /// From a model without tools, with what to tell it.
    Files(String),
    /// The same, for files that were written and that fail `--after-edit`.
    FailedCheck(String),
}

pub struct LoopGuard {
    front: Front,
    /// A fingerprint of each turn's calls and results since the last nudge.
    turns: Vec<u64>,
    this_turn: u64,
    has_looped: bool,
    faults_in_a_row: u32,
    /// Of the reply before, if it had one.
    last_fault: Option<Discriminant<Fault>>,
}

impl LoopGuard {
    pub fn new(front: Front) -> LoopGuard {
        LoopGuard {
            front,
            turns: Vec::new(),
            this_turn: 0,
            has_looped: false,
            faults_in_a_row: 0,
            last_fault: None,
        }
    }

    pub fn note_call(&mut self, call: &CheckedCall) {
        self.note(call.fingerprint);
    }

    /// The same call with another result is progress. Words with a digit do not count: timings, process ids and
    /// addresses differ each time, even when nothing has changed.
    pub fn note_result(&mut self, result: &ToolResult) {
        let is_separator = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        for word in result.text.as_bytes().split(is_separator) {
            if !word.is_empty() && !word.iter().any(u8::is_ascii_digit) {
                self.note(fingerprint(word));
            }
        }
    }

    fn note(&mut self, fingerprint: u64) {
        // The multiplication makes the order count, and keeps two equal calls from cancelling out.
        self.this_turn = self.this_turn.wrapping_mul(31).wrapping_add(fingerprint);
    }

    /// Returns a nudge if the turns have begun to repeat.
    pub fn after_calls(&mut self) -> Result<Option<&'static str>> {
        (self.faults_in_a_row, self.last_fault) = (0, None);
        self.turns.push(std::mem::take(&mut self.this_turn));
        if self.turns.len() > TURNS_REMEMBERED {
            self.turns.remove(0);
            self.has_looped = false;
        }
        if (1..=LONGEST_CYCLE).any(|period| self.ends_in_cycle(period)) {
            return self.looped("its calls").map(Some);
        }
        Ok(None)
    }

    /// One turn three times over, or a longer cycle twice. Doing a thing just twice is often right.
    fn ends_in_cycle(&self, period: usize) -> bool {
        let length = (2 * period).max(3);
        let Some(start) = self.turns.len().checked_sub(length) else {
            return false;
        };
        let latest = &self.turns[start..];
        latest[..length - period] == latest[period..]
    }

    fn looped(&mut self, what: &str) -> Result<&'static str> {
        if self.has_looped {
            return Err(stuck(&format!("the model keeps repeating {what}")));
        }
        self.has_looped = true;
        self.turns.clear();
        self.front
            .notice(&format!("the model is repeating {what}; nudging it"));
        Ok(prompt!("nudge_loop"))
    }

    pub fn has_just_seen(&self, fault: &Fault) -> bool {
        self.last_fault == Some(discriminant(fault))
    }

    /// Returns the nudge.
    pub fn after_fault(&mut self, fault: Fault) -> Result<String> {
        let (what, nudge) = match &fault {
            Fault::Repeating => return self.looped("its own words").map(String::from),
            // The reply itself was sound, so this is no step towards giving up.
            Fault::FailedCheck(nudge) => {
                (self.faults_in_a_row, self.last_fault) = (0, None);
                self.front.notice("asking the model to put that right");
                return Ok(nudge.clone());
            }
            Fault::Empty => ("had no answer and no call", prompt!("nudge_empty")),
            Fault::Cut => (WAS_CUT, prompt!("nudge_cut")),
            Fault::BrokenCall => ("had a broken tool call", prompt!("nudge_broken_call")),
            Fault::UnclearCall => (
                "had a tool call among other text, which was not run",
                prompt!("nudge_unclear_call"),
            ),
            Fault::Announcement => ("only announced a step", prompt!("nudge_announcement")),
            Fault::Files(nudge) => ("had no usable files", nudge.as_str()),
        };
        // These two nudges are questions, and asking again would get the same answer.
        let is_question = matches!(fault, Fault::UnclearCall | Fault::Announcement);
        if is_question && self.has_just_seen(&fault) {
            return Err(stuck(&format!(
                "after a nudge the model's reply again {what}"
            )));
        }
        self.last_fault = Some(discriminant(&fault));
        self.faults_in_a_row += 1;
        if self.faults_in_a_row > MAX_NUDGES_IN_A_ROW {
            return Err(stuck(&format!(
                "after {MAX_NUDGES_IN_A_ROW} nudges the model's reply still {what}"
            )));
        }
        self.front
            .notice(&format!("the model's reply {what}; asking again"));
        Ok(nudge.to_owned())
    }
}

pub fn stuck(what: &str) -> Error {
    Error::new(
        Kind::Stuck,
        format!("{what}. Give it a hint with --continue, or try a larger model"),
    )
}
