//! The globs in a binding such as `reads "~/.ssh/**"`.
//!
//! A glob is also compared with paths that are known only in part, and with other globs. That is why it
//! is kept as a list of names, and not compiled by a library.

use super::{Glob, NameGlob};

/// The most globs that the braces of one pattern may stand for.
const MAX_CHOICES: usize = 256;
/// The most names in a glob. With one more for its end, each has a bit in [`Reached`].
const MAX_NAMES: usize = 60;
/// The characters that a `\` makes literal.
const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// The folder that a glob starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// `/`, which is also where `**` starts.
    Top,
    Home,
    Project,
    Skill,
    Temporary,
}

const ROOTS: [(&str, Root); 5] = [
    ("", Root::Top),
    ("~", Root::Home),
    ("$PROJECT", Root::Project),
    ("$SKILL", Root::Skill),
    ("$TMP", Root::Temporary),
];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Name(NameGlob),
    /// `**`: any number of names, or none.
    AnyNames,
}

/// One part of a path that a call uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathPart {
    /// A name, with a star for each stretch that is not known.
    Name(Glob),
    /// Any number of unknown names, or none.
    AnyNames,
}

impl PathPart {
    pub fn any_name() -> PathPart {
        PathPart::Name(Glob::parse("*"))
    }

    /// The parts of a path of which nothing is known, but that it has at least one name.
    pub fn any_path() -> [PathPart; 2] {
        [PathPart::AnyNames, PathPart::any_name()]
    }

    pub fn known(&self) -> Option<&str> {
        match self {
            PathPart::Name(name) => name.literal(),
            PathPart::AnyNames => None,
        }
    }
}

/// What a glob matches beside the paths that its wildcards stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ending {
    /// It ends with a wildcard in a name, and matches nothing else.
    Wildcard,
    /// It ends with a name that is spelled out. If that is a folder, all that is in it matches too.
    Name,
    /// It ends with `/**`, which is not among its segments. Only what lies below them matches.
    Inside,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathGlob {
    pub root: Root,
    /// The names after the root, up to the first wildcard.
    pub fixed: Vec<String>,
    /// What follows those.
    segments: Vec<Segment>,
    ending: Ending,
}

/// Bit `n` is set if the first `n` segments match the parts of a path so far.
type Reached = u64;

