//! Lists and runs tests, on the text as it stands.

use serde_json::{Value, json};
use skillguard_compiler::testing::{TestCase, run_tests};
use skillguard_compiler::{Analysis, FileId};
use skillguard_format::spelling::quoted;
use tower_lsp_server::ls_types::{CodeLens, Command, Uri};

use crate::positions;
use crate::workspace::{View, Workspace};

/// The command that a lens runs. It takes the file's URI and the test's name.
pub const RUN_TEST: &str = "skillguard.runTest";

/// One lens above each test in the file.
pub fn lenses(workspace: &Workspace, view: &View) -> Option<Vec<CodeLens>> {
    let uri = workspace.uri_of(&view.file().path)?;
    let lens = |test: &TestCase| CodeLens {
        range: positions::range(view.file(), test.at.span),
        command: Some(Command::new(
            "Run test".to_owned(),
            RUN_TEST.to_owned(),
            Some(vec![json!(uri), json!(test.name)]),
        )),
        data: None,
    };
    let tests = view.analysis.tests.iter();
    let in_file = tests.filter(|test| test.at.file == view.id);
    Some(in_file.map(lens).collect())
}

/// How a test went, and what to tell the author.
pub struct TestReport {
    pub passed: bool,
    pub message: String,
}

pub fn run(workspace: &Workspace, uri: &Uri, name: &str) -> TestReport {
    match run_named(workspace, uri, name) {
        Ok(()) => TestReport {
            passed: true,
            message: format!("test {} passed", quoted(name)),
        },
        Err(message) => TestReport {
            passed: false,
            message,
        },
    }
}

/// The error says why the test failed, or why it did not run.
fn run_named(workspace: &Workspace, uri: &Uri, name: &str) -> Result<(), String> {
    let shown = quoted(name);
    let views = workspace.policy_views(uri);
    let view = views.first().ok_or("this file is not a policy")?;
    let results = run_tests(&view.analysis, workspace, |test| test.name == name)
        .ok_or_else(|| format!("test {shown} did not run: the policy does not compile"))?;
    match results.outcomes.first() {
        None => Err(format!("there is no test {shown}")),
        Some((_, None)) => Ok(()),
        Some((_, Some(failure))) => {
            let (line, _) = view.analysis.sources[failure.at.file].position(failure.at.span.start);
            let why = &failure.message;
            Err(format!("test {shown} failed on line {line}:\n{why}"))
        }
    }
}

/// Each skill in the workspace that has tests, with the name and the place of each.
pub fn list(workspace: &Workspace) -> Vec<Value> {
    let analyses = workspace
        .roots()
        .filter_map(|root| root.analysis(workspace, |_| true).ok());
    let describe = |analysis: &Analysis| {
        let test = |test: &TestCase| json!({"name": test.name, "location": workspace.location(&analysis.sources, test.at)});
        json!({
            "uri": workspace.uri_of(&analysis.sources[FileId::MAIN].path),
            "skill": analysis.outline.skill,
            "tests": Vec::from_iter(analysis.tests.iter().map(test)),
        })
    };
    analyses
        .filter(|analysis| !analysis.is_library && !analysis.tests.is_empty())
        .map(|analysis| describe(&analysis))
        .collect()
}

/// Each test of the policy, with its failure or `null`. `None` if the policy does not compile.
pub fn run_all(workspace: &Workspace, view: &View) -> Option<Vec<Value>> {
    let results = run_tests(&view.analysis, workspace, |_| true)?;
    let outcomes = results.outcomes.into_iter().map(|(test, failure)| {
        let failure = failure.map(|failure| {
            let location = workspace.location(&view.analysis.sources, failure.at);
            json!({"message": failure.message, "location": location})
        });
        json!({"name": test.name, "failure": failure})
    });
    Some(outcomes.collect())
}
