//! Tools as values, and the set of them that one agent has. A tool that is found at run time is the same kind of value
//! as a built-in one, so it takes the same path through the dispatch.

use super::arguments::{Arguments, Parameter, goes_by};
use super::{Access, ToolContext};
use crate::error::{Error, Kind, Result};
use crate::text::brief;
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
}

impl ToolSet {
    /// The built-in tools, of which those with the `allowed` kinds of access are offered.
    pub fn new(allowed: &[Access]) -> ToolSet {
        let mut set = ToolSet {
            known: Vec::new(),
            allowed: allowed.to_vec(),
        };
        for tool in super::built_in() {
            set.register(tool);
        }
        set
    }

    pub fn register(&mut self, tool: Tool) {
        self.known.push(Rc::new(tool));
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

    /// For a call that came without a name: the tool, if no other would take these arguments.
    pub fn only_one_taking(&self, arguments: &str) -> Option<&Rc<Tool>> {
        let mut taking = self
            .offered()
            .filter(|tool| Arguments::read(tool, arguments).is_ok());
        let first = taking.next()?;
        taking.next().is_none().then_some(first)
    }

    /// The offered tool with exactly this name, or an error that lists them.
    pub fn find(&self, name: &str) -> Result<Rc<Tool>> {
        if let Some(tool) = self.offered().find(|tool| tool.name == name) {
            return Ok(tool.clone());
        }
        let names: Vec<&str> = self.offered().map(|tool| &*tool.name).collect();
        let message = format!(
            "there is no tool {} in this run. The tools are {}",
            brief(name, 60),
            names.join(", ")
        );
        Err(Error::new(Kind::BadCall, message))
    }

    /// The request's `tools` array. `None` if nothing is offered, since servers refuse an empty one.
    pub fn schemas(&self) -> Option<String> {
        let schemas: Vec<Schema> = self.offered().map(|tool| Schema::of(tool)).collect();
        (!schemas.is_empty()).then(|| crate::text::to_json(&schemas))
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

#[derive(Serialize)]
struct Property {
    r#type: &'static str,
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
        (
            &parameter.name,
            Property {
                r#type: parameter.kind.name(),
            },
        )
    });
    serializer.collect_map(properties)
}
