//! Totals over the saved runs. Usage that no server reported stays unknown, and is counted as such.

use super::incident::{INCIDENT_FILE, is_running};
use super::store::Store;
use super::summary::Summary;
use crate::message::Usage;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Default, Serialize)]
pub struct Stats {
    #[serde(flatten)]
    pub all: Totals,
    pub by_model: BTreeMap<String, Totals>,
    pub by_phase: BTreeMap<&'static str, Spend>,
    /// Why each damaged run folder was skipped.
    pub damaged: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Totals {
    pub runs: u64,
    pub by_status: BTreeMap<&'static str, u64>,
    pub tested: u64,
    pub tests_passed: u64,
    pub heals_tried: u64,
    pub heals_passed: u64,
    pub retries: u64,
    pub recovered_calls: u64,
    pub compactions: u64,
    pub incidents: u64,
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Default, Serialize)]
pub struct Spend {
    pub calls: u64,
    pub calls_without_usage: u64,
    pub usage: Option<Usage>,
    /// Of the prompt tokens for which the server gave a cached count.
    pub cached_share: Option<f64>,
    #[serde(skip)]
    tokens_with_cached_count: f64,
}

/// Hands over the summary of each finished run, oldest first, and returns the errors of the damaged ones.
pub fn each_summary(store: &Store, take: &mut dyn FnMut(&str, Summary)) -> Vec<String> {
    let mut damaged = Vec::new();
    for id in store.ids() {
        match store.summary(&id) {
            Ok(summary) => take(&id, summary),
            Err(_) if is_running(store, &id) => {}
            Err(error) => damaged.push(format!("skipped run {id}: {error}")),
        }
    }
    damaged
}

pub fn gather(store: &Store) -> Stats {
    let mut stats = Stats::default();
    stats.damaged = each_summary(store, &mut |id, summary| {
        // A run that ended by itself knows how long it took, which spares a look at its folder.
        let is_incident =
            summary.seconds.is_none() && store.run_folder(id).join(INCIDENT_FILE).exists();
        stats.add_run(&summary, is_incident);
    });
    stats
}

impl Stats {
    fn add_run(&mut self, summary: &Summary, is_incident: bool) {
        self.all.add_run(summary, is_incident);
        self.all.spend.add_usage(summary.usage);
        if let Some(model) = &summary.model {
            let totals = self.by_model.entry(model.clone()).or_default();
            totals.add_run(summary, is_incident);
        }
        // A run counts for its own model, but its tokens for whichever model spent them, such as a reviewer.
        for line in &summary.ledger {
            let by_model = &mut self.by_model.entry(line.model.clone()).or_default().spend;
            let by_phase = self.by_phase.entry(line.phase.name()).or_default();
            by_model.add_usage(line.usage);
            by_phase.add_usage(line.usage);
            for spend in [by_model, by_phase, &mut self.all.spend] {
                spend.calls += u64::from(line.calls);
                spend.calls_without_usage += u64::from(line.calls_without_usage);
            }
        }
    }
}

impl Totals {
    fn add_run(&mut self, summary: &Summary, is_incident: bool) {
        self.runs += 1;
        *self.by_status.entry(summary.status.name()).or_default() += 1;
        if let Some(test) = summary.test {
            self.tested += 1;
            self.tests_passed += u64::from(test.passed);
            self.heals_tried += u64::from(test.heal_turns > 0);
            self.heals_passed += u64::from(test.heal_turns > 0 && test.passed);
        }
        self.retries += u64::from(summary.retries);
        self.recovered_calls += u64::from(summary.recovered_calls);
        self.compactions += u64::from(summary.compactions);
        self.incidents += u64::from(is_incident);
    }
}

impl Spend {
    fn add_usage(&mut self, usage: Option<Usage>) {
        self.usage = Usage::sum(self.usage, usage);
        // A server that gives no cached count would otherwise seem to have cached nothing.
        let Some(usage) =
            usage.filter(|usage| usage.cached_tokens.is_some() && usage.prompt_tokens > 0)
        else {
            return;
        };
        self.tokens_with_cached_count += usage.prompt_tokens as f64;
        let cached = self.usage.and_then(|total| total.cached_tokens);
        self.cached_share = cached.map(|cached| cached as f64 / self.tokens_with_cached_count);
    }
}
