//! Splits the input of `skillc eval` into requests: the whole of it if that is one JSON value,
//! otherwise each line.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use serde_json::value::RawValue;
use skillguard_core::MAX_REQUEST_BYTES;

/// Input that is longer than this is never one request, and is not held in memory to find out. A line
/// that is longer is taken to be endless.
const MAX_WHOLE_BYTES: u64 = 64 << 20;
/// How much of a line is read: enough to see that it is over the limit.
const MAX_LINE_BYTES: usize = MAX_REQUEST_BYTES + "\r\n".len() + 1;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const UTF16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

type Input = BufReader<Box<dyn Read>>;

/// The requests in some input, read as they are asked for.
pub struct Requests {
    input: Input,
    /// The first request, if it was read to tell which form the input has.
    first: Option<Vec<u8>>,
    /// Whether the last request was a line that was cut short, and whose rest is still to come.
    is_in_long_line: bool,
    /// Why input that looks like one request over several lines is not one.
    pub flaw: Option<serde_json::Error>,
}

fn check_json(bytes: &[u8]) -> serde_json::Result<()> {
    serde_json::from_slice::<&RawValue>(bytes)?;
    Ok(())
}

/// Reads up to the end of the first line that is not blank, or as much as a line may have.
fn read_first_line(input: &mut Input) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    let mut limited = input.take((UTF8_MARK.len() + MAX_LINE_BYTES) as u64);
    loop {
        let start = head.len();
        limited.read_until(b'\n', &mut head)?;
        let line = &head[start..];
        if line.is_empty() || !line.trim_ascii().is_empty() {
            break;
        }
    }
    if head.starts_with(UTF8_MARK) {
        head.drain(..UTF8_MARK.len());
    }
    Ok(head)
}

impl Requests {
    /// Reads as much as it takes to tell which form the input has.
    pub fn new(input: Box<dyn Read>) -> io::Result<Requests> {
        let mut input = BufReader::new(input);
        let mut head = read_first_line(&mut input)?;
        let is_utf16 = UTF16_MARKS.iter().any(|mark| head.starts_with(mark));
        // Whatever follows, this is too long for a request, so nothing more is waited for.
        if head.len() >= MAX_LINE_BYTES && !is_utf16 {
            return Ok(Requests::of_lines(head, input));
        }
        // When the first line is JSON alone, the two forms agree, so it can be answered at once.
        if check_json(&head).is_ok() {
            return Ok(Requests::starting_with(&head, input));
        }
        let mut rest = input.by_ref().take(MAX_WHOLE_BYTES);
        rest.read_to_end(&mut head)?;
        if is_utf16 {
            let text = skillguard_compiler::decode(head).map_err(io::Error::other)?;
            head = text.into_bytes();
        }
        let Err(error) = check_json(&head) else {
            return Ok(Requests::starting_with(&head, input));
        };
        let mut lines = head.split(|byte| *byte == b'\n');
        let looks_like_one_request = lines.any(|line| line.trim_ascii() == b"{");
        Ok(Requests {
            flaw: looks_like_one_request.then_some(error),
            ..Requests::of_lines(head, input)
        })
    }

    /// A request for each line of `head` and of what follows it.
    fn of_lines(head: Vec<u8>, rest: Input) -> Requests {
        Requests {
            input: BufReader::new(Box::new(Cursor::new(head).chain(rest))),
            first: None,
            is_in_long_line: false,
            flaw: None,
        }
    }

    fn starting_with(first: &[u8], rest: Input) -> Requests {
        Requests {
            input: rest,
            first: Some(first.trim_ascii_end().to_vec()),
            is_in_long_line: false,
            flaw: None,
        }
    }

    /// Passes over the rest of a line that has been answered, unless it has no end.
    fn skip_long_line(&mut self) -> io::Result<()> {
        let mut limited = self.input.by_ref().take(MAX_WHOLE_BYTES);
        limited.skip_until(b'\n')?;
        if limited.limit() == 0 {
            return Err(io::Error::other(format!(
                "a line is over {} MiB long; end each request with a line break",
                MAX_WHOLE_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Whether asking for the next request may wait for more input.
    pub fn may_block(&self) -> bool {
        self.is_in_long_line || !self.input.buffer().trim_ascii_start().contains(&b'\n')
    }

    /// The next request. Blank lines are passed over. A line that is too long comes back cut short,
    /// but still over the limit.
    pub fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        if std::mem::take(&mut self.is_in_long_line) {
            self.skip_long_line()?;
        }
        loop {
            let mut line = Vec::new();
            let mut limited = self.input.by_ref().take(MAX_LINE_BYTES as u64);
            if limited.read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
            if line.len() == MAX_LINE_BYTES && !line.ends_with(b"\n") {
                self.is_in_long_line = true;
                return Ok(Some(line));
            }
            line.pop_if(|last| *last == b'\n');
            line.pop_if(|last| *last == b'\r');
            if !line.trim_ascii().is_empty() {
                return Ok(Some(line));
            }
        }
    }
}
