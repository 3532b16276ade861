//! Reading call markup. The models' formats differ mostly in their wrapping, so that is skipped by one table, and three
//! readers take what is inside: a JSON call, a name with JSON arguments, and a name with tagged arguments.

use crate::message::Call;
use crate::text::{head, is_among};
use crate::tools::ToolSet;
use crate::tools::json::{self, Json, eat, take_while};
use crate::workspace::names::is_one_of;

/// Every call starts with one of these bytes, and `opens_call` looks at most this far.
pub const OPENING_BYTES: [u8; 4] = *b"<[{`";
pub const LOOKAHEAD: usize = 56;

/// Tags that only wrap a call: Hermes, Qwen, GLM, MiniMax, DeepSeek and their relatives.
const WRAPPER_TAGS: &str = "tool_call tool_calls tools toolcall tool_use tool_code function_call function_calls \
    start_function_call end_function_call";
/// Mistral's and LM Studio's.
const WRAPPER_WORDS: [&str; 5] = [
    "[TOOL_CALLS]",
    "[ARGS]",
    "[CALL_ID]",
    "[TOOL_REQUEST]",
    "[END_TOOL_REQUEST]",
];
/// What gpt-oss and DeepSeek write between their special tokens.
const ROLE_WORDS: [&str; 5] = ["assistant", "commentary", "analysis", "function", "json"];
/// Gemma writes a call as Python.
const GEMMA_PREFIXES: [&str; 2] = ["print(", "default_api."];
const CALL_TAGS: [&str; 2] = ["function", "invoke"];
const FENCE_LANGUAGES: [&str; 6] = ["", "json", "xml", "tool_call", "tool_code", "tool"];

const NAME_KEYS: [&str; 5] = ["name", "tool", "tool_name", "function", "action"];
const ARGUMENT_KEYS: [&str; 6] = [
    "arguments",
    "parameters",
    "args",
    "input",
    "params",
    "action_input",
];

/// One or more calls in a row.
pub struct Block {
    /// `None` if what is there cannot be read as calls.
    pub calls: Option<Vec<Call>>,
    /// It has a model's own call markup, and is not in a code fence.
    pub is_marked: bool,
    /// It starts like a JSON call to one of kodr's tools.
    pub names_tool: bool,
}

struct Tag<'a> {
    /// As written, with any prefix.
    full_name: &'a str,
    name: &'a str,
    /// From `<function=VALUE>` or `<invoke name="VALUE">`.
    value: Option<&'a str>,
    is_closing: bool,
    is_qwen_style: bool,
    length: usize,
}

fn tag(text: &str) -> Option<Tag<'_>> {
    let (inside, _) = head(text.strip_prefix('<')?, 120).split_once('>')?;
    let body = inside.trim_start_matches('/');
    let (full_name, attributes) = body.split_at(body.find(['=', ' ']).unwrap_or(body.len()));
    let name = full_name
        .trim_matches(['|', '｜'])
        .rsplit([':', '｜', '|'])
        .next()?;
    let value = attributes
        .strip_prefix('=')
        .or_else(|| attributes.split_once("name=")?.1.split(' ').next());
    let (is_closing, is_qwen_style) = (body.len() < inside.len(), attributes.starts_with('='));
    let value = value.map(|value| value.trim().trim_matches(['"', '\'']));
    (!full_name.is_empty() && !inside.contains(['<', '\n'])).then_some(Tag {
        full_name,
        name,
        value,
        is_closing,
        is_qwen_style,
        length: inside.len() + 2,
    })
}

impl Tag<'_> {
    /// Such as `<|python_tag|>`.
    fn is_special_token(&self) -> bool {
        self.value.is_none()
            && (self.full_name.starts_with(['|', '｜']) || self.full_name.ends_with('|'))
    }

    fn is_wrapper(&self) -> bool {
        self.is_special_token()
            || (self.value.is_none() && is_among(self.name, WRAPPER_TAGS))
            || (self.is_closing && CALL_TAGS.contains(&self.name))
    }

    /// The tool that this tag opens a call to.
    fn tool_name(&self, tools: &ToolSet) -> Option<&str> {
        let is_call_tag = CALL_TAGS.contains(&self.name) || is_among(self.name, WRAPPER_TAGS);
        let own_name = is_tool_name(self.name, tools).then_some(self.name);
        self.value
            .filter(|_| is_call_tag)
            .or(own_name)
            .filter(|_| !self.is_closing)
    }
}

