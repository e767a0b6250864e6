//! A file that analysis starts from, with its last result.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skillguard_compiler::{Analysis, Files, Options, ProofCache, ReadError, analyze};

/// Locks the mutex even if it is poisoned: a panic in one request must not take the rest with it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A policy that is open, or that was found in the workspace's folders.
pub struct Root {
    pub path: PathBuf,
    proofs: ProofCache,
    last: Mutex<Option<RecordedAnalysis>>,
}

/// An analysis, and all that the compiler was told of files while it made it. While every answer
/// stays the same, so does the analysis.
struct RecordedAnalysis {
    /// The error is why the root itself could not be read.
    analysis: Result<Arc<Analysis>, String>,
    answers: Vec<(PathBuf, Answer)>,
}

/// What one method of [`Files`] returned.
enum Answer {
    ReadText(Result<String, ReadError>),
    IsFile(bool),
}

impl RecordedAnalysis {
    fn still_holds(&self, files: &dyn Files, is_suspect: impl Fn(&Path) -> bool) -> bool {
        if !self.answers.iter().any(|(path, _)| is_suspect(path)) {
            return true;
        }
        self.answers.iter().all(|(path, answer)| match answer {
            Answer::ReadText(text) => files.read_text(path) == *text,
            Answer::IsFile(found) => files.is_file(path) == *found,
        })
    }
}

/// Files that note each answer that they give.
struct RecordingFiles<'a> {
    files: &'a dyn Files,
    answers: RefCell<Vec<(PathBuf, Answer)>>,
}

impl RecordingFiles<'_> {
    fn record(&self, path: &Path, answer: Answer) {
        self.answers.borrow_mut().push((path.to_owned(), answer));
    }
}

impl Files for RecordingFiles<'_> {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let text = self.files.read_text(path);
        self.record(path, Answer::ReadText(text.clone()));
        text
    }

    fn is_file(&self, path: &Path) -> bool {
        let found = self.files.is_file(path);
        self.record(path, Answer::IsFile(found));
        found
    }
}

impl Root {
    pub fn new(path: PathBuf) -> Root {
        Root {
            path,
            proofs: ProofCache::default(),
            last: Mutex::new(None),
        }
    }

    /// The last analysis, or a new one if a file that it asked about has changed. Those files are
    /// compared only if `is_suspect` takes one of them.
    pub fn analysis(
        &self,
        files: &dyn Files,
        is_suspect: impl Fn(&Path) -> bool,
    ) -> Result<Arc<Analysis>, String> {
        let mut last = locked(&self.last);
        last.take_if(|last| !last.still_holds(files, is_suspect));
        let current = last.get_or_insert_with(|| self.analyze_anew(files));
        current.analysis.clone()
    }

    fn analyze_anew(&self, files: &dyn Files) -> RecordedAnalysis {
        let recording = RecordingFiles {
            files,
            answers: RefCell::default(),
        };
        let options = Options {
            params: &[],
            cache: Some(&self.proofs),
        };
        RecordedAnalysis {
            analysis: analyze(&self.path, &recording, &options).map(Arc::new),
            answers: recording.answers.into_inner(),
        }
    }
}
