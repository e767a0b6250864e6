//! The compiler's only way to reach files, and the text of those it has read.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use skillguard_grammar::Parsed;
use skillguard_grammar::ast::Span;

/// The name of a skill's policy file.
pub const POLICY_FILE: &str = "policy.skillguard";

pub trait Files {
    /// The file's text without a byte-order mark, or why it cannot be had.
    fn read(&self, path: &Path) -> Result<String, String>;

    fn is_file(&self, path: &Path) -> bool;
}

/// Files in memory.
impl Files for BTreeMap<PathBuf, String> {
    fn read(&self, path: &Path) -> Result<String, String> {
        let text = self.get(path).ok_or("there is no such file")?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(text).to_owned())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.contains_key(path)
    }
}

/// Texts that have not been saved, over the files below.
pub struct Overlay<'a> {
    pub texts: &'a dyn Files,
    pub below: &'a dyn Files,
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path) -> Result<String, String> {
        if self.texts.is_file(path) {
            self.texts.read(path)
        } else {
            self.below.read(path)
        }
    }

    fn is_file(&self, path: &Path) -> bool {
        self.texts.is_file(path) || self.below.is_file(path)
    }
}

/// The file that `from` means by `name`, with `.` and `..` resolved as text.
pub fn beside(from: &Path, name: &str) -> PathBuf {
    normalize(&from.parent().unwrap_or(Path::new("")).join(name))
}

pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

impl FileId {
    /// The file that the analysis started from.
    pub const MAIN: FileId = FileId(0);

    pub fn at(self, span: Span) -> Location {
        Location { file: self, span }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: FileId,
    pub span: Span,
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// Empty for a schema.
    pub syntax: Parsed,
    line_starts: Vec<usize>,
}

impl SourceFile {
    pub fn new(path: PathBuf, text: String, syntax: Parsed) -> SourceFile {
        let bytes = text.as_bytes();
        let ends_line = |at: &usize| {
            bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
        };
        let line_starts = [0]
            .into_iter()
            .chain((0..bytes.len()).filter(ends_line).map(|at| at + 1))
            .collect();
        SourceFile {
            path,
            text,
            syntax,
            line_starts,
        }
    }

    /// Counted from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts
            .partition_point(|start| *start <= offset)
            .saturating_sub(1)
    }

    /// A line with its line break.
    pub fn line(&self, line: usize) -> Option<Span> {
        let end = self
            .line_starts
            .get(line + 1)
            .copied()
            .unwrap_or(self.text.len());
        self.line_starts
            .get(line)
            .map(|start| Span::new(*start, end))
    }

    /// The part of its line that comes before `offset`.
    pub fn before(&self, offset: usize) -> &str {
        Span::new(
            self.line(self.line_of(offset)).unwrap_or_default().start,
            offset,
        )
        .of(&self.text)
    }

    /// The line and the column in characters, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        (
            self.line_of(offset) + 1,
            self.before(offset).chars().count() + 1,
        )
    }

    pub fn line_break(&self) -> &'static str {
        if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }
}

/// Every file that an analysis read.
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<Arc<SourceFile>>,
    /// Files that were looked for without being read: creating one changes the outcome.
    pub(crate) probed: Vec<PathBuf>,
}

impl Sources {
    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.files.push(Arc::new(file));
        FileId(self.files.len() - 1)
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.files
            .iter()
            .position(|file| file.path == path)
            .map(FileId)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Arc<SourceFile>)> {
        self.files
            .iter()
            .enumerate()
            .map(|(position, file)| (FileId(position), file))
    }

    pub fn text(&self, at: Location) -> &str {
        at.span.of(&self[at.file].text)
    }
}

impl std::ops::Index<FileId> for Sources {
    type Output = Arc<SourceFile>;

    fn index(&self, id: FileId) -> &Arc<SourceFile> {
        &self.files[id.0]
    }
}
