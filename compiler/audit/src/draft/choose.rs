//! Decides which actions a draft has.

use skillguard_compiler::{Effect, Location};
use skillguard_format::binding::{Binding, escaped};
use skillguard_format::spelling::clipped;

use super::action::DraftAction;
use crate::lift::{Call, Invocation, Lifted, on_one_line};
use crate::skill::{Language, Skill};

/// A `confirm` quotes at most this many characters of the skill's sentence.
const MAX_SENTENCE_CHARS: usize = 200;

/// The actions for the calls that need one. A skill with no such call gets one for each script, and
/// a skill with no script gets one to fill in.
pub(super) fn actions(skill: &Skill, lifted: &Lifted) -> Vec<DraftAction> {
    let for_calls = actions_for_calls(skill, lifted);
    if !for_calls.is_empty() {
        return for_calls;
    }
    let for_scripts = actions_for_scripts(skill, lifted);
    if !for_scripts.is_empty() {
        return for_scripts;
    }
    vec![DraftAction {
        name: "run".to_owned(),
        binding: None,
        effects: [Effect::ProcExec].into(),
        parameters: Vec::new(),
        approval: None,
    }]
}

/// Calls that have the same binding share an action.
fn actions_for_calls(skill: &Skill, lifted: &Lifted) -> Vec<DraftAction> {
    let mut actions: Vec<DraftAction> = Vec::new();
    for call in &lifted.calls {
        if !call.site.is_high_privilege() && call.approval.is_none() {
            continue;
        }
        let new = action_for_call(call, skill, lifted);
        match actions.iter_mut().find(|old| old.binding == new.binding) {
            Some(old) => {
                old.effects.extend(new.effects);
                if old.approval.is_none() {
                    old.approval = new.approval;
                }
            }
            None => actions.push(new),
        }
    }
    actions
}

fn action_for_call(call: &Call, skill: &Skill, lifted: &Lifted) -> DraftAction {
    let mut parameters = Vec::new();
    let binding = match &call.site.invocation {
        Invocation::Script(path) => script_binding(path, lifted),
        Invocation::Tool(name) => Binding::Tool {
            name: escaped(name),
            except: Vec::new(),
        },
        Invocation::Command(command) => {
            parameters.clone_from(&command.parameters);
            command.binding.clone()
        }
    };
    DraftAction {
        name: call.action.clone(),
        binding: Some(binding),
        effects: [call.site.effect].into(),
        parameters,
        approval: call.approval.map(|at| plain_sentence(skill, at)),
    }
}

/// One action for each script that lies directly in `scripts/`.
fn actions_for_scripts(skill: &Skill, lifted: &Lifted) -> Vec<DraftAction> {
    let mut actions = Vec::new();
    for file in &skill.files {
        if let Some(name) = file.path.strip_prefix("scripts/")
            && !name.contains('/')
            && file.language != Language::Markdown
        {
            let approval = lifted.approval_of_script(skill, file);
            actions.push(DraftAction {
                name: name.to_owned(),
                binding: Some(script_binding(&file.path, lifted)),
                effects: [Effect::ProcExec].into(),
                parameters: Vec::new(),
                approval: approval.map(|at| plain_sentence(skill, at)),
            });
        }
    }
    actions
}

fn script_binding(path: &str, lifted: &Lifted) -> Binding {
    Binding::Script {
        except: Vec::new(),
        path: path.to_owned(),
        template: lifted.templates.get(path).cloned(),
    }
}

/// The sentence at `at`, on one line and without Markdown's marks.
fn plain_sentence(skill: &Skill, at: Location) -> String {
    let sentence = on_one_line(skill.sources.text(at)).replace(['*', '`'], "");
    clipped(sentence, MAX_SENTENCE_CHARS)
}
