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
            let source = format!(
                "{}{comment}{}",
                &SAMPLE[..lexeme.span.end],
                &SAMPLE[lexeme.span.end..]
            );
            let once = format(&source).unwrap_or_else(|error| panic!("{error:?} on\n{source}"));
            assert_eq!(
                once.matches("here").count(),
                comment.matches("here").count()
            );
            assert_eq!(format(&once).unwrap(), once);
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
        assert_eq!(format(&words.join(separator)).unwrap(), expected);
    }
}

#[test]
fn any_prefix_and_any_missing_token_gives_a_tree_or_an_error() {
    let prefixes = (0..SAMPLE.len()).map(|end| SAMPLE[..end].to_owned());
    let gaps = parse(SAMPLE).lexemes.into_iter().map(|lexeme| {
        format!(
            "{} {}",
            &SAMPLE[..lexeme.span.start],
            &SAMPLE[lexeme.span.end..]
        )
    });
    for source in prefixes.chain(gaps) {
        let parsed = parse(&source);
        let broken_entry = parsed
            .items
            .iter()
            .filter_map(|item| item.node.body())
            .flat_map(|body| &body.statements)
            .any(|entry| entry.node == Entry::Error);
        let is_broken = broken_entry
            || parsed.items.iter().any(|item| item.node == Item::Error)
            || (parsed.items.is_empty() && !parsed.lexemes.is_empty());
        assert!(
            !is_broken || !parsed.errors.is_empty(),
            "a silent error in {source}"
        );
        assert!(
            parsed
                .errors
                .iter()
                .all(|error| source.get(error.span.start..error.span.end).is_some())
        );
    }
}

#[test]
fn a_broken_clause_or_block_does_not_hide_the_next() {
    let parsed = parse(
        "action \"a\" { require state.x == \n effect stdout \n action \"b\" { deny ) effect stdout }",
    );
    let kinds = |item: &Item| {
        item.body()
            .unwrap()
            .statements
            .iter()
            .map(|entry| entry.node == Entry::Error)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        parsed
            .items
            .iter()
            .map(|item| kinds(&item.node))
            .collect::<Vec<_>>(),
        [[true, false], [true, false]]
    );
    assert_eq!(parsed.errors.len(), 3);
}
