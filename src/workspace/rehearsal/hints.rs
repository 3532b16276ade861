//! When a command fails because it is confined, the model must not try to fix the code, nor the user believe it broken.
//! The kernel does not tell kodr what it refused, so the usual messages are looked for in the command's output.

use crate::event::Front;
use crate::process::CommandOutput;
use crate::prompt;
use crate::text::some_of;

/// In lower case, as the C library, Node, Python, curl and the package managers put it.
#[rustfmt::skip]
const SIGNS_OF_NO_NETWORK: &[&str] = &[
    "network is unreachable", "enetunreach", "connection refused", "econnrefused", "could not resolve",
    "couldn't resolve", "could not connect", "couldn't connect", "failed to connect", "name resolution",
    "name or service not known", "enotfound", "eai_again", "offline", "failed to download",
];
const SIGNS_OF_NO_HOST_SOCKET: &[&str] =
    &[".sock", "socket", "network is unreachable", "enetunreach"];
#[rustfmt::skip]
const SIGNS_OF_REFUSED_FILES: &[&str] = &[
    "read-only file system", "erofs", "permission denied", "eacces", "operation not permitted", "eperm",
    "cross-device", "exdev", "value too large", "resource busy", "ebusy",
];

/// Something that the confinement withholds.
struct Limit {
    signs: &'static [&'static str],
    description: &'static str,
    /// The user needs it only once.
    is_told: bool,
}

pub struct Hints {
    limits: [Limit; 2],
    /// How the last test failed, if it did.
    last_failure: Option<String>,
}

impl Hints {
    pub fn new(is_copy: bool, allow_network: bool) -> Hints {
        let limit = |signs, description| Limit {
            signs,
            description,
            is_told: false,
        };
        let network = if allow_network {
            limit(SIGNS_OF_NO_HOST_SOCKET, prompt!("limits/host_sockets"))
        } else {
            limit(SIGNS_OF_NO_NETWORK, prompt!("limits/network"))
        };
        let files = if is_copy {
            prompt!("limits/copy")
        } else {
            prompt!("limits/overlay")
        };
        Hints {
            limits: [network, limit(SIGNS_OF_REFUSED_FILES, files)],
            last_failure: None,
        }
    }

    /// Adds to a failed command's output the limits that it shows signs of, and the `secrets` that it may have missed.
    pub fn explain(&mut self, finished: &mut CommandOutput, secrets: &[String], front: Front) {
        if finished.succeeded() {
            return;
        }
        let output = finished.output.to_ascii_lowercase();
        for limit in &mut self.limits {
            if !limit.signs.iter().any(|sign| output.contains(sign)) {
                continue;
            }
            finished.output += &format!("\n[{} {}.]", prompt!("limits/lead"), limit.description);
            if !limit.is_told {
                limit.is_told = true;
                front.notice(&format!(
                    "that failure may come from the rehearsal, where {}",
                    limit.description
                ));
            }
        }
        if !secrets.is_empty() {
            finished.output += &format!(
                "\n[In this rehearsal, these secret files read as empty: {}]",
                some_of(secrets)
            );
        }
    }

    /// A test may hide why it fails. If a repair makes no difference to it, the cause may be the confinement.
    pub fn explain_if_lasting(&mut self, test: &CommandOutput, front: Front) {
        // Timings differ from run to run.
        let without_digits = || {
            test.output
                .replace(|character: char| character.is_ascii_digit(), "")
        };
        let failure = (!test.succeeded()).then(without_digits);
        let is_as_before = failure.is_some() && failure == self.last_failure;
        self.last_failure = failure;

        let [network, files] = &mut self.limits;
        if is_as_before && !network.is_told && !files.is_told {
            (network.is_told, files.is_told) = (true, true);
            front.notice(&format!(
                "if the test passes outside kodr, note that in a rehearsal {}; and {}",
                network.description, files.description
            ));
        }
    }
}
