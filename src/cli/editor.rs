//! Writing a chat message in the user's own editor.

use super::text_file;
use crate::error::{Cannot, Result};
use crate::settings::variable;
use crate::{clock, fail, os, process};
use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;

pub fn write_message() -> Result<String> {
    let editor = variable("EDITOR")
        .or_else(|| variable("VISUAL"))
        .unwrap_or("vi".to_owned());
    let path = std::env::temp_dir().join(clock::unique_name("kodr-message") + ".md");
    let private_file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(&path);
    private_file.cannot("create", path.display())?;

    // Through a shell, since the variable may hold arguments, as in "code --wait". The path stays data.
    let mut command = process::trusted("/bin/sh");
    command
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(&path);
    let _terminal = os::TerminalMode::Usual.enter();
    let status = command.status().cannot("start", &editor)?;
    os::forget_ctrl_c(); // It was meant for the editor.

    // On an error the file stays, so that nothing typed is lost.
    if !status.success() {
        fail!(
            "{editor} failed ({status}); set EDITOR to your editor. Anything that it saved is in {}",
            path.display()
        );
    }
    let text = text_file(&path.to_string_lossy())?;
    let _ = fs::remove_file(&path);
    Ok(text)
}
