//! Programs that start other programs, and the built-ins that change what later commands mean.

use super::{Command, IN_LOOP, LATER, Walker};
use crate::old_matching::word::{Word, tidy};

/// A name, its options that take a value, and how many other words stand before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    (
        "sudo",
        "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir",
        0,
    ),
    ("doas", "-u -C", 0),
    ("env", "-u -C -a -P --unset --chdir --argv0", 0),
    ("command", "", 0),
    ("builtin", "", 0),
    ("exec", "-a", 0),
    ("busybox", "", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("coproc", "", 0),
    ("time", "-f -o --format --output", 0),
    ("nice", "-n --adjustment", 0),
    ("ionice", "-c -n --class --classdata", 0),
    ("stdbuf", "-i -o -e", 0),
    ("caffeinate", "-t -w", 0),
    ("chronic", "", 0),
    ("unbuffer", "", 0),
    ("strace", "-e -o -p -s -u -E", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("flock", "-w -E --timeout", 1),
    ("taskset", "", 1),
    (
        "xargs",
        "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
        0,
    ),
    ("npx", "-p --package", 0),
    ("bunx", "-p --package", 0),
    ("uvx", "--from --with -p --python", 0),
    ("npm exec", "-p --package", 0),
    ("pnpm exec", "", 0),
    ("pnpm dlx", "--package", 0),
    ("yarn dlx", "-p --package", 0),
    ("bundle exec", "", 0),
    (
        "uv run",
        "--with --project --env-file --extra --group -p --python",
        0,
    ),
    ("pipx run", "--spec --python", 0),
    ("poetry run", "", 0),
    ("pipenv run", "", 0),
    ("conda run", "-n -p --name --prefix", 0),
];

/// Each takes a file and then that file's arguments.
const INTERPRETERS: &[(&str, &str, usize)] = &[
    ("source", "", 0),
    (".", "", 0),
    ("python", "-W -X", 0),
    ("pypy", "-W -X", 0),
    ("node", "-r --require --import --loader", 0),
    ("tsx", "", 0),
    ("ts-node", "", 0),
    ("deno run", "", 0),
    ("bun run", "", 0),
    ("bun", "", 0),
    ("ruby", "-I -r", 0),
    ("perl", "-I", 0),
    ("php", "-d", 0),
    ("pwsh", "", 0),
    ("osascript", "-l", 0),
];

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish"];
/// Any of their arguments may be a command line, to be run at some time.
const SCHEDULERS: [&str; 7] = ["watch", "parallel", "tmux", "screen", "trap", "at", "batch"];
const WAITS: [&str; 4] = ["sleep", "wait", "read", "inotifywait"];

/// Splits into the options, and what follows them.
fn after_options<'w>(words: &'w [Word], with_value: &str) -> (&'w [Word], &'w [Word]) {
    let mut at = 0;
    while let Some(option) = words
        .get(at)
        .map(|word| word.text.as_str())
        .filter(|text| text.starts_with(['-', '+']))
    {
        let last_letter = option
            .char_indices()
            .last()
            .map(|(_, last)| format!("-{last}"));
        let in_cluster = last_letter.filter(|_| {
            !option.starts_with("--")
                && !with_value
                    .split(' ')
                    .any(|own| own.len() == 2 && option.starts_with(own))
        });
        at += 1 + usize::from(
            with_value
                .split(' ')
                .any(|own| own == option || Some(own) == in_cluster.as_deref()),
        );
        if option == "--" {
            break;
        }
    }
    words.split_at(at.min(words.len()))
}

fn has_letter(options: &[Word], letter: char) -> bool {
    options.iter().any(|word| {
        word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains(letter)
    })
}

