//! A rehearsal empties /run, where the host keeps its sockets. But fnm and NixOS keep programs there too, and systemd
//! keeps resolv.conf there. A passage is one link, file or folder that is put back so that such a path still works.

use crate::os::linux::mounts::{MS_BIND, MS_REC, mount};
use crate::sort;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// With the network allowed: what names are looked up through, and where local databases listen.
const NETWORK_PATHS: [&str; 5] = [
    "/etc/resolv.conf",
    "/run/postgresql",
    "/run/mysqld",
    "/run/mariadb",
    "/run/redis",
];
/// As in the kernel.
const MAX_LINKS: usize = 40;

pub struct Passage {
    path: PathBuf,
    kind: Kind,
}

enum Kind {
    Link(PathBuf),
    /// It is opened beforehand, since its path leads nowhere once the folder is emptied.
    Bound(File),
}

impl Passage {
    /// For a file or folder that must be opened now, and be back at `path` later.
    pub fn to(path: &Path) -> io::Result<Passage> {
        Ok(Passage {
            path: path.to_owned(),
            kind: Kind::Bound(File::open(path)?),
        })
    }

    pub fn put_back(&self) -> io::Result<()> {
        // An earlier passage has brought it along.
        if self.path.symlink_metadata().is_ok() {
            return Ok(());
        }
        fs::create_dir_all(
            self.path
                .parent()
                .expect("it lies inside an emptied folder"),
        )?;
        let source = match &self.kind {
            Kind::Link(target) => return symlink(target, &self.path),
            Kind::Bound(source) => source,
        };
        if source.metadata()?.is_dir() {
            fs::create_dir(&self.path)?;
        } else {
            File::create(&self.path)?;
        }
        mount(&path_of(source), &self.path, "", MS_BIND | MS_REC, "")
    }
}

/// A path that leads to an open file, whatever has been mounted over its own path since.
pub fn path_of(open_file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", open_file.as_raw_fd()).into()
}

/// All that the command's PATH, and the network if it is allowed, need from the `emptied` folders.
pub fn needed(emptied: &[PathBuf], allow_network: bool) -> Vec<Passage> {
    let mut search = Search {
        emptied,
        found: Vec::new(),
    };
    if let Some(folders) = std::env::var_os("PATH") {
        for folder in std::env::split_paths(&folders).filter(|folder| folder.is_absolute()) {
            search.follow_folder_of_programs(&folder);
        }
    }
    if allow_network {
        NETWORK_PATHS
            .iter()
            .for_each(|path| search.follow(Path::new(path)));
    }
    // A folder goes before what is in it.
    sort::by(&mut search.found, |first, second| {
        first.path.cmp(&second.path)
    });
    search.found
}

struct Search<'a> {
    emptied: &'a [PathBuf],
    found: Vec<Passage>,
}

impl Search<'_> {
    fn is_lost(&self, path: &Path) -> bool {
        self.emptied
            .iter()
            .any(|folder| path != folder && path.starts_with(folder))
    }

    fn follow_folder_of_programs(&mut self, folder: &Path) {
        self.follow(folder);
        // A program there may be a link to another place that is lost too.
        if folder.canonicalize().is_ok_and(|real| self.is_lost(&real)) {
            for program in fs::read_dir(folder).into_iter().flatten().flatten() {
                if program.path().is_symlink() {
                    self.follow(&program.path());
                }
            }
        }
    }

    /// Resolves `path` a link at a time, and notes each step that is lost. One that does not exist needs nothing.
    fn follow(&mut self, path: &Path) {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let outermost_link = path.ancestors().filter(|step| step.is_symlink()).last();
            let Some(link) = outermost_link else {
                return self.keep_target(&path);
            };
            let (Ok(target), Some(folder), Ok(rest)) =
                (link.read_link(), link.parent(), path.strip_prefix(link))
            else {
                return;
            };
            let next = folder.join(&target).join(rest).components().collect();
            if self.is_lost(link) {
                self.found.push(Passage {
                    path: link.to_owned(),
                    kind: Kind::Link(target),
                });
            }
            path = next;
        }
    }

    fn keep_target(&mut self, path: &Path) {
        if let Ok(path) = path.canonicalize()
            && self.is_lost(&path)
            && let Ok(passage) = Passage::to(&path)
        {
            self.found.push(passage);
        }
    }
}
