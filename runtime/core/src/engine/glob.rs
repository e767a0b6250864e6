//! The operator `like`.

use super::value::Value;

impl Value<'_> {
    /// Whether the whole string matches a glob: `*` is any run, `?` one character, `\` escapes.
    pub fn like(self, glob: &str) -> bool {
        let Value::Text(text) = self else {
            return false;
        };
        let mut glob = glob.chars();
        let mut text = text.chars();
        // The glob after the latest `*`, and the text after what that `*` has taken. No earlier `*`
        // is ever revisited, so the work is at most the text times the glob.
        let mut last_star = None;
        loop {
            let matched = match glob.next() {
                Some('*') => {
                    last_star = Some((glob.clone(), text));
                    true
                }
                Some('?') => text.next().is_some(),
                Some('\\') => text.next() == glob.next().or(Some('\\')),
                None if text.peek().is_none() => return true,
                wanted => text.next() == wanted,
            };
            if !matched {
                // Let the `*` take one more character, and go on from there.
                let Some((glob_after_star, text_after_star)) = &mut last_star else {
                    return false;
                };
                if text_after_star.next().is_none() {
                    return false;
                }
                glob = glob_after_star.clone();
                text = *text_after_star;
            }
        }
    }
}
