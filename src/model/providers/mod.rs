//! Providers are data. Whatever a provider lacks is an error here, at start-up, before any chat request.

mod generic;
mod lms;
pub mod lmstudio;
mod ollama;
mod openrouter;

use super::Model;
use super::conversation::Dialect;
use super::json::Loose;
use super::server::Server;
use crate::error::{Kind, Result};
use crate::event::Front;
use crate::message::Fields;
use crate::settings::ModelSettings;
use crate::text::{some_of, thousands};
use crate::{fail, keys, misuse};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::cell::{Cell, RefCell};

pub struct Provider {
    pub name: &'static str,
    pub default_url: fn() -> String,
    pub key_variable: &'static str,
    /// kodr can load and unload its models.
    pub model_lifecycle: bool,
    /// The server says which window is really in force, and no flag can raise that.
    pub context_probing: bool,
    pub auto_detect_model: bool,
    /// Reasoning can be switched on and off.
    pub reasoning: bool,
    /// How to get a larger window.
    raising_the_window: &'static str,
    assumed_window: usize,
    pub list: fn(&Server) -> Result<Vec<Listed>>,
    /// Sets the provider's request fields, and returns the window if the server tells.
    prepare: fn(&mut Model, &ModelSettings, Front) -> Result<Option<usize>>,
    /// Whether the model takes images, if the server tells.
    has_vision: fn(&Model) -> Result<Option<bool>>,
}

pub const PROVIDERS: &[&Provider] = &[
    &lmstudio::PROVIDER,
    &ollama::PROVIDER,
    &openrouter::PROVIDER,
    &generic::PROVIDER,
];

/// A model that a server offers. What the server does not say is `None`.
#[derive(Default, Serialize)]
pub struct Listed {
    pub id: String,
    pub loaded: Option<bool>,
    /// The window in force, and the largest that the model could have.
    pub window: Option<usize>,
    pub max_window: Option<usize>,
    /// Why kodr would never choose it unasked, such as "embedding" or "cloud".
    pub kind: Option<&'static str>,
}

/// A window as a server states it. Servers write null or zero for one that they do not know.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
struct Window(Loose<u64>);

impl Window {
    fn tokens(self) -> Option<usize> {
        let Window(Loose(Some(tokens @ 1..))) = self else {
            return None;
        };
        Some(tokens.min(LARGEST_WINDOW) as usize)
    }
}

/// Any window under this gets a notice.
const SMALL_WINDOW: usize = 8192;
/// Keeps sums of tokens from overflowing, whatever a server claims.
const LARGEST_WINDOW: u64 = 1 << 30;

pub fn named(name: &str) -> Result<&'static Provider> {
    if let Some(provider) = PROVIDERS.iter().find(|provider| provider.name == name) {
        return Ok(provider);
    }
    let names: Vec<&str> = PROVIDERS.iter().map(|provider| provider.name).collect();
    misuse!("expected one of {}", names.join(", "))
}

impl Provider {
    pub fn server(&self, settings: &ModelSettings, front: Front) -> Result<Server> {
        let url = settings.base_url.clone().unwrap_or_else(self.default_url);
        Server::new(&url, self.key_variable, settings.timeout, front)
    }
}

/// The models that the server offers.
pub fn list(settings: &ModelSettings, front: Front) -> Result<Vec<Listed>> {
    let provider = named(&settings.provider)?;
    (provider.list)(&provider.server(settings, front)?)
}

impl Model {
    /// The switch for reasoning that Ollama and LM Studio have.
    fn set_reasoning_effort(&mut self, is_on: Option<bool>) {
        if let Some(is_on) = is_on {
            self.set_field("reasoning_effort", if is_on { "medium" } else { "none" });
        }
    }

    /// True unless the server says that the model cannot see images.
    pub fn can_see(&self) -> Result<bool> {
        if self.has_vision.get().is_none() {
            let told = (named(&self.settings.provider)?.has_vision)(self)?;
            self.has_vision.set(Some(told != Some(false)));
        }
        Ok(self.has_vision.get() == Some(true))
    }

    /// Spares this model the refusals that `earlier`, of the same server, has met.
    pub fn learn_from(&mut self, earlier: &Model) {
        self.adaptations
            .get_mut()
            .inherit(&earlier.adaptations.borrow());
    }

    /// Lends `work` another model of the same server. Where only one can be loaded, this one is put back afterwards.
    pub fn with_other(
        &self,
        name: &str,
        front: Front,
        work: &mut dyn FnMut(&Model) -> Result<String>,
    ) -> Result<String> {
        let provider = named(&self.settings.provider)?;
        let mut theirs = self.settings.clone();
        // Where the server says which window is in force, this model's figure is not the other's.
        if provider.context_probing {
            theirs.context_window = None;
        }
        let mut connect_and_work = || {
            let mut other = connect(Some(name), &theirs, front)?;
            match self.others_adaptations.take() {
                Some((of, learnt)) if of == name => *other.adaptations.get_mut() = learnt,
                _ => other.learn_from(self),
            }
            let result = work(&other);
            self.others_adaptations
                .replace(Some((other.name, other.adaptations.into_inner())));
            result
        };
        if provider.model_lifecycle {
            lmstudio::with_guest(self, name, front, &mut connect_and_work)
        } else {
            connect_and_work()
        }
    }
}

