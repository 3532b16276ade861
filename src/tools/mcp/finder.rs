//! One small tool that finds and describes the others, in place of their schemas. A tool that has been found is not
//! added to the request, which would cost the model server its cache. A grammar lets a model call only the tools in
//! the request, so calls can go through this one too: `ToolSet::check` turns those into calls to the real tool.

use super::Server;
use crate::error::{Error, Kind as ErrorKind, Result};
use crate::text::{brief, counted};
use crate::tokens::Budget;
use crate::tools::arguments::{Arguments, Kind, goes_by, optional};
use crate::tools::json::Json;
use crate::tools::{Access, Tool};
use crate::{prompt, sort};
use std::cmp::Reverse;
use std::rc::Rc;

/// For the names in its description, which tell the model what is worth looking for.
const MAX_INDEX_BYTES: usize = 600;
const MAX_DESCRIBED: usize = 3;
const MAX_WORDS: usize = 20;

pub fn tool(servers: &[Server]) -> Tool {
    let tools: Vec<Rc<Tool>> = servers
        .iter()
        .flat_map(|server| server.tools.clone())
        .collect();
    let mut arguments = optional("arguments", Kind::Any, &["args", "parameters", "input"]);
    arguments.schema = Json::parse(r#"{"type":"object"}"#);
    Tool {
        name: "find_tool".into(),
        aliases: &["findtools", "searchtools", "toolsearch"],
        description: format!("{}\n{}", prompt!("tools/find_tool"), index(servers)).into(),
        parameters: vec![
            optional("query", Kind::Name, &["search", "pattern", "keywords"]),
            optional("tool", Kind::Name, &["name", "toolname"]),
            arguments,
        ],
        access: Access::External,
        run: Box::new(move |context, arguments| find(&tools, arguments, context.budget)),
    }
}

/// A line for each server, with as many of its tools as its share has room for.
fn index(servers: &[Server]) -> String {
    let servers: Vec<&Server> = servers
        .iter()
        .filter(|server| !server.tools.is_empty())
        .collect();
    let mut text = String::new();
    for (position, server) in servers.iter().enumerate() {
        let Some(room) = MAX_INDEX_BYTES.checked_sub(text.len()) else {
            return text + "…";
        };
        let mut line = format!("{} ({}):", brief(&server.name, 64), server.tools.len());
        for tool in &server.tools {
            let own_name = own_name(tool);
            if line.len() + own_name.len() > room / (servers.len() - position) {
                line += " …";
                break;
            }
            line += &format!(" {own_name}");
        }
        text += &format!("{line}\n");
    }
    text.trim_end().to_owned()
}

fn own_name(tool: &Tool) -> &str {
    tool.name
        .split_once("__")
        .map_or(&tool.name, |(_, own)| own)
}

fn find(tools: &[Rc<Tool>], arguments: &Arguments, mut budget: Budget) -> Result<String> {
    let asked = [arguments.text("tool"), arguments.text("query")];
    let is_named = |tool: &&Rc<Tool>| {
        asked
            .iter()
            .any(|name| goes_by(name, &tool.name, &[own_name(tool)]))
    };
    let mut found: Vec<&Rc<Tool>> = tools.iter().filter(is_named).collect();
    if found.is_empty() {
        found = best_first(tools, &asked.join(" "));
    }
    let mut text = String::new();
    let mut described = MAX_DESCRIBED;
    if found.is_empty() {
        text += "No tool has those words. These are all:\n";
        (found, described) = (tools.iter().collect(), 0);
    }
    for (position, tool) in found.iter().enumerate() {
        let whole = (position < described).then(|| describe(tool));
        // The best is given whatever it costs, since without its arguments it cannot be called.
        let whole = whole.filter(|whole| position == 0 || budget.divided_by(2).holds(whole));
        let entry =
            whole.unwrap_or_else(|| format!("{}: {}\n", tool.name, brief(&tool.description, 60)));
        if position > 0 && !budget.holds(&entry) {
            text += &format!(
                "[And {}. Other words find them.]\n",
                counted(found.len() - position, "more tool")
            );
            break;
        }
        budget.spend(&entry);
        text += &entry;
    }
    text += prompt!("found_tools");
    // Had it named one tool, the call would have gone there.
    if !asked[0].is_empty() && arguments.get("arguments").is_some() {
        let message = format!(
            "{} is not the name of one tool, so nothing was done.\n{text}",
            brief(asked[0], 64)
        );
        return Err(Error::new(ErrorKind::BadCall, message));
    }
    Ok(text)
}

fn describe(tool: &Tool) -> String {
    format!(
        "{}: {}\nArguments: {}\n\n",
        tool.name,
        tool.description,
        tool.parameters_schema()
    )
}

/// Those that have any word of the query. A word counts for more in a name, and the fewer tools have it.
fn best_first<'a>(tools: &'a [Rc<Tool>], query: &str) -> Vec<&'a Rc<Tool>> {
    let lower_case = |tool: &Rc<Tool>| (tool.name.to_lowercase(), tool.description.to_lowercase());
    let texts: Vec<(String, String)> = tools.iter().map(lower_case).collect();
    let mut scored: Vec<(usize, &Rc<Tool>)> = tools.iter().map(|tool| (0, tool)).collect();
    let query = query.to_lowercase();
    let words = query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    for word in words.take(MAX_WORDS) {
        // "issues" should find "issue".
        let word = word
            .strip_suffix('s')
            .filter(|stem| stem.len() > 2)
            .unwrap_or(word);
        let weight = |(name, about): &(String, String)| {
            2 * usize::from(name.contains(word)) + usize::from(about.contains(word))
        };
        let weights: Vec<usize> = texts.iter().map(weight).collect();
        let holders = weights.iter().filter(|weight| **weight > 0).count();
        for ((score, _), weight) in scored.iter_mut().zip(weights) {
            *score += weight * tools.len() / holders.max(1);
        }
    }
    scored.retain(|(score, _)| *score > 0);
    sort::by_key(&mut scored, |(score, _)| Reverse(*score));
    scored.into_iter().map(|(_, tool)| tool).collect()
}
