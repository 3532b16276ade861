//! Tools as values, and the set of them that one agent has. A tool that is found at run time is the same kind of value
//! as a built-in one, so it takes the same path through the dispatch.

use super::arguments::{Arguments, Parameter, goes_by};
use super::json::Json;
use super::{Access, ToolContext};
use crate::error::{Error, Kind, Result};
use crate::text::{brief, to_json};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::rc::Rc;

/// Returns the result for the model. An error goes to the model too.
pub type Run = Box<dyn Fn(&mut ToolContext, &Arguments) -> Result<String>>;

pub struct Tool {
    pub name: Cow<'static, str>,
    /// Names that models learned from other agents. They match in any case and with any punctuation.
    pub aliases: &'static [&'static str],
    pub description: Cow<'static, str>,
    /// The first is shown to the user as what the call is about.
    pub parameters: Vec<Parameter>,
    pub access: Access,
    pub run: Run,
}

#[derive(Clone)]
pub struct ToolSet {
    /// Also those that are not offered, so that a call to one is answered and not taken for prose.
    known: Vec<Rc<Tool>>,
    allowed: Vec<Access>,
    /// It is sent in place of the other external tools, when those would cost too much.
    finder: Option<Rc<Tool>>,
}

impl ToolSet {
    /// The built-in tools, of which those with the `allowed` kinds of access are offered.
    pub fn new(allowed: &[Access]) -> ToolSet {
        let mut set = ToolSet {
            known: Vec::new(),
            allowed: allowed.to_vec(),
            finder: None,
        };
        for tool in super::built_in() {
            set.register(tool);
        }
        set
    }

    /// It takes the place of an earlier tool of the same name, since servers refuse a request that has both.
    pub fn register(&mut self, tool: impl Into<Rc<Tool>>) {
        let tool = tool.into();
        self.known.retain(|earlier| earlier.name != tool.name);
        self.known.push(tool);
    }

    /// Their names must be new and distinct: there may be thousands, too many to compare each with every other.
    /// A call to `finder` that has a `tool` and `arguments` is a call to that tool.
    pub fn register_external(
        &mut self,
        tools: &mut dyn Iterator<Item = &Rc<Tool>>,
        finder: Option<Rc<Tool>>,
    ) {
        self.known.extend(tools.cloned().chain(finder.clone()));
        self.finder = finder;
    }

    fn is_finder(&self, tool: &Tool) -> bool {
        self.finder
            .as_ref()
            .is_some_and(|own| own.name == tool.name)
    }

    /// The tool that a call to the finder is meant for, and the arguments for it.
    pub(super) fn forwarded(
        &self,
        tool: &Tool,
        arguments: &Arguments,
    ) -> Option<(Rc<Tool>, String)> {
        let inner = arguments
            .get("arguments")
            .filter(|_| self.is_finder(tool))?;
        let meant = self.external(arguments.text("tool"))?;
        (!self.is_finder(meant)).then(|| (meant.clone(), inner.encoded()))
    }

    /// The external tool that goes by `name`. Models also leave its server out, or put `mcp__` before it.
    pub fn external(&self, name: &str) -> Option<&Rc<Tool>> {
        let is_external = |tool: &&Rc<Tool>| tool.access == Access::External;
        let named = self
            .named(name)
            .or_else(|| self.named(name.strip_prefix("mcp__")?));
        named.filter(is_external).or_else(|| {
            let is_own_part = |(_, own): (&str, &str)| goes_by(name, own, &[]);
            let externals = self.known.iter().filter(is_external);
            only(&mut externals.filter(|tool| tool.name.split_once("__").is_some_and(is_own_part)))
        })
    }

    pub fn has_external(&self) -> bool {
        self.offered().any(|tool| tool.access == Access::External)
    }

