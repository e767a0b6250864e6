//! The files of one skill, and what its front matter says.

mod front_matter;
mod language;
mod read;
mod scripts;
mod search;

use std::path::{Path, PathBuf};

use skillguard_compiler::{Code, Diagnostic, FileId, Location, SourceFile, Sources};
use skillguard_grammar::Parsed;
use skillguard_grammar::ast::Span;

pub(crate) use self::front_matter::front_matter_span;
pub(crate) use self::language::{Language, is_script_name};
pub(crate) use self::scripts::{file_name, stem};
pub use self::search::{find_skills, skill_file};

/// Files in these folders are there to be read or copied, and not to be run.
const SAMPLE_FOLDERS: [&str; 7] = [
    "assets",
    "templates",
    "examples",
    "tests",
    "test",
    "evals",
    "fixtures",
];

#[derive(Default)]
pub(crate) struct Skill {
    pub folder: PathBuf,
    /// The name in the front matter, or else that of the folder.
    pub name: String,
    pub description: String,
    /// The tools that the skill asks to use without a prompt.
    pub allowed_tools: Vec<String>,
    /// The programs that it says it needs.
    pub required_programs: Vec<String>,
    /// The text of `files`, and of a file of facts if one was given.
    pub sources: Sources,
    /// The files in a language that the audit reads. SKILL.md comes first.
    pub files: Vec<SkillFile>,
    /// The path of each script, also of those that the audit cannot read.
    pub scripts: Vec<String>,
    /// The commands that its `package.json` installs, each with the path of its script.
    pub commands: Vec<(String, String)>,
    /// Why SKILL.md could not be read. It then counts as empty.
    main_file_fault: Option<String>,
    /// What was passed over, and errors that kept something from being audited.
    pub notes: Vec<Diagnostic>,
}

pub(crate) struct SkillFile {
    pub id: FileId,
    /// From the skill's folder, with `/` between names.
    pub path: String,
    pub language: Language,
}

/// Where `wanted` first stands in `text`. Blank text stands nowhere.
pub(crate) fn span_of(text: &str, wanted: &str) -> Option<Span> {
    if wanted.trim().is_empty() {
        return None;
    }
    let start = text.find(wanted)?;
    Some(Span::new(start, start + wanted.len()))
}

impl Skill {
    /// Records that something was passed over.
    pub fn note(&mut self, at: Location, message: impl Into<String>) {
        let note = Diagnostic::new(Code::NotAudited, at, message);
        self.notes.push(note);
    }

    /// Adds a text that findings can point into. It does not become one of the skill's `files`.
    pub fn add_source(&mut self, path: &Path, text: String) -> FileId {
        let source = SourceFile::new(path.to_owned(), text, Parsed::default());
        self.sources.add(source)
    }

    pub fn text_of(&self, file: &SkillFile) -> &str {
        &self.sources[file.id].text
    }

    /// The text of the file with this path from the skill's folder.
    pub fn text_at(&self, path: &str) -> Option<&str> {
        let file = self.files.iter().find(|file| file.path == path)?;
        Some(self.text_of(file))
    }

    /// Where a quotation first stands in the skill's files.
    pub fn find(&self, quotation: &str) -> Option<Location> {
        self.files.iter().find_map(|file| {
            let span = span_of(self.text_of(file), quotation)?;
            Some(file.id.at(span))
        })
    }

    /// The file and the line in which a place starts.
    pub fn line_of(&self, at: Location) -> (FileId, usize) {
        (at.file, self.sources[at.file].line_of(at.span.start))
    }

    /// The path of one of its files, from its folder.
    pub fn path_of(&self, id: FileId) -> &str {
        let file = self.files.iter().find(|file| file.id == id);
        file.map_or("", |file| &file.path)
    }

    /// A place as `path:line:column`.
    pub fn place_name(&self, at: Location) -> String {
        let path = self.path_of(at.file);
        let (line, column) = self.sources[at.file].position(at.span.start);
        format!("{path}:{line}:{column}")
    }

    /// Whether an agent is likely to run the script at `path` itself. If not, it is a module.
    pub fn is_run_directly(&self, path: &str) -> bool {
        let text = self.text_at(path).unwrap_or("");
        text.starts_with("#!") || text.contains("__main__") || self.is_named_in_markdown(path)
    }

    fn is_named_in_markdown(&self, path: &str) -> bool {
        let name = file_name(path);
        self.files
            .iter()
            .filter(|file| file.language == Language::Markdown)
            .any(|page| self.text_of(page).contains(name))
    }

    /// Whether the file is a sample, a test or a page for the skill's maintainers. One that SKILL.md
    /// names is none of these.
    pub fn is_sample(&self, path: &str) -> bool {
        let mut names = path.split('/');
        let is_for_maintainers = !path.contains('/') && path.ends_with(".md") && path != "SKILL.md";
        (is_for_maintainers || names.any(|name| SAMPLE_FOLDERS.contains(&name)))
            && !self.sources[FileId::MAIN].text.contains(path)
    }
}
