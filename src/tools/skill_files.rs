//! A skill as the tools know it: a folder that they may read even if it lies outside the workspace.
//! Such a folder is read as a workspace of its own, so no `..` or link leads from it to the rest of the home folder.

use super::ToolContext;
use crate::error::{Cannot, Result};
use crate::settings::with_home;
use crate::workspace::Workspace;
use crate::{fail, prompt};
use std::path::Path;

pub const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone)]
pub struct Skill {
    pub name: String,
    /// As it was written: not yet blanked, and of any length.
    pub description: String,
    /// As the model is told it. It is absolute if it lies outside the workspace.
    pub folder: String,
    /// It is from the home folder, and did not come with a clone.
    pub is_users: bool,
    /// Otherwise only the user can ask for it.
    pub is_for_model: bool,
}

impl Skill {
    pub fn path(&self) -> String {
        format!("{}/{SKILL_FILE}", self.folder)
    }

    /// What comes before its text, wherever that is sent.
    pub fn heading(&self) -> String {
        let heading = prompt!("skills/heading").replace("{name}", &self.name);
        heading.replace("{folder}", &self.folder) + "\n"
    }

    /// For one of its files: the workspace that confines it, and its path in that.
    pub fn locate(&self, root: &Path, file: &str) -> Result<(Workspace, String)> {
        let folder = Path::new(&self.folder);
        if folder.is_relative() {
            return Ok((Workspace::new(root), format!("{}/{file}", self.folder)));
        }
        let real = |path: &Path| path.canonicalize().cannot("read", path.display());
        // The user's own file may be a link to anywhere, such as a repository of dotfiles.
        if self.is_users && file == SKILL_FILE {
            let target = real(&folder.join(file))?;
            if let (Some(parent), Some(name)) = (target.parent(), target.file_name()) {
                return Ok((Workspace::new(parent), name.to_string_lossy().into_owned()));
            }
        }
        let folder = real(folder)?;
        if root.starts_with(&folder) {
            fail!("its folder is a link to one above the workspace");
        }
        Ok((Workspace::new(&folder), file.to_owned()))
    }
}

impl ToolContext {
    /// Calls `read` for `path`, which may lie in the folder of a skill.
    pub(super) fn reading_skills_too(
        &mut self,
        path: &str,
        read: &dyn Fn(&mut ToolContext, &str) -> Result<String>,
    ) -> Result<String> {
        let Some((skill, file)) = self.skill_with(path) else {
            return read(self, path);
        };
        self.keeps_result = file == SKILL_FILE;
        let is_inside = Path::new(&skill.folder).is_relative();
        let text = if is_inside {
            read(self, path)?
        } else {
            let (outside, path) = skill.locate(&self.workspace.root, &file)?;
            let own = std::mem::replace(&mut self.workspace, outside);
            let result = read(self, &path);
            self.workspace = own;
            result.map_err(|mut error| {
                error.message = format!("in the skill's folder {}: {error}", skill.folder);
                error
            })?
        };
        if is_inside && file != SKILL_FILE {
            return Ok(text);
        }
        // It says where the paths in the text start from.
        Ok(skill.heading() + &text)
    }

    /// The skill whose folder `path` starts with, and the rest of the path.
    fn skill_with(&self, path: &str) -> Option<(Skill, String)> {
        let path = self.workspace.root.join(with_home(path));
        self.skills.iter().find_map(|skill| {
            let rest = path
                .strip_prefix(self.workspace.root.join(&skill.folder))
                .ok()?;
            Some((skill.clone(), rest.to_str()?.to_owned()))
        })
    }
}
