//! `kodr chat`. Each turn is an ordinary run that continues the one before, so everything about runs holds here too.

use super::{Invocation, text_file};
use crate::error::{Cannot, Kind, Result};
use crate::message::Usage;
use crate::model::{Model, providers};
use crate::record::store::Store;
use crate::record::summary::Summary;
use crate::run::resume::{self, ResumedRun};
use crate::run::{Job, changes, execute};
use crate::settings::{Settings, variable};
use crate::text::{nearest, thousands};
use crate::ui::{Ui, input, render, reports};
use crate::workspace::draft::Draft;
use crate::{fail, misuse, os};
use std::os::unix::fs::OpenOptionsExt;

type Action = fn(&mut Chat, &str) -> Result<()>;

const ACTIONS: [(&str, &str, Action); 10] = [
    ("/diff", "show the latest changes", Chat::diff),
    ("/apply", "write the draft", Chat::apply),
    ("/undo", "take back the latest written changes", Chat::undo),
    ("/usage", "show this chat's bill", Chat::usage),
    (
        "/context",
        "print the conversation as the model gets it",
        Chat::context,
    ),
    ("/compact", "shrink the conversation", |chat, _| {
        chat.earlier().and_then(|_| chat.turn(Job::Compact))
    }),
    ("/model", "list the models; /model ID switches", Chat::model),
    ("/new", "start a fresh conversation", Chat::start_afresh),
    ("/edit", "write a message in $EDITOR", Chat::edit),
    (
        "/help",
        "show this. Ctrl-C stops a turn, and Ctrl-D leaves",
        Chat::help,
    ),
];

struct Chat {
    /// `continue_run` is the latest turn.
    settings: Settings,
    model: Option<Model>,
    usage: Option<Usage>,
    ui: &'static Ui,
}

pub fn chat(invocation: Invocation) -> Result<u8> {
    let mut first = super::run::given_prompt(&invocation)?;
    let Invocation {
        mut settings, ui, ..
    } = invocation;
    providers::check(&settings, ui)?;
    let store = Store::open(&settings.cwd)?;
    // "last" is pinned now, so that a run in another terminal cannot slip into this conversation.
    settings.continue_run = settings
        .continue_run
        .as_deref()
        .map(|name| resume::find(&store, name))
        .transpose()?;
    ui.say(&match &settings.continue_run {
        Some(id) => {
            format!("kodr chat, continuing run {id}. /help lists the commands; Ctrl-D leaves.")
        }
        None => "kodr chat. /help lists the commands; Ctrl-D leaves.".to_owned(),
    });
    os::catch_signals();
    let mut chat = Chat {
        settings,
        model: None,
        usage: None,
        ui,
    };
    loop {
        os::forget_ctrl_c();
        if os::interrupted() {
            return Ok(130);
        }
        let message = first
            .take()
            .map_or_else(|| chat.read_message(), |prompt| Ok(Some(prompt)));
        match message.and_then(|message| message.map(|text| chat.respond(&text)).transpose()) {
            Ok(Some(())) => {}
            Ok(None) => return Ok(0),
            Err(error) if error.kind == Kind::Interrupted => {}
            Err(error) => ui.error(&error),
        }
    }
}

impl Chat {
    fn read_message(&self) -> Result<Option<String>> {
        self.ui.show_prompt("kodr> ");
        let message = input::message();
        if !matches!(message, Ok(Some(_))) {
            self.ui.say("");
        }
        message.map(|text| text.filter(|text| !["/exit", "/quit"].contains(&text.trim())))
    }

