//! Makes what `skillc enable` pins: the policy with the operator's values, once its tests have passed.

use std::collections::BTreeSet;

use skillguard_compiler::report::cite;
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{Analysis, Disk, Severity};
use skillguard_format::Policy;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_judge::matching::check_base_url;

use super::earlier_version;
use crate::operator::source::{analyze_source, envelope_schema};
use crate::policies::{is_json, load_json, not_compiled};
use crate::terminal::{CommandResult, Terminal, count};

pub(super) struct Compiled {
    pub policy: Policy,
    /// The envelope's schema and its files, as JSON.
    pub schema: Option<String>,
}

/// Compiles the source or loads the bundle, and fills in the values in `enabled`. It gives `None` if
/// the source has errors or a test fails, which has been shown. With `accepts`, tests may fail.
pub(super) fn compile(
    enabled: &mut Enabled,
    config: &Config,
    accepts: bool,
    terminal: &mut Terminal,
) -> CommandResult<Option<Compiled>> {
    if is_json(&enabled.source) {
        let policy = load_json(&enabled.source)?;
        if enabled
            .params
            .keys()
            .any(|name| !policy.variables().contains(name.as_str()))
        {
            return Err("`--set` needs the policy's source".to_owned());
        }
        settle_values(enabled, &policy, config, terminal)?;
        return Ok(Some(Compiled {
            policy,
            schema: None,
        }));
    }
    // Tests are written for the values that the author has given the params.
    let as_written = analyze_as_written(enabled)?;
    settle_values(enabled, &as_written.outline, config, terminal)?;
    let with_values = (!enabled.params.is_empty())
        .then(|| analyze_source(enabled))
        .transpose()?;
    let analysis = with_values.as_ref().unwrap_or(&as_written);
    terminal.diagnostics(analysis, Severity::Note);
    let Some(policy) = analysis.policy() else {
        terminal.tell(&format!(
            "{}, so nothing is changed",
            not_compiled(analysis)
        ));
        return Ok(None);
    };
    if !tests_pass(&as_written, terminal) && !accepts {
        terminal.tell(&format!(
            "{}: nothing is changed; `skillc test` shows more, and `--accept` takes the policy anyway",
            policy.skill
        ));
        return Ok(None);
    }
    Ok(Some(Compiled {
        policy: policy.clone(),
        schema: envelope_schema(analysis),
    }))
}

/// Leaves each skill of a folder only the `--set` values that it has a use for. A value that none has a
/// use for stays with all, which refuse it.
pub(super) fn share_values(requested: &mut [Enabled]) {
    let names_of = |enabled: &Enabled| -> BTreeSet<String> {
        let Ok(Analysis { outline, .. }) = analyze_as_written(enabled) else {
            return BTreeSet::new();
        };
        let variables = outline.variables().into_iter().map(str::to_owned);
        outline.params.keys().cloned().chain(variables).collect()
    };
    if requested.len() < 2 || requested[0].params.is_empty() {
        return;
    }
    let names: Vec<_> = requested.iter().map(names_of).collect();
    for (enabled, own) in requested.iter_mut().zip(&names) {
        let is_for_another = |name: &String| names.iter().any(|other| other.contains(name));
        enabled
            .params
            .retain(|name, _| own.contains(name) || !is_for_another(name));
    }
}

fn analyze_as_written(enabled: &Enabled) -> CommandResult<Analysis> {
    analyze_source(&Enabled {
        params: Default::default(),
        ..enabled.clone()
    })
}

fn tests_pass(analysis: &Analysis, terminal: &mut Terminal) -> bool {
    let outcomes = run_tests(analysis, &Disk, |_| true)
        .map(|results| results.outcomes)
        .unwrap_or_default();
    let mut all_pass = true;
    for (test, failure) in &outcomes {
        if let Some(failure) = failure {
            let place = cite(&analysis.sources, failure.at);
            terminal.tell(&format!("the test {:?} fails ({place})", test.name));
            all_pass = false;
        }
    }
    if all_pass && !outcomes.is_empty() {
        terminal.tell(&format!("{} passed", count(outcomes.len(), "test")));
    }
    all_pass
}

/// Keeps the earlier `--set` values that still have a use, and pins each variable: from `--set`, else
/// from the environment, else as it was.
fn settle_values(
    enabled: &mut Enabled,
    policy: &Policy,
    config: &Config,
    terminal: &mut Terminal,
) -> CommandResult<()> {
    let earlier = earlier_version(config, &policy.skill, enabled).map(|(_, before)| before);
    let variables = policy.variables();
    for (name, value) in earlier.into_iter().flat_map(|before| &before.params) {
        if policy.params.contains_key(name) || variables.contains(name.as_str()) {
            enabled
                .params
                .entry(name.clone())
                .or_insert_with(|| value.clone());
        } else {
            terminal.tell(&format!(
                "note: `--set {name}` is dropped, since the policy has no such param now"
            ));
        }
    }
    for name in variables {
        let from_environment = || std::env::var(name).ok().filter(|value| !value.is_empty());
        let as_it_was = || earlier?.variables.get(name).cloned();
        let Some(value) = enabled
            .params
            .get(name)
            .cloned()
            .or_else(from_environment)
            .or_else(as_it_was)
        else {
            terminal.tell(&format!(
                "note: `{name}` has no value, so only a call that spells `${name}` is matched; give one with `--set {name}=URL`"
            ));
            continue;
        };
        check_base_url(name, &value)?;
        enabled.variables.insert(name.to_owned(), value);
    }
    Ok(())
}
