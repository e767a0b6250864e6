//! Turns the author's names into ones that are safe for a file or an identifier.

/// The most characters in a slug.
const LONGEST: usize = 60;

/// The name in lower-case ASCII letters and digits, with `_` for whatever lay between them.
pub(crate) fn slug(name: &str) -> String {
    let ascii = name.replace(|c: char| !c.is_ascii(), " ");
    let mut slug = heck::AsSnakeCase(ascii).to_string();
    slug.truncate(LONGEST);
    slug.trim_end_matches('_').to_owned()
}
