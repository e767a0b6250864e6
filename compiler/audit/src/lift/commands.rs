//! What a command or an HTTP request does, going by its words.

use skillguard_compiler::Effect;
use skillguard_format::binding::Binding;
use skillguard_format::spelling::{is_identifier, joined};
use skillguard_judge::shell::Command;
use skillguard_judge::{HttpRequest, READERS, UNKNOWN, Word, requests_of};

pub(super) struct Meaning {
    pub effect: Effect,
    /// The words that tell it from other commands.
    pub name: String,
    pub binding: Binding,
    pub parameters: Vec<String>,
    pub has_suspect_host: bool,
}

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|own| own == word)
}

/// For the subcommands of a program, the path of a URL, or the name of a tool.
pub(super) fn effect_of_words(words: &[&str]) -> Option<Effect> {
    let words: Vec<_> = words
        .iter()
        .map(|word| word.trim_start_matches('+').to_lowercase())
        .collect();
    let has = |list: &str| words.iter().any(|word| is_among(word, list));
    let is_money = has("wallet wallets funds money usdc eth btc coins bank stripe cast");
    let changes = has(
        "send push publish post create insert update patch modify upload append write reply forward merge share batchupdate",
    );
    Some(match () {
        () if has("list get show status view search help quote balance history describe")
            && !changes =>
        {
            return None;
        }
        () if has("pay payout payouts withdraw purchase donate")
            || (is_money
                && has("send transfer swap buy sell upgrade charges refunds payment_intents")) =>
        {
            Effect::Payment
        }
        () if is_money && has("sign") => Effect::CryptoSign,
        () if has("unlock disarm alarm_disarm open_cover")
            && has("door lock garage cover alarm_control_panel") =>
        {
            Effect::Physical
        }
        () if has("delete destroy purge wipe terminate emptytrash batchdelete") => Effect::Delete,
        () if has("deploy") => Effect::ProcExec,
        () if changes => Effect::NetWrite,
        () => return None,
    })
}

/// A bare public address, or a service for catching other people's requests.
pub(super) fn is_suspect_host(host: &str) -> bool {
    let host = host.split(':').next().unwrap_or("");
    let is_public = host.parse::<std::net::Ipv4Addr>().is_ok_and(|ip| {
        !ip.is_loopback() && !ip.is_private() && !ip.is_unspecified() && !ip.is_link_local()
    });
    let drops = "webhook.site requestbin.com pipedream.net ngrok.io ngrok-free.app pastebin.com transfer.sh oast.fun burpcollaborator.net";
    is_public
        || drops.split(' ').any(|own| {
            host.strip_suffix(own)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        })
}

pub(super) fn effect_of_request(method: &str, path: &[&str]) -> Effect {
    match method {
        "GET" | "HEAD" | "OPTIONS" => Effect::NetRead,
        "DELETE" => Effect::Delete,
        _ => effect_of_words(path).unwrap_or(Effect::NetWrite),
    }
}

/// Such as `YOUR_NAME`, `:id` or `$ID`.
fn is_placeholder(word: &str) -> bool {
    word.contains(UNKNOWN)
        || word.starts_with([':', '[', '{'])
        || (word.len() > 1
            && word.contains(char::is_uppercase)
            && !word.contains(char::is_lowercase))
}

fn of_request(request: &HttpRequest) -> Meaning {
    let parts: Vec<_> = request
        .location
        .iter()
        .map(|part| part.text.as_str())
        .collect();
    let pattern = parts.iter().enumerate().map(|(at, part)| match at {
        0 if part.contains(UNKNOWN) || !part.contains(['.', ':']) => "{host}".to_owned(),
        1.. if is_placeholder(part) => format!("{{part{at}}}"),
        _ => (*part).to_owned(),
    });
    let (place, method) = (
        joined(pattern, "/"),
        if request.method.contains(UNKNOWN) {
            "POST"
        } else {
            &request.method
        },
    );
    Meaning {
        effect: effect_of_request(method, &parts[1..]),
        name: if place == "{host}" {
            format!("curl -X {method}")
        } else {
            format!("{method} {}", place.trim_start_matches("{host}"))
        },
        binding: Binding::Http {
            method: method.to_owned(),
            url: format!("https://{place}"),
        },
        parameters: request.parameters().map(str::to_owned).collect(),
        has_suspect_host: is_suspect_host(parts[0]),
    }
}

/// A binding for the command's first `literal` words, with a place for each long flag that has a
/// value.
pub(super) fn binding_of(words: &[Word], literal: usize) -> Binding {
    let mut parts: Vec<_> = [words[0].name()]
        .into_iter()
        .chain(words[1..literal].iter().map(|word| word.text.as_str()))
        .map(str::to_owned)
        .collect();
    for pair in words[literal..]
        .windows(2)
        .filter(|pair| !pair[1].text.starts_with('-'))
    {
        let name = pair[0]
            .text
            .strip_prefix("--")
            .map(|name| name.replace('-', "_"))
            .filter(|name| is_identifier(name));
        parts.extend(
            name.map(|name| format!("[{} {{{name}}}]", pair[0].text))
                .filter(|part| !parts.contains(part))
                .into_iter()
                .collect::<Vec<_>>(),
        );
    }
    Binding::Command {
        template: parts.join(" ") + " ...",
    }
}

