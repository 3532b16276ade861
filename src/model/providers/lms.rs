//! LM Studio's command-line program, for versions before 0.4, whose REST API cannot load or unload.

use super::Server;
use crate::error::Result;
use crate::event::Front;
use crate::model::http;
use crate::text::{brief, tail};
use crate::{fail, process};

const USUAL_PORT: u16 = 1234;

pub fn load(server: &Server, key: &str, window: Option<usize>, front: Front) -> Result<()> {
    match window {
        Some(window) => run(
            server,
            "load",
            key,
            &["-y", "--context-length", &window.to_string()],
            front,
        ),
        None => run(server, "load", key, &["-y"], front),
    }
}

pub fn unload(server: &Server, id: &str, front: Front) -> Result<()> {
    run(server, "unload", id, &[], front)
}

fn run(server: &Server, verb: &str, name: &str, options: &[&str], front: Front) -> Result<()> {
    // The name is the server's, and `lms` would take "--all" for an option.
    if name.starts_with('-') {
        fail!("{name} is not a model's id; `kodr models` lists them");
    }
    let mut command = process::trusted("lms");
    command.args([verb, name]).args(options);
    // Left to itself `lms` finds the app on this machine, even if the port is a tunnel to another.
    let (host, port) = (http::host(&server.uri), http::port(&server.uri));
    if !http::is_loopback(&server.uri) || port != USUAL_PORT {
        command.args(["--host", host, "--port", &port.to_string()]);
    }
    let limits = process::Limits::lasting(server.timeout);
    let finished = process::run(command, limits, front).map_err(|mut error| {
        error.message += " (LM Studio before 0.4 needs its `lms` on the PATH)";
        error
    })?;
    if !finished.succeeded() {
        let output = brief(tail(&finished.output, 400), 400);
        fail!(
            "`lms {verb} {name}` failed with {}: {output}",
            finished.verdict()
        );
    }
    Ok(())
}
