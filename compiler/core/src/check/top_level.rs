//! Checks the items of a policy, in the order that they depend on each other.

use serde_json::Value;
use skillguard_grammar::ast::{Item, Name, Span, Spanned};

use super::Checker;
use super::constant::Definition;
use super::names::SharedBlock;
use crate::built_in::BuiltIn;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::{FileId, POLICY_FILE};
use crate::index::SymbolKind;
use crate::schema::Type;

/// The items of all the policy's files, with imported files first.
type Items<'a> = [(FileId, &'a Spanned<Item>)];

fn has_item(items: &Items<'_>, is_wanted: fn(&Item) -> bool) -> bool {
    items.iter().any(|(_, item)| is_wanted(&item.node))
}

impl<'a> Checker<'a, '_> {
    /// Each pass sees all that the earlier ones defined, so the order in the source is free.
    pub(super) fn items(&mut self, items: &Items<'a>, params: &[(String, String)]) {
        self.check_skill_line(items);
        // A missing `skill` line changes no rule's meaning, and a syntax error inside a block
        // spoils only that block. So these errors do not hold back the proofs of other rules.
        let tolerated_errors = self.syntax_errors() + usize::from(self.lacks_skill_line(items));

        for (file, item) in items {
            self.define(*file, &item.node);
        }
        self.set_params(params);
        for (file, item) in items {
            if let Item::Hole {
                name,
                answers,
                question,
            } = &item.node
            {
                self.hole(*file, name, answers, question);
            }
        }
        for (file, item) in items {
            self.declarations(*file, &item.node);
            if let Item::Phases { by: Some(by), .. } = &item.node {
                self.phases_by(*file, by);
            }
        }
        let has_broken_item = has_item(items, |item| *item == Item::Error);
        self.out.top_level_compiled = self.errors() == tolerated_errors && !has_broken_item;

        self.note_rule_labels();
        for (file, item) in items {
            if let Item::Action { name, loops, body } = &item.node {
                self.actions(*file, item.span, name, loops, body);
            } else if let Item::Event {
                message,
                task_states,
                body,
            } = &item.node
            {
                self.events(*file, message, task_states.as_ref(), body);
            } else if let Item::ShortRule(rule) = &item.node {
                self.short_rule(file.at(item.span), rule);
            }
        }
        for (file, item) in items {
            if let Item::Test { name, body } = &item.node {
                self.test(*file, name, body);
            } else if let Item::Assertion { name, body } = &item.node {
                self.assertion(file.at(item.span), name, body);
            } else if let Item::Import { except, .. } = &item.node {
                for label in except {
                    self.refer(SymbolKind::Label, file.at(label.span), &label.node);
                }
            }
        }
        self.check_ties();
        self.check_usage();
        let fields = std::mem::take(&mut self.seen.fields);
        self.out.policy.fields = fields.into_values().collect();
    }

    fn syntax_errors(&self) -> usize {
        let files = self.loader.sources.iter();
        files.map(|(_, file)| file.syntax.errors.len()).sum()
    }

    /// A file with no `skill` line is a library, unless its name or an action shows it is a policy.
    fn check_skill_line(&mut self, items: &Items<'a>) {
        let main = &self.loader.sources[FileId::MAIN];
        if let Some(built_in) = BuiltIn::at(&main.path) {
            self.out.policy.skill = built_in.name.to_owned();
            return;
        }
        self.out.is_library = !main.path.ends_with(POLICY_FILE)
            && !has_item(items, |item| {
                matches!(item, Item::Skill(_) | Item::Action { .. })
            });
        if self.out.is_library {
            // The schemas are the importer's, so no path can be refused.
            self.out.roots.state = Type::any();
            self.out.roots.envelope = Type::any();
        }
        if self.lacks_skill_line(items) {
            self.report_missing_skill_line();
        }
    }

    /// After a syntax error the line may be there and unreadable, so nothing is said of it.
    fn lacks_skill_line(&self, items: &Items<'a>) -> bool {
        !self.out.is_library
            && BuiltIn::at(&self.loader.sources[FileId::MAIN].path).is_none()
            && !has_item(items, |item| matches!(item, Item::Skill(_)))
            && self.loader.sources[FileId::MAIN].syntax.errors.is_empty()
    }

    fn report_missing_skill_line(&mut self) {
        let main = &self.loader.sources[FileId::MAIN];
        let folder = main.path.parent().and_then(|folder| folder.file_name());
        let name = folder.and_then(|name| name.to_str()).unwrap_or("my-skill");
        let line = format!("skill {}", Value::from(name));
        let at = FileId::MAIN.at(Span::default());
        let missing = Diagnostic::new(Code::Missing, at, "this policy does not name its skill")
            .help(format!("start it with `{line}`"))
            .fix(Fix::replacing(
                "Name the skill",
                at,
                line + main.line_break(),
            ));
        self.report(missing);
    }

    /// The first pass: names and schemas, which depend on nothing else.
    fn define(&mut self, file: FileId, item: &'a Item) {
        match item {
            Item::Skill(name) => self.skill(file, name),
            Item::Schema { subject, source } => self.schema(file, subject, source),
            Item::Phases { names, .. } => self.phases(file, names),
            Item::Constant {
                name,
                value,
                is_param,
            } => {
                if self.define_name(SymbolKind::Constant, file, name) {
                    let definition = Definition::new(file, value, *is_param);
                    self.names.constants.insert(&name.node, definition);
                }
            }
            Item::Guard {
                name,
                parameters,
                body,
            } => {
                if self.define_name(SymbolKind::Guard, file, name) {
                    let guard = SharedBlock {
                        file,
                        parameters,
                        body,
                    };
                    self.names.guards.insert(&name.node, guard);
                }
            }
            Item::Contract { name, body } => {
                if self.define_name(SymbolKind::Contract, file, name) {
                    let contract = SharedBlock {
                        file,
                        parameters: &[],
                        body,
                    };
                    self.names.contracts.push((name, contract));
                }
            }
            Item::Import { .. }
            | Item::ShortRule(_)
            | Item::Hole { .. }
            | Item::Declaration(_)
            | Item::Action { .. }
            | Item::Event { .. }
            | Item::Test { .. }
            | Item::Assertion { .. }
            | Item::Error => {}
        }
    }

    fn skill(&mut self, file: FileId, name: &Name) {
        let at = file.at(name.span);
        if file != FileId::MAIN {
            let message = "an imported file may not name a skill";
            let help = "move what the two skills share into a file of its own";
            self.report(Diagnostic::new(Code::Misplaced, at, message).help(help));
        } else if name.node.trim().is_empty() {
            let empty = Diagnostic::new(Code::Missing, at, "the skill's name is empty");
            self.report(empty.help("use the name in SKILL.md"));
        } else if self.once("`skill`".to_owned(), at) {
            self.out.policy.skill = name.node.clone();
        }
    }
}
