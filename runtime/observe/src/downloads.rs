//! Follows what a request has brought, through pipes, variables and files, to where it is run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::contact::{Contact, is_network_url};
use crate::observation::Observation;
use crate::operation::{Basis, Certainty, Kind, Lookup, Operation, Run};
use crate::surroundings::{FileSystem, real_path};
use crate::word::{Origin, Word};

/// The most hosts that are kept for one value. An unknown host stands for any further ones.
const MAX_HOSTS: usize = 16;
/// The most files that are followed in one call. Beyond that, any file may hold a download.
const MAX_FILES: usize = 256;

/// A file that holds what a request has brought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Download {
    /// With its links resolved.
    pub path: PathBuf,
    /// Where it came from, if that is known.
    pub host: Option<String>,
}

/// An operation that runs what a request has brought.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DownloadedCode {
    /// The index of the operation.
    pub operation: usize,
    pub host: Option<String>,
}

#[derive(Debug, Default)]
pub struct Downloads {
    pub run: Vec<DownloadedCode>,
    /// The files that this call fetches, or copies a download into.
    pub saved: Vec<Download>,
}

/// Where a value has come from. It is empty for one that holds no download.
type Hosts = BTreeSet<Option<String>>;

fn add(hosts: &mut Hosts, more: &Hosts) {
    for host in more {
        let has_room = hosts.len() < MAX_HOSTS || hosts.contains(host);
        hosts.insert(host.clone().filter(|_| has_room));
    }
}

/// A file, as far as a word tells of it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum File {
    At(PathBuf),
    /// Any file in this folder, such as one that an archive or a clone has left there.
    Inside(PathBuf),
    /// Its folder is not known. This is its name, with `…` for what is not known of that.
    Named(String),
    /// Neither its folder nor its name is known.
    InUnknownFolder,
    Any,
}

impl File {
    fn may_hold(&self, used: &File, files: &dyn FileSystem) -> bool {
        match (self, used) {
            (File::Any, _) | (File::InUnknownFolder, File::Named(_)) => true,
            // A file that is there already is taken to be the project's own.
            (File::Inside(folder), File::At(path)) => {
                path.starts_with(folder) && files.exists(path) != Some(true)
            }
            (File::Inside(folder), File::Inside(path)) => path.starts_with(folder),
            (File::At(path), File::Inside(folder)) => path.parent() == Some(folder),
            (File::At(path), File::Named(name)) | (File::Named(name), File::At(path)) => {
                path.ends_with(name)
            }
            _ => self == used,
        }
    }
}

struct Follower<'a> {
    operations: &'a [Operation],
    files: &'a dyn FileSystem,
    /// What earlier calls have fetched.
    earlier: &'a [Download],
    /// What this call has put into files.
    written: BTreeMap<File, Hosts>,
    /// By the index of a `Run`: what it prints, or writes to its files.
    outputs: BTreeMap<usize, Hosts>,
}

/// What a call does with downloads, given those that `earlier` calls of its conversation have saved.
pub fn follow_downloads(
    observation: &Observation,
    earlier: &[Download],
    files: &dyn FileSystem,
) -> Downloads {
    let operations = observation.operations.as_slice();
    let has_contact = operations
        .iter()
        .any(|one| matches!(one.kind, Kind::Contact(_)));
    let mut downloads = Downloads::default();
    if earlier.is_empty() && !has_contact {
        return downloads;
    }
    let mut follower = Follower {
        operations,
        files,
        earlier,
        written: BTreeMap::new(),
        outputs: BTreeMap::new(),
    };
    // A command's files are known to hold a download only once all of its operations have been seen.
    let mut start = 0;
    for command in operations.chunk_by(|one, next| one.span == next.span && !starts_command(next)) {
        let indices = start..start + command.len();
        for index in indices.clone() {
            let hosts = follower.follow(index).into_iter();
            downloads.run.extend(hosts.map(|host| DownloadedCode {
                operation: index,
                host,
            }));
        }
        start = indices.end;
        follower.note_written_files(indices);
    }
    for (file, hosts) in follower.written {
        if let File::At(path) = file {
            let saved = hosts.into_iter().map(|host| Download {
                path: path.clone(),
                host,
            });
            downloads.saved.extend(saved);
        }
    }
    downloads
}

/// Commands in a string, such as that of `bash -c`, share one span. Each starts with its own `Run`.
fn starts_command(operation: &Operation) -> bool {
    matches!(operation.kind, Kind::Run(_)) && operation.parent.is_some()
}

fn host_of(contact: &Contact) -> Hosts {
    let host = contact.host.known().filter(|_| !contact.may_go_elsewhere);
    Hosts::from([host.map(str::to_owned)])
}

