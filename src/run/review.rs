//! Review: a fresh, read-only conversation that is given the task and the whole diff, and nothing of how it came about.

use crate::agent::Agent;
use crate::error::Result;
use crate::event::Event;
use crate::message::{Message, Role};
use crate::model::Model;
use crate::model::conversation::Conversation;
use crate::model::providers::{self, lmstudio};
use crate::settings::Settings;
use crate::text::decode;
use crate::tools::ToolSet;
use crate::{keys, prompt};

pub fn review(builder: &mut Agent) -> Result<()> {
    if builder.toolbox.workspace.draft.files().is_empty() {
        return builder.record.notice("there is no change to review");
    }
    let (settings, own, front) = (builder.settings, builder.model, builder.record.front);
    let findings = match settings
        .review_model
        .as_deref()
        .filter(|name| *name != own.name)
    {
        None => ask_reviewer(builder, own)?,
        Some(name) => {
            let provider = providers::named(&settings.provider)?;
            // Where the server says which window is in force, the builder's figure is not the reviewer's.
            let theirs = Settings {
                context_window: settings
                    .context_window
                    .filter(|_| !provider.context_probing),
                ..settings.clone()
            };
            let mut work =
                || ask_reviewer(builder, &providers::connect(Some(name), &theirs, front)?);
            if provider.model_lifecycle {
                lmstudio::with_guest(own, name, settings, front, work)?
            } else {
                work()?
            }
        }
    };
    builder.record.save("review.md", findings.as_bytes())?;
    builder.record.emit(&Event::Review { text: &findings })?;
    builder.record.summary.review = Some(findings);
    Ok(())
}

fn ask_reviewer(builder: &mut Agent, model: &Model) -> Result<String> {
    let Agent {
        settings,
        record,
        toolbox,
        tasks,
        ..
    } = builder;
    // The diff is a part of the reviewer's task, so compaction never shortens it.
    let diff = toolbox.workspace.draft.diff().text;
    let task = keys::redact(format!(
        "{}\n\nThe change to review:\n{}",
        tasks.join("\n\nThen: "),
        decode(&diff)
    ))
    .into_owned();
    let builders_sights = toolbox.workspace.seen.clone();
    toolbox.fit_results_to(model.window);

    let offer = ToolSet::read_only(settings);
    let conversation = Conversation::new(model.dialect, offer.schemas(), Vec::new());
    let mut reviewer = Agent {
        settings,
        model,
        record,
        toolbox,
        offer,
        conversation,
        tasks: vec![task.clone()],
        is_aside: true,
    };
    reviewer.add(Message::new(Role::System, prompt!("review")))?;
    reviewer.add(Message::new(
        Role::User,
        format!("{}\n{task}", prompt!("task")),
    ))?;
    let findings = reviewer.work();
    toolbox.workspace.seen = builders_sights;
    findings
}
