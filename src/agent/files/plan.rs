//! From the blocks of a reply to the calls that would write them. Nothing is written here.

mod questions;

use super::calls::{changed_stretch, edit_call, write_call};
use super::diff;
use super::fences::Block;
use super::parts::changed_parts;
use super::target::Targets;
use crate::context::rank::{is_source, is_test};
use crate::message::{Call, Message};
use crate::prompt;
use crate::workspace::names::file_name;
use crate::workspace::snippet::{self, Refusal, words};
use crate::workspace::syntax;
use std::collections::BTreeMap;

/// Each block is tried on each file that the model has seen.
const MAX_BLOCKS: usize = 200;

#[derive(Default)]
pub struct Plan {
    pub calls: Vec<Call>,
    /// For the model: why a block cannot be used.
    pub refusals: Vec<String>,
    /// How many blocks of code no file was found for.
    pub unplaced: usize,
    /// The reply has files under their names, and changes none of them.
    pub is_echo: bool,
    /// Tests that the reply would have changed, and that are left as they are.
    pub spared_tests: Vec<String>,
    /// The reply's files are part of an answer to a question.
    pub is_only_shown: bool,
}

/// A file that the reply has blocks for.
#[derive(Clone)]
struct Rewrite {
    /// `None` for a new file.
    original: Option<String>,
    text: String,
    /// A block left out a part of the file.
    is_partial: bool,
}

pub struct Planner<'a> {
    targets: Targets<'a>,
    /// What the model has been shown.
    conversation: &'a [Message],
    rewrites: BTreeMap<String, Rewrite>,
    /// The last block held nothing but a name, which is then the next block's.
    pending_name: Option<String>,
    /// The files that the reply has blocks under, without new ones and tests.
    named_files: Vec<String>,
    plan: Plan,
}

