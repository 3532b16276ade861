//! `search`. It looks for the pattern as text, then for each alternative as text, and then for the rest as a regular
//! expression. Only the first of those reads every file, and the search ends when its budget does.

mod blocks;
mod file_filter;
mod needle;
mod pattern;
mod regex;
mod report;

use super::arguments::{Arguments, Kind, OPTIONAL_PATH, optional, required};
use super::list_files::{Skipped, is_link_to_folder, walk_files};
use super::{Access, Tool, ToolContext};
use crate::error::{Error, Result};
use crate::text::brief;
use crate::workspace::walk;
use crate::{fail, os, prompt, redact, sort};
use blocks::{BLOCK_BYTES, Block};
use file_filter::FileFilter;
use needle::Needle;
use pattern::Alternative;
use regex::{Regex, Sieve};
use report::Report;

const MAX_PATTERN_BYTES: usize = 2000;
/// A regular expression needs a line whole. Text is found in a line of any length.
const MAX_REGEX_LINE_BYTES: usize = 16 << 20;

pub fn tool() -> Tool {
    Tool {
        name: "search".into(),
        aliases: &[
            "grep",
            "rg",
            "ripgrep",
            "searchfiles",
            "searchcode",
            "searchtext",
            "grepsearch",
            "findinfiles",
        ],
        description: prompt!("tools/search").into(),
        parameters: vec![
            required(
                "pattern",
                Kind::Text,
                &["query", "text", "regex", "search", "term"],
            ),
            OPTIONAL_PATH,
            optional(
                "glob",
                Kind::Name,
                &["include", "includepattern", "filepattern", "fileglob"],
            ),
        ],
        access: Access::Read,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    tools.reading_skills_too(arguments.text("path"), &|tools, path| {
        search(tools, path, arguments)
    })
}

fn search(tools: &mut ToolContext, path: &str, arguments: &Arguments) -> Result<String> {
    let pattern = arguments.text("pattern");
    if pattern.is_empty() || pattern.contains('\n') || pattern.len() > MAX_PATTERN_BYTES {
        fail!("pattern must be some text on one line, of at most {MAX_PATTERN_BYTES} bytes");
    }
    let start = tools.workspace.resolve(path)?;
    if !tools.workspace.is_folder(&start) {
        if start.contains('*') && !tools.workspace.is_file(&start) {
            fail!("path takes no wildcard; give {start} as glob");
        }
        tools.existing_file(&start)?;
    }
    let mut search = Search {
        tools,
        filter: FileFilter::new(arguments.text("glob"), &start)?,
        start,
        buffer: Vec::new(),
        report: Report::new(tools.budget),
        skipped: Skipped::default(),
        has_found_a_file: false,
        has_failure: false,
    };
    search.for_pattern(pattern)?;
    if search.report.is_empty()
        && let Some(pattern) = pattern::as_grep_means_it(pattern)
    {
        search.report.notes = vec!["[\\| was read as \"or\".]".to_owned()];
        search.has_failure = false;
        search.for_pattern(&pattern)?;
    }

    let mut report = search.report;
    if !search.has_found_a_file && !arguments.text("glob").is_empty() {
        report.notes =
            vec!["[No file's name matches the glob, so nothing was searched.]".to_owned()];
    } else if report.is_empty() {
        let headline = match (search.has_failure, pattern.starts_with("(?i")) {
            (true, _) => "[No matches as text.]",
            (false, true) => "[No matches.]",
            (false, false) => "[No matches. To ignore case, start with (?i).]",
        };
        report.notes.insert(0, headline.to_owned());
    }
    report.notes.extend(search.skipped.note());
    Ok(report.into_text())
}

struct Search<'a> {
    tools: &'a ToolContext,
    /// A folder or a file.
    start: String,
    filter: FileFilter,
    /// One buffer serves every file.
    buffer: Vec<u8>,
    report: Report,
    skipped: Skipped,
    has_found_a_file: bool,
    /// Some part of the pattern could not be tried as a regular expression.
    has_failure: bool,
}

/// Gives a position in each line that matches.
type Find<'a> = &'a mut dyn FnMut(&Block) -> Result<Vec<usize>>;

