//! The one reader of calls. Between its markers, every call is a name and arguments, spelled in one of three ways: as
//! JSON, as a Python call, or as tagged keys and values.

use super::markers::{CALL_ID, Marker, marker, runs_on};
use super::names::{is_name_character, is_tool_name, local_name, without_control_tokens};
use super::tag::Tag;
use crate::message::Call;
use crate::tools::ToolSet;
use crate::tools::envelope::{self, ARGUMENT_KEYS, NAME_KEYS};
use crate::tools::json::{self, Json, eat, take_while};

pub const FENCE: &str = "```";
/// Gemma writes a call as a Python statement.
pub const PRINT: &str = "print(";
/// These name their tool in an attribute, as in `<invoke name="read_file">`.
const CALL_TAGS: [&str; 5] = ["invoke", "function", "tool", "tool_call", "tool_use"];

/// When reading fails, `rest` is left where it stopped.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    tools: &'a ToolSet,
    pub rest: &'a str,
    /// The call that is being read has a model's own markup.
    pub is_marked: bool,
    /// A closing marker has followed it.
    is_closed: bool,
    /// A code fence has been opened, and not yet closed.
    pub is_in_fence: bool,
    /// Bytes that were searched in vain, beyond those that were read.
    pub bytes_skimmed: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, tools: &'a ToolSet) -> Reader<'a> {
        Reader {
            tools,
            rest: text,
            is_marked: false,
            is_closed: false,
            is_in_fence: false,
            bytes_skimmed: 0,
        }
    }

    /// Reads one call, or one list of calls, with the markers around it.
    pub fn next_calls(&mut self) -> Option<Vec<Call>> {
        // Olmo puts several calls between one pair of markers.
        self.is_marked &= !std::mem::take(&mut self.is_closed);
        self.skip_opening();
        let calls = self.calls()?;
        self.skip_closing();
        Some(calls)
    }

    pub fn skip_opening(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            match marker(self.rest) {
                Some((kind @ (Marker::Opening | Marker::Between | Marker::OtherToken), text)) => {
                    self.is_marked |= kind == Marker::Opening;
                    self.is_in_fence |= text.starts_with(FENCE);
                    self.rest = &self.rest[text.len()..];
                    if text == CALL_ID {
                        take_while(&mut self.rest, |c| c.is_ascii_alphanumeric());
                    }
                }
                None if !self.is_in_fence && self.rest.starts_with(FENCE) => {
                    self.is_in_fence = true;
                    take_while(&mut self.rest, |c| c == '`');
                    take_while(&mut self.rest, is_name_character); // The language.
                }
                _ => return,
            }
        }
    }

    fn skip_closing(&mut self) {
        loop {
            let next = self.rest.trim_start();
            match marker(next) {
                Some((Marker::Closing | Marker::OtherToken, text)) => {
                    self.is_closed = true;
                    self.rest = &next[text.len()..];
                }
                _ if self.is_in_fence && next.starts_with(FENCE) => {
                    (self.is_in_fence, self.is_closed) = (false, true);
                    self.rest = next.trim_start_matches('`');
                }
                _ => return,
            }
        }
    }

    fn calls(&mut self) -> Option<Vec<Call>> {
        if let Some(tag) = Tag::at(self.rest) {
            return self.tagged_call(&tag);
        }
        let in_list = self.rest.strip_prefix('[').map(str::trim_start);
        if in_list.is_some_and(|first| first.starts_with(is_name_character)) {
            return self.python_list();
        }
        if self.rest.starts_with(['{', '[']) {
            let json = json::read(&mut self.rest)?;
            take_while(&mut self.rest, |c| c == '}'); // Models lose count of their braces.
            return self.json_calls(&json);
        }
        let is_printed = eat(&mut self.rest, PRINT);
        let call = self.named_call()?;
        (!is_printed || eat(&mut self.rest, ")")).then(|| vec![call])
    }

    fn python_list(&mut self) -> Option<Vec<Call>> {
        eat(&mut self.rest, "[");
        let mut calls = Vec::new();
        while !eat(&mut self.rest, "]") {
            calls.push(self.named_call()?);
            eat(&mut self.rest, ",");
        }
        Some(calls)
    }

    /// A name, and then its arguments.
    fn named_call(&mut self) -> Option<Call> {
        let name = self.name();
        if name.is_empty() || !(self.is_marked || is_tool_name(name, self.tools)) {
            return None;
        }
        let arguments = self.arguments(name, false)?;
        Some(call(name, &arguments))
    }

    pub fn name(&mut self) -> &'a str {
        let is_quote = |c: char| self.is_marked && "\"'".contains(c);
        take_while(&mut self.rest, is_quote);
        let name = take_while(&mut self.rest, is_name_character);
        take_while(&mut self.rest, is_quote);
        // `<function=NAME>` is often written with another sign for its bracket, or with none.
        take_while(&mut self.rest, |c| self.is_marked && ">=,".contains(c));
        local_name(name, self.tools)
    }

    /// `<invoke name="NAME">`, `<NAME>`, or `<name>NAME</name>`, and then the arguments.
    fn tagged_call(&mut self, tag: &Tag) -> Option<Vec<Call>> {
        if self.is_marked && NAME_KEYS.contains(&tag.name) && !tag.has_attributes {
            let object = self.arguments("", false)?;
            return self.json_calls(&object);
        }
        let name = tool_of(tag, self.tools)?;
        self.rest = &self.rest[tag.length..];
        // `<search>` and its kin are HTML too, so such a tag is markup only once arguments follow it.
        self.is_marked |= tag.value.is_some() || name.contains('_');
        if tag.value.is_none() && tag.has_attributes {
            return None; // They may be arguments, which must not be dropped.
        }
        let arguments = self.arguments(name, false)?;
        self.is_marked = true;
        Some(vec![call(name, &arguments)])
    }

    /// What follows the name of a call. With `may_end`, the end of the text closes tagged arguments.
    pub fn arguments(&mut self, name: &str, may_end: bool) -> Option<Json> {
        self.rest = self.rest.trim_start();
        if self.rest.starts_with('(') {
            return self.python_arguments(name);
        }
        let is_tagged =
            Tag::at(self.rest).is_some_and(|tag| tag.is_closing || marker(self.rest).is_none());
        if is_tagged {
            return self.tagged_arguments(may_end);
        }
        self.skip_opening();
        if !self.rest.starts_with('{') && !self.rest.starts_with("[{") {
            return None;
        }
        let arguments = json::read(&mut self.rest)?;
        // Llama closes `<function=NAME{…}` only here.
        take_while(&mut self.rest, |c| c == '>');
        let next = self.rest.trim_start();
        if let Some(closing) = Tag::at(next).filter(|tag| tag.is_closing && tag.name == name) {
            self.rest = &next[closing.length..];
        }
        Some(arguments)
    }

    fn python_arguments(&mut self, name: &str) -> Option<Json> {
        let mut entries = json::read_call_arguments(&mut self.rest)?;
        if let [(key, object @ Json::Map(_))] = &entries[..]
            && key.is_empty()
        {
            return Some(object.clone());
        }
        for (position, (key, _)) in entries.iter_mut().enumerate() {
            if key.is_empty() {
                // Outside markup, `search("x")` is far more likely to be the user's own code.
                let tool = self.tools.named(name).filter(|_| self.is_marked)?;
                *key = tool.parameters.get(position)?.name.to_string();
            }
        }
        Some(Json::Map(entries))
    }

    fn tagged_arguments(&mut self, may_end: bool) -> Option<Json> {
        let mut entries = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if may_end && self.rest.is_empty() {
                return Some(Json::Map(entries));
            }
            let tag = Tag::at(self.rest).filter(|_| !runs_on(self.rest))?;
            if tag.is_closing {
                self.rest = &self.rest[tag.length..];
                self.is_closed = true;
                return Some(Json::Map(entries));
            }
            let (key, value) = self.tagged_argument(&tag)?;
            entries.push((key.to_owned(), Json::Text(value.to_owned())));
        }
    }

    /// `<parameter=KEY>`, `<parameter name="KEY">`, `<KEY>`, or GLM's `<arg_key>` with its `<arg_value>`.
    fn tagged_argument(&mut self, opening: &Tag<'a>) -> Option<(&'a str, &'a str)> {
        let mut value = self.element(opening)?;
        if opening.name == "arg_key" {
            self.rest = self.rest.trim_start();
            let value_tag = Tag::at(self.rest).filter(|tag| tag.name == "arg_value")?;
            return Some((value.trim(), self.element(&value_tag)?));
        }
        // Qwen's template puts each value on lines of its own.
        if opening.is_qwen_style {
            value = value.strip_prefix('\n').unwrap_or(value);
            value = value.strip_suffix('\n').unwrap_or(value);
        }
        Some((opening.value.unwrap_or(opening.name), value))
    }

    fn element(&mut self, opening: &Tag) -> Option<&'a str> {
        let text = &std::mem::take(&mut self.rest)[opening.length..];
        let mut found = opening.element(text);
        if found.is_none() && opening.is_qwen_style {
            self.bytes_skimmed += text.len();
            found = opening.unclosed_element(text);
        }
        let (value, after) = found?;
        self.rest = after;
        Some(value)
    }

    fn json_calls(&self, json: &Json) -> Option<Vec<Call>> {
        let Json::List(items) = json.get(&["tool_calls"]).unwrap_or(json) else {
            return Some(vec![self.json_call(json)?]);
        };
        let calls: Option<Vec<Call>> = items.iter().map(|item| self.json_call(item)).collect();
        calls.filter(|calls| !calls.is_empty())
    }

    fn json_call(&self, json: &Json) -> Option<Call> {
        let inner = json.get(&["function", "function_call", "tool_call"]);
        let object = inner.filter(|inner| inner.text().is_none()).unwrap_or(json);
        let Json::Map(entries) = object else {
            return None;
        };
        // `{"read_file": {"path": …}}`
        if let [(name, arguments @ Json::Map(_))] = &entries[..]
            && is_tool_name(name, self.tools)
        {
            return Some(call(name, arguments));
        }
        let wrapped = object.get(&ARGUMENT_KEYS);
        if wrapped.is_some_and(|schema| schema.get(&["properties"]).is_some()) {
            return None; // A tool's definition, echoed.
        }
        let Some(position) = self.position_of_name(entries, wrapped.is_some()) else {
            // Between markers, an object without a name can only be arguments.
            return self.is_marked.then(|| call("", object));
        };
        let mut others = entries.clone();
        let (key, name) = others.remove(position);
        let name = without_control_tokens(name.text()?);
        let name = local_name(name.trim(), self.tools);
        // Without markup, a call must be told from data such as `{"name": "search", "version": 2}`.
        let is_like_tool = name.contains('_');
        let is_call = match self.tools.named(name) {
            Some(_) => wrapped.is_some() || key != "name" || is_like_tool,
            None => is_like_tool && matches!(wrapped, Some(Json::Map(_))),
        };
        if !is_call && !self.is_marked {
            return None;
        }
        let arguments = envelope::contents(others);
        Some(call(name, &arguments))
    }

    /// The name has one of the usual keys, or else it is a tool's name under any key.
    fn position_of_name(&self, entries: &[(String, Json)], has_arguments: bool) -> Option<usize> {
        let by_key = NAME_KEYS.iter().find_map(|wanted| {
            entries
                .iter()
                .position(|(key, value)| key == wanted && value.text().is_some())
        });
        let names_tool =
            |name: &str| is_tool_name(name, self.tools) && (has_arguments || name.contains('_'));
        let candidates = if has_arguments { entries.len() } else { 1 };
        by_key.or_else(|| {
            let mut values = entries.iter().take(candidates);
            values.position(|(_, value)| value.text().is_some_and(names_tool))
        })
    }
}

/// The tool that `tag` opens a call to.
pub fn tool_of<'t>(tag: &Tag<'t>, tools: &ToolSet) -> Option<&'t str> {
    if tag.is_closing {
        None
    } else if CALL_TAGS.contains(&tag.name) {
        tag.value
    } else {
        (tag.value.is_none() && is_tool_name(tag.name, tools)).then_some(tag.name)
    }
}

fn call(name: &str, arguments: &Json) -> Call {
    Call {
        name: name.to_owned(),
        arguments: arguments.encoded(),
        ..Call::default()
    }
}
