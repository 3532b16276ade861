//! Verify and heal. The test always runs once the model stops, and only its exit code says whether the work passed.

use crate::agent::Agent;
use crate::error::{Error, Kind, Result};
use crate::event::{Event, Front, Phase};
use crate::message::{Message, Role};
use crate::process::CommandOutput;
use crate::prompt;
use crate::record::store::save_test_failure;
use crate::record::summary::TestOutcome;
use crate::tokens::Budget;
use std::path::Path;

const SIGNS_OF_FAILURE: [&str; 8] = [
    "error",
    "fail",
    "panicked",
    "assert",
    "expected",
    "traceback",
    "exception",
    "not ok",
];
const SIGNS_OF_SUCCESS: [&str; 5] = ["... ok", "passed", "--- pass", "✓", "✔"];
const LINES_AFTER_SIGN: usize = 8;

pub fn build_verify_and_heal(agent: &mut Agent, command: &str, max_heal_turns: u32) -> Result<()> {
    let mut heal_turns = 0;
    loop {
        let before = agent.env.context.progress();
        let worked = agent
            .work()
            .map(|answer| agent.env.record.summary.response = Some(answer));
        // What a stuck model or a spent budget leaves behind is tested too.
        if worked
            .as_ref()
            .is_err_and(|error| !matches!(error.kind, Kind::Budget | Kind::Stuck))
        {
            return worked;
        }
        if heal_turns > 0 && agent.env.context.progress() == before {
            agent
                .env
                .front()
                .notice("the model changed nothing in this round, so healing stops");
            return worked;
        }
        let failure = verify(agent, command, heal_turns)?;
        let Some(output) = failure.filter(|_| worked.is_ok() && heal_turns < max_heal_turns) else {
            return worked;
        };
        heal_turns += 1;
        agent.env.record.summary.test = Some(TestOutcome {
            passed: false,
            heal_turns,
        });
        agent.env.record.enter_phase(Phase::Heal);
        agent.add(Message::new(
            Role::User,
            format!("{}\n{output}", prompt!("heal")),
        ))?;
    }
}

/// Returns the output if the test failed.
fn verify(agent: &mut Agent, command: &str, heal_turns: u32) -> Result<Option<String>> {
    agent.env.record.enter_phase(Phase::Test);
    let not_run = |error: Error| Error {
        message: format!("the test did not run: {error}"),
        ..error
    };
    let finished = agent.env.context.run_test(command).map_err(not_run)?;
    let failure = report(
        command,
        &finished,
        agent.env.context.budget,
        &agent.env.record.folder,
        agent.env.front(),
    )?;
    agent.env.record.summary.test = Some(TestOutcome {
        passed: failure.is_none(),
        heal_turns,
    });
    Ok(failure)
}

/// Tells the user how a test went. A failure is saved in the run's folder, and returned in words for the model.
pub fn report(
    command: &str,
    finished: &CommandOutput,
    budget: Budget,
    folder: &Path,
    front: Front,
) -> Result<Option<String>> {
    let output = format!(
        "{}\n[{}]",
        what_matters(finished.output.trim(), budget.at_most(6000)),
        finished.verdict()
    );
    front.event(&Event::Test {
        command,
        passed: finished.succeeded(),
        output: output.trim_start(),
    });
    let failure = (!finished.succeeded()).then(|| format!("$ {command}\n{output}"));
    save_test_failure(folder, failure.as_deref()).map(|()| failure)
}

/// The first failures with the lines that explain them, and the closing summary.
fn what_matters(output: &str, budget: Budget) -> String {
    if budget.holds(output) {
        return output.to_owned();
    }
    let lines: Vec<&str> = output
        .lines()
        .map(|line| crate::text::head(line, 300))
        .collect();
    let is_sign = |index: &usize| {
        let line = lines[*index].to_lowercase();
        SIGNS_OF_FAILURE.iter().any(|sign| line.contains(sign))
            && !SIGNS_OF_SUCCESS.iter().any(|sign| line.contains(sign))
    };
    let explained = (0..lines.len())
        .filter(is_sign)
        .flat_map(|sign| sign.saturating_sub(1)..lines.len().min(sign + LINES_AFTER_SIGN));
    let from_the_end = || (0..lines.len()).rev();
    let (mut is_kept, mut left) = (vec![false; lines.len()], budget);
    for index in from_the_end()
        .take(5)
        .chain(explained)
        .chain(from_the_end().take(40))
    {
        is_kept[index] = is_kept[index] || left.take(&format!("{}\n…\n", lines[index]));
    }
    let mut kept: Vec<&str> = lines
        .iter()
        .zip(is_kept)
        .map(|(line, is_kept)| if is_kept { line } else { "…" })
        .collect();
    kept.dedup_by(|a, b| a == b && *a == "…");
    kept.join("\n")
}
