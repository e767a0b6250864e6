//! Completion: `context` says what may stand at the cursor, and this lists it.

mod context;
pub mod vocabulary;

use skillguard_compiler::index::SymbolKind;
use skillguard_compiler::schema::{Kinds, Type};
use skillguard_compiler::{Code, Effect, OPERATOR_LEASE};
use skillguard_core::envelope::MESSAGE_TYPES;
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::spelling::{constant, is_identifier, joined, quoted};
use skillguard_grammar::Token;
use skillguard_grammar::ast::{Item, Span};
use tower_lsp_server::ls_types::{
    CompletionItem, CompletionItemKind as Kind, Documentation, InsertTextFormat, TextEdit,
};

use self::context::{Context, Subject, Wanted};
use self::vocabulary::Word;
use crate::features::{Cursor, hover};
use crate::markdown::{content, escaped, paragraphs};
use crate::positions;

/// Whole paths are offered this far down, and a schema may be recursive.
const MAX_PATH_KEYS: usize = 5;
const MAX_ITEMS: usize = 2000;

pub fn complete(cursor: &Cursor<'_>, snippets: bool) -> Vec<CompletionItem> {
    let mut list = List {
        cursor,
        context: Context::at(cursor),
        snippets,
        items: Vec::new(),
    };
    match list.context.wanted() {
        Wanted::Nothing => {}
        Wanted::Statement {
            block,
            after_condition,
        } => list.statements(block, after_condition),
        Wanted::Key { of, dot } => list.keys(&of, dot),
        Wanted::Condition => {
            list.paths(None);
            list.symbols(&[SymbolKind::Variable], Kind::VARIABLE);
            list.words(vocabulary::FUNCTIONS, Kind::FUNCTION);
        }
        Wanted::Operator(of) => list.operators(&of),
        Wanted::Value { of, as_list } => list.values(&of, as_list),
        Wanted::Duration => {
            list.plain(["30s", "5m", "1h", "1d"], Kind::UNIT);
            list.symbols(
                &[SymbolKind::Constant, SymbolKind::Variable],
                Kind::CONSTANT,
            );
        }
        Wanted::Guard => list.guards(),
        Wanted::Phase => list.symbols(&[SymbolKind::Phase], Kind::ENUM_MEMBER),
        Wanted::Effect => {
            for effect in Effect::ALL {
                let documentation = if effect.is_high_privilege() {
                    vocabulary::HIGH_PRIVILEGE
                } else {
                    ""
                };
                list.add(effect.name(), Kind::ENUM_MEMBER, documentation);
            }
        }
        Wanted::Code => {
            for code in Code::ALL.iter().filter(|code| code.is_waivable()) {
                list.snippet(
                    code.name(),
                    &format!("{} \"$1\"", code.name()),
                    Kind::ENUM_MEMBER,
                    &code.summary(),
                );
            }
        }
        Wanted::MessageType => {
            list.plain(MESSAGE_TYPES.map(|message| message.name), Kind::ENUM_MEMBER)
        }
        Wanted::Action => {
            for action in cursor.analysis.outline.actions.iter().take(MAX_ITEMS) {
                list.add(
                    &quoted(&action.name),
                    Kind::CLASS,
                    &escaped(&action.description),
                );
            }
        }
        Wanted::TypeName => list.plain(vocabulary::TYPES, Kind::TYPE_PARAMETER),
        Wanted::Words(words) => list.plain(words.iter().copied(), Kind::KEYWORD),
    }
    list.items
}

struct List<'a> {
    cursor: &'a Cursor<'a>,
    context: Context<'a>,
    snippets: bool,
    items: Vec<CompletionItem>,
}

/// A snippet as a client without snippets should insert it.
fn without_placeholders(snippet: &str) -> String {
    let mut pieces = snippet.split('$');
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |text, piece| {
        match piece
            .strip_prefix('{')
            .and_then(|rest| rest.split_once(':'))
        {
            Some((_, rest)) => text + &rest.replacen('}', "", 1),
            None => text + piece.trim_start_matches(|c: char| c.is_ascii_digit()),
        }
    })
}

