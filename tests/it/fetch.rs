//! `fetch_url`. The address rules are tested as a pure function, and the tool only against a loopback server.

use crate::support::*;
use kodr::tools::fetch_url::{address::is_public, fetch};
use std::time::Duration;

#[test]
fn only_public_addresses_are_allowed() {
    let refused = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.9.9.9 169.254.169.254 172.16.0.1 172.31.255.255 \
        192.0.0.8 192.168.1.1 \
        198.19.0.1 203.0.113.9 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 \
        ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 \
        64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:a00:1:: 2600::5efe:10.0.0.1 3fff::1 fc00::1 fd00:ec2::254 \
        fe80::1 fec0::1 ff02::1";
    let allowed = "1.1.1.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 ::ffff:8.8.8.8 \
        64:ff9b::8.8.8.8 2002:808:808:: 2606:4700::1";
    for (addresses, expected) in [(refused, false), (allowed, true)] {
        addresses.split_whitespace().for_each(|address| {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}")
        });
    }
}

#[test]
fn the_tool_refuses_its_own_loopback_server_however_that_is_spelled() {
    let target = Server::new(|_| http(200, "internal"));
    let hosts = [
        "127.0.0.1",
        "localhost",
        "2130706433",
        "0x7f.1",
        "127.1",
        "[::ffff:127.0.0.1]",
        "public.example@127.0.0.1",
    ];
    let mut turn = hosts
        .map(|host| {
            (
                "fetch_url",
                json!({"url": target.url.replace("127.0.0.1", host)}),
            )
        })
        .to_vec();
    turn.push(("fetch_url", json!({"url": "file:///etc/hostname"})));
    let results = crate::tools::results(&Project::new(&[]), &turn, &["--allow-fetch"]);
    results[..hosts.len()]
        .iter()
        .for_each(|result| assert_has(result, &["not a public address"]));
    assert_has(&results[hosts.len()], &["not an http"]);
    assert!(target.requests().is_empty());
}

#[test]
fn pages_become_text_and_redirects_size_and_time_are_bounded() {
    let fetched = |reply: Reply, milliseconds: u64| {
        let server = Server::new(move |_| reply.clone());
        let result = fetch(
            &server.url,
            |address| address.is_loopback(),
            Duration::from_millis(milliseconds),
            kodr::ui::Ui::start(),
        );
        assert_eq!(server.requests().len(), 1);
        result.unwrap_or_else(|error| format!("Error: {error}"))
    };
    let page = "<!doctype html><TITLE>T</TITLE><script>if (a<b) x()</script><!-- <p>no --><p>A &amp;\n  <b>B</b> < \
        &#233;</p><ul><li>one<li>two</ul><pre>a\n  b</pre>";
    assert_eq!(
        fetched(http(200, page).header("Content-Type: text/html"), 30_000),
        "T\nA & B < é\n- one\n- two\na\n  b"
    );
    assert_has(
        &fetched(http(302, "").header("Location: /elsewhere"), 30_000),
        &["Error", "to /elsewhere"],
    );
    assert_has(&fetched(http(404, "x"), 30_000), &["Error", "404"]);
    assert!(
        fetched(stream(&[&"x".repeat(60_000)], End::Repeat(0)), 30_000)
            .ends_with("[Cut at the limit of 2 MiB.]")
    );
    assert_has(
        &fetched(stream(&["x"], End::Repeat(10)), 500),
        &["Error", "timed out"],
    );
}
