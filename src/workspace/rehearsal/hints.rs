//! When a command fails because it is confined, the model must not try to fix the code, nor the user believe it broken.
//! A command's variables leave it few ways to say why it failed, so the usual ones are looked for in its output.

use crate::prompt;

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

/// What a confinement withholds.
pub struct Confined {
    pub is_copy: bool,
    pub allow_network: bool,
}

impl Confined {
    fn network(&self) -> (&'static [&'static str], &'static str) {
        if self.allow_network {
            (SIGNS_OF_NO_HOST_SOCKET, prompt!("limits/host_sockets"))
        } else {
            (SIGNS_OF_NO_NETWORK, prompt!("limits/network"))
        }
    }

    fn files(&self) -> (&'static [&'static str], &'static str) {
        let limit = if self.is_copy {
            prompt!("limits/copy")
        } else {
            prompt!("limits/overlay")
        };
        (SIGNS_OF_REFUSED_FILES, limit)
    }

    /// The limits that a failed command's output shows signs of.
    pub fn limits_met(&self, output: &str) -> Vec<&'static str> {
        let output = output.to_ascii_lowercase();
        let mut met = Vec::new();
        for (signs, limit) in [self.network(), self.files()] {
            if signs.iter().any(|sign| output.contains(sign)) {
                met.push(limit);
            }
        }
        met
    }

    pub fn all_limits(&self) -> [&'static str; 2] {
        [self.network().1, self.files().1]
    }
}