pub fn opens_call(text: &str, tools: &ToolSet) -> bool {
    let mut rest = head(text, LOOKAHEAD);
    if eat(&mut rest, "```")
        && !is_one_of(take_while(&mut rest, is_name_character), &FENCE_LANGUAGES)
    {
        return false;
    }
    let is_fenced = text.starts_with("```");
    rest = rest.trim_start();
    if WRAPPER_WORDS.iter().any(|word| rest.starts_with(word)) {
        return true;
    }
    if let Some(tag) = tag(rest) {
        return !tag.is_closing && (tag.is_wrapper() || tag.tool_name(tools).is_some());
    }
    rest = GEMMA_PREFIXES.iter().fold(rest, |rest, prefix| {
        rest.strip_prefix(prefix).unwrap_or(rest)
    });
    let is_list = eat(&mut rest, "[");
    let is_object = eat(&mut rest, "{");
    take_while(&mut rest, |c| is_object && "\"' \n\r\t".contains(c));
    let word = take_while(&mut rest, |c| c.is_ascii_alphanumeric() || c == '_');
    if is_object {
        NAME_KEYS.contains(&word)
            || ARGUMENT_KEYS.contains(&word)
            || ["tool_calls", "type", "id"].contains(&word)
    } else {
        (is_list || is_fenced) && rest.starts_with('(') && tools.named(word).is_some()
    }
}

/// For the very start of a reply, where a server may have stripped the special token that came first.
pub fn opens_bare_call(text: &str, tools: &ToolSet) -> bool {
    let mut rest = text;
    let name = take_while(&mut rest, is_name_character);
    text.starts_with("to=functions.")
        || (is_tool_name(name, tools) && (rest.starts_with('{') || rest.starts_with("[ARGS]")))
}

/// Short aliases such as "view" do not count: they are ordinary words, and HTML.
fn is_tool_name(name: &str, tools: &ToolSet) -> bool {
    tools
        .named(name)
        .is_some_and(|tool| tool.name == name || name.contains('_'))
}

fn names_tool(start: &str, tools: &ToolSet) -> bool {
    let quoted: Vec<&str> = start.split('"').skip(1).step_by(2).collect();
    matches!(quoted[..], [key, name, next, ..] if NAME_KEYS.contains(&key) && is_tool_name(name, tools) && ARGUMENT_KEYS.contains(&next))
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.:".contains(character)
}

/// Reads from where `opens_call` holds, and says how many bytes it has read.
pub fn read_block(text: &str, tools: &ToolSet) -> (Block, usize) {
    let mut reader = Reader {
        tools,
        rest: text,
        is_marked: false,
    };
    let (mut calls, mut end) = (Vec::new(), 0);
    let read_so_far = |reader: &Reader| text.len() - reader.rest.len();
    let is_whole = loop {
        reader.skip_wrappers(true);
        let Some(more) = reader.calls() else {
            break false;
        };
        calls.extend(more);
        reader.skip_wrappers(false);
        end = text[..read_so_far(&reader)].trim_end().len();
        if let Some(next) = reader
            .rest
            .strip_prefix([';', ','])
            .map(str::trim_start)
            .filter(|next| opens_call(next, tools))
        {
            reader.rest = next;
        }
        // Mistral's and Kimi's next call starts with a bare name, since its wrapping has just been skipped.
        let is_wrapped_name = reader.is_marked
            && tools
                .named(local_name(take_while(
                    &mut { reader.rest },
                    is_name_character,
                )))
                .is_some()
            && reader
                .rest
                .trim_start_matches(is_name_character)
                .trim_start()
                .starts_with(['<', '[', '{', '`']);
        if !opens_call(reader.rest, tools) && !is_wrapped_name {
            break true;
        }
    };
    let is_marked = reader.is_marked && !text.starts_with("```");
    let are_known = calls
        .iter()
        .all(|call: &Call| tools.named(&call.name).is_some());
    let block = Block {
        calls: (is_whole && (is_marked || are_known)).then_some(calls),
        is_marked,
        names_tool: !is_whole && names_tool(head(text, 2 * LOOKAHEAD), tools),
    };
    (block, if is_whole { end } else { read_so_far(&reader) })
}

struct Reader<'a> {
    tools: &'a ToolSet,
    rest: &'a str,
    is_marked: bool,
}

