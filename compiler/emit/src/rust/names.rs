//! Turns the author's text into Rust identifiers and comments, where it can only ever be text.

use std::collections::HashMap;

use heck::ToUpperCamelCase;
use skillguard_core::{Field, field};
use skillguard_format::program::Fields;
use skillguard_format::spelling::clipped;

use crate::slug;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

/// Hands out identifiers that are distinct within one scope.
pub(super) struct Names(HashMap<String, usize>);

impl Names {
    pub fn avoiding(taken: &[&str]) -> Names {
        Names(taken.iter().map(|name| ((*name).to_owned(), 1)).collect())
    }

    pub fn snake(&mut self, text: &str) -> String {
        self.unique(starting_with_letter(text), "_")
    }

    pub fn camel(&mut self, text: &str) -> String {
        self.unique(starting_with_letter(text).to_upper_camel_case(), "")
    }

    fn shouting(&mut self, text: &str) -> String {
        self.unique(starting_with_letter(text).to_uppercase(), "_")
    }

    fn unique(&mut self, mut base: String, separator: &str) -> String {
        if KEYWORDS.split(' ').any(|keyword| keyword == base) {
            base.push('_');
        }
        let mut name = base.clone();
        while self.0.contains_key(&name) {
            let count = self.0.entry(base.clone()).or_insert(1);
            *count += 1;
            name = format!("{}{separator}{count}", base.trim_end_matches('_'));
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

fn starting_with_letter(text: &str) -> String {
    match slug(text) {
        slug if slug.is_empty() => "unnamed".to_owned(),
        slug if slug.starts_with(|c: char| c.is_ascii_digit()) => format!("n{slug}"),
        slug => slug,
    }
}

/// The constant that stands for each field.
pub(super) struct FieldNames(Vec<String>);

impl FieldNames {
    pub fn of(fields: &Fields) -> FieldNames {
        let mut names = Names::avoiding(&["FIELDS", "ACTIONS"]);
        let name = |field: Field| match field {
            field::ROOT => names.shouting("request"),
            field::NOWHERE => names.shouting("nowhere"),
            _ => names.shouting(&fields.path(field).to_string()),
        };
        FieldNames((0..fields.entries().len() as Field).map(name).collect())
    }
}

impl std::ops::Index<Field> for FieldNames {
    type Output = str;

    fn index(&self, field: Field) -> &str {
        &self.0[field as usize]
    }
}

/// For a `//` comment: one line, with nothing invisible in it.
pub(super) fn one_line(text: &str) -> String {
    let escape = |c: char| {
        if matches!(c, '"' | '\'' | '\\') {
            c.to_string()
        } else {
            c.escape_debug().to_string()
        }
    };
    clipped(
        text.replace('\n', " ")
            .chars()
            .take(301)
            .map(escape)
            .collect(),
        300,
    )
}

/// For a doc comment, which is Markdown and could otherwise hold links, HTML or a test to run.
pub(super) fn markdown(text: &str) -> String {
    let escape = |c: char| {
        if "\\`*[]<>#&~|".contains(c) {
            format!("\\{c}")
        } else {
            c.to_string()
        }
    };
    one_line(text).trim().chars().map(escape).collect()
}
