//! A word of a command, of which parts may be known only at run time.

use std::path::{Component, Path, PathBuf};

/// Stands for any text. No real argument can hold it.
pub const UNKNOWN: char = '\0';

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// It may turn into several words, or none.
    pub splits: bool,
}

impl Word {
    pub fn new(text: impl Into<String>) -> Word {
        Word {
            text: text.into(),
            splits: false,
        }
    }

    pub fn anything() -> Word {
        Word {
            text: UNKNOWN.into(),
            splits: true,
        }
    }

    pub fn known(&self) -> Option<&str> {
        (!self.text.contains(UNKNOWN)).then_some(&self.text)
    }

    /// What follows the last `/`.
    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or("")
    }

    /// As an absolute path, if that can be told.
    pub(crate) fn path_from(&self, cwd: Option<&Path>) -> Option<PathBuf> {
        let path = Path::new(self.known()?);
        Some(if path.is_absolute() {
            path.to_owned()
        } else {
            cwd?.join(path)
        })
    }

    pub fn shown(&self) -> String {
        skillguard_format::spelling::clipped(self.text.replace(UNKNOWN, "…"), 60)
    }
}

/// Whether `text`, once its unknown parts are filled in, could be `wanted`.
pub fn could_be(text: &str, wanted: &str) -> bool {
    let mut parts = text.split(UNKNOWN);
    let (Some(first), Some(last)) = (parts.next(), parts.next_back()) else {
        return text == wanted;
    };
    let middle = wanted
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

/// Resolves `.` and `..` as text.
pub fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        if part == Component::ParentDir {
            _ = tidy.pop()
        } else {
            tidy.push(part)
        }
        tidy
    })
}