fn joined(words: &[Word]) -> String {
    words
        .iter()
        .map(|word| word.text.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The entry for a command, with the words after its name.
fn look_up<'w>(
    table: &[(&'static str, &'static str, usize)],
    name: &str,
    rest: &'w [Word],
) -> Option<(&'static str, usize, &'w [Word])> {
    table
        .iter()
        .find_map(|(own, with_value, skipped)| match own.split_once(' ') {
            None => (*own == name).then_some((*with_value, *skipped, rest)),
            Some((program, verb)) => (program == name && rest.first()?.text == verb)
                .then(|| (*with_value, *skipped, &rest[1..])),
        })
}

impl Walker<'_> {
    pub(super) fn run(&mut self, command: Command) {
        if command.words.is_empty() {
            return;
        }
        let doubt = self.place.doubt.or(self.has_waited.then_some(LATER));
        let command = Command {
            cwd: self.place.cwd.clone(),
            doubt,
            is_piped: self.place.is_piped,
            ..command
        };
        let position = self.script.commands.len();
        self.script.commands.push(command.clone());
        self.deeper(|this| this.script.commands[position].is_launcher = this.follow(&command));
    }

    fn inner(&mut self, outer: &Command, words: Vec<Word>, is_interpreted: bool) {
        self.run(Command {
            words,
            is_interpreted,
            ..outer.clone()
        });
    }

    fn inner_code(&mut self, outer: &Command, code: &str, doubt: Option<&'static str>) {
        self.perhaps(doubt, |this| {
            this.place.fixed_line = Some(outer.line);
            this.code(code);
        });
    }

    /// Walks what the command starts, and says whether that accounts for all of its words.
    fn follow(&mut self, command: &Command) -> bool {
        let (first, rest) = (&command.words[0], &command.words[1..]);
        let name = first.name();
        let unversioned = if name == "." {
            name
        } else {
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
        };
        if let Some((with_value, skipped, rest)) = look_up(WRAPPERS, name, rest) {
            self.wrapper(command, after_options(rest, with_value), skipped);
        } else if let Some((with_value, _, rest)) = look_up(INTERPRETERS, unversioned, rest) {
            return self.interpreter(command, after_options(rest, with_value));
        } else if SHELLS.contains(&name) {
            self.apart(None, |this| {
                this.shell(
                    command,
                    after_options(rest, "-o +o -O +O --rcfile --init-file"),
                )
            });
        } else if SCHEDULERS.contains(&name) || name == "alias" {
            let (_, rest) = after_options(rest, "-n --interval");
            let spaced = rest
                .iter()
                .filter(|word| word.text.contains(' '))
                .map(|word| word.text.clone());
            for code in [joined(rest)]
                .into_iter()
                .chain(spaced)
                .chain(command.input.iter().map(|input| input.text.clone()))
            {
                self.inner_code(command, &code, Some(LATER));
            }
            self.unreadable();
        } else {
            return self.built_in(command, name, rest);
        }
        true
    }

    fn built_in(&mut self, command: &Command, name: &str, rest: &[Word]) -> bool {
        self.has_waited |= WAITS.contains(&name);
        match name {
            "cd" | "pushd" | "popd" => self.change_folder(name, after_options(rest, "")),
            "eval" => self.inner_code(command, &joined(rest), None),
            "su" | "runuser" | "script" => {
                let Some(pair) = rest.windows(2).find(|pair| has_letter(&pair[..1], 'c')) else {
                    return false;
                };
                self.inner_code(command, &pair[1].text, None);
            }
            "find" => {
                let starts = rest
                    .split(|word| {
                        matches!(word.text.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir")
                    })
                    .skip(1);
                for words in starts.filter_map(|words| {
                    words
                        .split(|word| word.text == ";" || word.text == "+")
                        .next()
                }) {
                    let words = words
                        .iter()
                        .map(|word| Word::new(word.text.replace("{}", "\0")))
                        .collect();
                    self.apart(Some(IN_LOOP), |this| this.inner(command, words, false));
                }
            }
            _ => return false,
        }
        true
    }

    fn change_folder(&mut self, name: &str, (options, rest): (&[Word], &[Word])) {
        let home = self
            .around
            .variables
            .get("HOME")
            .filter(|_| name == "cd" && options.is_empty())
            .map(Word::new);
        let target = rest
            .first()
            .or(home.as_ref())
            .and_then(|word| word.path_from(self.place.cwd.as_deref()));
        let target = target.map(|path| tidy(&path));
        self.script.folders.push(target.clone().unwrap_or_default());
        // A `cd` that fails leaves the shell where it was.
        self.place.cwd = target.and_then(|path| (self.around.real_path)(&path));
    }

    fn wrapper(&mut self, command: &Command, (options, rest): (&[Word], &[Word]), skipped: usize) {
        let name = command.words[0].name();
        let mut rest = rest.get(skipped..).unwrap_or(&[]);
        while let Some((variable, _)) = rest.first().and_then(|word| word.text.split_once('=')) {
            self.script.assigned.push(variable.to_owned());
            rest = &rest[1..];
        }
        let has = |start: &str| options.iter().position(|word| word.text.starts_with(start));
        let mut words = rest.to_vec();
        match name {
            "command" if has_letter(options, 'v') || has_letter(options, 'V') => {}
            "command" | "builtin" | "time" => self.inner(command, words, false),
            "env" if has("-S").or(has("--split-string")).is_some() => {
                let line = joined(&command.words[1..]).replacen("--split-string=", "-S", 1);
                self.inner_code(
                    command,
                    line.split_once("-S").map_or("", |(_, code)| code),
                    None,
                );
            }
            "flock" | "npx"
                if rest.first().is_some_and(|word| word.text == "-c") || has("-c").is_some() =>
            {
                self.inner_code(
                    command,
                    command.words.last().map_or("", |word| &word.text),
                    None,
                );
            }
            "xargs" => {
                let option = has("-I")
                    .or(has("-i"))
                    .map(|at| (&options[at].text, options.get(at + 1)));
                match option.map(|(own, next)| {
                    if own == "-I" {
                        next.map_or("", |next| &next.text)
                    } else {
                        &own[2..]
                    }
                }) {
                    Some(marker) => {
                        let marker = if marker.is_empty() { "{}" } else { marker };
                        words
                            .iter_mut()
                            .for_each(|word| word.text = word.text.replace(marker, "\0"));
                    }
                    None if words.is_empty() => {}
                    None => words.push(Word::anything()),
                }
                self.apart(Some(IN_LOOP), |this| this.inner(command, words, false));
            }
            _ => self.apart(
                matches!(name, "setsid" | "coproc" | "flock").then_some(LATER),
                |this| {
                    if has("-C")
                        .or(has("-D"))
                        .or(has("--chdir"))
                        .or(has("--directory"))
                        .is_some()
                    {
                        this.place.cwd = None;
                    }
                    if name == "env" {
                        let unset = options.iter().map(|word| {
                            word.text
                                .trim_start_matches("--unset=")
                                .trim_start_matches("-u")
                                .to_owned()
                        });
                        this.script.assigned.extend(unset);
                    }
                    // A package runner takes `name@version`.
                    let runs_package = name.ends_with('x')
                        || command.words.get(1).is_some_and(|verb| verb.text == "dlx");
                    if let Some(first) = words.first_mut().filter(|_| runs_package) {
                        first.text.truncate(
                            first
                                .text
                                .rfind('@')
                                .filter(|at| *at > 0)
                                .unwrap_or(first.text.len()),
                        );
                    }
                    let is_script = has("--script").is_some()
                        || words
                            .first()
                            .is_some_and(|first| first.text.ends_with(".py"));
                    this.inner(command, words, name == "uv" && is_script);
                },
            ),
        }
    }

    fn interpreter(&mut self, command: &Command, (options, rest): (&[Word], &[Word])) -> bool {
        let has = |wanted: &str| options.iter().any(|word| word.text == wanted);
        let is_inline = |word: &Word| {
            ["--eval", "--print"]
                .iter()
                .any(|flag| word.text.starts_with(flag))
        };
        let mut words = rest.to_vec();
        match words.first_mut() {
            _ if has("--check") => {}
            // These mostly give code inline, but `php -c` and `perl -p` still run a file.
            _ if ["-c", "-e", "-p"].into_iter().any(has) || options.iter().any(is_inline) => {
                return false;
            }
            None => self.unreadable(),
            Some(module) if has("-m") => {
                let (as_program, file) = (module.clone(), module.text.replace('.', "/") + ".py");
                module.text = file;
                self.inner(command, words.clone(), true);
                words[0] = as_program;
                self.inner(command, words, false);
            }
            Some(_) => self.inner(command, words, true),
        }
        true
    }

    fn shell(&mut self, command: &Command, (options, rest): (&[Word], &[Word])) {
        match (rest.first(), &command.input) {
            _ if has_letter(options, 'n')
                || options.iter().any(|word| word.text == "--version") => {}
            (Some(code), _) if has_letter(options, 'c') => {
                self.inner_code(command, &code.text, None)
            }
            (Some(file), _) if !has_letter(options, 's') && !file.text.starts_with("/dev/") => {
                self.inner(command, rest.to_vec(), true)
            }
            (_, Some(input)) => self.inner_code(command, &input.text, None),
            (_, None) => self.unreadable(),
        }
    }
}
