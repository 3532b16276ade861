//! Run folders that kodr 0.1.0 wrote still show, continue, apply and undo.

use super::*;

const LIST: &str = "one\ntwo\nthree\nfour\nfive\n";

struct Case {
    name: &'static str,
    is_applied: bool,
    /// Parts of the transcript.
    shown: &'static [&'static str],
    /// list.txt with the run's changes, and the file that it creates.
    list: &'static str,
    created: Option<&'static str>,
}

const CAPITAL_TWO: &str = "one\nTWO\nthree\nfour\nfive\n";
const PENDING: Case = Case {
    name: "pending",
    is_applied: false,
    shown: &["Spelled."],
    list: CAPITAL_TWO,
    created: Some("new.txt"),
};
const CASES: [Case; 5] = [
    PENDING,
    Case {
        name: "undone",
        ..PENDING
    },
    Case {
        name: "applied",
        is_applied: true,
        shown: &["Moved."],
        created: Some("docs/notes/moved.txt"),
        ..PENDING
    },
    Case {
        name: "continued",
        shown: &["Five too."],
        list: "one\nTWO\nthree\nfour\nFIVE\n",
        ..PENDING
    },
    Case {
        name: "reviewed",
        shown: &["Spelled.", "Looks right."],
        created: None,
        ..PENDING
    },
];

fn stored(name: &str) -> Project {
    let project = Project::new(&[]);
    let case = format!(
        "{}/tests/it/data/format-1-cases/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    project
        .shell(&format!(
            "cp -r '{case}/work/.' . && mkdir .kodr && cp -r '{case}/runs' .kodr/"
        ))
        .ok();
    project
}

fn assert_is_original(project: &Project) {
    assert_eq!(
        project.read("list.txt") + &project.read("note.txt"),
        format!("{LIST}note\n")
    );
    assert!(!project.has("docs") && !project.has("new.txt"));
}

#[test]
fn each_shows_applies_and_undoes() {
    for case in CASES {
        let project = stored(case.name);
        project
            .kodr(&["show"])
            .ok()
            .prints(case.shown)
            .prints(&["-two\n+TWO"]);
        assert_eq!(
            project.kodr(&["diff"]).ok().stdout,
            project.saved("changes.diff")
        );
        assert_eq!(
            project.kodr(&["stats", "--json"]).ok().json()["damaged"],
            json!([])
        );
        if case.is_applied {
            project.kodr(&["undo"]).ok();
        }
        assert_is_original(&project);
        project.kodr(&["apply"]).ok();
        assert_eq!(project.read("list.txt"), case.list);
        assert!(case.created.is_none_or(|path| project.has(path)));
        assert_eq!(project.has("note.txt"), case.name != "applied");
        project.kodr(&["undo"]).ok();
        assert_is_original(&project);
    }
}

#[test]
fn each_continues_with_its_conversation_and_its_draft() {
    for case in CASES {
        let project = stored(case.name);
        let server = Server::script([edit("list.txt", "four", "4"), say("Done.")]);
        project.run(&server, &["-c", "and four"]).ok();
        assert_has(&server.chats()[0].raw, &[case.shown[0]]);
        // A review's findings come as news with the task. The reviewer's own conversation is not continued.
        let first = &server.chats()[0];
        let findings = |text: &str| text.matches("Looks right.").count();
        assert_eq!(findings(&first.raw), findings(first.last()));
        project.kodr(&["apply"]).ok();
        let earlier = if case.name == "undone" {
            LIST
        } else {
            case.list
        };
        assert_eq!(
            project.read("list.txt"),
            earlier.replace("four", "4"),
            "{}",
            case.name
        );
        project.kodr(&["undo"]).ok();
        if case.is_applied {
            project.kodr(&["undo"]).ok();
        }
        assert_is_original(&project);
    }
}

#[test]
fn undo_names_what_a_command_changed_with_no_way_back() {
    let project = stored("commanded");
    project
        .kodr(&["undo"])
        .exits(1)
        .says(&["not undone: count.txt"]);
    project.kodr(&["undo"]).exits(1).says(&["nothing to undo"]);
}
