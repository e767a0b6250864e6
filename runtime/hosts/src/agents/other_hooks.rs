//! Checks the hooks of other tools. Over one that it cannot read, an agent drops ours with it.

use serde_json::Value;

use crate::lenient::items;

/// What an agent takes in a group of hooks.
pub(super) struct HookRules {
    /// The values of `type`.
    pub types: &'static [&'static str],
    pub is_timeout: fn(&Value) -> bool,
    pub is_matcher: fn(&Value) -> bool,
}

impl HookRules {
    /// What is wrong with the list of groups for an event, if anything.
    pub fn flaw_of_event(&self, event: &str, groups: &Value) -> Option<String> {
        let flaw = items(groups).find_map(|group| {
            if !group.get("matcher").is_none_or(self.is_matcher) {
                return Some("a `matcher` that is no string".to_owned());
            }
            items(&group["hooks"]).find_map(|hook| self.flaw_of_hook(hook))
        })?;
        Some(format!("`hooks.{event}` has {flaw}"))
    }

    fn flaw_of_hook(&self, hook: &Value) -> Option<String> {
        let flaw = if !self.types.iter().any(|name| hook["type"] == *name) {
            &format!("whose `type` is none of {}", self.types.join(", "))
        } else if hook["type"] == "command" && !hook["command"].is_string() {
            "with no `command`"
        } else if !hook.get("timeout").is_none_or(self.is_timeout) {
            "whose `timeout` should be a whole number above 0"
        } else if !hook.get("async").is_none_or(Value::is_boolean) {
            "whose `async` is neither true nor false"
        } else {
            return None;
        };
        Some(format!("a hook {flaw}"))
    }
}
