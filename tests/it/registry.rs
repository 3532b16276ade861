//! A tool that is registered at run time takes the same path as a built-in one.

use crate::support::*;
use kodr::error::Result;
use kodr::event::{Answer, Event, Frontend, Question};
use kodr::message::Call;
use kodr::settings::{CommandSettings, Mode};
use kodr::tools::arguments::{Kind, optional, required};
use kodr::tools::shell::Shell;
use kodr::tools::{Access, Tool, ToolContext, ToolResult, ToolSet};
use kodr::workspace::Workspace;
use std::time::Duration;

struct RefusingUser;

impl Frontend for RefusingUser {
    fn event(&self, _: &Event) {}

    fn waiting(&self, _: Duration) {}

    fn approve(&self, _: &Question) -> Result<Answer> {
        Ok(Answer::No("not today".into()))
    }
}

/// Its name and its closure's state are made at run time.
fn echo(server: &str, access: Access) -> Tool {
    let ending = format!(" from {server}\n");
    Tool {
        name: format!("{server}__echo").into(),
        aliases: &[],
        description: "Repeats a word.".into(),
        parameters: vec![
            required("word", Kind::Text, &[]),
            optional("times", Kind::Integer, &[]),
        ],
        access,
        run: Box::new(move |_, arguments| {
            let line = arguments.text("word").to_owned() + &ending;
            Ok(line.repeat(arguments.number("times").unwrap_or(1)))
        }),
    }
}

#[test]
fn a_tool_registered_at_run_time_is_offered_checked_confirmed_bounded_and_blanked() {
    let mut tools = ToolSet::new(&[Access::Read, Access::Network]);
    tools.register(echo("near", Access::Read));
    tools.register(echo("far", Access::Network));
    tools.register(echo("barred", Access::Write));
    let schemas = tools.schemas().unwrap();
    assert_has(
        &schemas,
        &["near__echo", "far__echo", "\"required\":[\"word\"]"],
    );
    assert_lacks(&schemas, &["barred__echo"]);

    let project = Project::new(&[]);
    let shell = Shell::new(CommandSettings::default());
    let mut context = ToolContext::new(
        Workspace::new(&project.root),
        shell,
        Mode::Ask,
        &RefusingUser,
    );
    let mut dispatch = |name: &str, arguments: Value| -> ToolResult {
        let mut call = Call {
            name: name.into(),
            arguments: arguments.to_string(),
            ..Call::default()
        };
        context.dispatch(tools.check(&mut call)).unwrap()
    };
    let twice = dispatch("near__echo", json!({"word": "hi", "times": "2"}));
    assert_eq!(twice.text, "hi from near\nhi from near\n");

    let long = dispatch("near__echo", json!({"word": "hi", "times": 100_000}));
    assert!(long.error.is_none() && long.text.len() < 40_000);

    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    assert_has(
        &dispatch("near__echo", json!({"word": token})).text,
        &["[redacted:"],
    );

    for (name, arguments, message) in [
        ("near__echo", json!({"times": 2}), "word"),
        ("far__echo", json!({"word": "hi"}), "not today"),
        (
            "barred__echo",
            json!({"word": "hi"}),
            "no tool barred__echo",
        ),
    ] {
        let result = dispatch(name, arguments);
        assert!(result.error.is_some(), "{name}");
        assert_has(&result.text, &[message]);
    }
}