impl Search<'_> {
    fn for_pattern(&mut self, pattern: &str) -> Result<()> {
        let _root = self.tools.workspace.hold_root();
        // A stand-in has become its secret by now. Read as a regular expression, that would give its letters away.
        let holds_secret = redact::holds_withheld_value(pattern);
        let mut alternatives = if holds_secret {
            Vec::new()
        } else {
            pattern::alternatives(pattern)
        };
        let files = self.for_whole_text(pattern, &alternatives)?;
        if holds_secret {
            self.note("A pattern that holds a secret is matched only as one text.");
        }

        let is_found = !self.report.is_empty();
        match &mut alternatives[..] {
            [] => return Ok(()),
            [only] if only.text == pattern => only.is_found_as_text = is_found,
            _ if pattern::has_only_operators(pattern) && is_found => return Ok(()),
            several => {
                if pattern::has_only_operators(pattern) {
                    self.note("No line has the whole text, so | was read as \"or\".");
                }
                self.for_alternatives(several, &files)?;
            }
        }
        if self.report.is_full {
            return Ok(());
        }
        self.for_regexes(&alternatives, &files)
    }

    /// Returns the files in which one of the `alternatives` may match, which are the only ones worth another reading.
    fn for_whole_text(
        &mut self,
        pattern: &str,
        alternatives: &[Alternative],
    ) -> Result<Vec<String>> {
        let needle = Needle::new(pattern, false);
        let mut files = Vec::new();
        let mut in_file = |search: &mut Search, path: &str| {
            let mut is_worth_it = false;
            search.has_found_a_file = true;
            let skipped = search.in_file(path, BLOCK_BYTES, &mut |block| {
                // The note about a line that is too long must not tell whether a secret holds the text.
                is_worth_it = is_worth_it
                    || block.is_cut()
                    || alternatives
                        .iter()
                        .any(|one| one.may_match(block.bytes, pattern));
                Ok(block.find_text(&needle))
            });
            files.extend(is_worth_it.then(|| path.to_owned()));
            skipped
        };
        let (tools, start) = (self.tools, self.start.clone());
        if !tools.workspace.is_folder(&start) {
            if let Some(reason) = in_file(self, &start)? {
                fail!("{start} is {reason}, so kodr does not search it");
            }
            return Ok(files);
        }
        self.skipped = Skipped::default();
        walk_files(tools, &start, &mut |path, kind| {
            let reason = match kind {
                // A wanted file may lie behind a link, whatever that is called.
                _ if !self.filter.passes(path) && !is_link_to_folder(tools, path, kind) => None,
                // One such file does not end a search.
                walk::Kind::File => in_file(self, path).unwrap_or(Some("unreadable")),
                _ => Skipped::reason_for(kind),
            };
            if let Some(reason) = reason {
                self.skipped.add(path, reason);
            }
            !self.report.is_full
        })?;
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        Ok(files)
    }

    fn for_alternatives(
        &mut self,
        alternatives: &mut [Alternative],
        files: &[String],
    ) -> Result<()> {
        self.report.start_section("[With | as \"or\":]\n");
        for path in files {
            self.in_file(path, BLOCK_BYTES, &mut |block| {
                let mut positions = Vec::new();
                for alternative in &mut *alternatives {
                    let mut found = block.find_text(&alternative.needle);
                    alternative.is_found_as_text |= !found.is_empty();
                    positions.append(&mut found);
                }
                sort::ascending(&mut positions);
                Ok(positions)
            })?;
        }
        Ok(())
    }

    fn for_regexes(&mut self, alternatives: &[Alternative], files: &[String]) -> Result<()> {
        let (mut chosen, mut sieves) = (Vec::new(), Vec::new());
        for alternative in alternatives {
            let text = alternative.text;
            match (&alternative.regex, alternative.is_found_as_text) {
                (Some(Ok(sieve)), is_found) if !is_found || alternative.is_meant_as_regex() => {
                    chosen.push(text);
                    sieves.push(sieve);
                }
                (Some(Ok(_)), true) if text.contains(['[', '*', '+', '?']) => {
                    self.note("Matched as text. For a regular expression, put it in (?: ).");
                }
                (Some(Err(error)), false) => self.note_failure(text, error),
                _ => {}
            }
        }
        // With no file it is still compiled, or its failure would tell that a secret has passed a sieve.
        if chosen.is_empty() {
            return Ok(());
        }
        let (pattern, was_empty) = (chosen.join("|"), self.report.is_empty());
        match self.for_regex(&pattern, &sieves, files) {
            Err(error) if os::interrupted() => return Err(error),
            // "No matches" would be a guess.
            Err(error) if self.report.is_empty() => fail!("the regular expression fails: {error}"),
            Err(error) => self.note_failure(&pattern, &error),
            Ok(()) => {}
        }
        // The model may have meant `size(x)` as text, and must not take `sizex` for it.
        if was_empty
            && !self.report.is_empty()
            && !alternatives.iter().any(Alternative::is_meant_as_regex)
        {
            self.note("No line has that text. These match it as a regular expression.");
        }
        Ok(())
    }

    fn for_regex(&mut self, pattern: &str, sieves: &[&Sieve], files: &[String]) -> Result<()> {
        self.report.start_section("[As a regular expression:]\n");
        let mut regex = Regex::new(pattern)?;
        for path in files {
            let mut has_cut_line = false;
            self.in_file(path, MAX_REGEX_LINE_BYTES, &mut |block| {
                has_cut_line |= block.is_cut();
                regex.find_in(block, sieves)
            })?;
            if has_cut_line {
                self.skipped
                    .add(path, "a line of over 16 MiB, searched only for text");
            }
        }
        Ok(())
    }

    /// Gives the reason, if the file is skipped.
    fn in_file(
        &mut self,
        path: &str,
        longest_line: usize,
        find: Find,
    ) -> Result<Option<&'static str>> {
        let report = &mut self.report;
        if report.is_full {
            return Ok(None);
        }
        blocks::read(
            &self.tools.workspace,
            path,
            &mut self.buffer,
            longest_line,
            &mut |block| {
                report.add(path, block, &find(block)?);
                Ok(!report.is_full)
            },
        )
    }

    fn note(&mut self, sentence: &str) {
        let note = format!("[{sentence}]");
        if !self.report.notes.contains(&note) {
            self.report.notes.push(note);
        }
    }

    fn note_failure(&mut self, pattern: &str, error: &Error) {
        self.has_failure = true;
        self.note(&format!(
            "As a regular expression, {} fails: {error}.",
            brief(pattern, 60)
        ));
    }
}
