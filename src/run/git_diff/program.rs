//! Running git, to read a repository.
//!
//! A repository may have arrived as an archive, with a config of its own, and git runs what that names. So only git's
//! plumbing is used, which takes no pager, external diff or textconv from it, and the rest is switched off by name.

use crate::error::{Error, Result};
use crate::text::decode;
use crate::workspace::git;
use crate::{misuse, process, redact};
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output};

const MAX_GIT_OUTPUT_BYTES: usize = 32 << 20;
/// On one command line, whose length the system limits.
const MAX_PATHS_AT_ONCE: usize = 200;

#[rustfmt::skip]
const DIFF_OPTIONS: &[&str] = &[
    "--patch", "--find-renames", "--no-ext-diff", "--no-textconv",
    // The paths are then those that the tools take.
    "--no-prefix", "--relative",
    // To see whether a submodule is dirty, git would run in it, under its config.
    "--ignore-submodules=dirty", "--submodule=short",
];

/// Prints each private key as it stands, whatever git's config says of `grep`.
#[rustfmt::skip]
const FIND_KEYS: &[&str] = &[
    "grep", "-h", "-I", "--no-color", "--no-line-number", "--no-column", "--no-textconv", "--no-recurse-submodules",
    "--after-context=200", "--fixed-strings", "-e", "PRIVATE KEY",
];

pub struct Git<'a> {
    root: &'a Path,
    pub top: &'a Path,
    seconds: f64,
    /// Arguments for `-c`, which switch the filters off. Their names need not be UTF-8.
    no_filters: Vec<Vec<u8>>,
}

impl<'a> Git<'a> {
    pub fn open(root: &'a Path, seconds: f64) -> Result<Git<'a>> {
        let Some(top) = git::top_of(root) else {
            misuse!(
                "--changes needs a git repository, and {} is in none; give a saved diff with --file",
                root.display()
            );
        };
        let mut git = Git {
            root,
            top,
            seconds,
            no_filters: Vec::new(),
        };
        // Git passes a changed file through its filter before it compares, and has no switch for all filters.
        for key in git
            .read(&["config", "-z", "--list", "--name-only"])?
            .split(|byte| *byte == 0)
        {
            if !key.starts_with(b"filter.") {
                continue;
            }
            if key.contains(&b'=') {
                misuse!(
                    "--changes cannot switch off {} in git's config; rename that filter",
                    decode(key)
                );
            }
            git.no_filters.push([key, b"="].concat());
        }
        Ok(git)
    }

    fn command(&self) -> Command {
        let mut command = process::trusted("git");
        command.current_dir(self.root);
        // The config could otherwise name any folder as the work tree.
        command.arg("--work-tree").arg(self.top);
        command.arg("--literal-pathspecs");
        // A partial clone fetches what it lacks, through commands that its config names.
        command
            .env("GIT_ALLOW_PROTOCOL", "none")
            .env("GIT_NO_LAZY_FETCH", "1");
        for setting in [
            "core.fsmonitor=",
            "core.hooksPath=/dev/null",
            "core.quotePath=false",
            // A larger file counts as binary, so that one dump of data cannot use up the limit on the output.
            "core.bigFileThreshold=8m",
        ] {
            command.args(["-c", setting]);
        }
        for setting in &self.no_filters {
            command.arg("-c").arg(OsStr::from_bytes(setting));
        }
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let mut command = self.command();
        command.args(arguments);
        let output = process::exact::output(command, self.seconds, MAX_GIT_OUTPUT_BYTES);
        let name = arguments[0];
        output.map_err(|cause| match cause.kind() {
            ErrorKind::Interrupted => Error::interrupted(),
            ErrorKind::TimedOut => Error::failed(format!(
                "--changes: git {name} timed out, and was ended (--command-timeout)"
            )),
            ErrorKind::FileTooLarge => Error::usage(format!(
                "--changes: the output of git {name} is over the limit of {} MiB; name a nearer revision, or a \
                 smaller folder with --cwd",
                MAX_GIT_OUTPUT_BYTES >> 20
            )),
            _ => Error::usage(format!("--changes cannot start git: {cause}; install git")),
        })
    }

    pub fn read(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.run(arguments)?;
        if !output.status.success() {
            return Err(failure(arguments, &output));
        }
        Ok(output.stdout)
    }

    /// What git prints, such as an object's name, or `None` if it says that it has found nothing.
    fn find(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.run(arguments)?;
        match output.status.code() {
            Some(0) => Ok(Some(decode(&output.stdout).trim().to_owned())),
            Some(1) => Ok(None),
            _ => Err(failure(arguments, &output)),
        }
    }

    pub fn diff(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.read(&[arguments, DIFF_OPTIONS, &["--"]].concat())
    }

    /// A hunk may show only the middle of a key, where nothing says what it is, and which no file has any longer.
    pub fn learn_private_keys(&self, revision: &str, paths: &[&str]) -> Result<()> {
        for paths in paths.chunks(MAX_PATHS_AT_ONCE) {
            let keys = self.find(&[FIND_KEYS, &[revision, "--"], paths].concat())?;
            if let Some(keys) = keys {
                redact::learn_private_keys(keys.as_bytes());
            }
        }
        Ok(())
    }

    /// The two sides of `A`, `A..B` or `A...B`. Without a second one, the diff ends at the work tree.
    pub fn ends_of(&self, revision: &str) -> Result<(String, Option<String>)> {
        let since_fork = revision.split_once("...");
        let (first, second) = since_fork
            .or(revision.split_once(".."))
            .unwrap_or((revision, ""));
        let mut from = self.object(first)?;
        let to = match second {
            "" => None,
            name => Some(self.object(name)?),
        };
        if since_fork.is_some() {
            let Some(fork) = self.find(&["merge-base", &from, to.as_deref().unwrap_or("HEAD")])?
            else {
                misuse!(
                    "--changes {revision}: the two have no commit in common; a shallow clone may lack it"
                );
            };
            from = fork;
        }
        Ok((from, to))
    }

    fn object(&self, name: &str) -> Result<String> {
        let name = if name.is_empty() { "HEAD" } else { name };
        // Git would take it for an option, and some of those write files.
        if name.starts_with(['-', '^']) {
            misuse!("--changes takes a revision, such as HEAD or main..., and {name} is none");
        }
        let mut found = self.find(&["rev-parse", "--verify", "--quiet", name])?;
        if found.is_none() && name == "HEAD" {
            // Before the first commit, everything is new.
            found = self.find(&["hash-object", "-t", "tree", "/dev/null"])?;
        }
        match found {
            Some(object) => Ok(object),
            None => misuse!(
                "--changes: git knows no revision {name}; `git branch -a` and `git log` list them"
            ),
        }
    }
}

fn failure(arguments: &[&str], output: &Output) -> Error {
    let cause = decode(&output.stderr);
    Error::usage(format!(
        "--changes: git {} failed: {}",
        arguments[0],
        cause.trim()
    ))
}
