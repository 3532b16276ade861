//! Each request must find the one before it in a real llama-server's cache. A relay lets the server read and count
//! every request, and then answers from a script, since the small model's own words would lead a run nowhere twice.

use crate::servers::{Live, post};
use crate::support::*;
use std::io::Write;
use std::sync::{Arc, Mutex};

const WRONG: &str = "def half(n):\n    return n // 3\n";
const TEST: &str = "grep -q '// 2' half.py || { echo 'half.py:2: wrong'; exit 1; }";

struct Relay {
    server: Server,
    /// For each request: the tokens of its prompt, and how many of them were cached.
    counts: Arc<Mutex<Vec<(u64, u64)>>>,
}

impl Relay {
    fn new(live: &Live, script: Vec<Reply>) -> Relay {
        let counts = Arc::new(Mutex::new(Vec::new()));
        let (root, noted, mut script) = (live.root.clone(), counts.clone(), script.into_iter());
        let server = Server::new(move |request| {
            let url = format!("{root}{}", request.path);
            if request.raw.is_empty() {
                let answer = ureq::get(url).call();
                return answer.map_or(http(404, ""), |mut answer| {
                    http(200, answer.body_mut().read_to_string().unwrap())
                });
            }
            // The body goes on as text, since a parsed one would have the keys of its schemas in another order.
            let short = request.raw.replacen('{', r#"{"n_predict":1,"#, 1);
            let answer: Value = serde_json::from_str(&post(&url, &short).1).unwrap();
            let count = |pointer| answer.pointer(pointer).and_then(Value::as_u64).unwrap();
            let cached = count("/usage/prompt_tokens_details/cached_tokens");
            noted
                .lock()
                .unwrap()
                .push((count("/usage/prompt_tokens"), cached));
            script.next().unwrap()
        });
        Relay { server, counts }
    }

    /// Types `input` into a chat, and gives the counts of its requests.
    fn chat(self, project: &Project, arguments: &[&str], input: &str) -> Vec<(u64, u64)> {
        let arguments = [&["chat", "--no-stream"], arguments].concat();
        let mut command = project.command(&self.server, &arguments);
        let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        finish(child).ok();
        self.counts.lock().unwrap().clone()
    }
}

fn assert_each_extends_the_last(counts: &[(u64, u64)], requests: usize) {
    println!("{counts:?}");
    assert_eq!(counts.len(), requests);
    for pair in counts.windows(2) {
        // The prompt's last token may join with the first of the reply.
        assert!(pair[1].1 + 1 >= pair[0].0, "{counts:?}");
    }
}

fn code(divisor: u32) -> Reply {
    say(&format!(
        "half.py\n```py\ndef half(n):\n    return n // {divisor}\n```\n"
    ))
}

#[test]
#[ignore = "needs a real server"]
fn every_request_of_a_chat_reuses_the_cached_prefix() {
    let live = Live::start("llama", "4096");
    let project = || {
        Project::new(&[
            ("half.py", WRONG),
            ("AGENTS.md", "Be brief.\n"),
            ("a/AGENTS.md", "No tabs.\n"),
        ])
    };

    let with_tools = vec![
        read("half.py"),
        // An empty reply, an announcement and a loop each get a nudge.
        say(""),
        say("Let me edit the file now:"),
        read("none.py"),
        read("none.py"),
        read("none.py"),
        // A call in the text, and a folder with instructions of its own.
        say(
            r#"<tool_call>{"name": "write_file", "arguments": {"path": "a/b.txt", "content": "b"}}</tool_call>"#,
        ),
        edit("half.py", "// 3", "// 4"),
        say("Done."),
        // Healing.
        edit("half.py", "// 4", "// 2"),
        say("Done."),
        // The next turn, and one after an undo.
        say("It halves."),
        edit("half.py", "// 3", "// 2"),
        say("Done."),
    ];
    let requests = with_tools.len();
    let input = "fix half\nWhat does it do?\n/undo\nfix it again\n";
    let counts = Relay::new(&live, with_tools).chat(
        &project(),
        &["--tools", "--yes", "--test", TEST],
        input,
    );
    assert_each_extends_the_last(&counts, requests);

    let plain = vec![
        say("```py\nn += 1\n```"),
        code(4),
        code(2),
        say("It halves."),
    ];
    let input = "fix half.py\nHow does it work?\n";
    let counts = Relay::new(&live, plain).chat(
        &project(),
        &["--no-tools", "--dry-run", "--test", TEST],
        input,
    );
    assert_each_extends_the_last(&counts, 4);

    // A fresh attempt goes back to the first request.
    let arguments = [
        "--no-tools",
        "--yes",
        "--test",
        TEST,
        "--attempts",
        "2",
        "--heal-turns",
        "0",
    ];
    let counts =
        Relay::new(&live, vec![code(4), code(2)]).chat(&project(), &arguments, "fix half.py\n");
    assert_each_extends_the_last(&counts, 2);
}
