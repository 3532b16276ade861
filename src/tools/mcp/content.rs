//! A tool's result, as the model is given it. What a model cannot take is named, so that nothing vanishes unsaid.

use crate::message::Image;
use crate::tools::ToolContext;
use serde_json::Value;

pub fn read(result: &Value, context: &mut ToolContext) -> String {
    let parts = match &result["content"] {
        Value::Array(parts) => parts.as_slice(),
        Value::Null if result["structuredContent"].is_null() && !is_blank(result) => {
            return result.to_string();
        }
        Value::Null => &[],
        only => std::slice::from_ref(only),
    };
    let mut texts: Vec<String> = parts.iter().map(|part| read_part(part, context)).collect();
    // Beside a text, it only says the same again.
    let has_text = parts
        .iter()
        .any(|part| part["text"].as_str().is_some_and(|text| !text.is_empty()));
    if !has_text && !result["structuredContent"].is_null() {
        texts.push(result["structuredContent"].to_string());
    }
    match texts.join("\n") {
        text if text.trim().is_empty() => "[The tool returned nothing.]".to_owned(),
        text => text,
    }
}

/// Any other result without content has a shape of the server's own, and is passed on as it is.
fn is_blank(result: &Value) -> bool {
    result.is_null() || result.as_object().is_some_and(|fields| fields.is_empty())
}

fn read_part(part: &Value, context: &mut ToolContext) -> String {
    let resource = &part["resource"];
    match field(part, "type") {
        "text" => field(part, "text").to_owned(),
        "resource_link" => format!(
            "[{}]({}) {}",
            field(part, "name"),
            field(part, "uri"),
            field(part, "description")
        ),
        "resource" if resource["text"].is_string() => {
            format!("{}:\n{}", field(resource, "uri"), field(resource, "text"))
        }
        "resource" if field(resource, "mimeType").starts_with("image/") => {
            show_image(field(resource, "blob"), context)
        }
        "resource" => format!("[Left out: {}, which is not text.]", field(resource, "uri")),
        "image" => show_image(field(part, "data"), context),
        "audio" => format!("[Left out: audio of type {}.]", field(part, "mimeType")),
        _ => part.to_string(),
    }
}

/// The tool has acted by now, so an image that cannot be shown must not make its call look failed.
fn show_image(base64: &str, context: &mut ToolContext) -> String {
    let shown =
        Image::from_base64("the tool's image", base64).and_then(|image| context.show_image(image));
    shown.unwrap_or_else(|error| format!("[Left out: {error}]"))
}

/// Empty if it was left out.
fn field<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or("")
}
