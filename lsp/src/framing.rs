//! Stands between standard input and tower-lsp. That library stops reading at the first message
//! that it cannot decode, so it is given none.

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

/// Copies messages from `input` to `output` until the input ends. Each one that cannot be decoded
/// becomes a request for [`UNREADABLE`].
pub async fn filter(
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    while let Some(length) = content_length(&mut input).await? {
        let mut frame = (&mut input).take(length);
        let mut body = Vec::new();
        if length <= MAX_MESSAGE_BYTES {
            frame.read_to_end(&mut body).await?;
        } else {
            tokio::io::copy(&mut frame, &mut tokio::io::sink()).await?;
        }
        let message = decodable(&body).unwrap_or_else(|| {
            json!({"jsonrpc": "2.0", "id": null, "method": UNREADABLE}).to_string()
        });
        let framed = format!("Content-Length: {}\r\n\r\n{message}", message.len());
        output.write_all(framed.as_bytes()).await?;
    }
    Ok(())
}

/// Reads to the end of the next header that has a length, passing over anything else. `None` is the
/// end of the input.
async fn content_length(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        let mut limited = (&mut *input).take(MAX_HEADER_BYTES);
        if limited.read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, digits)) = line.rsplit_once("content-length:") {
            length = digits.trim().parse().ok();
        } else if length.is_some() && line.trim().is_empty() {
            return Ok(length);
        }
    }
}

/// The body as text that tower-lsp can decode, if it is that or can be mended to it.
fn decodable(body: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(body);
    as_message(&text).or_else(|| as_message(&without_lone_surrogates(&text)))
}

/// What to pass on for the text, if it is a request, a notification or a response.
fn as_message(text: &str) -> Option<String> {
    // serde would also read a list as the fields of a message.
    if !text.trim_start().starts_with('{') {
        return None;
    }
    match serde_json::from_str::<Request>(text) {
        // tower-lsp drops a request whose method starts with `$/`, and the protocol wants
        // MethodNotFound. Under another unknown name, it gets that.
        Ok(request) if request.id().is_some() && request.method().starts_with("$/") => {
            let method = format!("unknown {}", request.method());
            Some(json!({"jsonrpc": "2.0", "id": request.id(), "method": method}).to_string())
        }
        Ok(_) => Some(text.to_owned()),
        Err(_) => serde_json::from_str::<Response>(text)
            .is_ok()
            .then(|| text.to_owned()),
    }
}

/// Replaces each escaped half of a surrogate pair that lacks its other half. An editor's buffer may
/// hold half an emoji. U+FFFD is as wide, so positions stay right.
fn without_lone_surrogates(json: &str) -> String {
    const ESCAPE_BYTES: usize = "\\u0000".len();
    let escaped_unit =
        |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut clean = String::new();
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        clean.push_str(before);
        let next_unit = escape.get(ESCAPE_BYTES..).and_then(escaped_unit);
        let kept_bytes = match (escaped_unit(escape), next_unit) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 2 * ESCAPE_BYTES,
            (Some(0xd800..=0xdfff), _) => {
                clean.push(char::REPLACEMENT_CHARACTER);
                rest = &escape[ESCAPE_BYTES..];
                continue;
            }
            // The backslash and the character after it, which may be another backslash.
            _ => escape.ceil_char_boundary(2),
        };
        clean.push_str(&escape[..kept_bytes]);
        rest = &escape[kept_bytes..];
    }
    clean + rest
}
