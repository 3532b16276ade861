//! The shell gets its terminal back, however kodr leaves it.

use super::Chat;
use crate::support::*;

/// dash has job control, and unlike bash it repairs nothing after a job.
fn in_a_shell<'a>(project: &'a Project, server: &'a Server) -> Chat<'a> {
    let kodr = project.command(server, &["chat"]);
    let words: Vec<&str> = kodr.get_args().map(|word| word.to_str().unwrap()).collect();
    let script = format!(
        "ulimit -c 0; echo $$ >../pid; exec '{}' {}",
        project.program.display(),
        words.join(" ")
    );
    project.write("../start", script);
    let mut shell = project.program("env");
    shell.args(["PS1=shell:", "dash", "-i"]);
    let chat = Chat {
        terminal: Terminal::sized(project, &shell, 120, 60),
        server,
    };
    chat.ends_with("shell:")
        .keys(&["stty -g >../before; sh ../start", "Enter"])
        .ends_with("kodr>");
    chat
}

fn kill(project: &Project, signal: &str) {
    project.shell(&format!("kill -{signal} $(cat ../pid)")).ok();
}

/// The command is pasted, so it works only if bracketed paste is off again.
#[track_caller]
fn assert_restored(chat: &Chat, project: &Project) {
    chat.until("the shell's prompt", |screen| {
        screen.lines().last().unwrap().contains("shell:")
    });
    chat.pastes("stty -g >../new; mv ../new ../after")
        .keys(&["Enter"]);
    chat.until("the command's file", |_| project.has("../after"));
    assert_eq!(project.read("../after"), project.read("../before"));
    std::fs::remove_file(project.root.join("../after")).unwrap();
}

#[test]
fn the_terminal_is_restored_on_every_exit() {
    // SIGABRT is how a panic ends the released binary.
    for way in [
        "C-d", "TERM", "HUP", "ABRT", "QUIT", "working", "asking", "twice",
    ] {
        if is_installed("tmux") && is_installed("dash") {
            let project = Project::new(&[]);
            let server = Server::script([if way == "asking" {
                write("a", "x")
            } else {
                Reply::Silence
            }]);
            let chat = in_a_shell(&project, &server);
            match way {
                "C-d" => drop(chat.keys(&["C-d"])),
                "working" => drop(chat.keys(&["go", "Enter"]).shows("waiting").keys(&["C-\\"])),
                "asking" => {
                    chat.keys(&["go", "Enter"]).shows("Write this?");
                    kill(&project, "TERM");
                }
                // Both are delivered before kodr can act, and the one with the higher number is handled first.
                "twice" => {
                    kill(&project, "STOP");
                    ["TERM", "INT"]
                        .iter()
                        .for_each(|signal| kill(&project, signal));
                    chat.shows("shell:").keys(&["fg", "C-j"]);
                    wait_until(|| project.shell("kill -0 $(cat ../pid)").code != Some(0));
                }
                signal => kill(&project, signal),
            }
            assert_restored(&chat, &project);
        }
    }
}

#[test]
fn ctrl_z_gives_the_terminal_back_and_fg_takes_it_again() {
    if is_installed("tmux") && is_installed("dash") {
        let project =
            Project::new(&[]).with_env("EDITOR", "sh -c 'stty -g >../editor; echo edited >$0'");
        let server = Server::script([say("Done."), say("Done."), Reply::Silence]);
        let chat = in_a_shell(&project, &server);
        chat.keys(&["half done", "Left", "C-z"]);
        assert_restored(&chat, &project);
        chat.keys(&["fg", "Enter"])
            .ends_with("kodr> half done")
            .keys(&["Left", "-"])
            .sends("half do-ne");

        chat.keys(&["/edit"]).sends("edited");
        assert_eq!(project.read("../editor"), project.read("../before"));
        chat.keys(&["Up"]).ends_with("kodr> edited").keys(&["C-u"]);

        // Longer than what the shell then writes on that row.
        let typed = "-".repeat(70) + "END";
        chat.keys(&["slow", "Enter"]).shows("waiting");
        chat.keys(&["--", &typed]).shows("END").keys(&["C-z"]);
        assert_restored(&chat, &project);
        assert_lacks(&chat.screen(), &["END"]);
        chat.keys(&["fg", "Enter"])
            .until("the status line", |screen| screen.contains("waiting"));
        chat.keys(&["C-u", "later"])
            .shows("typed: later")
            .keys(&["C-c"])
            .ends_with("kodr> later");
    }
}
