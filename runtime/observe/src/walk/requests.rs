//! Records the HTTP requests of a program such as `curl`.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::contacts::READING_METHODS;
use super::{Walker, something_printed};
use crate::contact::Contact;
use crate::operation::{Kind, Reach};
use crate::programs::{Argument, Reading, RequestRole, Role, Trait};
use crate::request::{Request, without_url_patterns};
use crate::word::{Origin, Word};

/// What the options of one request have said so far.
#[derive(Default)]
struct Draft {
    request: Request,
    urls: Vec<Word>,
    method: Option<Word>,
    /// The method that an option implies, if none is given.
    implied_method: Option<Word>,
    /// The pieces of a body that can be read. The program joins them with `&`.
    data: Vec<Word>,
    has_no_patterns: bool,
    may_go_elsewhere: bool,
}

impl Draft {
    fn doubt(&mut self, option: &str) {
        let why = format!("`{option}` may change the request");
        self.request.doubts.push(why);
    }

    fn imply(&mut self, method: &str) {
        self.implied_method = Some(Word::new(method));
    }
}

/// A header that makes a server take the request for another.
fn redirects(header: &Word) -> bool {
    let start = header.known_start().to_ascii_lowercase();
    let name = start.split(':').next().unwrap_or_default();
    name.trim() == "host" || name.contains("method") || name.starts_with('@')
}

/// Whether a request carries more than its address and its login. Fields that stand in the call, and
/// that go into the query of a read, are part of the address.
fn has_body(request: &Request) -> bool {
    let is_file = |origin: &Origin| matches!(origin, Origin::File(_));
    let mut headers = request.headers.iter().flat_map(Word::unknown_origins);
    !READING_METHODS
        .iter()
        .any(|method| request.method.is(method))
        || request.body.iter().any(|piece| piece.known().is_none())
        || headers.any(is_file)
}

impl Walker<'_> {
    pub(super) fn make_requests(&mut self, reading: &Reading<'_>, words: &[Word]) {
        let is_separator = |one: &Argument| one.role == Role::Request(RequestRole::NextRequest);
        for arguments in reading.arguments.split(is_separator) {
            let mut draft = Draft::default();
            for argument in arguments {
                if let Role::Request(role) = argument.role {
                    self.add_to(&mut draft, role, argument);
                }
            }
            if draft.urls.is_empty() {
                continue;
            }
            for (option, _) in &reading.unlisted {
                draft.doubt(option);
            }
            // Beside another URL, an unknown word may as well be an option.
            let has_spare_word =
                draft.urls.len() > 1 && draft.urls.iter().any(Word::starts_unknown);
            draft.request.may_have_hidden_options |=
                has_spare_word || words.iter().any(Word::splits_freely);
            self.record_requests(draft, reading);
        }
    }

    fn record_requests(&mut self, draft: Draft, reading: &Reading<'_>) {
        let mut request = draft.request;
        request.body.extend_from_slice(&draft.data);
        request.read_body(&Word::join(&draft.data, "&"));
        let usual = Word::new(if request.body.is_empty() {
            "GET"
        } else {
            "POST"
        });
        let method = draft.method.or(draft.implied_method).unwrap_or(usual);
        request.method = method.map_text(str::to_ascii_uppercase);
        let size: usize = request
            .body
            .iter()
            .chain(&request.headers)
            .map(Word::size)
            .sum();
        for url in &draft.urls {
            if !self.spend(4 * size) {
                return;
            }
            let mut request = request.clone();
            if reading.has(Trait::UrlPatterns) && !draft.has_no_patterns {
                request.set_url(&without_url_patterns(url));
            } else {
                request.set_url(url);
            }
            let contact = Contact {
                may_go_elsewhere: draft.may_go_elsewhere,
                ..Contact::of_request(&request, url, has_body(&request))
            };
            let record = |this: &mut Self| {
                this.save_download(reading, url);
                this.record(Kind::Request(Box::new(request)));
                if let Some(path) = url.strip_prefix("file://") {
                    this.use_path(Kind::Read, &path, Reach::Path);
                } else {
                    this.record(Kind::Contact(contact));
                }
            };
            if draft.urls.len() > 1 && !url.has_known_text() {
                self.as_possible(record);
            } else {
                record(self);
            }
        }
    }

    fn add_to(&mut self, draft: &mut Draft, role: RequestRole, argument: &Argument) {
        let word = &argument.word;
        let option = argument.option.as_deref().unwrap_or_default();
        match role {
            RequestRole::Url => draft.urls.push(word.clone()),
            RequestRole::Method => draft.method = Some(word.clone()),
            RequestRole::Header => {
                if redirects(word) {
                    draft.doubt(option);
                }
                let from_file = word.strip_prefix("@").map(|file| self.sent_file(&file));
                draft
                    .request
                    .headers
                    .push(from_file.unwrap_or(word.clone()));
            }
            RequestRole::Body => draft.data.push(match word.strip_prefix("@") {
                Some(file) => self
                    .sent_file(&file)
                    .map_text(|text| text.replace(['\r', '\n'], "")),
                None => word.clone(),
            }),
            RequestRole::BodyBinary => draft.data.push(match word.strip_prefix("@") {
                Some(file) => self.sent_file(&file),
                None => word.clone(),
            }),
            RequestRole::BodyText => draft.data.push(word.clone()),
            RequestRole::BodyFile => draft.data.push(self.sent_file(word)),
            RequestRole::BodyField => draft.data.push(self.encoded_field(word)),
            RequestRole::Form => {
                let file = word.split_once("=@").or_else(|| word.split_once("=<"));
                // What follows a `;` gives the part's type and name.
                let content = file.map(|(_, file)| self.sent_file(&file.split(";").swap_remove(0)));
                draft.request.body.push(content.unwrap_or(word.clone()));
                draft.doubt(option);
            }
            RequestRole::Upload => {
                draft.request.body.push(self.sent_file(word));
                draft.imply("PUT");
                draft.doubt(option);
            }
            RequestRole::Settings => {
                let settings = Word::made_from([&self.sent_file(word)]);
                draft.urls.push(settings);
                draft.request.may_have_hidden_options = true;
                draft.may_go_elsewhere = true;
                draft.doubt(option);
            }
            RequestRole::Detour => {
                draft.may_go_elsewhere = true;
                draft.doubt(option);
            }
            RequestRole::Retries => self.context.in_loop = true,
            RequestRole::BodyInQuery => draft.imply("GET"),
            RequestRole::Head => draft.imply("HEAD"),
            RequestRole::NoPatterns => draft.has_no_patterns = true,
            RequestRole::NextRequest => {}
        }
    }

    /// The text of a file that a request takes in. `-` is the standard input.
    fn sent_file(&mut self, file: &Word) -> Word {
        if file.is("-") || file.is("/dev/stdin") {
            let input = self.context.input.take();
            return input.as_deref().cloned().unwrap_or_else(something_printed);
        }
        self.use_path(Kind::Read, file, Reach::Path);
        self.content_of(file)
    }

    /// `name=text` with its text encoded. In the other forms, such as `name@file`, the field is unknown.
    fn encoded_field(&mut self, field: &Word) -> Word {
        let encode = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        match (field.split_once("="), field.split_once("@")) {
            (Some((name, text)), _) if name.has_known_text() => {
                Word::join([&name, &text.map_text(encode)], "=")
            }
            (None, Some((_, file))) => Word::made_from([&self.sent_file(&file)]),
            _ => Word::made_from([field]),
        }
    }
}
