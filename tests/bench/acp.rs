//! `kodr acp` under a scripted editor, at a usual size and at ten times that. The wall time includes the editor's.

#[allow(dead_code)] // Shared with the tests, which use the rest.
#[path = "../it/acp/editor.rs"]
mod editor;

use crate::measure::report;
use crate::support::*;
use editor::Editor;
use std::time::Instant;

const FLAGS: &[&str] = &["--yes", "--context-window", "1000000"];

pub fn acp() {
    for turns in [30, 300] {
        let mut replies = Vec::new();
        for turn in 0..turns {
            let [old, new] = [turn, turn + 1].map(|number| format!("version {number}"));
            replies.extend([edit("a.txt", &old, &new), say("Done.")]);
        }
        let (mut project, mut session) = (Project::new(&[]), String::new());
        measure(
            &format!("acp: {turns} prompts, each with an edit"),
            &mut || {
                project = Project::new(&[("a.txt", "version 0\n")]);
                let mut editor =
                    Editor::with_buffers(&project, &Server::script(replies.clone()), FLAGS);
                session = editor.session();
                for _ in 0..turns {
                    editor.prompt(&session, "count on");
                    editor.heard.clear();
                }
                editor
            },
        );
        measure("  load that session", &mut || {
            let mut editor = Editor::with_buffers(&project, &Server::script([]), FLAGS);
            editor.load(&session);
            assert_eq!(editor.updates("user_message_chunk").len(), turns);
            editor
        });
    }
    for count in [5_000, 50_000] {
        let words = (0..count).map(|number| json!({"content": format!(" w{number}")}));
        let reply = deltas(words.collect()).encoded(true);
        let project = Project::new(&[]);
        measure(&format!("acp: {count} streamed chunks"), &mut || {
            let mut editor = Editor::start(&project, &Server::script([reply.clone()]), FLAGS);
            let session = editor.session();
            editor.prompt(&session, "go on");
            editor
        });
    }
}

/// `work` leaves kodr running, so that Linux can be asked what it has used.
fn measure(label: &str, work: &mut dyn FnMut() -> Editor) {
    let mut samples: [Vec<f64>; 3] = Default::default();
    for _ in 0..5 {
        let started = Instant::now();
        let editor = work();
        samples[0].push(started.elapsed().as_secs_f64() * 1e3);
        let number = |file: &str, after: &str| -> f64 {
            let text =
                std::fs::read_to_string(format!("/proc/{}/{file}", editor.child.id())).unwrap();
            let (_, rest) = text.split_once(after).unwrap();
            rest.split_whitespace().next().unwrap().parse().unwrap()
        };
        samples[1].push(number("schedstat", "") / 1e6);
        samples[2].push(number("status", "VmHWM:") / 1024.0);
    }
    report(label, samples);
}
