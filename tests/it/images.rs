//! Images: how they are given, sent, saved and kept, and what happens where a model cannot take one.

use crate::support::*;
use std::os::unix::fs::MetadataExt;

const PNG_URL: &str = "data:image/png;base64,iVBORw0KGgo";

/// A header, and a body that only has a length.
fn png(width: u32, height: u32, body_bytes: usize) -> Vec<u8> {
    let (start, body) = (b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR", vec![7; body_bytes]);
    [
        start,
        &width.to_be_bytes()[..],
        &height.to_be_bytes(),
        &body,
    ]
    .concat()
}

/// 1,000 by 750 pixels, with a segment before the frame's.
const JPEG: &[u8] = b"\xFF\xD8\xFF\xE0\0\x04ab\xFF\xC0\0\x11\x08\x02\xEE\x03\xE8";

fn project_with_shot() -> Project {
    let project = Project::new(&[]);
    project.write("shot.png", png(1920, 1080, 600_000));
    project
}

fn images_in(request: &Request) -> Vec<String> {
    let mut urls = Vec::new();
    for message in request.messages() {
        for part in message["content"].as_array().into_iter().flatten() {
            if let Some(url) = part["image_url"]["url"].as_str() {
                assert_eq!(message["role"], "user");
                urls.push(url.to_owned());
            }
        }
    }
    urls
}

fn image_counts(server: &Server) -> Vec<usize> {
    server
        .chats()
        .iter()
        .map(|chat| images_in(chat).len())
        .collect()
}

fn llama(has_vision: bool, replies: impl IntoIterator<Item = Reply>) -> Server {
    let properties = http(200, json!({"modalities": {"vision": has_vision}}));
    Server::with_routes(vec![("/props", properties)], replies)
}

fn refusal(status: u16, message: &str) -> Reply {
    http(status, json!({"error": {"message": message}}))
}

#[test]
fn a_file_is_sent_as_what_its_bytes_are_and_before_the_task() {
    let (project, server) = (project_with_shot(), llama(true, [say("Two.")]));
    project.write("my phöto.png", JPEG);
    project.write("notes.png", "GIF89a is a format\n");
    let files = [
        "--file",
        "shot.png",
        "--file",
        "my phöto.png",
        "--file",
        "notes.png",
    ];
    project
        .run(&server, &[&files[..], &["how many?"]].concat())
        .ok();

    let chat = server.last_chat();
    let text = chat.messages()[1]["content"][0]["text"].as_str().unwrap();
    assert_has(
        text,
        &["[Image: shot.png]\n[Image: my phöto.png]", "GIF89a is"],
    );
    assert_has(
        chat.messages()[1]["content"][3]["text"].as_str().unwrap(),
        &["how many?"],
    );
    let urls = images_in(&chat);
    assert!(urls.len() == 2 && urls[0].starts_with(PNG_URL));
    assert_eq!(urls[1], "data:image/jpeg;base64,/9j/4AAEYWL/wAARCALuA+g=");
    project
        .run(&server, &["--file", "shot.png", "--show-files"])
        .ok()
        .prints(&["sent as an image"]);
}

#[test]
fn an_image_is_priced_by_its_pixels() {
    let tokens_with = |bytes: &[u8]| {
        let (project, server) = (
            Project::new(&[]),
            Server::script([say("Yes.").usage(Value::Null)]),
        );
        project.write("../a", bytes);
        project.run(&server, &["--file", "../a", "ok then?"]).ok();
        project.summary()["context_tokens"].as_u64().unwrap()
    };
    let icon = tokens_with(&png(16, 16, 900_000));
    assert_eq!(tokens_with(JPEG) - icon, 700);
    assert_eq!(tokens_with(&png(u32::MAX, u32::MAX, 0)) - icon, 1300);
    // A header that is cut short says nothing, so the price is the highest.
    assert_eq!(tokens_with(&JPEG[..12]) - icon, 1300);
}

#[test]
fn other_formats_and_too_much_are_refused_before_any_request() {
    let (project, server) = (project_with_shot(), Server::script([]));
    for (bytes, reason) in [
        (
            b"GIF89a\x01\0\x01\0".to_vec(),
            "is a GIF, and kodr sends only PNG and JPEG",
        ),
        (b"RIFF\x10\0\0\0WEBPVP8 ".to_vec(), "is a WebP"),
        (b"\0\0\0\x18ftypheix".to_vec(), "is a HEIC"),
        (png(9, 9, 10 << 20), "over the limit of 10 MiB"),
        (png(9, 9, 17 << 20), "10 MiB; scale it down"),
    ] {
        project.write("x", bytes);
        project
            .run(&server, &["--file", "x", "what then?"])
            .exits(2)
            .says(&[reason]);
        let reader = Server::script([read("x"), say("No.")]);
        project.run(&reader, &["what then?"]).ok();
        assert_has(reader.last_chat().last(), &["Error: ", reason]);
    }
    let many = [["--file", "shot.png"].repeat(17), vec!["what then?"]].concat();
    project
        .run(&server, &many)
        .exits(2)
        .says(&["limit of 16 images"]);
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn an_image_is_saved_once_and_outlives_its_file_and_its_run() {
    let (project, server) = (project_with_shot(), Server::new(|_| say("A shot.")));
    project
        .run(&server, &["--file", "shot.png", "what then?"])
        .ok();
    project
        .run(&server, &["-c", "--file", "shot.png", "and now?"])
        .ok();
    std::fs::remove_file(project.root.join("shot.png")).unwrap();
    project.run(&server, &["-c", "sure then?"]).ok();

    let folders = project.run_folders();
    let files = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let sizes = files.map(|file| file.unwrap().metadata().unwrap());
    let large: Vec<u64> = sizes
        .filter(|file| file.len() > 50_000)
        .map(|file| file.ino())
        .collect();
    assert_eq!(large, [large[0]; 3]);

    std::fs::remove_dir_all(&folders[0]).unwrap();
    project.run(&server, &["-c", "really then?"]).ok();
    assert_eq!(image_counts(&server), [1; 4]);
    assert!(images_in(&server.last_chat()) == images_in(&server.chats()[0]));
}

#[test]
fn a_saved_image_that_has_become_a_link_is_not_followed() {
    let (project, server) = (project_with_shot(), Server::new(|_| say("A shot.")));
    project
        .run(&server, &["--file", "shot.png", "what then?"])
        .ok();
    project
        .shell("for f in .kodr/runs/*/image-*; do ln -sf \"$PWD/shot.png\" $f; done")
        .ok();
    project
        .run(&server, &["-c", "sure then?"])
        .ok()
        .says(&["goes on without shot.png"]);
    assert_eq!(image_counts(&server), [1, 0]);
    assert_has(
        &server.last_chat().raw,
        &["shot.png: this image is left out"],
    );
}

#[test]
fn the_images_of_results_follow_the_last_result_and_the_request_only_grows() {
    let project = project_with_shot();
    project.write("b.jpg", JPEG);
    project.write("c.txt", "text\n");
    let reads = ["shot.png", "b.jpg", "c.txt"].map(|path| ("read_file", json!({"path": path})));
    let server = Server::script([calls(&reads), read("c.txt"), say("Seen."), say("Yes.")]);
    project.run(&server, &["look at them"]).ok();
    project.run(&server, &["-c", "sure then?"]).ok();

    let chats = server.chats();
    assert_eq!(
        chats[1].results(),
        ["[Image: shot.png]", "[Image: b.jpg]", "text\n"]
    );
    assert_eq!(image_counts(&server), [0, 2, 2, 2]);
    assert!(
        chats
            .windows(2)
            .all(|pair| pair[1].messages().starts_with(pair[0].messages()))
    );
}

#[test]
fn each_provider_is_asked_about_vision_before_the_request() {
    let lm_studio = json!({"models": [{"key": "m", "loaded_instances": [{"id": "m"}], "capabilities": {"vision": false}}]});
    let text_only = json!({"id": "m", "architecture": {"input_modalities": ["text"]}});
    for (provider, path, answer) in [
        (
            "generic",
            "/props",
            json!({"modalities": {"vision": false}}),
        ),
        (
            "generic",
            "/v1/models",
            json!({"data": [{"id": "m", "capabilities": {"vision": false}}]}),
        ),
        (
            "ollama",
            "/api/show",
            json!({"capabilities": ["completion", "tools"]}),
        ),
        ("lmstudio", "/api/v1/models", lm_studio),
        ("openrouter", "/v1/model/m", json!({"data": text_only})),
        ("openrouter", "/v1/models", json!({"data": [text_only]})),
    ] {
        let project = project_with_shot().with_env("OPENROUTER_API_KEY", "key-for-the-test");
        let server = Server::with_routes(vec![(path, http(200, answer))], []);
        let flags = [
            "--provider",
            provider,
            "--base-url",
            &server.url,
            "--model",
            "m",
        ];
        project
            .kodr(&[&flags[..], &["--file", "shot.png", "what then?"]].concat())
            .exits(2)
            .says(&["m has no vision", "shot.png"]);
        assert_eq!(server.chats().len(), 0);
    }
}

#[test]
fn a_model_without_vision_is_told_what_it_misses_and_the_next_one_sees_it() {
    let project = project_with_shot();
    let seeing = llama(true, [say("A shot."), say("Again.")]);
    let blind = llama(false, [read("shot.png"), say("I cannot.")]);
    project
        .run(&seeing, &["--file", "shot.png", "what then?"])
        .ok();
    project
        .run(&blind, &["-c", "and then?"])
        .ok()
        .says(&["cannot see images, so it is not sent shot.png"]);
    assert_eq!(image_counts(&blind), [0, 0]);
    assert_has(blind.last_chat().last(), &["you cannot see it"]);
    project.run(&seeing, &["-c", "and you?"]).ok();
    assert_eq!(image_counts(&seeing), [1, 2]);
}

#[test]
fn a_refused_image_does_not_poison_later_turns() {
    for (status, words) in [
        (500, "image input is not supported"),
        (500, "Failed to load image or audio file"),
        (404, "No endpoints found that support image input"),
        (400, "messages[1].content must be a string"),
        (413, "too large"),
    ] {
        let project = project_with_shot();
        let server = Server::script([refusal(status, words), say("Hello.")]);
        project
            .run(&server, &["--file", "shot.png", "what then?"])
            .exits(1)
            .says(&[words, "goes on without shot.png"]);
        project.run(&server, &["-c", "hello then?"]).ok();
        assert_eq!(image_counts(&server), [1, 0]);
    }
}

#[test]
fn a_refusal_of_a_tools_image_or_of_an_earlier_one_does_not_end_the_turn() {
    let project = project_with_shot();
    let no = || refusal(400, "bad image");
    let server = Server::script([
        say("A shot."),
        no(),
        read("shot.png"),
        no(),
        say("I cannot."),
    ]);
    project
        .run(&server, &["--file", "shot.png", "what then?"])
        .ok();
    project
        .run(&server, &["-c", "and then?"])
        .ok()
        .says(&["is not sent shot.png", "goes on without shot.png"]);
    assert_eq!(image_counts(&server), [1, 1, 0, 1, 0]);
}

#[test]
fn a_busy_server_costs_no_image() {
    let project = project_with_shot();
    let server = Server::script([refusal(429, "too many images a minute"), say("A shot.")]);
    project
        .run(
            &server,
            &["--retries", "0", "--file", "shot.png", "what then?"],
        )
        .exits(1);
    project.run(&server, &["-c"]).ok();
    assert_eq!(image_counts(&server), [1, 1]);
}

#[test]
fn compaction_keeps_the_users_image_and_drops_those_that_a_tool_can_give_again() {
    let project = project_with_shot();
    let mut replies = Vec::new();
    for number in 0..6 {
        project.write(&format!("{number}.png"), png(1920, 1080, number));
        replies.push(read(&format!("{number}.png")));
    }
    let server = Server::script(replies.into_iter().chain([say("Done."), say("Yes.")]));
    let small = ["--context-window", "8192"];
    project
        .run(
            &server,
            &[&small[..], &["--file", "shot.png", "compare at them"]].concat(),
        )
        .ok();
    assert!(project.summary()["compactions"].as_u64() > Some(0));
    project
        .run(&server, &[&small[..], &["-c", "sure then?"]].concat())
        .ok();
    for (number, chat) in server.chats().iter().enumerate() {
        let urls = images_in(chat);
        assert!(urls[0].len() > 600_000 && urls.len() <= 3);
        assert!(
            urls.len() > 1 || [0, 7].contains(&number),
            "the newest is sent"
        );
    }
}

#[test]
fn in_a_chat_an_image_is_mentioned_and_a_refused_one_costs_one_turn() {
    let project = project_with_shot();
    project.write("b.jpg", JPEG);
    let server = Server::script([say("A shot."), refusal(400, "bad image"), say("Hello.")]);
    let mut chat = project.command(&server, &["chat", "--dry-run"]);
    let mut child = chat.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let typed = b"what is @shot.png\nand @b.jpg\nhello there\n/compact\n";
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), typed).unwrap();
    finish(child).says(&["goes on without b.jpg"]);
    assert_eq!(image_counts(&server), [1, 2, 1]);
    let later = Server::script([say("Yes.")]);
    project.run(&later, &["-c", "still there?"]).ok();
    assert_eq!(image_counts(&later), [1]);
}

