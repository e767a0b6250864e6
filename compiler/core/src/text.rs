//! Decodes a file's bytes, as editors really save them.

/// Takes UTF-8, and UTF-16 that starts with a byte-order mark. The mark is dropped.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks();
        let text =
            String::from_utf16(&pairs.iter().map(|pair| unit(*pair)).collect::<Vec<_>>()).ok();
        text.filter(|_| odd.is_empty())
            .ok_or_else(|| "it is not valid UTF-16; save it as UTF-8".to_owned())
    };
    let mut text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            format!(
                "line {} is not UTF-8; save the file as UTF-8",
                valid.split(|byte| *byte == b'\n').count()
            )
        })?,
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}
