//! One key answers a question, and nothing else does.

use super::{Chat, WIDTHS, squeezed};
use crate::support::*;
use std::sync::mpsc;
use std::time::Duration;

/// A model that gives each reply only when it is told to. Its requests cannot be looked at while it holds one.
fn slow_model(replies: Vec<Reply>) -> (Server, mpsc::Sender<()>) {
    let (go, told) = mpsc::channel();
    let mut replies = replies.into_iter();
    let server = Server::new(move |request| {
        if !request.path.ends_with("/chat/completions") {
            return http(404, "{}");
        }
        let _ = told.recv();
        replies.next().unwrap_or(say("Done."))
    });
    (server, go)
}

impl Chat<'_> {
    #[track_caller]
    fn asks_about(&self, subject: &str) -> &Self {
        self.until(subject, |screen| {
            let screen = squeezed(screen);
            let after = screen
                .rsplit_once(&squeezed(subject))
                .map_or("", |(_, after)| after);
            after.ends_with("saywhynot:") && after.matches('?').count() == 1
        })
    }

    /// kodr takes no answer from someone who is still typing.
    fn pauses(&self) -> &Self {
        std::thread::sleep(Duration::from_millis(700));
        self
    }
}

#[test]
fn one_key_says_yes_no_why_not_or_always() {
    for columns in WIDTHS.into_iter().filter(|_| is_installed("tmux")) {
        let project = Project::new(&[]);
        let file = |name: &str| write(name, &format!("text of {name}\n"));
        let server = Server::script([
            file("a"),
            file("b"),
            file("c"),
            file("d"),
            file("e"),
            command("echo x >> log"),
            command("echo x >> log"),
            command("echo z >> log"),
            say("Done."),
            file("f"),
            say("Done."),
            file("g"),
        ]);
        let chat = Chat::open(&project, &server, columns);
        chat.keys(&["go", "Enter"])
            .asks_about("+text of a")
            .keys(&["y"]);
        chat.asks_about("+text of b").keys(&["n"]);
        chat.asks_about("+text of c")
            .keys(&["oops"])
            .ends_with("oops")
            .keys(&["Escape"]);
        chat.until("the question again", |screen| {
            squeezed(screen).contains("whynot:Writethis?")
        })
        .keys(&["call it", "Home", "please ", "End", " d", "Enter"]);
        chat.asks_about("+text of d").keys(&["a"]);
        // All edits are no licence for commands, and one command is none for another.
        chat.asks_about("$ echo x >> log").keys(&["a"]);
        chat.asks_about("$ echo z >> log")
            .keys(&["Escape"])
            .ends_with("full\nkodr>");
        assert_has(server.chats()[3].last(), &["declined", "please call it d"]);
        assert_has(&chat.terminal.text(), &["+text of e"]);

        chat.keys(&["more"]).sends("more");
        chat.keys(&["/mode dry-run", "Enter"]).shows("| dry-run |");
        chat.keys(&["/mode ask", "Enter"])
            .shows("kodr> /mode ask")
            .ends_with("kodr>");
        chat.keys(&["last", "Enter"])
            .asks_about("+text of g")
            .keys(&["C-c"])
            .ends_with("kodr>");
        let written: String = "abcdefg"
            .chars()
            .filter(|name| project.has(&name.to_string()))
            .collect();
        assert_eq!(
            (written.as_str(), project.read("log").as_str()),
            ("adef", "x\nx\n")
        );
        assert_eq!(server.chats().len(), 12);
    }
}

#[test]
fn keys_that_were_not_meant_as_an_answer_approve_nothing_and_are_not_lost() {
    for columns in WIDTHS.into_iter().filter(|_| is_installed("tmux")) {
        let project = Project::new(&[]);
        let (server, go) = slow_model(vec![write("a", "new\n")]);
        let chat = Chat::open(&project, &server, columns);
        chat.keys(&["go", "Enter"]).shows("waiting");
        chat.keys(&["y", "Enter"])
            .shows("typed: y↵")
            .pastes("a\ny\n")
            .shows("[paste]");
        chat.keys(&["add "]).shows("add");
        drop(go);
        // In the middle of a sentence, no pause makes "a" an answer.
        chat.asks_about("+new")
            .pauses()
            .keys(&["a"])
            .pauses()
            .pauses();
        assert_eq!((project.has("a"), server.chats().len()), (false, 1));

        chat.keys(&["Escape"])
            .until("the question again", |screen| {
                squeezed(screen).contains("whynot:Writethis?")
            })
            .keys(&["Escape"]);
        chat.ends_with("\nadd")
            .keys(&["C-y"])
            .sends("y\na\ny\nadd a");
        assert!(!project.has("a"));
    }
}

