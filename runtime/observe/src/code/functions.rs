//! The table of what functions do, `programs/functions.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::programs::Names;

/// The table says what each list is for.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Functions {
    pub opens: Names,
    pub reads: Names,
    pub writes: Names,
    pub writes_own_path: Names,
    pub deletes: Names,
    pub copies: Names,
    pub moves: Names,
    pub fetches: Names,
    pub sends: Names,
    pub body_arguments: Names,
    pub evaluates: Names,
    pub runs: Names,
    pub home: Names,
    pub here: Names,
    pub temporary: Names,
}

const TABLE: &str = include_str!("../../programs/functions.toml");

/// A test shows that the table parses.
pub(super) static FUNCTIONS: LazyLock<Functions> =
    LazyLock::new(|| toml_edit::de::from_str(TABLE).unwrap_or_default());

impl Names {
    /// Whether a listed name is `called`, or its end after a dot.
    pub(super) fn has_function(&self, called: &str) -> bool {
        self.iter().any(|listed| {
            let start = called.strip_suffix(listed);
            start.is_some_and(|start| start.is_empty() || start.ends_with('.'))
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_parses() {
        let functions: super::Functions = toml_edit::de::from_str(super::TABLE).unwrap();
        assert!(functions.deletes.has_function("shutil.rmtree"));
    }
}
