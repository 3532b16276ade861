//! `summary.json`: what a run did and what it cost. Fields may be added; none changes its meaning within a format.

use crate::error::Kind;
use crate::event::Phase;
use crate::message::Usage;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Complete,
    TestFailed,
    Budget,
    Stuck,
    Error,
    #[default]
    Interrupted,
}

impl Status {
    pub fn after(error: Kind) -> Status {
        match error {
            Kind::Budget => Status::Budget,
            Kind::Stuck => Status::Stuck,
            Kind::Interrupted => Status::Interrupted,
            _ => Status::Error,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Status::Complete => "complete",
            Status::TestFailed => "test_failed",
            Status::Budget => "budget",
            Status::Stuck => "stuck",
            Status::Error => "error",
            Status::Interrupted => "interrupted",
        }
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    pub format: u32,
    pub id: String,
    pub prompt: String,
    pub provider: String,
    pub model: Option<String>,
    pub status: Status,
    pub applied: bool,
    pub files: Vec<String>,
    pub turns: u32,
    pub test: Option<TestOutcome>,
    /// Only ever shown. No saved run may name a command to run.
    pub test_command: Option<String>,
    /// What the verdict in `test` may rest on, beside a fix. A sentence each.
    pub caveats: Vec<String>,
    /// How many times the work was begun, with `--test`.
    pub attempts: Option<u32>,
    /// Whether the model had tools, or was asked for plain code.
    pub tools: Option<bool>,
    pub usage: Option<Usage>,
    /// The same usage, by phase and model.
    pub ledger: Vec<LedgerLine>,
    pub response: Option<String>,
    pub error: Option<String>,
    pub review: Option<String>,
    /// Why the review or the memory step did not finish.
    pub unfinished: Vec<String>,
    pub continues: Option<String>,
    /// Files that real commands changed. They are not in the diff, unless kodr wrote them too.
    pub changed_by_commands: Vec<String>,
    pub retries: u32,
    pub recovered_calls: u32,
    pub compactions: u32,
    pub window: Option<usize>,
    /// An estimate of the conversation's size when the run ended.
    pub context_tokens: Option<usize>,
    pub seconds: Option<f64>,
    /// The part of that spent in requests to the model.
    pub model_seconds: f64,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct TestOutcome {
    pub passed: bool,
    pub heal_turns: u32,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LedgerLine {
    pub phase: Phase,
    pub model: String,
    pub calls: u32,
    pub calls_without_usage: u32,
    pub usage: Option<Usage>,
}

impl Summary {
    /// The first answer explains the change, and a heal round's is often one remark. So each is added to those before.
    pub fn add_to_response(&mut self, answer: &str) {
        match &mut self.response {
            Some(response) if response.contains(answer.trim()) => {}
            Some(response) => *response = format!("{}\n\n{answer}", response.trim_end()),
            None => self.response = Some(answer.to_owned()),
        }
    }

    /// How many requests the bill leaves out, because the server reported no usage for them.
    pub fn calls_without_usage(&self) -> u64 {
        self.ledger
            .iter()
            .map(|line| u64::from(line.calls_without_usage))
            .sum()
    }

    pub fn charge(&mut self, phase: Phase, model: &str, usage: Option<Usage>) {
        self.usage = Usage::sum(self.usage, usage);
        let known = self
            .ledger
            .iter()
            .position(|line| line.phase == phase && line.model == model);
        let index = known.unwrap_or_else(|| {
            self.ledger.push(LedgerLine {
                phase,
                model: model.to_owned(),
                ..LedgerLine::default()
            });
            self.ledger.len() - 1
        });
        let line = &mut self.ledger[index];
        line.calls += 1;
        if usage.is_none() {
            line.calls_without_usage += 1;
        }
        line.usage = Usage::sum(line.usage, usage);
    }
}
