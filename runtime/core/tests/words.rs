//! The reader's shortcuts, which take eight bytes at a time. They are private, and a request that one
//! of them turns down still gets the right answer, so they are compiled in here.
#![allow(dead_code)]

extern crate alloc;

#[path = "../src/engine/field.rs"]
mod field;
#[path = "../src/engine/guesses.rs"]
mod guesses;
#[path = "../src/engine/number.rs"]
mod number;
#[path = "../src/engine/spelling.rs"]
mod spelling;
#[path = "../src/engine/text.rs"]
mod text;

#[test]
fn a_spelling_matches_its_own_bytes_and_no_others() {
    for length in 0..30 {
        let key = &"abcdefghijklmnopqrstuvwxyz0123"[..length];
        let spelling = spelling::Spelling::of(key);
        let json = format!("{{\"{key}\":12345}}").into_bytes();
        let after_colon = length + 4;
        let expected = (length <= 21).then_some(after_colon);
        assert_eq!(spelling.end_at(&json, 1), expected, "{key}");
        for first in 1..after_colon {
            for last in first..after_colon {
                let case = format!("{key} from {first} to {last}");
                let mut flipped = json.clone();
                flipped[first] = json[first] ^ 1;
                flipped[last] = json[last] ^ 1;
                assert_eq!(spelling.end_at(&flipped, 1), None, "flipped {case}");
                let mut erased = json.clone();
                erased[first..=last].fill(0);
                assert_eq!(spelling.end_at(&erased, 1), None, "erased {case}");
            }
        }
    }
}

#[test]
fn eight_digits_are_read_only_if_all_are_digits() {
    for position in 0..8 {
        for byte in 0..=u8::MAX {
            let mut bytes = *b"90817263";
            bytes[position] = byte;
            let expected = if byte.is_ascii_digit() {
                String::from_utf8_lossy(&bytes).parse().ok()
            } else {
                None
            };
            assert_eq!(number::eight_digits(&bytes, 0), expected, "{bytes:?}");
        }
    }
}

#[test]
fn a_key_that_needs_an_escape_has_no_spelling() {
    let spelling = spelling::Spelling::of(r"a\b");
    assert_eq!(spelling.end_at(br#""a\b":12345}"#, 0), None);
}

#[test]
fn a_guess_is_only_for_its_own_parent() {
    let json = br#""key":12345}"#;
    let mut guesses = guesses::Guesses::default();
    guesses.add(field::STATE, json, 0, 40, spelling::Spelling::of("key"));
    for parent in 0..2000 {
        let expected = (parent == field::STATE).then_some((40, 6));
        assert_eq!(guesses.find(parent, json, 0), expected, "{parent}");
    }
}