impl Follower<'_> {
    /// Passes on what the operation takes in, and gives where the code comes from that it runs.
    fn follow(&mut self, index: usize) -> Hosts {
        let operation = &self.operations[index];
        let cwd = operation.cwd.as_deref();
        match &operation.kind {
            Kind::Contact(contact) if self.is_by_known_program(operation) => {
                self.pass_to(operation.parent, &host_of(contact));
            }
            Kind::Read(read) if read.basis != Basis::Guess => {
                self.pass_to(operation.parent, &self.hosts_in_file(&read.path, cwd));
            }
            Kind::Run(run) => {
                let given = run.arguments.iter().chain(run.input.as_deref());
                if operation.certainty == Certainty::Does {
                    self.pass_to(Some(index), &self.hosts_of(given));
                }
                return self.hosts_of_program(run, operation);
            }
            Kind::Evaluate(code) => return self.hosts_of([&code.text]),
            Kind::Contact(_)
            | Kind::Read(_)
            | Kind::Write(_)
            | Kind::Delete(_)
            | Kind::Link(_)
            | Kind::Request(_)
            | Kind::Statement(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => {}
        }
        Hosts::new()
    }

    /// A word of an unknown program that only could be a client, as `host` in `mytool host web`, names
    /// no URL.
    fn is_by_known_program(&self, operation: &Operation) -> bool {
        let has_url =
            matches!(&operation.kind, Kind::Contact(contact) if is_network_url(&contact.url));
        operation.certainty == Certainty::Does || has_url
    }

    /// What `curl` prints, `sudo curl` prints too.
    fn pass_to(&mut self, mut run: Option<usize>, hosts: &Hosts) {
        while let Some(index) = run.filter(|_| !hosts.is_empty()) {
            add(self.outputs.entry(index).or_default(), hosts);
            run = self.operations[index].parent;
        }
    }

    fn hosts_of<'w>(&self, words: impl IntoIterator<Item = &'w Word>) -> Hosts {
        let mut hosts = Hosts::new();
        for origin in words.into_iter().flat_map(Word::unknown_origins) {
            if let Origin::Output(index) = origin {
                add(&mut hosts, self.outputs.get(index).unwrap_or(&Hosts::new()));
            } else if let Origin::File(path) = origin {
                add(
                    &mut hosts,
                    &self.hosts_in(&File::At(real_path(self.files, path))),
                );
            }
        }
        hosts
    }

    fn hosts_of_program(&self, run: &Run, operation: &Operation) -> Hosts {
        let program = &run.program;
        let is_script = run.lookup == Lookup::File;
        if !is_script && operation.certainty == Certainty::May {
            return Hosts::new();
        }
        if is_network_url(program) {
            return host_of(&Contact::at(program, false));
        }
        let mut hosts = self.hosts_of([program]);
        if is_script || program.known().is_none_or(|name| name.contains('/')) {
            add(
                &mut hosts,
                &self.hosts_in_file(program, operation.cwd.as_deref()),
            );
        }
        hosts
    }

    fn file_at(&self, path: &Word, cwd: Option<&Path>) -> File {
        let real = |path: &Word| Some(real_path(self.files, &path.path_from(cwd)?));
        let mut names = path.split("/");
        let name = names.pop().unwrap_or_default();
        names.push(Word::new("."));
        let folder = real(&Word::join(&names, "/")).filter(|_| !path.starts_unknown());
        match (real(path), folder) {
            (Some(path), _) => File::At(path),
            (None, Some(folder)) if !name.has_known_text() => File::Inside(folder),
            (None, None) if !name.has_known_text() => File::InUnknownFolder,
            (None, _) => File::Named(name.to_string()),
        }
    }

    fn hosts_in_file(&self, path: &Word, cwd: Option<&Path>) -> Hosts {
        if self.written.is_empty() && self.earlier.is_empty() {
            return Hosts::new();
        }
        self.hosts_in(&self.file_at(path, cwd))
    }

    fn hosts_in(&self, used: &File) -> Hosts {
        let mut hosts = Hosts::new();
        for (_, more) in self
            .written
            .iter()
            .filter(|(file, _)| file.may_hold(used, self.files))
        {
            add(&mut hosts, more);
        }
        if let File::At(path) = used {
            let saved = self.earlier.iter().filter(|one| one.path == *path);
            add(&mut hosts, &saved.map(|one| one.host.clone()).collect());
        }
        hosts
    }

    /// A file gets what its program puts out. That of a redirection gets what its command prints.
    fn note_written_files(&mut self, command: std::ops::Range<usize>) {
        let Some(first) = command
            .clone()
            .find(|index| self.outputs.contains_key(index))
        else {
            return;
        };
        let hosts = self.outputs[&first].clone();
        let parent = self.operations[first].parent;
        // A redirection is recorded before its command, which may have begun a new stretch.
        let before = self.operations[..command.start].iter().rev();
        let is_redirection = |one: &&Operation| {
            matches!(one.kind, Kind::Write(_))
                && one.parent == parent
                && one.span == self.operations[first].span
        };
        for operation in self.operations[command]
            .iter()
            .chain(before.take_while(is_redirection))
        {
            if let Kind::Write(written) = &operation.kind
                && written.basis != Basis::Guess
            {
                let file = match self.written.len() {
                    MAX_FILES.. => File::Any,
                    _ => self.file_at(&written.path, operation.cwd.as_deref()),
                };
                add(self.written.entry(file).or_default(), &hosts);
            }
        }
    }
}
