//! Whether another request may be sent: the user's budgets, and the wait before a retry.

use super::failure::Failure;
use crate::error::{Error, Kind, Result};
use crate::event::{Event, Front};
use crate::fail;
use crate::os::{self, Ready};
use crate::record::Record;
use crate::settings::ModelSettings;
use crate::text::thousands;
use std::time::{Duration, Instant};

const LONGEST_WAIT_SECONDS: f64 = 120.0;

pub fn check_budget(settings: &ModelSettings, record: &Record) -> Result<()> {
    if os::interrupted() {
        return Err(Error::interrupted());
    }
    let stop = |message: String| Err(Error::new(Kind::Budget, message));
    let usage = record.summary.usage;
    if let Some(limit) = settings.max_tokens
        && record.tokens_spent >= limit
    {
        let how = if usage.is_none() { "by estimate, " } else { "" };
        let spent = thousands(record.tokens_spent);
        return stop(format!(
            "stopped by --max-tokens {limit}: {how}{spent} are spent"
        ));
    }
    let Some(limit) = settings.max_cost else {
        return Ok(());
    };
    let cost = usage.and_then(|usage| usage.cost);
    if let Some(cost) = cost.filter(|cost| *cost >= limit) {
        return stop(format!(
            "stopped by --max-cost {limit}: ${cost:.4} is spent"
        ));
    }
    if record.has_unpriced_reply || (cost.is_none() && record.summary.turns > 0) {
        let message = "stopped, because the server reports no cost and so --max-cost cannot be kept; use --max-tokens";
        return stop(message.to_owned());
    }
    Ok(())
}

/// `retry` counts from one. Returns the failure's error if there is to be no such retry.
pub fn wait_to_retry(
    failure: Failure,
    retry: u32,
    settings: &ModelSettings,
    record: &mut Record,
) -> Result<()> {
    if !failure.is_transient || retry > settings.retries {
        return Err(failure.error);
    }
    // Half a second at first, and twice as long each time, up to 32.
    let backoff = 0.25 * f64::from(1u32 << retry.min(7));
    let seconds = failure.wait_seconds.unwrap_or(backoff);
    if seconds > LONGEST_WAIT_SECONDS {
        fail!(
            "{}. It asks for a wait of {seconds} seconds, over the limit of {LONGEST_WAIT_SECONDS}",
            failure.error
        );
    }
    record.summary.retries += 1;
    record.front().event(&Event::Retry {
        attempt: retry,
        seconds,
        reason: &failure.error.message,
    });
    pause(seconds, record.front());
    Ok(())
}

/// Ctrl-C cuts it short.
pub fn pause(seconds: f64, front: Front) {
    let started = Instant::now();
    while started.elapsed().as_secs_f64() < seconds && !os::interrupted() {
        front.waiting(started.elapsed());
        os::wait(-1, Ready::ToRead, Duration::from_millis(25));
    }
}
