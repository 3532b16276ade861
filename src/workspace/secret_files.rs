//! The one list of secret files and folders, for the tools and for the sandbox.

use super::names::{
    ends_with_one_of, extension, file_name, has_dot_name, is_one_of, is_source, split_at_last,
    starts_with_one_of,
};
use crate::error::Result;
use crate::fail;
use crate::os::find;
use crate::text::without_bom;

/// Files and folders that are secret wherever they are.
#[rustfmt::skip]
const DOT_NAMES: &[&str] = &[
    ".env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials",
    ".vault-token", ".s3cfg", ".boto", ".dockercfg", ".histfile", ".dev.vars", ".terraformrc", ".authinfo", ".secrets",
    ".secret", ".credentials", ".credentials.json", ".databrickscfg", ".vault_pass", ".ssh", ".gnupg", ".aws", ".kube",
    ".azure", ".password-store",
];
const DOT_STARTS: &[&str] = &[".env.", ".env-", ".env_"];

/// Only as files: a folder named credentials is usually a package of source code.
#[rustfmt::skip]
const FILE_NAMES: &[&str] = &[
    "_netrc", "fish_history", "kubeconfig", "credentials", "token.json", "token.pickle", "rclone.conf",
];
const FILE_STARTS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "env", "pem", "key", "p8", "p12", "pfx", "jks", "keystore", "ppk", "kdbx", "keytab", "tfstate", "tfvars",
    "kubeconfig",
];
/// A file of settings is secret if its name starts with one of these words, as in secrets.prod.yaml.
const SETTINGS_WORDS: &[&str] = &["secret", "secrets", "credentials", "kubeconfig"];
const SETTINGS_STARTS: &[&str] = &[
    "client_secret",
    "service-account.j",
    "service_account.j",
    "serviceAccountKey",
];
const SETTINGS_ENDS: &[&str] = &[".tfvars.json", "_credentials.json", "-credentials.json"];
const SETTINGS_EXTENSIONS: &[&str] = &[
    "json",
    "yaml",
    "yml",
    "toml",
    "ini",
    "properties",
    "conf",
    "cfg",
    "csv",
];

/// Where programs keep their credentials. These are secret under any folder, since any may be someone's home.
#[rustfmt::skip]
pub const CREDENTIAL_PATHS: &[&str] = &[
    ".docker/config.json", ".config/gcloud", ".config/gh", ".config/hub", ".config/op", ".config/rclone",
    ".config/kodr/config.json", ".config/git/credentials", ".config/glab-cli", ".config/doctl",
    ".config/github-copilot", ".config/sops", ".config/containers/auth.json", ".config/google-chrome",
    ".config/chromium", ".local/share/keyrings", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
    ".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties", ".lmstudio/credentials",
    ".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface/token", ".kaggle/kaggle.json",
    ".terraform.d", ".pki", ".mozilla", ".composer/auth.json", ".config/composer/auth.json", ".codex/auth.json",
];
/// Secret only in the home folder: a project keeps its Dockerfiles in a .docker of its own.
pub const HOME_FOLDERS: &[&str] = &[".docker", ".ollama", ".config/kodr"];

const BACKUP_EXTENSIONS: &[&str] = &["bak", "backup", "old", "orig", "save", "swp"];
const PUBLIC_WORDS: &[&str] = &["example", "sample", "template", "dist", "pub", "schema"];
/// Source code is not secret for its name, but settings are written in these languages too, as in .env.local.php.
const SETTINGS_LANGUAGES: &[&str] = &["sh", "php"];

/// A file with any other extension is not worth opening to look for a private key.
#[rustfmt::skip]
const KEY_FILE_ENDS: &[&str] = &[".crt", ".cer", ".priv", ".asc", ".ovpn", "key.txt", "key.json", "account.json"];
/// How much of a file `refuse_private_key` looks at.
pub const KEY_SEARCH_BYTES: usize = 8192;

