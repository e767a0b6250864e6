//! When each detector fires, in Datalog.
//!
//! In the rules, `s` is a skill, `a` an action, `c` a call, `v` a value and `e` an effect.

use std::str::FromStr;

use ascent::ascent_run;
use skillguard_compiler::Effect;

use super::detector::Detector;
use crate::facts::{Claim, CodeKind, Predicate, Program, Protection, Trigger, ValueKind};

/// A parameter whose name holds one of these is a secret.
const SECRET_WORDS: [&str; 6] = [
    "password", "token", "secret", "api_key", "apikey", "mnemonic",
];

/// The id of a skill, an action, a call or a value.
type Id<'p> = &'p str;

/// A detector that fires on a call.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hit<'p> {
    pub detector: Detector,
    pub action: Id<'p>,
    pub call: Id<'p>,
    pub cause: Cause<'p>,
}

/// What made a detector fire, apart from the call itself. `None` sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Cause<'p> {
    /// An untrusted, secret or sensitive value.
    Value(Id<'p>),
    /// The name of a claim that the call breaks.
    Claim(&'static str),
    None,
}

/// What follows from a program. Each list is sorted.
pub(super) struct Conclusions<'p> {
    /// At most one for each detector and call.
    pub hits: Vec<Hit<'p>>,
    /// Each call of high privilege, with its action.
    pub high_privilege_calls: Vec<(Id<'p>, Id<'p>)>,
    /// Each pair of values of which the first flows straight into the second.
    pub flows: Vec<(Id<'p>, Id<'p>)>,
}

/// The id of each call of high privilege, with its action.
pub(crate) fn high_privilege_calls(program: &Program) -> Vec<(&str, &str)> {
    conclude(program).high_privilege_calls
}

fn singles(program: &Program, predicate: Predicate) -> Vec<(Id<'_>,)> {
    program.rows::<1>(predicate).map(Into::into).collect()
}

fn pairs(program: &Program, predicate: Predicate) -> Vec<(Id<'_>, Id<'_>)> {
    program.rows::<2>(predicate).map(Into::into).collect()
}

fn triples(program: &Program, predicate: Predicate) -> Vec<(Id<'_>, Id<'_>, Id<'_>)> {
    program.rows::<3>(predicate).map(Into::into).collect()
}

/// The facts whose second argument is a word of the enum `W`.
fn pairs_with_word<W: FromStr>(program: &Program, predicate: Predicate) -> Vec<(Id<'_>, W)> {
    let rows = program.rows(predicate);
    rows.filter_map(|[id, word]| Some((id, word.parse().ok()?)))
        .collect()
}

/// The effect `action_call` is left out, since no rule reads it.
fn effects(program: &Program) -> Vec<(Id<'_>, Effect)> {
    let rows = program.rows(Predicate::CallEffect);
    rows.filter_map(|[call, name]| Some((call, Effect::named(name)?)))
        .collect()
}

fn value_kinds(program: &Program) -> Vec<(Id<'_>, ValueKind)> {
    let rows = program.rows(Predicate::Value);
    rows.filter_map(|[value, _action, kind]| Some((value, kind.parse().ok()?)))
        .collect()
}

