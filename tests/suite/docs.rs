//! Every policy in the manual compiles, and every terminal transcript is true.
//!
//! A `skillguard` block is a whole policy, or is completed by a `skill` line. It must draw no finding,
//! unless its info string names the ones that it does. A block whose info string has `file=NAME` is
//! saved under that name for the rest of the page, and `append=NAME` adds to it. In a `console`
//! block each `$ skillc` command is run, and must print what follows; `...` stands for any lines.

use std::fs;

use crate::support::{Folder, repository};

struct Block {
    info: Vec<String>,
    text: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let fenced = page
        .split("\n```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap_or((block, "")));
    fenced
        .map(|(info, text)| Block {
            info: info.split_whitespace().map(str::to_owned).collect(),
            text: format!("{text}\n"),
        })
        .collect()
}

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let paths = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([repository().join("README.md")]);
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn check_policy(folder: &Folder, block: &Block, page: &str) {
    let named = block.text.lines().any(|line| line.starts_with("skill "));
    folder.write(
        "snippet.skillguard",
        format!(
            "{}{}",
            if named { "" } else { "skill \"snippet\"\n" },
            block.text
        ),
    );
    let found = folder
        .skillc("check snippet.skillguard --format json")
        .json();
    let codes: Vec<_> = found["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["code"].as_str().unwrap())
        .collect();
    assert_eq!(
        codes,
        block.info[1..],
        "in {page}:\n{}{found:#}",
        block.text
    );
    if codes.is_empty() && block.text.contains("\ntest ") {
        folder.skillc("test snippet.skillguard").exits(0);
    }
}

fn check_transcript(folder: &Folder, home: &Folder, text: &str, page: &str) {
    for exchange in format!("\n{text}").split("\n$ ").skip(1) {
        let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let ran = crate::support::run(
            folder
                .command("sh")
                .env("HOME", home.path(""))
                .env("SKILLGUARD_HOME", home.path("guard"))
                .arg("-c")
                .arg(format!(
                    "skillc() {{ \"$0\" \"$@\"; }}; {{ {command}; }} 2>&1"
                ))
                .arg(env!("CARGO_BIN_EXE_skillc")),
            b"",
        );
        let mut rest = ran.stdout.trim_end();
        for (position, piece) in expected
            .trim_end()
            .split("...")
            .map(|piece| piece.trim_matches('\n'))
            .enumerate()
        {
            let found = rest.find(piece).filter(|at| position > 0 || *at == 0);
            rest = &rest[found
                .unwrap_or_else(|| panic!("in {page}, `{command}` printed:\n{}", ran.stdout))
                + piece.len()..];
        }
        assert!(
            rest.is_empty() || expected.trim_end().ends_with("..."),
            "in {page}, `{command}` also printed:\n{rest}"
        );
    }
}

#[cfg(unix)]
#[test]
fn every_snippet_compiles_and_every_transcript_is_true() {
    let mut checked = 0;
    for (path, text) in pages() {
        let (page, home) = (path.display().to_string(), Folder::new(&[]));
        let folder = if page.ends_with("tutorial.md") {
            Folder::new(&[])
        } else {
            Folder::copy_of("front-door")
        };
        for block in blocks(&text) {
            let option = |key: &str| block.info.iter().find_map(|word| word.strip_prefix(key));
            match (
                block.info.first().map(String::as_str),
                option("file="),
                option("append="),
            ) {
                (_, Some(name), _) => folder.write(name, &block.text),
                (_, _, Some(name)) => folder.write(name, folder.read(name) + "\n" + &block.text),
                (Some("skillguard"), ..) => check_policy(&folder, &block, &page),
                (Some("console"), ..) => check_transcript(&folder, &home, &block.text, &page),
                (None, ..) => panic!("a block in {page} does not say what it is"),
                _ => continue,
            }
            checked += 1;
        }
    }
    assert!(checked >= 30, "only {checked} blocks");
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"));
        targets.for_each(|target| {
            assert!(
                path.with_file_name(target).exists() || target.is_empty(),
                "{} links to {target}",
                path.display()
            )
        });
    }
}
