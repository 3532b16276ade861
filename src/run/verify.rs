//! Verify and heal. The test always runs once the model stops, and only its exit code says whether the work passed.

use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::message::{Message, Role};
use crate::prompt;
use crate::record::summary::TestOutcome;
use crate::tokens::Room;

const SIGNS_OF_FAILURE: [&str; 8] =
    ["error", "fail", "panicked", "assert", "expected", "traceback", "exception", "not ok"];
const SIGNS_OF_SUCCESS: [&str; 5] = ["... ok", "passed", "--- pass", "✓", "✔"];
const LINES_AFTER_SIGN: usize = 8;

pub fn verify_and_heal(agent: &mut Agent, command: &str) -> Result<()> {
    let mut heal_turns = 0;
    loop {
        agent.record.enter_phase("test")?;
        agent.record.summary.test = Some(TestOutcome { passed: false, heal_turns });
        let finished = agent
            .toolbox
            .run_test(command)
            .map_err(|error| Error { message: format!("the test did not run: {error}"), ..error })?;
        let passed = finished.succeeded();
        let output = format!(
            "{}\n[{}]",
            what_matters(finished.output.trim(), agent.toolbox.room.at_most(6000)),
            finished.verdict()
        );
        agent.record.emit(&Event::Test { command, passed, output: output.trim_start() })?;
        agent.record.summary.test = Some(TestOutcome { passed, heal_turns });
        if passed || heal_turns == agent.settings.heal_turns {
            return Ok(());
        }

        heal_turns += 1;
        agent.record.summary.test = Some(TestOutcome { passed, heal_turns });
        agent.record.enter_phase("heal")?;
        let before = agent.toolbox.progress();
        agent.add(Message::new(Role::User, format!("{}\n$ {command}\n{output}", prompt!("heal"))))?;
        agent.record.summary.response = Some(agent.work()?);
        if agent.toolbox.progress() == before {
            return agent.record.notice("the model changed nothing in this round, so healing stops");
        }
    }
}

/// The first failures with the lines that explain them, and the closing summary.
fn what_matters(output: &str, room: Room) -> String {
    if room.holds(output) {
        return output.to_owned();
    }
    let lines: Vec<&str> = output.lines().map(|line| crate::text::head(line, 300)).collect();
    let is_sign = |index: &usize| {
        let line = lines[*index].to_lowercase();
        SIGNS_OF_FAILURE.iter().any(|sign| line.contains(sign))
            && !SIGNS_OF_SUCCESS.iter().any(|sign| line.contains(sign))
    };
    let explained = (0..lines.len())
        .filter(is_sign)
        .flat_map(|sign| sign.saturating_sub(1)..lines.len().min(sign + LINES_AFTER_SIGN));
    let from_the_end = || (0..lines.len()).rev();
    let (mut is_kept, mut left) = (vec![false; lines.len()], room);
    for index in from_the_end().take(5).chain(explained).chain(from_the_end().take(40)) {
        is_kept[index] = is_kept[index] || left.take(&format!("{}\n…\n", lines[index]));
    }
    let mut kept: Vec<&str> =
        lines.iter().zip(is_kept).map(|(line, is_kept)| if is_kept { line } else { "…" }).collect();
    kept.dedup_by(|a, b| a == b && *a == "…");
    kept.join("\n")
}
