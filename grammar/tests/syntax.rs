//! The parser's recovery, and the formatter's promises.
#![allow(clippy::unwrap_used, clippy::panic)]

use skillguard_grammar::ast::{Entry, Item};
use skillguard_grammar::{format, parse};

const SAMPLE: &str = include_str!("sample.skillguard");

#[test]
fn the_sample_is_laid_out_in_one_style() {
    insta::assert_snapshot!(format(SAMPLE).unwrap());
}

/// `format` itself refuses a result whose tokens or comments differ.
#[test]
fn a_comment_survives_between_any_two_tokens_and_one_pass_settles() {
    for lexeme in parse(SAMPLE).lexemes {
        for comment in [
            " // here\n",
            "\n// here\n",
            "\n\n/// here\n\n// and here\n\n",
        ] {
            let (before, after) = SAMPLE.split_at(lexeme.span.end);
            let source = format!("{before}{comment}{after}");
            let once = format(&source).unwrap_or_else(|error| panic!("{error:?} on\n{source}"));
            let count = |text: &str| text.matches("here").count();
            assert_eq!(count(&once), count(comment), "{source}");
            assert_eq!(format(&once).unwrap(), once, "{source}");
        }
    }
}

#[test]
fn line_breaks_carry_no_meaning() {
    let words: Vec<_> = parse(SAMPLE)
        .lexemes
        .iter()
        .map(|lexeme| lexeme.span.of(SAMPLE))
        .collect();
    let expected = format(&words.join(" ")).unwrap();
    for separator in ["\n", "\r\n", "\t", "\u{a0}"] {
        let formatted = format(&words.join(separator)).unwrap();
        assert_eq!(formatted, expected, "{separator:?}");
    }
}

/// Whether each entry of the item's block failed to parse.
fn broken_entries(item: &Item) -> Vec<bool> {
    let entries = item.body().into_iter().flat_map(|body| &body.statements);
    entries.map(|entry| entry.node == Entry::Error).collect()
}

/// A tree with a gap in it comes with an error, and every error lies inside the source.
fn assert_no_silent_error(source: &str) {
    let parsed = parse(source);
    let has_broken_item = parsed
        .items
        .iter()
        .any(|item| item.node == Item::Error || broken_entries(&item.node).contains(&true));
    let lost_everything = parsed.items.is_empty() && !parsed.lexemes.is_empty();
    if has_broken_item || lost_everything {
        assert!(!parsed.errors.is_empty(), "a silent error in {source}");
    }
    for error in &parsed.errors {
        let marked = source.get(error.span.start..error.span.end);
        assert!(marked.is_some(), "{error:?} lies outside {source}");
    }
}

#[test]
fn any_prefix_gives_a_tree_or_an_error() {
    for end in 0..SAMPLE.len() {
        assert_no_silent_error(&SAMPLE[..end]);
    }
}

#[test]
fn any_missing_token_gives_a_tree_or_an_error() {
    for lexeme in parse(SAMPLE).lexemes {
        let before = &SAMPLE[..lexeme.span.start];
        let after = &SAMPLE[lexeme.span.end..];
        assert_no_silent_error(&format!("{before} {after}"));
    }
}

#[test]
fn a_broken_clause_or_block_does_not_hide_the_next() {
    let parsed = parse(
        "action \"a\" { require state.x == \n effect stdout \n action \"b\" { deny ) effect stdout }",
    );
    let broken: Vec<_> = parsed
        .items
        .iter()
        .map(|item| broken_entries(&item.node))
        .collect();
    assert_eq!(broken, [[true, false], [true, false]]);
    assert_eq!(parsed.errors.len(), 3);
}
