//! Which values in a secret file are secrets. Such a file also holds ports, modes and names, and to blank those would
//! mangle the code that uses them. So the name and the length decide, with a list of common values, and never entropy.

use super::shapes::url_password;
use serde_json::Value;

/// Of any secret.
pub const SHORTEST: usize = 6;
/// Of a value whose name does not say that it is a secret.
const SHORTEST_UNNAMED: usize = 8;
/// Of such a value if it reads as words, like the name of a project, a region or a host.
const SHORTEST_PHRASE: usize = 24;
/// Of a number. Shorter ones are limits and times, as in MAX_TOKENS.
const SHORTEST_NUMBER: usize = 12;
const LONGEST_WORD: usize = 13;
/// A URL with a word as long as this in it, such as a webhook's, is itself the credential.
const SHORTEST_URL_TOKEN: usize = 20;

/// Defaults, and what manuals and local servers use in place of a secret.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "password", "passwd", "passw0rd", "passphrase", "mypassword", "mypass", "yourpassword", "your_password",
    "your-password", "testpass", "secret", "mysecret", "changeme", "change_me", "change-me", "changeit", "example",
    "placeholder", "redacted", "default", "testing", "foobar", "123456", "12345678", "api_key", "api-key", "apikey",
    "your_api_key", "your-api-key", "access_token", "x-oauth-basic", "bearer", "username", "localhost", "postgres",
    "postgresql", "mariadb", "mongodb", "sqlite", "rabbitmq", "database", "docker", "development", "production",
    "staging", "enabled", "disabled", "required", "optional", "undefined", "lm-studio", "lmstudio", "ollama",
    "not-needed", "not_needed", "sk-no-key-required",
];
/// A name with one of these anywhere in it is that of a secret.
const SECRET_STEMS: &[&str] = &[
    "token",
    "secret",
    "passw",
    "passphrase",
    "credential",
    "authorization",
];
/// These count only at the end of a word: AUTHOR and KEYBOARD name no secret.
const SECRET_WORD_ENDS: &[&str] = &[
    "key", "keys", "pass", "pwd", "pw", "pat", "auth", "salt", "dsn", "cookie",
];
/// A name that ends in one of these is about a secret, such as KEY_FILE.
#[rustfmt::skip]
const ABOUT_A_SECRET: &[&str] = &[
    "file", "path", "dir", "sock", "name", "user", "type", "driver", "provider", "method", "mode", "host", "domain",
];

/// Which of a file's values may be secrets.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    AllValues,
    /// For where most values are not: the environment, a shell's history, Terraform's state.
    SecretNames,
}

/// Takes a setting's name, which may be empty, and its secret.
type Learn<'a> = &'a mut dyn FnMut(&str, &str);

pub fn is_common(value: &str) -> bool {
    COMMON
        .iter()
        .any(|common| common.eq_ignore_ascii_case(value))
}

/// It is neither short, nor common, nor a place that a template fills in.
pub fn may_be_password(value: &str) -> bool {
    let is_enclosed = |open: &str, close: char| value.starts_with(open) && value.ends_with(close);
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        let is_in =
            |is_case: fn(&u8) -> bool| name.bytes().all(|byte| is_case(&byte) || byte == b'_');
        is_in(u8::is_ascii_uppercase) || is_in(u8::is_ascii_lowercase)
    });
    let is_template = is_variable
        || has_placeholder(value)
        || is_enclosed("{", '}')
        || is_enclosed("#{", '}')
        || is_enclosed("<", '>')
        || is_enclosed("[", ']')
        || is_enclosed("%", '%');
    let is_filler = value.bytes().all(|byte| b"xX*.".contains(&byte));
    // Tests of URL parsers escape the space in "pass pass".
    let is_sample = value.starts_with("pass%") && value.ends_with("pass");
    value.len() >= SHORTEST && !is_template && !is_filler && !is_sample && !is_common(value)
}

