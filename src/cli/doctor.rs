//! `kodr doctor`: each setting with its origin, then the server, the model, MCP servers and rehearsal. It sends no chat
//! request, and calls no tool.

use super::Invocation;
use super::flag::Takes;
use super::layers::{Choice, Source};
use super::{config, flags};
use crate::error::{Cannot, Result};
use crate::model::http::without_password;
use crate::model::providers;
use crate::settings::{CommandSettings, ModelSettings, Settings};
use crate::text::{brief, counted};
use crate::tools::mcp;
use crate::ui::Ui;
use crate::ui::render::table;
use crate::workspace::rehearsal::Rehearsal;
use crate::{keys, os};
use std::slice::from_ref;

pub fn doctor(
    Invocation {
        settings,
        choices,
        ui,
        ..
    }: Invocation,
) -> Result<u8> {
    os::catch_signals();
    show_settings(&choices, ui);
    let checked = check_model(&settings.model, settings.work.tools == Some(true), ui);
    if let Err(error) = &checked {
        ui.print(&format!("FAILED: {error}\n"));
    }
    look_for_local_servers(&settings.model, ui);
    let window = checked.as_ref().ok().copied();
    let mcp_works = check_mcp(&settings, window.or(settings.model.context_window), ui)?;
    check_rehearsal(&settings.commands, ui);
    if os::interrupted() {
        Err(crate::error::Error::interrupted())
    } else {
        Ok(u8::from(checked.is_err() || !mcp_works))
    }
}

fn show_settings(choices: &[Choice], ui: &Ui) {
    let config = match config::path() {
        Some(path) if path.exists() => path.display().to_string(),
        Some(path) => format!("{} (absent)", path.display()),
        None => "none".to_owned(),
    };
    let mut rows = Vec::new();
    for flag in flags::all() {
        let Some(choice) = choices.iter().rfind(|choice| choice.flag.name == flag.name) else {
            continue;
        };
        let origin = match &choice.source {
            Source::Default => "default".to_owned(),
            Source::ConfigFile(_) => "config file".to_owned(),
            Source::Project { folder, .. } => format!("config file, project {folder}"),
            Source::Environment => format!("environment {}", choice.origin()),
            Source::CommandLine => format!("flag {}", choice.origin()),
        };
        // People paste this output into bug reports.
        let value = match flag.takes {
            Takes::Url(_) => match choice.value.split_once('?') {
                Some((address, _)) => without_password(address) + "?…",
                None => without_password(&choice.value),
            },
            _ => keys::redact(&choice.value).into_owned(),
        };
        rows.push(vec![format!("  {}", flag.name), brief(&value, 60), origin]);
    }
    ui.print(&format!(
        "Config file: {config}\nSettings (the others are unset or off):\n{}\n",
        table(&rows)
    ));
}

/// Gives its window.
fn check_model(settings: &ModelSettings, needs_tools: bool, ui: &'static Ui) -> Result<usize> {
    let provider = providers::named(&settings.provider)?;
    let server = provider.server(settings, ui)?;
    let key = if keys::key(provider.key_variable).is_some() {
        "set"
    } else {
        "not set"
    };
    ui.print(&format!(
        "Server: {} at {} ({} is {key})\n",
        provider.name, server.shown_url, provider.key_variable
    ));
    providers::check(settings, ui)?;
    match (provider.list)(&server) {
        Ok(models) => ui.print(&format!(
            "  It answers, and lists {}\n",
            counted(models.len(), "model")
        )),
        // A server that has only /chat/completions is good enough for a named model.
        Err(_) if settings.name.is_some() && server.has_chat_endpoint() => {
            ui.print("  It answers, but lists no models\n")
        }
        Err(error) => return Err(error),
    }
    let model = providers::connect(settings.name.as_deref(), settings, ui)?;
    if needs_tools {
        model.require_tools()?;
    }
    let tools = match model.has_tools {
        Some(true) => "supported",
        Some(false) => "not supported",
        None => "the server does not say",
    };
    ui.print(&format!(
        "Model: {}\nWindow: {} tokens\nTools: {tools}\n",
        model.name, model.window
    ));
    Ok(model.window)
}

