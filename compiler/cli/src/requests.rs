//! Splits input into requests: the whole of it if that is one JSON value, otherwise each line.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use serde_json::value::RawValue;
use skillguard_core::MAX_REQUEST_BYTES;

/// Input that is longer than this is never one request, and is not held in memory to find out.
const MAX_WHOLE_BYTES: u64 = 64 << 20;

pub struct Requests {
    input: BufReader<Box<dyn Read>>,
    /// What was read to tell which form the input has.
    first: Option<Vec<u8>>,
    /// Why input that looks like one request over several lines is not one.
    pub flaw: Option<serde_json::Error>,
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<&RawValue>(bytes).is_ok()
}

impl Requests {
    pub fn new(input: Box<dyn Read>) -> io::Result<Requests> {
        let mut input = BufReader::new(input);
        let mut head = Vec::new();
        while head.trim_ascii().is_empty()
            && input
                .by_ref()
                .take(MAX_WHOLE_BYTES - head.len() as u64)
                .read_until(b'\n', &mut head)?
                > 0
        {}
        if head.starts_with(b"\xef\xbb\xbf") {
            head.drain(..3);
        }
        // When the first line stands alone, the two forms agree, so a caller can get each answer at once.
        if is_json(&head) {
            return Ok(Requests {
                input,
                first: Some(head.trim_ascii_end().to_vec()),
                flaw: None,
            });
        }
        input
            .by_ref()
            .take(MAX_WHOLE_BYTES)
            .read_to_end(&mut head)?;
        if head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff") {
            head = skillguard_compiler::decode(head)
                .map_err(io::Error::other)?
                .into_bytes();
        }
        let Err(error) = serde_json::from_slice::<&RawValue>(&head) else {
            return Ok(Requests {
                input,
                first: Some(head.trim_ascii_end().to_vec()),
                flaw: None,
            });
        };
        let has_bare_brace = head
            .split(|byte| *byte == b'\n')
            .any(|line| line.trim_ascii() == b"{");
        let input = BufReader::new(Box::new(Cursor::new(head).chain(input)) as Box<dyn Read>);
        Ok(Requests {
            input,
            first: None,
            flaw: has_bare_brace.then_some(error),
        })
    }

    /// Whether asking for the next request may wait for more input.
    pub fn may_block(&self) -> bool {
        !self.input.buffer().trim_ascii_start().contains(&b'\n')
    }

    /// A line that is too long comes back cut short, but still over the limit.
    pub fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        const ROOM: usize = MAX_REQUEST_BYTES + "\r\n".len() + 1;
        let mut line = self.first.take().unwrap_or_default();
        while line.trim_ascii().is_empty() {
            line.clear();
            if self
                .input
                .by_ref()
                .take(ROOM as u64)
                .read_until(b'\n', &mut line)?
                == 0
            {
                return Ok(None);
            }
            if line.len() == ROOM && !line.ends_with(b"\n") {
                self.input.skip_until(b'\n')?;
                break;
            }
            for ending in [b'\n', b'\r'] {
                line.pop_if(|last| *last == ending);
            }
        }
        Ok(Some(line))
    }
}