impl Reader<'_> {
    /// After a call, only a fence's closing ticks belong to it.
    fn skip_wrappers(&mut self, before_call: bool) {
        loop {
            self.rest = self.rest.trim_start();
            if let Some(tag) = tag(self.rest).filter(Tag::is_wrapper) {
                self.is_marked |= ["tool", "call", "python"]
                    .iter()
                    .any(|word| tag.name.contains(word));
                self.rest = &self.rest[tag.length..];
                let role = ROLE_WORDS.iter().find_map(|word| {
                    self.rest
                        .strip_prefix(word)
                        .filter(|after| after.starts_with(['<', ' ']))
                });
                self.rest = role.filter(|_| tag.is_special_token()).unwrap_or(self.rest);
            } else if let Some(word) = WRAPPER_WORDS
                .into_iter()
                .find(|word| eat(&mut self.rest, word))
            {
                self.is_marked = true;
                take_while(&mut self.rest, |c| {
                    word == "[CALL_ID]" && c.is_ascii_alphanumeric()
                });
            } else if eat(&mut self.rest, "to=") {
                self.is_marked = true;
            } else if self.rest.starts_with("```")
                && (before_call || !self.rest[3..].starts_with(is_name_character))
            {
                self.rest = self.rest[3..].trim_start_matches(is_name_character);
            } else if !(before_call
                && (eat(&mut self.rest, "json<") || eat(&mut self.rest, "code<")))
            {
                return;
            } else {
                self.rest = self.rest.split_once('>').map_or("", |(_, after)| after);
            }
        }
    }

    fn calls(&mut self) -> Option<Vec<Call>> {
        if let Some(tag) = tag(self.rest) {
            let name = tag.tool_name(self.tools)?.to_owned();
            self.rest = &self.rest[tag.length..];
            let call = self.with_arguments(&name, false);
            // `<search>` and its kin are HTML too, so a bare name is a call's markup only if it has an underscore.
            self.is_marked |= tag.value.is_some() || name.contains('_') || call.is_some();
            return call.map(|call| vec![call]);
        }
        let is_python_list = self
            .rest
            .strip_prefix('[')
            .is_some_and(|list| list.starts_with(is_name_character));
        if self.rest.starts_with(['{', '[']) && !is_python_list {
            let json = json::read(&mut self.rest)?;
            take_while(&mut self.rest, |c| c == '}');
            return self.json_calls(&json);
        }
        let is_printed = eat(&mut self.rest, GEMMA_PREFIXES[0]);
        eat(&mut self.rest, "[");
        let mut calls = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            let name = local_name(take_while(&mut self.rest, is_name_character));
            calls.push(self.with_arguments(name, false)?);
            if !is_python_list || !eat(&mut self.rest, ",") {
                return (!(is_python_list || is_printed)
                    || eat(&mut self.rest, if is_printed { ")" } else { "]" }))
                .then_some(calls);
            }
        }
    }

    fn json_calls(&self, json: &Json) -> Option<Vec<Call>> {
        if let Json::List(items) = json.get(&["tool_calls"]).unwrap_or(json) {
            let calls: Option<Vec<Vec<Call>>> =
                items.iter().map(|item| self.json_calls(item)).collect();
            return calls
                .map(|calls| calls.concat())
                .filter(|calls| !calls.is_empty());
        }
        let call = json
            .get(&["function"])
            .filter(|inner| inner.text().is_none())
            .unwrap_or(json);
        let name = local_name(call.get(&NAME_KEYS)?.text()?);
        let arguments = match call.get(&ARGUMENT_KEYS) {
            Some(schema) if schema.get(&["properties"]).is_some() => return None, // A tool's definition, echoed.
            Some(arguments) => arguments,
            None if self.is_marked || call.get(&["name"]).is_none() => call,
            None => return None,
        };
        Some(vec![Call {
            name: name.to_owned(),
            arguments: arguments.encoded(),
            ..Call::default()
        }])
    }

    /// What follows a call's name. With `may_end`, the end of the text closes tagged arguments.
    fn with_arguments(&mut self, name: &str, may_end: bool) -> Option<Call> {
        let mut entries = Vec::new();
        let arguments = loop {
            self.rest = self.rest.trim_start();
            match tag(self.rest) {
                Some(tag) if tag.is_closing => {
                    self.rest = &self.rest[tag.length..];
                    break Json::Map(entries);
                }
                Some(tag) if !tag.is_wrapper() => entries.push(self.tagged_argument(tag)?),
                _ if !entries.is_empty() => {
                    break (may_end && self.rest.is_empty()).then_some(Json::Map(entries))?;
                }
                _ if self.rest.starts_with('(') => break json::read_keywords(&mut self.rest)?,
                _ => {
                    self.skip_wrappers(true);
                    let arguments = self
                        .rest
                        .starts_with('{')
                        .then(|| json::read(&mut self.rest))??;
                    if let Some(closing) = tag(self.rest.trim_start()).filter(|tag| tag.is_closing)
                    {
                        self.rest = &self.rest.trim_start()[closing.length..];
                    }
                    break arguments;
                }
            }
        };
        (!name.is_empty()).then(|| Call {
            name: name.to_owned(),
            arguments: arguments.encoded(),
            ..Call::default()
        })
    }

    /// `<parameter=KEY>`, `<parameter name="KEY">`, `<KEY>`, or GLM's `<arg_key>` with its `<arg_value>`.
    fn tagged_argument(&mut self, opening: Tag) -> Option<(String, Json)> {
        let mut value = self.element(&opening)?;
        let mut key = opening.value.unwrap_or(opening.name);
        if opening.name == "arg_key" {
            self.rest = self.rest.trim_start();
            (key, value) = (
                value.trim(),
                self.element(&tag(self.rest).filter(|tag| tag.name == "arg_value")?)?,
            );
        } else if opening.is_qwen_style {
            value = value.strip_prefix('\n').unwrap_or(value);
            value = value.strip_suffix('\n').unwrap_or(value);
        }
        Some((key.to_owned(), Json::Text(value.to_owned())))
    }
}

