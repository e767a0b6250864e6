//! File paths, read as text: the type `path` and the operator `under`.

use super::value::Value;

impl Value<'_> {
    /// Whether this is a string that starts with `/` and has no NUL in it.
    pub fn is_absolute_path(self) -> bool {
        let Value::Text(text) = self else {
            return false;
        };
        text.chars().peek() == Some('/') && text.chars().all(|c| c != '\0')
    }

    /// Whether this absolute path is `folder` or inside it. `folder` has no `.` or `..` in it.
    pub fn under(self, folder: &str) -> bool {
        let Value::Text(text) = self else {
            return false;
        };
        if !self.is_absolute_path() {
            return false;
        }
        let folder_names = || folder.split('/').filter(|name| !name.is_empty());
        // The path so far is `depth` names long, and its first `agreeing` names are the folder's.
        let mut depth = 0usize;
        let mut agreeing = 0usize;
        let mut chars = text.chars();
        // Each turn steps over a `/` and reads the name after it.
        while chars.next().is_some() {
            let name = chars.eat_while(|c| c != '/');
            if name.is("..") {
                depth = depth.saturating_sub(1);
                agreeing = agreeing.min(depth);
            } else if !name.is("") && !name.is(".") {
                let agrees = agreeing == depth
                    && folder_names()
                        .nth(depth)
                        .is_some_and(|wanted| name.is(wanted));
                if agrees {
                    agreeing += 1;
                }
                depth += 1;
            }
        }
        agreeing == folder_names().count()
    }
}
