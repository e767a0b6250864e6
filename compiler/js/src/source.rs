//! A policy's source, as the caller hands it over.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_compiler::{Analysis, BuiltIn, Files, Options, ReadError, analyze, normalize};
use skillguard_grammar::MAX_SOURCE_BYTES;
use wasm_bindgen::prelude::JsError;

/// The files, and the values for the policy's `param`s.
pub struct Source {
    pub files: GivenFiles,
    params: Vec<(String, String)>,
}

impl Source {
    /// Both are JSON objects of strings.
    pub fn from_json(files: &str, params: &str) -> Result<Source, JsError> {
        let params: BTreeMap<String, String> = serde_json::from_str(params)?;
        Ok(Source {
            files: GivenFiles::from_json(files)?,
            params: Vec::from_iter(params),
        })
    }

    pub fn options(&self) -> Options<'_> {
        Options {
            params: &self.params,
            cache: None,
        }
    }

    pub fn analyze(&self, entry: &str) -> Result<Analysis, JsError> {
        let built_in =
            BuiltIn::named(entry).filter(|_| !self.files.0.contains_key(Path::new(entry)));
        let path = built_in.map_or_else(|| PathBuf::from(entry), BuiltIn::path);
        analyze(&path, &self.files, &self.options()).map_err(|why| Source::unreadable(entry, &why))
    }

    /// The error for a file to start from that cannot be read.
    pub fn unreadable(entry: &str, why: &str) -> JsError {
        JsError::new(&format!("cannot read `{entry}`: {why}"))
    }
}

/// The files that the caller handed over, by their normalized paths.
pub struct GivenFiles(BTreeMap<PathBuf, String>);

impl GivenFiles {
    fn from_json(json: &str) -> Result<GivenFiles, JsError> {
        let given: BTreeMap<PathBuf, String> = serde_json::from_str(json)?;
        let files = given
            .into_iter()
            .map(|(path, text)| (normalize(&path), text));
        Ok(GivenFiles(files.collect()))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.keys().cloned().collect()
    }
}

impl Files for GivenFiles {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let text = self.0.read_text(path)?;
        if text.len() > MAX_SOURCE_BYTES {
            return Err(ReadError::TooLarge {
                limit_bytes: MAX_SOURCE_BYTES,
            });
        }
        Ok(text)
    }

    /// Only bound scripts are asked after, and a caller need not hand those over.
    fn is_file(&self, _: &Path) -> bool {
        true
    }
}
