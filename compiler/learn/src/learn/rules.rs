//! The learnt lines for programs, files, hosts and the agent's own tools.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use skillguard_compiler::testing::TestCall;
use skillguard_format::binding::{Activity, escaped};
use skillguard_format::spelling::quoted;
use skillguard_judge::PreparedPolicy;

use super::forcing::Forcing;
use super::tools::{Tools, is_spellable};
use crate::commands::Command;
use crate::corpus::Judged;
use crate::deeds::{ACTIVITIES, DOWNLOADED, Deeds, label_of};
use crate::examples::{Shows, steps, test};
use crate::folders::{Widening, covering};

/// What was seen, and so passes.
#[derive(Default)]
pub(super) struct Rules {
    /// By program, the patterns of its commands.
    commands: BTreeMap<String, BTreeSet<String>>,
    forcing: Forcing,
    /// By the keyword of each activity that gets a rule, its hosts or the globs of its paths.
    activities: BTreeMap<&'static str, BTreeSet<String>>,
    runs_downloaded: bool,
    /// The agent's own tools that have no action.
    own_tools: BTreeSet<String>,
}

pub(super) fn except<'a>(patterns: impl IntoIterator<Item = &'a String>) -> String {
    let lines = Vec::from_iter(patterns.into_iter().map(|pattern| quoted(pattern)));
    match lines.len() {
        0 => String::new(),
        1..=3 => format!(" except {}", lines.join(", ")),
        _ => format!(" except\n{}", lines.join(",\n")),
    }
}

fn reason_for(activity: Activity) -> &'static str {
    match activity {
        Activity::Reads => "it reads outside the usual folders",
        Activity::Writes => "it changes something outside the usual folders",
        Activity::Deletes => "it deletes outside the usual folders",
        Activity::Fetches => "it contacts a new host",
        Activity::Sends => "it sends data to a new host",
        Activity::RunsDownloaded => "it runs code that was downloaded",
    }
}

impl Rules {
    /// The calls have been judged under the policy that asks about everything.
    pub fn learn(calls: &[Judged<'_>], tools: &Tools) -> Rules {
        let mut rules = Rules::default();
        let mut of_own_calls = BTreeSet::new();
        for call in calls {
            let deeds = Deeds::of(call);
            let tool = &call.traced.tool;
            if !deeds.is_shell && !tools.has_action_for(tool) && is_spellable(tool) {
                rules.own_tools.insert(escaped(tool));
            }
            for command in &deeds.commands {
                rules.add_pattern(command, command.pattern());
                rules.forcing.add(command);
            }
            rules.runs_downloaded |= deeds.runs_downloaded;
            for (keyword, pattern) in deeds.activities {
                of_own_calls.extend((!tool.contains('/')).then_some(keyword));
                rules.activities.entry(keyword).or_default().insert(pattern);
            }
        }
        for (activity, _) in ACTIVITIES {
            let keyword = activity.keyword();
            let seen = rules.activities.entry(keyword).or_default();
            // A server's paths need not be on this machine, so the clauses of its actions judge those.
            if activity.is_on_paths() && !seen.is_empty() && !of_own_calls.contains(keyword) {
                rules.activities.remove(keyword);
            } else if activity == Activity::Fetches {
                seen.extend(
                    tools
                        .hosts()
                        .filter(|host| activity.pattern(host).is_ok())
                        .cloned(),
                );
            }
        }
        rules
    }

    fn add_pattern(&mut self, command: &Command, pattern: String) -> bool {
        self.commands
            .entry(command.program.clone())
            .or_default()
            .insert(pattern)
    }

    /// Widens the rules to the calls that they have asked about. Gives whether that changed them.
    pub fn admit(&mut self, calls: &[Judged<'_>]) -> bool {
        let mut is_changed = false;
        for call in calls.iter().filter(|call| !call.outcome.is_allowed()) {
            let deeds = Deeds::of(call);
            for command in &deeds.commands {
                is_changed |= command
                    .exact
                    .clone()
                    .is_some_and(|exact| self.add_pattern(command, exact));
            }
            for (keyword, pattern) in deeds.activities {
                is_changed |= self
                    .activities
                    .get_mut(keyword)
                    .is_some_and(|seen| seen.insert(pattern));
            }
            is_changed |= self.forcing.admit(call);
        }
        is_changed
    }

    /// The patterns after `program "*"`. A bare name stands for every command of that program.
    fn command_patterns(&self) -> Vec<String> {
        let mut all = Vec::new();
        for (program, patterns) in &self.commands {
            if patterns.contains(&format!("{program} ...")) {
                all.push(program.clone());
            } else {
                all.extend(patterns.iter().cloned());
            }
        }
        all
    }

    pub fn source(&self) -> String {
        let mut text = format!(
            "/// The commands that were run.\nprogram \"*\" else confirm{}\n",
            except(&self.command_patterns())
        );
        text += &self.forcing.source();
        text += "\n// The files and the hosts that were used, by whichever program or tool.\n";
        for (activity, all) in ACTIVITIES {
            let keyword = activity.keyword();
            let Some(seen) = self.activities.get(keyword) else {
                continue;
            };
            let seen = seen.iter().map(String::as_str);
            let patterns = match activity {
                Activity::Reads => covering(seen, Widening::Far),
                Activity::Writes => covering(seen, Widening::Near),
                Activity::Deletes => covering(seen, Widening::Cautious),
                Activity::Fetches | Activity::Sends | Activity::RunsDownloaded => {
                    seen.map(str::to_owned).collect()
                }
            };
            // A call that used the whole disk leaves nothing to ask about.
            if patterns.iter().all(|pattern| pattern != "/") {
                let because = quoted(reason_for(activity));
                text += &format!(
                    "confirm {}: {keyword} \"{all}\"{}\nbecause {because}\n",
                    label_of(keyword),
                    except(&patterns)
                );
            }
        }
        if !self.runs_downloaded {
            let because = quoted(reason_for(Activity::RunsDownloaded));
            text += &format!("confirm {DOWNLOADED}: runs downloaded because {because}\n");
        }
        text + &format!(
            "\naction \"another tool\" {{\neffect agent_call\ntool \"*\"{}\nconfirm \"this tool was not used before\"\n}}\n",
            except(&self.own_tools)
        )
    }

    pub fn tests(&self, policy: &PreparedPolicy<'_>) -> String {
        let command = |line: &str, shows| steps(policy, &TestCall::Command(line.to_owned()), shows);
        let examples = self
            .commands
            .values()
            .flatten()
            .filter_map(|pattern| pattern.strip_suffix(" ..."));
        let usual = examples
            .filter(|line| line.contains(' ') && !line.contains(['*', '\\']))
            .filter_map(|line| command(line, Shows::Allowed));
        let new_tool = TestCall::Tool {
            name: "elsewhere/do_something".to_owned(),
            input: json!({}),
        };
        let writes = label_of("writes");
        let new = [
            command("some-new-program", Shows::Stopped),
            command("echo a > /elsewhere/file", Shows::StoppedBy(&writes)),
            steps(policy, &new_tool, Shows::Stopped),
        ];
        test("the usual commands pass", &String::from_iter(usual.take(5)))
            + &test(
                "what is new is asked about",
                &String::from_iter(new.into_iter().flatten()),
            )
    }
}
