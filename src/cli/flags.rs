//! The one flag table. The parser, the environment, the config file, the help and the completions all read it.

use super::Verb::{self, *};
use super::flag::Takes::{self, *};
use super::flag::{Flag, Rivals, flag};
use crate::settings::Mode;

/// The commands that give a model a task.
const TASKS: &[Verb] = &[Verb::Run, Chat, Acp, Eval];
/// Those of them whose task the user gives.
const PROMPTED: &[Verb] = &[Verb::Run, Chat];
const WITH_COMMANDS: &[Verb] = &[Verb::Run, Chat, Acp, Eval, Apply];
const WITH_SERVER: &[Verb] = &[Verb::Run, Chat, Acp, Eval, Models];
const WITH_MCP: &[Verb] = &[Verb::Run, Chat, Acp];
const WITH_EVENTS: &[Verb] = &[Verb::Run, Chat, Eval, Apply, Undo];
#[rustfmt::skip]
const WITH_WORKSPACE: &[Verb] = &[Verb::Run, Chat, Eval, Diff, Show, Apply, Undo, History, Stats];
#[rustfmt::skip]
const WITH_JSON: &[Verb] = &[Verb::Run, Chat, Eval, Show, Apply, Undo, History, Stats, Models];
#[rustfmt::skip]
const WITH_NOTICES: &[Verb] = &[Verb::Run, Chat, Eval, Diff, Show, Apply, Undo, History, Stats, Models];

/// With their headings in the help.
pub const GROUPS: [(&str, &[Flag]); 6] = [
    ("Task", TASK),
    ("Mode", MODE),
    ("Model", MODEL),
    ("Context", CONTEXT),
    ("Limits", LIMITS),
    ("Output", OUTPUT),
];

pub fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|(_, flags)| flags.iter())
}

pub fn named(name: &str) -> Option<&'static Flag> {
    all().find(|flag| flag.name == name)
}

#[rustfmt::skip]
const TASK: &[Flag] = &[
    flag("prompt", PROMPTED, AnyText("TEXT", |s, text| s.input.prompt = Some(text)))
        .help("the task, whatever it starts with").short('p').rivals(Rivals::Prompt),
    flag("prompt-file", PROMPTED, Text("PATH", |s, path| s.input.prompt_file = Some(path)))
        .help("read the task from a file; - is standard input").rivals(Rivals::Prompt),
    flag("cwd", WITH_WORKSPACE, Text("DIR", |s, folder| s.cwd = folder.into()))
        .help("the workspace").default(".").names_workspace(),
    flag("continue", PROMPTED, Takes::Run(|s, run| s.input.continue_run = Some(run)))
        .help("go on from a saved run and its draft").short('c'),
    // A standing test is meant for sandboxed runs. `kodr apply` would run it for real.
    flag("test", WITH_COMMANDS, Text("COMMAND", |s, command| s.work.test = Some(command)))
        .help("must pass; a failure goes back to the model").must_be_typed_for(Apply),
    flag("only", &[Apply], Paths(|s, path| s.input.only.push(path)))
        .help("apply just this file or folder; repeats").must_be_typed_for(Apply),
    flag("review", TASKS, Switch(|s, on| s.work.review = on))
        .help("have the diff reviewed in a fresh conversation"),
    flag("review-model", TASKS, Text("ID", |s, id| s.work.review_model = Some(id)))
        .help("the same, by another model").follows_provider(),
    flag("memory", TASKS, Switch(|s, on| s.work.memory = on))
        .help("propose lessons for .kodr/MEMORY.md"),
];

#[rustfmt::skip]
const MODE: &[Flag] = &[
    flag("dry-run", TASKS, Takes::Mode(Mode::DryRun))
        .help("keep edits in the draft (the default)").rivals(Rivals::Mode),
    flag("rehearse", TASKS, Takes::Mode(Mode::Rehearse))
        .help("the same, with commands in a sandbox").rivals(Rivals::Mode),
    flag("ask", TASKS, Takes::Mode(Mode::Ask))
        .help("confirm each edit and command (chat's default)").rivals(Rivals::Mode),
    flag("yes", TASKS, Takes::Mode(Mode::Yes))
        .help("write edits and run commands unasked").short('y').rivals(Rivals::Mode),
    flag("env", WITH_COMMANDS, Variables(|s, names| s.commands.env.extend(names)))
        .help("more variables for commands"),
    flag("allow-network", TASKS, Switch(|s, on| s.commands.allow_network = on))
        .help("give rehearsed commands the network"),
    flag("allow-fetch", TASKS, Switch(|s, on| s.work.allow_fetch = on))
        .help("let the model fetch public web pages"),
    flag("after-edit", TASKS, Text("COMMAND", |s, command| s.commands.after_edit = Some(command)))
        .help("format or lint each written file, given as $1"),
    flag("mcp-config", WITH_MCP, Paths(|s, path| s.mcp.files.push(path)))
        .help("MCP servers, from a file such as .mcp.json"),
    flag("before-tool", TASKS, Text("COMMAND", |s, command| s.commands.before_tool = Some(command)))
        .help("gets each call as JSON; failing refuses it"),
];

