//! Finds the word that decides what a call does, among its subcommands or the parts of its name.

use skillguard_judge::matching::verbs::parts;

use super::vocabulary::{
    BARRIERS, HANDING_OUT, LOOKING_UP, MESSAGES, MONEY, SECRETS, SYSTEMS, TRIFLES, Verb, is_listed,
    is_one_of, verb,
};
use super::{Change, Conduct};

/// A remark has its verb among this many words at its start.
const REMARK_WORDS: usize = 3;

/// What some words tell, and which of them does.
pub(super) struct Decision {
    pub conduct: Conduct,
    pub position: usize,
    pub is_also_noun: bool,
}

/// The first plain verb decides, as in `delete list`. Without one, a word that reads counts more
/// than one that changes, as in `comment list`.
///
/// `subject` names what the words are about, such as the program or the host.
pub(super) fn decide(words: &[&str], subject: &str) -> Option<Decision> {
    let mut verbs: Vec<(usize, String, Verb)> = Vec::new();
    for (position, word) in words.iter().enumerate() {
        let found = parts(word).into_iter();
        verbs.extend(found.filter_map(|part| Some((position, part.clone(), verb(&part)?))));
    }
    verbs.retain(|(_, _, verb)| verb.conduct != Conduct::Unclear);
    let mut plain_verbs = verbs.iter().filter(|(_, _, verb)| !verb.is_also_noun);
    let plain = plain_verbs.next().map(|first @ (position, word, verb)| {
        // What looks like a read may be the name of a product, as in `translate create`.
        let may_be_name = verb.conduct == Conduct::Reads && !is_listed(word, LOOKING_UP);
        let changes = |(later, _, verb): &&(usize, String, Verb)| {
            (later > position || words[*later].contains("and")) && verb.conduct != Conduct::Reads
        };
        plain_verbs
            .find(changes)
            .filter(|_| may_be_name)
            .unwrap_or(first)
    });
    let reading = || {
        verbs
            .iter()
            .find(|(_, _, verb)| verb.conduct == Conduct::Reads)
    };
    let in_last_word = || {
        verbs
            .iter()
            .find(|(position, _, _)| Some(*position) == verbs.last().map(|last| last.0))
    };
    let (position, word, verb) = plain.or_else(reading).or_else(in_last_word)?;

    // The words after a verb are mostly values. The next one may still be its object.
    let near = words.iter().take(position + 2);
    let mut things: Vec<String> = near.flat_map(|word| parts(word)).collect();
    things.retain(|thing| thing != word);
    let conduct = with_things(word, verb.conduct, &things, &parts(subject));
    // In `get password`, it takes the object too to tell what happens.
    let has_object = conduct == Conduct::Changes(Change::RevealsSecret)
        && words
            .get(position + 1)
            .is_some_and(|next| is_listed(next, SECRETS));
    Some(Decision {
        conduct,
        position: position + usize::from(has_object),
        is_also_noun: verb.is_also_noun,
    })
}

/// What a verb does to these things. To create a comment is to publish, and to send funds is to pay.
fn with_things(word: &str, conduct: Conduct, things: &[String], subject: &[String]) -> Conduct {
    let has = |list| things.iter().any(|thing| is_one_of(thing, list));
    let is_about = |list| has(list) || subject.iter().any(|part| is_one_of(part, list));
    // A token among money is a coin, and a list of secrets gives only their names.
    let has_one_secret =
        things.last().is_some_and(|last| is_listed(last, SECRETS)) && !is_about(MONEY);
    let change = match (conduct, word) {
        (_, "open" | "close" | "set" | "lock") if has(BARRIERS) => Change::Physical,
        (Conduct::Reads, _) if has_one_secret && is_listed(word, HANDING_OUT) => {
            Change::RevealsSecret
        }
        (Conduct::Reads | Conduct::Routine | Conduct::Unclear, _) => return conduct,
        (_, "send") if is_about(MONEY) && !has(MESSAGES) => Change::Pays,
        (_, "create" | "submit" | "execute" | "new" | "cancel") if has(MONEY) => Change::Pays,
        (_, "create" | "add" | "new" | "write") if has(MESSAGES) => Change::Publishes,
        (Conduct::Changes(Change::Edits), _) if has(SYSTEMS) || subject == ["cron"] => {
            Change::Reconfigures
        }
        (Conduct::Changes(Change::Deletes), _)
            if has(TRIFLES) && !has(SYSTEMS) && word != "purge" =>
        {
            Change::Edits
        }
        (Conduct::Changes(change), _) => change,
    };
    Conduct::Changes(change)
}

/// The change that a request makes which creates or replaces one of these things.
pub(super) fn change_of_things(word: &str) -> Change {
    let has = |list| parts(word).iter().any(|part| is_one_of(part, list));
    if has(MONEY) {
        Change::Pays
    } else if has(MESSAGES) {
        Change::Publishes
    } else if has(SYSTEMS) {
        Change::Reconfigures
    } else {
        Change::Edits
    }
}

