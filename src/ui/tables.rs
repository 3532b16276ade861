//! The tables of `kodr models`, `kodr stats` and `kodr eval`. What is unknown is a dash, never a zero.

use super::render::{dollars, table};
use crate::message::Usage;
use crate::model::providers::Listed;
use crate::record::stats::{Spend, Stats, Totals};
use crate::run::eval::Score;
use crate::text::thousands;
use std::collections::BTreeSet;

type Row = Vec<String>;

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

fn headings(names: &[&str]) -> Row {
    names.iter().map(|name| name.to_string()).collect()
}

fn tokens(usage: Option<Usage>) -> String {
    or_dash(usage.map(|usage| thousands(usage.total_tokens)))
}

fn cost(usage: Option<Usage>) -> String {
    or_dash(usage.and_then(|usage| usage.cost).map(dollars))
}

fn rate(part: u64, whole: u64) -> String {
    let percent = (100 * part).checked_div(whole);
    or_dash(percent.map(|percent| format!("{part}/{whole} ({percent}%)")))
}

pub fn models(models: &[Listed]) -> String {
    let mut rows = vec![headings(&["model", "state", "window", "largest"])];
    for model in models {
        let state = model
            .loaded
            .map(|loaded| if loaded { "loaded" } else { "not loaded" });
        let mut row = vec![
            model.id.clone(),
            or_dash(state),
            or_dash(model.window),
            or_dash(model.max_window),
        ];
        row.extend(model.kind.map(|kind| kind.to_string()));
        rows.push(row);
    }
    table(&rows)
}

pub fn stats(stats: &Stats) -> String {
    let mut outcomes = vec![headings(&[
        "model",
        "runs",
        "tests",
        "heals",
        "retries",
        "recovered",
        "compactions",
        "incidents",
    ])];
    let mut spending = vec![headings(&[
        "model/phase",
        "calls",
        "unreported",
        "tokens",
        "cached",
        "cost",
    ])];
    outcomes.push(outcome_row("all", &stats.all));
    spending.push(spend_row("all", &stats.all.spend));
    for (model, totals) in &stats.by_model {
        outcomes.push(outcome_row(model, totals));
        spending.push(spend_row(model, &totals.spend));
    }
    for (phase, spend) in &stats.by_phase {
        spending.push(spend_row(&format!("({phase})"), spend));
    }

    let mut runs = thousands(stats.all.runs);
    for (status, count) in &stats.all.by_status {
        runs += &format!(", {} {status}", thousands(*count));
    }
    format!("Runs: {runs}\n\n{}\n{}", table(&outcomes), table(&spending))
}

fn outcome_row(label: &str, totals: &Totals) -> Row {
    vec![
        label.to_owned(),
        thousands(totals.runs),
        rate(totals.tests_passed, totals.tested),
        rate(totals.heals_passed, totals.heals_tried),
        thousands(totals.retries),
        thousands(totals.recovered_calls),
        thousands(totals.compactions),
        thousands(totals.incidents),
    ]
}

fn spend_row(label: &str, spend: &Spend) -> Row {
    vec![
        label.to_owned(),
        thousands(spend.calls),
        thousands(spend.calls_without_usage),
        tokens(spend.usage),
        or_dash(
            spend
                .cached_share
                .map(|share| format!("{:.0}%", 100.0 * share)),
        ),
        cost(spend.usage),
    ]
}

/// A column for each model.
pub fn scores(scores: &[Score]) -> String {
    let row = |label: &str, cell: &dyn Fn(&Score) -> String| {
        let mut row = vec![label.to_owned()];
        row.extend(scores.iter().map(cell));
        row
    };
    let trials = scores.iter().flat_map(|score| &score.trials);
    let tasks: BTreeSet<&str> = trials.map(|trial| trial.task.as_str()).collect();

    let mut rows = vec![row("", &|score| score.model.clone())];
    for task in tasks {
        rows.push(row(task, &|score| passes(score, task)));
    }
    rows.push(row("pass rate", &|score| {
        rate(score.passed as u64, score.runs as u64)
    }));
    rows.push(row("turns", &|score| thousands(score.turns.into())));
    rows.push(row("tokens", &|score| tokens(score.usage)));
    rows.push(row("time", &|score| format!("{:.1} s", score.seconds)));
    rows.push(row("cost", &|score| cost(score.usage)));
    table(&rows)
}

/// Such as "2/3".
fn passes(score: &Score, task: &str) -> String {
    let trials = score.trials.iter().filter(|trial| trial.task == task);
    let passed = trials.clone().filter(|trial| trial.passed);
    format!("{}/{}", passed.count(), trials.count())
}
