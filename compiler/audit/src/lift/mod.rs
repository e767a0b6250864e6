//! The built-in lifter: from a skill's files to the calls that matter, and from those to facts.
//!
//! It knows programs and library functions by name. What it does not know is no call, so it is quiet
//! and never complete.

mod code;
mod commands;
mod library;
mod markdown;
mod prose;
mod shell;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use skillguard_compiler::{FileId, HIGH_PRIVILEGE_EFFECTS, Location};
use skillguard_format::binding::Binding;
use skillguard_format::spelling::clipped;
use skillguard_judge::shell::{Script, Surroundings, tidy};

pub(crate) use self::prose::on_one_line;
use crate::coverage::Coverage;
use crate::facts::Program;
use crate::skill::{Language, Skill, span_of};

const MAX_SITES: usize = 2000;

/// The places that were passed over, each with why.
type Unread = Vec<(Location, String)>;

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Argument,
    Download(Location),
    /// A variable of the environment, by name.
    Secret(String),
    /// A file of keys, or the whole environment.
    Credentials(Location),
    Decoded,
    Temporary,
}

pub(crate) type Origins = BTreeSet<Origin>;

/// How an agent makes the call.
#[derive(Clone)]
pub(crate) enum Way {
    Script(String),
    Command {
        script: Rc<Script>,
        position: usize,
        binding: Binding,
        parameters: Vec<String>,
    },
    Tool(String),
}

#[derive(Clone)]
pub(crate) struct Site {
    pub at: Location,
    pub action: String,
    pub call: String,
    /// As a sentence names it.
    pub what: String,
    pub effect: &'static str,
    pub inputs: Origins,
    /// It talks to a bare address or a drop site.
    pub has_odd_target: bool,
    pub way: Way,
    /// The sentence that asks for approval of it.
    pub approval: Option<Location>,
}

impl Site {
    fn new(at: Location, what: &str, effect: &'static str, inputs: Origins, way: Way) -> Site {
        let what = format!("`{}`", clipped(what.replace('\0', "…"), 100));
        Site {
            at,
            action: String::new(),
            call: String::new(),
            what,
            effect,
            inputs,
            has_odd_target: false,
            way,
            approval: None,
        }
    }

    fn carries_secret(&self) -> bool {
        self.effect == "net_write"
            && self
                .inputs
                .iter()
                .any(|origin| matches!(origin, Origin::Secret(_) | Origin::Credentials(_)))
    }

    fn is_marked_untrusted(&self) -> bool {
        self.has_odd_target || self.carries_secret()
    }

    pub fn is_high(&self) -> bool {
        let is_tainted = self.is_marked_untrusted()
            || self
                .inputs
                .iter()
                .any(|origin| matches!(origin, Origin::Argument | Origin::Download(_)));
        HIGH_PRIVILEGE_EFFECTS.contains(&self.effect) || (self.effect == "net_write" && is_tainted)
    }

    pub fn changes_the_world(&self) -> bool {
        HIGH_PRIVILEGE_EFFECTS.contains(&self.effect) || self.effect == "net_write"
    }
}

pub(crate) struct Lifted {
    pub sites: Vec<Site>,
    /// By script: a binding's template for the arguments that it reads.
    pub templates: HashMap<String, String>,
    approvals: Vec<(FileId, markdown::Approval)>,
    /// Every call's place and words, the downloads and reads that feed the sites included.
    calls: HashMap<String, (Location, String)>,
}

/// The skill's folder stands at the same place for every skill.
pub(crate) fn surroundings() -> Surroundings<'static> {
    Surroundings {
        cwd: Some("/skill".into()),
        variables: Default::default(),
        real_path: &|path| Some(tidy(path)),
    }
}

impl Skill {
    fn mentions(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.files.iter().any(|(id, _, language)| {
            *language == Language::Markdown && self.sources[*id].text.contains(name)
        })
    }

    pub(crate) fn is_run_directly(&self, path: &str) -> bool {
        let text = self
            .files
            .iter()
            .find(|(_, own, _)| own == path)
            .map_or("", |(id, ..)| &self.sources[*id].text);
        self.mentions(path) || text.contains("__main__") || text.starts_with("#!")
    }

