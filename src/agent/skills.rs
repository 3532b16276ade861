//! How a model without tools asks for a skill: it replies with the skill's name, and kodr reads the file for it.

use super::Agent;
use super::guard::LoopGuard;
use crate::error::Result;
use crate::message::{Call, Message, Role};
use crate::prompt;
use crate::text::to_json;
use crate::tools::skill_files::Skill;

impl Agent<'_> {
    /// The skill that `reply` asks for, if it is no more than that.
    pub(super) fn skill_asked_for(&self, reply: &str) -> Option<Skill> {
        let word = reply.trim().trim_matches(['`', '*', '"', '.', '\n']);
        let is_named =
            |skill: &&Skill| skill.is_for_model && skill.name == word.trim_start_matches('/');
        let skill = self.env.context.skills.iter().find(is_named)?;
        // The bare name of a skill that the model has already may be the answer to a question.
        (word.starts_with('/') || !self.was_sent(skill)).then(|| skill.clone())
    }

    fn was_sent(&self, skill: &Skill) -> bool {
        let mut messages = self.conversation.messages().iter();
        messages.any(|message| message.content.contains(&skill.heading()))
    }

    pub(super) fn send_skill(&mut self, skill: &Skill, guard: &mut LoopGuard) -> Result<()> {
        let mut message = Message::new(Role::User, "");
        if !self.was_sent(skill) {
            let mut call = Call {
                name: "read_file".to_owned(),
                arguments: format!("{{\"path\":{}}}", to_json(&skill.path())),
                ..Call::default()
            };
            let result = self.env.context.dispatch(self.tools.check(&mut call))?;
            guard.note_result(&result);
            message = self.message_for("", result);
            message.role = Role::User;
            message.content += "\n\n";
        }
        // A model that only ever asks is stopped like any that repeats itself.
        guard.after_calls()?;
        message.content += prompt!("skills/go_on");
        self.add(message)
    }
}