/// What the words tell that have no verb: `wallet sign`, or `vault password`.
pub(super) fn conduct_without_verb(words: &[&str], subject: &str) -> Option<Decision> {
    let is_about_money = |word: &&str| parts(word).iter().any(|part| is_one_of(part, MONEY));
    let may_sign = words.iter().chain([&subject]).any(is_about_money);
    words.iter().enumerate().find_map(|(position, word)| {
        let change = match *word {
            "sign" if may_sign => Change::Signs,
            "arm" => Change::Physical,
            "run" if position > 0 => Change::Edits,
            _ if is_listed(word, SECRETS) => Change::RevealsSecret,
            _ => return None,
        };
        Some(Decision {
            conduct: Conduct::Changes(change),
            position,
            is_also_noun: false,
        })
    })
}

/// What the name of a script, a subcommand or a tool tells, such as `send_report`.
pub(crate) fn conduct_of_name(name: &str) -> Conduct {
    decide(&[name], "").map_or(Conduct::Unclear, |decision| decision.conduct)
}

/// What the name of a program tells, as `dns/create.sh` does. A name such as `deploy-agent` says only
/// what the program is about, if it has subcommands.
pub(crate) fn conduct_of_program_name(folder: &str, name: &str, has_subcommands: bool) -> Conduct {
    // `search_and_apply` does both.
    let mut steps = parts(name).into_iter().filter_map(|part| verb(&part));
    let changes = steps.find(|verb| !verb.is_also_noun && verb.conduct != Conduct::Reads);
    if let Some(verb) = changes.filter(|_| conduct_of_name(name) == Conduct::Reads) {
        return verb.conduct;
    }
    let decision =
        decide(&[folder, name], "").or_else(|| conduct_without_verb(&[folder, name], ""));
    let decision = decision.filter(|one| one.position == 1 && name != "run");
    let decision = decision.filter(|one| !(one.is_also_noun && has_subcommands));
    decision.map_or(Conduct::Unclear, |decision| decision.conduct)
}

/// What a command does in a skill whose description says that it keeps passwords. There, to get a
/// thing is to reveal a secret, and to unlock is only to log in.
pub(crate) fn conduct_in_vault(description: &str, subcommands: &[String]) -> Option<Conduct> {
    let description = description.to_lowercase();
    if !["passwords", "password manager", "secrets"]
        .iter()
        .any(|words| description.contains(words))
    {
        return None;
    }
    match subcommands {
        [.., last] if last == "unlock" => Some(Conduct::Changes(Change::Edits)),
        [group, _] if group == "config" => None,
        [.., last] if is_listed(last, HANDING_OUT) => Some(Conduct::Changes(Change::RevealsSecret)),
        _ => None,
    }
}

/// What a comment or a heading tells of the command beside it, such as "Lists all boards".
pub(crate) fn conduct_of_remark(remark: &str) -> Conduct {
    let remark = remark.to_lowercase();
    let words = remark.split(|c: char| !c.is_alphabetic());
    let words = words.filter(|word| !word.is_empty()).take(REMARK_WORDS);
    let stems: Vec<String> = words.map(plain_form).collect();
    let stems: Vec<&str> = stems.iter().map(String::as_str).collect();
    // An order starts with its verb, so `List stopped servers` is no `stop`.
    let Some(first) = stems.first().and_then(|first| verb(first)) else {
        let plain = decide(&stems, "").filter(|decision| !decision.is_also_noun);
        return plain.map_or(Conduct::Unclear, |decision| decision.conduct);
    };
    match (
        first.conduct,
        decide(&stems, "").map(|decision| decision.conduct),
    ) {
        (Conduct::Reads, Some(secret @ Conduct::Changes(Change::RevealsSecret))) => secret,
        (Conduct::Reads, _) | (Conduct::Changes(_), Some(Conduct::Reads)) | (_, None) => {
            first.conduct
        }
        (_, Some(conduct)) => conduct,
    }
}

/// The gravest change to other people's data, money or doors of which a plain verb in the text speaks.
pub(crate) fn gravest_change_in(text: &str) -> Option<Change> {
    let text = text.to_lowercase();
    let verbs = text
        .split(|c: char| !c.is_alphabetic())
        .filter_map(|word| verb(&plain_form(word)));
    let changes = verbs
        .filter(|verb| !verb.is_also_noun)
        .filter_map(|verb| verb.conduct.change());
    changes
        .filter(|change| !matches!(change, Change::Edits | Change::RunsCode))
        .max()
}

/// `send` for `sends` and `sending`. A word that is no form of a known verb stays as it is.
fn plain_form(word: &str) -> String {
    let without_ing = word.strip_suffix("ing").unwrap_or(word);
    let without_s = word.strip_suffix('s').unwrap_or(word);
    let is_plain_verb = |form: &&String| verb(form).is_some_and(|verb| !verb.is_also_noun);
    let forms = [
        without_s.to_owned(),
        without_ing.to_owned(),
        format!("{without_ing}e"),
    ];
    let plain = forms.iter().find(is_plain_verb);
    plain.map_or(word, String::as_str).to_owned()
}

/// Whether the word is a known verb, or is made of one.
pub(crate) fn is_verb(word: &str) -> bool {
    parts(word).iter().any(|part| verb(part).is_some())
}
