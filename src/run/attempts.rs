//! Attempts. A small model that has gone wrong tends to stay wrong, since its own mistake is the freshest thing that it
//! reads. So when healing fails, the draft is dropped and a new agent starts from the same first request, which the
//! server still has in its cache.

use super::first_request::FirstRequest;
use super::pipeline::Pipeline;
use super::verify::{Failure, Healing};
use crate::agent::history::History;
use crate::error::{Kind, Result};
use crate::event::Phase;
use crate::record::store::Note;
use crate::record::summary::TestOutcome;
use crate::workspace::fork::Fork;

/// For a small model whose tokens cost only time. `kodr help small-models` has the measurements.
const ATTEMPTS_FOR_SMALL_MODELS: u32 = 8;

/// An attempt whose test failed.
struct Attempt {
    number: u32,
    fork: Fork,
    history: History,
    response: Option<String>,
    test: Option<TestOutcome>,
    caveats: Vec<String>,
    failure: Failure,
    /// Lower is better: having no change, then having a broken file, then how much fails.
    badness: (bool, bool, usize),
}

impl Pipeline<'_> {
    /// Makes attempts until one passes `command`. If none does, the best is kept.
    pub(super) fn attempts(&mut self, first: &FirstRequest, command: &str) -> Result<()> {
        let start = self.env.context.workspace.fork();
        let mut best: Option<Attempt> = None;
        let mut number = 1;
        loop {
            self.env.record.summary.attempts = Some(number);
            self.env.record.enter_phase(Phase::Build);
            let can_start_afresh = number < self.max_attempts();
            let mut healing = Healing {
                command,
                max_rounds: self.work.heal_turns,
                can_start_afresh,
                only_where_pointed: self.is_small_model() && self.max_attempts() > 1,
                failure: None,
            };
            let result = self.with_agent(first.history.clone(), first.inherited, |agent| {
                healing.run(agent)
            });

            let is_over = result
                .as_ref()
                .is_err_and(|error| error.kind != Kind::Stuck);
            let Some(failure) = healing.failure else {
                // It passed, or could not be tested. An error, such as a server's, must not cost the earlier work.
                let has_nothing = self.env.context.workspace.changed_since(&start).is_empty();
                if let Some(earlier) = best.filter(|_| result.is_err() && has_nothing) {
                    self.go_back_to(earlier, first.inherited)?;
                }
                return result;
            };
            let attempt = self.keep_attempt(number, failure, &start);
            let kept = match best {
                Some(earlier) if earlier.badness <= attempt.badness => earlier,
                _ => attempt,
            };
            // Asked again, since by now the server may have shown that it charges.
            let limit = self.max_attempts();
            if is_over || number >= limit || !self.drop_draft(&start) {
                if kept.number != number {
                    self.go_back_to(kept, first.inherited)?;
                }
                return result;
            }
            best = Some(kept);
            number += 1;
            self.env.front().notice(&format!(
                "attempt {number} of {limit}: starting afresh from your files (--attempts)"
            ));
        }
    }

    /// Unless the user asks, a bill is never multiplied.
    fn max_attempts(&self) -> u32 {
        let (model, usage) = (self.env.model, self.env.record.summary.usage);
        // Only llama-server tells of its template, and that is a server of the user's own wherever it is.
        let is_users_own = model.is_local() || model.dialect.template_drops_calls;
        let has_cost = usage.is_some_and(|usage| usage.cost > Some(0.0));
        match self.work.attempts {
            Some(attempts) => attempts,
            None if self.is_small_model() && is_users_own && !has_cost => ATTEMPTS_FOR_SMALL_MODELS,
            None => 1,
        }
    }

    fn keep_attempt(&self, number: u32, failure: Failure, start: &Fork) -> Attempt {
        let (workspace, summary) = (&self.env.context.workspace, &self.env.record.summary);
        Attempt {
            number,
            fork: workspace.fork(),
            history: self
                .history
                .clone()
                .expect("an attempt leaves a conversation"),
            response: summary.response.clone(),
            test: summary.test,
            caveats: summary.caveats.clone(),
            badness: (
                workspace.changed_since(start).is_empty(),
                workspace.broken_since(start).is_some(),
                failure.severity,
            ),
            failure,
        }
    }

    /// Returns whether the work is back at `start`. If it cannot be, the user is told, and nothing is changed.
    fn drop_draft(&mut self, start: &Fork) -> bool {
        if let Err(error) = self.env.context.switch_to(start) {
            self.env
                .front()
                .notice(&format!("there is no further attempt, because {error}"));
            return false;
        }
        let summary = &mut self.env.record.summary;
        (summary.response, summary.test) = (None, None);
        summary.caveats.clear();
        true
    }

    fn go_back_to(&mut self, attempt: Attempt, inherited: usize) -> Result<()> {
        if let Err(error) = self.env.context.switch_to(&attempt.fork) {
            self.env
                .front()
                .notice(&format!("the last attempt is kept, because {error}"));
            return Ok(());
        }
        self.env.front().notice(&format!(
            "no attempt passed; keeping attempt {}, which came nearest",
            attempt.number
        ));
        self.env.record.summary.response = attempt.response;
        self.env.record.summary.test = attempt.test;
        self.env.record.summary.caveats = attempt.caveats;
        Note::TestFailure.save(&self.env.record.folder, Some(&attempt.failure.text))?;
        // Compaction may have rewritten the part that was inherited.
        let is_intact = attempt
            .history
            .messages
            .starts_with(&self.earlier.messages[..inherited]);
        self.save_history(&attempt.history, if is_intact { inherited } else { 0 })?;
        (self.history, self.known.sent) = (Some(attempt.history), None);
        Ok(())
    }
}
