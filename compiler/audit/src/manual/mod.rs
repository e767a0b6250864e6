//! Reads the Markdown pages of a skill: the commands that they show, and what their sentences ask for.

mod commands;
mod credible;
mod json;
mod known_words;
mod page;
pub(crate) mod prose;
mod sentences;
mod typed;

use skillguard_compiler::FileId;

pub(crate) use self::commands::{Block, ShownCommand};
pub(crate) use self::page::{Approval, Page};
use crate::skill::{Language, Skill};

/// Each page that an agent is meant to read. SKILL.md comes first.
pub(crate) fn read(skill: &Skill) -> Vec<(FileId, Page)> {
    let mut pages = Vec::new();
    for file in &skill.files {
        if file.language == Language::Markdown && !skill.is_sample(&file.path) {
            let mut page = page::read(skill.text_of(file), &file.path, skill);
            known_words::write_out_programs(&mut page);
            pages.push((file.id, page));
        }
    }
    credible::drop_what_is_no_command(&mut pages, skill);
    pages
}
