//! Puts the author's text into Rust comments, where it can only ever be text.

use skillguard_format::spelling::clipped;

/// The most characters of the author's text in one comment.
const LONGEST: usize = 300;

/// The text for a `//` comment: one line, with nothing invisible in it.
pub(super) fn one_line(text: &str) -> String {
    let mut line = String::new();
    // One character more than fits tells `clipped` that there was more.
    for c in text.chars().take(LONGEST + 1) {
        match c {
            '\n' => line.push(' '),
            '"' | '\'' | '\\' => line.push(c),
            _ => line.extend(c.escape_debug()),
        }
    }
    clipped(line, LONGEST)
}

/// The text for a doc comment, which is Markdown and could otherwise hold links, HTML or a test
/// to run.
pub(super) fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).trim().chars() {
        if "\\`*[]<>#&~|".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// `name: description` for a doc comment, or only the name if there is no description.
pub(super) fn described(name: &str, description: &str) -> String {
    if description.is_empty() {
        markdown(name)
    } else {
        markdown(&format!("{name}: {description}"))
    }
}