impl<'a> Planner<'a> {
    pub fn new(targets: Targets<'a>, conversation: &'a [Message]) -> Planner<'a> {
        Planner {
            targets,
            conversation,
            rewrites: BTreeMap::new(),
            pending_name: None,
            named_files: Vec::new(),
            plan: Plan::default(),
        }
    }

    /// With `may_guess`, a block that is under no name goes to the one file that it can be for.
    pub fn add_all(&mut self, blocks: Vec<Block>, may_guess: bool) {
        if blocks.len() > MAX_BLOCKS {
            let refusal = format!(
                "the reply is over the limit of {MAX_BLOCKS} blocks. Send one for each file"
            );
            self.plan.refusals.push(refusal);
            return;
        }
        for title in blocks.iter().flat_map(Block::titles) {
            if self.targets.text_of(title).is_some() && !is_test(title) {
                self.named_files.push(title.to_string());
            }
        }
        for block in blocks {
            self.add(block, may_guess);
        }
    }

    /// A reply that moves code to another file has the old file too. Then the other name is meant as it stands.
    fn corrected(&self, name: String, block: &Block) -> String {
        if self.named_files.is_empty() {
            return self.targets.meant_by(name, block);
        }
        let meant = self.targets.mistaken_for(&name, block);
        meant
            .filter(|path| !self.named_files.contains(path))
            .unwrap_or(name)
    }

    fn add(&mut self, mut block: Block, may_guess: bool) {
        let had_code = !block.code.trim().is_empty();
        let named = self.targets.named(&mut block).or(self.pending_name.take());
        if had_code && block.code.trim().is_empty() {
            self.pending_name = named;
            return;
        }
        let named = named.map(|name| self.corrected(name, &block));
        if named.is_none() && self.is_quotation(&block.code) {
            return;
        }
        let implied = || {
            if may_guess {
                self.targets
                    .implied(&block)
                    .filter(|path| block.is_diff() || !self.is_example(path, &block))
            } else {
                None
            }
        };
        let Some(path) = named.or_else(implied) else {
            self.plan.unplaced += usize::from(Targets::may_be_file(&block));
            return;
        };
        let is_diff = block.is_diff() && !path.ends_with(".diff") && !path.ends_with(".patch");
        let added = if is_diff {
            self.add_diff(&path, &block.code)
        } else {
            self.add_parts(&path, &block.code)
        };
        if let Err(reason) = added {
            self.plan.refusals.push(format!("{path}: {reason}"));
        }
    }

    /// After a file, models show how to run it or call it. A block that is more of the file follows at once, or defines
    /// something that the file or the task speaks of.
    fn is_example(&self, path: &str, block: &Block) -> bool {
        let Some(rewrite) = self.rewrites.get(path) else {
            return false;
        };
        let names = snippet::names(path, &block.code);
        let is_wanted = words(&rewrite.text)
            .chain(words(self.targets.task))
            .any(|word| {
                names
                    .iter()
                    .any(|name| name.rsplit('.').next() == Some(word))
            });
        let follows_at_once = block.heading.is_empty() && !names.is_empty();
        let has_twin = snippet::land(path, is_source(path), &rewrite.text, &block.code)
            .is_ok_and(|landed| landed.evidence > 0);
        !is_wanted && !follows_at_once && !has_twin
    }

    /// Models show the old code beside the new, before it or after it.
    fn is_quotation(&self, code: &str) -> bool {
        let mut shown = self.targets.workspace.seen.files.keys();
        shown.any(|path| {
            self.targets
                .text_of(path)
                .is_some_and(|text| text.contains(code.trim()))
        })
    }

    fn add_diff(&mut self, path: &str, diff: &str) -> Result<(), String> {
        let original = self.targets.text_of(path);
        let text = diff::apply(diff, self.current_text(path).as_deref())?;
        let rewrite = Rewrite {
            original,
            text,
            is_partial: false,
        };
        self.rewrites.insert(path.to_owned(), rewrite);
        Ok(())
    }

    /// With what the reply's earlier blocks have done to it.
    fn current_text(&self, path: &str) -> Option<String> {
        let rewritten = self.rewrites.get(path).map(|rewrite| rewrite.text.clone());
        rewritten.or_else(|| self.targets.text_of(path))
    }

    /// Each part finds its own place. If one cannot, none of them is used.
    fn add_parts(&mut self, path: &str, code: &str) -> Result<(), String> {
        let original = self.targets.text_of(path);
        let Some(parts) = original.and_then(|file| changed_parts(code, &file)) else {
            return self.add_code(path, code);
        };
        let earlier = self.rewrites.get(path).cloned();
        if let Err(reason) = parts.iter().try_for_each(|part| self.add_code(path, part)) {
            self.rewrites.remove(path);
            self.rewrites
                .extend(earlier.map(|rewrite| (path.to_owned(), rewrite)));
            return Err(reason);
        }
        self.plan.is_echo |= parts.is_empty();
        Ok(())
    }

    fn add_code(&mut self, path: &str, code: &str) -> Result<(), String> {
        let original = self.targets.text_of(path);
        let Some(current) = &self
            .current_text(path)
            .filter(|text| !text.trim().is_empty())
        else {
            self.rewrites.insert(
                path.to_owned(),
                Rewrite {
                    original,
                    text: code.to_owned(),
                    is_partial: false,
                },
            );
            return Ok(());
        };
        // Brackets that do not balance would put the block's items in the wrong places.
        let landed = snippet::land_for(self.targets.task, path, is_source(path), current, code);
        let result = landed.as_ref().map_or(code, |landed| &landed.text);
        if let Some(problem) = syntax::newly_broken(path, current.as_bytes(), result.as_bytes()) {
            return Err(format!("it would have a syntax error, in {problem}"));
        }
        let mut landed = match landed {
            Err(Refusal::NoPlace)
                if snippet::may_be_rewrite(path, is_source(path), current, code) =>
            {
                self.as_rewrite(path, current, code)?
            }
            // A much shorter rewrite cannot be told from a part, however often it is sent.
            Err(Refusal::NoPlace) if !snippet::has_definition(path, current) => {
                return Err(format!(
                    "{}. To remove lines, send a diff block",
                    Refusal::NoPlace
                ));
            }
            landed => landed.map_err(|refusal| refusal.to_string())?,
        };
        let question = self.remove_what_task_names(path, &mut landed);
        // The old code, shown after the new, must not undo it.
        if self.rewrites.contains_key(path)
            && original
                .as_ref()
                .is_some_and(|text| text.contains(code.trim()))
        {
            return Ok(());
        }
        if !self.rewrites.contains_key(path) && !self.has_seen(&landed.replaced) {
            return Err(format!(
                "{}\n```\n{}\n```",
                prompt!("unseen_code"),
                landed.replaced.join("\n")
            ));
        }
        if let Some(about_seams) = self.mend_seams(path, current, code, &mut landed)? {
            return Err(question.unwrap_or(about_seams));
        }
        let rewrite = Rewrite {
            original,
            text: landed.text,
            is_partial: landed.is_partial,
        };
        self.rewrites.insert(path.to_owned(), rewrite);
        question.map_or(Ok(()), Err)
    }

    /// A model that has not seen a function can only invent it.
    fn has_seen(&self, lines: &[String]) -> bool {
        let is_shown = |line: &str| {
            self.conversation
                .iter()
                .any(|message| message.content.contains(line))
        };
        lines.iter().all(|line| is_shown(line.trim()))
    }

    /// With `guards_tests`, a test stays as it is unless the task names it: when a small model changes the code and the
    /// test at once, it is nearly always making the test agree with its mistake.
    pub fn finish(mut self, guards_tests: bool) -> Plan {
        let changes = |rewrite: &Rewrite| {
            rewrite.original.as_deref().map(str::trim_end) != Some(rewrite.text.trim_end())
        };
        let has_files = self.plan.is_echo || !self.rewrites.is_empty();
        self.plan.is_echo = has_files && !self.rewrites.values().any(changes);
        if guards_tests
            && self
                .rewrites
                .iter()
                .any(|(path, rewrite)| !is_test(path) && changes(rewrite))
        {
            let task = self.targets.task;
            self.rewrites.retain(|path, rewrite| {
                let is_spared = is_test(path)
                    && rewrite.original.is_some()
                    && changes(rewrite)
                    && !task.contains(file_name(path));
                self.plan
                    .spared_tests
                    .extend(is_spared.then(|| path.clone()));
                !is_spared
            });
        }
        let mut unchanged_parts = Vec::new();
        for (
            path,
            Rewrite {
                original,
                text,
                is_partial,
            },
        ) in self.rewrites
        {
            match original.filter(|original| !original.is_empty()) {
                None => self.plan.calls.push(write_call(&path, &text)),
                Some(original) if original.trim_end() == text.trim_end() => {
                    unchanged_parts.extend(is_partial.then_some(path))
                }
                Some(original) => {
                    let (old, new) = changed_stretch(&original, &text);
                    self.plan.calls.push(edit_call(&path, old, new));
                }
            }
        }
        // If that is all that the reply has, the model may have meant to delete what it left out.
        if self.plan.calls.is_empty() && self.plan.refusals.is_empty() {
            let refusal = |path: String| format!("{path}: {}", prompt!("nothing_removed"));
            self.plan
                .refusals
                .extend(unchanged_parts.into_iter().map(refusal));
        }
        self.plan
    }
}