#[test]
fn a_reason_is_typed_at_the_question_whatever_letter_it_starts_with() {
    let reasons = [
        "actually, no",
        "you forgot the test",
        "yes but in b",
        "no, use b",
        "edit the other file",
        "Á b",
    ];
    for columns in WIDTHS.into_iter().filter(|_| is_installed("tmux")) {
        let project = Project::new(&[]);
        let files =
            (0..reasons.len()).map(|index| write(&format!("f{index}"), &format!("text {index}\n")));
        let server = Server::script(files.chain([write("last", "pasted\n"), say("Done.")]));
        let chat = Chat::open(&project, &server, columns);
        chat.keys(&["go", "Enter"]);
        for (index, reason) in reasons.iter().enumerate() {
            let (first, rest) = reason.split_at(reason.ceil_char_boundary(1));
            chat.asks_about(&format!("+text {index}"));
            // tmux itself makes the pause between two letters, so that a busy machine hardly stretches it.
            chat.keys(&[
                first,
                ";",
                "run-shell",
                "-d",
                "0.05",
                ";",
                "send-keys",
                rest,
            ]);
            chat.shows(reason).pauses().keys(&["Enter"]);
            server.await_chats(index + 2);
            assert_has(server.chats()[index + 1].last(), &["declined", reason]);
            assert!(!project.has(&format!("f{index}")));
        }
        chat.asks_about("+pasted").pastes("y").pauses();
        assert!(!project.has("last"));
    }
}

#[test]
fn a_program_may_end_its_lines_with_line_feeds() {
    if is_installed("tmux") {
        let project = Project::new(&[]);
        let server = Server::script([
            write("a", "one\n"),
            write("b", "two\n"),
            say("Done."),
            say("Done."),
        ]);
        let chat = Chat::open(&project, &server, 120);
        let send_line = |text: &str| {
            chat.terminal.tmux(&[
                "set-buffer",
                &format!("{text}\n"),
                ";",
                "paste-buffer",
                "-r",
            ])
        };
        send_line("go");
        chat.asks_about("+one");
        send_line("y");
        chat.asks_about("+two");
        send_line("actually, no");
        chat.ends_with("full\nkodr>");
        assert_eq!([project.has("a"), project.has("b")], [true, false]);
        assert_has(server.chats()[2].last(), &["actually, no"]);

        let long = "word ".repeat(400) + "\nend";
        send_line(&long);
        server.await_chats(4);
        assert!(server.last_chat().last().ends_with(&long));
        chat.ends_with("full\nkodr>");
        send_line("/exit");
        chat.shows("exit=0");
    }
}

#[test]
fn a_whole_word_and_enter_answer_only_one_question() {
    if is_installed("tmux") {
        let project = Project::new(&[]);
        let script = [
            write("a", "one\n"),
            command("touch b"),
            command("touch c"),
            say("Done."),
            write("d", "two\n"),
            say("Done."),
            say("Done."),
        ];
        let server = Server::script(script);
        let chat = Chat::open(&project, &server, 120);
        chat.keys(&["go", "Enter"])
            .asks_about("+one")
            .keys(&["yes", "Enter"]);
        chat.asks_about("$ touch b").keys(&["always", "Enter"]);
        chat.asks_about("$ touch c")
            .keys(&["no", "Enter"])
            .ends_with("full\nkodr>");
        assert_eq!(
            ["a", "b", "c"].map(|name| project.has(name)),
            [true, true, false]
        );
        assert_eq!(server.chats().len(), 4);

        // What follows an answer after a pause is the next message.
        chat.keys(&["again", "Enter"])
            .asks_about("+two")
            .keys(&["y"])
            .ends_with("full\nkodr>");
        chat.keys(&["estimate it"]).sends("estimate it");
    }
}

#[test]
fn a_message_typed_while_the_model_works_is_sent_next_unless_the_turn_is_stopped() {
    for stop in ["C-c", "Escape"]
        .into_iter()
        .filter(|_| is_installed("tmux"))
    {
        let project = Project::new(&[]);
        let (server, go) = slow_model(Vec::new());
        let chat = Chat::open(&project, &server, 120);
        chat.keys(&["first", "Enter"]).shows("waiting");
        chat.keys(&["secnd", "Left", "Left", "o", "Enter"])
            .shows("↵");
        assert_lacks(&chat.screen(), &["^["]);
        go.send(()).unwrap();
        chat.shows("kodr> second [waiting");

        // More than the terminal itself holds, so Ctrl-C gets through only if kodr keeps reading.
        let long = "word ".repeat(3000) + "end";
        chat.pastes(&long)
            .keys(&["Enter"])
            .shows("[paste]↵")
            .keys(&[stop])
            .shows("word end");
        drop(go);
        server.await_chats(2);
        assert_eq!(server.last_chat().last(), "second");
        chat.sends(&long);
    }
}