impl<'a> Reader<'a> {
    /// The text up to the tag that closes `opening`. Markup inside it is data, so nested pairs are passed over.
    fn element(&mut self, opening: &Tag) -> Option<&'a str> {
        let inside = &std::mem::take(&mut self.rest)[opening.length..];
        let mut depth = 0;
        for (at, _) in inside.match_indices('<') {
            let Some(tag) = tag(&inside[at..]).filter(|tag| tag.full_name == opening.full_name)
            else {
                continue;
            };
            let after = &inside[at + tag.length..];
            if !tag.is_closing {
                depth += usize::from(
                    tag.is_qwen_style == opening.is_qwen_style
                        && !inside[..at + tag.length].ends_with("/>"),
                );
            } else if depth > 0 {
                depth -= 1;
            } else if after.trim_start().starts_with('<') || after.trim_start().is_empty() {
                self.rest = after;
                return Some(&inside[..at]);
            }
        }
        None
    }
}

/// "write_file" from "functions.write_file:0" or "call:write_file".
fn local_name(name: &str) -> &str {
    name.rsplit(['.', ':'])
        .find(|part| part.parse::<u32>().is_err() && !part.is_empty())
        .unwrap_or(name)
}

/// For a call whose name has template tokens, or even its arguments, leaked into it.
pub fn repair_name(call: &mut Call, tools: &ToolSet) {
    let mut reader = Reader {
        tools,
        rest: call
            .name
            .trim_start_matches("assistant")
            .trim_matches(['"', '\'']),
        is_marked: true,
    };
    reader.skip_wrappers(true);
    let whole = Reader { ..reader }
        .calls()
        .and_then(|calls| calls.into_iter().next());
    let leading_tag = tag(reader.rest);
    let name = match &leading_tag {
        Some(tag) => tag.tool_name(tools).unwrap_or_default(),
        None => local_name(take_while(&mut reader.rest, is_name_character)),
    };
    let inside = whole.or_else(|| reader.with_arguments(name, true));
    (call.name, call.arguments) = match inside {
        Some(inside) if ["", "{}"].contains(&call.arguments.trim()) => {
            (inside.name, inside.arguments)
        }
        _ => (name.to_owned(), call.arguments.clone()),
    };
}

/// The answer without the template's tokens around it, if the server has left any in.
pub fn without_framing(text: &str) -> Option<&str> {
    const OPENINGS: [&str; 2] = [
        "<|start|>assistant<|channel|>final<|message|>",
        "<|channel|>final<|message|>",
    ];
    const CLOSINGS: [&str; 6] = [
        "<|return|>",
        "<|end|>",
        "<|im_end|>",
        "<|eot_id|>",
        "<end_of_turn>",
        "<|endoftext|>",
    ];
    let whole = text.trim_end();
    let inner = OPENINGS
        .iter()
        .find_map(|opening| whole.trim_start().strip_prefix(opening))
        .unwrap_or(whole);
    let inner = CLOSINGS
        .iter()
        .find_map(|closing| inner.strip_suffix(closing))
        .unwrap_or(inner);
    if whole.trim_start() == "</think>" {
        Some("")
    } else {
        (inner.len() < whole.len()).then_some(inner)
    }
}
