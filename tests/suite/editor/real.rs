//! Real editors. `.ci/run` installs them, and packages the extension.

use std::path::Path;

use crate::support::{Folder, repository, run};
use crate::tools::{offline_node, screenshot};

/// Plays one of the scenarios in `tests/node/vscode`, with the folder as the workspace.
fn play_in_vs_code(folder: &Folder, scenario: &str, picture: &str) {
    let vsix = repository().join("editors/vscode/skillguard.vsix");
    let mut node = offline_node(folder, "vscode.mjs");
    node.arg(vsix).arg(screenshot(picture)).arg(scenario);
    run(&mut node, b"").exits(0);
}

#[test]
#[ignore = "needs code-server, Chromium and the .vsix"]
fn vs_code_shows_a_flaw_and_its_quick_fix_clears_it() {
    play_in_vs_code(&Folder::copy_of("front-door"), "front-door", "vscode.png");
}

#[test]
#[ignore = "needs code-server, Chromium and the .vsix"]
fn vs_code_serves_a_repository_of_skills() {
    let (workspace, example) = (Folder::new(&[]), Folder::copy_of("smart-home"));
    let mut copy = workspace.command("cp");
    run(copy.arg("-r").arg(example.path("")).arg("home"), b"").exits(0);
    play_in_vs_code(&workspace, "many-skills", "vscode-failure.png");
}

#[test]
#[ignore = "needs Neovim"]
fn neovim_shows_the_same_flaw() {
    let skill = Folder::copy_of("front-door");
    let script = "vim.cmd('global/G6:/delete')
        vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
        for _, found in ipairs(vim.diagnostic.get(0)) do
          io.write(found.lnum, ' ', found.code, ' ', found.message)
        end";
    skill.write("look.lua", script);
    let binaries = Path::new(env!("CARGO_BIN_EXE_skillc")).parent().unwrap();
    let search_path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut neovim = skill.command("nvim");
    neovim
        .env("PATH", search_path)
        .env("HOME", skill.path(""))
        .args(["--headless", "-n", "-u"])
        .arg(repository().join("editors/neovim.lua"))
        .args(["policy.skillguard", "+luafile look.lua", "+qall!"]);
    run(&mut neovim, b"")
        .exits(0)
        .says("12 missing-freshness")
        .says("is a day old");
}

#[test]
fn the_grammar_of_vs_code_knows_every_keyword() {
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let grammar = read("editors/vscode/syntaxes/skillguard.json");
    let lexer = read("grammar/src/lexer.rs");
    let known: Vec<_> = grammar.split(['(', '|', ')']).collect();
    let tokens = lexer
        .split("#[token(\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next());
    let keywords: Vec<_> = tokens
        .filter(|token| token.starts_with(char::is_alphabetic))
        .collect();
    assert!(keywords.len() > 50);
    for keyword in keywords {
        assert!(known.contains(&keyword), "the grammar lacks `{keyword}`");
    }
}