/// Judges the last name of `path`, in the light of the folders above it. A backup of a secret is one too.
pub fn is_secret(path: &str, is_folder: bool) -> bool {
    let name = without_backup_ending(file_name(path));
    let looks_secret = (name.starts_with('.') && is_secret_dot_name(name))
        || (!is_folder && is_secret_file_name(name));
    (looks_secret && !is_public(name)) || is_credential_path(path)
}

pub fn is_history(name: &str) -> bool {
    name == "fish_history"
        || name == ".histfile"
        || (name.starts_with('.') && ends_with_one_of(name, &["history"]))
}

fn without_backup_ending(name: &str) -> &str {
    let name = name.trim_end_matches('~');
    match split_at_last(name, b'.') {
        Some((start, extension)) if is_one_of(extension, BACKUP_EXTENSIONS) => start,
        _ => name,
    }
}

fn is_secret_dot_name(name: &str) -> bool {
    is_one_of(name, DOT_NAMES) || starts_with_one_of(name, DOT_STARTS) || is_history(name)
}

fn is_secret_file_name(name: &str) -> bool {
    let extension = extension(name);
    if is_one_of(name, FILE_NAMES)
        || is_one_of(extension, EXTENSIONS)
        || starts_with_one_of(name, FILE_STARTS)
    {
        return true;
    }
    if !is_one_of(extension, SETTINGS_EXTENSIONS) {
        return false;
    }
    let first_word = name.split('.').find(|word| !word.is_empty());
    first_word.is_some_and(|word| is_one_of(word, SETTINGS_WORDS))
        || starts_with_one_of(name, SETTINGS_STARTS)
        || ends_with_one_of(name, SETTINGS_ENDS)
}

/// Such as .env.example, sample.env, id_rsa.pub and .env.d.ts.
fn is_public(name: &str) -> bool {
    let extension = extension(name);
    let mut words = name.rsplit(['.', '-', '_']);
    // The key for example.com is a real one, so before an extension the word counts only in a file of settings.
    let is_settings =
        is_one_of(extension, SETTINGS_EXTENSIONS) || is_one_of(extension, &["env", "tfvars"]);
    let is_public_word = |word: &str| is_one_of(word, PUBLIC_WORDS);
    words.next().is_some_and(is_public_word)
        || (is_settings && words.next().is_some_and(is_public_word))
        || (is_source(name) && !is_one_of(extension, SETTINGS_LANGUAGES))
}

fn is_credential_path(path: &str) -> bool {
    // Each of them starts with a dot, which spares most paths the comparisons.
    if !has_dot_name(path) {
        return false;
    }
    CREDENTIAL_PATHS.iter().any(|known| {
        ends_with_one_of(path, &[known])
            && matches!(path.as_bytes()[..path.len() - known.len()], [] | [.., b'/'])
    })
}

/// Whether a file with this name is worth searching for a private key.
pub fn may_hold_key(name: &str) -> bool {
    !name.contains('.') || ends_with_one_of(name, KEY_FILE_ENDS)
}

/// A private key can have any name. Its file starts with the key, or with a service account's JSON around it.
pub fn refuse_private_key(path: &str, contents: &[u8]) -> Result<()> {
    let first =
        |bytes: usize| without_bom(&contents[..contents.len().min(bytes)]).trim_ascii_start();
    let start = first(512);
    let may_start_with_key = start.starts_with(b"-----BEGIN") || start.starts_with(b"{");
    let starts_with_key = (may_start_with_key && find(start, b" PRIVATE KEY").is_some())
        || start.starts_with(b"PuTTY-User-Key-File");
    let has_key_line = || {
        let endings: [&[u8]; 2] = [b" PRIVATE KEY-----\n", b" PRIVATE KEY-----\r"];
        endings
            .iter()
            .any(|ending| find(first(KEY_SEARCH_BYTES), ending).is_some())
    };
    if starts_with_key || (may_hold_key(file_name(path)) && has_key_line()) {
        fail!("{path} holds a private key, which kodr does not show to a model");
    }
    Ok(())
}
