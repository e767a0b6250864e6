//! A file that analysis starts from, with its last result.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skillguard_compiler::{Analysis, Files, Options, ProofCache, ReadError, analyze};

/// A panic in one request must not take the rest with it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Root {
    pub path: PathBuf,
    proofs: ProofCache,
    last: Mutex<Option<Outcome>>,
}

struct Outcome {
    analysis: Result<Arc<Analysis>, String>,
    inputs: Vec<(PathBuf, Input)>,
}

/// What the compiler was told of a file. While every answer stays the same, so does the analysis.
enum Input {
    Read(Result<String, ReadError>),
    Probed(bool),
}

struct Recording<'a> {
    files: &'a dyn Files,
    inputs: RefCell<Vec<(PathBuf, Input)>>,
}

impl Files for Recording<'_> {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let text = self.files.read_text(path);
        self.inputs
            .borrow_mut()
            .push((path.to_owned(), Input::Read(text.clone())));
        text
    }

    fn is_file(&self, path: &Path) -> bool {
        let found = self.files.is_file(path);
        self.inputs
            .borrow_mut()
            .push((path.to_owned(), Input::Probed(found)));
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

    /// Analyses again if an input has changed. The inputs are compared only if `suspect` takes one of them.
    pub fn analysis(
        &self,
        files: &dyn Files,
        suspect: impl Fn(&Path) -> bool,
    ) -> Result<Arc<Analysis>, String> {
        let mut last = locked(&self.last);
        let unchanged = |(path, input): &(PathBuf, Input)| match input {
            Input::Read(text) => files.read_text(path) == *text,
            Input::Probed(found) => files.is_file(path) == *found,
        };
        let holds = |outcome: &Outcome| {
            !outcome.inputs.iter().any(|(path, _)| suspect(path))
                || outcome.inputs.iter().all(unchanged)
        };
        let outcome = last.take().filter(holds).unwrap_or_else(|| {
            let recording = Recording {
                files,
                inputs: RefCell::default(),
            };
            let options = Options {
                params: &[],
                cache: Some(&self.proofs),
            };
            let analysis = analyze(&self.path, &recording, &options).map(Arc::new);
            Outcome {
                analysis,
                inputs: recording.inputs.into_inner(),
            }
        });
        last.insert(outcome).analysis.clone()
    }
}
