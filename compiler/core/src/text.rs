//! Decodes a file's bytes, as editors really save them.

use crate::files::ReadError;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Takes UTF-8, and UTF-16 that starts with a byte-order mark. The mark is dropped.
pub fn decode(bytes: Vec<u8>) -> Result<String, ReadError> {
    let mut text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes)?,
        _ => from_utf8(bytes)?,
    };
    let mark_bytes = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
    text.drain(..mark_bytes);
    Ok(text)
}

fn from_utf8(bytes: Vec<u8>) -> Result<String, ReadError> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        ReadError::NotUtf8 { line }
    })
}

fn from_utf16(bytes: &[u8], to_unit: fn([u8; 2]) -> u16) -> Result<String, ReadError> {
    let (pairs, odd_byte) = bytes.as_chunks();
    if !odd_byte.is_empty() {
        return Err(ReadError::NotUtf16);
    }
    let units: Vec<u16> = pairs.iter().copied().map(to_unit).collect();
    String::from_utf16(&units).map_err(|_| ReadError::NotUtf16)
}
