//! Tool names as they arrive: with a namespace, a number, or a control token that has leaked into them.

use super::tag::tags;
use crate::tools::ToolSet;

/// How the ids of calls start. Kimi sometimes writes one in place of the name.
const ID_PREFIXES: [&str; 4] = ["call", "tool", "function", "chatcmpl"];

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.:".contains(character)
}

/// Short aliases such as "view" do not count: they are ordinary words, and HTML.
pub fn is_tool_name(name: &str, tools: &ToolSet) -> bool {
    tools
        .named(name)
        .is_some_and(|tool| tool.name == name || name.contains('_'))
}

/// Whether any word of `text` is a tool's name.
pub fn mentions_tool(text: &str, tools: &ToolSet) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
        .any(|word| !word.is_empty() && is_tool_name(word, tools))
}

/// "write_file" from "functions.write_file:0" or "call:write_file".
pub fn local_name<'a>(name: &'a str, tools: &ToolSet) -> &'a str {
    if tools.named(name).is_some() {
        return name;
    }
    name.rsplit(['.', ':'])
        .find(|part| !part.is_empty() && part.parse::<u32>().is_err())
        .unwrap_or(name)
}

pub fn without_control_tokens(name: &str) -> String {
    let (mut clean, mut copied) = (String::new(), 0);
    for (at, tag) in tags(name).filter(|(_, tag)| tag.is_control_token()) {
        clean += &name[copied..at];
        copied = at + tag.length;
    }
    clean + &name[copied..]
}

/// Whether `name` is only a call's id, or nothing, and so says nothing of the tool.
pub fn is_no_name(name: &str) -> bool {
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    let is_id = has_digit && ID_PREFIXES.iter().any(|start| name.starts_with(start));
    is_id || name == "functions" || !name.contains(char::is_alphabetic)
}
