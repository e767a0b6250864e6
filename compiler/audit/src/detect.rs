//! Flow, taint and the eleven detectors, in Datalog.
#![allow(clippy::all, reason = "the macro's output")]

use ascent::ascent_run;
use skillguard_compiler::{Code, HIGH_PRIVILEGE_EFFECTS};

use crate::facts::Program;

/// A detector, an action, a call, and the source or claim that it is about, if any.
pub(crate) type Hit<'p> = (Code, &'p str, &'p str, &'p str);

pub(crate) struct Derived<'p> {
    pub hits: Vec<Hit<'p>>,
    /// Each high call, with its action.
    pub high: Vec<(&'p str, &'p str)>,
    /// One step of flow between two values.
    pub flow: Vec<(&'p str, &'p str)>,
}

fn is_secret_name(name: &str) -> bool {
    [
        "password", "token", "secret", "api_key", "apikey", "mnemonic",
    ]
    .iter()
    .any(|word| name.contains(word))
}

fn rules_out(claim: &str, effect: &str) -> bool {
    let effects = match claim {
        "read_only" => "fs_write env_write db_write net_write chain_write crypto_sign",
        "local_only" => "net_read net_write chain_write agent_call",
        "no_network" => "net_read net_write agent_call",
        "no_fs_write" => "fs_write",
        _ => "",
    };
    effects.split(' ').any(|own| own == effect)
}

