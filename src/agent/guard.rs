//! Notices a model that goes round in circles or cannot finish a reply. It nudges, and then it stops the run.

use crate::error::{Error, Kind, Result};
use crate::prompt;
use crate::record::Record;

const MAX_NUDGES_IN_A_ROW: u32 = 2;
/// A cycle of up to this many turns is noticed.
const LONGEST_CYCLE: usize = 3;
/// After this many turns without a loop, an earlier one is forgiven.
const TURNS_REMEMBERED: usize = 20;

/// Why a reply is neither an answer nor a usable call.
pub enum Fault {
    Empty,
    Cut,
    BrokenCall,
    Repeating,
    /// Under `--no-tools`, with what to tell the model.
    Files(String),
}

#[derive(Default)]
pub struct LoopGuard {
    /// A fingerprint of each turn's calls and results since the last nudge.
    turns: Vec<u64>,
    this_turn: u64,
    has_looped: bool,
    faults_in_a_row: u32,
}

impl LoopGuard {
    pub fn note(&mut self, fingerprint: u64) {
        self.this_turn = self.this_turn.rotate_left(7) ^ fingerprint;
    }

    /// Returns a nudge if the turns have begun to repeat.
    pub fn after_calls(&mut self, record: &Record) -> Result<Option<&'static str>> {
        self.faults_in_a_row = 0;
        self.turns.push(std::mem::take(&mut self.this_turn));
        if self.turns.len() > TURNS_REMEMBERED {
            self.turns.remove(0);
            self.has_looped = false;
        }
        // One turn three times over, or a longer cycle twice.
        let repeats = |period: usize| {
            let last = self
                .turns
                .len()
                .checked_sub((2 * period).max(3))
                .map(|start| &self.turns[start..]);
            last.is_some_and(|last| last.iter().zip(&last[period..]).all(|(a, b)| a == b))
        };
        if (1..=LONGEST_CYCLE).any(repeats) {
            self.looped("its calls", record).map(Some)
        } else {
            Ok(None)
        }
    }

    fn looped(&mut self, what: &str, record: &Record) -> Result<&'static str> {
        if std::mem::replace(&mut self.has_looped, true) {
            return Err(stuck(&format!("the model keeps repeating {what}")));
        }
        self.turns.clear();
        record.notice(&format!("the model is repeating {what}; nudging it"))?;
        Ok(prompt!("nudge_loop"))
    }

    pub fn after_fault(&mut self, fault: Fault, record: &Record) -> Result<String> {
        let (what, nudge) = match &fault {
            Fault::Repeating => return self.looped("its own words", record).map(String::from),
            Fault::Empty => ("had no answer and no call", prompt!("nudge_empty")),
            Fault::Cut => (
                "was cut at the length limit (--max-output-tokens, or the window)",
                prompt!("nudge_cut"),
            ),
            Fault::BrokenCall => ("had a broken tool call", prompt!("nudge_broken_call")),
            Fault::Files(nudge) => ("had no usable files", nudge.as_str()),
        };
        self.faults_in_a_row += 1;
        if self.faults_in_a_row > MAX_NUDGES_IN_A_ROW {
            return Err(stuck(&format!(
                "after {MAX_NUDGES_IN_A_ROW} nudges the model's reply still {what}"
            )));
        }
        record.notice(&format!("the model's reply {what}; asking again"))?;
        Ok(nudge.to_owned())
    }
}

fn stuck(what: &str) -> Error {
    Error::new(
        Kind::Stuck,
        format!("{what}. Give it a hint with --continue, or try a larger model"),
    )
}
