//! The native part of the Python package. `skillguard/_native.pyi` has its types, and the modules
//! beside that are what users call.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use skillguard_compiler::{
    BuiltIn, Disk, Options, Severity, analyze, behind_linked_folder, report,
};
use skillguard_format::Evaluator;
use skillguard_format::bundle::MAX_BUNDLE_BYTES;

fn unreadable(path: &Path, why: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("cannot read `{}`: {why}", path.display()))
}

/// A compiled policy.
#[pyclass(frozen, module = "skillguard._native")]
struct Policy {
    bundle: skillguard_format::Policy,
    evaluator: Mutex<Evaluator>,
}

impl From<skillguard_format::Policy> for Policy {
    fn from(bundle: skillguard_format::Policy) -> Policy {
        Policy {
            evaluator: Mutex::new(Evaluator::new(&bundle)),
            bundle,
        }
    }
}

#[pymethods]
impl Policy {
    #[getter]
    fn skill(&self) -> &str {
        &self.bundle.skill
    }

    #[getter]
    fn awaits_results(&self) -> bool {
        self.bundle.awaits_results()
    }

    /// The verdict, and the whole decision as JSON.
    fn decide(&self, request: &[u8]) -> (&'static str, String) {
        // Each decision starts by resetting the evaluator, so an earlier panic has left no trace.
        let mut evaluator = self
            .evaluator
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let (decision, json) = evaluator.decide_json(request);
        (decision.verdict().name(), json.to_owned())
    }
}

/// The path that `compile` takes for the built-in policy of this name, if there is one.
#[pyfunction]
fn built_in(name: &str) -> Option<PathBuf> {
    BuiltIn::named(name).map(BuiltIn::path)
}

/// Checks and proves a source file. The error shows each finding that stops a build.
#[pyfunction]
fn compile(python: Python<'_>, source: PathBuf, params: Vec<(String, String)>) -> PyResult<Policy> {
    python.detach(|| {
        let options = Options {
            params: &params,
            cache: None,
        };
        let analysis = analyze(&behind_linked_folder(&source), &Disk, &options)
            .map_err(|why| unreadable(&source, why))?;
        if let Some(policy) = analysis.policy() {
            return Ok(Policy::from(policy.clone()));
        }
        if analysis.is_library {
            return Err(unreadable(
                &source,
                "it has no `skill` line, so it can only be imported",
            ));
        }
        let mut message = format!("`{}` does not compile\n\n", source.display());
        for found in &analysis.diagnostics {
            if found.severity == Severity::Error {
                message += &report::human(found, &analysis.sources, false);
            }
        }
        Err(PyValueError::new_err(message.trim_end().to_owned()))
    })
}

/// Loads a bundle or a plain Skillguard file.
#[pyfunction]
fn read_bundle(path: PathBuf) -> PyResult<Policy> {
    let text = Disk::read_up_to(&path, MAX_BUNDLE_BYTES).map_err(|why| unreadable(&path, why))?;
    let bundle = skillguard_format::Policy::from_json(&text);
    bundle
        .map(Policy::from)
        .map_err(|why| unreadable(&path, why))
}

/// The guard of `skillguard_judge`, on this machine's disk.
#[pyclass(frozen, module = "skillguard._native")]
struct Guard(skillguard_judge::guard::Guard);

#[pymethods]
impl Guard {
    #[new]
    fn new(policies: Vec<(Py<Policy>, PathBuf)>, settings: &str) -> PyResult<Guard> {
        let bundles = policies
            .into_iter()
            .map(|(policy, folder)| (policy.get().bundle.clone(), folder));
        skillguard_judge::guard::Guard::new(bundles.collect(), settings, &skillguard_observe::Disk)
            .map(Guard)
            .map_err(PyValueError::new_err)
    }

    fn step(&self, python: Python<'_>, step: &str, memory: Option<&str>) -> PyResult<String> {
        python
            .detach(|| self.0.step(step, memory, &skillguard_observe::Disk))
            .map_err(PyValueError::new_err)
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Guard, Policy, built_in, compile, read_bundle};
}
