//! The modes as a user picks among them in the middle of a conversation.

use crate::settings::Mode;

impl Mode {
    /// The safest first.
    pub const ALL: [Mode; 4] = [Mode::DryRun, Mode::Rehearse, Mode::Ask, Mode::Yes];

    /// That of its flag.
    pub fn name(self) -> &'static str {
        match self {
            Mode::DryRun => "dry-run",
            Mode::Rehearse => "rehearse",
            Mode::Ask => "ask",
            Mode::Yes => "yes",
        }
    }

    pub fn named(name: &str) -> Option<Mode> {
        Mode::ALL.into_iter().find(|mode| mode.name() == name)
    }

    pub fn about(self) -> &'static str {
        match self {
            Mode::DryRun => "edits stay in a draft, and the model runs no command",
            Mode::Rehearse => "edits stay in a draft, and commands run in a sandbox",
            Mode::Ask => "you confirm each edit and each command",
            Mode::Yes => "edits are written and commands run, without a question",
        }
    }
}
