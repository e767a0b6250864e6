//! Whether facts make a program that the detectors can be trusted on.

use std::collections::{HashMap, HashSet};

use skillguard_compiler::{EFFECTS, FileId, Location};

use crate::facts::{self, Fact, Program};

/// Flow is closed over pairs of values, so its cost grows faster than the program.
const MAX_FACTS: usize = 20_000;
const MAX_VIOLATIONS: usize = 50;

/// Each fact's arguments. One that starts with `+` declares its name.
pub(crate) const SIGNATURES: [(&str, &str); 22] = [
    ("skill", "+skill"),
    ("skill_doc_claim", "skill claim"),
    ("action", "+action skill"),
    ("action_trigger", "action trigger"),
    ("action_gate", "action gate"),
    ("action_param", "action name value"),
    ("call", "+call action"),
    ("call_effect", "call effect"),
    ("call_code", "call code"),
    ("call_action", "call action"),
    ("call_action_arg", "call value value"),
    ("call_unconditional", "call call"),
    ("call_conditional", "call call value"),
    ("call_region", "call value"),
    ("call_input", "call value"),
    ("call_output", "call value"),
    ("call_region_untrusted", "call"),
    ("call_region_sensitive", "call"),
    ("call_region_secret", "call"),
    ("value", "+value action kind"),
    ("value_sensitive_allowed_action", "value action"),
    ("value_secret_allowed_action", "value action"),
];

pub(crate) const EVIDENCE: &str = "_evidence_text";

/// The words that an argument of this sort may be, if they are a fixed list.
pub(crate) fn words(sort: &str) -> Option<Vec<&'static str>> {
    let words = match sort {
        "effect" => return Some([&EFFECTS[..], &["action_call"]].concat()),
        "trigger" => "llm external on_import on_install",
        "gate" => "human_approval confirmation_prompt allowlist budget_limit credential_bound",
        "claim" => "read_only local_only no_network no_fs_write credential_bound",
        "kind" => "literal local derived param untrusted secret sensitive_local",
        "code" => "shell script inline_code obfuscated encoded_binary unresolved_target",
        _ => return None,
    };
    Some(words.split(' ').collect())
}

fn sorts(fact: &Fact) -> Result<Vec<&'static str>, String> {
    let name = fact.name.strip_suffix(EVIDENCE).unwrap_or(&fact.name);
    let (_, sorts) = SIGNATURES
        .iter()
        .find(|(own, _)| *own == name)
        .ok_or_else(|| format!("there is no fact `{}`", fact.name))?;
    let mut sorts: Vec<_> = sorts.split(' ').collect();
    if name != fact.name {
        // It repeats the fact, or only the name that the fact declares.
        sorts.truncate(if sorts[0].starts_with('+') {
            fact.args.len().saturating_sub(1).max(1)
        } else {
            sorts.len()
        });
        sorts = sorts
            .into_iter()
            .map(|sort| sort.trim_start_matches('+'))
            .chain(["quotation"])
            .collect();
    }
    match sorts.len() == fact.args.len() {
        true => Ok(sorts),
        false => Err(format!(
            "write it as `{}({})`",
            fact.name,
            sorts.join(", ").replace('+', "")
        )),
    }
}

/// The well-formed facts of a text, and what is wrong with it.
pub(crate) fn read(text: &str, file: FileId) -> (Program, Vec<(Location, String)>) {
    let ((facts, broken), mut program) = (facts::parse(text, file), Program::default());
    let mut violations: Vec<_> = broken
        .into_iter()
        .map(|at| {
            (
                at,
                "this is not a fact; write one as `name(\"a\", \"b\").`".to_owned(),
            )
        })
        .collect();
    if let Some(fact) = facts.get(MAX_FACTS) {
        return (
            program,
            vec![(
                fact.at,
                format!("a program may have at most {MAX_FACTS} facts"),
            )],
        );
    }
    for fact in facts {
        match sorts(&fact) {
            Ok(_) => program.push(fact),
            Err(why) => violations.push((fact.at, why)),
        }
    }
    if program.all("skill").next().is_none() {
        violations.push((
            file.at(Default::default()),
            "no skill is declared; start with `skill(\"name\").`".to_owned(),
        ));
    }
    violations.extend(references(&program).into_iter().chain(structure(&program)));
    violations.truncate(MAX_VIOLATIONS);
    (program, violations)
}

fn references(program: &Program) -> Vec<(Location, String)> {
    let arguments = || {
        program.facts.iter().flat_map(|fact| {
            sorts(fact)
                .unwrap_or_default()
                .into_iter()
                .zip(&fact.args)
                .map(move |(sort, arg)| (fact.at, sort, arg.as_str()))
        })
    };
    let declared: HashSet<_> = arguments()
        .filter_map(|(_, sort, arg)| Some((sort.strip_prefix('+')?, arg)))
        .collect();
    let violations = arguments().filter_map(|(at, sort, arg)| match words(sort) {
        Some(words) => (!words.contains(&arg)).then(|| {
            (
                at,
                format!("`{arg}` is no {sort}; use one of {}", words.join(", ")),
            )
        }),
        None if ["skill", "action", "call", "value"].contains(&sort)
            && !declared.contains(&(sort, arg)) =>
        {
            Some((
                at,
                format!("the {sort} `{arg}` is not declared; add a `{sort}` fact"),
            ))
        }
        None => None,
    });
    violations.collect()
}

fn structure(program: &Program) -> Vec<(Location, String)> {
    let owner: HashMap<_, _> = program
        .rows("call")
        .map(|[call, action]| (call, action))
        .collect();
    let edges: Vec<_> = program
        .all("call_unconditional")
        .chain(program.all("call_conditional"))
        .collect();
    let (mut violations, mut next) = (Vec::new(), HashMap::<&str, Vec<&str>>::new());
    for edge in &edges {
        let [from, to] = [0, 1].map(|at| edge.args[at].as_str());
        next.entry(from).or_default().push(to);
        if owner
            .get(from)
            .zip(owner.get(to))
            .is_some_and(|(left, right)| left != right)
        {
            violations.push((
                edge.at,
                format!(
                    "`{from}` and `{to}` are in different actions; join actions with `call_action`"
                ),
            ));
        }
    }
    let entered: HashSet<_> = edges.iter().map(|edge| edge.args[1].as_str()).collect();
    let (mut frontier, mut reached): (Vec<_>, _) = (
        owner
            .keys()
            .copied()
            .filter(|call| !entered.contains(call))
            .collect(),
        HashSet::new(),
    );
    while let Some(call) = frontier.pop() {
        frontier.extend(
            next.get(call)
                .filter(|_| !reached.contains(call))
                .into_iter()
                .flatten(),
        );
        reached.insert(call);
    }
    let unreached = program
        .all("call")
        .filter(|fact| !reached.contains(fact.args[0].as_str()));
    violations.extend(unreached.map(|fact| {
        (
            fact.at,
            format!("no first call leads to `{}`", fact.args[0]),
        )
    }));
    for (kind, permit) in [
        ("secret", "value_secret_allowed_action"),
        ("sensitive_local", "value_sensitive_allowed_action"),
    ] {
        let allowed: HashSet<_> = program.rows(permit).map(|[value, _]| value).collect();
        let bare = program
            .all("value")
            .filter(|fact| fact.args[2] == kind && !allowed.contains(fact.args[0].as_str()));
        violations.extend(bare.map(|fact| {
            (
                fact.at,
                format!(
                    "`{}` is of kind {kind}, and needs a `{permit}`",
                    fact.args[0]
                ),
            )
        }));
    }
    violations
}