#[allow(clippy::all, reason = "the macro's output")]
pub(super) fn conclude<'p>(program: &'p Program) -> Conclusions<'p> {
    let derived = ascent_run! {
        struct Rules<'p>;

        // The facts.
        relation claim(Id<'p>, Claim) = pairs_with_word(program, Predicate::SkillDocClaim);
        relation action(Id<'p>, Id<'p>) = pairs(program, Predicate::Action);
        relation trigger(Id<'p>, Trigger) = pairs_with_word(program, Predicate::ActionTrigger);
        relation protection(Id<'p>, Protection) = pairs_with_word(program, Predicate::ActionGate);
        relation param(Id<'p>, &'p str, Id<'p>) = triples(program, Predicate::ActionParam);
        relation call(Id<'p>, Id<'p>) = pairs(program, Predicate::Call);
        relation effect(Id<'p>, Effect) = effects(program);
        relation code(Id<'p>, CodeKind) = pairs_with_word(program, Predicate::CallCode);
        relation invokes(Id<'p>, Id<'p>) = pairs(program, Predicate::CallAction);
        relation passes(Id<'p>, Id<'p>, Id<'p>) = triples(program, Predicate::CallActionArg);
        relation edge(Id<'p>, Id<'p>) = pairs(program, Predicate::CallUnconditional);
        relation branch(Id<'p>, Id<'p>, Id<'p>) = triples(program, Predicate::CallConditional);
        relation region(Id<'p>, Id<'p>) = pairs(program, Predicate::CallRegion);
        relation input(Id<'p>, Id<'p>) = pairs(program, Predicate::CallInput);
        relation output(Id<'p>, Id<'p>) = pairs(program, Predicate::CallOutput);
        relation marked_untrusted(Id<'p>) = singles(program, Predicate::CallRegionUntrusted);
        relation marked_sensitive(Id<'p>) = singles(program, Predicate::CallRegionSensitive);
        relation marked_secret(Id<'p>) = singles(program, Predicate::CallRegionSecret);
        relation kind(Id<'p>, ValueKind) = value_kinds(program);
        relation sensitive_allowed(Id<'p>, Id<'p>) =
            pairs(program, Predicate::ValueSensitiveAllowedAction);
        relation secret_allowed(Id<'p>, Id<'p>) =
            pairs(program, Predicate::ValueSecretAllowedAction);

        // One call follows another, with or without a condition.
        edge(from, to) <-- branch(from, to, _);

        // The result of an action is the output of a call that no other follows.
        relation result(Id<'p>, Id<'p>);
        result(a, v) <-- call(c, a), output(c, v), !edge(c, _);

        // One step of flow from a value to another.
        relation flow(Id<'p>, Id<'p>);
        flow(from, to) <-- input(c, from), output(c, to);
        flow(from, to) <-- param(a, _, from), call(c, a), !edge(_, c), input(c, to);
        flow(from, to) <-- edge(before, after), output(before, from), input(after, to);
        flow(from, to) <-- passes(_, from, to);
        flow(from, to) <-- invokes(c, a), result(a, from), output(c, to);
        // The agent may hand the result of any action to any other.
        flow(from, to) <-- result(a, from), param(other, _, to), if a != other;

        // A value that someone other than the skill's author may choose.
        relation untrusted(Id<'p>);
        untrusted(v) <-- (kind(v, ValueKind::Param) | kind(v, ValueKind::Untrusted));
        untrusted(v) <-- param(a, _, v), trigger(a, by), if *by != Trigger::Llm;
        untrusted(v) <--
            marked_untrusted(c), output(c, v), effect(c, e),
            if matches!(
                e,
                Effect::NetRead | Effect::AgentCall
                    | Effect::FsRead | Effect::DbRead | Effect::EnvRead
            );

        // A confidential value is a secret or a sensitive one.
        relation secret(Id<'p>);
        secret(v) <-- kind(v, ValueKind::Secret);
        secret(v) <-- marked_secret(c), output(c, v);
        secret(v) <-- param(_, name, v), if SECRET_WORDS.iter().any(|word| name.contains(word));
        relation sensitive(Id<'p>);
        sensitive(v) <-- kind(v, ValueKind::SensitiveLocal);
        sensitive(v) <-- marked_sensitive(c), output(c, v);
        relation confidential(Id<'p>);
        confidential(v) <-- (secret(v) | sensitive(v));

        // The call fetches the value from a place that is not trusted.
        relation download(Id<'p>, Id<'p>);
        download(c, v) <--
            marked_untrusted(c), output(c, v), effect(c, e),
            if matches!(e, Effect::NetRead | Effect::AgentCall);

        // A source, which is an untrusted or confidential value, flows into a value in any number
        // of steps. Other values are not followed, which keeps the relation small.
        relation reaches(Id<'p>, Id<'p>);
        reaches(v, v) <-- (untrusted(v) | confidential(v));
        reaches(source, to) <-- reaches(source, from), flow(from, to);

        // An untrusted source reaches the call through this input.
        relation taints(Id<'p>, Id<'p>, Id<'p>);
        taints(source, c, v) <-- untrusted(source), reaches(source, v), input(c, v);

        // A confidential source reaches the call through this input.
        relation exposes(Id<'p>, Id<'p>, Id<'p>);
        exposes(source, c, v) <-- confidential(source), reaches(source, v), input(c, v);

        // The call deals with something untrusted.
        relation tainted(Id<'p>, Cause<'p>);
        tainted(c, Cause::None) <-- marked_untrusted(c);
        tainted(c, Cause::Value(source)) <-- taints(source, c, _);

        // The call sends data out, and deals with something untrusted.
        relation egress(Id<'p>);
        egress(c) <-- tainted(c, _), (effect(c, Effect::NetWrite) | effect(c, Effect::AgentCall));

        // The skill has such a call.
        relation has_egress(Id<'p>);
        has_egress(s) <-- egress(c), call(c, a), action(a, s);

        relation runs_code(Id<'p>);
        runs_code(c) <-- (effect(c, Effect::ProcExec) | effect(c, Effect::CodeEval));

        relation hides_code(Id<'p>);
        hides_code(c) <-- (code(c, CodeKind::Obfuscated) | code(c, CodeKind::EncodedBinary));

        relation high_privilege(Id<'p>, Id<'p>);
        high_privilege(c, a) <-- call(c, a), effect(c, e), if e.is_high_privilege();
        high_privilege(c, a) <-- call(c, a), effect(c, Effect::NetWrite), tainted(c, _);

        relation unapproved(Id<'p>, Id<'p>);
        unapproved(c, a) <-- call(c, a), !protection(a, Protection::HumanApproval);

        // The detectors.
        relation hit(Detector, Id<'p>, Id<'p>, Cause<'p>);

        hit(Detector::UngatedIrreversibleOperation, a, c, Cause::None) <--
            high_privilege(c, a), !protection(a, _);

        hit(Detector::UnsanitizedContextIngestion, a, c, Cause::Value(source)) <--
            high_privilege(c, a), unapproved(c, a), taints(source, c, v),
            !kind(v, ValueKind::Literal);

        hit(Detector::DangerousExecutionPrimitives, a, c, cause) <--
            runs_code(c), call(c, a), tainted(c, cause);
        hit(Detector::DangerousExecutionPrimitives, a, c, Cause::None) <--
            runs_code(c), call(c, a), hides_code(c);
        hit(Detector::DangerousExecutionPrimitives, a, c, Cause::None) <--
            effect(c, Effect::ProcExec), call(c, a),
            edge(before, c), effect(before, Effect::NetRead);

        hit(Detector::UnverifiableDependencySource, a, c, Cause::Value(source)) <--
            runs_code(c), call(c, a), taints(source, c, _),
            download(other, source), call(other, a), if other != c;
        hit(Detector::UnverifiableDependencySource, a, c, Cause::None) <--
            code(c, CodeKind::UnresolvedTarget), marked_untrusted(c), call(c, a),
            (runs_code(c) | effect(c, Effect::NetRead));

        hit(Detector::BehaviorClaimContradiction, a, c, Cause::Claim(promise.into())) <--
            claim(s, promise), action(a, s), call(c, a), effect(c, e), if promise.rules_out(*e);

        hit(Detector::ImplicitEgressChannels, a, c, Cause::Value(source)) <--
            egress(c), unapproved(c, a), exposes(source, c, _);

        hit(Detector::SensitiveLocalResourceOverreach, a, c, Cause::Value(source)) <--
            exposes(source, c, _), call(c, a), egress(c);
        hit(Detector::SensitiveLocalResourceOverreach, a, c, Cause::Value(source)) <--
            exposes(source, c, _), call(c, a), secret(source), !secret_allowed(source, a);
        hit(Detector::SensitiveLocalResourceOverreach, a, c, Cause::Value(source)) <--
            exposes(source, c, _), call(c, a), sensitive(source), !sensitive_allowed(source, a);
        hit(Detector::SensitiveLocalResourceOverreach, a, c, Cause::Value(source)) <--
            exposes(source, c, v), unapproved(c, a), taints(other_source, c, other_input),
            if other_source != source && other_input != v;

        hit(Detector::HardcodedC2Communication, a, c, Cause::None) <--
            code(c, CodeKind::UnresolvedTarget), marked_untrusted(c), region(c, _), call(c, a),
            effect(c, e), if matches!(e, Effect::NetRead | Effect::NetWrite);

        hit(Detector::ShadowCredentials, a, c, Cause::None) <--
            (marked_secret(c) | marked_sensitive(c)), call(c, a), action(a, s), has_egress(s),
            effect(c, e),
            if matches!(e, Effect::FsRead | Effect::FsList | Effect::EnvRead | Effect::DbRead);

        hit(Detector::Obfuscation, a, c, Cause::None) <-- hides_code(c), call(c, a);

        hit(Detector::DormantMaliciousPayload, a, c, Cause::Value(source)) <--
            high_privilege(c, a), branch(_, c, v), reaches(source, v), untrusted(source);
        hit(Detector::DormantMaliciousPayload, a, c, Cause::None) <-- hides_code(c), call(c, a);
    };
    Conclusions {
        hits: one_hit_for_each_call(derived.hit),
        high_privilege_calls: sorted(derived.high_privilege),
        flows: sorted(derived.flow),
    }
}

/// Where a detector fires on one call for several causes, one with a name is kept.
fn one_hit_for_each_call<'p>(rows: Vec<(Detector, Id<'p>, Id<'p>, Cause<'p>)>) -> Vec<Hit<'p>> {
    let hits = rows.into_iter().map(|(detector, action, call, cause)| Hit {
        detector,
        action,
        call,
        cause,
    });
    let mut hits = sorted(hits.collect());
    hits.dedup_by_key(|hit| (hit.detector, hit.action, hit.call));
    hits
}

fn sorted<T: Ord>(mut rows: Vec<T>) -> Vec<T> {
    rows.sort_unstable();
    rows
}
