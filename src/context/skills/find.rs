//! Finding skills. A project's are a stranger's word: they are read as a tool would read them, confined to the
//! repository and hidden by .kodrignore, and only so many of them, and so much of each.

use super::front_matter;
use crate::context::read::regular_file;
use crate::error::{Cannot, Result};
use crate::settings::variable;
use crate::text::{brief, decode, looks_binary, nearest, some_of};
use crate::tools::skill_files::{SKILL_FILE, Skill};
use crate::workspace::Workspace;
use crate::{fail, misuse, sort};
use std::fs;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];
/// In one of those folders.
const MAX_SKILLS: usize = 200;
const MAX_FRONT_MATTER_BYTES: usize = 16 << 10;
const MAX_SKILL_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 64;

/// A folder that may hold skills.
struct Shelf {
    /// The workspace's root, the top of its repository, or the home folder.
    base: PathBuf,
    folder: &'static str,
    is_users: bool,
}

/// Those that exist, nearest first.
fn shelves(workspace: &Workspace) -> Vec<Shelf> {
    let home = variable("HOME")
        .map(PathBuf::from)
        .filter(|home| home.is_absolute());
    let mut bases = vec![workspace.root.as_path(), workspace.top()];
    bases.extend(home.as_deref());
    bases.dedup();
    let mut shelves = Vec::new();
    for base in bases {
        for folder in FOLDERS {
            if base.join(folder).is_dir() {
                shelves.push(Shelf {
                    base: base.to_owned(),
                    folder,
                    is_users: Some(base) == home.as_deref(),
                });
            }
        }
    }
    shelves
}

/// Of two skills with one name, the nearer counts. What is left out becomes a notice of the `workspace`.
pub fn all(workspace: &Workspace) -> Vec<Skill> {
    let mut skills: Vec<Skill> = Vec::new();
    let mut left_out = Vec::new();
    let real_path = |skill: &Skill| workspace.root.join(skill.path()).canonicalize().ok();
    for shelf in shelves(workspace) {
        for name in shelf.names(workspace) {
            let skill = match shelf.read(&name, workspace) {
                Ok(Some(skill)) => skill,
                Ok(None) => continue,
                Err(error) => {
                    left_out.push(format!("{} ({error})", brief(&name, MAX_NAME_BYTES)));
                    continue;
                }
            };
            match skills.iter().find(|other| other.name == skill.name) {
                None => skills.push(skill),
                // One folder is often a link to the other, or a copy of it.
                Some(other)
                    if other.is_users == skill.is_users
                        || real_path(other) == real_path(&skill) => {}
                Some(other) => left_out.push(format!(
                    "your own {} ({} has its name)",
                    skill.name, other.folder
                )),
            }
        }
    }
    if !left_out.is_empty() {
        sort::ascending(&mut left_out);
        left_out.dedup();
        workspace.notify(format!("these skills are left out: {}", some_of(&left_out)));
    }
    skills
}

/// The skill that the user asks for, by its name or its folder's. It is found past the limit on their number too.
/// Fails for one that is there and cannot be used.
pub fn look_up(root: &Path, name: &str) -> Result<Option<Skill>> {
    let workspace = Workspace::new(root);
    if let Some(skill) = all(&workspace).into_iter().find(|skill| skill.name == name) {
        return Ok(Some(skill));
    }
    for shelf in shelves(&workspace).iter().filter(|_| !name.contains('/')) {
        match shelf.read(name, &workspace) {
            Ok(None) => {}
            Err(error) => misuse!("the skill {name} cannot be used: {error}"),
            found => return found,
        }
    }
    Ok(None)
}

/// The same, and it must exist.
pub fn named(root: &Path, name: &str) -> Result<Skill> {
    if let Some(skill) = look_up(root, name)? {
        return Ok(skill);
    }
    let skills = all(&Workspace::new(root));
    match nearest(name, skills.iter().map(|skill| skill.name.as_str())) {
        Some(meant) => misuse!("there is no skill {name}; did you mean {meant}?"),
        None if skills.is_empty() => {
            misuse!(
                "there is no skill {name}; write it in {}/{name}/{SKILL_FILE}",
                FOLDERS[0]
            )
        }
        None => misuse!(
            "there is no skill {name}; the skills are {}",
            some_of(skills.iter().map(|skill| &skill.name))
        ),
    }
}

