//! Path confinement. A resolved path is relative, has no link in it, lies inside the workspace, and passes through
//! nothing internal, secret or hidden by .kodrignore. Links are followed by hand, so that dangling ones and those in
//! the draft count too.

mod lookalike;

use super::kodrignore::{self, KodrIgnore};
use super::secret_files::is_secret;
use super::{Workspace, names};
use crate::error::Result;
use crate::fail;
use crate::text::brief;
use std::path::Path;

const MAX_PATH_BYTES: usize = 1000;
const MAX_NAME_BYTES: usize = 255;
const MAX_LINKS: usize = 40;

impl Workspace {
    /// The file that reading or writing `path` would reach. The root is "".
    pub fn resolve(&self, path: &str) -> Result<String> {
        self.follow(path, true)
    }

    /// Like `resolve`, but a link at the very end stands for itself, as it does for `rm`.
    pub fn resolve_entry(&self, path: &str) -> Result<String> {
        self.follow(path, false)
    }

    fn follow(&self, path: &str, follow_last: bool) -> Result<String> {
        if path.len() > MAX_PATH_BYTES || path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
            fail!(
                "{} is over the limit of {MAX_PATH_BYTES} bytes a path or {MAX_NAME_BYTES} a name",
                brief(path, 60)
            );
        }
        if path.contains(char::is_control) {
            fail!("the path {path:?} has a control character in it");
        }
        let mut resolved: Vec<String> = Vec::new();
        let mut remaining: Vec<String> = Vec::new();
        self.queue(path, path, &mut resolved, &mut remaining)?;
        let mut links = 0;
        while let Some(name) = remaining.pop() {
            if name == ".." {
                if resolved.pop().is_none() {
                    return Err(outside(path));
                }
                continue;
            }
            resolved.push(name);
            let so_far = resolved.join("/");
            self.refuse_by_name(path, &so_far, !remaining.is_empty())?;
            if (follow_last || !remaining.is_empty())
                && let Some(target) = self.link_target(&so_far)
            {
                links += 1;
                if links > MAX_LINKS {
                    fail!("{path} is a loop of links");
                }
                resolved.pop();
                self.queue(path, &target, &mut resolved, &mut remaining)?;
            }
        }
        let resolved = resolved.join("/");
        if KodrIgnore::between(self.top(), &self.root)
            .hides(&resolved, &|| self.is_folder(&resolved))
        {
            fail!("{path} is hidden by .kodrignore, so tools neither read nor write it");
        }
        Ok(resolved)
    }

    /// Judges the last name of `so_far`, which is on the way to `asked`.
    fn refuse_by_name(&self, asked: &str, so_far: &str, has_more: bool) -> Result<()> {
        let name = names::file_name(so_far);
        if names::is_internal(name) {
            fail!("{asked} is inside {name}, which tools neither read nor write");
        }
        if kodrignore::is_its_name(name) {
            fail!(
                "{asked} is the user's own list of hidden files, which tools neither read nor write"
            );
        }
        // With the home folder as the workspace, this file could choose the server and the mode of later runs.
        if self
            .root
            .join(so_far.to_lowercase())
            .ends_with("kodr/config.json")
        {
            fail!("{asked} is kodr's own configuration, which tools neither read nor write");
        }
        // Some names are secret only for a file, and the disk is asked only about those.
        if is_secret(so_far, false) && is_secret(so_far, has_more || self.is_folder(so_far)) {
            fail!("{asked} is a secret file, which tools neither read nor write");
        }
        Ok(())
    }

    /// Puts the names of `next` in front of those still to be resolved.
    fn queue(
        &self,
        asked: &str,
        next: &str,
        resolved: &mut Vec<String>,
        remaining: &mut Vec<String>,
    ) -> Result<()> {
        let mut relative = next;
        if next.starts_with('/') {
            relative = Path::new(next)
                .strip_prefix(&self.root)
                .ok()
                .and_then(Path::to_str)
                .ok_or_else(|| outside(asked))?;
            resolved.clear();
        }
        remaining.extend(
            relative
                .rsplit('/')
                .filter(|name| !["", "."].contains(name))
                .map(String::from),
        );
        Ok(())
    }

    fn link_target(&self, path: &str) -> Option<String> {
        match self.pending(path) {
            Some(change) => change
                .after
                .as_ref()
                .filter(|file| file.is_link())
                .map(|link| link.text().into_owned()),
            None => std::fs::read_link(self.root.join(path))
                .ok()
                .map(|target| target.to_string_lossy().into_owned()),
        }
    }
}

fn outside(path: &str) -> crate::error::Error {
    crate::error::Error::failed(format!(
        "{path} is outside the workspace; use a path relative to it"
    ))
}
