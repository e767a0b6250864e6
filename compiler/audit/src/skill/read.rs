//! Reads a skill's folder into a [`Skill`], with a note for each file that is passed over.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use skillguard_compiler::{FileId, Files, Location, normalize};
use skillguard_grammar::ast::Span;
use walkdir::DirEntry;

use super::front_matter::{FrontMatter, front_matter_span};
use super::language::{Language, is_media, is_other_script, is_script_name};
use super::scripts::installed_commands;
use super::search::{files_of_skill, or_current_folder, skill_file};
use super::{Skill, SkillFile};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 2000;

impl Skill {
    /// The same as [`Skill::read`], for work that is worthless without the text of SKILL.md.
    pub fn read_with_manual(folder: &Path, files: &dyn Files) -> Result<Skill, String> {
        let mut skill = Skill::read(folder, files)?;
        skill.main_file_fault.take().map_or(Ok(skill), Err)
    }

    /// Reads the skill in `folder`. The disk tells which files there are, and `files` gives their
    /// text.
    pub fn read(folder: &Path, files: &dyn Files) -> Result<Skill, String> {
        let root = or_current_folder(folder);
        let shown = root.display();
        let Some(main_file) = skill_file(root) else {
            return Err(format!(
                "there is no SKILL.md in `{shown}`; run this in a skill's folder"
            ));
        };
        let real_root = root
            .canonicalize()
            .map_err(|why| format!("cannot read `{shown}`: {why}"))?;
        let folder_name = real_root.file_name().unwrap_or_default();
        let skill = Skill {
            folder: folder.to_owned(),
            name: folder_name.to_string_lossy().into_owned(),
            ..Skill::default()
        };
        let mut reader = FolderReader {
            files,
            root,
            real_root,
            main_file,
            skill,
        };
        reader.read_main_file();
        reader.read_front_matter();
        reader.read_other_files();
        Ok(reader.skill)
    }
}

struct FolderReader<'a> {
    files: &'a dyn Files,
    /// The skill's folder, as the user named it.
    root: &'a Path,
    /// The same folder, with its links resolved.
    real_root: PathBuf,
    /// The path of SKILL.md.
    main_file: PathBuf,
    skill: Skill,
}

impl FolderReader<'_> {
    /// A SKILL.md that cannot be read counts as empty, so that the scripts are still audited.
    fn read_main_file(&mut self) {
        let path = self.main_file.clone();
        let text = self.text_of(&path).unwrap_or_else(|why| {
            self.pass_over(&path.to_string_lossy(), &why);
            self.skill.main_file_fault = Some(format!("cannot read `{}`: {why}", path.display()));
            String::new()
        });
        let id = self.skill.add_source(&path, text);
        self.skill.files.push(SkillFile {
            id,
            path: "SKILL.md".to_owned(),
            language: Language::Markdown,
        });
    }

    fn read_front_matter(&mut self) {
        let text = &self.skill.sources[FileId::MAIN].text;
        let Some(span) = front_matter_span(text) else {
            return;
        };
        let front_matter = FrontMatter::parse(span.of(text));
        if !front_matter.is_valid_yaml {
            let at = FileId::MAIN.at(Span::new(span.start, span.start));
            let message = "this front matter is not valid YAML, so it is read line by line";
            self.skill.note(at, message);
        }
        if let Some(name) = front_matter.name {
            self.skill.name = name;
        }
        self.skill.description = front_matter.description;
        self.skill.required_programs = front_matter.required_programs;
        self.skill.allowed_tools = front_matter.allowed_tools;
    }

    fn read_other_files(&mut self) {
        for (count, entry) in files_of_skill(self.root).enumerate() {
            match entry {
                Ok(_) if count == MAX_FILES => {
                    let message = format!("all but the first {MAX_FILES} files are passed over");
                    self.skill.note(Location::default(), message);
                    break;
                }
                Ok(entry) => self.read_file(&entry),
                Err(why) => {
                    let message = format!("a folder is passed over: {why}");
                    self.skill.note(Location::default(), message);
                }
            }
        }
    }

    fn read_file(&mut self, entry: &DirEntry) {
        let disk_path = normalize(entry.path());
        // The files behind a link to one of the skill's folders are read under their real names.
        let links_to_inner_folder = disk_path.is_dir() && self.is_inside(&disk_path);
        if disk_path == self.main_file || links_to_inner_folder {
            return;
        }
        let name = entry.file_name().to_string_lossy();
        let relative = entry.path().strip_prefix(self.root).unwrap_or(&disk_path);
        let path = relative.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        match self.text_of(&disk_path) {
            Ok(text) => {
                if let Some(language) = Language::of_file(&name, &text) {
                    if language != Language::Markdown {
                        self.skill.scripts.push(path.clone());
                    }
                    let id = self.skill.add_source(&disk_path, text);
                    self.skill.files.push(SkillFile { id, path, language });
                } else if is_other_script(&name, &text) {
                    self.pass_over(&path, "its language is not read");
                    self.skill.scripts.push(path);
                } else if path == "package.json" {
                    self.skill.commands = installed_commands(&text);
                }
            }
            // Nobody expects a picture to be read, unless it stands where code does.
            Err(why) => {
                if !is_media(&name) || path.starts_with("scripts/") || entry.path_is_symlink() {
                    self.pass_over(&path, &why);
                }
                if is_script_name(&name) {
                    self.skill.scripts.push(path);
                }
            }
        }
    }

    /// The text of a file, or why it is passed over.
    fn text_of(&self, path: &Path) -> Result<String, String> {
        const NOT_TEXT: &str = "it is binary, or not UTF-8";
        if path.is_symlink() && !self.is_inside(path) {
            return Err("it is a link out of the skill's folder".to_owned());
        }
        if path
            .metadata()
            .is_ok_and(|file| file.len() > MAX_FILE_BYTES)
        {
            return Err("it is larger than 1 MiB".to_owned());
        }
        match self.files.read_text(path) {
            Ok(text) if text.as_bytes().contains(&0) => Err(NOT_TEXT.to_owned()),
            Ok(text) if text.contains('\n') => Ok(text),
            // Its lines may end in a bare carriage return, which the parsers do not know.
            Ok(text) => Ok(text.replace('\r', "\n")),
            Err(why) if why.is_not_text() => Err(NOT_TEXT.to_owned()),
            Err(why) => Err(why.to_string()),
        }
    }

    /// Whether a path leads to something in the skill's folder.
    fn is_inside(&self, path: &Path) -> bool {
        let target = path.canonicalize();
        target.is_ok_and(|target| target.starts_with(&self.real_root))
    }

    fn pass_over(&mut self, path: &str, why: &str) {
        let message = format!("`{path}` is passed over: {why}");
        self.skill.note(Location::default(), message);
    }
}