#[test]
fn a_photo_does_not_tell_the_server_where_it_was_taken() {
    let segment =
        |marker: u8, data: &[u8]| [&[0xFF, marker, 0, data.len() as u8 + 2], data].concat();
    let chunk =
        |kind: &[u8], data: &[u8]| [&[0, 0, 0, data.len() as u8], kind, data, b"sum."].concat();
    // Two tags in Intel's byte order: the orientation, and the one that leads to the place.
    let exif = b"II*\0\x08\0\0\0\x02\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\x25\x88\x04\0\x01\0\0\0\x22\0\0\0home";
    let upright = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let jpeg = |metadata: &[u8], appended: &[u8]| {
        let colours = segment(0xE2, b"ICC_PROFILE");
        [
            b"\xFF\xD8",
            metadata,
            &colours,
            b"\xFF\xDA\0\x02pixels\xFF\xD9",
            appended,
        ]
        .concat()
    };
    let png = |metadata: &[u8]| {
        [
            b"\x89PNG\r\n\x1A\n",
            &chunk(b"IDAT", b"pixels")[..],
            metadata,
        ]
        .concat()
    };
    let with_place = segment(0xE1, &[b"Exif\0\0", &exif[..]].concat());
    let without_place = jpeg(&segment(0xFE, b"a comment"), b"more");
    for (given, sent) in [
        (
            jpeg(&with_place, b"a film"),
            jpeg(&segment(0xE1, upright), b""),
        ),
        (
            jpeg(&segment(0xE1, b"exif:GPSLatitude"), b""),
            jpeg(b"", b""),
        ),
        (without_place.clone(), without_place),
        (png(&chunk(b"eXIf", exif)), png(b"")),
        (png(&chunk(b"tEXt", b"exif:GPSLatitude")), png(b"")),
        (
            png(&chunk(b"tEXt", b"Title")),
            png(&chunk(b"tEXt", b"Title")),
        ),
    ] {
        let image = kodr::message::Image::new("photo", given.clone()).unwrap();
        assert_eq!(*image.bytes, sent);
        // No cut of it causes a panic.
        for length in 8..given.len() {
            assert!(kodr::message::Image::new("cut", given[..length].to_vec()).is_ok());
        }

        let (project, server) = (
            Project::new(&[]),
            Server::script([read("photo"), say("A house.")]),
        );
        project.write("photo", given);
        project
            .run(&server, &["--file", "photo", "what is it?"])
            .ok();
        assert_eq!(
            images_in(&server.last_chat()),
            [image.data_url(), image.data_url()]
        );
    }
}

#[test]
fn an_image_that_a_model_without_tools_cannot_fetch_is_not_left_out_in_silence() {
    let (project, server) = (project_with_shot(), Server::new(|_| say("A page.")));
    let notice = "shot.png is only named";
    project
        .run(&server, &["--no-tools", "what is in shot.png?"])
        .ok()
        .says(&[notice]);
    let given = project
        .run(
            &server,
            &["--no-tools", "--file", "shot.png", "what is in shot.png?"],
        )
        .ok();
    assert_lacks(&given.stderr, &[notice]);
}
