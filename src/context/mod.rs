//! What the model is shown before its first turn. The same workspace, prompt and flags give the same bytes, and the
//! system prompt depends on neither the prompt nor the listing, so that it stays cached from run to run.

mod excerpt;
mod pack;
pub mod rank;
pub mod scan;
mod terms;

use crate::error::Result;
use crate::settings::{ContextSettings, DEFAULT_CONTEXT_BYTES};
use crate::text::{decode, looks_binary, thousands};
use crate::tokens::Budget;
use crate::tools::list_files::{MAX_ENTRIES, fold};
use crate::workspace::{MEMORY_PATH, Workspace};
use crate::{fail, prompt};
use pack::Packer;
use scan::{Entry, State};

pub const MAX_MEMORY_BYTES: usize = 2048;
/// Of a file that the user names or gives.
pub const MAX_REQUESTED_BYTES: usize = 16 << 20;
const MAX_LISTING_BYTES: usize = 4096;
const INSTRUCTIONS: &str = "AGENTS.md";

/// A file that the user gave with `--file`. It may be secret or outside the workspace: that is the user's choice.
pub struct Attachment {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// What the user gives a run.
#[derive(Default)]
pub struct Task {
    pub prompt: String,
    pub attachments: Vec<Attachment>,
    /// From `--system-prompt-file`.
    pub system_prompt: Option<String>,
}

/// What a context is gathered for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub task: &'a Task,
    pub settings: ContextSettings,
    pub has_tools: bool,
    /// What the model is told of the test. The files that its failure names are packed like those of the prompt.
    pub about_test: &'a str,
    /// In tokens, if it is known.
    pub window: Option<usize>,
}

#[derive(Default)]
pub struct Context {
    pub system: String,
    /// The packed files and the listing.
    pub files: String,
    pub entries: Vec<Entry>,
    pub notices: Vec<String>,
}

/// With `attachments_only`, for a conversation that has already been shown the workspace, nothing is scanned.
pub fn gather(workspace: &mut Workspace, request: Request, attachments_only: bool) -> Context {
    let Request {
        task,
        settings,
        has_tools,
        about_test,
        window,
    } = request;
    let query = format!("{}\n{about_test}", task.prompt);
    let packs_files = settings.max_context_bytes > 0;
    let bytes = if packs_files {
        settings.max_context_bytes
    } else {
        DEFAULT_CONTEXT_BYTES
    };
    // A third of the window, and a token is about three bytes.
    let mut budget = window.map_or(
        Budget {
            bytes,
            tokens: bytes,
        },
        |window| Budget {
            bytes: bytes.min(window),
            tokens: window / 3,
        },
    );
    let mut context = Context::default();
    let instructions =
        context.write_system_prompt(workspace, task, settings, has_tools, &mut budget);

    let mut inventory = if attachments_only {
        scan::Inventory::default()
    } else {
        scan::inventory(workspace, &query)
    };
    if let Some(entry) = inventory
        .entries
        .iter_mut()
        .find(|entry| entry.path == INSTRUCTIONS)
    {
        *entry = instructions;
    }
    inventory
        .named
        .retain(|index| inventory.entries[*index].path != INSTRUCTIONS);
    let requested = requests(&mut inventory, &task.attachments);

    let listing_cap = budget.divided_by(6).at_most(MAX_LISTING_BYTES);
    let mut files_budget = budget;
    files_budget.spend(&listing(&inventory.entries, &[], listing_cap));
    let mut packer = Packer {
        workspace,
        entries: inventory.entries,
        budget: files_budget,
        max_file_bytes: settings.max_file_bytes,
        terms: terms::Terms::of(&query),
        in_fences: !has_tools,
        rarities: Vec::new(),
        text: String::new(),
        next_best: Vec::new(),
        reached_rank_limit: false,
    };
    if packs_files {
        packer.pack_requested(requested.clone());
        packer.pack_candidates();
    }
    budget.spend(&packer.text);
    let listing_budget = Budget {
        bytes: budget.bytes.min(listing_cap.bytes),
        tokens: budget.tokens.min(listing_cap.tokens),
    };
    context.files = packer.text + &listing(&packer.entries, &packer.next_best, listing_budget);

    for entry in requested
        .iter()
        .filter(|(_, attachment)| attachment.is_some())
        .map(|(index, _)| &packer.entries[*index])
    {
        if entry.state != State::Packed {
            let (path, bytes) = (&entry.path, thousands(entry.bytes.into()));
            context.notices.push(format!(
                "only {bytes} bytes of {path} fit; see --max-file-bytes, --max-context-bytes and the window"
            ));
        }
    }
    if inventory.reached_limit || packer.reached_rank_limit {
        context.notices.push(format!(
            "the scan stopped at its limit of {} files or {} MiB; start in a smaller folder (--cwd), or give files with --file",
            thousands(MAX_ENTRIES as u64),
            pack::MAX_RANKED_BYTES >> 20
        ));
    }
    context.entries = packer.entries;
    context
}

