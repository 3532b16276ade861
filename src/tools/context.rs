//! What the tools work with, and the few things that several of them do.

use super::hooks::Hooks;
use super::list_files::MAX_ENTRIES;
use super::outcome;
use super::shell::Shell;
use super::skill_files::Skill;
use crate::error::{Error, Kind, Result};
use crate::event::{Answer, Event, Front, Live, Question};
use crate::fail;
use crate::message::Image;
use crate::settings::Mode;
use crate::sort;
use crate::text::{counted, edit_distance};
use crate::tokens::Budget;
use crate::workspace::disk::File;
use crate::workspace::draft::{diff_of, file_change};
use crate::workspace::names::{file_name, stem};
use crate::workspace::{Workspace, syntax, walk};

const MAX_RESULT_BYTES: usize = 32 * 1024;
const MAX_SUGGESTED_PATHS: usize = 3;

pub struct ToolContext {
    pub workspace: Workspace,
    pub shell: Shell,
    pub hooks: Hooks,
    pub skills: Vec<Skill>,
    pub mode: Mode,
    pub front: Front,
    /// For one result.
    pub budget: Budget,
    /// A folder's AGENTS.md goes with the first result for that folder.
    pub sends_instructions: bool,
    /// For the model, with the result of the call that is running.
    pub(super) warnings: Vec<String>,
    /// The same. The agent takes them.
    pub images: Vec<Image>,
    /// That result is a skill's text, which compaction must keep.
    pub keeps_result: bool,
    /// For the user: what came of that call, in a few words. A tool need not set it.
    pub(super) outcome: Option<String>,
}

impl ToolContext {
    pub fn new(workspace: Workspace, shell: Shell, mode: Mode, front: Front) -> ToolContext {
        let budget = Budget {
            bytes: MAX_RESULT_BYTES,
            tokens: MAX_RESULT_BYTES,
        };
        ToolContext {
            hooks: Hooks::default(),
            skills: Vec::new(),
            workspace,
            shell,
            mode,
            front,
            budget,
            sends_instructions: true,
            warnings: Vec::new(),
            images: Vec::new(),
            keeps_result: false,
            outcome: None,
        }
    }

    /// One result must leave room for the task, the turns before it and the reply.
    pub fn fit_results_to(&mut self, window: usize) {
        self.budget.tokens = window / 4;
    }

    /// Sends `image` with the result of the call that is running. Returns the words that stand for it in that result.
    pub fn show_image(&mut self, image: Image) -> Result<String> {
        let label = image.label();
        image.add_to(&mut self.images)?;
        self.outcome = Some(counted(self.images.len(), "image"));
        Ok(label)
    }

    /// The one way to change a file: under `--ask`, the user sees it first.
    pub fn change(&mut self, path: &str, current: Option<File>, next: Option<File>) -> Result<()> {
        self.refuse_change_to_policy(path)?;
        if current.as_ref().is_some_and(File::is_read_only) {
            self.front.notice(&format!(
                "{path} is read-only, and the model is changing it"
            ));
        }
        let change = file_change(path, &current, &next);
        if self.asks() {
            let diff = diff_of([(path, &current, &next)].into_iter());
            self.confirm(&Question::Change {
                diff: diff.readable(),
                files: &[change],
            })?;
        }
        let problem = syntax::broken_by_change(path, &current, &next);
        let changed = self.workspace.change(path, current.clone(), next.clone());
        self.workspace.deliver_notices(self.front);
        changed?;
        self.note_written(path);
        self.front.event(&Event::Live(Live::Change(change)));
        self.outcome = Some(outcome::of_change(change));
        if let Some(problem) = problem {
            self.warnings.push(format!(
                "{path} now has a syntax error, in {problem}. Fix that."
            ));
        }
        Ok(())
    }

    /// An editor may switch between the two real modes in the middle of a turn.
    fn asks(&self) -> bool {
        self.mode.is_real()
            && self
                .front
                .wants_questions()
                .unwrap_or(self.mode == Mode::Ask)
    }

    /// Under `--ask`, fails unless the user agrees.
    pub fn confirm(&self, question: &Question) -> Result<()> {
        if !self.asks() {
            return Ok(());
        }
        let message = match self.front.approve(question)? {
            Answer::Yes => return Ok(()),
            Answer::No(reason) if reason.is_empty() => "declined by the user".to_owned(),
            Answer::No(reason) => format!("declined by the user, who said: {reason}"),
        };
        Err(Error::new(Kind::Declined, message))
    }

    /// Resolves the path of a file that must exist.
    pub(super) fn existing_file(&self, path: &str) -> Result<String> {
        let resolved = self.workspace.resolve(path)?;
        if !self.workspace.is_file(&resolved) {
            return self.not_a_file(&resolved);
        }
        self.workspace.look_in_editor(&resolved);
        Ok(resolved)
    }

    /// The error that says what `path` is instead.
    pub(super) fn not_a_file<T>(&self, path: &str) -> Result<T> {
        if self.workspace.is_folder(path) {
            fail!("{path}/ is a folder; list_files shows what is in it");
        }
        if self.workspace.read(path)?.is_some() {
            fail!("{path} is not a regular file");
        }
        match self.nearest_paths(path).join(", ") {
            paths if paths.is_empty() => fail!("{path} does not exist. list_files shows what does"),
            paths => fail!("{path} does not exist. The nearest paths are: {paths}"),
        }
    }

    /// A model that has misremembered a path saves a turn if it is shown the likely ones.
    fn nearest_paths(&self, wanted: &str) -> Vec<String> {
        let mut near = Vec::new();
        let mut visited = 0;
        self.workspace.walk("", &mut |path, kind| {
            if matches!(kind, walk::Kind::File | walk::Kind::Folder)
                && let Some(name_distance) = distance_if_near(file_name(wanted), file_name(path))
            {
                near.push((name_distance, edit_distance(wanted, path), path.to_owned()));
            }
            visited += 1;
            visited < MAX_ENTRIES
        });
        sort::ascending(&mut near);
        near.truncate(MAX_SUGGESTED_PATHS);
        near.into_iter().map(|(.., path)| path).collect()
    }
}

/// Two names are near if a slip parts them, or only their endings.
fn distance_if_near(wanted: &str, other: &str) -> Option<usize> {
    // The lengths rule out most names, at far less cost than the distance.
    if wanted.len().abs_diff(other.len()) > 5 {
        return None;
    }
    let distance = edit_distance(wanted, other);
    let is_slip = distance <= (wanted.len() / 3).clamp(1, 3);
    let has_same_stem = !wanted.starts_with('.') && stem(wanted).eq_ignore_ascii_case(stem(other));
    (is_slip || has_same_stem).then_some(distance)
}
