//! What is mounted where, and with which options.

use crate::error::{Cannot, Result};
use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: &str = "/proc/self/mountinfo";
/// How the kernel writes the characters that would break its table. The backslash must come last.
const ESCAPES: [(&str, &str); 4] = [
    ("\\040", " "),
    ("\\011", "\t"),
    ("\\012", "\n"),
    ("\\134", "\\"),
];

pub struct MountTable {
    mounts: Vec<Mount>,
}

struct Mount {
    point: PathBuf,
    /// With commas between them.
    options: String,
}

impl MountTable {
    pub fn read() -> Result<MountTable> {
        let table = fs::read(SOURCE).cannot("read", SOURCE)?;
        let mut mounts = Vec::new();
        for line in String::from_utf8_lossy(&table).lines() {
            let mut fields = line.split(' ').skip(4);
            if let (Some(point), Some(options)) = (fields.next(), fields.next()) {
                let mut point = point.to_owned();
                for (escape, character) in ESCAPES {
                    point = point.replace(escape, character);
                }
                mounts.push(Mount {
                    point: point.into(),
                    options: options.to_owned(),
                });
            }
        }
        Ok(MountTable { mounts })
    }

    pub fn is_mount_point(&self, folder: &Path) -> bool {
        self.mounts.iter().any(|mount| mount.point == folder)
    }

    pub fn first_below(&self, folder: &Path) -> Option<&Path> {
        let mut points = self.mounts.iter().map(|mount| mount.point.as_path());
        points.find(|point| *point != folder && point.starts_with(folder))
    }

    /// Whether the mount that holds `path` has this option. Of two mounts at one point, the later covers the earlier.
    pub fn has_option(&self, path: &Path, option: &str) -> bool {
        let above = self
            .mounts
            .iter()
            .filter(|mount| path.starts_with(&mount.point));
        let holder = above.max_by_key(|mount| mount.point.as_os_str().len());
        holder.is_some_and(|mount| mount.options.split(',').any(|other| other == option))
    }
}