    /// The tool that goes by `name`, offered or not. A tool's own name comes before another's alias.
    pub fn named(&self, name: &str) -> Option<&Rc<Tool>> {
        let by_own_name = self.known.iter().find(|tool| tool.name == name);
        by_own_name.or_else(|| {
            self.known
                .iter()
                .find(|tool| goes_by(name, &tool.name, tool.aliases))
        })
    }

    fn offered(&self) -> impl Iterator<Item = &Rc<Tool>> {
        self.known
            .iter()
            .filter(|tool| self.allowed.contains(&tool.access))
    }

    /// Those of the offered tools whose schemas are sent.
    fn listed(&self) -> impl Iterator<Item = &Rc<Tool>> {
        self.offered().filter(|tool| {
            tool.access != Access::External || self.finder.is_none() || self.is_finder(tool)
        })
    }

    /// For a call that came without a name: the tool, if no other would take these arguments. An external tool takes
    /// nearly any, and acts for real, so it is never guessed.
    pub fn only_one_taking(&self, arguments: &str) -> Option<&Rc<Tool>> {
        only(&mut self.offered().filter(|tool| {
            tool.access != Access::External && Arguments::read(tool, arguments).is_ok()
        }))
    }

    /// The offered tool with exactly this name, or an error that lists them.
    pub fn find(&self, name: &str) -> Result<Rc<Tool>> {
        if let Some(tool) = self.offered().find(|tool| tool.name == name) {
            return Ok(tool.clone());
        }
        let names: Vec<&str> = self.listed().map(|tool| &*tool.name).collect();
        let message = format!(
            "there is no tool {} in this run. The tools are {}",
            brief(name, 60),
            names.join(", ")
        );
        Err(Error::new(Kind::BadCall, message))
    }

    /// The request's `tools` array. `None` if nothing is offered, since servers refuse an empty one.
    pub fn schemas(&self) -> Option<String> {
        schemas_of(&mut self.listed())
    }

    /// The same, for a model that changes files by writing plain code.
    pub fn external_schemas(&self) -> Option<String> {
        schemas_of(&mut self.listed().filter(|tool| tool.access == Access::External))
    }
}

fn only<'a>(tools: &mut dyn Iterator<Item = &'a Rc<Tool>>) -> Option<&'a Rc<Tool>> {
    let first = tools.next()?;
    tools.next().is_none().then_some(first)
}

pub(super) fn schemas_of(tools: &mut dyn Iterator<Item = &Rc<Tool>>) -> Option<String> {
    let schemas: Vec<Schema> = tools.map(|tool| Schema::of(tool)).collect();
    (!schemas.is_empty()).then(|| to_json(&schemas))
}

impl Tool {
    /// The JSON schema of its arguments.
    pub fn parameters_schema(&self) -> String {
        to_json(&Schema::of(self).function.parameters)
    }
}

/// The fields are sent in the order of their declaration, which is the order that models were trained on.
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Schema<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: Object<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "object")]
struct Object<'a> {
    #[serde(serialize_with = "in_declared_order")]
    properties: &'a [Parameter],
    required: Vec<&'a str>,
}

impl Schema<'_> {
    fn of(tool: &Tool) -> Schema<'_> {
        let required = tool
            .parameters
            .iter()
            .filter(|parameter| parameter.required);
        let parameters = Object {
            properties: &tool.parameters,
            required: required.map(|parameter| &*parameter.name).collect(),
        };
        Schema {
            function: Function {
                name: &tool.name,
                description: &tool.description,
                parameters,
            },
        }
    }
}

/// Servers make a model write arguments in the schema's order, and old_string must come before new_string.
fn in_declared_order<S: Serializer>(
    parameters: &[Parameter],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    let listed = parameters.iter().filter(|parameter| !parameter.is_hidden);
    let properties = listed.map(|parameter| {
        let plain = || {
            Json::Map(vec![(
                "type".into(),
                Json::Text(parameter.kind.name().into()),
            )])
        };
        (
            &parameter.name,
            parameter.schema.clone().unwrap_or_else(plain),
        )
    });
    serializer.collect_map(properties)
}
