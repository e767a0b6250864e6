//! The compiler's only way to reach files, and the text of those it has read.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use skillguard_grammar::Parsed;
use skillguard_grammar::ast::Span;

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
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        #[allow(deprecated)]
        self.read(path).map_err(ReadError::Other)
    }

    #[deprecated = "call and implement `read_text`, whose error is typed"]
    fn read(&self, path: &Path) -> Result<String, String> {
        self.read_text(path).map_err(|why| why.to_string())
    }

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