/// Its text after the front matter, not yet blanked.
pub fn body(skill: &Skill, root: &Path) -> Result<String> {
    let text = read_start(skill, root, MAX_SKILL_BYTES)?;
    let body = front_matter::split(&text).map_or(&*text, |(_, body)| body);
    Ok(body.trim().replace("\r\n", "\n"))
}

fn read_start(skill: &Skill, root: &Path, limit: usize) -> Result<String> {
    let (workspace, path) = skill.locate(root, SKILL_FILE)?;
    let path = regular_file(&workspace, &path)?;
    let mut bytes = Vec::new();
    if workspace.read_start(&path, limit, &mut bytes)? > MAX_SKILL_BYTES as u64 {
        fail!("it is over the limit of {} MiB", MAX_SKILL_BYTES >> 20);
    }
    if looks_binary(&bytes) {
        fail!("it is binary; save it as UTF-8");
    }
    Ok(decode(&bytes).into_owned())
}

impl Shelf {
    /// Sorted, so that the same skills give the same prompt.
    fn names(&self, workspace: &Workspace) -> Vec<String> {
        let path = self.base.join(self.folder);
        let mut names = Vec::new();
        let list = |()| fs::read_dir(&path).cannot("read", path.display());
        match self.confine(self.folder).and_then(list) {
            Ok(entries) => names.extend(
                entries
                    .flatten()
                    .map(|entry| entry.file_name().to_string_lossy().into_owned()),
            ),
            Err(error) => workspace.notify(format!(
                "the skills in {} are left out: {error}",
                self.folder
            )),
        }
        sort::ascending(&mut names);
        if names.len() > MAX_SKILLS {
            workspace.notify(format!(
                "only the first {MAX_SKILLS} skills in {} are offered; --skill takes any",
                path.display()
            ));
            names.truncate(MAX_SKILLS);
        }
        names
    }

    /// Fails for a path of a project's that a tool could not reach from the top of that project.
    fn confine(&self, path: &str) -> Result<()> {
        if !self.is_users {
            Workspace::new(&self.base).resolve(path)?;
        }
        Ok(())
    }

    /// `None` if the folder `name` has no SKILL.md.
    fn read(&self, name: &str, workspace: &Workspace) -> Result<Option<Skill>> {
        let relative = format!("{}/{name}", self.folder);
        let absolute = self.base.join(&relative);
        if absolute.join(SKILL_FILE).symlink_metadata().is_err() {
            return Ok(None);
        }
        if name.contains(char::is_control) {
            fail!("its folder's name has a control character in it");
        }
        self.confine(&format!("{relative}/{SKILL_FILE}"))?;
        let is_inside = self.base == workspace.root && workspace.resolve(&relative).is_ok();
        let mut skill = Skill {
            name: name.to_owned(),
            description: String::new(),
            folder: if is_inside {
                relative
            } else {
                absolute.display().to_string()
            },
            is_users: self.is_users,
            is_for_model: true,
        };

        let start = read_start(&skill, &workspace.root, MAX_FRONT_MATTER_BYTES)?;
        let Some((fields, _)) = front_matter::split(&start) else {
            fail!(
                "it has no front matter between --- lines in its first {} KiB",
                MAX_FRONT_MATTER_BYTES >> 10
            );
        };
        skill.description = front_matter::value(fields, "description");
        if skill.description.is_empty() {
            fail!("it has no description");
        }
        skill.is_for_model =
            !front_matter::value(fields, "disable-model-invocation").eq_ignore_ascii_case("true");
        match front_matter::value(fields, "name") {
            own if own.is_empty() => {}
            own if own.len() <= MAX_NAME_BYTES && own.chars().all(is_part_of_name) => {
                skill.name = own
            }
            _ => workspace.notify(
                "a skill whose name is not one short word goes by its folder's name".to_owned(),
            ),
        }
        Ok(Some(skill))
    }
}

pub fn is_part_of_name(character: char) -> bool {
    character.is_alphanumeric() || "-_".contains(character)
}

/// Whether a path of the workspace belongs to a skill.
pub fn is_skills_file(path: &str) -> bool {
    FOLDERS.iter().any(|folder| {
        path.strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
    })
}
