//! The reader's shortcuts, which take eight bytes at a time. They are private, and a request that one
//! of them turns down still gets the right answer, so they are compiled in here.
#![allow(dead_code)]

extern crate alloc;

#[path = "../src/engine/names.rs"]
mod names;
#[path = "../src/engine/number.rs"]
mod number;
#[path = "../src/engine/text.rs"]
mod text;

#[test]
fn a_spelling_matches_its_own_bytes_and_no_others() {
    for length in 0..30 {
        let key = &"abcdefghijklmnopqrstuvwxyz0123"[..length];
        let (spelling, json) = (
            names::Spelling::of(key),
            format!("{{\"{key}\":12345}}").into_bytes(),
        );
        let (end, is_short) = (length + 4, length <= 21);
        assert_eq!(spelling.end_at(&json, 1), is_short.then_some(end), "{key}");
        for (first, last) in (1..end).flat_map(|first| (first..end).map(move |last| (first, last)))
        {
            let (mut flipped, mut erased) = (json.clone(), json.clone());
            (flipped[first], flipped[last]) = (json[first] ^ 1, json[last] ^ 1);
            erased[first..=last].fill(0);
            assert_eq!(
                [flipped, erased].map(|json| spelling.end_at(&json, 1)),
                [None; 2],
                "{key} {first} {last}"
            );
        }
    }
}

#[test]
fn eight_digits_are_read_only_if_all_are_digits() {
    for (position, byte) in
        (0..8).flat_map(|position| (0..=u8::MAX).map(move |byte| (position, byte)))
    {
        let mut bytes = *b"90817263";
        bytes[position] = byte;
        let expected = String::from_utf8_lossy(&bytes)
            .parse()
            .ok()
            .filter(|_| byte.is_ascii_digit());
        assert_eq!(number::eight_digits(&bytes, 0), expected, "{bytes:?}");
    }
}
