//! `kodr eval DIR`. A low score is a result; only a run that could not be made is a failure of the command.

use super::Invocation;
use crate::error::{Error, Result};
use crate::record::summary::Status;
use crate::run::eval::evaluate;
use crate::ui::reports;
use crate::{fail, misuse, os};

pub fn eval(
    Invocation {
        words,
        settings,
        choices,
        ui,
    }: Invocation,
) -> Result<u8> {
    let Some(folder) = words.first() else {
        misuse!("give the folder of tasks: kodr eval DIR (`kodr help evals`)")
    };
    let named = choices
        .iter()
        .filter(|choice| choice.flag.name == "model")
        .flat_map(|choice| choice.value.split(','));
    let mut models: Vec<Option<String>> = named.map(|name| Some(name.trim().to_owned())).collect();
    if models.is_empty() {
        models.push(None);
    }
    let mut given = super::run::task(String::new(), &settings)?;
    os::catch_signals();
    let scores = evaluate(folder.as_ref(), &models, &mut given, &settings, ui)?;
    if settings.json {
        ui.print_json(&serde_json::json!({"models": scores}))
    } else {
        ui.print(&reports::scores(&scores))
    }
    match scores
        .iter()
        .flat_map(|score| &score.trials)
        .find(|trial| trial.status == Status::Error)
    {
        _ if os::interrupted() => Err(Error::interrupted()),
        Some(trial) => fail!(
            "some runs ended in an error, and count as failed. The first: {}",
            trial.error.as_deref().unwrap_or_default()
        ),
        None => Ok(0),
    }
}
