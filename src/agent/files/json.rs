//! Files as one JSON object in a reply: `{"files": [{"path", "content"}], "answer"}`.

use crate::tools::json::{self, Json};

pub struct FilesObject {
    /// Each is the arguments of a `write_file` call.
    pub files: Vec<Json>,
    pub answer: String,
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
    let answer = object.get(&["answer"]).and_then(Json::text).unwrap_or("");
    Some(FilesObject {
        files: files.clone(),
        answer: answer.trim().to_owned(),
    })
}