    fn respond(&mut self, text: &str) -> Result<()> {
        let (word, rest) = text
            .trim()
            .split_once(char::is_whitespace)
            .unwrap_or((text.trim(), ""));
        let looks_like_action = word
            .strip_prefix('/')
            .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphabetic()));
        match ACTIONS.iter().find(|(name, ..)| *name == word) {
            // "/tmp is full" and "/new endpoint fails" are messages.
            _ if !rest.is_empty() && (word != "/model" || rest.contains(char::is_whitespace)) => {
                self.send(text)
            }
            Some((.., action)) => action(self, rest.trim()),
            None if looks_like_action => {
                let guess = nearest(word, ACTIONS.iter().map(|(name, ..)| *name));
                misuse!(
                    "there is no command {word}; {}",
                    guess.map_or("/help lists them".to_owned(), |name| format!(
                        "did you mean {name}?"
                    ))
                )
            }
            None if word.is_empty() => Ok(()),
            None => self.send(text),
        }
    }

    fn send(&mut self, text: &str) -> Result<()> {
        let task = super::run::task(text.to_owned(), &self.settings)?;
        self.turn(Job::Task(&task))
    }

    fn turn(&mut self, job: Job) -> Result<()> {
        let outcome = execute(job, &self.settings, &mut self.model, self.ui)?;
        let summary = &outcome.summary;
        // Under --ask, each change has just been shown.
        self.ui
            .conclude(&outcome, self.settings.mode != crate::settings::Mode::Ask);
        self.usage = Usage::sum(self.usage, summary.usage);
        if let Some(gauge) = gauge(summary) {
            self.ui.say(&gauge);
            self.settings.continue_run = Some(summary.id.clone());
            self.settings.files.clear(); // They are in the conversation now.
        }
        if !outcome.diff.text.is_empty() && !summary.applied {
            self.ui.say("Nothing was written; /apply writes it.");
        }
        Ok(())
    }

    fn store(&self) -> Result<Store> {
        Store::open(&self.settings.cwd)
    }

    /// Newest first.
    fn turns(&self) -> Result<Vec<Summary>> {
        let store = self.store()?;
        let earlier = |turn: &Summary| {
            store
                .summary(turn.continues.as_ref().filter(|id| **id < turn.id)?)
                .ok()
        };
        Ok(std::iter::successors(
            self.settings
                .continue_run
                .as_ref()
                .and_then(|id| store.summary(id).ok()),
            earlier,
        )
        .collect())
    }

    /// An unapplied draft is carried from turn to turn, so only the latest turn's counts.
    fn latest_changes(&self) -> Result<String> {
        let store = self.store()?;
        let has_changes = |(age, turn): &(usize, Summary)| {
            Draft::load(&store.run_folder(&turn.id))
                .is_ok_and(|draft| !draft.is_empty() && (*age == 0 || draft.is_applied()))
        };
        let found = self.turns()?.into_iter().enumerate().find(has_changes);
        found.map_or_else(
            || fail!("this conversation has no changes"),
            |(_, turn)| Ok(turn.id),
        )
    }

    fn earlier(&self) -> Result<ResumedRun> {
        if self.settings.continue_run.is_none() {
            fail!(
                "the conversation is empty; `kodr --show-context` shows what it would start with"
            );
        }
        ResumedRun::load(&self.store()?, &self.settings, self.ui)
    }

    fn diff(&mut self, _: &str) -> Result<()> {
        self.ui
            .print_diff(&Draft::load(&self.store()?.run_folder(&self.latest_changes()?))?.diff());
        Ok(())
    }

    fn apply(&mut self, _: &str) -> Result<()> {
        changes::apply(
            &self.store()?,
            &self.latest_changes()?,
            None,
            &self.settings,
            self.ui,
        )
    }

    fn undo(&mut self, _: &str) -> Result<()> {
        let (store, turns) = (self.store()?, self.turns()?);
        let id = store.last_applied(&|id| turns.iter().any(|turn| turn.id == *id))?;
        changes::undo(&store, &id, &self.settings, self.ui)
    }

    fn usage(&mut self, _: &str) -> Result<()> {
        self.ui.print(&(render::bill(self.usage, 0) + "\n"));
        Ok(())
    }

    fn context(&mut self, _: &str) -> Result<()> {
        self.earlier()?
            .messages
            .iter()
            .for_each(|message| self.ui.print(&reports::message_text(message)));
        Ok(())
    }

    fn model(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            let current = self
                .model
                .as_ref()
                .map(|model| &model.name)
                .or(self.settings.model.as_ref());
            self.ui.print(&format!(
                "Using {}\n",
                current.map_or("the model that the server has ready", String::as_str)
            ));
            let provider = providers::named(&self.settings.provider)?;
            self.ui.print(&reports::models(&(provider.list)(
                &provider.server(&self.settings, self.ui)?,
            )?));
        } else {
            let model = self
                .model
                .insert(providers::connect(Some(name), &self.settings, self.ui)?);
            self.ui.say(&format!(
                "Using {name}, with a window of {} tokens",
                thousands(model.window as u64)
            ));
            self.settings.model = Some(name.to_owned());
        }
        Ok(())
    }

    fn start_afresh(&mut self, _: &str) -> Result<()> {
        let left = self
            .settings
            .continue_run
            .take()
            .map_or(String::new(), |id| {
                format!(" `kodr chat -c {id}` returns to the old one.")
            });
        self.ui.say(&format!("A new conversation.{left}"));
        Ok(())
    }

    fn edit(&mut self, _: &str) -> Result<()> {
        let editor = variable("EDITOR")
            .or_else(|| variable("VISUAL"))
            .unwrap_or("vi".to_owned());
        let path = std::env::temp_dir().join(crate::clock::unique_name("kodr-message") + ".md");
        std::fs::OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)
            .cannot("create", path.display())?;
        let mut command = crate::process::trusted("/bin/sh");
        command
            .args(["-c", &format!("{editor} \"$1\""), "sh"])
            .arg(&path);
        let text = command
            .status()
            .cannot("start", &editor)
            .and_then(|status| {
                if status.success() {
                    text_file(&path.to_string_lossy())
                } else {
                    fail!("{editor} failed ({status}); set EDITOR to your editor")
                }
            });
        os::forget_ctrl_c();
        let text = text?; // On an error the file stays, so that nothing typed is lost.
        let _ = std::fs::remove_file(&path);
        if text.trim().is_empty() {
            fail!("the message is empty, so nothing was sent")
        } else {
            self.send(text.trim_end())
        }
    }

    fn help(&mut self, _: &str) -> Result<()> {
        ACTIONS
            .iter()
            .for_each(|(name, about, _)| self.ui.print(&format!("{name:10}{about}\n")));
        Ok(())
    }
}

/// Speed, and how full the window is. `None` for a run that ended before it had a conversation.
fn gauge(summary: &Summary) -> Option<String> {
    let (used, window) = (summary.context_tokens?, summary.window?);
    let speed = summary.usage.map_or("not reported".to_owned(), |usage| {
        format!(
            "{:.1} tokens/s",
            usage.completion_tokens as f64 / summary.model_seconds.max(0.001)
        )
    });
    Some(format!(
        "Speed: {speed}  Window: {}% full (about {} of {})",
        100 * used / window.max(1),
        thousands(used as u64),
        thousands(window as u64)
    ))
}
