//! Text that goes with a task and is no file: git's diff, or what the user's own commands printed. It gets its room
//! before any file does, since no tool can fetch what is cut.

use super::Context;
use super::scan::{Entry, State};
use crate::redact;
use crate::sort;
use crate::text::{counted, some_of, tail, thousands};
use crate::tokens::Budget;

/// A smaller piece of a part would tell the model nothing.
const SMALLEST_PIECE: Budget = Budget {
    bytes: 1500,
    tokens: 500,
};
/// Of a command's output, which tends to end with the failure.
pub(super) const HINT_BYTES: usize = 2000;
const MAX_NAMED_FILES: usize = 3;
const MAX_NAMED_HUNKS: usize = 4;

#[derive(Clone)]
pub struct Pasted {
    pub kind: Kind,
    /// Tells the model what this is.
    pub heading: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It is what the task is about, so compaction keeps it.
    Diff,
    Output,
}

/// The diff of one file, or the output of one command.
#[derive(Clone)]
pub struct Part {
    /// The path, or the command.
    pub name: String,
    /// Not yet blanked. It ends with a newline.
    pub text: String,
}

/// What is sent of a `Pasted`.
pub struct Fitted {
    kind: Kind,
    text: String,
    /// For the user, unless all is whole.
    notice: Option<String>,
}

impl Part {
    /// The file's path, and its first hunks as `path:12-18`, so that a long file is shown where it has changed.
    fn changed_places(&self) -> String {
        let place = |header: &str| {
            let (_, new_side) = header.strip_prefix("@@ -")?.split_once(" +")?;
            let (first, count) = new_side.split(' ').next()?.split_once(',')?;
            let (first, count): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
            Some(format!(
                "{}:{first}-{}\n",
                self.name,
                first.saturating_add(count)
            ))
        };
        let places = self.text.lines().filter_map(place).take(MAX_NAMED_HUNKS);
        format!("{}\n{}", self.name, places.collect::<String>())
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Diff => "git's diff",
            Kind::Output => "the output of your commands",
        }
    }
}

impl Context {
    /// After the files, where it is nearest to the task.
    pub(super) fn add_pasted(&mut self, all: Vec<Fitted>) {
        for Fitted { kind, text, notice } in all {
            let state = if notice.is_some() {
                State::Truncated
            } else {
                State::Packed
            };
            let mut entry = Entry::new(&format!("({})", kind.name()), state, "given with the task");
            entry.bytes = text.len() as u32;
            self.entries.push(entry);
            self.notices.extend(notice);
            self.files += &text;
            if kind == Kind::Diff {
                self.out_of_reach.push(text);
            }
        }
    }
}

impl Pasted {
    /// Words that point to the files that are worth packing beside it.
    pub fn hints(&self) -> String {
        if let (Kind::Output, Some(latest)) = (self.kind, self.parts.last()) {
            return tail(&latest.text, HINT_BYTES).to_owned();
        }
        // Files that are named share the room equally, so many would each get a scrap. As words, they only rank.
        if self.parts.len() > MAX_NAMED_FILES {
            let paths = some_of(self.parts.iter().map(|part| &part.name));
            return paths.replace(['/', '.'], " ");
        }
        self.parts.iter().map(Part::changed_places).collect()
    }

    /// Takes their room out of `budget`. A sixth is left, for the listing and the files that the user names.
    pub(super) fn fit_all(all: &[Pasted], budget: &mut Budget) -> Vec<Fitted> {
        let mut fitted = Vec::new();
        for (place, pasted) in all.iter().enumerate() {
            fitted.push(pasted.fit(budget.scaled(5.0 / 6.0).divided_by(all.len() - place)));
            budget.spend(&fitted[place].text);
        }
        fitted
    }

    fn fit(&self, mut budget: Budget) -> Fitted {
        let mut text = format!("{}\n", redact::text(&self.heading));
        budget.spend(&text);
        let list_budget = budget.divided_by(10);
        let pieces = self.pieces(budget.scaled(0.9));

        let (mut cut, mut left_out) = (Vec::new(), Vec::new());
        for (part, (piece, is_whole)) in self.parts.iter().zip(&pieces) {
            text += piece;
            if piece.is_empty() {
                left_out.push(part.name.clone());
            } else if !is_whole {
                cut.push(part.name.clone());
            }
        }
        if !left_out.is_empty() {
            let names = list_budget.ends(&redact::text(left_out.join(", ")));
            text += &format!("[{} more had no room: {names}]\n", left_out.len());
        }
        let notice = self.notice(text.len(), &cut, &left_out);
        Fitted {
            kind: self.kind,
            text: text + "\n",
            notice,
        }
    }

    /// What fits of each part, and whether that is all of it. Each gets an equal share, and the smallest go first, so
    /// that one generated file cannot crowd out the rest.
    fn pieces(&self, mut budget: Budget) -> Vec<(String, bool)> {
        let mut order: Vec<usize> = (0..self.parts.len()).collect();
        sort::by_key(&mut order, |index| self.parts[*index].text.len());
        let mut pieces = vec![(String::new(), false); order.len()];
        for (place, &index) in order.iter().enumerate() {
            let equal = budget.divided_by(order.len() - place);
            let share = Budget {
                bytes: equal.bytes.max(SMALLEST_PIECE.bytes).min(budget.bytes),
                tokens: equal.tokens.max(SMALLEST_PIECE.tokens).min(budget.tokens),
            };
            // Before the cut, since half of a secret is not recognised.
            let blanked = redact::text(&self.parts[index].text);
            let is_whole = share.holds(&blanked);
            if !is_whole
                && (share.bytes < SMALLEST_PIECE.bytes / 4
                    || share.tokens < SMALLEST_PIECE.tokens / 4)
            {
                break;
            }
            pieces[index] = (share.ends(&blanked), is_whole);
            budget.spend(&pieces[index].0);
        }
        pieces
    }

    fn notice(&self, bytes_sent: usize, cut: &[String], left_out: &[String]) -> Option<String> {
        let mut details = String::new();
        for (names, fate) in [(cut, "cut"), (left_out, "left out")] {
            if !names.is_empty() {
                details += &format!("; {fate}: {}", some_of(names));
            }
        }
        let size: usize = self.parts.iter().map(|part| part.text.len()).sum();
        (!details.is_empty()).then(|| {
            format!(
                "{} has {}, and only {} fit{details}. See --max-context-bytes and the window",
                self.kind.name(),
                counted(size, "byte"),
                thousands(bytes_sent as u64)
            )
        })
    }
}
