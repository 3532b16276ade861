//! What a file is, apart from its contents and its mode: its owner, its group and its extended attributes, which on
//! Linux include its ACL. A file that is replaced or restored gets these back.

use crate::os::files;
use serde::{Deserialize, Serialize};
use std::ffi::CString;
use std::fs;
use std::os::unix::fs::{MetadataExt, fchown};

/// Attributes that vouch for the old contents, or that are an overlay's own notes. No new contents may have them.
const NEVER_COPIED: [&str; 5] = [
    "security.capability",
    "security.ima",
    "security.evm",
    "user.overlay.",
    "trusted.overlay.",
];
/// Attributes that grant something. A saved draft, which may be a stranger's, cannot set them.
const PRIVILEGED: [&str; 2] = ["security.", "trusted."];

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Identity {
    /// User and group. `None` for a file that has never been on the disk.
    pub owner: Option<(u32, u32)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attributes: Vec<(CString, Vec<u8>)>,
}

impl Identity {
    pub fn of(file: &fs::File, metadata: &fs::Metadata) -> Identity {
        let mut attributes = Vec::new();
        for name in files::attribute_names(file) {
            if !starts_with_any(&name, &NEVER_COPIED)
                && let Ok(value) = files::attribute(file, &name)
            {
                attributes.push((name, value));
            }
        }
        Identity {
            owner: Some((metadata.uid(), metadata.gid())),
            attributes,
        }
    }

    pub fn without_privileges(mut self) -> Identity {
        self.attributes
            .retain(|(name, _)| !starts_with_any(name, &PRIVILEGED));
        self
    }

    /// Gives `file` as much of this as the user may. Returns whether that was all.
    pub fn give_to(&self, file: &fs::File) -> bool {
        let Some((user, group)) = self.owner else {
            return true;
        };
        // Only root may give a file away, but anyone may choose among their own groups.
        let mut is_whole = fchown(file, Some(user), Some(group)).is_ok();
        if !is_whole {
            let _ = fchown(file, None, Some(group));
        }
        // A new file inherits its folder's default ACL, which the old one may not have had.
        for name in files::attribute_names(file) {
            if !starts_with_any(&name, &PRIVILEGED) {
                let _ = files::remove_attribute(file, &name);
            }
        }
        for (name, value) in &self.attributes {
            is_whole &= files::set_attribute(file, name, value).is_ok();
        }
        is_whole
    }
}

fn starts_with_any(name: &CString, prefixes: &[&str]) -> bool {
    prefixes
        .iter()
        .any(|prefix| name.as_bytes().starts_with(prefix.as_bytes()))
}
