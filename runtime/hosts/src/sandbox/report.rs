//! How far the kernel enforces each rule.

use std::collections::BTreeMap;

/// Why the kernel does not enforce a rule at all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WhyNot {
    NoDenial,
    AboutCalls,
    Action,
    Watched,
    OtherProject,
}

impl WhyNot {
    fn text(self) -> &'static str {
        match self {
            WhyNot::NoDenial => "the kernel can only deny",
            WhyNot::AboutCalls => "the kernel sees no command lines, requests or tools",
            WhyNot::Action => "the kernel knows no actions",
            WhyNot::Watched => "the skill is only watched",
            WhyNot::OtherProject => "the skill is for another project",
        }
    }
}

#[derive(Default)]
pub struct Report {
    /// The rules that hold in full.
    enforced: Vec<String>,
    /// Those that hold in part, each with what a program can still do.
    in_part: Vec<(String, Vec<String>)>,
    /// The others, by their skill and the reason.
    left_out: BTreeMap<(String, WhyNot), Vec<String>>,
    pub(super) notes: Vec<String>,
}

impl Report {
    pub(super) fn add(&mut self, rule: &str, gaps: Vec<String>) {
        if gaps.is_empty() {
            self.enforced.push(rule.to_owned());
        } else {
            self.in_part.push((rule.to_owned(), gaps));
        }
    }

    pub(super) fn leave_out(&mut self, skill: &str, why: WhyNot, rule: &str) {
        let rules = self.left_out.entry((skill.to_owned(), why)).or_default();
        // Rules may share a label.
        if !rules.iter().any(|other| other == rule) {
            rules.push(rule.to_owned());
        }
    }

    /// The report, as lines for a person.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.enforced.is_empty() {
            lines.push("the kernel enforces:".to_owned());
        }
        lines.extend(self.enforced.iter().map(|rule| format!("  {rule}")));
        if !self.in_part.is_empty() {
            lines.push("the kernel cannot enforce in full:".to_owned());
        }
        for (rule, gaps) in &self.in_part {
            lines.push(format!("  {rule}"));
            lines.extend(gaps.iter().map(|gap| format!("    {gap}")));
        }
        if !self.left_out.is_empty() {
            lines.push("the kernel cannot enforce:".to_owned());
        }
        for ((skill, why), rules) in &self.left_out {
            lines.push(format!("  {skill}: {}", rules.join("; ")));
            lines.push(format!("    {}", why.text()));
        }
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        lines
    }
}
