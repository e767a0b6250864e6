//! The statements in SQL text, as far as a rule can tell them apart.

/// The most words that are kept of one statement.
const MAX_WORDS: usize = 12;

/// The text with a space for each comment, and a `?` for each string.
fn without_comments_and_strings(mut rest: &str) -> String {
    let mut plain = String::new();
    while let Some(c) = rest.chars().next() {
        let marks = [("--", "\n", " "), ("/*", "*/", " "), ("'", "'", " ? ")];
        match marks.iter().find(|(start, ..)| rest.starts_with(start)) {
            Some((start, end, stand_in)) => {
                plain += stand_in;
                rest = rest[start.len()..]
                    .split_once(end)
                    .map_or("", |(_, after)| after);
            }
            None => {
                plain.extend(c.to_lowercase());
                rest = &rest[c.len_utf8()..];
            }
        }
    }
    plain
}

/// The first words of each statement, in lower case. A client's own commands, such as `\c shop`, end
/// with their line and are left out.
pub(crate) fn statements(text: &str) -> Vec<Vec<String>> {
    let plain = without_comments_and_strings(text);
    let lines = plain
        .lines()
        .filter(|line| !line.trim_start().starts_with('\\'));
    let plain = Vec::from_iter(lines).join(" ");
    let words_of = |statement: &str| {
        let words = statement.split_whitespace().take(MAX_WORDS);
        Vec::from_iter(words.map(str::to_owned))
    };
    let statements = plain.split(';').map(words_of);
    statements.filter(|words| !words.is_empty()).collect()
}
