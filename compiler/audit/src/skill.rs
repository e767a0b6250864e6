//! The files of one skill, and what its front matter says.

use std::path::{Path, PathBuf};

use serde_json::Value;
use skillguard_compiler::{
    Code, Diagnostic, FileId, Files, Location, SKIPPED_FOLDERS, SourceFile, Sources,
};
use skillguard_grammar::ast::Span;
use walkdir::{DirEntry, WalkDir};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 2000;
/// Nobody expects these to be read.
const MEDIA: &str = "png jpg jpeg gif webp ico pdf ttf otf woff woff2 mp3 mp4 wav";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Markdown,
    Shell,
    Python,
    JavaScript,
}

pub(crate) struct Skill {
    pub folder: PathBuf,
    pub name: String,
    pub description: String,
    pub allowed_tools: Vec<String>,
    pub sources: Sources,
    /// Each with its path from the folder.
    pub files: Vec<(FileId, String, Language)>,
    pub notes: Vec<Diagnostic>,
    /// The last of the sources is not the skill's own.
    pub has_added_file: bool,
}

fn is_skill_file(entry: &DirEntry) -> bool {
    entry.file_name().eq_ignore_ascii_case("SKILL.md") && !entry.file_type().is_dir()
}

fn walk(folder: &Path) -> walkdir::IntoIter {
    WalkDir::new(folder).sort_by_file_name().into_iter()
}

fn is_entered(entry: &DirEntry) -> bool {
    entry.depth() == 0
        || !SKIPPED_FOLDERS
            .iter()
            .chain(&["__pycache__", ".venv"])
            .any(|name| entry.file_name() == *name)
}

pub fn skill_file(folder: &Path) -> Option<PathBuf> {
    let folder = if folder.as_os_str().is_empty() {
        Path::new(".")
    } else {
        folder
    };
    let found = WalkDir::new(folder)
        .max_depth(1)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .find(is_skill_file)?;
    Some(skillguard_compiler::normalize(found.path()))
}

/// The folder of each skill at or below `path`.
pub fn find_skills(path: &Path) -> Vec<PathBuf> {
    let files = walk(path)
        .filter_entry(is_entered)
        .flatten()
        .filter(is_skill_file);
    let mut folders: Vec<_> = files
        .filter_map(|file| file.path().parent().map(skillguard_compiler::normalize))
        .collect();
    folders.sort();
    folders.dedup();
    folders
}

pub(crate) fn span_of(text: &str, wanted: &str) -> Option<Span> {
    text.find(wanted)
        .filter(|_| !wanted.trim().is_empty())
        .map(|start| Span::new(start, start + wanted.len()))
}

fn language_of(name: &str, text: &str) -> Option<Language> {
    let shebang = text
        .lines()
        .next()
        .filter(|line| line.starts_with("#!"))
        .unwrap_or("");
    Some(
        match name
            .rsplit_once('.')
            .map_or("", |(_, ending)| ending)
            .to_ascii_lowercase()
            .as_str()
        {
            "md" | "markdown" => Language::Markdown,
            "sh" | "bash" | "zsh" => Language::Shell,
            "py" => Language::Python,
            "js" | "mjs" | "cjs" | "ts" => Language::JavaScript,
            _ if shebang.contains("python") => Language::Python,
            _ if shebang.contains("node") => Language::JavaScript,
            _ if shebang.contains("sh") => Language::Shell,
            _ => return None,
        },
    )
}

/// The text between the two lines of dashes that a file starts with.
pub(crate) fn front_matter(text: &str) -> Option<Span> {
    let first = text.split_inclusive('\n').scan(0, |at, line| {
        Some((std::mem::replace(at, *at + line.len()), line))
    });
    let mut lines = first.skip_while(|(_, line)| line.trim().is_empty());
    let (start, opening) = lines.next().filter(|(_, line)| line.trim() == "---")?;
    Some(Span::new(
        start + opening.len(),
        lines.find(|(_, line)| line.trim_end() == "---")?.0,
    ))
}

/// Many published skills have an unquoted colon there, and agents read them all the same.
fn by_line(yaml: &str) -> Value {
    let pairs = yaml
        .lines()
        .filter(|line| !line.starts_with(char::is_whitespace))
        .filter_map(|line| line.split_once(':'));
    pairs
        .map(|(key, value)| (key, value.trim().trim_matches(['"', '\''])))
        .collect()
}

/// A list, or names between spaces or commas. A name may hold both in parentheses, as `Bash(git push:*)` does.
fn tools(listed: &Value) -> Vec<String> {
    let (mut depth, texts) = (
        0,
        listed
            .as_array()
            .map_or(vec![listed], |items| items.iter().collect()),
    );
    let mut separates = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && (c == ',' || c.is_whitespace())
    };
    let names = texts
        .into_iter()
        .filter_map(Value::as_str)
        .flat_map(|text| {
            text.split(&mut separates)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        });
    names.filter(|name| !name.is_empty()).collect()
}