/// The entries that the user asked for. An attachment that the walk did not reach gets an entry of its own.
fn requests<'a>(
    inventory: &mut scan::Inventory,
    attachments: &'a [Attachment],
) -> Vec<(usize, Option<&'a Attachment>)> {
    let mut requested: Vec<(usize, Option<&Attachment>)> = Vec::new();
    for attachment in attachments {
        let index = inventory
            .entries
            .iter()
            .position(|entry| entry.path == attachment.name)
            .unwrap_or_else(|| {
                inventory.entries.push(Entry::new(
                    &attachment.name,
                    State::Listed,
                    "over the budget",
                ));
                inventory.entries.len() - 1
            });
        requested.push((index, Some(attachment)));
    }
    requested.extend(inventory.named.iter().map(|index| (*index, None)));
    let mut seen = std::collections::BTreeSet::new();
    requested.retain(|(index, _)| seen.insert(*index));
    requested
}

/// The files that are not packed.
fn listing(entries: &[Entry], next_best: &[usize], mut budget: Budget) -> String {
    let is_listed =
        |entry: &&Entry| entry.state == State::Listed || entry.reason == scan::BUILD_OUTPUT;
    let paths: Vec<&str> = entries
        .iter()
        .filter(is_listed)
        .map(|entry| entry.path.as_str())
        .collect();
    if paths.is_empty() || !budget.take("<unopened_files>\n</unopened_files>\n") {
        return String::new();
    }
    let mut lines = fold(&paths, 0, budget);
    if lines.lines().count() < paths.len() && !next_best.is_empty() {
        let mut third = budget.divided_by(3);
        let best = next_best
            .iter()
            .map(|index| format!(" {}", entries[*index].path))
            .take_while(|name| third.take(name));
        let hint = format!("Next best matches:{}\n", best.collect::<String>());
        if hint.contains(": ") && budget.take(&hint) {
            lines = fold(&paths, 0, budget) + &hint;
        }
    }
    format!("<unopened_files>\n{lines}</unopened_files>\n")
}

impl Context {
    /// Returns the line of `--show-files` for AGENTS.md.
    fn write_system_prompt(
        &mut self,
        workspace: &Workspace,
        task: &Task,
        settings: ContextSettings,
        has_tools: bool,
        budget: &mut Budget,
    ) -> Entry {
        let built_in = if has_tools {
            prompt!("system")
        } else {
            prompt!("system_without_tools")
        };
        self.system = task.system_prompt.as_deref().unwrap_or(built_in).to_owned();
        let mut entry = Entry::new(INSTRUCTIONS, State::Skipped, "--no-agents-md");
        if !settings.no_agents_md {
            let cap = budget.divided_by(2).at_most(settings.max_file_bytes);
            let path = workspace.resolve(INSTRUCTIONS);
            (entry.state, entry.bytes) = self.add_section(
                prompt!("instructions"),
                workspace,
                INSTRUCTIONS,
                path,
                cap,
                budget,
            );
            entry.reason = "instructions, in the system prompt".into();
        }
        // Lessons that wait in the draft have not been accepted, so this reads the disk alone.
        let (disk, cap) = (
            Workspace::new(&workspace.root),
            budget.divided_by(2).at_most(MAX_MEMORY_BYTES),
        );
        self.add_section(
            prompt!("lessons"),
            &disk,
            MEMORY_PATH,
            Ok(MEMORY_PATH.to_owned()),
            cap,
            budget,
        );
        entry
    }

    fn add_section(
        &mut self,
        heading: &str,
        workspace: &Workspace,
        name: &str,
        path: Result<String>,
        cap: Budget,
        budget: &mut Budget,
    ) -> (State, u32) {
        let mut bytes = Vec::new();
        let read = path.and_then(|path| {
            let size = if workspace.is_file(&path) {
                workspace.read_start(&path, cap.bytes + 4, &mut bytes)?
            } else {
                0
            };
            if looks_binary(&bytes) {
                fail!("it is binary or UTF-16; save it as UTF-8")
            } else {
                Ok(size)
            }
        });
        let Ok(size) =
            read.map_err(|error| self.notices.push(format!("{name} is left out: {error}")))
        else {
            return (State::Skipped, 0);
        };
        let text = decode(&bytes).replace("\r\n", "\n");
        let kept = cap.head(&text);
        let is_cut = kept.len() < text.len() || size > bytes.len() as u64;
        if is_cut {
            self.notices.push(format!(
                "{name} is cut to {} of its {} bytes, to fit the budget",
                thousands(kept.len() as u64),
                thousands(size)
            ));
        }
        if kept.contains(char::REPLACEMENT_CHARACTER) {
            self.notices
                .push(format!("{name} is not UTF-8, so the model cannot read its accented letters; save it as UTF-8"));
        }
        if !kept.trim().is_empty() {
            let section = format!(
                "\n\n{heading}\n{}{}",
                kept.trim_end(),
                if is_cut { "\n[truncated]" } else { "" }
            );
            budget.spend(&section);
            self.system += &section;
        }
        (
            if is_cut {
                State::Truncated
            } else {
                State::Packed
            },
            kept.len() as u32,
        )
    }
}
