//! States the calls that were lifted, and the protections that the policy gives them, as facts.

use std::collections::{HashMap, HashSet};

use skillguard_compiler::{Effect, Location};
use skillguard_format::spelling::{clipped, joined};

use crate::facts::{CodeKind, Fact, Predicate, Program, Trigger, ValueKind, value_id};
use crate::finding::Description;
use crate::lift::{Call, Taint};
use crate::manual::prose::claims;
use crate::protection::{ProtectedCall, Protections};
use crate::skill::Skill;

/// A finding quotes at most this many characters of the code that a value comes from.
const MAX_QUOTED_CHARS: usize = 60;

/// The facts about one skill.
#[derive(Default)]
pub(crate) struct Translation {
    pub program: Program,
    /// By the id of each call in the program.
    descriptions: HashMap<String, Description>,
}

impl Translation {
    pub fn describe(&self, call: &str) -> Description {
        self.descriptions.get(call).cloned().unwrap_or_default()
    }
}

pub(crate) fn to_facts(skill: &Skill, protections: &Protections<'_>) -> Translation {
    let mut translator = Translator {
        skill,
        stated: HashSet::new(),
        translation: Translation::default(),
    };
    translator.state(Predicate::Skill, &[&skill.name]);
    for claim in claims(&skill.description) {
        translator.state(Predicate::SkillDocClaim, &[&skill.name, claim.into()]);
    }
    for protected in &protections.calls {
        translator.action(protected);
        translator.call(protected.call);
    }
    translator.translation
}

struct Translator<'a> {
    skill: &'a Skill,
    /// The facts so far. Calls share actions and values, and each fact is stated once.
    stated: HashSet<Fact>,
    translation: Translation,
}

/// A download, or a read of credentials, whose result goes into a lifted call.
struct Feeder {
    at: Location,
    /// The first word of its id.
    noun: &'static str,
    effect: Effect,
    /// The fact that says why its result matters.
    mark: Predicate,
}

impl Translator<'_> {
    fn state(&mut self, predicate: Predicate, arguments: &[&str]) {
        self.add(Fact::new(predicate, arguments));
    }

    fn add(&mut self, fact: Fact) {
        if self.stated.insert(fact.clone()) {
            self.translation.program.push(fact);
        }
    }

    fn action(&mut self, protected: &ProtectedCall<'_>) {
        let action = &protected.call.action;
        self.state(Predicate::Action, &[action, &self.skill.name]);
        self.state(Predicate::ActionTrigger, &[action, Trigger::Llm.into()]);
        for protection in protected.protections() {
            self.state(Predicate::ActionGate, &[action, protection.into()]);
        }
    }

    fn call(&mut self, call: &Call) {
        let Call {
            id, action, site, ..
        } = call;
        let descriptions = &mut self.translation.descriptions;
        descriptions.insert(id.clone(), site.description());
        let source = self.skill.sources.text(site.at);
        let first_line = source.lines().next().unwrap_or("");
        self.state(Predicate::Call, &[id, action]);
        self.add(Fact::evidence(Predicate::Call, &[id, action, first_line]));
        self.state(Predicate::CallEffect, &[id, site.effect.name()]);
        if site.has_untrusted_peer() {
            self.state(Predicate::CallRegionUntrusted, &[id]);
        }
        if site.has_suspect_host() {
            let address = value_id(action, "its address");
            let kind = ValueKind::Literal.into();
            self.state(Predicate::Value, &[&address, action, kind]);
            self.state(Predicate::CallRegion, &[id, &address]);
        }
        if site.has_suspect_host() || site.is_unpinned {
            self.state(
                Predicate::CallCode,
                &[id, CodeKind::UnresolvedTarget.into()],
            );
        }
        // The method counts any request with a value from outside as high privilege. That would be
        // nearly every request, so such values are stated only for a call that is dangerous by itself.
        let is_stated = |taint: &&Taint| site.is_high_privilege() || !taint.is_untrusted();
        for taint in site.taints.iter().filter(is_stated) {
            self.taint(call, taint);
        }
    }

    fn taint(&mut self, call: &Call, taint: &Taint) {
        match taint {
            Taint::Argument => {
                let value = value_id(&call.action, "an argument");
                self.input(call, &value, ValueKind::Param);
            }
            Taint::Secret(name) => {
                let value = value_id(&call.action, &format!("the secret `{name}`"));
                self.input(call, &value, ValueKind::Secret);
                self.state(Predicate::ValueSecretAllowedAction, &[&value, &call.action]);
            }
            Taint::Download(at) => {
                let feeder = Feeder {
                    at: *at,
                    noun: "download",
                    effect: Effect::NetRead,
                    mark: Predicate::CallRegionUntrusted,
                };
                self.feeder(call, &feeder);
            }
            Taint::Credentials(at) => {
                let feeder = Feeder {
                    at: *at,
                    noun: "credentials",
                    effect: Effect::FsRead,
                    mark: Predicate::CallRegionSecret,
                };
                self.feeder(call, &feeder);
            }
            Taint::Decoded => {
                if matches!(call.site.effect, Effect::ProcExec | Effect::CodeEval) {
                    self.state(
                        Predicate::CallCode,
                        &[&call.id, CodeKind::Obfuscated.into()],
                    );
                }
            }
            Taint::Temporary => {}
        }
    }

    /// Declares a value that goes into the call.
    fn input(&mut self, call: &Call, value: &str, kind: ValueKind) {
        self.state(Predicate::Value, &[value, &call.action, kind.into()]);
        self.state(Predicate::CallInput, &[&call.id, value]);
    }

    /// States the feeder as one more call of the same action.
    fn feeder(&mut self, call: &Call, feeder: &Feeder) {
        let action = &call.action;
        let place = self.skill.place_name(feeder.at);
        let id = format!("{} at {place} for {action}", feeder.noun);
        let result = value_id(&id, "result");
        self.input(call, &result, ValueKind::Derived);
        if feeder.mark == Predicate::CallRegionSecret {
            self.state(Predicate::ValueSecretAllowedAction, &[&result, action]);
        }
        self.state(Predicate::Call, &[&id, action]);
        self.state(Predicate::CallEffect, &[&id, feeder.effect.name()]);
        self.state(Predicate::CallOutput, &[&id, &result]);
        self.state(feeder.mark, &[&id]);

        let words = self.skill.sources.text(feeder.at).split_whitespace();
        let description = Description {
            at: feeder.at,
            phrase: format!("`{}`", clipped(joined(words, " "), MAX_QUOTED_CHARS)),
            does: None,
        };
        self.translation.descriptions.insert(id, description);
    }
}
