//! The compiler's only way to reach files, and the text of those it has read.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use skillguard_grammar::ast::Span;
use skillguard_grammar::{FormatError, Lexeme, Parsed};

/// The name of a skill's policy file.
pub const POLICY_FILE: &str = "policy.skillguard";

/// Why a file's text cannot be had. It prints as the end of "cannot read `x`: ...".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotFound,
    /// A folder, a pipe or a device.
    NotRegularFile,
    /// The limit is a whole number of MiB.
    TooLarge {
        limit_bytes: usize,
    },
    /// The line, counted from 1, has the first byte that is not UTF-8.
    NotUtf8 {
        line: usize,
    },
    /// The file starts with the byte-order mark of UTF-16, and does not go on in that encoding.
    NotUtf16,
    /// Any other failure, in words.
    Other(String),
}

impl ReadError {
    /// Whether the bytes could be read, but are not text.
    pub fn is_not_text(&self) -> bool {
        matches!(self, ReadError::NotUtf8 { .. } | ReadError::NotUtf16)
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::NotFound => f.write_str("there is no such file"),
            ReadError::NotRegularFile => f.write_str("it is not a regular file"),
            ReadError::TooLarge { limit_bytes } => {
                write!(f, "it is larger than {} MiB", limit_bytes >> 20)
            }
            ReadError::NotUtf8 { line } => {
                write!(f, "line {line} is not UTF-8; save the file as UTF-8")
            }
            ReadError::NotUtf16 => f.write_str("it is not valid UTF-16; save it as UTF-8"),
            ReadError::Other(why) => f.write_str(why),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> ReadError {
        if error.kind() == std::io::ErrorKind::NotFound {
            ReadError::NotFound
        } else {
            ReadError::Other(error.to_string())
        }
    }
}

/// Where files come from: the disk, an editor's buffers, a Git revision or a browser's memory.
pub trait Files {
    /// The file's text, without a byte-order mark.
    fn read_text(&self, path: &Path) -> Result<String, ReadError>;

    fn is_file(&self, path: &Path) -> bool;
}

/// Files in memory.
impl Files for BTreeMap<PathBuf, String> {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let text = self.get(path).ok_or(ReadError::NotFound)?;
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
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        if self.texts.is_file(path) {
            self.texts.read_text(path)
        } else {
            self.below.read_text(path)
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

/// The path with `.` and `..` resolved as text. A `..` that leads above its start stays.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            _ => normal.push(part),
        }
    }
    normal
}

/// One of the files in a [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

impl FileId {
    /// The file that the analysis started from.
    pub const MAIN: FileId = FileId(0);

    pub fn at(self, span: Span) -> Location {
        Location { file: self, span }
    }
}

/// A stretch of text in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: FileId,
    pub span: Span,
}

/// A file that has been read. Offsets into it count bytes.
#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// Its syntax tree, which is empty for a file that is no policy.
    pub syntax: Parsed,
    line_starts: Vec<usize>,
}

impl SourceFile {
    /// A file that is not parsed as a policy.
    pub fn unparsed(path: PathBuf, text: String) -> SourceFile {
        SourceFile::new(path, text, Parsed::default())
    }

    pub fn new(path: PathBuf, text: String, syntax: Parsed) -> SourceFile {
        let bytes = text.as_bytes();
        let mut line_starts = vec![0];
        for (at, byte) in bytes.iter().enumerate() {
            let is_lone_return = *byte == b'\r' && bytes.get(at + 1) != Some(&b'\n');
            if *byte == b'\n' || is_lone_return {
                line_starts.push(at + 1);
            }
        }
        SourceFile {
            path,
            text,
            syntax,
            line_starts,
        }
    }

    /// The line that `offset` lies on, counted from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts
            .partition_point(|start| *start <= offset)
            .saturating_sub(1)
    }

    /// Where a line stands, with its line break. Lines are counted from 0.
    pub fn line(&self, line: usize) -> Option<Span> {
        let start = *self.line_starts.get(line)?;
        let next_start = self.line_starts.get(line + 1).copied();
        Some(Span::new(start, next_start.unwrap_or(self.text.len())))
    }

    /// The part of its line that comes before `offset`.
    pub fn before(&self, offset: usize) -> &str {
        let line = self.line(self.line_of(offset)).unwrap_or_default();
        Span::new(line.start, offset).of(&self.text)
    }

    /// The line and the column in characters, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let column = self.before(offset).chars().count();
        (self.line_of(offset) + 1, column + 1)
    }

    /// The tokens that lie wholly within `span`.
    pub fn lexemes_in(&self, span: Span) -> &[Lexeme] {
        let lexemes = &self.syntax.lexemes;
        let first = lexemes.partition_point(|lexeme| lexeme.span.start < span.start);
        let count = lexemes[first..].partition_point(|lexeme| lexeme.span.end <= span.end);
        &lexemes[first..first + count]
    }

    /// The text in the standard layout, with the line breaks that the file has.
    pub fn formatted(&self) -> Result<String, FormatError> {
        let formatted = skillguard_grammar::format(&self.text)?;
        Ok(formatted.replace('\n', self.line_break()))
    }

    /// The line break that an edit of this file should use.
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
