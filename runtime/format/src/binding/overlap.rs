//! Finds templates that tie: one call could match both, and neither would win.

use super::{Piece, Template, Word};

impl Template {
    /// Whether some call could match both, with neither winning.
    pub fn ties_with(&self, other: &Template) -> bool {
        self.target == other.target
            && self.literal_words() == other.literal_words()
            && accepts_required_flags(self, other)
            && accepts_required_flags(other, self)
            && word_lists_overlap(self, other)
    }
}

/// Whether `template` can match a call that has every flag that `other` requires.
fn accepts_required_flags(template: &Template, other: &Template) -> bool {
    // A query may always carry more parameters.
    let takes_any_flag = template.open || template.target.starts_with("http ");
    other.required_flags().all(|required| {
        let Some(flag) = template.flag_like(required) else {
            return takes_any_flag;
        };
        match (&required.value, &flag.value) {
            (Some(left), Some(right)) => words_overlap(left, right),
            _ => true,
        }
    })
}

/// Whether one list of words could match the words of both templates.
///
/// As for an edit distance, this fills a table row by row. Cell `j` of row `i` says whether the first
/// `i` words of `left` and the first `j` of `right` can match the same words of a call.
fn word_lists_overlap(left: &Template, right: &Template) -> bool {
    let mut row = vec![false; right.words.len() + 1];
    for i in 0..=left.words.len() {
        let row_above = row.clone();
        let left_word = left.words[..i].last();
        let left_takes_anything = left.open && i == left.words.len();
        for j in 0..=right.words.len() {
            let right_word = right.words[..j].last();
            let right_takes_anything = right.open && j == right.words.len();
            // A word needs no partner if it is optional, or if the other template's `...` takes it.
            let left_goes_alone = left_word
                .is_some_and(|word| row_above[j] && (word.optional || right_takes_anything));
            let right_goes_alone =
                right_word.is_some_and(|word| row[j - 1] && (word.optional || left_takes_anything));
            let both_match_one_word = left_word
                .zip(right_word)
                .is_some_and(|(left, right)| row_above[j - 1] && words_overlap(left, right));
            let is_start = i == 0 && j == 0;
            row[j] = is_start || left_goes_alone || right_goes_alone || both_match_one_word;
        }
    }
    row.last() == Some(&true)
}

/// Whether one word of a call could match both, going by the literal text at their ends.
fn words_overlap(left: &Word, right: &Word) -> bool {
    if let Some((left, right)) = left.literal().zip(right.literal()) {
        return left == right;
    }
    let left_head = literal_text(left.pieces.first());
    let right_head = literal_text(right.pieces.first());
    let left_tail = literal_text(left.pieces.last());
    let right_tail = literal_text(right.pieces.last());
    (left_head.starts_with(right_head) || right_head.starts_with(left_head))
        && (left_tail.ends_with(right_tail) || right_tail.ends_with(left_tail))
}

/// The text of a literal piece. An argument fixes no text.
fn literal_text(piece: Option<&Piece>) -> &str {
    match piece {
        Some(Piece::Literal(text)) => text,
        Some(Piece::Argument(_)) | None => "",
    }
}
