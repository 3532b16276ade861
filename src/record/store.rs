//! The `.kodr` folder and the runs in it. It may have arrived with a clone, so no link in it is followed.

use super::summary::{FORMAT, Summary};
use crate::error::{Cannot, Result};
use crate::text::{decode, read_bounded};
use crate::workspace::disk;
use crate::workspace::draft::{Draft, State};
use crate::{clock, fail, misuse};
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

const TEST_FAILURE: &str = "test-failure.txt";

pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    /// Writes nothing.
    pub fn open(root: &Path) -> Result<Store> {
        let store = Store {
            folder: root.join(".kodr"),
        };
        for path in [store.folder.clone(), store.runs(), store.live()] {
            if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_dir()) {
                fail!(
                    "{} is a link or a file, and kodr keeps its runs only in a real folder; remove it",
                    path.display()
                );
            }
        }
        Ok(store)
    }

    pub fn create(root: &Path) -> Result<Store> {
        let store = Store::open(root)?;
        let prepare = || -> io::Result<()> {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(store.runs())?;
            fs::create_dir_all(store.live())?;
            if fs::metadata(&store.folder)?.permissions().mode() & 0o077 != 0 {
                fs::set_permissions(&store.folder, Permissions::from_mode(0o700))?;
            }
            match fs::File::create_new(store.folder.join(".gitignore")) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
                created => created?.write_all(b"*\n"),
            }
        };
        prepare().cannot("create", store.folder.display())?;
        Ok(store)
    }

    /// The workspace that the runs belong to.
    pub fn root(&self) -> &Path {
        self.folder
            .parent()
            .expect("the folder is the workspace's path and one more name")
    }

    fn runs(&self) -> PathBuf {
        self.folder.join("runs")
    }

    /// Holds an empty file for each run that has not ended, so that a new run need not look through all the old ones.
    pub(super) fn live(&self) -> PathBuf {
        self.folder.join("live")
    }

    pub fn run_folder(&self, id: &str) -> PathBuf {
        self.runs().join(id)
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<String> {
        let entries = fs::read_dir(self.runs()).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut ids: Vec<String> = folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        ids.sort_unstable();
        ids
    }

    /// Newest first. A run dated in the future was not made here, and must never pass for the last one.
    fn past_ids(&self) -> impl Iterator<Item = String> {
        let now = clock::stamp();
        self.ids()
            .into_iter()
            .rev()
            .filter(move |id| clock::is_stamp(id) && *id <= now)
    }

    /// `name` is an id or "last".
    pub fn find(&self, name: &str) -> Result<String> {
        self.find_where(name, |_| true)
    }

    pub fn find_where(&self, name: &str, may_be_last: impl Fn(&Path) -> bool) -> Result<String> {
        if name == "last" {
            return match self.past_ids().find(|id| may_be_last(&self.run_folder(id))) {
                Some(id) => Ok(id),
                None => fail!(
                    "there is no run in {} yet; start one with: kodr \"your task\"",
                    self.folder.display()
                ),
            };
        }
        if !self.ids().iter().any(|id| id == name) {
            misuse!("there is no run {name} in this workspace; `kodr prompt-history` lists them");
        }
        Ok(name.to_owned())
    }

    /// The run whose changes were written most recently and are still in place.
    pub fn last_applied(&self, is_eligible: &dyn Fn(&String) -> bool) -> Result<String> {
        let now = clock::microseconds();
        let applied_at = |id: String| {
            let draft = Draft::load_index(&self.run_folder(&id)).ok()?;
            (matches!(draft.state, State::Applied | State::Moving) && draft.moved_at <= now)
                .then_some((draft.moved_at, id))
        };
        let mut applied: Vec<(u64, String)> = self
            .past_ids()
            .filter(is_eligible)
            .filter_map(applied_at)
            .collect();
        applied.sort_unstable();
        // A run that took all of its own edits back has nothing to undo.
        match applied
            .into_iter()
            .rfind(|(_, id)| !Draft::load(&self.run_folder(id)).is_ok_and(|draft| draft.is_empty()))
        {
            Some((_, id)) => Ok(id),
            None => fail!("there is nothing to undo: no changes are in place"),
        }
    }

    pub fn summary(&self, id: &str) -> Result<Summary> {
        let path = self.run_folder(id).join("summary.json");
        let text = disk::open_plain(&path)
            .and_then(io::read_to_string)
            .cannot("read", path.display())?;
        match serde_json::from_str::<Summary>(&text) {
            Ok(summary) if summary.format == FORMAT => Ok(summary),
            Ok(summary) => {
                fail!(
                    "{} has format {}, and this kodr reads format {FORMAT}",
                    path.display(),
                    summary.format
                )
            }
            Err(error) => fail!("{} is damaged: {error}", path.display()),
        }
    }

    /// What the run's last test printed, if it failed. A continued run tells the model.
    pub fn test_failure(&self, id: &str) -> Option<String> {
        let file = disk::open_plain(&self.run_folder(id).join(TEST_FAILURE)).ok()?;
        Some(decode(&read_bounded(file, 16 * 1024).ok()??).into_owned())
    }

    pub fn save_summary(&self, id: &str, summary: &Summary) -> Result<()> {
        disk::replace(&self.run_folder(id).join("summary.json"), &|file| {
            super::write_json_line(file, summary)
        })
    }
}

/// `None` for a test that passed.
pub fn save_test_failure(run_folder: &Path, failure: Option<&str>) -> Result<()> {
    let path = run_folder.join(TEST_FAILURE);
    let _ = fs::remove_file(&path);
    failure.map_or(Ok(()), |text| {
        disk::replace(&path, &|mut file| file.write_all(text.as_bytes()))
    })
}
