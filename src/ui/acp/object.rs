//! JSON text, written a field at a time. The protocol has dozens of small shapes, and a type for each would be longer
//! to read and far larger in the binary.

use crate::text::to_json;
use std::fmt::{self, Display};

/// The fields so far, each after a comma.
#[derive(Default)]
pub struct Object(String);

pub fn object() -> Object {
    Object::default()
}

impl Object {
    pub fn text(self, name: &str, value: &str) -> Object {
        self.with(name, &to_json(&value))
    }

    /// For a value that prints as JSON: a number, a boolean or another object.
    pub fn with(mut self, name: &str, value: &dyn Display) -> Object {
        self.0 += &format!(",\"{name}\":{value}");
        self
    }

    pub fn list(self, name: &str, items: &[Object]) -> Object {
        let items: Vec<String> = items.iter().map(Object::to_string).collect();
        self.with(name, &format_args!("[{}]", items.join(",")))
    }

    /// Adds the fields of `other`.
    pub fn and(mut self, other: &Object) -> Object {
        self.0 += &other.0;
        self
    }
}

impl Display for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{{{}}}", self.0.trim_start_matches(','))
    }
}
