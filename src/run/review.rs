//! Review: a fresh, read-only conversation that is given the task and the whole diff, and nothing of how it came about.

use crate::agent::history::{History, ReplyFormat};
use crate::agent::{Agent, Environment};
use crate::diff::Diff;
use crate::error::Result;
use crate::event::Event;
use crate::message::{Message, Role};
use crate::model::Model;
use crate::text::decode;
use crate::tools::{Access, ToolSet};
use crate::{prompt, redact};

/// `built` is the conversation that made the change. Without a `reviewer`, its own model reviews it.
pub fn review(
    env: &mut Environment,
    built: &History,
    diff: &Diff,
    reviewer: Option<&str>,
) -> Result<()> {
    let (own, front) = (env.model, env.front());
    let findings = match reviewer {
        Some(name) if name != own.name => {
            own.with_other(name, front, &mut |other| ask(env, other, built, diff))?
        }
        _ => ask(env, own, built, diff)?,
    };
    env.record.save("review.md", findings.as_bytes())?;
    front.event(&Event::Review { text: &findings });
    env.record.summary.review = Some(findings);
    Ok(())
}

fn ask(env: &mut Environment, model: &Model, built: &History, diff: &Diff) -> Result<String> {
    // The diff is a part of the reviewer's task, so compaction never shortens it.
    let task = format!(
        "{}\n\nThe change to review:\n{}",
        built.tasks.join("\n\nThen: "),
        decode(diff.readable())
    );
    let task = redact::text(task).into_owned();
    let request = Message::new(Role::User, format!("{}\n{task}", prompt!("task")));
    // A model that could not build with tools would not review with them either.
    let access: &[Access] = match built.format {
        ReplyFormat::ToolCalls => &[Access::Read],
        ReplyFormat::Files => &[],
    };
    // What the reviewer reads, the builder has not seen.
    let seen_by_builder = std::mem::take(&mut env.context.workspace.seen);
    env.context.fit_results_to(model.window);

    let history = History {
        tasks: vec![task],
        ..History::default()
    };
    let mut reviewer = Agent::new(
        Environment {
            model,
            ..env.lend()
        },
        ToolSet::new(access),
        history,
    );
    let findings = reviewer
        .add(Message::new(Role::System, prompt!("review")))
        .and_then(|()| reviewer.add(request))
        .and_then(|()| reviewer.work());
    env.context.workspace.seen = seen_by_builder;
    findings
}
