//! A sample disk, and short ways to write what a call comes to.

use std::path::{Path, PathBuf};

use skillguard_observe::{
    Basis, Certainty, Extent, FileSystem, Kind, Observation, Operation, Part, Reach, Run,
    Surroundings, Word,
};

/// `/home/ann/work` is a checkout that holds the folder `web`, and `short` is a link to `web/deep`.
pub struct Files;

impl FileSystem for Files {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match path.to_str()? {
            "/home/ann/work/short" => Some("web/deep".into()),
            "/loop" => Some("/loop".into()),
            _ => None,
        }
    }

    fn is_folder(&self, path: &Path) -> bool {
        Path::new("/home/ann/work/web/deep").starts_with(path)
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        Some(self.is_folder(path) || path == "/home/ann/work/.git")
    }
}

pub fn around() -> Surroundings<'static> {
    Surroundings {
        cwd: Some("/home/ann/work".into()),
        variables: [("HOME".to_owned(), "/home/ann".to_owned())].into(),
        files: &Files,
    }
}

pub fn observe(line: &str) -> Observation {
    skillguard_observe::command_line(line, &around())
}

/// Each start of the program `p`.
pub fn runs_of_p(observation: &Observation) -> impl Iterator<Item = (&Operation, &Run)> {
    let operations = observation.operations.iter();
    operations.filter_map(|operation| match &operation.kind {
        Kind::Run(run) if run.program.is("p") => Some((operation, run)),
        _ => None,
    })
}

/// The marks that hold, one after the other.
pub fn marks<const N: usize>(marks: [(bool, &str); N]) -> String {
    let holding = marks.into_iter().filter(|(holds, _)| *holds);
    holding.map(|(_, mark)| mark).collect()
}

/// Each call of the program `p`: its arguments, `?` if it only may happen, and its setting.
pub fn calls_in(observation: &Observation) -> String {
    let shown = |(operation, run): (&Operation, &Run)| {
        let marks = marks([
            (operation.certainty == Certainty::May, "?"),
            (operation.setting.in_loop, " loop"),
            (operation.setting.in_background, " background"),
            (operation.setting.after_wait, " wait"),
        ]);
        format!("[{}]{marks}", Word::join(run.arguments.iter(), "|"))
    };
    Vec::from_iter(runs_of_p(observation).map(shown)).join(" ")
}

pub fn calls_of_p(line: &str) -> String {
    calls_in(&observe(line))
}

/// Whether some code of the line counts as code that cannot be read.
pub fn has_unread_code(line: &str) -> bool {
    let mut operations = observe(line).operations.into_iter();
    operations.any(|one| matches!(one.kind, Kind::Evaluate(code) if code.may_start_programs))
}

/// The word, with the extent of each unknown part in angle brackets.
pub fn with_extents(word: &Word) -> String {
    let mut parts = Vec::from_iter(word.parts().iter().map(|part| match part {
        Part::Known { text, .. } => text,
        Part::Unknown { extent, .. } => match extent {
            Extent::Text => "<text>",
            Extent::Words => "<words>",
            Extent::FileName => "<file>",
            Extent::FileNames => "<files>",
            Extent::Name => "<name>",
        },
    }));
    parts.dedup_by(|one, other| one == other && one.starts_with('<'));
    parts.concat()
}

/// Each use of a path. `?` marks one that only may happen, and `/**` one that reaches all below the path.
pub fn path_uses(observation: &Observation) -> String {
    let shown = |operation: &Operation| {
        let (verb, used) = match &operation.kind {
            Kind::Read(used) if used.is_copied => ("copy", used),
            Kind::Read(used) => ("read", used),
            Kind::Write(used) => ("write", used),
            Kind::Delete(used) => ("delete", used),
            Kind::Link(path) => return Some(format!("link {path}")),
            _ => return None,
        };
        let may = marks([(operation.certainty == Certainty::May, "?")]);
        let marks = marks([
            (used.reach == Reach::Tree, "/**"),
            (used.basis == Basis::Guess, " (guess)"),
            (used.basis == Basis::Choice, " (choice)"),
            (used.basis == Basis::Summary, " (summary)"),
        ]);
        let left_out = used.left_out.iter().map(|glob| format!(" but {glob}"));
        let left_out = left_out.collect::<String>();
        Some(format!("{verb}{may} {}{marks}{left_out}", used.path))
    };
    Vec::from_iter(observation.operations.iter().filter_map(shown)).join(", ")
}

/// Each contact with a host. `?` marks one that only may happen.
pub fn contacts(observation: &Observation) -> String {
    let shown = |operation: &Operation| {
        let Kind::Contact(contact) = &operation.kind else {
            return None;
        };
        let marks = marks([
            (!contact.carries_data, "fetch"),
            (contact.carries_data, "send"),
            (operation.certainty == Certainty::May, "?"),
            (contact.may_go_elsewhere, " perhaps not"),
        ]);
        Some(format!("{marks} {}", contact.host))
    };
    Vec::from_iter(observation.operations.iter().filter_map(shown)).join(", ")
}

/// Checks each case, and names all that fail.
#[track_caller]
pub fn check(view: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (line, expected) in cases {
        let found = view(line);
        if found != *expected {
            failures += &format!("\n{line:?}\n  expected {expected:?}\n  found    {found:?}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// Checks that the answer to `question` is `expected` for each line, and names all that fail.
#[track_caller]
pub fn check_all(question: impl Fn(&str) -> bool, expected: bool, lines: &[&str]) {
    let wrong = Vec::from_iter(lines.iter().filter(|line| question(line) != expected));
    assert!(wrong.is_empty(), "not {expected}: {wrong:#?}");
}
