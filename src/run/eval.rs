//! `kodr eval`: each task runs in a temporary copy, and is judged by a check that the model never sees.
//! A task is a folder with `prompt.md`, `workspace/` and `check/check.sh`, and perhaps a `test` for the model.

use super::{Job, Session, changes};
use crate::context::Task;
use crate::error::{Cannot, Result};
use crate::event::{Answer, Event, Front, Frontend, Question};
use crate::message::Usage;
use crate::process::{self, Limits};
use crate::record::summary::Status;
use crate::settings::{CommandSettings, Settings};
use crate::sort;
use crate::text::decode;
use crate::{clock, misuse, os};
use serde::Serialize;
use std::fs;
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// One run of one task.
#[derive(Serialize)]
pub struct Trial {
    pub task: String,
    pub passed: bool,
    pub status: Status,
    pub error: Option<String>,
    pub turns: u32,
    pub seconds: f64,
    pub usage: Option<Usage>,
}

/// All the trials of one model.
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

impl Score {
    fn add(&mut self, trial: Trial) {
        self.runs += 1;
        self.passed += usize::from(trial.passed);
        self.pass_rate = self.passed as f64 / self.runs as f64;
        self.turns += trial.turns;
        self.seconds += trial.seconds;
        self.usage = Usage::sum(self.usage, trial.usage);
        self.trials.push(trial);
    }
}

/// `given` has what goes with every prompt. After Ctrl-C, the scores are those of the trials that had finished.
pub fn evaluate(
    folder: &Path,
    given: Task,
    mut settings: Settings,
    front: Front,
) -> Result<Vec<Score>> {
    let tasks = tasks_in(folder)?;
    let runs = tasks.len() * settings.eval.repeats as usize;
    let muted: Front = Box::leak(Box::new(Muted(front)));
    settings.input.continue_run = None;
    // With no model named, the one that the server has ready is scored.
    let mut models: Vec<Option<String>> = settings.eval.models.iter().cloned().map(Some).collect();
    if models.is_empty() {
        models.push(None);
    }

    let mut runner = Runner {
        given,
        test: settings.work.test.clone(),
        commands: settings.commands.clone(),
        front: muted,
    };
    let mut scores = Vec::new();
    for name in models.into_iter().take_while(|_| !os::interrupted()) {
        settings.model.name = name;
        let mut session = Session::open(&settings, muted)?;
        let mut score = Score::default();
        for task in tasks.iter().cycle().take(runs) {
            let trial = runner.try_task(&mut session, task);
            score.model = session.model_name().unwrap_or("(default)").to_owned();
            if os::interrupted() {
                break;
            }
            let trial = trial?;
            front.notice(&progress_line(&score, &trial, runs));
            score.add(trial);
        }
        scores.push(score);
    }
    Ok(scores)
}

fn progress_line(score: &Score, trial: &Trial, runs: usize) -> String {
    let verdict = if trial.passed { "pass" } else { "FAIL" };
    let mut line = format!(
        "[{}/{runs}] {} {}: {verdict}",
        score.runs + 1,
        score.model,
        trial.task
    );
    if let Some(error) = &trial.error {
        line += &format!(" ({error})");
    }
    line
}

/// `folder` is a task, or holds tasks.
fn tasks_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = match folder.canonicalize() {
        Ok(folder) => folder,
        Err(error) => misuse!("cannot open {}: {error}", folder.display()),
    };
    let mut tasks = vec![folder.clone()];
    if let Ok(entries) = fs::read_dir(&folder) {
        tasks.extend(entries.flatten().map(|entry| entry.path()));
    }
    tasks.retain(|task| task.join("prompt.md").is_file());
    sort::ascending(&mut tasks);

    let is_complete =
        |task: &PathBuf| task.join("workspace").is_dir() && task.join("check/check.sh").is_file();
    let wrong = if tasks.is_empty() {
        Some(&folder)
    } else {
        tasks.iter().find(|task| !is_complete(task))
    };
    if let Some(wrong) = wrong {
        misuse!(
            "{} is no task: a task is a folder with prompt.md, workspace/ and check/check.sh (`kodr help evals`)",
            wrong.display()
        );
    }
    Ok(tasks)
}

struct Runner {
    given: Task,
    /// From `--test`, which comes before a task's own.
    test: Option<String>,
    commands: CommandSettings,
    front: Front,
}

impl Runner {
    fn try_task(&mut self, session: &mut Session, task: &Path) -> Result<Trial> {
        let temporary = std::env::temp_dir().join(clock::unique_name("kodr-eval"));
        fs::DirBuilder::new()
            .mode(0o700)
            .create(&temporary)
            .cannot("create", temporary.display())?;
        let trial = self.try_in(session, task, &temporary);
        let _ = fs::remove_dir_all(&temporary);
        trial
    }

    fn try_in(&mut self, session: &mut Session, task: &Path, temporary: &Path) -> Result<Trial> {
        let root = temporary
            .canonicalize()
            .cannot("open", temporary.display())?;
        copy_tree(&task.join("workspace"), &root).cannot("copy", task.display())?;
        let prompt =
            fs::read(task.join("prompt.md")).cannot("read the prompt of", task.display())?;
        self.given.prompt = decode(&prompt).into_owned();

        session.start_afresh(&root);
        session.set_test(self.test.clone().or(test_of(task)?));
        let outcome = session.take_turn(Job::Task(&self.given));
        // The sandbox goes before its folder does.
        session.start_afresh(&root);
        let summary = outcome?.summary;
        if !summary.applied && !summary.files.is_empty() {
            changes::apply(&session.store()?, &summary.id, None, self.front)?;
        }
        let name = task.file_name().unwrap_or(task.as_os_str());
        Ok(Trial {
            task: name.to_string_lossy().into_owned(),
            passed: summary.status != Status::Error && self.passes_check(task, &root)?,
            status: summary.status,
            error: summary.error,
            turns: summary.turns,
            seconds: summary
                .seconds
                .expect("a run that has ended knows its time"),
            usage: summary.usage,
        })
    }

    fn passes_check(&self, task: &Path, root: &Path) -> Result<bool> {
        let mut check = process::shell("sh \"$CHECK/check.sh\"", root, &self.commands);
        check.env("CHECK", task.join("check"));
        Ok(process::run(
            check,
            Limits::for_command(&self.commands).unshown(),
            self.front,
        )?
        .succeeded())
    }
}

/// The command in the task's `test` file, if it has one.
fn test_of(task: &Path) -> Result<Option<String>> {
    let path = task.join("test");
    if !path.is_file() {
        return Ok(None);
    }
    let command = decode(&fs::read(&path).cannot("read", path.display())?)
        .trim()
        .replace("\r\n", "\n");
    Ok(Some(command).filter(|command| !command.is_empty()))
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        let kind = entry.file_type()?;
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