impl Skill {
    pub fn read(folder: &Path, files: &dyn Files) -> Result<Skill, String> {
        let here = if folder.as_os_str().is_empty() {
            Path::new(".")
        } else {
            folder
        };
        let main = skill_file(here).ok_or_else(|| {
            format!(
                "there is no SKILL.md in `{}`; run this in a skill's folder",
                here.display()
            )
        })?;
        let real_folder = here
            .canonicalize()
            .map_err(|why| format!("cannot read `{}`: {why}", here.display()))?;
        let name = real_folder
            .file_name()
            .map_or(String::new(), |name| name.to_string_lossy().into_owned());
        let (description, allowed_tools, sources, listed, notes) = Default::default();
        let mut skill = Skill {
            folder: folder.to_owned(),
            name,
            description,
            allowed_tools,
            sources,
            files: listed,
            notes,
            has_added_file: false,
        };
        let text_of = |path: &Path| {
            if path.is_symlink()
                && !path
                    .canonicalize()
                    .is_ok_and(|target| target.starts_with(&real_folder))
            {
                return Err("it is a link out of the skill's folder".to_owned());
            }
            if path
                .metadata()
                .is_ok_and(|found| found.len() > MAX_FILE_BYTES)
            {
                return Err("it is larger than 1 MiB".to_owned());
            }
            match files.read(path) {
                Ok(text) if !text.contains(['\0', '\n']) => Ok(text.replace('\r', "\n")),
                Ok(text) if !text.contains('\0') => Ok(text),
                Err(why) if !why.contains("UTF") => Err(why),
                _ => Err("it is binary, or not UTF-8".to_owned()),
            }
        };
        let text = text_of(&main).unwrap_or_else(|why| {
            skill.note(
                Location::default(),
                format!("`{}` is passed over: {why}", main.display()),
            );
            String::new()
        });
        let id = skill
            .sources
            .add(SourceFile::new(main.clone(), text, Default::default()));
        skill
            .files
            .push((id, "SKILL.md".to_owned(), Language::Markdown));
        skill.read_front_matter();

        let is_own = |entry: &DirEntry| {
            is_entered(entry)
                && (entry.depth() == 0
                    || !entry.file_type().is_dir()
                    || skill_file(entry.path()).is_none())
        };
        let entries = walk(here)
            .filter_entry(is_own)
            .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()));
        for (count, entry) in entries.enumerate() {
            let Ok(entry) = entry.map_err(|why| {
                skill.note(
                    Location::default(),
                    format!("a folder is passed over: {why}"),
                )
            }) else {
                continue;
            };
            let (path, name) = (
                skillguard_compiler::normalize(entry.path()),
                entry.file_name().to_string_lossy(),
            );
            let inner = entry
                .path()
                .strip_prefix(here)
                .unwrap_or(&path)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            if count == MAX_FILES {
                skill.note(
                    Location::default(),
                    format!("all but the first {MAX_FILES} files are passed over"),
                );
                break;
            }
            let may_be_code = language_of(&name, "").is_some()
                || !name.contains('.')
                || inner.starts_with("scripts/")
                || entry.path_is_symlink();
            match text_of(&path) {
                _ if path == main
                    || (path.is_dir()
                        && path
                            .canonicalize()
                            .is_ok_and(|target| target.starts_with(&real_folder))) => {}
                Ok(text) => {
                    if let Some(language) = language_of(&name, &text) {
                        skill.files.push((
                            skill
                                .sources
                                .add(SourceFile::new(path, text, Default::default())),
                            inner,
                            language,
                        ));
                    } else if text.starts_with("#!")
                        || has_ending(&name, "rb pl php ps1 lua go bat cmd")
                    {
                        skill.note(
                            Location::default(),
                            format!("`{inner}` is passed over: its language is not read"),
                        );
                    }
                }
                Err(why) if may_be_code || !has_ending(&name, MEDIA) => skill.note(
                    Location::default(),
                    format!("`{inner}` is passed over: {why}"),
                ),
                Err(_) => {}
            }
        }
        Ok(skill)
    }

    fn read_front_matter(&mut self) {
        let file = self.sources[FileId::MAIN].clone();
        let Some(span) = front_matter(&file.text) else {
            return;
        };
        let parsed = serde_saphyr::from_str::<Value>(span.of(&file.text))
            .ok()
            .filter(Value::is_object);
        let matter = parsed.unwrap_or_else(|| {
            self.note(
                FileId::MAIN.at(Span::new(span.start, span.start)),
                "this front matter is not valid YAML, so it is read line by line".to_owned(),
            );
            by_line(span.of(&file.text))
        });
        let is_plain = |name: &&str| {
            !name.is_empty()
                && !name
                    .chars()
                    .any(|c| c.is_control() || skillguard_grammar::misleads(c))
        };
        self.name = matter["name"]
            .as_str()
            .map(str::trim)
            .filter(is_plain)
            .unwrap_or(&self.name)
            .to_owned();
        matter["description"]
            .as_str()
            .unwrap_or("")
            .clone_into(&mut self.description);
        self.allowed_tools = tools(&matter["allowed-tools"]);
    }

    pub fn note(&mut self, at: Location, message: String) {
        self.notes
            .push(Diagnostic::new(Code::NotAudited, at, message));
    }

    pub fn add(&mut self, path: &Path, text: String) -> FileId {
        self.has_added_file = true;
        self.sources
            .add(SourceFile::new(path.to_owned(), text, Default::default()))
    }

    /// Where a quotation first stands in the skill's own files.
    pub fn find(&self, quotation: &str) -> Option<Location> {
        self.files
            .iter()
            .find_map(|(id, ..)| Some(id.at(span_of(&self.sources[*id].text, quotation)?)))
    }
}

fn has_ending(name: &str, endings: &str) -> bool {
    let ending = name.rsplit('.').next().unwrap_or("").to_ascii_lowercase();
    endings.split(' ').any(|own| own == ending)
}
