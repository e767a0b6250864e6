//! The two spellings of a path on Windows.
//!
//! Calls are judged in Git Bash's spelling, where `C:\Users` is `/c/Users`, so that matching knows only
//! one kind of path. A share such as `\\nas\docs` is `/unc/nas/docs`.

use std::borrow::Cow;
use std::path::Path;

use crate::word::Word;

const SHARES: &str = "/unc/";
/// With these, Windows takes the rest of a path as it is.
const LITERAL_STARTS: [&str; 2] = ["//?/", "//./"];

/// Whether the path starts as `C:\` or `C:/` does.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// For a path that has no backslashes: its start in Git Bash's spelling, and the rest.
fn split_start(path: &str) -> (String, &str) {
    let literal = LITERAL_STARTS
        .iter()
        .find_map(|start| path.strip_prefix(start));
    let share = match literal {
        Some(rest) => rest.strip_prefix("UNC/"),
        None => path.strip_prefix("//"),
    };
    if let Some(share) = share {
        return (SHARES.to_owned(), share);
    }
    let path = literal.unwrap_or(path);
    match path.as_bytes() {
        [letter, b':'] | [letter, b':', b'/', ..] | [b'/', letter] | [b'/', letter, b'/', ..]
            if letter.is_ascii_alphabetic() =>
        {
            (
                format!("/{}", letter.to_ascii_lowercase() as char),
                &path[2..],
            )
        }
        _ => (String::new(), path),
    }
}

/// Windows opens the file `a` for `a.`, for `a ` and for a stream such as `a::$DATA`.
fn opened_name(name: &str) -> &str {
    let file = name.split(':').next().unwrap_or(name);
    Some(file.trim_end_matches(['.', ' ']))
        .filter(|file| !file.is_empty())
        .unwrap_or(name)
}

/// A path of Windows, in the spelling in which it is judged.
pub fn slashed(path: &str) -> String {
    let path = path.replace('\\', "/");
    let (start, rest) = split_start(&path);
    start + &Vec::from_iter(rest.split('/').map(opened_name)).join("/")
}

/// The same for a path of which parts may be unknown.
pub(crate) fn slashed_word(path: &Word) -> Word {
    if let Some(known) = path.known() {
        return Word::new(slashed(known));
    }
    let path = path.map_text(|text| text.replace('\\', "/"));
    // The last name of the known start may go on in an unknown part.
    let folders = path.known_start().trim_end_matches(|c| c != '/');
    let mut word = Word::new(slashed(folders));
    word.append(&path.strip_prefix(folders).unwrap_or_default());
    word
}

/// A path in either spelling, as Windows takes it.
pub fn native(path: &str) -> String {
    let path = slashed(path);
    let written = match (path.strip_prefix(SHARES), path.as_bytes()) {
        (Some(share), _) => format!("//{share}"),
        (None, [b'/', letter] | [b'/', letter, b'/', ..]) if letter.is_ascii_alphabetic() => {
            let rest = path.get(3..).unwrap_or_default();
            format!("{}:/{rest}", letter.to_ascii_uppercase() as char)
        }
        (None, _) => path.clone(),
    };
    written.replace('/', "\\")
}

/// A path of this machine, as a policy sees it.
pub fn as_judged(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        slashed(&text).into()
    } else {
        text
    }
}

/// A path that was judged, as this machine opens it.
pub fn as_opened(path: &Path) -> Cow<'_, Path> {
    if cfg!(windows) {
        Cow::Owned(native(&path.to_string_lossy()).into())
    } else {
        Cow::Borrowed(path)
    }
}