/// A random key, such as Django's, may well have `$(` or `%(` in it, so the opening alone says nothing.
fn has_placeholder(value: &str) -> bool {
    let inside = |opening: &str, closing: &str| {
        let (_, rest) = value.split_once(opening)?;
        rest.split_once(closing).map(|(inside, _)| inside)
    };
    let is_name_or_command = |text: &str| {
        text.contains(' ')
            || text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
    };
    // In a URL, a space or a quote in the placeholder ends the value early.
    let is_cut_short = ["${", "$(", "{{"]
        .iter()
        .any(|opening| value.starts_with(opening));
    is_cut_short
        || inside("${", "}").is_some()
        || inside("{{", "}}").is_some()
        || inside("$(", ")").is_some_and(is_name_or_command)
        || inside("%(", ")s").is_some_and(is_name_or_command)
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    if ABOUT_A_SECRET.iter().any(|end| name.ends_with(end)) {
        return false;
    }
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    SECRET_STEMS.iter().any(|stem| name.contains(stem))
        || words.any(|word| SECRET_WORD_ENDS.iter().any(|end| word.ends_with(end)))
}

/// The part of a setting's value that is a secret, if any is.
pub fn secret_in<'a>(name: &str, value: &'a str, scope: Scope) -> Option<&'a str> {
    let value = value.trim();
    // The scheme is left out, so that the token is found without it too.
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let has_secret_name = is_secret_name(name);
    let url = value.find("://");
    if let Some(password) = url.and_then(|at| url_password(value.as_bytes(), at)) {
        return Some(&value[password]);
    }
    if let Some(password) = password_with_slash(value) {
        return Some(password);
    }
    if value.contains("-----")
        || !may_be_password(value)
        || (scope == Scope::SecretNames && !has_secret_name)
    {
        return None;
    }
    if url.is_some() {
        // Not the whole URL, whose start it shares with innocent ones.
        let longest_word = value
            .split(['/', ':', '@', '.', '?', '&', '='])
            .max_by_key(|word| word.len())?;
        return (longest_word.len() >= SHORTEST_URL_TOKEN && !is_phrase(longest_word))
            .then_some(longest_word);
    }
    let is_number = value
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b".:-".contains(&byte));
    let is_path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start));
    let shortest = match has_secret_name {
        true if !is_number => SHORTEST,
        true => SHORTEST_NUMBER,
        false if is_number || is_path => return None,
        false if is_phrase(value) => SHORTEST_PHRASE,
        false => SHORTEST_UNNAMED,
    };
    (value.len() >= shortest).then_some(value)
}

/// A generated password is often base64, and is put into a URL as it is. Only in a setting is that told from a path.
fn password_with_slash(url: &str) -> Option<&str> {
    let (credentials, _) = url.split_once("://")?.1.rsplit_once('@')?;
    let (user, password) = credentials.split_once(':')?;
    let (before_slash, _) = password.split_once('/')?;
    let is_port = before_slash.parse::<u16>().is_ok();
    (!is_port && !user.contains(['/', '[']) && may_be_password(password)).then_some(password)
}

/// Such as my-app, Acme Shop, us-east-1 or en_US.UTF-8.
fn is_phrase(value: &str) -> bool {
    let is_word = |word: &str| match word.as_bytes() {
        [] | [_] | [_, _] | [_, _, _] => true,
        [first, rest @ ..] => {
            word.len() <= LONGEST_WORD
                && first.is_ascii_alphabetic()
                && rest.iter().all(u8::is_ascii_lowercase)
        }
    };
    value
        .split([' ', '-', '_', '.', ',', '/', ':', '@'])
        .all(is_word)
}

/// Reads JSON, and the line formats: dotenv, YAML, TOML, INI, XML, .netrc, .pgpass, and a token by itself.
pub fn in_file(text: &str, scope: Scope, learn: Learn) {
    let mut consider = |name: &str, value: &str| {
        if let Some(secret) = secret_in(name, value, scope) {
            // What is no short name may be a part of the secret, which the user's notice must not show.
            let name = name
                .rsplit([' ', ':', '/'])
                .next()
                .filter(|name| name.len() <= 40);
            learn(name.unwrap_or(""), secret);
        }
    };
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        return in_json("", &json, &mut consider);
    }
    if scope == Scope::AllValues && !text.trim().contains([' ', '\n', '=', ':', '<']) {
        return consider("secret", text);
    }
    // A private key's lines are learnt elsewhere, and a certificate is public.
    let mut is_in_pem_block = false;
    for line in text.lines().map(str::trim) {
        if line.contains("-----BEGIN") || line.contains("-----END") {
            is_in_pem_block = !line.contains("-----END");
        } else if !is_in_pem_block {
            in_line(line, &mut consider);
        }
    }
}

