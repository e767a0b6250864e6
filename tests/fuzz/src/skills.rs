//! The check on what is read of a skill: its Markdown, its front matter, its scripts, and a file of facts.

use std::path::{Path, PathBuf};

use skillguard_audit::{Lifter, audit, draft};
use skillguard_compiler::{Disk, report};
use skillguard_hosts::hook::guarded_inline_commands;
use skillguard_hosts::operator::Skill;
use skillguard_hosts::operator::config::Enabled;

use super::EVERYTHING;

const PAGE: &str = "SKILL.md";
const FACTS: &str = "facts.txt";
const FILES: [&str; 5] = [PAGE, "scripts/a.py", "scripts/a.js", "scripts/a.sh", FACTS];

/// The first byte picks the file that the rest is the text of.
pub fn skill(input: &[u8]) {
    let Some((choice, text)) = input.split_first() else {
        return;
    };
    let name = FILES[usize::from(*choice) % FILES.len()];
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    std::fs::create_dir(folder.join("scripts")).unwrap();
    std::fs::write(folder.join(PAGE), format!("Run `{name} send`.")).unwrap();
    std::fs::write(folder.join(name), text).unwrap();

    let facts = folder.join(FACTS);
    let lifter = if name == FACTS {
        Lifter::Facts(&facts)
    } else {
        Lifter::BuiltIn
    };
    if let Ok(audited) = audit(folder, &Disk, lifter) {
        for finding in &audited.findings {
            report::human(&finding.diagnostic, &audited.sources, false);
        }
    }
    draft(folder, &Disk).ok();
    guarded_inline_commands(&enabled_in(folder));
}

fn enabled_in(folder: &Path) -> Skill {
    let enabled = Enabled {
        folder: PathBuf::from(folder),
        ..Enabled::default()
    };
    Skill::new("s".to_owned(), enabled, EVERYTHING.clone())
}
