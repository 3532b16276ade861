//! Indentation that is wrong in the same way on every line: too much, too little, or spaces for tabs.

use crate::os::find;

/// Most common first.
const TAB_WIDTHS: [usize; 4] = [4, 2, 8, 3];

/// How the model's indentation maps to the file's.
pub struct Shift {
    tab_width: usize,
    columns: isize,
    uses_tabs: bool,
    /// The indentation was right already.
    pub is_nothing: bool,
}

impl Shift {
    /// From pairs of (model's, file's) indentation, if one shift explains them all.
    pub fn between(pairs: &[(&[u8], &[u8])], body: &[u8]) -> Option<Shift> {
        let is_nothing = pairs.iter().all(|(sent, real)| sent == real);
        let uses_tabs = match pairs.iter().find(|(_, real)| !real.is_empty()) {
            Some((_, real)) => real.starts_with(b"\t"),
            None => find(body, b"\n\t").is_some() && find(body, b"\n  ").is_none(),
        };
        let with_tab_width = |tab_width: usize| {
            let mut shifts = pairs
                .iter()
                .map(|(sent, real)| width(real, tab_width) - width(sent, tab_width));
            let columns = shifts.next().unwrap_or(0);
            shifts.all(|other| other == columns).then_some(Shift {
                tab_width,
                columns,
                uses_tabs,
                is_nothing,
            })
        };
        // A tab width that explains it all is better than one that needs a shift too.
        TAB_WIDTHS
            .into_iter()
            .filter_map(with_tab_width)
            .min_by_key(|shift| shift.columns != 0)
    }

    /// `None` if the line would start left of the margin.
    pub fn apply(&self, indent: &[u8]) -> Option<Vec<u8>> {
        if self.is_nothing {
            return Some(indent.to_vec());
        }
        let columns = usize::try_from(width(indent, self.tab_width) + self.columns).ok()?;
        let tabs = if self.uses_tabs {
            columns / self.tab_width
        } else {
            0
        };
        let mut shifted = b"\t".repeat(tabs);
        shifted.extend(b" ".repeat(columns - tabs * self.tab_width));
        Some(shifted)
    }
}

fn width(indent: &[u8], tab_width: usize) -> isize {
    indent
        .iter()
        .map(|&byte| if byte == b'\t' { tab_width as isize } else { 1 })
        .sum()
}
