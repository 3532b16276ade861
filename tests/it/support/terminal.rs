use super::{Project, Server, finish, wait_until};
use std::process::Command;
use std::time::Instant;

/// kodr in a tmux server of its own.
pub struct Terminal<'a>(&'a Project);

impl Terminal<'_> {
    pub fn start<'a>(project: &'a Project, server: &Server, arguments: &[&str]) -> Terminal<'a> {
        Terminal::sized(project, &project.command(server, arguments), 80, 200)
    }

    pub fn sized<'a>(
        project: &'a Project,
        kodr: &Command,
        columns: usize,
        rows: usize,
    ) -> Terminal<'a> {
        let terminal = Terminal(project);
        let (columns, rows) = (columns.to_string(), rows.to_string());
        let words: Vec<&str> = kodr.get_args().map(|word| word.to_str().unwrap()).collect();
        let session = [
            "new-session",
            "-d",
            "-x",
            &columns,
            "-y",
            &rows,
            "sh",
            "-c",
            "trap : INT; \"$0\" \"$@\"; echo exit=$?; read _",
            kodr.get_program().to_str().unwrap(),
        ];
        terminal.tmux(&[&session[..], &words].concat());
        terminal
    }

    pub fn tmux(&self, arguments: &[&str]) -> String {
        finish(
            self.0
                .program("tmux")
                .args(["-u", "-S", "../tmux"])
                .args(arguments)
                .spawn()
                .unwrap(),
        )
        .stdout
    }

    /// All that has been shown, also what has scrolled away, with wrapped lines joined.
    pub fn text(&self) -> String {
        let text = self.tmux(&["capture-pane", "-p", "-J", "-S", "-"]);
        let lines: Vec<&str> = text.trim_end().lines().map(str::trim_end).collect();
        lines.join("\n")
    }

    /// The screen, with tmux's own codes for its colours.
    pub fn styled(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-e"])
    }

    #[track_caller]
    pub fn sees(&self, text: &str, times: usize) -> &Self {
        let started = Instant::now();
        wait_until(|| {
            let screen = self.styled();
            // Just before `wait_until` gives up, since it could not show the screen.
            assert!(
                started.elapsed().as_secs() < 50,
                "expected {text:?} {times} times in:\n{}",
                screen.trim_end()
            );
            screen.matches(text).count() >= times
        });
        self
    }

    pub fn types(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    pub fn pastes(&self, text: &str) -> &Self {
        self.tmux(&["set-buffer", text, ";", "paste-buffer"]);
        self
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
