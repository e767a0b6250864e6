//! The hook's line for an agent that gives it to PowerShell.

use skillguard_observe::windows::SINGLE_QUOTES;

/// If the program cannot be started, PowerShell goes on with the status that was there before.
const BEFORE: &str = "$global:LASTEXITCODE = 2; & '";
/// As in a line for `sh`, any failure becomes the one status on which every agent blocks.
const AFTER: &str = "'; if ($LASTEXITCODE -ne 0) \
    { [Console]::Error.WriteLine('Skillguard has blocked this call.'); exit 2 }";
const BETWEEN: &str = "' '";

/// The line that runs these words. A quote in one is doubled, or it would end the string.
pub(super) fn running(words: &[String]) -> String {
    let doubled = |word: &String| {
        let double = |word: String, quote: char| word.replace(quote, &format!("{quote}{quote}"));
        SINGLE_QUOTES.chars().fold(word.clone(), double)
    };
    let words = Vec::from_iter(words.iter().map(doubled));
    format!("{BEFORE}{}{AFTER}", words.join(BETWEEN))
}

/// The words of a line that [`running`] has written.
pub(super) fn words_in(line: &str) -> Option<Vec<String>> {
    let single = |word: &str| {
        let halve = |word: String, quote: char| {
            word.replace(&format!("{quote}{quote}"), &quote.to_string())
        };
        SINGLE_QUOTES.chars().fold(word.to_owned(), halve)
    };
    let words = line.strip_prefix(BEFORE)?.strip_suffix(AFTER)?;
    Some(words.split(BETWEEN).map(single).collect())
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Output, Stdio};

    use super::{running, words_in};

    const WORDS: [&str; 3] = ["echo", r"C:\Users\O'Neil’s $HOME", "--home"];

    fn in_powershell(words: &[&str]) -> Output {
        let line = running(&Vec::from_iter(words.iter().map(ToString::to_string)));
        let home = tempfile::tempdir().unwrap();
        let mut shell = Command::new("pwsh")
            .args(["-NoProfile", "-Command", &line])
            .env("HOME", home.path())
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        shell.stdin.take().unwrap().write_all(b"{}").unwrap();
        shell.wait_with_output().unwrap()
    }

    #[test]
    fn the_words_are_found_again() {
        let words = WORDS.map(str::to_owned).to_vec();
        assert_eq!(words_in(&running(&words)), Some(words));
    }

    #[test]
    #[ignore = "needs PowerShell"]
    fn powershell_passes_on_the_words_and_the_input_and_blocks_on_any_failure() {
        let ran = in_powershell(&["sh", "-c", "cat; echo $0", WORDS[1]]);
        assert!(ran.status.success());
        assert_eq!(
            String::from_utf8_lossy(&ran.stdout),
            format!("{{}}{}\n", WORDS[1])
        );
        for program in ["false", "/no/such/skillc"] {
            assert_eq!(
                in_powershell(&[program]).status.code(),
                Some(2),
                "{program}"
            );
        }
    }
}
