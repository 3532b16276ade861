//! What an agent is lent: a model to ask, a workspace to act on, and the record that it all goes into.

use super::Agent;
use super::history::History;
use crate::error::{Error, Kind, Result};
use crate::event::Front;
use crate::model::Model;
use crate::record::Record;
use crate::tools::{ToolContext, ToolSet};

pub struct Environment<'a> {
    pub model: &'a Model,
    pub context: &'a mut ToolContext,
    pub record: &'a mut Record,
    /// For all of a run's agents together.
    pub max_turns: u32,
}

impl Environment<'_> {
    /// The same environment, for an agent that ends before this borrow does.
    pub fn lend(&mut self) -> Environment<'_> {
        Environment {
            model: self.model,
            context: self.context,
            record: self.record,
            max_turns: self.max_turns,
        }
    }

    pub fn front(&self) -> Front {
        self.record.front()
    }

    pub fn check_turns(&self) -> Result<()> {
        if self.record.summary.turns >= self.max_turns {
            return Err(Error::new(
                Kind::Budget,
                format!("stopped by --max-turns {}", self.max_turns),
            ));
        }
        Ok(())
    }

    /// Puts one question to a fresh agent that has no tools.
    pub fn ask_once(
        &mut self,
        instructions: &str,
        question: &str,
        max_tokens: Option<usize>,
    ) -> Result<String> {
        let history = History::of_question(instructions, question);
        Agent::new(self.lend(), ToolSet::new(&[]), history).reply_once(max_tokens)
    }
}
