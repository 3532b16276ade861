//! What a listing or a search has passed over. Without this note, the model concludes that a thing is nowhere.

use crate::text::{brief, thousands};
use crate::workspace::walk::{self, Kind};

const MOST_NAMED: usize = 4;
const LONGEST_NAME: usize = 100;

#[derive(Default)]
pub struct Skipped(Vec<Group>);

struct Group {
    reason: &'static str,
    count: usize,
    names: Vec<String>,
}

impl Skipped {
    /// `None` for what is not skipped, and for .git and .kodr, which nobody expects to be searched.
    pub fn reason_for(kind: Kind) -> Option<&'static str> {
        match kind {
            Kind::Link => Some("links, followed only when given as path"),
            Kind::Special => Some("not regular files"),
            Kind::Skipped(reason) if reason != walk::INTERNAL => Some(reason),
            _ => None,
        }
    }

    pub fn add(&mut self, path: &str, reason: &'static str) {
        let known = self.0.iter().position(|group| group.reason == reason);
        let index = known.unwrap_or_else(|| {
            self.0.push(Group {
                reason,
                count: 0,
                names: Vec::new(),
            });
            self.0.len() - 1
        });
        let group = &mut self.0[index];
        group.count += 1;
        // Even the name of a secret or hidden file is kept from the model.
        if group.names.len() < MOST_NAMED && ![walk::SECRET, walk::HIDDEN].contains(&reason) {
            group.names.push(brief(path, LONGEST_NAME));
        }
    }

    pub fn note(&self) -> Option<String> {
        let mut parts = Vec::new();
        for Group {
            reason,
            count,
            names,
        } in &self.0
        {
            let unnamed = thousands((count - names.len()) as u64);
            parts.push(match names.len() {
                0 => format!("{unnamed} {reason}"),
                named if named == *count => format!("{} ({reason})", names.join(", ")),
                _ => format!("{} and {unnamed} more ({reason})", names.join(", ")),
            });
        }
        (!parts.is_empty()).then(|| format!("[Skipped: {}.]", parts.join("; ")))
    }
}
