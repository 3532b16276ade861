//! What git knows about the files, read from its folder with no git binary. Nothing here writes or runs anything.

mod config;
mod ignored;
mod index;

pub use ignored::GitIgnore;

use crate::text::{decode, read_bounded};
use config::Config;
use index::Index;
use std::cell::OnceCell;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Of an ignore file, or one of git's files of settings.
pub const MAX_SETTINGS_BYTES: usize = 16 << 20;

pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// This work tree's own folder, with its index.
    git_folder: PathBuf,
    /// What linked work trees share: the objects, the settings and info/exclude.
    common_folder: PathBuf,
    config: Config,
    /// Read only when it matters, since in a large repository it is megabytes.
    index: OnceCell<Result<Index, String>>,
}

/// The top of the work tree that `folder` is in.
pub fn top_of(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
}

impl Repository {
    /// `top` has a .git, which in a linked work tree or a submodule is a file that says where the folder is.
    pub fn open(top: &Path) -> Repository {
        let dot_git = top.join(".git");
        let git_folder = pointer(&dot_git, "gitdir:").unwrap_or(dot_git);
        let common_folder =
            pointer(&git_folder.join("commondir"), "").unwrap_or_else(|| git_folder.clone());
        Repository {
            top: top.to_owned(),
            config: Config::read(&git_folder, &common_folder),
            git_folder,
            common_folder,
            index: OnceCell::new(),
        }
    }

    /// The user's own ignore file.
    pub fn global_ignore_file(&self) -> Option<PathBuf> {
        self.config
            .excludes_file
            .as_ref()
            .map(|path| self.top.join(path))
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.common_folder.join("info/exclude")
    }

    pub fn objects_folder(&self) -> PathBuf {
        self.common_folder.join("objects")
    }

    pub fn ignores_case(&self) -> bool {
        self.config.ignores_case
    }

    /// Whether git tracks `path`, which is from the top, or anything in it. The error is a notice for the user.
    pub fn tracks(&self, path: &str) -> Result<bool, &str> {
        let index = self.index.get_or_init(|| {
            let file = self.git_folder.join("index");
            Index::read(&file, self.config.hash_bytes).map_err(|reason| {
                format!(
                    "cannot read git's index {}: {reason}. So files that git tracks in spite of an ignore rule are \
                     left out, and a rehearsal hides tracked secret files too",
                    file.display()
                )
            })
        });
        match index {
            Ok(index) => Ok(index.has(path)),
            Err(notice) => Err(notice),
        }
    }
}

/// The path that the file `at` holds after `label`.
fn pointer(at: &Path, label: &str) -> Option<PathBuf> {
    let contents = read_settings(at).ok()??;
    let path = at
        .parent()?
        .join(decode(&contents).strip_prefix(label)?.trim());
    fs::canonicalize(path).ok()
}

/// `None` if there is no regular file: people switch one off by naming /dev/null, and a FIFO would block.
pub fn read_settings(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => {}
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Err(error);
        }
        _ => return Ok(None),
    }
    match read_bounded(fs::File::open(path)?, MAX_SETTINGS_BYTES)? {
        Some(contents) => Ok(Some(contents)),
        None => Err(io::Error::other(format!(
            "it is over the limit of {} MiB",
            MAX_SETTINGS_BYTES >> 20
        ))),
    }
}
