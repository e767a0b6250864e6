//! Turns the author's names into Rust identifiers.

use std::collections::HashMap;

use heck::ToUpperCamelCase;
use skillguard_core::{Field, field};
use skillguard_format::program::Fields;

use crate::slug::slug;

/// Rust's keywords, with those that it reserves for later.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// Hands out identifiers that are distinct within one scope.
#[derive(Default)]
pub(super) struct Names {
    /// Each identifier that is taken, with the last number that was put after it to make another.
    taken: HashMap<String, usize>,
}

impl Names {
    /// A scope in which these identifiers are taken already.
    pub fn avoiding(taken: &[&str]) -> Names {
        let taken = taken.iter().map(|name| ((*name).to_owned(), 1)).collect();
        Names { taken }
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

    /// Takes `base`, or if that is not free, `base` with `separator` and a number after it.
    fn unique(&mut self, mut base: String, separator: &str) -> String {
        if KEYWORDS.split(' ').any(|keyword| keyword == base) {
            base.push('_');
        }
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let count = self.taken.entry(base.clone()).or_insert(1);
            *count += 1;
            name = format!("{}{separator}{count}", base.trim_end_matches('_'));
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// The slug of the text, made fit to be an identifier.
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
