//! Reaching a server: kept and refused connections, time-outs, TLS and proxies.

use crate::support::*;

#[test]
fn a_kept_connection_that_the_server_has_closed_is_reopened_in_silence() {
    use std::io::{self, Read, Write};
    /// Answers once, and hangs up when the next request has begun: too late for any check beforehand to see.
    struct OneAnswer(std::net::TcpStream, bool);
    impl Read for OneAnswer {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = self.0.read(buffer)?;
            Ok(if self.1 { 0 } else { count })
        }
    }
    impl Write for OneAnswer {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.1 = true;
            self.0.write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut script = [write("a", "a"), write("b", "b"), say("Done.")].into_iter();
    let server = Server::wrapped(
        "http",
        |socket| OneAnswer(socket, false),
        move |_| script.next().unwrap(),
    );
    let project = Project::new(&[]);
    let output = project.run(&server, &["do it", "--retries", "0"]).ok();
    assert_lacks(&output.stderr, &["retry", "cut"]);
    assert_eq!(server.chats().len(), 3);

    // A new connection that is closed is a real failure.
    let rude = Server::wrapped("http", |socket| OneAnswer(socket, true), |_| say("Unsent."));
    project
        .run(&rude, &["do it", "--retries", "0"])
        .exits(1)
        .says(&["was cut"]);
}

#[test]
fn a_refused_connection_and_a_missing_v1_are_explained() {
    let (project, server) = (
        Project::new(&[]),
        Server::new(|_| http(200, json!({"error": "Unexpected endpoint or method."}))),
    );
    project
        .run(
            &server,
            &["do it", "--base-url", server.url.trim_end_matches("/v1")],
        )
        .exits(1)
        .says(&[&format!("--base-url {}", server.url)]);
    // A connected socket holds its port, and nothing listens there.
    let holder = std::net::TcpStream::connect(
        server
            .url
            .trim_start_matches("http://")
            .trim_end_matches("/v1"),
    )
    .unwrap();
    let closed = format!("http://{}/v1", holder.local_addr().unwrap());
    project
        .run(&server, &["do it", "--base-url", &closed])
        .exits(1)
        .says(&["refused", "--provider", "kodr doctor"]);
}

#[test]
fn the_timeout_limits_silence_and_keep_alives_are_not_progress() {
    let project = Project::new(&[]);
    for (reply, message) in [
        (Reply::Silence, "silent"),
        (
            stream(&[&event(json!({"content": "a"}), None)], End::Hang),
            "silent",
        ),
        (stream(&[": wait\n\n"], End::Repeat(10)), "--timeout"),
    ] {
        project
            .run(&Server::script([reply]), &["do it", "--timeout", "0.2"])
            .exits(1)
            .says(&[message]);
    }
    let finished = event(json!({"content": "Hi"}), Some("stop"));
    project
        .run(
            &Server::script([stream(&[&finished, "data: [DONE]\n\n"], End::Hang)]),
            &["do it"],
        )
        .ok()
        .prints(&["Hi"]);
}

#[cfg(feature = "tls")]
#[test]
fn https_trusts_a_private_authority_only_through_ssl_cert_file() {
    let (server, certificate) = secure_server(vec![say("Secure.")]);
    let project = Project::new(&[("../ca.pem", &certificate)]);
    project
        .run(&server, &["say hi"])
        .exits(1)
        .says(&["SSL_CERT_FILE"]);
    assert!(server.requests().is_empty());
    project
        .with_env("SSL_CERT_FILE", "../ca.pem")
        .run(&server, &["say hi"])
        .ok()
        .prints(&["Secure."]);
}

#[test]
fn a_proxy_is_used_but_never_for_loopback() {
    let (proxy, server) = (
        Server::new(|_| say("Via proxy.")),
        Server::new(|_| say("Direct.")),
    );
    let project = Project::new(&[]).with_env("http_proxy", proxy.url.trim_end_matches("/v1"));
    project.run(&server, &["say hi"]).ok().prints(&["Direct."]);
    assert!(proxy.requests().is_empty());
    // The name is the proxy's to resolve, so nothing but the proxy is contacted.
    project.run(
        &server,
        &[
            "say hi",
            "--base-url",
            "http://models.invalid/v1",
            "--retries",
            "0",
        ],
    );
    assert_has(&proxy.requests()[0].path, &["models.invalid"]);
}