impl List<'_> {
    fn replacing(
        &mut self,
        span: Span,
        label: &str,
        text: String,
        kind: Kind,
        documentation: &str,
    ) -> &mut CompletionItem {
        self.items.push_mut(CompletionItem {
            label: label.to_owned(),
            kind: Some(kind),
            documentation: (!documentation.is_empty())
                .then(|| Documentation::MarkupContent(content(documentation.to_owned()))),
            sort_text: Some(format!("{:05}", self.items.len())),
            text_edit: Some(TextEdit::new(positions::range(self.cursor.file, span), text).into()),
            ..CompletionItem::default()
        })
    }

    fn add(&mut self, label: &str, kind: Kind, documentation: &str) -> &mut CompletionItem {
        self.replacing(
            self.context.word,
            label,
            label.to_owned(),
            kind,
            documentation,
        )
    }

    fn plain<'w>(&mut self, labels: impl IntoIterator<Item = &'w str>, kind: Kind) {
        labels
            .into_iter()
            .for_each(|label| _ = self.add(label, kind, ""));
    }

    fn snippet(&mut self, label: &str, snippet: &str, kind: Kind, documentation: &str) {
        let (text, format) = match self.snippets {
            true => (snippet.to_owned(), InsertTextFormat::SNIPPET),
            false => (
                without_placeholders(snippet).replace('\t', "  "),
                InsertTextFormat::PLAIN_TEXT,
            ),
        };
        self.replacing(self.context.word, label, text, kind, documentation)
            .insert_text_format = Some(format);
    }

    fn words(&mut self, words: &[Word], kind: Kind) {
        words
            .iter()
            .for_each(|(label, snippet, meaning)| self.snippet(label, snippet, kind, meaning));
    }

    fn statements(&mut self, block: Option<Token>, after_condition: bool) {
        if after_condition {
            self.words(vocabulary::AFTER_CONDITION, Kind::KEYWORD);
        }
        match block {
            None => self.words(vocabulary::ITEMS, Kind::SNIPPET),
            Some(Token::Test) => self.words(vocabulary::STEPS, Kind::KEYWORD),
            Some(_) => self.words(vocabulary::CLAUSES, Kind::KEYWORD),
        }
        let fits = |(label, ..): &&Word| {
            block == Some(Token::Action) || (block == Some(Token::On) && *label == "from")
        };
        self.words(
            &vocabulary::ENTRIES
                .iter()
                .filter(fits)
                .copied()
                .collect::<Vec<_>>(),
            Kind::KEYWORD,
        );
    }

    fn members(&self, parent: &Subject) -> Vec<(String, Subject)> {
        let types = self.context.types;
        let keys = types.keys(parent.path.as_ref().map_or(&[], |path| &path.0), &parent.of);
        let member = |key: String| {
            let member = match &parent.path {
                Some(path) => types.step(&path.0, &parent.of, &key),
                None => types.schemas.member(&parent.of, &key),
            };
            let subject = Subject {
                path: parent.path.as_ref().map(|path| path.join(&key)),
                of: member?.of,
            };
            Some((key, subject))
        };
        keys.into_iter()
            .take(MAX_ITEMS)
            .filter_map(member)
            .collect()
    }

    fn field(
        &mut self,
        span: Span,
        label: &str,
        text: String,
        field: &Subject,
    ) -> &mut CompletionItem {
        let schemas = self.context.types.schemas;
        let trust = field.path.as_ref().map_or("", hover::trust).to_owned();
        let item = self.replacing(
            span,
            label,
            text,
            Kind::FIELD,
            &paragraphs([escaped(&schemas.description(&field.of)), trust]),
        );
        item.detail = Some(schemas.describe(&field.of));
        item
    }

    fn keys(&mut self, parent: &Subject, dot: Option<Span>) {
        let word = self.context.word;
        for (key, field) in self.members(parent) {
            match dot {
                Some(_) if is_identifier(&key) => _ = self.field(word, &key, key.clone(), &field),
                // Brackets take the dot's place. An edit must stay on the cursor's line.
                Some(dot) if dot.end == word.start => {
                    let item = self.field(
                        Span::new(dot.start, word.end),
                        &key,
                        format!("[{}]", quoted(&key)),
                        &field,
                    );
                    item.filter_text = Some(format!(".{key}"));
                }
                Some(_) => {}
                None => _ = self.field(word, &quoted(&key), quoted(&key), &field),
            }
        }
    }

    /// Whole paths, the shorter first; with `like`, only those that could hold such a value.
    fn paths(&mut self, like: Option<Kinds>) {
        if self.context.typed().starts_with('"') {
            return;
        }
        let types = self.context.types;
        let roots = [
            Some(&["state"][..]),
            types.args.map(|_| &ARGS[..]),
            Some(&["holes"]),
            Some(&["envelope"]),
        ];
        let roots = roots.into_iter().flatten().map(Path::of);
        let mut level: Vec<_> = roots
            .filter_map(|path| {
                Some(Subject {
                    of: types.at(&path)?.of,
                    path: Some(path),
                })
            })
            .collect();
        let mut seen = std::collections::HashSet::new();
        for _ in 1..MAX_PATH_KEYS {
            level = level
                .iter()
                .flat_map(|parent| self.members(parent))
                .map(|(_, field)| field)
                .take(MAX_ITEMS)
                .collect();
            for field in level.iter().filter(|field| {
                like.is_none_or(|kinds| types.schemas.kinds(&field.of).meets(kinds))
            }) {
                let spelled = field.path.as_ref().map(Path::to_string).unwrap_or_default();
                if self.items.len() < MAX_ITEMS && seen.insert(spelled.clone()) {
                    self.field(self.context.word, &spelled, spelled.clone(), field);
                }
            }
        }
    }

    fn operators(&mut self, of: &Type) {
        let (types, kinds) = (self.context.types, self.context.types.schemas.kinds(of));
        let groups = [
            (kinds.meets(Kinds::ARRAY), vocabulary::FOR_LISTS),
            (true, vocabulary::FOR_ANY),
            (types.can_be_timestamp(of), vocabulary::FOR_TIMESTAMPS),
            (kinds.meets(Kinds::NUMBER), vocabulary::FOR_NUMBERS),
            (kinds.meets(Kinds::STRING), vocabulary::FOR_STRINGS),
        ];
        groups
            .into_iter()
            .filter(|(fits, _)| *fits)
            .for_each(|(_, words)| self.words(words, Kind::OPERATOR));
    }

    fn values(&mut self, of: &Type, as_list: bool) {
        let schemas = self.context.types.schemas;
        let (kinds, mut values) = (schemas.kinds(of), schemas.named_values(of));
        if values.is_empty() && kinds.meets(Kinds::BOOLEAN) {
            values = vec![true.into(), false.into()];
        }
        for value in values.iter().take(MAX_ITEMS).map(constant) {
            self.add(
                &if as_list { format!("[{value}]") } else { value },
                Kind::ENUM_MEMBER,
                "",
            );
        }
        if self.context.typed().starts_with('"') {
            return;
        }
        if kinds.meets(Kinds::STRING) && values.is_empty() && !as_list {
            self.add(
                "action",
                Kind::KEYWORD,
                "The name of the action being judged.",
            );
        }
        self.symbols(
            &[SymbolKind::Variable, SymbolKind::Constant],
            Kind::CONSTANT,
        );
        self.paths(Some(if as_list { Kinds::ARRAY } else { kinds }));
    }

    fn definitions(&self, kinds: &[SymbolKind]) -> Vec<(String, String)> {
        let (analysis, scope) = (
            self.cursor.analysis,
            self.context.item_start()..self.cursor.offset,
        );
        let mut found: Vec<_> = analysis
            .index
            .occurrences
            .iter()
            .filter(|(at, symbol)| **at == symbol.definition && kinds.contains(&symbol.kind))
            .collect();
        found.retain(|(at, symbol)| {
            symbol.kind != SymbolKind::Variable
                || (at.file == self.cursor.id && scope.contains(&at.span.start))
        });
        found.sort_by_key(|(at, _)| **at);
        let described = found.into_iter().take(MAX_ITEMS);
        described
            .map(|(at, symbol)| {
                (
                    analysis.sources.text(*at).to_owned(),
                    hover::of_symbol(analysis, symbol),
                )
            })
            .collect()
    }

    fn symbols(&mut self, kinds: &[SymbolKind], kind: Kind) {
        self.definitions(kinds)
            .iter()
            .for_each(|(name, documentation)| _ = self.add(name, kind, documentation));
    }

    fn guards(&mut self) {
        let analysis = self.cursor.analysis;
        for (name, documentation) in self.definitions(&[SymbolKind::Guard]) {
            let mut items = analysis
                .sources
                .iter()
                .flat_map(|(_, file)| &file.syntax.items);
            let parameters = items.find_map(|item| match &item.node {
                Item::Guard {
                    name: own,
                    parameters,
                    ..
                } if own.node == name && !parameters.is_empty() => Some(parameters),
                _ => None,
            });
            let places = parameters.map(|all| {
                joined(
                    all.iter()
                        .zip(1..)
                        .map(|(one, number)| format!("${{{number}:{}}}", one.node)),
                    ", ",
                )
            });
            self.snippet(
                &name,
                &places.map_or(name.clone(), |places| format!("{name}({places})")),
                Kind::FUNCTION,
                &documentation,
            );
        }
        self.snippet(
            OPERATOR_LEASE,
            "operator_lease(${1:30m}) else confirm",
            Kind::FUNCTION,
            vocabulary::OPERATOR_LEASE,
        );
    }
}
