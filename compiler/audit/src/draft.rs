//! A first policy, from what the audit found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skillguard_compiler::{Files, Options, Overlay, POLICY_FILE, Severity, analyze};
use skillguard_format::binding::Binding;
use skillguard_format::spelling::{clipped, joined, name, quoted};

use crate::lift::{Lifted, Way, on_one_line};
use crate::skill::{Language, Skill};

const MAX_ACTIONS: usize = 100;
/// Programs of which most calls are harmless.
const EVERYDAY: [&str; 12] = [
    "git",
    "gh",
    "npm",
    "pnpm",
    "yarn",
    "cargo",
    "docker",
    "kubectl",
    "terraform",
    "aws",
    "gcloud",
    "vercel",
];

struct Drafted {
    name: String,
    binding: Option<Binding>,
    effects: BTreeSet<&'static str>,
    /// Those that the binding does not name.
    more_arguments: Vec<String>,
    prose: Option<String>,
}

impl Drafted {
    fn source(&self) -> String {
        let template = self
            .binding
            .as_ref()
            .and_then(|binding| binding.template().ok())
            .unwrap_or_default();
        let filled = template.arguments().into_iter().map(|(own, optional)| {
            format!("{}{}: string", name(own), if optional { "?" } else { "" })
        });
        let others = self
            .more_arguments
            .iter()
            .filter(|own| template.arguments().iter().all(|(filled, _)| filled != own));
        let fields: Vec<_> = filled
            .chain(others.map(|own| format!("{}?: any", name(own))))
            .collect();
        let args = (!fields.is_empty()).then(|| format!("args {{ {}, ... }}", fields.join(", ")));
        let gate = match &self.prose {
            Some(sentence) => format!("confirm {}", quoted(sentence)),
            None if self.effects.contains("physical") => {
                "confirm \"nothing here shows yet that it is safe\"".to_owned()
            }
            None => "use operator_lease(30m) else confirm".to_owned(),
        };
        let lines = [
            Some(format!("effect {}", joined(&self.effects, ", "))),
            args,
            self.binding.as_ref().map(Binding::to_string),
            Some(gate),
        ];
        format!(
            "action {} {{\n{}\n}}\n\n",
            quoted(&self.name),
            joined(lines.into_iter().flatten(), "\n")
        )
    }
}

fn actions(skill: &Skill, lifted: &Lifted) -> Vec<Drafted> {
    let mut actions: Vec<Drafted> = Vec::new();
    let sentence = |at| {
        clipped(
            on_one_line(skill.sources.text(at)).replace(['*', '`'], ""),
            200,
        )
    };
    for site in lifted
        .sites
        .iter()
        .filter(|site| site.is_high() || site.approval.is_some())
    {
        let (binding, more_arguments) = match &site.way {
            Way::Command {
                binding,
                parameters,
                ..
            } => (binding.clone(), parameters.clone()),
            Way::Tool(name) => (Binding::Tool { name: name.clone() }, Vec::new()),
            Way::Script(path) => (
                Binding::Script {
                    path: path.clone(),
                    template: lifted.templates.get(path).cloned(),
                },
                Vec::new(),
            ),
        };
        let prose = site.approval.map(sentence);
        match actions
            .iter_mut()
            .find(|known| known.binding.as_ref() == Some(&binding))
        {
            Some(known) => {
                (_, known.prose) = (
                    known.effects.insert(site.effect),
                    known.prose.take().or(prose),
                )
            }
            None => actions.push(Drafted {
                name: site.action.clone(),
                binding: Some(binding),
                effects: [site.effect].into(),
                more_arguments,
                prose,
            }),
        }
    }
    if actions.is_empty() {
        let scripts = skill.files.iter().filter(|(_, path, language)| {
            *language != Language::Markdown
                && path.starts_with("scripts/")
                && path.matches('/').count() == 1
        });
        let plain = |name: &str, binding| Drafted {
            name: name.to_owned(),
            binding,
            effects: ["proc_exec"].into(),
            more_arguments: Vec::new(),
            prose: None,
        };
        actions.extend(scripts.map(|(file, path, _)| {
            let binding = Binding::Script {
                path: path.clone(),
                template: lifted.templates.get(path).cloned(),
            };
            let prose = lifted.approval_of_script(skill, *file, path).map(sentence);
            Drafted {
                prose,
                ..plain(&path["scripts/".len()..], Some(binding))
            }
        }));
        actions.extend(actions.is_empty().then(|| plain("run", None)));
    }
    actions
}

fn tests(action: &Drafted) -> String {
    let template = action
        .binding
        .as_ref()
        .and_then(|binding| binding.template().ok())
        .unwrap_or_default();
    let required = template
        .arguments()
        .into_iter()
        .filter(|(_, optional)| !optional)
        .map(|(own, _)| format!("set args[{}] = \"x\"\n", quoted(own)));
    let (args, own) = (required.collect::<String>(), quoted(&action.name));
    let leased = format!(
        "test \"a fresh lease is enough\" {{\nset state.lease = {{ issuer: \"operator\", grantee: \"agent\", scope: [{own}] }}\n\
        set state.lease.issued_at = 5m ago\nset state.lease.expires_at = 25m ahead\n{args}send {own} as \"agent\"\nexpect allow\n}}\n"
    );
    let has_lease = action.prose.is_none() && !action.effects.contains("physical");
    format!(
        "test \"a person is asked\" {{\n{args}send {own}\nexpect confirm\n}}\n\n{}",
        if has_lease { &leased } else { "" }
    )
}

pub(crate) fn policy(skill: &Skill, lifted: &Lifted, files: &dyn Files) -> String {
    let path = skill.folder.join(POLICY_FILE);
    let builds = |text: &str| {
        let texts = BTreeMap::<PathBuf, _>::from([(
            skillguard_compiler::normalize(&path),
            text.to_owned(),
        )]);
        analyze(
            &path,
            &Overlay {
                texts: &texts,
                below: files,
            },
            &Options::default(),
        )
        .is_ok_and(|found| found.count(Severity::Error) + found.count(Severity::Warning) == 0)
    };
    let head = format!(
        "skill {}\n\n// A draft from `skillc audit`. Anything without an action here is denied. Check each effect and\n\
        // binding, give the arguments their types, and add the `require` clauses that say when it is safe.\n",
        quoted(if skill.name.is_empty() {
            "my-skill"
        } else {
            &skill.name
        })
    );
    let (mut text, mut kept, mut programs) = (head, Vec::new(), BTreeSet::new());
    for action in actions(skill, lifted) {
        // A name from the skill may not be one here, and two bindings may tie.
        let longer = skillguard_grammar::escape_misleading(&(text.clone() + &action.source()));
        if kept.len() < MAX_ACTIONS && builds(&longer) {
            let program = if let Some(Binding::Command { template }) = &action.binding {
                template.split(' ').next()
            } else {
                None
            };
            programs.extend(EVERYDAY.into_iter().filter(|own| Some(*own) == program));
            text = longer;
            kept.push(action);
        } else {
            text += &skillguard_grammar::escape_misleading(&format!(
                "// Still to be written: {}\n\n",
                quoted(&action.name)
            ));
        }
    }
    text.extend(
        programs
            .into_iter()
            .map(|program| format!("program \"{program}\" else pass\n\n")),
    );
    text.extend(
        kept.first()
            .map(|first| skillguard_grammar::escape_misleading(&tests(first))),
    );
    skillguard_grammar::format(&text).unwrap_or(text)
}
