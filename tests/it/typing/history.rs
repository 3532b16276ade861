//! Earlier messages, across chats.

use super::{Chat, agreeable, at_each_width};
use crate::support::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;

const FILE: &str = "../home/.local/state/kodr/.chat_history";

fn entry(root: &std::path::Path, message: &str) -> String {
    json!([root, message]).to_string() + "\n"
}

fn save(project: &Project, path: &str, text: &str, mode: u32) {
    project.write(path, text);
    fs::set_permissions(project.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn up_and_search_recall_messages_and_lose_no_draft() {
    at_each_width(&[], |chat, _| {
        chat.keys(&["fix the Parser"]).sends("fix the Parser");
        chat.keys(&["two", "C-j", "lines"]).sends("two\nlines");
        chat.keys(&["test the parser"]).sends("test the parser");
        chat.keys(&["draft", "Up", "C-p", "Up", "Up"])
            .ends_with("kodr> fix the Parser");
        chat.keys(&["Down", "C-n", "Down", "Down"])
            .ends_with("kodr> draft");
        chat.keys(&["C-r", "pars"])
            .ends_with("(search: pars) test the parser");
        chat.keys(&["C-r"])
            .ends_with("(search: pars) fix the Parser");
        chat.keys(&["C-g"]).ends_with("kodr> draft");
        chat.keys(&["C-r", "twox"])
            .shows("(not found: twox)")
            .keys(&["Enter"])
            .ends_with("kodr> two\nlines");
        chat.keys(&["C-r", "fixy", "BSpace", "C-e", " again"])
            .sends("fix the Parser again");
        chat.keys(&["C-r", "TEST"]).sends("test the parser");
    });
}

#[test]
fn history_lasts_is_private_and_holds_no_secret() {
    if is_installed("tmux") {
        let project = Project::new(&[(".env", "DB_PASSWORD=plum-Tree-4471-x\n")]);
        let server = agreeable();
        let chat = Chat::open(&project, &server, 120);
        let token = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
        chat.keys(&[&format!("use plum-Tree-4471-x or {token}"), "Enter"])
            .shows("Done.")
            .ends_with("full\nkodr>");
        chat.keys(&["worth keeping"]).sends("worth keeping");
        chat.keys(&[" off the record", "Enter"])
            .shows("off the record Done.")
            .ends_with("kodr>");
        chat.keys(&["try API_TOKEN='q7Zk2-pear-91' make", "Enter"])
            .shows("make Done.")
            .ends_with("kodr>");
        let long = "long ".repeat(4000) + "log";
        chat.pastes(&long)
            .sends(&long)
            .keys(&["Up"])
            .shows("long log [row");
        chat.keys(&["C-c", "/exit", "Enter"]).shows("exit=0");
        drop(chat);

        let saved = project.read(FILE);
        assert_has(&saved, &["use [redacted:"]);
        assert_lacks(&saved, &["plum", &token, "record", "pear", "long"]);
        assert_eq!(project.mode(FILE), 0o600);
        // Another workspace's newer message comes after this one's own, and a torn line is passed over.
        project.write(
            FILE,
            saved + "[\"torn\n" + &entry("/elsewhere".as_ref(), "from afar"),
        );
        let chat = Chat::open(&project, &server, 120);
        chat.keys(&["Up"])
            .ends_with("kodr> worth keeping")
            .keys(&["Up", "Up"])
            .ends_with("kodr> from afar");
    }
}

#[test]
fn two_chats_share_one_bounded_history() {
    if is_installed("tmux") {
        let (first, server) = (Project::new(&[]), agreeable());
        let second = Project::new(&[]).with_env("HOME", first.home.to_str().unwrap());
        let old: String = (0..)
            .map(|n| entry(&first.root, &format!("old {n}")))
            .scan(0, |size, line| {
                *size += line.len();
                (*size < 512 * 1024).then_some(line)
            })
            .collect();
        save(&first, FILE, &old, 0o600);
        let chats = [&first, &second].map(|project| Chat::open(project, &server, 120));
        for round in 0..3 {
            for (index, chat) in chats.iter().enumerate() {
                chat.keys(&[&format!("new {index} {round}"), "Enter"]);
            }
            server.await_chats(2 * round + 2);
        }
        let saved = first.read(FILE);
        assert!(saved.len() < 300 * 1024 && saved.contains(old.lines().last().unwrap()));
        assert!(
            saved
                .lines()
                .all(|line| serde_json::from_str::<Value>(line).is_ok())
        );
        assert_eq!(saved.matches("\"new ").count(), 6);
    }
}

#[test]
fn a_repository_cannot_plant_history() {
    for (state, mode, notice) in [
        ("state", 0o600, ""),
        ("ROOT/state", 0o600, "inside this repository"),
        ("ROOT/../state", 0o644, "not a private, regular file"),
    ] {
        if is_installed("tmux") {
            let (project, server) = (Project::new(&[(".git/HEAD", "")]), agreeable());
            let state = state.replace("ROOT", project.root.to_str().unwrap());
            let (file, planted) = (
                format!("{state}/kodr/.chat_history"),
                entry(&project.root, "!planted"),
            );
            save(&project, &file, &planted, mode);
            let project = project.with_env("XDG_STATE_HOME", &state);
            Chat::open(&project, &server, 120)
                .shows(notice)
                .keys(&["Up", "mine"])
                .sends("mine");
            assert_eq!(project.read(&file), planted);
        }
    }
}
