//! What the model is shown before its first turn. The same workspace, prompt and flags give the same bytes, and the
//! system prompt depends on neither the prompt nor the listing, so that it stays cached from run to run.

mod blocks;
mod excerpt;
pub mod instructions;
mod layout;
mod listing;
mod matches;
mod pack;
pub mod pasted;
mod pointers;
pub mod rank;
mod read;
mod related;
pub mod scan;
mod shape;
pub mod skills;
mod terms;

use crate::error::{Error, Result};
use crate::message::{Image, Message};
use crate::prompt;
use crate::redact;
use crate::settings::{ContextSettings, DEFAULT_CONTEXT_BYTES};
use crate::text::thousands;
use crate::tokens::{Budget, estimate};
use crate::tools::list_files::MAX_ENTRIES;
use crate::tools::skill_files::Skill;
use crate::workspace::Workspace;
use crate::workspace::names::extension;
use pack::Packer;
use pasted::Pasted;
use scan::{Entry, Inventory, State};

pub const MAX_MEMORY_BYTES: usize = 2048;
/// Of a file that the user names or gives.
pub const MAX_REQUESTED_BYTES: usize = 16 << 20;
const MAX_LISTING_BYTES: usize = 2048;
/// In the place of the default. A 3B model on a CPU needs over a minute even for this.
const SMALL_MODEL_CONTEXT_BYTES: usize = 10 * 1024;

/// The name of what `--file -` gives.
pub const STANDARD_INPUT_NAME: &str = "(standard input)";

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
    pub images: Vec<Image>,
    /// From `--skill`, or `/NAME` in a chat.
    pub skills: Vec<Skill>,
    pub pasted: Vec<Pasted>,
    /// From `--system-prompt-file`.
    pub system_prompt: Option<String>,
}

impl Task {
    /// Adds a file of the user's: as an image if its first bytes say that it is one, and otherwise as text.
    pub fn attach(&mut self, file: Attachment) -> Result<()> {
        if !Image::is_image(&file.bytes) {
            self.attachments.push(file);
            return Ok(());
        }
        let added =
            Image::new(&file.name, file.bytes).and_then(|image| image.add_to(&mut self.images));
        added.map_err(|error| Error::usage(error.message))
    }

    /// Whether it brings the diff of `--changes`.
    pub fn has_diff(&self) -> bool {
        let mut kinds = self.pasted.iter().map(|pasted| pasted.kind);
        kinds.any(|kind| kind == pasted::Kind::Diff)
    }
}

/// What a context is gathered for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub task: &'a Task,
    pub settings: ContextSettings,
    pub has_tools: bool,
    /// The model reads slowly and loses its way in a long prompt, so it is sent less.
    pub is_small_model: bool,
    /// What the model is told of the test. The files that its failure names are packed like those of the prompt.
    pub about_test: &'a str,
    /// In tokens, if it is known.
    pub window: Option<usize>,
}

/// All of its text has been blanked.
#[derive(Default)]
pub struct Context {
    /// The start of the system prompt.
    pub base_prompt: String,
    /// The rest of it: instructions, lessons and the list of skills.
    pub notes: String,
    /// The packed files and the listing.
    pub files: String,
    /// The parts of `files` that hold a skill, or an attachment which no tool can read. Compaction keeps them.
    pub out_of_reach: Vec<String>,
    pub skills: Vec<Skill>,
    /// A line for each skill that goes with this task, and that an earlier one has brought already.
    reminders: String,
    pub entries: Vec<Entry>,
    pub notices: Vec<String>,
}

/// `earlier` is the conversation that this request goes on with.
pub fn gather(workspace: &mut Workspace, request: Request, earlier: &[Message]) -> Context {
    // A model with tools can look for itself at what has changed. One without is shown the files that it lacks.
    let attachments_only = !earlier.is_empty() && request.has_tools;
    let mut query = format!("{}\n{}", request.task.prompt, request.about_test);
    for pasted in &request.task.pasted {
        query += &format!("\n{}", pasted.hints());
    }
    let mut inventory = if attachments_only {
        Inventory::default()
    } else {
        scan::inventory(workspace, &query)
    };
    // Before any file is read for the model, since a secret file's values may be in others too.
    if attachments_only || inventory.reached_limit {
        workspace.learn_secrets();
    } else {
        workspace.learn_secrets_after_walk(&mut inventory.skipped());
    }
    inventory.set_instructions_aside(workspace, request.settings.no_agents_md);

    let mut context = Context::default();
    let mut budget = whole_budget(request);
    let mut instructions = context.write_system_prompt(workspace, request, &mut budget);
    context.list_skills(workspace, request, &mut inventory.entries, &mut budget);
    let skills = context.send_skills(workspace, request, earlier, &mut instructions);
    // The files keep at least half of their room, since a model without tools can get them no other way.
    let image_tokens: usize = request.task.images.iter().map(Image::tokens).sum();
    budget.tokens -= (estimate(&skills.concat()) + image_tokens).min(budget.tokens / 2);
    let pasted = Pasted::fit_all(&request.task.pasted, &mut budget);
    context.pack(workspace, request, &query, earlier, inventory, budget);
    context.add_pasted(pasted);
    // After the files and near the task, where a small model heeds them most.
    context.files += &skills.concat();
    context.files += &context.reminders;
    context.out_of_reach.extend(skills);
    context.name_instructions(instructions);
    context.notices.splice(..0, workspace.take_notices());
    context
}