fn in_json(name: &str, json: &Value, consider: Learn) {
    match json {
        Value::String(text) if !text.contains("-----BEGIN") => {
            text.lines().for_each(|line| consider(name, line))
        }
        Value::Array(items) => items.iter().for_each(|item| in_json(name, item, consider)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, value)| in_json(name, value, consider)),
        _ => {}
    }
}

fn in_line(line: &str, consider: Learn) {
    // A setting that is commented out is often last week's secret, and still works.
    let setting = line.trim_start_matches(['#', ';', ' ']);
    let is_comment = setting.len() < line.len();
    let setting = setting.strip_prefix("- ").unwrap_or(setting);
    if let Some((name, value)) = as_element(setting).or_else(|| as_assignment(setting)) {
        if !is_comment || is_secret_name(name) || value.contains("://") {
            let value = unquoted(value);
            consider(name, value);
            // A program prints the value as it has read it.
            if value.contains('\\') {
                consider(name, &unescaped(value));
            }
        }
        in_further_settings(value, consider);
        return;
    }
    if is_comment {
        return;
    }
    let words: Vec<&str> = setting.split_whitespace().collect();
    match words[..] {
        // In .pgpass and .htpasswd the password is the last field.
        [fields] if fields.contains(':') && !fields.contains("://") => {
            consider("password", fields.rsplit(':').next().unwrap_or(fields));
        }
        [word] if !word.starts_with('<') => consider("", word.trim_matches(['"', '\'', ','])),
        // As in .netrc, where each value follows its name.
        _ => {
            for pair in words.windows(2).filter(|pair| is_secret_name(pair[0])) {
                consider(pair[0], unquoted(pair[1]));
            }
        }
    }
}

/// As in `Server=db;Password=…`, `?user=a&password=…`, `{user: a, password: …}` and `export A=1 B_TOKEN=…`.
fn in_further_settings(value: &str, consider: Learn) {
    let parts = value.split([';', '&', '?', ',', '{', '}']);
    for (name, value) in parts.chain(value.split(' ')).filter_map(as_assignment) {
        let is_name = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-. ".contains(&byte));
        if is_name && is_secret_name(name) {
            consider(name, unquoted(value).trim_end_matches(['"', '\'']));
        }
    }
}

fn unescaped(value: &str) -> String {
    let mut plain = String::new();
    let mut characters = value.chars();
    while let Some(character) = characters.next() {
        plain.extend(if character == '\\' {
            characters.next()
        } else {
            Some(character)
        });
    }
    plain
}

/// `<name>value</name>`
fn as_element(line: &str) -> Option<(&str, &str)> {
    let (before, _) = line.split_once("</")?;
    let element = before.rsplit_once('<')?.1;
    element.split_once('>').filter(|_| line.starts_with('<'))
}

/// `name=value` or `name: value`
fn as_assignment(line: &str) -> Option<(&str, &str)> {
    let separators = [line.find('='), line.find(": ")];
    let at = separators.into_iter().flatten().min()?;
    let (name, value) = (line[..at].trim(), line[at + 1..].trim());
    // Base64 ends in = too, but only a long name can be that.
    let is_padding =
        name.len() >= SHORTEST_PHRASE && !name.contains('_') && matches!(value, "" | "=");
    (!is_padding && !name.contains("://")).then_some((name.trim_matches(['"', '\'']), value))
}

/// Without its quotes, or the comment or command after it.
fn unquoted(value: &str) -> &str {
    let Some(quote) = value
        .chars()
        .next()
        .filter(|first| ['"', '\'', '`'].contains(first))
    else {
        let ends = [" #", "\t#", "; ", " ;"].map(|mark| value.find(mark));
        return &value[..ends.into_iter().flatten().min().unwrap_or(value.len())];
    };
    let inside = &value[1..];
    let mut closing = inside
        .match_indices(quote)
        .filter(|(at, _)| !inside[..*at].ends_with('\\'));
    closing.next().map_or(inside, |(at, _)| &inside[..at])
}
