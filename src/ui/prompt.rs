//! The chat's prompt.

use super::render::{fitted, harmless};
use super::{Ui, input};
use crate::run::Session;

const PROMPT: &str = "kodr> ";

impl Ui {
    /// The model, the mode and the window have a row of their own, which leaves a narrow terminal room to type in.
    pub fn chat_prompt(&self, session: &Session) -> String {
        let mut state = self.state();
        state.end_turn(); // Ctrl-C may have cut something short without a word.
        let screen = &mut state.screen;
        if !input::is_terminal() || !screen.has_footer() {
            return PROMPT.to_owned();
        }
        let mut facts = session.mode().name().to_owned();
        if let Some(percent) = session.percent_full() {
            facts += &format!(" | {percent}% full");
        }
        let Some(model) = session.model_name() else {
            return format!("{facts}\n{PROMPT}");
        };
        // Some servers name a model by its file's whole path.
        let name = model
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or(model);
        let room = screen
            .measure()
            .columns
            .saturating_sub(facts.len() + " | ".len() + 1);
        let name = fitted(&harmless(&name.replace(['\n', '\t'], " ")), room);
        format!("{name} | {facts}\n{PROMPT}")
    }
}
