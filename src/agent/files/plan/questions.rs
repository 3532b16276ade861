//! Blocks that may mean a loss, or only leave something out. The model is asked, and the same block sent again is its
//! answer.

use super::Planner;
use crate::context::rank::is_source;
use crate::message::Role;
use crate::text::counted;
use crate::workspace::snippet::{Landed, Seams, words};

impl Planner<'_> {
    /// A text that has little in common with the file may be a rewrite or an addition, so the model is asked which.
    pub(super) fn as_rewrite(
        &self,
        path: &str,
        current: &str,
        code: &str,
    ) -> Result<Landed, String> {
        let question = format!(
            "it is unclear where these lines go. To add them, send the whole file with them in it. \
             Only if they replace all of its {}, send the same again",
            counted(current.lines().count(), "line")
        );
        if !self.was_asked(path, &question) {
            return Err(question);
        }
        Ok(Landed::whole(current, code, 0))
    }

    /// A copy of the file that lacks just what the task names, and has no use for it, may be a removal. Gives the
    /// question for the model, and removes only when it has sent such a copy again.
    pub(super) fn remove_what_task_names(&self, path: &str, landed: &mut Landed) -> Option<String> {
        let is_named =
            |(name, _): &(String, String)| words(self.targets.task).any(|word| word == name);
        if landed.left_out.is_empty() || !landed.left_out.iter().all(is_named) {
            return None;
        }
        let mut text = landed.text.clone();
        for (_, lines) in &landed.left_out {
            let (before, after) = text.split_once(&format!("{lines}\n"))?;
            text = match after.trim_start_matches('\n') {
                "" => format!("{}\n", before.trim_end_matches('\n')),
                after => format!("{before}{after}"),
            };
        }
        let names: Vec<&str> = landed
            .left_out
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        let has_use = |text: &str| words(text).any(|word| names.contains(&word));
        let mut others = self
            .targets
            .workspace
            .seen
            .files
            .keys()
            .filter(|other| *other != path && is_source(other));
        if has_use(&text)
            || others.any(|other| self.current_text(other).is_some_and(|text| has_use(&text)))
        {
            return None;
        }
        let question = format!(
            "the block leaves out {}, which was kept. Only if that is to be deleted, send the same again",
            names.join(", ")
        );
        if !self.was_asked(path, &question) {
            return Some(question);
        }
        landed.text = text;
        None
    }

    /// Sets right the imports and exports of a merged file. Gives the question for the model, if a doubt is left.
    pub(super) fn mend_seams(
        &self,
        path: &str,
        current: &str,
        code: &str,
        landed: &mut Landed,
    ) -> Result<Option<String>, String> {
        if !landed.is_partial || !is_source(path) {
            return Ok(None);
        }
        let seams = Seams::new(path, current, code);
        match seams.mend(self.targets.task, &landed.text) {
            Ok(text) => landed.text = text,
            Err(refusal) => {
                let reason = refusal.to_string();
                if !self.was_asked(path, &reason) || !seams.is_whole_but_for_clashes(&landed.text) {
                    return Err(reason);
                }
                *landed = Landed::whole(current, code, landed.evidence);
                return Ok(None);
            }
        }
        let question = seams.lost_use(&landed.text).map(|name| {
            format!(
                "the block stops using {name}, which stays in the file. Put it back. \
                 Only if that is meant, send the same again"
            )
        });
        Ok(question.filter(|question| !self.was_asked(path, question)))
    }

    fn was_asked(&self, path: &str, question: &str) -> bool {
        let latest = self
            .conversation
            .iter()
            .rfind(|message| message.role == Role::User);
        latest.is_some_and(|message| message.content.contains(&format!("{path}: {question}")))
    }
}
