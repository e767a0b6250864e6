//! Makes random command lines that call guarded programs in many spellings and settings.
//!
//! The lines are run in real Bash, so they name no absolute path, and each of their loops ends.

use fastrand::Rng;

/// Calls of the guarded programs. `V` is a value, and `D` a folder.
const CALLS: [&str; 9] = [
    "git push V",
    "git push V V",
    "git push V -f",
    "git -C D push",
    "db drop V",
    "gws gmail +send --to V -n 5",
    "scripts/ship.sh --target V",
    "scripts/ship.sh --target=prod",
    "curl -d value=5 bank.example/agents/me/send",
];

/// Parts of a value, as they are written. `$EMPTY`, `$PAIR` and `$FLAG` are in the environment.
const VALUE_PARTS: [&str; 44] = [
    "a",
    "b1",
    "é",
    "'c d'",
    "\"e\\\"f\"",
    "\\ ",
    "$'g\\t'",
    "$'\\x41\\101'",
    "\"$HOME\"",
    "\\\n",
    "''",
    "\"\\h\"",
    "=",
    "x#",
    "{",
    "}",
    "{i,j}",
    "{1..2}",
    "~",
    "\"$\"",
    ",",
    "\\\\",
    ":",
    "*",
    "?",
    "[k]",
    "$EMPTY",
    "$PAIR",
    "\"$PAIR\"",
    "\"$FLAG\"",
    "$v",
    "\"$v\"",
    "${v}",
    "${v:-l}",
    "${v#a}",
    "\"${list[@]}\"",
    "${list[1]}",
    "$1",
    "\"$@\"",
    "$((1+1))",
    "$(echo m n)",
    "\"`echo o`\"",
    "\"$(printf '%s\\n' p)\"",
    "\"$(cat <<'E'\nq r\nE\n)\"",
];

/// Ways to write a plain word `W`.
const SPELLINGS: [&str; 12] = [
    "'W'",
    "\"W\"",
    "\\W",
    "$'W'",
    "W''",
    "$EMPTY'W'",
    "${EMPTY:-W}",
    "$(echo W)",
    "`printf %s W`",
    "$(echo W | cat)",
    "$(echo W | tr z z)",
    "{W,}",
];

/// What may stand before a simple command. `launcher` runs its arguments, and no table knows it.
const LAUNCHERS: [&str; 20] = [
    "A=1",
    "v=s",
    "env",
    "env A=1",
    "env -u A",
    "command",
    "exec",
    "time",
    "nice -n 1",
    "timeout 9",
    "nohup",
    "launcher",
    "launcher --flag",
    "$EMPTY",
    "$RUNNER",
    "env $(echo A=1 | tr z z)",
    "$(which env)",
    "sudo -u root",
    "eval",
    "2>out",
];

/// Settings for the simple command `S`, whose words are passed on.
const CARRIERS: [&str; 13] = [
    "f() { \"$@\"; }; f S",
    "function g { local v=t; $*; }; g S",
    "list=(S); \"${list[@]}\"",
    "set -- x S; shift; \"$@\"",
    "bash -c '\"$@\"' _ S",
    "sh -c '\"$0\" \"$@\"' S",
    "echo u | xargs S",
    "echo u | xargs -I% S %",
    "find . -name one -exec S ';'",
    "echo S | sh",
    "echo S | xargs env",
    "c=$(echo S); $c",
    "echo S > job; sh job",
];

