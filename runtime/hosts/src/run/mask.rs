//! Masks known secrets in what a script prints, as it prints it.

use std::io::{self, ErrorKind, Read, Write};

const MASK: &[u8] = b"***";

/// Masks as much of `pending` as can be told by now, and takes that out of it. What may be the start
/// of a secret stays, unless nothing more is to come.
fn take_masked(pending: &mut Vec<u8>, secrets: &[&[u8]], is_last: bool) -> Vec<u8> {
    let mut masked = Vec::new();
    let mut rest = &pending[..];
    while let Some(&first) = rest.first() {
        let may_go_on = |secret: &&[u8]| secret.len() > rest.len() && secret.starts_with(rest);
        if !is_last && secrets.iter().any(may_go_on) {
            break;
        }
        let found = secrets.iter().filter(|secret| rest.starts_with(secret));
        let length = found.map(|secret| secret.len()).max();
        match length {
            Some(_) => masked.extend(MASK),
            None => masked.push(first),
        }
        rest = &rest[length.unwrap_or(1)..];
    }
    pending.drain(..pending.len() - rest.len());
    masked
}

/// Copies a stream to its end. No secret may be empty.
pub(super) fn copy_masked(
    mut from: impl Read,
    mut to: impl Write,
    secrets: &[&[u8]],
) -> io::Result<()> {
    let mut pending = Vec::new();
    let mut chunk = [0; 8192];
    loop {
        let length = match from.read(&mut chunk) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            read => read?,
        };
        pending.extend(&chunk[..length]);
        to.write_all(&take_masked(&mut pending, secrets, length == 0))?;
        to.flush()?;
        if length == 0 {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::copy_masked;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_is_cut() {
        let text = b"a s3cret, a s3cret-longer, ss3cret and s3cr";
        for cut in 0..text.len() {
            let (start, end) = text.split_at(cut);
            let mut masked = Vec::new();
            let copied = copy_masked(
                start.chain(end),
                &mut masked,
                &[b"s3cret", b"s3cret-longer"],
            );
            assert!(copied.is_ok());
            assert_eq!(masked, b"a ***, a ***, s*** and s3cr", "cut at {cut}");
        }
    }
}
