//! Records which machines a program talks to, apart from the HTTP requests in `requests.rs`.

use super::Walker;
use crate::contact::{Contact, is_network_url, is_remote_path};
use crate::operation::{Kind, Reach};
use crate::programs::{Reading, Role, Trait};
use crate::word::{Origin, Word};

/// A redirection to `/dev/tcp/HOST/PORT` has Bash open a connection.
const SOCKET_FOLDERS: [&str; 2] = ["/dev/tcp/", "/dev/udp/"];
pub(super) const READING_METHODS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];

/// The address in a path that is a connection.
pub(super) fn socket_address(path: &Word) -> Option<Word> {
    SOCKET_FOLDERS
        .iter()
        .find_map(|folder| path.strip_prefix(folder))
}

/// The name under which a download is saved, if the call gives it none.
fn name_in(url: &Word) -> Word {
    url.split("?").swap_remove(0).last_name()
}

/// Whether an item such as `name=ann` or `photo@a.png` is part of a body. `q==x` and `Accept:*` are not.
fn is_body_item(item: &Word) -> bool {
    let text = item.to_string();
    let separator = text.find(['=', '@', ':']).map_or("", |at| &text[at..]);
    !separator.starts_with("==")
        && (separator.starts_with(['=', '@']) || separator.starts_with(":="))
}

impl Walker<'_> {
    fn is_given_input(&self) -> bool {
        let is_nothing =
            |origin: &Origin| matches!(origin, Origin::File(path) if path.ends_with("dev/null"));
        let input = self.context.input.as_deref();
        input.is_some_and(|input| {
            !input.unknown_origins().any(is_nothing) && !input.to_string().trim().is_empty()
        })
    }

    pub(super) fn make_contacts(&mut self, reading: &Reading<'_>) {
        let sends =
            reading.has(Trait::Sends) || reading.has(Trait::SendsInput) && self.is_given_input();
        let is_repository = |word: &&Word| is_remote_path(word);
        let repositories = reading.words_with(Role::Repository).filter(is_repository);
        let addresses = Vec::from_iter(reading.words_with(Role::Host).chain(repositories));
        for address in &addresses {
            self.record(Kind::Contact(Contact::at(address, sends)));
            self.save_download(reading, address);
        }
        if let Some(host) = reading.own_host().filter(|_| addresses.is_empty()) {
            self.record(Kind::Contact(Contact::at(&Word::new(host), sends)));
        }
        if reading.has(Trait::RemotePaths) {
            for operand in reading.operands().filter(|one| is_remote_path(&one.word)) {
                let mut contact = Contact::at(&operand.word, false);
                contact.carries_data = operand.role == Role::Destination;
                self.record(Kind::Contact(contact));
            }
        }
        if reading.has(Trait::RequestItems) {
            self.request_with_items(reading);
        }
    }

    /// `http [METHOD] URL [ITEM..]`, where `:3000/a` is on this machine.
    fn request_with_items(&mut self, reading: &Reading<'_>) {
        let words = Vec::from_iter(reading.operands().map(|one| &one.word));
        let is_method = |word: &Word| {
            word.known()
                .is_some_and(|text| text.chars().all(|c| c.is_ascii_alphabetic()))
        };
        let (method, url, items) = match words.as_slice() {
            [method, url, items @ ..] if is_method(method) => (method.known(), *url, items),
            [url, items @ ..] => (None, *url, items),
            [] => return,
        };
        for (_, file) in items.iter().filter_map(|item| item.split_once("@")) {
            self.guess_path(Kind::Read, &file);
        }
        let changes = method
            .is_some_and(|method| !READING_METHODS.contains(&method.to_ascii_uppercase().as_str()));
        let has_body =
            changes || self.is_given_input() || items.iter().any(|item| is_body_item(item));
        let mut address = Word::new(if url.known_start().starts_with(':') {
            "localhost"
        } else {
            ""
        });
        address.append(url);
        self.record(Kind::Contact(Contact::at(&address, has_body)));
    }

    /// Records the file that `wget URL` writes, or the folder that `git clone URL` fills.
    pub(super) fn save_download(&mut self, reading: &Reading<'_>, url: &Word) {
        let saves = reading.has(Trait::SavesByUrl) && !reading.has(Trait::NamesItsOutput);
        if !saves || !self.spend(reading.arguments.len()) {
            return;
        }
        let name = name_in(url);
        let folder = reading.words_with(Role::OutputFolder).last();
        if !reading.has(Trait::Recursive) {
            self.use_path(
                Kind::Write,
                &Word::join(folder.into_iter().chain([&name]), "/"),
                Reach::Path,
            );
        } else if folder.is_none() {
            self.write_inside(&name.map_text(|text| text.trim_end_matches(".git").to_owned()));
        }
    }

    /// Whatever a program is, a URL among its words is one that it may fetch.
    pub(super) fn may_fetch(&mut self, word: &Word) {
        if is_network_url(word) && !word.to_string().contains(char::is_whitespace) {
            let contact = Contact {
                carries_data: false,
                ..Contact::at(word, false)
            };
            self.as_possible(|this| {
                this.record(Kind::Contact(contact));
            });
        }
    }
}
