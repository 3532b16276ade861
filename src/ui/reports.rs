//! The readable forms of saved runs and of what is sent. What is unknown is shown as such, never as zero.

use super::render::bill;
use super::tables::or_dash;
use crate::context::scan::{self, State};
use crate::event::Phase;
use crate::message::{Message, Role};
use crate::record::journal::Entry;
use crate::record::summary::Summary;
use crate::text::{brief, some_of, thousands};

pub use super::tables::{models, scores, stats};

pub fn file_line(entry: &scan::Entry) -> String {
    let state = match entry.state {
        State::Packed => "packed",
        State::Truncated => "truncated",
        State::Listed => "listed",
        State::Skipped => "skipped",
    };
    format!(
        "{state}\t{}\t{}\t{}\n",
        entry.path, entry.bytes, entry.reason
    )
}

/// A notice, if real commands have changed files that the diff lacks.
pub fn beyond_the_diff(summary: &Summary) -> Option<String> {
    // Both lists are sorted.
    let by_commands = summary.changed_by_commands.iter();
    let names = some_of(by_commands.filter(|path| summary.files.binary_search(path).is_err()));
    (!names.is_empty())
        .then(|| format!("commands changed these files, beyond what the diff shows: {names}"))
}

pub fn history_line(id: &str, summary: &Summary) -> String {
    let tokens = summary
        .usage
        .map_or("unknown".to_owned(), |usage| usage.total_tokens.to_string());
    let applied = if summary.applied { " applied" } else { "" };
    format!(
        "{id}  {}{applied}  files={}  tokens={tokens}  {}\n",
        summary.status.name(),
        summary.files.len(),
        brief(&summary.prompt, 80)
    )
}

/// A journal entry as a part of the transcript.
pub fn transcript_part(entry: &Entry) -> String {
    match entry {
        // The task stands for the opening message, whose packed files are in context.md.
        Entry::Setup { tasks, .. } => match tasks.last() {
            Some(task) => format!("## user\n{}\n\n", task.trim_end()),
            None => String::new(),
        },
        Entry::Message { message } | Entry::Aside { message } if message.role != Role::System => {
            message_text(message)
        }
        Entry::Phase { phase } if *phase != Phase::Build => format!("# {}\n\n", phase.name()),
        Entry::Notice { text } => format!("({text})\n\n"),
        _ => String::new(),
    }
}

pub fn message_text(message: &Message) -> String {
    let mut text = format!("## {:?}\n", message.role).to_lowercase();
    for line in message.reasoning.text.trim().lines() {
        text += &format!("| {line}\n");
    }
    for line in message.content.trim_end().lines() {
        text += &format!("{line}\n");
    }
    for call in &message.calls {
        text += &format!("> {} {}\n", call.name, call.arguments);
    }
    text + "\n"
}

pub fn transcript_end(summary: &Summary) -> String {
    let status = summary.status.name();
    let mut text = format!(
        "Run {} with {}: {status}",
        summary.id,
        or_dash(summary.model.as_ref())
    );
    // "interrupted: interrupted" would say nothing more.
    if let Some(error) = summary.error.as_ref().filter(|error| *error != status) {
        text += &format!(": {error}");
    }
    if let Some(test) = summary.test {
        text += if test.passed {
            ", test passed"
        } else {
            ", test failed"
        };
    }
    text += if summary.applied {
        ", applied"
    } else {
        ", not applied"
    };
    format!(
        "{text}\n{}\n",
        bill(summary.usage, summary.calls_without_usage())
    )
}

/// Speed, and how full the window is. `None` for a run that ended before it had a conversation.
pub fn gauge(summary: &Summary) -> Option<String> {
    let (used, window) = (summary.context_tokens?, summary.window?);
    let speed = match summary.usage {
        Some(usage) => {
            let rate = usage.completion_tokens as f64 / summary.model_seconds.max(0.001);
            format!("{rate:.1} tokens/s")
        }
        None => "not reported".to_owned(),
    };
    let percent = 100 * used / window.max(1);
    let (used, window) = (thousands(used as u64), thousands(window as u64));
    Some(format!(
        "Speed: {speed}  Window: {percent}% full (about {used} of {window})"
    ))
}
