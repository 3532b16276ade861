use super::Server;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// A workspace and a home folder of its own.
pub struct Project {
    pub root: PathBuf,
    pub home: PathBuf,
    pub outside: PathBuf,
    pub program: PathBuf,
    pub env: Vec<(String, String)>,
    _folder: tempfile::TempDir,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let folder = tempfile::tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        let program = std::env::var_os("KODR_UNDER_TEST")
            .map_or(env!("CARGO_BIN_EXE_kodr").into(), PathBuf::from);
        let project = Project {
            root: outside.join("work"),
            home: outside.join("home"),
            outside,
            program,
            env: vec![],
            _folder: folder,
        };
        [&project.root, &project.home]
            .iter()
            .for_each(|folder| fs::create_dir(folder).unwrap());
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Project {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.root
            .join(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    }

    /// Any program, in the workspace and with nothing of the tester's settings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", &self.home);
        // Toolchains are found through the tester's real home folder.
        for (name, folder) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            command.env(
                name,
                std::env::var_os(name)
                    .unwrap_or(std::env::home_dir().unwrap_or_default().join(folder).into()),
            );
        }
        command
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn shell(&self, script: &str) -> Output {
        finish(self.program("sh").args(["-c", script]).spawn().unwrap())
    }

    /// For commands that talk to no server, or that name their own.
    pub fn kodr(&self, arguments: &[&str]) -> Output {
        finish(self.program(&self.program).args(arguments).spawn().unwrap())
    }

    pub fn command(&self, server: &Server, arguments: &[&str]) -> Command {
        self.probing(
            server,
            &[&["--context-window", "100000"], arguments].concat(),
        )
    }

    /// Without a window given, so that the server is asked what it is.
    pub fn probing(&self, server: &Server, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.program);
        command
            .args([
                "--provider",
                "generic",
                "--base-url",
                &server.url,
                "--model",
                "m",
            ])
            .args(arguments);
        command
    }

    pub fn run(&self, server: &Server, arguments: &[&str]) -> Output {
        finish(self.command(server, arguments).spawn().unwrap())
    }

    /// Runs what `command` would, with a limit on its memory.
    pub fn within_memory(&self, kibibytes: usize, command: &Command) -> Output {
        let script = format!("ulimit -v {kibibytes}; exec \"$0\" \"$@\"");
        let mut limited = self.program("sh");
        limited
            .args(["-c", &script])
            .arg(command.get_program())
            .args(command.get_args());
        finish(limited.spawn().unwrap())
    }

    pub fn run_folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = fs::read_dir(self.root.join(".kodr/runs"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        folders.sort();
        folders
    }

    /// A file of the newest run.
    pub fn saved(&self, name: &str) -> String {
        fs::read_to_string(self.run_folders().pop().unwrap().join(name))
            .unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.saved("summary.json")).unwrap()
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(&self.root)
    }
}

pub type Snapshot = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// Every file and folder but .kodr, with its mode and contents.
pub fn snapshot(root: &Path) -> Snapshot {
    let (mut found, mut waiting) = (Snapshot::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(folder)
            .unwrap()
            .flatten()
            .filter(|entry| entry.file_name() != ".kodr")
        {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let link =
                fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
            let bytes = if metadata.is_file() {
                fs::read(&path).unwrap()
            } else {
                link.unwrap_or_default()
            };
            found.insert(
                path.strip_prefix(root).unwrap().to_owned(),
                (metadata.permissions().mode(), bytes),
            );
            waiting.extend(metadata.is_dir().then_some(path));
        }
    }
    found
}

pub fn finish(child: Child) -> Output {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(
        !stderr.contains("panicked at src/") || stderr.contains("test failed"),
        "{stderr}"
    );
    Output {
        code: output.status.code(),
        stdout,
        stderr,
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Says so if a test must be skipped for lack of a program.
pub fn is_installed(program: &str) -> bool {
    let found = Command::new("sh")
        .args(["-c", &format!("command -v {program}")])
        .output()
        .unwrap()
        .status
        .success();
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

/// Past the test harness's capture, so that it is seen. In CI it fails the test.
pub fn skip(reason: &str) {
    use std::io::Write;
    assert!(
        std::env::var_os("CI").is_none(),
        "in CI no test may be skipped: {reason}"
    );
    let line = format!(
        "SKIPPED in {}: {reason}\n",
        std::thread::current().name().unwrap_or_default()
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
    }
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Output {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn ok(self) -> Output {
        self.exits(0)
    }

    /// For a run whose edits may all be refused, which is the one failure that this allows.
    #[track_caller]
    pub fn ok_or_refused(self) -> Output {
        let was_refused = self
            .stderr
            .contains("last edit failed, and nothing was changed");
        self.exits(i32::from(was_refused))
    }

    #[track_caller]
    pub fn prints(self, parts: &[&str]) -> Output {
        assert_has(&self.stdout, parts);
        self
    }

    /// On standard error.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Output {
        assert_has(&self.stderr, parts);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}
