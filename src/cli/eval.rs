//! `kodr eval DIR`. A low score is a result; only a run that could not be made is a failure of the command.

use super::Invocation;
use super::task::task;
use crate::error::{Error, Result};
use crate::record::summary::Status;
use crate::run::eval::{Score, evaluate};
use crate::ui::reports;
use crate::{fail, misuse, os};
use serde::Serialize;

#[derive(Serialize)]
struct Report<'a> {
    models: &'a [Score],
}

pub fn eval(invocation: Invocation) -> Result<u8> {
    let Invocation {
        words,
        settings,
        ui,
        ..
    } = invocation;
    let Some(folder) = words.first() else {
        misuse!("give the folder of tasks: kodr eval DIR (`kodr help evals`)")
    };
    let given = task(String::new(), &settings.input, &settings.cwd)?;
    let prints_json = settings.output.json;
    os::catch_signals();
    let scores = evaluate(folder.as_ref(), given, settings, ui)?;
    if prints_json {
        ui.print_json(&Report { models: &scores });
    } else {
        ui.print(&reports::scores(&scores));
    }

    if os::interrupted() {
        return Err(Error::interrupted());
    }
    let mut trials = scores.iter().flat_map(|score| &score.trials);
    if let Some(trial) = trials.find(|trial| trial.status == Status::Error)
        && let Some(error) = &trial.error
    {
        fail!("some runs ended in an error, and count as failed. The first: {error}");
    }
    Ok(0)
}
