//! What the compiler makes of bindings to what a call does.

use std::path::Path;

use skillguard_compiler::diff::{diff, overall};
use skillguard_format::binding::{Glob, PathGlob, PathPart};
use skillguard_format::{Policy, Verdict};
use skillguard_judge::Certainty;
use skillguard_judge::matching::{Bindings, Observed, Roots};
use skillguard_observe::{NoFiles, Surroundings, command_line};

use crate::random::pick;
use crate::support::{analyzed, compiled, rendered, seeded};

#[test]
fn the_words_are_keywords_only_in_a_binding() {
    compiled(
        r#"skill "s" phases reads, runs, downloaded
        let reads = ["a"] let sends = 1 let runs = "b"
        hole fetches: reads "Which one?"
        action "a" {
          effect fs_read args { writes?: string }
          from reads -> runs
          require deletes: args.writes in reads
          reads "**/a"
          require hole.fetches == "a" else confirm
          writes "**/b"
          deny args.writes == runs
          runs downloaded except "a.example"
        }
        action "b" { effect stdout from runs -> downloaded from downloaded -> reads }"#,
    );
}

#[test]
fn a_pattern_that_cannot_match_says_how_to_write_it() {
    for (line, says) in [
        (r#"deny reads ".env""#, "`$PROJECT/.env`, or `**/.env`"),
        (r#"deny reads "$HOME/.ssh""#, "a glob starts with"),
        (r#"deny reads """#, "a glob starts with"),
        (r#"deny reads "$PROJECT/$DIR/a""#, "its only variables"),
        (r#"deny reads "${PROJECT}/a""#, "its only variables"),
        (r#"deny reads "~/../a""#, "can never match"),
        (r#"deny reads "~/[a""#, "is not closed"),
        (r#"deny reads "~/[z-a]""#, "swap its ends"),
        (r#"deny reads "~/{a}""#, "braces hold choices"),
        (
            r#"deny reads "~/{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b}""#,
            "more than 256",
        ),
        (
            r#"deny reads "~/a/**" except "~/b/**""#,
            "nothing in common",
        ),
        (r#"deny writes "~/a/*.md" except "~/a""#, "takes every call"),
        (
            r#"deny sends "https://a.example/""#,
            "no scheme, port or path",
        ),
        (r#"deny sends "a.*""#, "`*.example` or `*`"),
        (
            r#"deny fetches "*.a.example" except "b.example""#,
            "nothing in common",
        ),
        (r#"deny runs downloaded except "*""#, "takes every call"),
        (
            r#"action "a" { effect fs_read args { file: path } reads "**" }"#,
            "does not fill `file`",
        ),
        (
            r#"action "a" { effect fs_read args { path: number } reads "**" }"#,
            "`path: path`",
        ),
        (
            r#"action "a" { effect fs_read reads "**" require args.host == "a" }"#,
            "host",
        ),
    ] {
        let shown = rendered(&analyzed(&format!("skill \"s\" {line}")));
        assert!(
            shown.contains("error") && shown.contains(says),
            "{line}\n{shown}"
        );
    }
}

#[test]
fn a_long_list_of_patterns_fills_its_lines() {
    let patterns =
        Vec::from_iter((0..20).map(|number| format!("\"~/folder-{number}/**\""))).join(",");
    let formatted =
        skillguard_grammar::format(&format!("deny reads {patterns} except \"**/*.pub\"")).unwrap();
    assert!(
        formatted.lines().all(|line| line.len() <= 100),
        "{formatted}"
    );
    assert_eq!(formatted.lines().count(), 5, "{formatted}");
    assert_eq!(skillguard_grammar::format(&formatted).unwrap(), formatted);
}

#[test]
fn a_glob_matches_what_globset_does() {
    let mut random = seeded();
    let pieces = [
        "a", "b", "*", "**", "a*", "*b", "?", "[ab]c", "[!a]", "{a,b*}", "a*b*c", ".*",
    ];
    let names = ["a", "b", "ab", "ac", "abc", "c", ".a"];
    let mut matched = 0;
    for _ in 0..1000 {
        let written: String = (0..random.usize(1..5))
            .map(|_| format!("/{}", pick(&mut random, &pieces)))
            .collect();
        let ours = PathGlob::parse_choices(&written).unwrap();
        // What ends with a name that is spelled out matches all that is in it too, as in `.gitignore`.
        let inside = ["/a", "/b"]
            .iter()
            .any(|end| written.ends_with(end))
            .then(|| format!("{written}/**"));
        let inside = inside.or(written
            .strip_suffix("{a,b*}")
            .map(|start| format!("{start}a/**")));
        let theirs = Vec::from_iter([written.clone()].into_iter().chain(inside).map(|glob| {
            globset::GlobBuilder::new(&glob)
                .literal_separator(true)
                .build()
                .unwrap()
                .compile_matcher()
        }));
        for _ in 0..20 {
            let path = Vec::from_iter((0..random.usize(1..5)).map(|_| pick(&mut random, &names)));
            let parts = Vec::from_iter(path.iter().map(|name| PathPart::Name(Glob::exactly(name))));
            let matches = |glob: &PathGlob| {
                let has_start = path.len() >= glob.fixed.len()
                    && glob
                        .fixed
                        .iter()
                        .zip(&path)
                        .all(|(one, other)| one == other);
                has_start && glob.surely_matches(&parts[glob.fixed.len()..])
            };
            let text = format!("/{}", path.join("/"));
            // globset lets a negated class match a slash.
            let is_theirs = theirs.iter().any(|glob| glob.is_match(&text));
            let is_ours = ours.iter().any(matches);
            assert!(
                is_ours == is_theirs || is_theirs && written.contains("[!"),
                "{written} on {text}"
            );
            matched += usize::from(is_ours);
        }
    }
    assert!(matched > 1000, "{matched}");
}

fn relation(old: &str, new: &str) -> &'static str {
    let [old, new] = [old, new].map(|rules| compiled(&format!("skill \"s\" {rules}")));
    overall(&diff(&old, &new)).name()
}

#[test]
fn each_change_has_its_relation() {
    let action =
        |binding: &str| format!("action \"a\" {{ effect fs_read {binding} confirm \"sure?\" }}");
    for (old, new, expected) in [
        (
            r#"deny reads "~/.ssh/id""#,
            r#"deny reads "~/.ssh/**""#,
            "tighter",
        ),
        (
            r#"deny reads "**/a", "**/b""#,
            r#"deny reads "**/b" deny reads "**/a""#,
            "equivalent",
        ),
        (
            r#"deny reads "**/a", "**/b""#,
            r#"deny reads "**/a""#,
            "looser",
        ),
        (r#"deny deletes "~/a""#, r#"deny writes "~/a""#, "tighter"),
        (r#"deny writes "~/a""#, r#"deny deletes "~/a""#, "looser"),
        (
            r#"deny sends "*""#,
            r#"deny sends "*" except "*.a.example""#,
            "looser",
        ),
        (
            r#"deny sends "*" except "*.a.example""#,
            r#"deny sends "*" except "b.a.example""#,
            "tighter",
        ),
        (r#"deny reads "~/**""#, r#"deny reads "~/a/**""#, "looser"),
        ("deny runs downloaded", "confirm runs downloaded", "looser"),
        (r#"deny reads "**/a""#, r#"deny reads "**/a*""#, "unknown"),
        (
            &action(r#"reads "**/a""#),
            &action(r#"reads "**/a", "**/b""#),
            "tighter",
        ),
        (
            &action(r#"reads "**/a""#),
            &action(r#"reads "**/a" except "~/**""#),
            "looser",
        ),
    ] {
        assert_eq!(relation(old, new), expected, "{old} to {new}");
    }
}

const GLOBS: [&str; 11] = [
    "**",
    "**/k",
    "**/*.pub",
    "~",
    "~/**",
    "~/s",
    "~/s/**",
    "~/s/k",
    "~/s/*",
    "$PROJECT/**",
    "/home/**",
];
const HOSTS: [&str; 4] = ["*", "*.example", "a.example", "b.example"];
const PATHS: [&str; 12] = [
    "~",
    "~/s",
    "~/s/k",
    "~/s/k.pub",
    "~/s/*",
    "~/s/\"$A\"",
    "\"$A\"",
    "\"$A\"/s/k",
    "\"$A\"/k",
    ".",
    "k",
    "/etc/k",
];
const PROGRAMS: [&str; 6] = ["cat", "grep -r a", "touch", "rm", "rm -r", "newtool"];
const URLS: [&str; 4] = ["a.example", "b.example", "\"$A\"", "\"a.$A\""];

fn random_rule(random: &mut fastrand::Rng, is_on_paths: bool) -> [&'static str; 4] {
    let (kinds, patterns) = if is_on_paths {
        (&["reads", "writes", "deletes"][..], &GLOBS[..])
    } else {
        (&["fetches", "sends"][..], &HOSTS[..])
    };
    let exception = if random.bool() {
        pick(random, patterns)
    } else {
        ""
    };
    [
        pick(random, &["deny", "confirm"]),
        pick(random, kinds),
        pick(random, patterns),
        exception,
    ]
}

fn policy_of([verdict, kind, pattern, exception]: [&str; 4]) -> Option<Policy> {
    let except = if exception.is_empty() {
        String::new()
    } else {
        format!("except {exception:?}")
    };
    analyzed(&format!(
        "skill \"s\" {verdict} {kind} {pattern:?} {except}"
    ))
    .runnable_policy()
    .cloned()
}

fn verdict(policy: &Policy, line: &str) -> Option<Verdict> {
    let around = Surroundings {
        cwd: Some("/home/ann/app".into()),
        variables: [("HOME".to_owned(), "/home/ann".to_owned())].into(),
        files: &NoFiles,
    };
    let observation = command_line(line, &around);
    let observed = Observed {
        roots: &Roots {
            home: Some("/home/ann".into()),
            project: around.cwd.clone(),
            temporary: Vec::new(),
        },
        ..Observed::command_line(&observation, &NoFiles)
    };
    let calls = Bindings::new(policy, Path::new("/skill"))
        .unwrap()
        .calls(&observed);
    let verdicts = calls.iter().filter_map(|call| match call.certainty {
        Certainty::Ruled { verdict, .. } => Some(verdict),
        _ => None,
    });
    verdicts.max()
}

#[test]
fn whatever_diff_calls_safe_is_no_looser_in_a_host() {
    let on_paths = PROGRAMS
        .iter()
        .flat_map(|program| PATHS.map(|path| format!("{program} {path}")));
    let with_hosts = ["curl", "curl -d a=1"]
        .iter()
        .flat_map(|program| URLS.map(|url| format!("{program} {url}")));
    let lines = Vec::from_iter(on_paths.chain(with_hosts));
    let mut random = seeded();
    let mut safe = 0;
    for round in 0..2500 {
        let before = random_rule(&mut random, round % 4 > 0);
        let other = random_rule(&mut random, round % 4 > 0);
        let mut after = before;
        let part = random.usize(..4);
        after[part] = other[part];
        let (Some(old), Some(new)) = (policy_of(before), policy_of(after)) else {
            continue;
        };
        if before != after && overall(&diff(&old, &new)).is_safe() {
            safe += 1;
            for line in &lines {
                assert!(
                    verdict(&new, line) >= verdict(&old, line),
                    "{before:?} to {after:?} on {line}"
                );
            }
        }
    }
    assert!(safe > 150, "{safe}");
}
