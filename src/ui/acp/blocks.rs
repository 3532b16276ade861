//! Reading a prompt's blocks: text, links to files, embedded files and images.

use crate::error::Result;
use crate::message::{Image, base64};
use crate::misuse;
use crate::text::brief;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub struct Prompt {
    /// With each file's name where the user has mentioned it.
    pub text: String,
    pub files: Vec<Given>,
    /// The text starts as the user typed it, so it may be a command. A file's name, or what an editor adds, may not.
    pub is_typed: bool,
}

/// A file that comes with a prompt.
pub struct Given {
    /// For the model. A selection has its lines after the path, so it is not taken for the whole file.
    pub name: String,
    /// `None` for what is no file of this machine, such as a pasted image.
    pub path: Option<PathBuf>,
    /// `None` for a link, which kodr must read.
    pub bytes: Option<Vec<u8>>,
}

pub fn read(blocks: &Value, root: &Path) -> Result<Prompt> {
    let Some(blocks) = blocks.as_array() else {
        misuse!("\"prompt\" must be a list of blocks");
    };
    let (mut text, mut files) = (String::new(), Vec::new());
    let mut is_typed = match &blocks[..] {
        [only] => only["type"] == "text",
        _ => blocks.first().is_some_and(is_command),
    };
    for (index, block) in blocks.iter().enumerate() {
        // An editor may put its own rules before the user's first message. They then wait for the next one.
        if index > 0
            && index + 1 == blocks.len()
            && blocks[index - 1]["type"] == "text"
            && is_command(block)
        {
            is_typed = true;
            files.push(Given {
                name: "(from the editor)".to_owned(),
                path: None,
                bytes: Some(std::mem::take(&mut text).into()),
            });
        }
        let file = match field(block, "type")? {
            "text" => {
                join(&mut text, field(block, "text")?, "\n\n");
                continue;
            }
            "image" => {
                let name = format!("image {}", files.len() + 1);
                let image = Image::from_base64(&name, field(block, "data")?)?;
                files.push(Given {
                    name,
                    path: None,
                    bytes: Some(image.bytes.to_vec()),
                });
                continue;
            }
            "resource_link" => named_by(field(block, "uri")?, root),
            "resource" => embedded(&block["resource"], root)?,
            other => misuse!(
                "kodr takes text, files and images, and no block of type {}",
                brief(other, 40)
            ),
        };
        join(&mut text, &file.name, " ");
        // Any other link is only named. The model may fetch it, if it has that tool.
        if file.path.is_some() || file.bytes.is_some() {
            files.push(file);
        }
    }
    if text.trim().is_empty() {
        // An image alone still needs words, for the session's title and its replay.
        match files.first() {
            Some(image) => text = image.name.clone(),
            None => misuse!("the prompt is empty"),
        }
    }
    Ok(Prompt {
        text,
        files,
        is_typed,
    })
}

fn is_command(block: &Value) -> bool {
    block["text"]
        .as_str()
        .is_some_and(|text| text.starts_with('/'))
}

/// A text that the protocol requires.
pub fn field<'a>(object: &'a Value, name: &str) -> Result<&'a str> {
    match object[name].as_str() {
        Some(text) => Ok(text),
        None => misuse!("\"{name}\" is missing, or is not a string"),
    }
}

/// Editors cut a sentence at each mention, and leave its spaces with the pieces.
fn join(text: &mut String, more: &str, gap: &str) {
    let is_parted = text.is_empty()
        || text.ends_with(char::is_whitespace)
        || more.starts_with(|c: char| c.is_whitespace() || ",.:;?!)".contains(c));
    if !is_parted {
        *text += gap;
    }
    *text += more;
}

fn embedded(resource: &Value, root: &Path) -> Result<Given> {
    let mut file = named_by(field(resource, "uri")?, root);
    file.bytes = match resource["blob"].as_str() {
        Some(blob) => base64::decode(blob),
        None => Some(field(resource, "text")?.into()),
    };
    if file.bytes.is_none() {
        misuse!("{} is not valid base64", file.name);
    }
    Ok(file)
}

fn named_by(uri: &str, root: &Path) -> Given {
    let as_written = uri
        .strip_prefix("file://")
        .map(|rest| rest.strip_prefix("localhost").unwrap_or(rest));
    let Some(as_written) = as_written.or(uri.starts_with('/').then_some(uri)) else {
        return Given {
            name: brief(uri, 2000),
            path: None,
            bytes: None,
        };
    };
    // Some editors escape nothing, so a "%" or a "#" may be a part of the name.
    let (mut path, mut lines) = (root.join(as_written), "");
    if !path.exists() {
        let end = as_written.find(['?', '#']).unwrap_or(as_written.len());
        path = root.join(unescaped(&as_written[..end]));
        lines = &as_written[end..];
    }
    // The editor may know the workspace by a link to it.
    if let Some(inside) = path
        .ancestors()
        .find(|folder| folder.canonicalize().is_ok_and(|real| real == root))
        .and_then(|folder| path.strip_prefix(folder).ok())
    {
        path = root.join(inside);
    }
    let shown = path.strip_prefix(root).unwrap_or(&path).display();
    Given {
        name: format!("{shown}{lines}"),
        path: Some(path),
        bytes: None,
    }
}

fn unescaped(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes: Vec<u8> = parts.next().unwrap_or(text).into();
    for part in parts {
        match part.get(..2).map(|digits| u8::from_str_radix(digits, 16)) {
            Some(Ok(byte)) => bytes.extend([&[byte], &part.as_bytes()[2..]].concat()),
            _ => bytes.extend([b"%", part.as_bytes()].concat()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
