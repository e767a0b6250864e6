//! One action of a draft, and its text in the policy language. The formatter lays that text out.

use std::collections::BTreeSet;

use skillguard_compiler::Effect;
use skillguard_format::binding::{Binding, Template};
use skillguard_format::spelling::{self, joined, quoted};

pub(super) struct DraftAction {
    pub name: String,
    pub binding: Option<Binding>,
    pub effects: BTreeSet<Effect>,
    /// The names in the query and the body of its request. They become optional arguments.
    pub parameters: Vec<String>,
    /// The skill's sentence that asks for approval of it.
    pub approval: Option<String>,
}

impl DraftAction {
    /// The program that it is bound to, if its binding is a `command`.
    pub fn program(&self) -> Option<&str> {
        let Some(Binding::Command { template, .. }) = &self.binding else {
            return None;
        };
        template.split(' ').next()
    }

    /// The `action` block.
    pub fn source(&self) -> String {
        let mut lines = vec![format!("effect {}", joined(&self.effects, ", "))];
        let fields = self.argument_fields();
        if !fields.is_empty() {
            lines.push(format!("args {{ {}, ... }}", fields.join(", ")));
        }
        if let Some(binding) = &self.binding {
            lines.push(binding.to_string());
        }
        lines.push(match self.question() {
            Some(question) => format!("confirm {}", quoted(question)),
            None => "use operator_lease(30m) else confirm".to_owned(),
        });
        let name = quoted(&self.name);
        format!("action {name} {{\n{}\n}}\n\n", lines.join("\n"))
    }

    /// A test that a person is asked, and one that a lease is enough if the action takes one.
    pub fn tests(&self) -> String {
        let name = quoted(&self.name);
        let mut set_arguments = String::new();
        for (argument, is_optional) in self.template().arguments() {
            if !is_optional {
                set_arguments += &format!("set args[{}] = \"x\"\n", quoted(argument));
            }
        }
        let mut tests = format!(
            "test \"a person is asked\" {{\n\
             {set_arguments}\
             send {name}\n\
             expect confirm\n\
             }}\n\n"
        );
        if self.question().is_none() {
            tests += &format!(
                "test \"a fresh lease is enough\" {{\n\
                 set state.lease = {{ issuer: \"operator\", grantee: \"agent\", \
                 scope: [{name}] }}\n\
                 set state.lease.issued_at = 5m ago\n\
                 set state.lease.expires_at = 25m ahead\n\
                 {set_arguments}\
                 send {name} as \"agent\"\n\
                 expect allow\n\
                 }}\n"
            );
        }
        tests
    }

    /// What a person is told, if one is always asked. Any other action takes the operator's lease.
    fn question(&self) -> Option<&str> {
        if let Some(sentence) = &self.approval {
            Some(sentence)
        } else if self.effects.contains(&Effect::Physical) {
            Some("nothing here shows yet that it is safe")
        } else {
            None
        }
    }

    /// The fields of its `args`: first those that the binding fills, then the other parameters.
    fn argument_fields(&self) -> Vec<String> {
        let template = self.template();
        let filled = template.arguments();
        let mut fields = Vec::new();
        for (argument, is_optional) in &filled {
            let mark = if *is_optional { "?" } else { "" };
            fields.push(format!("{}{mark}: string", spelling::name(argument)));
        }
        for parameter in &self.parameters {
            if filled.iter().all(|(argument, _)| argument != parameter) {
                fields.push(format!("{}?: any", spelling::name(parameter)));
            }
        }
        fields
    }

    fn template(&self) -> Template {
        match &self.binding {
            Some(binding) => binding.template().unwrap_or_default(),
            None => Template::default(),
        }
    }
}
