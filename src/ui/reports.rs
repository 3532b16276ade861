//! The readable forms of saved runs, statistics and scores. What is unknown is shown as such, never as zero.

use super::render::{bill, dollars, table};
use crate::context::scan::{self, State};
use crate::event::Phase;
use crate::message::{Message, Role, Usage};
use crate::model::providers::Listed;
use crate::record::journal::Entry;
use crate::record::stats::{Spend, Stats, Totals};
use crate::record::summary::Summary;
use crate::run::eval::Score;
use crate::text::{brief, thousands};

fn or_unknown(value: Option<String>) -> String {
    value.unwrap_or_else(|| "-".to_owned())
}

fn row(headings: &str) -> Vec<String> {
    headings.split(' ').map(String::from).collect()
}

fn tokens_and_cost(usage: Option<Usage>) -> [String; 2] {
    [
        or_unknown(usage.map(|usage| thousands(usage.total_tokens))),
        or_unknown(usage.and_then(|usage| usage.cost).map(dollars)),
    ]
}

fn rate(part: u64, whole: u64) -> String {
    or_unknown(
        (100 * part)
            .checked_div(whole)
            .map(|percent| format!("{part}/{whole} ({percent}%)")),
    )
}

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
    let mut text = format!("## {}\n", format!("{:?}", message.role).to_lowercase());
    text.extend(
        message
            .reasoning
            .text
            .trim()
            .lines()
            .map(|line| format!("| {line}\n")),
    );
    text.extend(
        message
            .content
            .trim_end()
            .lines()
            .map(|line| format!("{line}\n")),
    );
    text.extend(
        message
            .calls
            .iter()
            .map(|call| format!("> {} {}\n", call.name, call.arguments)),
    );
    text + "\n"
}

pub fn transcript_end(summary: &Summary) -> String {
    let error = summary
        .error
        .as_ref()
        .filter(|error| **error != summary.status.name())
        .map_or(String::new(), |error| format!(": {error}"));
    let test = summary.test.map_or("", |test| {
        if test.passed {
            ", test passed"
        } else {
            ", test failed"
        }
    });
    let applied = if summary.applied {
        "applied"
    } else {
        "not applied"
    };
    let model = or_unknown(summary.model.clone());
    format!(
        "Run {} with {model}: {}{error}{test}, {applied}\n{}\n",
        summary.id,
        summary.status.name(),
        bill(summary.usage, 0)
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

pub fn models(models: &[Listed]) -> String {
    let describe = |model: &Listed| {
        let state = or_unknown(
            model
                .loaded
                .map(|loaded| if loaded { "loaded" } else { "not loaded" }.to_owned()),
        );
        let [window, largest] = [model.window, model.max_window]
            .map(|window| or_unknown(window.map(|window| window.to_string())));
        vec![
            model.id.clone(),
            state,
            window,
            largest,
            model.kind.unwrap_or_default().to_owned(),
        ]
    };
    table(
        &[
            vec![row("model state window largest")],
            models.iter().map(describe).collect(),
        ]
        .concat(),
    )
}

pub fn stats(stats: &Stats) -> String {
    let spend_cells = |spend: &Spend| {
        let cached = or_unknown(
            spend
                .cached_share
                .map(|share| format!("{:.0}%", 100.0 * share)),
        );
        let [tokens, cost] = tokens_and_cost(spend.usage);
        vec![
            thousands(spend.calls),
            thousands(spend.calls_without_usage),
            tokens,
            cached,
            cost,
        ]
    };
    let outcome_cells = |totals: &Totals| {
        let counts = [
            totals.retries,
            totals.recovered_calls,
            totals.compactions,
            totals.incidents,
        ]
        .map(thousands);
        [
            &[
                thousands(totals.runs),
                rate(totals.tests_passed, totals.tested),
                rate(totals.heals_passed, totals.heals_tried),
            ],
            &counts[..],
        ]
        .concat()
    };
    let labelled = |label: &str, cells: Vec<String>| [vec![label.to_owned()], cells].concat();
    let groups = || {
        std::iter::once(("all", &stats.all)).chain(
            stats
                .by_model
                .iter()
                .map(|(model, totals)| (model.as_str(), totals)),
        )
    };
    let mut outcomes = vec![row(
        "model runs tests heals retries recovered compactions incidents",
    )];
    outcomes.extend(groups().map(|(label, totals)| labelled(label, outcome_cells(totals))));
    let mut spend = vec![row("model/phase calls unreported tokens cached cost")];
    spend.extend(groups().map(|(label, totals)| labelled(label, spend_cells(&totals.spend))));
    spend.extend(
        stats
            .by_phase
            .iter()
            .map(|(phase, totals)| labelled(&format!("({phase})"), spend_cells(totals))),
    );
    let by_status: String = stats
        .all
        .by_status
        .iter()
        .map(|(status, count)| format!(", {} {status}", thousands(*count)))
        .collect();
    format!(
        "Runs: {}{by_status}\n\n{}\n{}",
        thousands(stats.all.runs),
        table(&outcomes),
        table(&spend)
    )
}

/// A column for each model.
pub fn scores(scores: &[Score]) -> String {
    let line = |label: &str, cell: &dyn Fn(&Score) -> String| {
        std::iter::once(label.to_owned())
            .chain(scores.iter().map(cell))
            .collect()
    };
    let tasks: std::collections::BTreeSet<&String> = scores
        .iter()
        .flat_map(|score| &score.trials)
        .map(|trial| &trial.task)
        .collect();
    let mut rows: Vec<Vec<String>> = vec![line("", &|score| score.model.clone())];
    rows.extend(tasks.into_iter().map(|task| {
        line(task, &|score| {
            let trials = || score.trials.iter().filter(|trial| trial.task == *task);
            format!(
                "{}/{}",
                trials().filter(|trial| trial.passed).count(),
                trials().count()
            )
        })
    }));
    rows.push(line("pass rate", &|score| {
        rate(score.passed as u64, score.runs as u64)
    }));
    rows.push(line("turns", &|score| thousands(score.turns.into())));
    rows.push(line("tokens", &|score| {
        tokens_and_cost(score.usage)[0].clone()
    }));
    rows.push(line("time", &|score| format!("{:.1} s", score.seconds)));
    rows.push(line("cost", &|score| {
        tokens_and_cost(score.usage)[1].clone()
    }));
    table(&rows)
}
