//! What a JSON Schema for arguments lets through, and what it warns of.
#![allow(clippy::panic, clippy::unwrap_used)]

mod keywords;
mod patterns;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_compiler::{Analysis, Options, analyze};
use skillguard_format::{Evaluator, Verdict};

/// An action whose `args` are one schema file.
struct Arguments {
    analysis: Analysis,
    evaluator: Evaluator,
}

impl Arguments {
    fn of(schema: &Value) -> Arguments {
        let source = r#"skill "s" action "a" { effect stdout args "s.json" }"#;
        let files = BTreeMap::from([
            (PathBuf::from("policy.skillguard"), source.to_owned()),
            (PathBuf::from("s.json"), schema.to_string()),
        ]);
        let path = Path::new("policy.skillguard");
        let analysis = analyze(path, &files, &Options::default()).unwrap();
        let Some(policy) = analysis.runnable_policy() else {
            panic!("{schema}: {:?}", analysis.diagnostics);
        };
        Arguments {
            evaluator: Evaluator::new(policy),
            analysis,
        }
    }

    /// The arguments are one value `v` of this schema.
    fn with_value(schema: &Value) -> Arguments {
        Arguments::of(&json!({"type": "object", "properties": {"v": schema}}))
    }

    /// The messages of the diagnostics, one after the other.
    fn warnings(&self) -> String {
        let diagnostics = self.analysis.diagnostics.iter();
        diagnostics.map(|found| found.message.as_str()).collect()
    }

    fn allows(&mut self, args: Value) -> bool {
        let envelope = json!({
            "id": "m",
            "type": "command",
            "sender_id": "a",
            "recipient_id": "r",
            "task_id": "t",
            "payload": {"action": "a", "args": args},
        });
        let request = json!({"envelope": envelope, "now": 0}).to_string();
        self.evaluator.decide(request.as_bytes()).verdict() == Verdict::Allow
    }
}
