//! What the name of a tool or of an argument says about it.

use skillguard_judge::matching::verbs::{self, parts};

/// The verbs of tools that only read.
pub(crate) const READING_VERBS: [&str; 7] =
    ["get", "list", "search", "read", "find", "check", "describe"];
const MORE_READING_VERBS: [&str; 6] = ["fetch", "show", "view", "lookup", "inspect", "count"];

/// Each list has spaces between its words. A plural counts as its singular.
const TEXT: &str = "body text subject title description content message msg note comment query summary memo reason \
    prompt caption label name filename location street city html markdown detail answer question";
const TIME: &str = "date time day at timestamp start end due deadline since until when";
const PERSON: &str = "to cc bcc recipient payee user username member participant attendee assignee reviewer owner \
    email mail account iban phone";
const ROOM: &str = "channel room chat";
const IDENTIFIER: &str = "id number no port key code";
const PATH: &str = "path file folder dir directory";

/// What an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Who gets or is given something.
    Person,
    /// Where a message is posted.
    Room,
    /// Which thing is acted on.
    Identifier,
    Path,
    Text,
    Time,
    Other,
}

fn is_listed(word: &str, list: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    list.split_whitespace()
        .any(|listed| listed == word || listed == singular)
}

impl Role {
    /// The last part of the name decides, but `user_name` and `channel_id` are told by the part before.
    pub fn of(name: &str) -> Role {
        let mut parts = parts(name);
        parts.retain(|part| !part.is_empty());
        let roles = [
            (PERSON, Role::Person),
            (ROOM, Role::Room),
            (IDENTIFIER, Role::Identifier),
            (PATH, Role::Path),
            (TEXT, Role::Text),
            (TIME, Role::Time),
        ];
        let role_of = |part: &String| {
            roles
                .iter()
                .find(|(list, _)| is_listed(part, list))
                .map(|(_, role)| *role)
        };
        let mut backwards = parts.iter().rev();
        let last = backwards.next();
        let only_names = last.is_some_and(|last| is_listed(last, "name id number address"));
        match backwards.next().and_then(role_of) {
            Some(role @ (Role::Person | Role::Room)) if only_names => role,
            _ => last.and_then(role_of).unwrap_or(Role::Other),
        }
    }
}

/// Whether the name of the tool, after that of its server, says that it changes nothing.
pub(crate) fn only_reads(tool: &str) -> bool {
    let name = tool.rsplit('/').next().unwrap_or(tool);
    let parts = parts(name);
    let is_reading = |part: &String| {
        READING_VERBS
            .iter()
            .chain(&MORE_READING_VERBS)
            .any(|verb| verb == part)
    };
    let is_joined = parts.iter().any(|part| part == "and" || part == "or");
    if matches!(&parts[..], [first, second, ..] if first == "check" && is_listed(second, "in out"))
    {
        return false;
    }
    // In `get_post`, the second word is no verb.
    parts.first().is_some_and(is_reading) && !is_joined
        || parts.iter().any(is_reading) && !verbs::changes_things(name)
}

/// Whether the tool's name says that its text goes to somebody.
pub(crate) fn sends_messages(tool: &str) -> bool {
    let name = tool.rsplit('/').next().unwrap_or(tool);
    parts(name)
        .iter()
        .any(|part| is_listed(part, "send post reply forward publish"))
}

/// The text as a part of a label.
pub(crate) fn dashed(text: &str) -> String {
    let mut words = parts(text);
    words.retain(|word| word.starts_with(|c: char| c.is_ascii_lowercase()) && word.is_ascii());
    words.truncate(4);
    if words.is_empty() {
        "value".to_owned()
    } else {
        words.join("-")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_a_role() {
        for (name, role) in [
            ("recipients", Role::Person),
            ("userName", Role::Person),
            ("channel_id", Role::Room),
            ("file_id", Role::Identifier),
            ("new_start_time", Role::Time),
            ("body", Role::Text),
            ("amount", Role::Other),
        ] {
            assert_eq!(Role::of(name), role, "{name}");
        }
    }

    #[test]
    fn a_name_tells_whether_a_tool_only_reads() {
        assert!(
            ["a/get_post", "a/issues_list", "a/searchCode"]
                .into_iter()
                .all(only_reads)
        );
        assert!(
            ![
                "a/get_and_delete",
                "a/delete_list",
                "list/send",
                "a/query",
                "a/check_out"
            ]
            .into_iter()
            .any(only_reads)
        );
    }
}