    /// Samples and tests are there to be read or copied, unless SKILL.md itself names them.
    fn is_sample(&self, path: &str) -> bool {
        let is_sample_folder = |part: &str| {
            "assets templates examples tests test evals fixtures"
                .split(' ')
                .any(|own| own == part)
        };
        path.split('/').any(is_sample_folder) && !self.sources[FileId::MAIN].text.contains(path)
    }
}

fn call_name(skill: &Skill, at: Location) -> String {
    let path = skill
        .files
        .iter()
        .find(|(id, ..)| *id == at.file)
        .map_or("", |(_, path, _)| path);
    let (line, column) = skill.sources[at.file].position(at.span.start);
    format!("{path}:{line}:{column}")
}

impl Lifted {
    pub fn of(skill: &mut Skill) -> Lifted {
        let (mut sites, mut templates, mut approvals) = (Vec::new(), HashMap::new(), Vec::new());
        let mut unread = Vec::new();
        for (id, path, language) in skill
            .files
            .iter()
            .filter(|(_, path, _)| !skill.is_sample(path))
        {
            let file = &skill.sources[*id];
            let (found, template) = match language {
                Language::Markdown => {
                    let page = markdown::read(&file.text, path);
                    approvals.extend(page.approvals.into_iter().map(|approval| (*id, approval)));
                    (
                        page.blocks
                            .iter()
                            .flat_map(|block| shell::of_block(block, *id, file, &mut unread))
                            .collect(),
                        None,
                    )
                }
                Language::Shell => shell::of_script(path, *id, file, &mut unread),
                Language::Python | Language::JavaScript => {
                    code::lift(path, *language, *id, &file.text, &mut unread)
                }
            };
            sites.extend(found);
            templates.extend(template.map(|template| (path.clone(), template)));
        }
        unread.into_iter().for_each(|(at, why)| skill.note(at, why));
        sites.extend(tool_sites(skill));
        // A manual shows one command many times.
        let mut seen = HashSet::new();
        sites.retain(|site| {
            seen.insert((
                matches!(site.way, Way::Script(_)).then_some(site.at),
                site.what.clone(),
                site.effect,
                site.is_high(),
            ))
        });
        if sites.len() > MAX_SITES {
            sites.truncate(MAX_SITES);
            skill.note(
                Location::default(),
                format!("all but the first {MAX_SITES} calls are passed over"),
            );
        }
        let mut calls = HashMap::new();
        for site in &mut sites {
            site.action = match &site.way {
                Way::Script(name) | Way::Tool(name) => name.clone(),
                Way::Command { .. } => site.what.trim_matches('`').to_owned(),
            };
            site.call = call_name(skill, site.at);
            site.call += &(1..)
                .map(|n| {
                    if n == 1 {
                        String::new()
                    } else {
                        format!("/{n}")
                    }
                })
                .find(|mark| !calls.contains_key(&format!("{}{mark}", site.call)))
                .unwrap_or_default();
            site.approval = site
                .changes_the_world()
                .then(|| prose::approval_of(site, &approvals, skill))
                .flatten();
            calls.insert(site.call.clone(), (site.at, site.what.clone()));
            for origin in &site.inputs {
                let (Origin::Download(at) | Origin::Credentials(at)) = origin else {
                    continue;
                };
                let words = clipped(
                    skill
                        .sources
                        .text(*at)
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" "),
                    60,
                );
                calls.insert(feeder(site, origin, skill), (*at, format!("`{words}`")));
            }
        }
        Lifted {
            sites,
            templates,
            approvals,
            calls,
        }
    }

    /// The sentence that asks for approval of a script, whatever that does.
    pub fn approval_of_script(&self, skill: &Skill, file: FileId, path: &str) -> Option<Location> {
        let at = Location {
            file,
            ..Location::default()
        };
        let site = Site::new(
            at,
            path,
            "proc_exec",
            Origins::new(),
            Way::Script(path.to_owned()),
        );
        prose::approval_of(&site, &self.approvals, skill)
    }

    pub fn describe(&self, call: &str) -> (Location, String) {
        self.calls.get(call).cloned().unwrap_or_default()
    }

    pub fn program(&self, skill: &Skill, coverage: &Coverage<'_>) -> Program {
        let (mut program, mut stated) = (Program::default(), HashSet::new());
        let mut state = |name: &'static str, args: &[&str]| {
            if stated.insert((
                name,
                args.iter().map(|arg| (*arg).to_owned()).collect::<Vec<_>>(),
            )) {
                program.add(name, args);
            }
        };
        state("skill", &[&skill.name]);
        prose::claims(&skill.description)
            .into_iter()
            .for_each(|claim| state("skill_doc_claim", &[&skill.name, claim]));
        for (position, site) in self.sites.iter().enumerate() {
            let (action, call) = (site.action.as_str(), site.call.as_str());
            state("action", &[action, &skill.name]);
            state("action_trigger", &[action, "llm"]);
            coverage
                .gates(position)
                .into_iter()
                .for_each(|gate| state("action_gate", &[action, gate]));
            state("call", &[call, action]);
            state(
                "call_evidence_text",
                &[
                    call,
                    action,
                    skill.sources.text(site.at).lines().next().unwrap_or(""),
                ],
            );
            state("call_effect", &[call, site.effect]);
            if site.is_marked_untrusted() {
                state("call_region_untrusted", &[call]);
            }
            if site.has_odd_target {
                let address = format!("{action}#its address");
                state("value", &[&address, action, "literal"]);
                state("call_region", &[call, &address]);
                state("call_code", &[call, "unresolved_target"]);
            }
            let runs_code = matches!(site.effect, "proc_exec" | "code_eval");
            for origin in &site.inputs {
                let (value, kind) = match origin {
                    Origin::Argument => (format!("{action}#an argument"), "param"),
                    Origin::Secret(name) => (format!("{action}#the secret `{name}`"), "secret"),
                    Origin::Download(_) | Origin::Credentials(_) => {
                        (format!("{}#result", feeder(site, origin, skill)), "derived")
                    }
                    Origin::Decoded if runs_code => {
                        state("call_code", &[call, "obfuscated"]);
                        continue;
                    }
                    Origin::Decoded | Origin::Temporary => continue,
                };
                state("value", &[&value, action, kind]);
                state("call_input", &[call, &value]);
                let (effect, mark) = match origin {
                    Origin::Download(_) => ("net_read", "call_region_untrusted"),
                    Origin::Credentials(_) => ("fs_read", "call_region_secret"),
                    _ => ("", ""),
                };
                if matches!(origin, Origin::Secret(_) | Origin::Credentials(_)) {
                    state("value_secret_allowed_action", &[&value, action]);
                }
                if let Some(source) = value.strip_suffix("#result") {
                    state("call", &[source, action]);
                    state("call_effect", &[source, effect]);
                    state("call_output", &[source, &value]);
                    state(mark, &[source]);
                }
            }
        }
        program
    }
}

/// The call that gives a site one of its inputs.
fn feeder(site: &Site, origin: &Origin, skill: &Skill) -> String {
    let (kind, at) = match origin {
        Origin::Download(at) => ("download", *at),
        Origin::Credentials(at) => ("credentials", *at),
        _ => ("", site.at),
    };
    format!("{kind} at {} for {}", call_name(skill, at), site.action)
}

/// The MCP tools that the skill asks to use without a prompt.
fn tool_sites(skill: &Skill) -> impl Iterator<Item = Site> {
    skill.allowed_tools.iter().filter_map(|listed| {
        let (server, tool) = listed.strip_prefix("mcp__")?.split_once("__")?;
        let at =
            FileId::MAIN.at(span_of(&skill.sources[FileId::MAIN].text, listed).unwrap_or_default());
        let effect = commands::effect_of_words(&tool.split(['_', '-']).collect::<Vec<_>>())?;
        Some(Site::new(
            at,
            tool,
            effect,
            Origins::new(),
            Way::Tool(format!("{server}/{tool}")),
        ))
    })
}