/// The checks that need no server.
pub fn check(settings: &ModelSettings, front: Front) -> Result<()> {
    let provider = named(&settings.provider)?;
    let name = provider.name;
    if settings.reasoning.is_some() && !provider.reasoning {
        misuse!(
            "{name} has no switch for reasoning; leave out --reasoning and --no-reasoning (KODR_REASONING), or set \
             the server's own with --extra-body"
        );
    }
    if name == openrouter::PROVIDER.name && keys::key(provider.key_variable).is_none() {
        misuse!("{name} needs a key; set {}", provider.key_variable);
    }
    if settings.name.is_none() && !provider.auto_detect_model {
        misuse!("{name} needs --model; `kodr models --provider {name}` lists them");
    }
    provider.server(settings, front).map(drop)
}

/// Finds the model and its window. `name` is `None` to take the one that the server has ready.
pub fn connect(name: Option<&str>, settings: &ModelSettings, front: Front) -> Result<Model> {
    let provider = named(&settings.provider)?;
    let server = provider.server(settings, front)?;
    server.seconds_for_loading.set(settings.timeout);
    let (name, listed_window) = match name {
        Some(name) => (name.to_owned(), None),
        None => detect(provider, &server, front).map(|listed| (listed.id, listed.window))?,
    };
    let mut model = Model {
        name,
        window: 0,
        dialect: Dialect::default(),
        has_tools: None,
        has_vision: Cell::new(None),
        server,
        settings: settings.clone(),
        fields: Fields::new(),
        caps_replies: false,
        reports_progress: Cell::new(false),
        adaptations: RefCell::default(),
        others_adaptations: RefCell::default(),
    };
    let probed = (provider.prepare)(&mut model, settings, front)?.or(listed_window);
    model.window = settle_window(
        provider,
        &model.name,
        probed,
        settings.context_window,
        front,
    )?;
    // The user's fields come after the provider's, and so outrank them.
    if let Some(temperature) = settings.temperature {
        model.set_field("temperature", temperature);
    }
    merge(&mut model.fields, &settings.extra_body);
    Ok(model)
}

fn detect(provider: &Provider, server: &Server, front: Front) -> Result<Listed> {
    let mut models = (provider.list)(server)?;
    models.retain(|model| model.kind.is_none());
    let choices = some_of(models.iter().map(|model| &model.id));
    // With a single choice there is nothing to guess, except where the user decides what is loaded.
    let may_take_only_choice = models.len() == 1 && !provider.model_lifecycle;
    models.retain(|model| model.loaded != Some(false) || may_take_only_choice);
    if models.len() > 1 {
        front.notice(&format!(
            "using {}, the first of {} models; --model picks another",
            models[0].id,
            models.len()
        ));
    }
    match models.into_iter().next() {
        Some(model) => Ok(model),
        None if choices.is_empty() => {
            fail!(
                "{} has no local chat model; download one, or name one with --model",
                server.shown_url
            )
        }
        None => misuse!(
            "no chat model is loaded at {}; choose one with --model: {choices}",
            server.shown_url
        ),
    }
}

fn settle_window(
    provider: &Provider,
    model: &str,
    probed: Option<usize>,
    given: Option<usize>,
    front: Front,
) -> Result<usize> {
    let how = provider.raising_the_window;
    let tokens = |window: usize| thousands(window as u64);
    match (probed, given) {
        (Some(in_force), Some(given)) if provider.context_probing && given > in_force => misuse!(
            "--context-window {given} is more than the {in_force} in force for {model}, and kodr cannot raise that. \
             {how}"
        ),
        (Some(in_force), _) => {
            if provider.context_probing && in_force < SMALL_WINDOW {
                front.notice(&format!(
                    "{model} has a small window, {} tokens. {how}",
                    tokens(in_force)
                ));
            }
            Ok(given.unwrap_or(in_force))
        }
        (None, Some(given)) => {
            if provider.context_probing {
                front.notice(&format!(
                    "the server gave no window for {model}; if it is under {}, it may cut the prompt unnoticed",
                    tokens(given)
                ));
            }
            Ok(given)
        }
        (None, None) => {
            front.notice(&format!(
                "the server gave no window for {model}; assuming {} tokens. --context-window sets it",
                tokens(provider.assumed_window)
            ));
            Ok(provider.assumed_window)
        }
    }
}

/// Objects are merged and not replaced, so that a user's `provider` field keeps the privacy settings beside it.
fn merge(fields: &mut Fields, extra: &Fields) {
    for (name, value) in extra {
        match (fields.get_mut(name), value) {
            (Some(Value::Object(inner)), Value::Object(more)) => merge(inner, more),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}

/// A failed probe never ends a run that names its model, but Ctrl-C does.
fn optional<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if error.kind == Kind::Interrupted => Err(error),
        other => Ok(other.ok()),
    }
}

/// Whether a list has this entry, if there is a list.
fn lists(list: &Option<Vec<String>>, entry: &str) -> Option<bool> {
    Some(list.as_ref()?.iter().any(|item| item == entry))
}
