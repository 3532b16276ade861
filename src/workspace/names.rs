//! What a file's name says about it. Names match in any letter case, because they do on macOS.

use crate::error::Result;
use crate::fail;
use crate::os::find;

#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    ".env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials",
    ".vault-token", ".s3cfg", ".boto", ".dockercfg", ".histfile", ".zhistory", ".dev.vars", "fish_history",
    "credentials.json", "credentials.toml", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
    ".ssh", ".gnupg", ".aws", ".kube", ".azure", ".password-store",
];
const SECRET_STARTS: &[&str] = &[
    ".env.",
    ".env-",
    ".env_",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
const SECRET_ENDS: &[&str] = &[
    ".env",
    ".pem",
    ".key",
    ".p12",
    ".pfx",
    ".jks",
    ".keystore",
    ".ppk",
    ".kdbx",
    ".tfstate",
    ".tfvars",
];
const SECRET_PATHS: &[&str] = &[
    ".docker/config.json",
    ".config/gh/hosts.yml",
    ".cargo/credentials",
];
const BACKUP_ENDS: &[&str] = &["bak", "backup", "old", "orig", "save", "swp"];
const PUBLIC_ENDS: &[&str] = &[
    ".example",
    ".sample",
    ".template",
    ".dist",
    ".pub",
    "example.env",
    "sample.env",
];

const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "go.sum",
    "bun.lockb",
];

pub fn is_one_of(name: &str, names: &[&str]) -> bool {
    names
        .iter()
        .any(|candidate| candidate.eq_ignore_ascii_case(name))
}

fn starts_with_one_of(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| {
        name.get(..start.len())
            .is_some_and(|part| part.eq_ignore_ascii_case(start))
    })
}

pub fn ends_with_one_of(name: &str, ends: &[&str]) -> bool {
    let ends_with = |end: &&str| {
        name.get(name.len().checked_sub(end.len())?..)
            .map(|part| part.eq_ignore_ascii_case(end))
    };
    ends.iter().filter_map(ends_with).any(|matches| matches)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_internal(name: &str) -> bool {
    is_one_of(name, &[".git", ".kodr"])
}

pub fn is_dependency_folder(name: &str) -> bool {
    is_one_of(name, &["node_modules", "__pycache__"])
}

/// A file whose presence says that its folder is a virtual environment or a cache.
pub const GENERATED_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// For the path of a file or a folder. A backup of a secret is one too.
pub fn is_secret(path: &str) -> bool {
    let name = file_name(path).trim_end_matches('~');
    let name = name
        .rsplit_once('.')
        .filter(|(_, end)| is_one_of(end, BACKUP_ENDS))
        .map_or(name, |(start, _)| start);
    let is_history = name.starts_with('.') && ends_with_one_of(name, &["history"]);
    let looks_secret = is_one_of(name, SECRET_NAMES)
        || starts_with_one_of(name, SECRET_STARTS)
        || ends_with_one_of(name, SECRET_ENDS)
        || ends_with_one_of(path, SECRET_PATHS)
        || is_history;
    looks_secret && !ends_with_one_of(name, PUBLIC_ENDS)
}

/// Whether a file with this name is worth searching for a private key.
pub fn may_hold_key(name: &str) -> bool {
    !name.contains('.')
        || ends_with_one_of(
            name,
            &[
                ".crt",
                ".cer",
                ".priv",
                ".asc",
                ".ovpn",
                "key.txt",
                "key.json",
                "account.json",
            ],
        )
}

/// A private key can have any name. Its file starts with the key, or with a service account's JSON around it.
pub fn refuse_private_key(path: &str, contents: &[u8]) -> Result<()> {
    let first = |bytes: usize| {
        crate::text::without_bom(&contents[..contents.len().min(bytes)]).trim_ascii_start()
    };
    let start = first(512);
    let starts_with_key = (start.starts_with(b"-----BEGIN") || start.starts_with(b"{"))
        && find(start, b" PRIVATE KEY").is_some();
    let has_key_line = || {
        [&b" PRIVATE KEY-----\n"[..], b" PRIVATE KEY-----\r"]
            .iter()
            .any(|end| find(first(8192), end).is_some())
    };
    if starts_with_key
        || start.starts_with(b"PuTTY-User-Key-File")
        || (may_hold_key(file_name(path)) && has_key_line())
    {
        fail!("{path} holds a private key, which kodr does not show to a model");
    }
    Ok(())
}

/// Usually generated, but some projects keep source there, so the tools still list and search it.
pub fn is_build_folder(name: &str) -> bool {
    is_one_of(name, &["dist", "build", "coverage"])
}

/// Why the packer leaves this file out unless the user names it.
pub fn packed_only_when_named(path: &str) -> Option<&'static str> {
    let name = file_name(path);
    if path.starts_with('.') || path.contains("/.") {
        Some("dot-path: packed only when named")
    } else if is_one_of(name, LOCK_FILES) || ends_with_one_of(name, &[".lock"]) {
        Some("lock file: packed only when named")
    } else {
        None
    }
}
