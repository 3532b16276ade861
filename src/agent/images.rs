//! Images that a model cannot take. One that stayed in the request would make every later turn fail, so it is left
//! out, and the model and the user are both told. Only an image that the user has just given ends the turn.

use super::Agent;
use crate::error::{Error, Result};
use crate::fail;
use crate::message::{Image, Message, Role};
use crate::model::conversation::tokens_of;
use crate::text::some_of;

impl Agent<'_> {
    /// Before a request. The conversation may have begun with another model, or a tool may have given an image.
    pub(super) fn hide_images_from_blind_model(&mut self) -> Result<()> {
        let model = self.env.model;
        if self.conversation.sends_images() && !model.can_see()? {
            let count = self.conversation.messages().len();
            self.hide_images(count, &format!("{} cannot see images", model.name));
        }
        Ok(())
    }

    /// The server has refused a request with images. Returns if there is now another request to try.
    pub(super) fn after_refused_images(&mut self, refusal: &Error) -> Result<()> {
        let mut messages = self.conversation.messages().to_vec();
        let last_reply = messages
            .iter()
            .rposition(|message| message.role == Role::Assistant);
        let first_new = last_reply.map_or(0, |index| index + 1);

        // The server does not say which image it means. The new ones are the likeliest.
        let mut refused = Vec::new();
        let mut is_users = false;
        for message in &mut messages[first_new..] {
            for image in std::mem::take(&mut message.images) {
                message.content += &image.note_of_absence();
                is_users |= message.role == Role::User;
                refused.push(image.name);
            }
        }
        if refused.is_empty() {
            self.hide_images(first_new, &refusal.message);
            return Ok(());
        }
        self.replace_messages(messages)?;
        let outcome = format!(
            "{refusal}. The conversation goes on without {}",
            some_of(&refused)
        );
        if is_users {
            fail!("{outcome}. Leave the image out, or choose a model that can see it");
        }
        self.env.front().notice(&outcome);
        Ok(())
    }

    /// Those of the first `count` messages.
    fn hide_images(&mut self, count: usize, reason: &str) {
        let mut messages = self.conversation.messages().to_vec();
        let mut names = Vec::new();
        for image in messages[..count]
            .iter_mut()
            .flat_map(|message| &mut message.images)
        {
            if !std::mem::replace(&mut image.is_hidden, true) {
                names.push(image.name.clone());
            }
        }
        self.conversation.replace(messages);
        self.env
            .front()
            .notice(&format!("{reason}, so it is not sent {}", some_of(&names)));
    }

    /// For compaction: the user's images in the `old` messages, as many of the newest as fit `room` beside
    /// those of the `latest`. A tool's image is not kept, since the tool can give it again.
    pub(super) fn images_to_keep(
        &self,
        old: &[Message],
        latest: &[Message],
        room: usize,
    ) -> Vec<Image> {
        let is_users =
            |message: &&Message| message.role == Role::User && !message.images.is_empty();
        let mut room = room.saturating_sub(latest.iter().filter(is_users).map(tokens_of).sum());
        let mut kept = Vec::new();
        for image in old
            .iter()
            .filter(is_users)
            .flat_map(|message| &message.images)
            .rev()
        {
            // With no reply yet, these are the task itself. If they do not fit, that is an error.
            if image.tokens() <= room || latest.is_empty() {
                room = room.saturating_sub(image.tokens());
                kept.insert(0, image.clone());
            } else {
                self.env.front().notice(&format!(
                    "compaction drops the image {}; give it again with --file",
                    image.name
                ));
            }
        }
        kept
    }
}