/// Starts each server. Gives whether all of them work.
fn check_mcp(settings: &Settings, window: Option<usize>, ui: &'static Ui) -> Result<bool> {
    let mut servers = mcp::Servers::new(settings, ui);
    servers.start()?;
    let cost = |tools| counted(mcp::tokens_of(tools), "token");
    for server in servers.all() {
        if let Some(error) = &server.failure {
            ui.print(&format!("FAILED: {error}\n"));
            continue;
        }
        let mut rows = Vec::new();
        for tool in &server.tools {
            let is_allowed = server.allowed.iter().any(|name| *name == tool.name);
            let rule = if is_allowed {
                "allowed"
            } else {
                "needs --ask or --yes"
            };
            rows.push(vec![
                format!("  {}", tool.name),
                cost(from_ref(tool)),
                rule.to_owned(),
            ]);
        }
        let (count, cost) = (counted(rows.len(), "tool"), cost(&server.tools));
        ui.print(&format!(
            "MCP server {}: {count}, about {cost}\n{}",
            server.name,
            table(&rows)
        ));
    }
    if let Some(finder) = window.and_then(|window| servers.finder(window)) {
        let cost = counted(mcp::tokens_of(from_ref(&finder)), "token");
        ui.print(&format!(
            "They would crowd the request, so {} is sent in their place: about {cost}\n",
            finder.name
        ));
    }
    let all_work = servers.all().iter().all(|server| server.failure.is_none());
    servers.deliver_notices();
    Ok(all_work)
}

/// A user who names a server is asking about that one, so no other port is touched.
fn look_for_local_servers(settings: &ModelSettings, ui: &'static Ui) {
    if settings.base_url.is_some() {
        return ui.print("Local servers: run `kodr doctor` without a base URL to see which of the usual ones answer\n");
    }
    ui.print("Local servers:\n");
    for (label, provider, port) in [
        ("LM Studio", "lmstudio", 1234),
        ("Ollama", "ollama", 11434),
        ("llama-server", "generic", 8080),
        ("vLLM", "generic", 8000),
    ] {
        let provider = providers::named(provider).expect("these providers are built in");
        let url = format!("http://localhost:{port}/v1");
        // No key is sent to a port that the user did not choose.
        let state = match crate::model::server::Server::new(&url, "", 2.0, ui)
            .and_then(|server| (provider.list)(&server))
        {
            Ok(_) => format!("answers; use --provider {} --base-url {url}", provider.name),
            Err(error) if error.message.contains("answered 401") => {
                "answers, and wants a key".to_owned()
            }
            Err(_) => "no answer".to_owned(),
        };
        ui.print(&format!("  {label} on port {port}: {state}\n"));
    }
}

fn check_rehearsal(settings: &CommandSettings, ui: &'static Ui) {
    match try_rehearsal(settings, ui) {
        Ok(None) => return ui.print("Rehearsal: works, in namespaces\n"),
        Ok(Some(reason)) => {
            ui.print(&format!(
                "Rehearsal: works, in a private copy, since {reason}.\n"
            ));
            ui.print(include_str!("private_copy.txt"));
        }
        Err(error) => {
            let cause = error.message.trim_end_matches(" `kodr doctor` says more");
            ui.print(&format!("Rehearsal: {cause}\n"));
        }
    }
    if cfg!(target_os = "linux")
        && let Ok(program) = std::env::current_exe()
    {
        ui.print(&include_str!("apparmor.txt").replace("PROGRAM", &program.to_string_lossy()));
    }
}

/// In a temporary folder, so that the doctor leaves the workspace alone. Gives the reason for a copy, if it took one.
fn try_rehearsal(settings: &CommandSettings, ui: &'static Ui) -> Result<Option<String>> {
    let root = std::env::temp_dir().join(crate::clock::unique_name("kodr-doctor"));
    let store = root.join(".kodr");
    let real_root = std::fs::create_dir_all(&store)
        .and_then(|()| root.canonicalize())
        .cannot("create", store.display())?;
    let started = Rehearsal::start(&real_root, &real_root.join(".kodr"), settings, ui);
    let result = started.map(|rehearsal| rehearsal.reason_for_copy().map(String::from));
    let _ = std::fs::remove_dir_all(root);
    result
}
