//! The one path from a model's call to its result: check the arguments, ask the user's policy, turn stand-ins back
//! into secrets, ask the user, run the tool, blank the result's secrets, bound it and run the user's formatter. No tool
//! can forget a step, because none of them is the tool's job.

use super::arguments::Arguments;
use super::json::Json;
use super::strict_json::is_valid_object;
use super::{Access, Tool, ToolContext, ToolSet, outcome};
use crate::error::{Error, Kind, Result};
use crate::event::{Event, Question};
use crate::message::Call;
use crate::text::fingerprint;
use crate::tokens::Budget;
use crate::workspace::disk::File;
use crate::{fail, os, redact};
use std::rc::Rc;

/// A call that is ready to run, or the error to answer it with.
pub struct CheckedCall {
    pub id: String,
    pub name: String,
    /// What the model sent had to be put right.
    pub is_repaired: bool,
    /// The same for the same call, which is how a loop is noticed.
    pub fingerprint: u64,
    /// It is to a tool that changes files, whether or not it can run.
    pub is_write: bool,
    /// The next call of the same reply is a write.
    pub more_writes_follow: bool,
    checked: Result<(Rc<Tool>, Arguments)>,
}

pub struct ToolResult {
    /// For the model: the tool's output, or its error.
    pub text: String,
    pub error: Option<Kind>,
    /// It worked, and the text ends with something that the model should put right.
    pub has_warning: bool,
    /// The text has what `--after-edit` finds wrong with a file, which may have been so before.
    pub fails_check: bool,
    pub is_write: bool,
    /// The `path` that the call gave, if it ran.
    pub path: Option<String>,
}

impl ToolSet {
    /// Also repairs the call's arguments in place, so that the history holds valid JSON whatever was sent.
    pub fn check(&self, call: &mut Call) -> CheckedCall {
        let mut is_repaired = false;
        let mut name = call.name.clone();
        let checked = self.find(&call.name).and_then(|mut tool| {
            let (mut arguments, repaired) = read_arguments(&tool, &call.arguments)?;
            if let Some(repaired) = repaired {
                // Sending no arguments at all is a way to say `{}`, and no damage.
                is_repaired = !call.arguments.is_empty();
                call.arguments = repaired;
            }
            // From here on it is the real tool's call, so that no rule about that tool can be got round.
            if let Some((meant, sent)) = self.forwarded(&tool, &arguments) {
                name = meant.name.to_string();
                arguments = read_arguments(&meant, &sent)?.0;
                tool = meant;
            }
            Ok((tool, arguments))
        });
        let of_arguments = match &checked {
            Ok((_, arguments)) => arguments.fingerprint(),
            Err(_) => fingerprint(call.arguments.as_bytes()),
        };
        // The lenient parser has limits on depth and on the number of values, and what passes them is not sent back.
        if checked.is_err()
            && !(Json::parse(&call.arguments).is_some() && is_valid_object(&call.arguments))
        {
            call.arguments = "{}".to_owned();
        }
        let is_write = self
            .named(&call.name)
            .is_some_and(|tool| tool.access == Access::Write);
        CheckedCall {
            is_write,
            id: call.id.clone(),
            fingerprint: fingerprint(name.as_bytes()) ^ of_arguments,
            name,
            is_repaired,
            more_writes_follow: false,
            checked,
        }
    }
}

fn read_arguments(tool: &Tool, sent: &str) -> Result<(Arguments, Option<String>)> {
    Arguments::read(tool, sent).map_err(|Error { mut message, .. }| {
        // Behind the finder, the model may have seen only the tool's name.
        if tool.access == Access::External {
            message += &format!(". Its arguments: {}", tool.parameters_schema());
        }
        Error::new(Kind::BadCall, message)
    })
}

impl CheckedCall {
    pub fn is_runnable(&self) -> bool {
        self.checked.is_ok()
    }

    /// `None` if it cannot run.
    pub fn access(&self) -> Option<Access> {
        self.checked.as_ref().ok().map(|(tool, _)| tool.access)
    }

    fn path(&self) -> Option<&str> {
        let (tool, arguments) = self.checked.as_ref().ok()?;
        // An external tool's path may be on another machine.
        Some(arguments.text("path"))
            .filter(|path| !path.is_empty() && tool.access != Access::External)
    }

    /// What it is about, such as a path. Empty if it cannot run.
    pub fn subject(&self) -> &str {
        match &self.checked {
            Ok((tool, arguments)) => arguments.subject(tool),
            Err(_) => "",
        }
    }
}

