//! The line editor, on a real terminal (tmux), narrow and wide.

mod approvals;
mod history;
mod leaving;

use crate::support::*;

const WIDTHS: [usize; 2] = [40, 120];

/// A chat with a model that answers everything with "Done.", unless it is given a script.
struct Chat<'a> {
    terminal: Terminal<'a>,
    server: &'a Server,
}

fn agreeable() -> Server {
    Server::new(|_| say("Done."))
}

fn at_each_width(files: &[(&str, &str)], test: impl Fn(&Chat, usize)) {
    for columns in WIDTHS.into_iter().filter(|_| is_installed("tmux")) {
        let (project, server) = (Project::new(files), agreeable());
        test(&Chat::open(&project, &server, columns), columns);
    }
}

impl<'a> Chat<'a> {
    fn open(project: &'a Project, server: &'a Server, columns: usize) -> Chat<'a> {
        let terminal = Terminal::sized(project, &project.command(server, &["chat"]), columns, 20);
        let chat = Chat { terminal, server };
        chat.ends_with("kodr>");
        chat
    }

    /// By tmux's names for them. Any other word is typed.
    fn keys(&self, keys: &[&str]) -> &Self {
        self.terminal.types(keys);
        self
    }

    fn bytes(&self, bytes: impl AsRef<[u8]>) -> &Self {
        self.bytes_in_parts(&[bytes.as_ref()])
    }

    /// With a short pause after each part but the last. tmux makes the pauses, since on a busy machine a second call
    /// to it could come after kodr has given up on the rest of a key.
    fn bytes_in_parts(&self, parts: &[&[u8]]) -> &Self {
        let in_hex = |part: &&[u8]| {
            part.iter()
                .fold("-H".to_owned(), |hex, byte| format!("{hex} {byte:x}"))
        };
        let parts: Vec<String> = parts.iter().map(in_hex).collect();
        let script = parts.join(" ; run-shell -d 0.05 ; send-keys ");
        self.keys(&script.split(' ').collect::<Vec<_>>())
    }

    fn pastes(&self, text: &str) -> &Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        self.terminal.tmux(&[
            "load-buffer",
            file.path().to_str().unwrap(),
            ";",
            "paste-buffer",
            "-p",
        ]);
        self
    }

    fn screen(&self) -> String {
        self.terminal
            .tmux(&["capture-pane", "-p"])
            .trim_end()
            .to_owned()
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let started = std::time::Instant::now();
        wait_until(|| {
            let screen = self.screen();
            assert!(
                started.elapsed().as_secs() < 40,
                "expected {what:?} in:\n{screen}"
            );
            holds(&screen)
        });
        self
    }

    #[track_caller]
    fn ends_with(&self, text: &str) -> &Self {
        self.until(text, |screen| screen.ends_with(text))
    }

    /// Wherever the rows break.
    #[track_caller]
    fn shows(&self, text: &str) -> &Self {
        self.until(text, |screen| squeezed(screen).contains(&squeezed(text)))
    }

    #[track_caller]
    fn has_cursor_in_column(&self, column: usize) -> &Self {
        let wanted = format!("{column}\n");
        self.until(&wanted, |_| {
            self.terminal.tmux(&["display", "-p", "#{cursor_x}"]) == wanted
        })
    }

    /// Presses Enter, and waits for the next prompt.
    #[track_caller]
    fn sends(&self, message: &str) -> &Self {
        let count = self.server.chats().len();
        self.keys(&["Enter"]);
        self.until(message, |_| self.server.chats().len() > count);
        let sent = &self.server.chats()[count];
        let is_whole = sent.last() == message || sent.last().ends_with(&format!("\n{message}"));
        assert!(is_whole, "expected {message:?}, and got {:?}", sent.last());
        self.ends_with("full\nkodr>")
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn the_usual_keys_edit_a_message() {
    let cases: [(&[&str], &str); 13] = [
        (&["bd", "Left", "c", "Home", "a", "End", "e"], "abcde"),
        (
            &["bd", "C-b", "c", "C-a", "a", "C-f", "-", "C-e", "e"],
            "ab-cde",
        ),
        (
            &["one two three", "M-b", "M-b", "<", "M-f", ">"],
            "one <two> three",
        ),
        (
            &["one two three", "C-Left", "M-Left", "<", "C-Right", ">"],
            "one <two> three",
        ),
        (&["abcdef", "BSpace", "C-h", "Home", "DC", "C-d"], "cd"),
        (
            &["keep this", "M-b", "C-k", "C-a", "C-y", "Space"],
            "this keep",
        ),
        (&["wrong right", "M-b", "C-u"], "right"),
        (
            &["see src/a.rs now", "C-w", "C-w", "at ", "C-y"],
            "see at src/a.rs now",
        ),
        (
            &["see src/a.rs", "M-BSpace", "py", "Home", "M-d", "read"],
            "read src/a.py",
        ),
        (&["teh", "C-t", " nwo", "Left", "C-t"], "the now"),
        (&["first second", "C-u", "C-_", "C-_"], "first"),
        (&["long thought", "C-c", "a ", "C-y"], "a long thought"),
        (
            &[
                "one", "M-Enter", "two", "M-Enter", "four", "Up", "M-Enter", "three", "C-n", "!",
            ],
            "one\ntwo\nthree\nfour!",
        ),
    ];
    at_each_width(&[], |chat, _| {
        for (keys, message) in cases {
            chat.keys(keys).sends(message);
        }
        chat.keys(&["so\\", "Enter"])
            .ends_with("kodr> so")
            .has_cursor_in_column(0);
        chat.keys(&["on", "C-l"])
            .until("a cleared screen", |screen| screen.lines().count() == 3);
        chat.keys(&["C-j"]).has_cursor_in_column(0);
        chat.keys(&["and on"]).sends("so\non\nand on");
    });
}

#[test]
fn each_terminals_spelling_of_a_key_works_and_unknown_ones_leave_nothing() {
    at_each_width(&[], |chat, _| {
        for (home, end) in [
            ("[H", "[F"),
            ("OH", "OF"),
            ("[1~", "[4~"),
            ("[7~", "[8~"),
            ("[1;2H", "[1;2F"),
        ] {
            chat.bytes(format!("\x1b{home}<\x1b{end}>"));
        }
        chat.sends("<<<<<>>>>>");
        chat.bytes("a b c d e\x1b[1;5D\x1bOd\x1b\x1b[D\x1b[1;9D\x1bOD+\x1b[13;2u\x1b[27;2;13~")
            .sends("a+\n\n b c d e");
        let unknown = "\x1b[15~\x1bOP\x1b[[A\x1b[I\x1b[<0;3;4M\x1b[?62;4c\x1b[?2026;2$y\x1b]11;rgb:0/0/0\x1b\\\x1b]0;x\x07\
            \x1bP>|tmux\x1b\\\x1b[99999999999999999999;5~\x1bq\0";
        chat.bytes(format!("x{unknown}y")).sends("xy");
        chat.bytes_in_parts(&[b"ac\x1b[", b"Db\xe4\xbd", b"\xa0"])
            .sends("ab你c");
        chat.bytes(b"caf\xe9 \xff\xc3")
            .ends_with("caf\u{FFFD} \u{FFFD}\u{FFFD}")
            .sends("caf\u{FFFD} \u{FFFD}\u{FFFD}");
    });
}

#[test]
fn a_character_is_what_a_person_takes_for_one() {
    at_each_width(&[], |chat, columns| {
        chat.bytes("漢e\u{301}字").has_cursor_in_column(6 + 5);
        chat.keys(&["Left", "Left"]).has_cursor_in_column(6 + 2);
        chat.keys(&["DC"]).sends("漢字");
        for cluster in [
            "👩‍👩‍👧",
            "👍🏽",
            "🇳🇴",
            "❤️",
            "1️⃣",
            "\u{1112}\u{1161}\u{11AB}",
            "ê\u{323}",
        ] {
            chat.bytes(format!("{cluster}{cluster}{cluster}\x7f\x1b[D|\x05"));
            chat.sends(&format!("{cluster}|{cluster}"));
        }
        // An input method takes letters back, and sends what they make.
        chat.bytes("Vie\x08êt\x7f\x7fệt").sends("Việt");
        // A wide character is never cut in half by the edge.
        let fitting = (columns - 8) / 2;
        chat.bytes("界".repeat(fitting + 2))
            .ends_with(&format!("kodr> {}\n界界", "界".repeat(fitting)));
        chat.has_cursor_in_column(4)
            .keys(&["Up"])
            .has_cursor_in_column(6);
    });
}

#[test]
fn a_paste_is_text_and_waits_for_enter() {
    at_each_width(&[], |chat, _| {
        chat.pastes("/new\n\tred \x1b[31m\x03\n")
            .ends_with("kodr> /new\n    red ^[[31m^C");
        chat.keys(&["why?"]).sends("/new\n\tred \x1b[31m\x03\nwhy?");
        chat.bytes("x\x1b[200~a\r")
            .ends_with("kodr> xa")
            .bytes("b\r\nc\x1b[2")
            .ends_with("c")
            .bytes("01~");
        chat.sends("xa\nb\nc");
        // A terminal that does not mark pastes.
        chat.bytes("one\r\ttwo\rthree")
            .ends_with("three")
            .sends("one\n\ttwo\nthree");
        chat.keys(&["kept"])
            .pastes(&"x".repeat(1 << 20))
            .shows("limited to 1 MiB")
            .sends("kept");
        chat.bytes("\x1b[200~lost end")
            .ends_with("lost end")
            .keys(&["C-c"]);
        chat.keys(&["BSpace"]).sends("lost en");
        assert_eq!(chat.server.chats().len(), 5);
    });
}

#[test]
fn words_wrap_and_follow_a_resize_without_harm_to_the_conversation() {
    at_each_width(&[], |chat, columns| {
        let message = (10..70)
            .map(|n| format!("word{n}"))
            .collect::<Vec<_>>()
            .join(" ");
        chat.keys(&["hello"])
            .sends("hello")
            .keys(&["again"])
            .sends("again")
            .keys(&["more"])
            .sends("more");
        chat.keys(&[&message]).ends_with("word69");
        for width in [columns + 30, columns - 3, columns] {
            chat.terminal
                .tmux(&["resize-window", "-x", &width.to_string(), "-y", "50"]);
            chat.until("full rows of whole words", |screen| {
                let typed = screen.rsplit("kodr> ").next().unwrap();
                let second_row = typed.lines().nth(1).unwrap_or("");
                typed.split_whitespace().eq(message.split(' '))
                    && second_row.len() == width / 7 * 7 - 1
            });
            let all = chat.terminal.text();
            assert_eq!(
                (
                    all.matches("word10").count(),
                    all.matches("Tokens:").count()
                ),
                (1, 3),
                "{all}"
            );
        }
        chat.sends(&message);
        assert_has(&chat.terminal.text(), &[&format!("kodr> {message}\n")]);
    });
}

#[test]
fn a_message_taller_than_the_screen_scrolls_and_is_left_once() {
    at_each_width(&[], |chat, _| {
        let lines: Vec<String> = (100..200).map(|n| format!("line{n}")).collect();
        chat.pastes(&lines.join("\n"))
            .ends_with("line199\n[row 101 of 101]");
        chat.keys(&["Up"; 60])
            .keys(&["!"])
            .shows("line139! line140")
            .shows("[row 41 of 101]");
        chat.keys(&["PPage", ">"]).shows("kodr> >line100");
        chat.sends(&format!(">{}", lines.join("\n").replace("139", "139!")));
        let all = chat.terminal.text();
        assert!(
            lines.iter().all(|line| all.matches(line).count() == 1),
            "{all}"
        );
    });
}

#[test]
fn tab_completes_commands_and_paths() {
    let files = [
        ("src/parser.rs", ""),
        ("src/parts.rs", ""),
        ("src/deep/Lexer.rs", ""),
        ("my notes/été (1).txt", "SUMMER_TEXT\n"),
        ("re\u{301}sume\u{301}.md", ""),
        ("evil\x1b[2J", ""),
    ];
    at_each_width(&files, |chat, _| {
        let completes = |keys: &[&str], shown: &str| {
            chat.keys(keys)
                .until(shown, |screen| squeezed(screen).ends_with(&squeezed(shown)));
            chat.keys(&["C-u"]).ends_with("kodr>");
        };
        completes(&["/und", "Tab"], "kodr> /undo");
        completes(&["/mo", "Tab"], "kodr> /mode 2 choices: /mode /model");
        completes(&["/mode dr", "Tab"], "kodr> /mode dry-run");
        completes(
            &["it's in sr", "Tab", "p", "Tab"],
            "it's in src/par 2 choices: parser.rs parts.rs",
        );
        completes(
            &["say \"look at src/pars", "Tab"],
            "say \"look at src/parser.rs",
        );
        completes(&["@lex", "Tab"], "kodr> @src/deep/Lexer.rs");
        completes(&["@rés", "Tab"], "kodr> @re\u{301}sume\u{301}.md");
        completes(&["ev", "Tab"], "kodr> ev Nothing starts with that.");
        chat.keys(&["!cat <my", "Tab", "é", "Tab"])
            .shows(r"!cat <my\ notes/été\ \(1\).txt");
        chat.keys(&["Enter"])
            .shows("SUMMER_TEXT")
            .ends_with("kodr>");
        chat.keys(&["read @my", "Tab", "Tab", "now"])
            .sends("read @\"my notes/été (1).txt\" now");
        chat.shows("attached my notes/été (1).txt");
    });
}

#[test]
fn the_first_prompt_names_the_model_that_the_server_has_or_says_why_not() {
    let models = http(
        200,
        r#"{"data": [{"id": "coder-14b", "context_length": 32000}]}"#,
    );
    let cases = [
        (models, "coder-14b | ask | 0% full"),
        (http(401, r#"{"error": "who are you"}"#), "who are you"),
    ];
    for (reply, shown) in cases.into_iter().filter(|_| is_installed("tmux")) {
        let project = Project::new(&[]);
        let server = Server::with_routes(vec![("/v1/models", reply)], []);
        let mut kodr = project.program(&project.program);
        kodr.args(["chat", "--provider", "generic", "--base-url", &server.url]);
        Terminal::sized(&project, &kodr, 200, 20)
            .sees(shown, 1)
            .sees("kodr>", 1);
    }
}

#[test]
fn random_bytes_never_crash_the_editor() {
    let pieces: Vec<&str> = "a| |é|界|\u{301}|\u{200D}|🇳|👩|\u{FE0F}|\"|\\|@|/|\t|\n|\x1b|\x1b[|;|1|~|A|B|C|D|\x1b[A|\x1b[B|\
        \x1b[D|\x1bb|\x1bf|\x1bd|\x1b\x7f|\x01|\x02|\x03|\x05|\x06|\x07|\x0b|\x0c|\x12|\x14|\x15|\x17|\x19|\x1f|\x7f|\
        \x1b[200~p\t\x1b\rq\x1b[201~"
        .split('|')
        .collect();
    at_each_width(&[("a é/界", "")], |chat, columns| {
        let mut random = Random(columns as u64);
        for round in 0..60 {
            if round % 10 == 0 {
                let [width, height] = [columns, 9].map(|most| (1 + random.below(most)).to_string());
                chat.terminal
                    .tmux(&["resize-window", "-x", &width, "-y", &height]);
            }
            chat.bytes(random.text(&pieces, 80));
        }
        chat.terminal
            .tmux(&["resize-window", "-x", "80", "-y", "20"]);
        chat.bytes("\x07\x07\x03alive").sends("alive");
    });
}

#[test]
fn a_dumb_terminal_or_a_pipe_gets_plain_lines() {
    let scripts = [r#"TERM=dumb "$@""#, r#""$@" | cat"#];
    for script in scripts.into_iter().filter(|_| is_installed("tmux")) {
        let project = Project::new(&[]);
        let server = Server::script([
            write("a", "1\n"),
            write("b", "2\n"),
            write("c", "3\n"),
            say("Done."),
        ]);
        let mut shell = project.program("sh");
        shell
            .args(["-c", script, "sh"])
            .arg(&project.program)
            .args(project.command(&server, &["chat"]).get_args());
        let terminal = Terminal::sized(&project, &shell, 120, 200);
        terminal
            .sees("kodr>", 1)
            .pastes(&("x".repeat(5000) + "\n"))
            .sees("use /edit", 1)
            .sees("kodr>", 2);
        terminal
            .types(&["go", "Left", "Enter"])
            .sees("go^[[D", 1)
            .sees("Write this?", 1);
        terminal
            .types(&["not that one", "Enter"])
            .sees("Write this?", 2)
            .types(&["a", "Enter"])
            .sees("kodr>", 3);
        assert_eq!(
            ["a", "b", "c"].map(|name| project.has(name)),
            [false, true, true]
        );
        assert_has(server.chats()[1].last(), &["not that one"]);
        assert!(!project.home.join(".local").exists());
    }
}
