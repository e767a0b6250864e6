//! tower-lsp stops reading at the first message that it cannot decode, so it is given none.

use std::io;

use serde_json::json;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader,
};
use tower_lsp_server::jsonrpc::{Request, Response};

/// The method that stands in for such a message. It answers with a parse error.
pub const UNREADABLE: &str = "skillguard/unreadable";

const MAX_MESSAGE_BYTES: u64 = 128 << 20;
const MAX_HEADER_BYTES: u64 = 8192;

pub async fn filter(
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    while let Some(length) = content_length(&mut input).await? {
        let (mut body, mut frame) = (Vec::new(), (&mut input).take(length));
        if length <= MAX_MESSAGE_BYTES {
            frame.read_to_end(&mut body).await?;
        } else {
            tokio::io::copy(&mut frame, &mut tokio::io::sink()).await?;
        }
        let message = decodable(&body).unwrap_or_else(|| {
            json!({"jsonrpc": "2.0", "id": null, "method": UNREADABLE}).to_string()
        });
        output
            .write_all(format!("Content-Length: {}\r\n\r\n{message}", message.len()).as_bytes())
            .await?;
    }
    Ok(())
}

/// Reads to the end of the next header that has a length, passing over anything else.
async fn content_length(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if (&mut *input)
            .take(MAX_HEADER_BYTES)
            .read_until(b'\n', &mut line)
            .await?
            == 0
        {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match line.rsplit_once("content-length:") {
            Some((_, digits)) => length = digits.trim().parse().ok(),
            None if length.is_some() && line.trim().is_empty() => return Ok(length),
            None => {}
        }
    }
}

fn decodable(body: &[u8]) -> Option<String> {
    let decodes = |text: &String| {
        let is_object = text.trim_start().starts_with('{');
        is_object
            && (serde_json::from_str::<Request>(text).is_ok()
                || serde_json::from_str::<Response>(text).is_ok())
    };
    let text = String::from_utf8_lossy(body).into_owned();
    if decodes(&text) {
        Some(text)
    } else {
        Some(without_lone_surrogates(&text)).filter(decodes)
    }
}

/// An editor's buffer may hold half an emoji. U+FFFD is as wide, so positions stay right.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut clean, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (escape.ceil_char_boundary(2), false),
        };
        clean.extend([
            before,
            if is_lone {
                "\u{fffd}"
            } else {
                &escape[..length]
            },
        ]);
        rest = &escape[length..];
    }
    clean + rest
}
