//! Files as one JSON object in a reply: `{"files": [{"path", "content"}], "answer"}`.

use crate::tools::json::{self, Json};

pub struct FilesObject {
    /// Each is the arguments of a `write_file` call.
    pub files: Vec<Json>,
    pub answer: String,
}

/// Whether `text` starts with such an object.
pub fn starts_object(text: &str) -> bool {
    first_key(text).is_some_and(|key| key.starts_with("files") || key.starts_with("answer"))
}

/// Whether the reply sets out to be such an object, bare or in a fence.
pub fn is_attempted(reply: &str) -> bool {
    starts_object(
        reply
            .trim_start()
            .trim_start_matches("```json")
            .trim_start(),
    )
}

/// What follows the opening quote of an object's first key.
fn first_key(text: &str) -> Option<&str> {
    text.strip_prefix('{')?
        .trim_start()
        .strip_prefix(['"', '\''])
}

/// Alone, in a fence or in prose. `None` if one is cut short, or if there are two and either could be meant.
pub fn read(mut rest: &str) -> Option<FilesObject> {
    let mut found: Vec<Json> = Vec::new();
    while let Some(brace) = rest.find('{') {
        rest = &rest[brace..];
        // Any other brace is prose or code.
        let Some(key) = first_key(rest).filter(|key| key.starts_with(char::is_alphabetic)) else {
            rest = &rest[1..];
            continue;
        };
        match json::read(&mut rest) {
            Some(object) if object.get(&["files"]).is_some() => found.push(object),
            None if key.starts_with("files") => return None,
            _ => {}
        }
    }
    // A model may quote the format before or after it uses it.
    found.retain(|object| !object.encoded().contains(r#""path":"...""#));
    found.dedup();
    let [object] = &found[..] else {
        return None;
    };
    let Json::List(files) = object.get(&["files"])? else {
        return None;
    };
    // A package.json in a fence has "files" too, as a list of names.
    let is_file = |file: &Json| matches!(file, Json::Map(_));
    let Json::Map(fields) = object else {
        return None;
    };
    if !files.iter().all(is_file) || (files.is_empty() && fields.len() > 2) {
        return None;
    }
    let answer = object.get(&["answer"]).and_then(Json::text).unwrap_or("");
    Some(FilesObject {
        files: files.clone(),
        answer: answer.trim().to_owned(),
    })
}