impl ToolContext {
    /// Only Ctrl-C is an error here. Whatever else goes wrong is a result, which the model can act on.
    pub fn dispatch(&mut self, call: CheckedCall) -> Result<ToolResult> {
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        let name = call.name.as_str();
        let (id, subject, access) = (call.id.as_str(), call.subject(), call.access());
        self.front.event(&Event::ToolCall {
            name,
            subject,
            id,
            access,
            path: call.path(),
        });
        // A call that Ctrl-C stopped may have left these.
        (self.outcome, self.keeps_result) = (None, false);
        self.images.clear();
        let is_captured = matches!(access, Some(Access::Command | Access::External));
        let earlier = is_captured.then(|| self.workspace.draft.changes.clone());
        let start = self.hooks.are_in_use().then(|| self.workspace.fork());

        let mut path = None;
        let outcome = call.checked.and_then(|(tool, mut arguments)| {
            self.before_tool(&tool, &arguments)?;
            self.restore_secrets(&tool, &mut arguments)?;
            path = Some(arguments.text("path").to_owned());
            self.ask_and_run(&tool, &arguments)
        });
        self.workspace.deliver_notices(self.front);
        if let Some(earlier) = &earlier {
            self.tell_of_changes_since(earlier);
        }
        let (text, error) = match outcome {
            Ok(output) => (output, None),
            Err(_) if os::interrupted() => return Err(Error::interrupted()),
            Err(error) => (error.message, Some(error.kind)),
        };
        let blanked = redact::text(&text);
        // A stand-in may be longer than its secret, and that must not cost a file that was read whole its middle.
        let growth = redact::bytes_in_stand_ins(&blanked).min(2 * self.budget.bytes);
        let mut text = self.allowance(growth).ends(&blanked);
        let in_brief = self.outcome.take().filter(|_| error.is_none());
        let in_brief = in_brief.unwrap_or_else(|| outcome::from_result(name, &text, error));
        if let Some(start) = &start {
            text += &self.after_tool(start, call.more_writes_follow)?;
        }
        let has_warning = !self.warnings.is_empty();
        for warning in self.warnings.drain(..) {
            text = format!("{}\n{}", text.trim_end(), redact::text(warning));
        }
        self.front.event(&Event::ToolResult {
            name,
            error: error.map(|_| text.as_str()),
            id,
            outcome: &in_brief,
            text: &text,
        });
        for notice in self.hooks.notices.drain(..) {
            self.front.notice(&notice);
        }
        Ok(ToolResult {
            text,
            has_warning,
            fails_check: std::mem::take(&mut self.hooks.has_found_fault),
            error,
            is_write: call.is_write,
            path,
        })
    }

    /// The model writes the stand-ins that it was shown. Only the tools for files get the secrets themselves: a command
    /// or a URL could carry one away.
    fn restore_secrets(&self, tool: &Tool, arguments: &mut Arguments) -> Result<()> {
        let path = arguments.text("path").to_owned();
        // If the path is of no use, the tool will say so.
        let current_text = || {
            let file = self
                .workspace
                .resolve(&path)
                .and_then(|path| self.workspace.read(&path));
            file.ok()
                .flatten()
                .map_or(String::new(), |file| File::text(&file).to_string())
        };
        for text in arguments.texts_mut() {
            if let Some(mangled) = redact::first_mangled(text)
                && !current_text().contains(mangled)
            {
                fail!(
                    "{mangled} is not a whole stand-in, so nothing was done. Copy it exactly, with its brackets"
                );
            }
            let Some(place) = redact::first_stand_in(text) else {
                continue;
            };
            if !matches!(tool.access, Access::Read | Access::Write) {
                fail!(
                    "{} stands for a secret, which {} cannot be given, so nothing was done. The file tools take it",
                    &text[place],
                    tool.name
                );
            }
            *text = redact::restore(text, &current_text())?;
        }
        Ok(())
    }

    /// Writes and commands are confirmed further in, by `change` and by the shell, which have a diff or a command line
    /// to show. kodr's own writes and the test pass there too.
    fn ask_and_run(&mut self, tool: &Tool, arguments: &Arguments) -> Result<String> {
        // Even a request that only reads can carry the user's code out.
        if tool.access == Access::Network {
            let call = format!("{} {}", tool.name, arguments.subject(tool));
            self.confirm(&Question::Call { call: &call })?;
        }
        (tool.run)(self, arguments)
    }

    /// A tool keeps within the budget by itself, so that it can say how to get the rest. This is the net under that,
    /// with space for such a note.
    fn allowance(&self, growth: usize) -> Budget {
        Budget {
            bytes: self.budget.bytes + 1024 + growth,
            tokens: self.budget.tokens + 100 + growth,
        }
    }
}