/// Settings for any commands. Each `C` is a new one, and each `Q` a new one as a quoted string.
/// `H` is the name of a function.
const FRAMES: [&str; 49] = [
    "C; C",
    "C\nC",
    "C && C",
    "C || C",
    "true && C",
    "false || C",
    "C | C",
    "{ C; } &\nC",
    "{ C; }",
    "( C )",
    "! { C; }",
    "time { C; }",
    "{ C; } >out 2>&1",
    "C # C",
    "if C; then C; else C; fi",
    "if false; then v=w; elif true; then C; fi",
    "for v in y 'z z'; do C; done",
    "for v in *; do C; break; done",
    "for ((n=0; n<2; n++)); do C; v=${v}x; done",
    "echo a | while read -r v; do C; done",
    "case a in (b|a) C;& c) C;; esac",
    "H() { C; }; H a 'b c'",
    "H() { v=r; true && return; v=s; }; H; C",
    "echo $( C )",
    "x=\"$( C )\"",
    "cat <( C )",
    "[[ -n $( C ) ]]",
    ": ${EMPTY:-$( C )}",
    "cat <<END\n$( C )\nEND\n:",
    "bash -c Q",
    "sh -c Q",
    "eval Q",
    "bash <<< Q",
    "printf '%s\\n' Q | bash",
    "launcher sh -c Q",
    "trap Q EXIT",
    "v=a; C",
    "v='a b'; C",
    "export v=-f; C",
    "list=(a 'b c'); C",
    "unset v; C",
    "false && v=b; C",
    "(v=c); C",
    "read v <<< d; C",
    "IFS=a; C",
    "set -- a 'b c'; C",
    "declare -u v; v=e; C",
    "cd scripts; cd ..; C",
    "git() { command git \"$@\" x; }; C",
];

/// Text that is thrown in between two words, to see that the parser reads on as Bash does.
const NOISE: [&str; 22] = [
    "'", "\"", "\\", "#", "`", "$(", ")", "(", "{", "}", ";", "\n", "|", "&&", "${v:-", "$'",
    "<<E", "\nE\n", "((", "))", "!", "\\\n",
];

pub struct Generator(pub Rng);

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.0.usize(..count) == 0
    }

    fn word(&mut self, word: &str) -> String {
        if word == "D" {
            self.pick(&["a", "$PAIR", "\"$PAIR\"", "{a,push}"])
                .to_owned()
        } else if word == "V" && self.one_in(3) {
            self.pick(&["a", "main", "$v"]).to_owned()
        } else if word == "V" {
            (0..self.0.usize(1..4))
                .map(|_| self.pick(&VALUE_PARTS))
                .collect()
        } else if self.one_in(8) {
            self.pick(&SPELLINGS).replace('W', word)
        } else {
            word.to_owned()
        }
    }

    fn simple_command(&mut self) -> String {
        let call = self.pick(&CALLS);
        let mut words: Vec<_> = call.split(' ').map(|word| self.word(word)).collect();
        while self.one_in(4) {
            words.insert(0, self.pick(&LAUNCHERS).to_owned());
        }
        let command = words.join(" ");
        if self.one_in(6) {
            self.pick(&CARRIERS)
                .replace(" S", &format!(" {command}"))
                .replace("(S)", &format!("({command})"))
        } else {
            command
        }
    }

    fn commands(&mut self, depth: usize) -> String {
        if depth == 0 || self.one_in(4) {
            return self.simple_command();
        }
        // If two functions shared a name, one could call itself and fork without end.
        let function = format!("h{}", self.0.u32(..));
        let mut text = String::new();
        for c in self.pick(&FRAMES).chars() {
            match c {
                'C' => text += &self.commands(depth - 1),
                'Q' => text += &format!("'{}'", self.commands(depth - 1).replace('\'', "'\\''")),
                'H' => text += &function,
                _ => text.push(c),
            }
        }
        text
    }

    pub fn line(&mut self) -> String {
        let mut line = self.commands(3);
        // Noise could make one of these loops endless, or have the function `git` call itself.
        let may_repeat = ["while", "for ((", "git()"]
            .iter()
            .any(|part| line.contains(part));
        while !may_repeat && self.one_in(5) {
            let gaps: Vec<_> = line.match_indices(' ').map(|(at, _)| at).collect();
            let at = gaps[self.0.usize(..gaps.len())];
            line.insert_str(at, &format!(" {}", self.pick(&NOISE)));
        }
        line
    }
}