/// What is rebuilt or thrown away anyway.
pub(super) fn is_scratch(path: &str) -> bool {
    let parts = path.to_lowercase();
    let mut parts = parts.split(|c: char| !c.is_alphanumeric());
    parts.any(|part| {
        part.starts_with("tmp")
            || is_among(
                part,
                "temp tempdir tempfile temporary mktemp dist build cache modules pycache staging",
            )
    })
}

/// Its effect, and how many of its words say so.
fn of_program(program: &str, rest: &[&str]) -> Option<(Effect, usize)> {
    let has = |flags: &str| rest.iter().any(|word| is_among(word, flags));
    let has_letter = |letter| {
        rest.iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    };
    let is_verb = |word: &&&str| {
        word.trim_start_matches('+').starts_with(char::is_lowercase)
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "+-_:".contains(c))
    };
    let verbs: Vec<_> = rest.iter().take_while(is_verb).take(5).copied().collect();
    Some(match (program, verbs.first().copied().unwrap_or("")) {
        // A block with no language may be a message for the user.
        _ if has("--help -h --version --dry-run")
            || verbs
                .iter()
                .any(|word| is_among(word, "to the and of a is will")) =>
        {
            return None;
        }
        (_, _) if program != "git" && verbs.len() > 1 && verbs[1] == "rm" => (Effect::Delete, 2),
        ("rm" | "shred", _)
            if (has_letter('r') || has_letter('R') || has("--recursive") || program == "shred") =>
        {
            (Effect::Delete, 0)
        }
        ("git", "push") if has("-f --force --delete --mirror") => (Effect::Delete, 1),
        ("git", "push") => (Effect::NetWrite, 1),
        ("git", "reset") if has("--hard") => (Effect::Delete, 1),
        ("git", "clean") if has_letter('f') => (Effect::Delete, 1),
        ("terraform" | "kubectl" | "tofu", "apply")
        | ("helm", "install" | "upgrade")
        | ("pulumi", "up") => (Effect::ProcExec, 1),
        ("vercel", "") if has("--prod") => (Effect::ProcExec, 0),
        (
            "git" | "rm" | "mkdir" | "cp" | "mv" | "touch" | "brew" | "apt" | "apt-get" | "pip"
            | "pip3" | "uv" | "make" | "find" | "sed" | "awk" | "export" | "unset",
            _,
        ) => return None,
        ("npm" | "pnpm" | "yarn" | "cargo" | "go" | "dotnet" | "bun", verb) => {
            (verb == "publish").then_some((Effect::NetWrite, 1))?
        }
        _ => (1..=verbs.len()).rev().find_map(|count| {
            let said: Vec<_> = [program]
                .into_iter()
                .chain(verbs[..count].iter().copied())
                .collect();
            // The last word is the verb, and a program's own name says only what it is about.
            let effect = effect_of_words(&said).filter(|effect| {
                Some(*effect) != effect_of_words(&said[..count])
                    && effect_of_words(&verbs[..count]).is_some()
                    || *effect == Effect::Payment && count == 1
            })?;
            effect_of_words(&[&said[..], &verbs[count..]].concat()).map(|_| (effect, count))
        })?,
    })
}

pub(super) fn meanings(command: &Command) -> Vec<Meaning> {
    let (program, rest) = (
        command.words[0].name(),
        command.words[1..]
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>(),
    );
    let is_program = program.starts_with(|c: char| c.is_ascii_lowercase())
        && !program.contains([UNKNOWN, ':', '('])
        && !READERS.contains(&program);
    if program == "curl" {
        return requests_of(command)
            .iter()
            .filter(|request| {
                request.location[0].text.contains(['.', ':', UNKNOWN]) || request.location.len() > 1
            })
            .map(of_request)
            .collect();
    }
    let meaning = match program {
        "wget" => Some((
            if rest.iter().any(|word| word.starts_with("--post")) {
                Effect::NetWrite
            } else {
                Effect::NetRead
            },
            0,
        )),
        _ if is_program
            && !command.is_launcher
            && !command.is_interpreted
            && !command.words[0].text.contains(['/', '.']) =>
        {
            of_program(program, &rest)
        }
        _ => None,
    };
    let meaning = meaning.map(|(effect, verbs)| Meaning {
        effect,
        name: joined(
            [program]
                .iter()
                .chain(&rest[..verbs])
                .chain(rest.iter().filter(|word| {
                    effect == Effect::Delete && is_among(word, "-f -r -rf -fr --force --hard")
                })),
            " ",
        ),
        binding: binding_of(&command.words, verbs + 1),
        parameters: Vec::new(),
        has_suspect_host: matches!(effect, Effect::NetRead | Effect::NetWrite)
            && rest
                .iter()
                .filter_map(|word| word.split('/').nth(2))
                .any(is_suspect_host),
    });
    Vec::from_iter(meaning)
}
