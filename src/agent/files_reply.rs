//! `--no-tools`: the model replies with whole files as JSON. Each goes through `write_file`, and so meets its guards.

use super::Agent;
use super::guard::Fault;
use super::recover::CheckedCall;
use super::turn::Turn;
use crate::error::Result;
use crate::message::{Call, Message};
use crate::prompt;
use crate::text::counted;
use crate::tools::ToolSet;
use crate::tools::json::{self, Json};
use std::collections::BTreeSet;

/// Holds the model to the format, on servers that can. It is kept as text, since the order of its keys matters.
pub const RESPONSE_FORMAT: &str = include_str!("../prompts/files_format.json");

pub fn land(agent: &mut Agent, message: &mut Message) -> Result<Turn> {
    message.calls.clear();
    if message.content.trim().is_empty() {
        // With a schema, LM Studio may deliver the JSON as reasoning.
        message.content = std::mem::take(&mut message.reasoning.text);
        if !message.content.trim_end().ends_with(['}', '`']) {
            return Ok(Turn::Unfinished(Fault::Empty));
        }
    }
    let found = files_object(&message.content);
    let Some((reply, Json::List(files))) = found
        .as_ref()
        .and_then(|reply| Some((reply, reply.get(&["files"])?)))
    else {
        return Ok(Turn::Unfinished(Fault::Files(
            prompt!("nudge_files").to_owned(),
        )));
    };
    let mut errors = Vec::new();
    for file in files {
        let mut call = Call {
            id: String::new(),
            name: "write_file".to_owned(),
            arguments: file.encoded(),
        };
        errors.extend(
            agent
                .run_tool(CheckedCall::new(&mut call, &ToolSet::writing_only()))?
                .err(),
        );
    }
    if !errors.is_empty() {
        return Ok(Turn::Unfinished(Fault::Files(format!(
            "{}\n{}",
            prompt!("nudge_refused_files"),
            errors.join("\n")
        ))));
    }
    let paths: BTreeSet<&str> = files
        .iter()
        .filter_map(|file| file.get(&["path"])?.text())
        .collect();
    let outcome = if files.is_empty() {
        "No change: the model gave no files.".to_owned()
    } else {
        format!("The model gave {}.", counted(paths.len().max(1), "file"))
    };
    let answer = reply
        .get(&["answer"])
        .and_then(Json::text)
        .filter(|answer| !answer.trim().is_empty());
    // The outcome is always stated, since a model may claim a change that it did not make.
    Ok(Turn::Answer(answer.map_or(outcome.clone(), |answer| {
        format!("{}\n\n{outcome}", answer.trim_end())
    })))
}

/// Alone, in a fence or in prose. `None` if one is cut short, or if there are two and either could be meant.
fn files_object(mut rest: &str) -> Option<Json> {
    let mut found: Vec<Json> = Vec::new();
    while let Some(brace) = rest.find('{') {
        rest = &rest[brace..];
        let first_key = rest[1..].trim_start();
        if first_key.starts_with(['"', '\'']) && first_key[1..].starts_with(char::is_alphabetic) {
            match json::read(&mut rest) {
                Some(object) => found.extend(object.get(&["files"]).is_some().then_some(object)),
                None if first_key[1..].starts_with("files") => return None,
                None => {}
            }
        } else {
            rest = &rest[1..];
        }
    }
    // A model may quote the format before or after it uses it.
    found.retain(|object| !object.encoded().contains(r#""path":"...""#));
    found.dedup();
    found.pop().filter(|_| found.is_empty())
}