/// For the instructions, the lessons, the files and the listing together.
fn whole_budget(request: Request) -> Budget {
    let bytes = match request.settings.max_context_bytes {
        // No files are packed, but the rest is still sent.
        0 => DEFAULT_CONTEXT_BYTES,
        DEFAULT_CONTEXT_BYTES if request.is_small_model && request.task.attachments.is_empty() => {
            SMALL_MODEL_CONTEXT_BYTES
        }
        bytes => bytes,
    };
    match request.window {
        // A third of the window, and a token is about three bytes.
        Some(window) => Budget {
            bytes: bytes.min(window),
            tokens: window / 3,
        },
        None => Budget {
            bytes,
            tokens: bytes,
        },
    }
}

impl Context {
    /// Returns the lines of `--show-files` for the instruction files.
    fn write_system_prompt(
        &mut self,
        workspace: &Workspace,
        request: Request,
        budget: &mut Budget,
    ) -> Vec<Entry> {
        self.base_prompt = match &request.task.system_prompt {
            Some(own) => redact::text(own).into_owned(),
            None if request.has_tools => prompt!("system").to_owned(),
            None => prompt!("system_without_tools").to_owned(),
        };
        let mut entries = Vec::new();
        if !request.settings.no_agents_md {
            let (share, max_file_bytes) = (budget.divided_by(2), request.settings.file_limit());
            for section in instructions::for_system_prompt(workspace, share, max_file_bytes) {
                budget.spend(&section.text);
                self.notes += &section.text;
                entries.push(section.entry);
            }
        }
        let share = budget.divided_by(2).at_most(MAX_MEMORY_BYTES);
        let lessons = instructions::lessons(workspace, share);
        budget.spend(&lessons);
        self.notes += &lessons;
        entries
    }

    fn pack(
        &mut self,
        workspace: &mut Workspace,
        request: Request,
        query: &str,
        earlier: &[Message],
        mut inventory: Inventory,
        mut budget: Budget,
    ) {
        let requested = inventory.requested(&request.task.attachments);
        // The listing's room is set aside first, or the files would take it all.
        let listing_cap = budget.divided_by(16).at_most(MAX_LISTING_BYTES);
        let files_budget = listing::leave_room(&inventory.entries, listing_cap, budget);

        let mut packer = Packer::new(
            workspace,
            inventory.entries,
            files_budget,
            request,
            query,
            earlier,
        );
        if request.settings.max_context_bytes > 0 {
            packer.pack_requested(requested.clone());
            packer.pack_candidates(&request.task.attachments);
        }
        packer.text += &packer.tests;
        budget.spend(&packer.text);
        let listing_budget = Budget {
            bytes: budget.bytes.min(listing_cap.bytes),
            tokens: budget.tokens.min(listing_cap.tokens),
        };
        let listing = listing::unopened(&packer.entries, &packer.next_best, listing_budget);
        self.out_of_reach = packer.out_of_reach;
        self.files = packer.text + &redact::text(listing);
        self.entries = packer.entries;

        for (index, attachment) in requested {
            let Entry {
                path, state, bytes, ..
            } = &self.entries[index];
            if attachment.is_some() && *state != State::Packed {
                self.notices.push(format!(
                    "only {} bytes of {path} fit; see --max-file-bytes, --max-context-bytes and the window",
                    thousands(u64::from(*bytes))
                ));
            }
            // A model without tools cannot fetch it, and would describe it all the same.
            let is_given = request.task.images.iter().any(|image| image.name == *path);
            let is_image = ["png", "jpg", "jpeg"].contains(&&*extension(path).to_ascii_lowercase());
            if is_image && !is_given && !request.has_tools && *state == State::Skipped {
                self.notices.push(format!(
                    "the image {path} is only named; --file or @ sends it"
                ));
            }
        }
        if inventory.reached_limit || packer.reached_rank_limit {
            self.notices.push(format!(
                "the scan stopped at its limit of {} files or {} MiB; start in a smaller folder (--cwd), or give files \
                 with --file",
                thousands(MAX_ENTRIES as u64),
                pack::MAX_RANKED_BYTES >> 20
            ));
        }
    }

    /// The workspace's own file has a line already. Those from outside it come first.
    fn name_instructions(&mut self, instructions: Vec<Entry>) {
        for entry in instructions.into_iter().rev() {
            match self
                .entries
                .iter_mut()
                .find(|other| other.path == entry.path)
            {
                Some(other) => *other = entry,
                None => self.entries.insert(0, entry),
            }
        }
    }
}
