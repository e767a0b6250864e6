//! Every policy in the manual compiles, and every terminal transcript is true.
//!
//! A `skillguard` block is a whole policy, or is completed by a `skill` line. It must draw no finding,
//! unless its info string names the ones that it does. A block whose info string has `file=NAME` is
//! saved under that name for the rest of the page, and `append=NAME` adds to it. In a `console`
//! block each `$ skillc` command is run, and must print what follows; `...` stands for any lines.

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, repository, run};

/// A fenced block of a page.
struct Block {
    /// The words after the opening fence.
    info: Vec<String>,
    text: String,
}

impl Block {
    /// The value in a word of the info string such as `file=NAME`.
    fn option(&self, prefix: &str) -> Option<&str> {
        self.info.iter().find_map(|word| word.strip_prefix(prefix))
    }
}

fn blocks(page: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    // Every second piece lies between an opening fence and its closing one.
    for fenced in page.split("\n```").skip(1).step_by(2) {
        let (info, text) = fenced.split_once('\n').unwrap_or((fenced, ""));
        blocks.push(Block {
            info: info.split_whitespace().map(str::to_owned).collect(),
            text: format!("{text}\n"),
        });
    }
    blocks
}

/// The path and the text of the README and of each page of the manual.
fn pages() -> Vec<(PathBuf, String)> {
    let mut paths = vec![repository().join("README.md")];
    for entry in fs::read_dir(repository().join("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            paths.push(path);
        }
    }
    let with_text = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text)
    };
    paths.into_iter().map(with_text).collect()
}

fn check_policy(folder: &Folder, block: &Block, page: &str) {
    let text = &block.text;
    let is_whole = text.lines().any(|line| line.starts_with("skill "));
    let first_line = if is_whole { "" } else { "skill \"snippet\"\n" };
    folder.write("snippet.skillguard", format!("{first_line}{text}"));
    let checked = folder.skillc("check snippet.skillguard --format json");
    let report = checked.json();
    let findings = report["diagnostics"].as_array().unwrap();
    let codes: Vec<&str> = findings
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect();
    assert_eq!(codes, block.info[1..], "in {page}:\n{text}{report:#}");
    if codes.is_empty() && text.contains("\ntest ") {
        folder.skillc("test snippet.skillguard").exits(0);
    }
}

/// What a command line prints, on both streams. `skillc` is the binary under test.
fn output_of(command: &str, folder: &Folder, home: &Folder) -> String {
    let script = format!("skillc() {{ \"$0\" \"$@\"; }}; {{ {command}; }} 2>&1");
    let mut shell = folder.command("sh");
    shell
        .env("HOME", home.path(""))
        .env("SKILLGUARD_HOME", home.path("guard"))
        .args(["-c", &script, env!("CARGO_BIN_EXE_skillc")]);
    run(&mut shell, b"").stdout
}

/// Whether `printed` is `expected`, in which `...` stands for any text.
fn matches_transcript(printed: &str, expected: &str) -> bool {
    let expected = expected.trim_end();
    let mut pieces = expected.split("...").map(|piece| piece.trim_matches('\n'));
    let first = pieces.next().unwrap_or_default();
    let Some(mut rest) = printed.trim_end().strip_prefix(first) else {
        return false;
    };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else {
            return false;
        };
        rest = after;
    }
    rest.is_empty() || expected.ends_with("...")
}

fn check_transcript(folder: &Folder, home: &Folder, text: &str, page: &str) {
    for exchange in format!("\n{text}").split("\n$ ").skip(1) {
        let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let printed = output_of(command, folder, home);
        assert!(
            matches_transcript(&printed, expected),
            "in {page}, `{command}` printed:\n{printed}\nand not:\n{expected}"
        );
    }
}

/// Goes through the blocks of one page in order, and returns how many it saved or checked.
fn check_page(page: &str, text: &str) -> usize {
    let home = Folder::new(&[]);
    let folder = if page.ends_with("tutorial.md") {
        Folder::new(&[])
    } else {
        Folder::copy_of("front-door")
    };
    let mut checked = 0;
    for block in blocks(text) {
        let Some(language) = block.info.first() else {
            panic!("a block in {page} does not say what it is");
        };
        if let Some(name) = block.option("file=") {
            folder.write(name, &block.text);
        } else if let Some(name) = block.option("append=") {
            folder.write(name, folder.read(name) + "\n" + &block.text);
        } else if language == "skillguard" {
            check_policy(&folder, &block, page);
        } else if language == "console" {
            check_transcript(&folder, &home, &block.text, page);
        } else {
            continue;
        }
        checked += 1;
    }
    checked
}

#[cfg(unix)]
#[test]
fn every_snippet_compiles_and_every_transcript_is_true() {
    let mut checked = 0;
    for (path, text) in pages() {
        checked += check_page(&path.display().to_string(), &text);
    }
    assert!(checked >= 30, "only {checked} blocks");
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        for link in text.split("](").skip(1) {
            let file = link.split([')', '#']).next().unwrap_or_default();
            let is_local_file = !file.is_empty() && !file.contains("://");
            if is_local_file {
                let target = path.with_file_name(file);
                assert!(target.exists(), "{} links to {file}", path.display());
            }
        }
    }
}
