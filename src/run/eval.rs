//! `kodr eval`: each task runs in a temporary copy, and is judged by a check that the model never sees.
//! A task is a folder with `prompt.md`, `workspace/` and `check/check.sh`.

use super::{Job, changes, execute};
use crate::context::Task;
use crate::error::{Cannot, Result};
use crate::event::{Answer, Event, Front, Frontend, Question};
use crate::message::Usage;
use crate::model::Model;
use crate::record::store::Store;
use crate::record::summary::Status;
use crate::settings::Settings;
use crate::text::decode;
use crate::{clock, misuse, os, process};
use serde::Serialize;
use std::fs;
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Default, Serialize)]
pub struct Trial {
    pub task: String,
    pub passed: bool,
    pub status: Status,
    pub error: Option<String>,
    pub turns: u32,
    pub seconds: f64,
    pub usage: Option<Usage>,
}

#[derive(Default, Serialize)]
pub struct Score {
    pub model: String,
    pub runs: usize,
    pub passed: usize,
    pub pass_rate: f64,
    pub turns: u32,
    pub seconds: f64,
    pub usage: Option<Usage>,
    pub trials: Vec<Trial>,
}

/// `None` among the models is the one that the server has ready. `given` has what goes with every prompt.
/// After Ctrl-C, the scores are those of the trials that had finished.
pub fn evaluate(
    folder: &Path,
    models: &[Option<String>],
    given: &mut Task,
    settings: &Settings,
    front: Front,
) -> Result<Vec<Score>> {
    let tasks = tasks_in(folder)?;
    let runs = tasks.len() * settings.repeats as usize;
    let mut scores = Vec::new();
    for name in models.iter().take_while(|_| !os::interrupted()) {
        let settings = Settings {
            model: name.clone(),
            continue_run: None,
            ..settings.clone()
        };
        crate::model::providers::check(&settings, front)?;
        let mut score = Score {
            model: name.clone().unwrap_or("(default)".to_owned()),
            ..Score::default()
        };
        let mut model = None;
        for (number, task) in (1..).zip(tasks.iter().cycle().take(runs)) {
            given.prompt = decode(
                &fs::read(task.join("prompt.md")).cannot("read the prompt of", task.display())?,
            )
            .into_owned();
            let trial = try_task(task, given, &settings, &mut model, front);
            if os::interrupted() {
                break;
            }
            let trial = trial?;
            score.model = model
                .as_ref()
                .map_or(score.model, |model| model.name.clone());
            let verdict = if trial.passed { "pass" } else { "FAIL" };
            let why = trial
                .error
                .as_ref()
                .map_or(String::new(), |error| format!(" ({error})"));
            front.notice(&format!(
                "[{number}/{runs}] {} {}: {verdict}{why}",
                score.model, trial.task
            ));
            score.passed += usize::from(trial.passed);
            score.turns += trial.turns;
            score.seconds += trial.seconds;
            score.usage = Usage::sum(score.usage, trial.usage);
            score.trials.push(trial);
        }
        let runs = score.trials.len();
        scores.push(Score {
            runs,
            pass_rate: score.passed as f64 / runs as f64,
            ..score
        });
    }
    Ok(scores)
}

fn tasks_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder
        .canonicalize()
        .or_else(|error| misuse!("cannot open {}: {error}", folder.display()))?;
    let inside = fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut tasks: Vec<PathBuf> = inside
        .chain([folder.clone()])
        .filter(|task| task.join("prompt.md").is_file())
        .collect();
    tasks.sort();
    let incomplete = tasks
        .iter()
        .find(|task| !task.join("workspace").is_dir() || !task.join("check/check.sh").is_file());
    if let Some(wrong) = incomplete.or(tasks.is_empty().then_some(&folder)) {
        misuse!(
            "{} is no task: a task is a folder with prompt.md, workspace/ and check/check.sh (`kodr help evals`)",
            wrong.display()
        );
    }
    Ok(tasks)
}

fn try_task(
    task: &Path,
    given: &Task,
    settings: &Settings,
    model: &mut Option<Model>,
    front: Front,
) -> Result<Trial> {
    let temporary = std::env::temp_dir().join(clock::unique_name("kodr-eval"));
    let prepare = || {
        fs::DirBuilder::new()
            .mode(0o700)
            .create(&temporary)
            .and_then(|()| temporary.canonicalize())
    };
    let cwd = prepare().cannot("create", temporary.display())?;
    let trial = attempt(
        task,
        given,
        &Settings {
            cwd,
            ..settings.clone()
        },
        model,
        Box::leak(Box::new(Muted(front))),
    );
    let _ = fs::remove_dir_all(&temporary);
    trial
}

fn attempt(
    task: &Path,
    given: &Task,
    settings: &Settings,
    model: &mut Option<Model>,
    front: Front,
) -> Result<Trial> {
    copy_tree(&task.join("workspace"), &settings.cwd).cannot("copy", task.display())?;
    let summary = execute(Job::Task(given), settings, model, front)?.summary;
    if !summary.applied && !summary.files.is_empty() {
        changes::apply(
            &Store::open(&settings.cwd)?,
            &summary.id,
            None,
            settings,
            front,
        )?;
    }
    let mut check = process::shell("sh \"$CHECK/check.sh\"", &settings.cwd, settings);
    check.env("CHECK", task.join("check"));
    Ok(Trial {
        task: task
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        passed: summary.status != Status::Error
            && process::run(check, process::Limits::for_command(settings), front)?.succeeded(),
        status: summary.status,
        error: summary.error,
        turns: summary.turns,
        seconds: summary.seconds.unwrap_or_default(),
        usage: summary.usage,
    })
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, target, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        if kind.is_dir() {
            copy_tree(&source, &target)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(&source)?, target)?;
        } else if kind.is_file() {
            fs::copy(source, target)?;
        }
    }
    Ok(())
}

/// Shows that something is going on, without every task's transcript.
struct Muted(Front);

impl Frontend for Muted {
    fn event(&self, _: &Event) {}

    fn waiting(&self, waited: Duration) {
        self.0.waiting(waited);
    }

    fn approve(&self, question: &Question) -> Result<Answer> {
        self.0.approve(question)
    }
}