#[rustfmt::skip]
const MODEL: &[Flag] = &[
    flag("provider", WITH_SERVER, Provider(|s, name| s.model.provider = name))
        .help("also: ollama, openrouter, generic").default("lmstudio"),
    flag("base-url", WITH_SERVER, Url(|s, url| s.model.base_url = Some(url)))
        .help("the server, usually ending in /v1").follows_provider(),
    flag("model", TASKS, Text("ID", |s, id| {
        s.eval.models.extend(id.split(',').map(|name| name.trim().to_owned()));
        s.model.name = Some(id.trim().to_owned());
    }))
        .help("without it, the model that is loaded").follows_provider(),
    flag("context-window", WITH_SERVER, Count(1, |s, n| s.model.context_window = Some(n as usize)))
        .help("in tokens; without it, the server is asked").follows_provider(),
    flag("stream", TASKS, Switch(|s, on| s.model.stream = on))
        .help("stream replies").default("true"),
    flag("no-stream", TASKS, Switch(|s, off| s.model.stream = !off))
        .opposite_of("stream"),
    flag("tools", TASKS, Switch(|s, on| s.work.tools = Some(on)))
        .help("tool calls, or plain code; else kodr chooses"),
    flag("no-tools", TASKS, Switch(|s, off| s.work.tools = off.then_some(false)))
        .opposite_of("tools"),
    flag("reasoning", TASKS, Switch(|s, on| s.model.reasoning = Some(on)))
        .help("switch thinking on or off"),
    flag("no-reasoning", TASKS, Switch(|s, off| s.model.reasoning = off.then_some(false)))
        .opposite_of("reasoning"),
    flag("temperature", TASKS, Number("X", |s, x| s.model.temperature = Some(x)))
        .help("without it, the server's or the model's own"),
    flag("extra-body", TASKS, RequestFields(|s, fields| s.model.extra_body = fields))
        .help("more request fields, such as top_p"),
    flag("system-prompt-file", TASKS, Text("PATH", |s, path| s.input.system_prompt_file = Some(path)))
        .help("replaces the base prompt"),
    flag("openrouter-provider-only", TASKS, List(|s, names| s.model.openrouter_provider_only = names))
        .help("only these, in this order").only_for_provider("openrouter"),
    flag("openrouter-no-zdr", TASKS, Switch(|s, on| s.model.openrouter_no_zdr = on))
        .help("allow endpoints that retain data").only_for_provider("openrouter"),
    flag("openrouter-allow-data-collection", TASKS, Switch(|s, on| s.model.openrouter_allow_data_collection = on))
        .help("allow those that collect it").only_for_provider("openrouter"),
];

#[rustfmt::skip]
const CONTEXT: &[Flag] = &[
    flag("file", TASKS, Paths(|s, path| s.input.files.push(path)))
        .help("text, PNG or JPEG; repeats; - is standard input"),
    flag("skill", TASKS, List(|s, names| s.input.skills.extend(names)))
        .help("send these skills from the start; repeats"),
    flag("changes", PROMPTED, Text("REV", |s, revision| s.input.changes = Some(revision)))
        .help("send git's diff since HEAD, main... or any REV"),
    flag("show-files", &[Verb::Run], Switch(|s, on| s.output.show_files = on))
        .help("list what would be sent, and why").rivals(Rivals::Preview),
    flag("show-context", &[Verb::Run], Switch(|s, on| s.output.show_context = on))
        .help("print what would be sent").rivals(Rivals::Preview),
    flag("no-agents-md", TASKS, Switch(|s, on| s.context.no_agents_md = on))
        .help("leave out every AGENTS.md and CLAUDE.md"),
    flag("max-file-bytes", TASKS, Count(0, |s, n| s.context.max_file_bytes = Some(n as usize)))
        .help("the most sent of one file (20480, if not ranked)"),
    flag("max-context-bytes", TASKS, Count(0, |s, n| s.context.max_context_bytes = n as usize))
        .help("the most sent in all").default("81920"),
];

#[rustfmt::skip]
const LIMITS: &[Flag] = &[
    flag("max-turns", TASKS, Count(1, |s, n| s.work.max_turns = n))
        .help("model turns in the run").default("50"),
    flag("max-tokens", TASKS, Count(1, |s, n| s.model.max_tokens = Some(n.into())))
        .help("tokens in the run"),
    flag("max-cost", TASKS, Positive("USD", |s, usd| s.model.max_cost = Some(usd)))
        .help("cost of the run"),
    flag("max-output-tokens", TASKS, Count(1, |s, n| s.model.max_output_tokens = Some(n as usize)))
        .help("tokens in one reply"),
    flag("timeout", WITH_SERVER, Positive("SECS", |s, seconds| s.model.timeout = seconds))
        .help("silence from the server").default("600"),
    flag("retries", TASKS, Count(0, |s, n| s.model.retries = n))
        .help("further tries of a failed request").default("3"),
    flag("command-timeout", WITH_COMMANDS, Positive("SECS", |s, seconds| s.commands.timeout = seconds))
        .help("one command").default("600"),
    flag("mcp-timeout", WITH_MCP, Positive("SECS", |s, seconds| s.mcp.timeout = seconds))
        .help("an MCP server's start").default("30"),
    flag("heal-turns", TASKS, Count(0, |s, n| s.work.heal_turns = n))
        .help("rounds to fix a failing --test").default("3"),
    flag("attempts", TASKS, Count(1, |s, n| s.work.attempts = Some(n)))
        .help("fresh starts in all, if healing fails"),
    flag("repeats", &[Eval], Count(1, |s, n| s.eval.repeats = n))
        .help("runs of each task in eval").default("1"),
];

#[rustfmt::skip]
const OUTPUT: &[Flag] = &[
    flag("json", WITH_JSON, Switch(|s, on| s.output.json = on))
        .help("print the result as JSON").rivals(Rivals::Format),
    flag("events", WITH_EVENTS, Switch(|s, on| s.output.events = on))
        .help("stream JSON lines").rivals(Rivals::Format),
    flag("stat", &[Diff], Switch(|s, on| s.output.stat = on))
        .help("in diff, print a line for each file"),
    flag("quiet", WITH_NOTICES, Switch(|s, on| s.output.quiet = on))
        .help("print only the result"),
];
