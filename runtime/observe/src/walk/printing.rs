//! What `echo` and `printf` print, in the forms on which all shells agree.

use crate::word::Word;

/// Some shells' `echo` reads a backslash as an escape, and takes other options than `-n`.
pub(super) fn echo(arguments: &[Word]) -> Option<Word> {
    let (words, line_end) = match arguments {
        [option, words @ ..] if option.is("-n") => (words, ""),
        words => (words, "\n"),
    };
    let may_be_option = |word: &Word| word.starts_unknown() || word.known_start().starts_with('-');
    let mut printed = Word::join(words, " ");
    if words.first().is_some_and(may_be_option)
        || printed.splits()
        || printed.to_string().contains('\\')
    {
        return None;
    }
    printed.push_text(line_end);
    Some(printed)
}

/// For a format that holds nothing but text, `%s`, `%%` and `\n`.
pub(super) fn printf(arguments: &[Word]) -> Option<Word> {
    let (format, values) = arguments.split_first()?;
    let format = format.known().filter(|text| !text.starts_with('-'))?;
    if values.iter().any(Word::splits) {
        return None;
    }
    let mut values = values.iter();
    let mut printed = Word::default();
    let mut chars = format.chars();
    while let Some(c) = chars.next() {
        if c != '%' && c != '\\' {
            printed.push_text(&c.to_string());
            continue;
        }
        match (c, chars.next()?) {
            ('%', 's') => printed.append(values.next()?),
            ('%', '%') => printed.push_text("%"),
            ('\\', 'n') => printed.push_text("\n"),
            _ => return None,
        }
    }
    // With values left over, the format would be used again.
    values.next().is_none().then_some(printed)
}
