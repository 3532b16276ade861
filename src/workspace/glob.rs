//! Git's wildcards. Matching never backtracks more than one of them, so no pattern can make it slow.

/// For a pattern with slashes, in which `**` stands for any number of folders.
pub fn path_matches(pattern: &[u8], path: &[u8]) -> bool {
    let is_slash = |byte: &u8| *byte == b'/';
    let mut parts: Vec<&[u8]> = pattern.split(is_slash).collect();
    if parts.last().is_some_and(|last| is_any_depth(last)) {
        parts.push(b"*"); // "a/**" is what is inside a, not a itself.
    }
    let names: Vec<&[u8]> = path.split(is_slash).collect();
    let one = |parts: &[&[u8]], name: &&[u8]| name_matches(parts[0], name).then_some(1);
    wildcard_match(&parts, &names, |part| is_any_depth(part), one)
}

fn is_any_depth(part: &[u8]) -> bool {
    part.len() > 1 && part.iter().all(|byte| *byte == b'*')
}

pub fn name_matches(pattern: &[u8], name: &[u8]) -> bool {
    let one = |pattern: &[u8], byte: &u8| match pattern {
        [b'?', ..] => Some(1),
        [b'[', class @ ..] => class_matches(class, *byte).map(|length| length + 1),
        [b'\\', rest @ ..] => (rest.first() == Some(byte)).then_some(2),
        _ => (pattern[0] == *byte).then_some(1),
    };
    wildcard_match(pattern, name, |&byte| byte == b'*', one)
}

/// Serves both `*` among bytes and `**` among folders. `one` says how much of the pattern matches a single item.
fn wildcard_match<P, T>(
    pattern: &[P],
    items: &[T],
    is_star: impl Fn(&P) -> bool,
    one: impl Fn(&[P], &T) -> Option<usize>,
) -> bool {
    let mut at = 0;
    let mut item = 0;
    // Where the pattern goes on after the last star, and the first item that the star has not taken.
    let mut last_star = None;
    while item < items.len() {
        if pattern.get(at).is_some_and(&is_star) {
            at += 1;
            last_star = Some((at, item));
        } else if at < pattern.len()
            && let Some(length) = one(&pattern[at..], &items[item])
        {
            at += length;
            item += 1;
        } else if let Some((after_star, not_taken)) = last_star {
            at = after_star;
            item = not_taken + 1;
            last_star = Some((at, item));
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(is_star)
}

/// For what follows a `[`: the length of the class with its `]`, if `byte` is in it.
fn class_matches(class: &[u8], byte: u8) -> Option<usize> {
    let negated = matches!(class.first(), Some(b'!' | b'^'));
    let start = usize::from(negated);
    let (mut at, mut found) = (start, false);
    loop {
        let (holds, length) = match &class[at..] {
            [] => return None,
            [b']', ..] if at > start => return (found != negated).then_some(at + 1),
            [b'[', b':', rest @ ..] => {
                let name = &rest[..crate::os::find(rest, b":]")?];
                (named_class_holds(name, byte), name.len() + 4)
            }
            [b'\\', literal, ..] => (*literal == byte, 2),
            [low, b'-', high, ..] if *high != b']' => {
                ((*low..=*high).contains(&byte) || *low == byte, 3)
            }
            [literal, ..] => (*literal == byte, 1),
        };
        found |= holds;
        at += length;
    }
}

fn named_class_holds(name: &[u8], byte: u8) -> bool {
    match name {
        b"digit" => byte.is_ascii_digit(),
        b"xdigit" => byte.is_ascii_hexdigit(),
        b"alpha" => byte.is_ascii_alphabetic(),
        b"alnum" => byte.is_ascii_alphanumeric(),
        b"upper" => byte.is_ascii_uppercase(),
        b"lower" => byte.is_ascii_lowercase(),
        b"punct" => byte.is_ascii_punctuation(),
        b"space" | b"blank" => byte.is_ascii_whitespace(),
        _ => false,
    }
}