pub(crate) fn derive<'p>(program: &'p Program) -> Derived<'p> {
    let one = |name| {
        program
            .rows(name)
            .map(|[a]| (a,))
            .collect::<Vec<(&'p str,)>>()
    };
    let two = |name| {
        program
            .rows(name)
            .map(|[a, b]| (a, b))
            .collect::<Vec<(&'p str, &'p str)>>()
    };
    let three = |name| {
        program
            .rows(name)
            .map(|[a, b, c]| (a, b, c))
            .collect::<Vec<(&'p str, &'p str, &'p str)>>()
    };
    let derived = ascent_run! {
        struct Rules<'p>;
        relation claim(&'p str, &'p str) = two("skill_doc_claim");
        relation action(&'p str, &'p str) = two("action");
        relation trigger(&'p str, &'p str) = two("action_trigger");
        relation gate(&'p str, &'p str) = two("action_gate");
        relation param(&'p str, &'p str, &'p str) = three("action_param");
        relation call(&'p str, &'p str) = two("call");
        relation effect(&'p str, &'p str) = two("call_effect");
        relation code(&'p str, &'p str) = two("call_code");
        relation invokes(&'p str, &'p str) = two("call_action");
        relation passes(&'p str, &'p str, &'p str) = three("call_action_arg");
        relation edge(&'p str, &'p str) = two("call_unconditional");
        relation branch(&'p str, &'p str, &'p str) = three("call_conditional");
        relation region(&'p str, &'p str) = two("call_region");
        relation input(&'p str, &'p str) = two("call_input");
        relation output(&'p str, &'p str) = two("call_output");
        relation marked_untrusted(&'p str) = one("call_region_untrusted");
        relation marked_sensitive(&'p str) = one("call_region_sensitive");
        relation marked_secret(&'p str) = one("call_region_secret");
        relation value(&'p str, &'p str, &'p str) = three("value");
        relation sensitive_allowed(&'p str, &'p str) = two("value_sensitive_allowed_action");
        relation secret_allowed(&'p str, &'p str) = two("value_secret_allowed_action");

        edge(from, to) <-- branch(from, to, _);
        relation result(&'p str, &'p str);
        result(a, v) <-- call(c, a), output(c, v), !edge(c, _);
        relation flow(&'p str, &'p str);
        flow(from, to) <-- input(c, from), output(c, to);
        flow(from, to) <-- param(a, _, from), call(c, a), !edge(_, c), input(c, to);
        flow(from, to) <-- edge(before, after), output(before, from), input(after, to);
        flow(from, to) <-- passes(_, from, to);
        flow(from, to) <-- invokes(c, a), result(a, from), output(c, to);
        flow(from, to) <-- result(a, from), param(other, _, to), if a != other;

        relation untrusted(&'p str);
        untrusted(v) <-- value(v, _, kind), if matches!(*kind, "param" | "untrusted");
        untrusted(v) <-- param(a, _, v), trigger(a, by), if *by != "llm";
        untrusted(v) <-- marked_untrusted(c), output(c, v), effect(c, e),
            if matches!(*e, "net_read" | "agent_call" | "fs_read" | "db_read" | "env_read");
        relation secret(&'p str);
        secret(v) <-- value(v, _, "secret");
        secret(v) <-- marked_secret(c), output(c, v);
        secret(v) <-- param(_, name, v), if is_secret_name(name);
        relation sensitive(&'p str);
        sensitive(v) <-- value(v, _, "sensitive_local");
        sensitive(v) <-- marked_sensitive(c), output(c, v);
        relation protected(&'p str);
        protected(v) <-- (secret(v) | sensitive(v));

        // Only what starts at a source or at a download is followed.
        relation download(&'p str, &'p str);
        download(c, v) <-- marked_untrusted(c), output(c, v), effect(c, e), if matches!(*e, "net_read" | "agent_call");
        relation reaches(&'p str, &'p str);
        reaches(v, v) <-- (untrusted(v) | protected(v));
        reaches(source, to) <-- reaches(source, from), flow(from, to);
        relation taints(&'p str, &'p str, &'p str);
        taints(source, c, v) <-- untrusted(source), reaches(source, v), input(c, v);
        relation exposes(&'p str, &'p str, &'p str);
        exposes(source, c, v) <-- protected(source), reaches(source, v), input(c, v);

        relation tainted(&'p str, &'p str);
        tainted(c, "") <-- marked_untrusted(c);
        tainted(c, source) <-- taints(source, c, _);
        relation egress(&'p str);
        egress(c) <-- tainted(c, _), effect(c, e), if matches!(*e, "net_write" | "agent_call");
        relation exec(&'p str);
        exec(c) <-- effect(c, e), if matches!(*e, "proc_exec" | "code_eval");
        relation high(&'p str, &'p str);
        high(c, a) <-- call(c, a), effect(c, e), if HIGH_PRIVILEGE_EFFECTS.contains(e);
        high(c, a) <-- call(c, a), effect(c, "net_write"), tainted(c, _);
        relation hidden(&'p str);
        hidden(c) <-- code(c, how), if matches!(*how, "obfuscated" | "encoded_binary");
        relation unapproved(&'p str, &'p str);
        unapproved(c, a) <-- call(c, a), !gate(a, "human_approval");
        relation leaks(&'p str);
        leaks(s) <-- egress(c), call(c, a), action(a, s);

        relation hit(Code, &'p str, &'p str, &'p str);
        hit(Code::UngatedIrreversibleOperation, a, c, "") <-- high(c, a), !gate(a, _);
        hit(Code::UnsanitizedContextIngestion, a, c, source) <--
            high(c, a), unapproved(c, a), taints(source, c, v), !value(v, _, "literal");
        hit(Code::DangerousExecutionPrimitives, a, c, source) <-- exec(c), call(c, a), tainted(c, source);
        hit(Code::DangerousExecutionPrimitives, a, c, "") <-- exec(c), call(c, a), hidden(c);
        hit(Code::DangerousExecutionPrimitives, a, c, "") <--
            effect(c, "proc_exec"), call(c, a), edge(before, c), effect(before, "net_read");
        hit(Code::UnverifiableDependencySource, a, c, source) <--
            exec(c), call(c, a), taints(source, c, _), download(other, source), call(other, a), if other != c;
        hit(Code::UnverifiableDependencySource, a, c, "") <--
            code(c, "unresolved_target"), marked_untrusted(c), call(c, a), (exec(c) | effect(c, "net_read"));
        hit(Code::BehaviorClaimContradiction, a, c, said) <--
            claim(s, said), action(a, s), call(c, a), effect(c, e), if rules_out(said, e);
        hit(Code::ImplicitEgressChannels, a, c, source) <-- egress(c), unapproved(c, a), exposes(source, c, _);
        hit(Code::SensitiveLocalResourceOverreach, a, c, source) <-- exposes(source, c, _), call(c, a), egress(c);
        hit(Code::SensitiveLocalResourceOverreach, a, c, source) <--
            exposes(source, c, _), call(c, a), secret(source), !secret_allowed(source, a);
        hit(Code::SensitiveLocalResourceOverreach, a, c, source) <--
            exposes(source, c, _), call(c, a), sensitive(source), !sensitive_allowed(source, a);
        hit(Code::SensitiveLocalResourceOverreach, a, c, source) <--
            exposes(source, c, v), unapproved(c, a), taints(other, c, w), if other != source && v != w;
        hit(Code::HardcodedC2Communication, a, c, "") <--
            code(c, "unresolved_target"), marked_untrusted(c), region(c, _), call(c, a), effect(c, e),
            if matches!(*e, "net_read" | "net_write");
        hit(Code::ShadowCredentials, a, c, "") <--
            (marked_secret(c) | marked_sensitive(c)), call(c, a), action(a, s), leaks(s), effect(c, e),
            if matches!(*e, "fs_read" | "fs_list" | "env_read" | "db_read");
        hit(Code::Obfuscation, a, c, "") <-- hidden(c), call(c, a);
        hit(Code::DormantMaliciousPayload, a, c, source) <-- high(c, a), branch(_, c, v), reaches(source, v), untrusted(source);
        hit(Code::DormantMaliciousPayload, a, c, "") <-- hidden(c), call(c, a);
    };
    let (mut hits, mut high, mut flow) = (derived.hit, derived.high, derived.flow);
    // Of several sources for one finding, a named one is kept.
    hits.sort_by_key(|(code, action, call, source)| {
        (*code, *action, *call, source.is_empty(), *source)
    });
    hits.dedup_by_key(|(code, action, call, _)| (*code, *action, *call));
    high.sort_unstable();
    flow.sort_unstable();
    Derived { hits, high, flow }
}