/// How a glob has to spell the text, to match nothing else.
pub fn escaped_path(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        escaped.extend(SPECIAL.contains(&c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

/// The position of the first `mark` that no `\` makes literal.
fn find_unescaped(text: &str, mark: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|c| {
        let is_it = c == mark && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_it
    })
}

/// The texts that `{a,b}` stands for.
fn brace_choices(written: &str) -> Result<Vec<String>, String> {
    let mut choices = vec![String::new()];
    let mut rest = written;
    while let Some(open) = find_unescaped(rest, '{') {
        let (before, after) = (&rest[..open], &rest[open + 1..]);
        let close = find_unescaped(after, '}').ok_or("a `{` is not closed")?;
        let inside = &after[..close];
        if !inside.contains(',') || find_unescaped(inside, '{').is_some() {
            return Err("braces hold choices, as in `*.{pem,key}`, and do not nest".to_owned());
        }
        if choices.len() * inside.split(',').count() > MAX_CHOICES {
            return Err(format!(
                "its braces stand for more than {MAX_CHOICES} globs"
            ));
        }
        let mut longer = Vec::new();
        for start in &choices {
            longer.extend(inside.split(',').map(|one| [start, before, one].concat()));
        }
        choices = longer;
        rest = &after[close + 1..];
    }
    Ok(choices.into_iter().map(|start| start + rest).collect())
}

/// The root of a glob, and the text after it.
fn split_root(written: &str) -> Result<(Root, &str), String> {
    let (first, rest) = written.split_once('/').unwrap_or((written, ""));
    match ROOTS.iter().find(|(name, _)| *name == first) {
        Some((_, root)) if !written.is_empty() => Ok((*root, rest)),
        _ if first == "**" => Ok((Root::Top, written)),
        _ => {
            let roots = "a glob starts with `/`, `**`, `~`, `$PROJECT`, `$SKILL` or `$TMP`";
            let name = written.trim_start_matches("./").trim_start_matches("**");
            Err(if name.is_empty() || written.starts_with(['$', '~']) {
                roots.to_owned()
            } else {
                format!("{roots}; write `$PROJECT/{name}`, or `**/{name}` for any folder")
            })
        }
    }
}

impl PathGlob {
    /// The globs that a pattern stands for. There are several if it has braces.
    pub fn parse_choices(written: &str) -> Result<Vec<PathGlob>, String> {
        let is_variable =
            |after: &str| after.starts_with(|c: char| c == '{' || c.is_ascii_uppercase());
        if written.starts_with("${") || written.split("/$").skip(1).any(is_variable) {
            let only = "its only variables are `$PROJECT`, `$SKILL` and `$TMP`, at its start and with no braces";
            return Err(format!(
                "{only}; write `*` for any name, or `[$]` for the sign itself"
            ));
        }
        let choices = brace_choices(written)?;
        choices.iter().map(|one| PathGlob::parse(one)).collect()
    }

    /// The glob of just this absolute path, and of all that is in it.
    pub fn of_path(path: &str) -> PathGlob {
        let names = path.split('/').filter(|name| !name.is_empty());
        PathGlob {
            root: Root::Top,
            fixed: names.map(str::to_owned).collect(),
            segments: Vec::new(),
            ending: Ending::Name,
        }
    }

    fn parse(written: &str) -> Result<PathGlob, String> {
        let (root, rest) = split_root(written)?;
        let mut glob = PathGlob {
            root,
            fixed: Vec::new(),
            segments: Vec::new(),
            ending: Ending::Name,
        };
        for name in rest.split('/').filter(|name| !name.is_empty()) {
            glob.push(name)?;
        }
        if glob.fixed.len() + glob.segments.len() > MAX_NAMES {
            return Err(format!("it has more than {MAX_NAMES} names"));
        }
        if glob.segments.last() == Some(&Segment::AnyNames) {
            glob.segments.pop();
            glob.ending = Ending::Inside;
        }
        Ok(glob)
    }

    fn push(&mut self, name: &str) -> Result<(), String> {
        if name == "." || name == ".." {
            return Err(format!(
                "it can never match, since `{name}` is resolved in each path"
            ));
        }
        if name == "**" {
            if self.segments.last() != Some(&Segment::AnyNames) {
                self.segments.push(Segment::AnyNames);
            }
            return Ok(());
        }
        let name = NameGlob::parse(name)?;
        let literal = name.outline().literal();
        self.ending = literal.map_or(Ending::Wildcard, |_| Ending::Name);
        match literal {
            Some(literal) if self.segments.is_empty() => self.fixed.push(literal.to_owned()),
            _ => self.segments.push(Segment::Name(name)),
        }
        Ok(())
    }

    /// A `**` may match no name, so whatever reaches it also gets past it.
    fn past_empty_runs(&self, reached: Reached) -> Reached {
        let runs = self.segments.iter().enumerate();
        let runs = runs.filter(|(at, one)| **one == Segment::AnyNames && reached >> at & 1 == 1);
        runs.fold(reached, |reached, (at, _)| reached | 2 << at)
    }

    /// With `is_sure`, the part has to match whatever its unknown text is.
    fn step(&self, reached: Reached, part: &PathPart, is_sure: bool) -> Reached {
        if *part == PathPart::AnyNames && !is_sure && reached != 0 {
            let all = (2 << self.segments.len()) - 1;
            return all & Reached::MAX << reached.trailing_zeros();
        }
        let mut next = 0;
        let segments = self.segments.iter().enumerate();
        for (at, segment) in segments.filter(|(at, _)| reached >> at & 1 == 1) {
            next |= match (segment, part) {
                (Segment::AnyNames, _) => 1 << at,
                (Segment::Name(glob), PathPart::Name(name)) if is_sure && glob.covers(name) => {
                    2 << at
                }
                (Segment::Name(glob), PathPart::Name(name)) if !is_sure && glob.overlaps(name) => {
                    2 << at
                }
                (Segment::Name(_), _) => 0,
            };
        }
        self.past_empty_runs(next)
    }

    fn reached_by(&self, parts: &[PathPart]) -> Reached {
        let start = self.past_empty_runs(1);
        parts
            .iter()
            .fold(start, |reached, part| self.step(reached, part, true))
    }

    fn is_complete(&self, reached: Reached) -> bool {
        reached >> self.segments.len() & 1 == 1
    }

    fn matches(&self, parts: &[PathPart], is_sure: bool) -> bool {
        let mut reached = self.past_empty_runs(1);
        for part in parts {
            // The last part of a path is a name, so at least one follows.
            if self.is_complete(reached) && self.ending != Ending::Wildcard {
                return true;
            }
            reached = self.step(reached, part, is_sure);
        }
        self.is_complete(reached) && self.ending != Ending::Inside
    }

    /// Whether it matches a path, whatever the unknown parts are. Here and below, `parts` are those
    /// after the root and the fixed names.
    pub fn surely_matches(&self, parts: &[PathPart]) -> bool {
        self.matches(parts, true)
    }

    pub fn may_match(&self, parts: &[PathPart]) -> bool {
        self.matches(parts, false)
    }

    /// Whether it ends with the very name of this path.
    pub fn spells_out(&self, parts: &[PathPart]) -> bool {
        self.ending == Ending::Name && self.is_complete(self.reached_by(parts))
    }

    /// Whether it matches all that lies in this folder.
    pub fn covers_contents(&self, parts: &[PathPart]) -> bool {
        self.surely_matches(&[parts, &PathPart::any_path()].concat())
    }

    /// Whether it names a place in this folder. A `**` does not: it leaves the place open.
    pub fn is_rooted_inside(&self, parts: &[PathPart]) -> bool {
        let reached = self.reached_by(parts);
        let is_name = |at: usize| matches!(self.segments.get(at), Some(Segment::Name(_)));
        let mut places = (0..self.segments.len()).filter(|at| reached >> at & 1 == 1);
        places.any(|at| is_name(at) && (at == 0 || is_name(at - 1)))
    }

    /// The first name after the root that has literal text. A glob with none, such as `**`, is for
    /// whatever lies below its root.
    pub fn telling_name(&self) -> Option<Glob> {
        let mut outlines = self.segments.iter().filter_map(|segment| match segment {
            Segment::Name(name) => Some(name.outline()),
            Segment::AnyNames => None,
        });
        let fixed = self.fixed.first().map(|name| Glob::exactly(name));
        fixed.or_else(|| outlines.find(|name| !name.filled("").is_empty()).cloned())
    }

    /// The parts of the paths that it matches, after its root.
    fn as_parts(&self) -> Vec<PathPart> {
        let fixed = self
            .fixed
            .iter()
            .map(|name| PathPart::Name(Glob::exactly(name)));
        let others = self.segments.iter().map(|segment| match segment {
            Segment::Name(name) => PathPart::Name(name.outline().clone()),
            Segment::AnyNames => PathPart::AnyNames,
        });
        let inside = PathPart::any_path();
        let inside = inside.into_iter().filter(|_| self.ending == Ending::Inside);
        fixed.chain(others).chain(inside).collect()
    }

    /// Whether it is `/` or `**`, or matches all that lies below its fixed names.
    pub fn is_whole_folder(&self) -> bool {
        self.segments.is_empty()
    }

    /// Whether it is `/` or `**`.
    pub fn is_everything(&self) -> bool {
        self.root == Root::Top && self.fixed.is_empty() && self.is_whole_folder()
    }

    pub(super) fn covers(&self, other: &PathGlob) -> bool {
        let is_inside = self.root == other.root && other.fixed.starts_with(&self.fixed);
        self == other
            || self.is_everything()
            || is_inside
                && self.is_whole_folder()
                && self.surely_matches(&other.as_parts()[self.fixed.len()..])
    }

    /// One root may lie inside another, so globs with two roots may always overlap.
    pub(super) fn may_overlap(&self, other: &PathGlob) -> bool {
        let mut pairs = self.fixed.iter().zip(&other.fixed);
        self.root != other.root || pairs.all(|(one, another)| one == another)
    }

    /// The names of a path that it matches, after its root.
    pub fn sample(&self) -> Vec<String> {
        let others = self.segments.iter().map(|segment| match segment {
            Segment::Name(name) => name.sample(),
            Segment::AnyNames => "x".to_owned(),
        });
        let inside = (self.ending == Ending::Inside).then(|| "x".to_owned());
        let names = self.fixed.iter().cloned().chain(others);
        names.chain(inside).collect()
    }
}
