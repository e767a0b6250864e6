//! Completion: `context` says what may stand at the cursor, and this lists it.

mod context;
mod imports;

use std::collections::{BTreeSet, HashSet};

use ls_types::{
    CompletionItem, CompletionItemKind as Kind, Documentation, InsertTextFormat, TextEdit,
};
use skillguard_compiler::index::SymbolKind;
use skillguard_compiler::schema::{Kinds, Type};
use skillguard_compiler::{Analysis, Code, Effect, OPERATOR_LEASE};
use skillguard_core::envelope::MESSAGE_TYPES;
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::spelling::{constant, is_identifier, joined, quoted};
use skillguard_grammar::Token;
use skillguard_grammar::ast::{Item, Name, Span};

use self::context::{Context, TypedPath, Wanted};
use crate::Cursor;
use crate::markdown::{content, escaped};
use crate::vocabulary::{self, Word};
use crate::{describe, positions};

/// Whole paths are offered this far down. A schema may be recursive.
const MAX_PATH_KEYS: usize = 5;
const MAX_ITEMS: usize = 2000;

/// The names that stand for a value.
const VALUE_SYMBOLS: &[SymbolKind] = &[SymbolKind::Constant, SymbolKind::Variable];

/// What to offer at the cursor, the likeliest first. `snippets` is whether the client takes them.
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
        Wanted::Continuation(words) => list.words(words, Kind::KEYWORD),
        Wanted::Binding => {
            let is_binding = |word: &&Word| vocabulary::BINDINGS.contains(&word.label);
            list.words(vocabulary::ENTRIES.iter().filter(is_binding), Kind::KEYWORD);
        }
        Wanted::MemoryKey => {
            list.plain(&["session"], Kind::KEYWORD);
            list.paths(None);
        }
        Wanted::ImportPath => list.import_paths(),
        Wanted::RuleLabel => list.imported_labels(),
        Wanted::ClauseId => list.clause_ids(),
        Wanted::Key { parent, dot } => list.keys(&parent, dot),
        Wanted::Condition => {
            list.paths(None);
            list.symbols(&[SymbolKind::Variable], Kind::VARIABLE);
            list.words(vocabulary::FUNCTIONS, Kind::FUNCTION);
        }
        Wanted::Operator(of) => list.operators(&of),
        Wanted::Value { of, as_list } => list.values(&of, as_list),
        Wanted::Duration => {
            list.plain(&["30s", "5m", "1h", "1d"], Kind::UNIT);
            list.symbols(VALUE_SYMBOLS, Kind::CONSTANT);
        }
        Wanted::Guard => list.guards(),
        Wanted::Phase => list.symbols(&[SymbolKind::Phase], Kind::ENUM_MEMBER),
        Wanted::Effect => list.effects(),
        Wanted::Code => list.waivable_codes(),
        Wanted::MessageType => {
            let names = MESSAGE_TYPES.map(|message| message.name);
            list.plain(&names, Kind::ENUM_MEMBER);
        }
        Wanted::Action => list.actions(),
        Wanted::TypeName => list.plain(&vocabulary::TYPES, Kind::TYPE_PARAMETER),
        Wanted::Words(words) => list.plain(words, Kind::KEYWORD),
    }
    list.items
}

/// The completions so far. Each method adds some.
struct List<'a> {
    cursor: &'a Cursor<'a>,
    context: Context<'a>,
    snippets: bool,
    items: Vec<CompletionItem>,
}

/// One item at a time.
impl List<'_> {
    /// Adds an item that puts `text` in place of `span`.
    fn replacing(
        &mut self,
        span: Span,
        label: &str,
        text: String,
        kind: Kind,
        documentation: &str,
    ) -> &mut CompletionItem {
        let range = positions::range(self.cursor.file, span);
        let mut item = CompletionItem {
            label: label.to_owned(),
            kind: Some(kind),
            sort_text: Some(format!("{:05}", self.items.len())),
            text_edit: Some(TextEdit::new(range, text).into()),
            ..CompletionItem::default()
        };
        if !documentation.is_empty() {
            let markdown = content(documentation.to_owned());
            item.documentation = Some(Documentation::MarkupContent(markdown));
        }
        self.items.push_mut(item)
    }

    /// Adds an item that puts its label in place of the word that is being typed.
    fn add(&mut self, label: &str, kind: Kind, documentation: &str) {
        let word = self.context.word;
        self.replacing(word, label, label.to_owned(), kind, documentation);
    }

    fn snippet(&mut self, label: &str, snippet: &str, kind: Kind, documentation: &str) {
        let (text, format) = if self.snippets {
            (snippet.to_owned(), InsertTextFormat::SNIPPET)
        } else {
            (as_plain_text(snippet), InsertTextFormat::PLAIN_TEXT)
        };
        let item = self.replacing(self.context.word, label, text, kind, documentation);
        item.insert_text_format = Some(format);
    }

    fn field(
        &mut self,
        span: Span,
        label: &str,
        text: String,
        field: &TypedPath,
    ) -> &mut CompletionItem {
        let schemas = self.context.types.schemas;
        let documentation = describe::field(schemas, field.path.as_ref(), &field.of);
        let item = self.replacing(span, label, text, Kind::FIELD, &documentation);
        item.detail = Some(schemas.describe(&field.of));
        item
    }
}

/// The language's words.
impl List<'_> {
    fn plain(&mut self, labels: &[&str], kind: Kind) {
        for label in labels {
            self.add(label, kind, "");
        }
    }

    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w Word>, kind: Kind) {
        for word in words {
            self.snippet(word.label, word.snippet, kind, word.meaning);
        }
    }

    fn statements(&mut self, block: Option<Token>, after_condition: bool) {
        if after_condition {
            // An assertion leads to no verdict, so it has no `else`.
            let fits = |word: &&Word| block != Some(Token::Assert) || word.label != "else";
            self.words(
                vocabulary::AFTER_CONDITION.iter().filter(fits),
                Kind::KEYWORD,
            );
        }
        match block {
            None => self.words(
                vocabulary::ITEMS.iter().chain(vocabulary::RULES),
                Kind::SNIPPET,
            ),
            Some(Token::Test) => self.words(vocabulary::STEPS, Kind::KEYWORD),
            Some(Token::Assert) => self.words(vocabulary::CLAIMS, Kind::KEYWORD),
            Some(_) => self.words(vocabulary::CLAUSES, Kind::KEYWORD),
        }
        let entries = vocabulary::ENTRIES.iter();
        if block == Some(Token::Action) {
            self.words(entries, Kind::KEYWORD);
        } else if block == Some(Token::On) {
            self.words(entries.filter(|word| word.label == "from"), Kind::KEYWORD);
        }
    }

    fn operators(&mut self, of: &Type) {
        let types = self.context.types;
        let kinds = types.schemas.kinds(of);
        let groups = [
            (kinds.meets(Kinds::ARRAY), vocabulary::FOR_LISTS),
            (true, vocabulary::FOR_ANY),
            (types.can_be_timestamp(of), vocabulary::FOR_TIMESTAMPS),
            (kinds.meets(Kinds::NUMBER), vocabulary::FOR_NUMBERS),
            (kinds.meets(Kinds::STRING), vocabulary::FOR_STRINGS),
        ];
        for (fits, words) in groups {
            if fits {
                self.words(words, Kind::OPERATOR);
            }
        }
    }

    fn effects(&mut self) {
        for effect in Effect::ALL {
            let documentation = if effect.is_high_privilege() {
                vocabulary::HIGH_PRIVILEGE
            } else {
                ""
            };
            self.add(effect.name(), Kind::ENUM_MEMBER, documentation);
        }
    }

    fn waivable_codes(&mut self) {
        for code in Code::ALL.iter().filter(|code| code.is_waivable()) {
            let with_reason = format!("{} \"$1\"", code.name());
            self.snippet(
                code.name(),
                &with_reason,
                Kind::ENUM_MEMBER,
                &code.summary(),
            );
        }
    }
}

/// What the schemas declare.
impl List<'_> {
    /// The keys of `parent`, each with what lies there.
    fn members(&self, parent: &TypedPath) -> Vec<(String, TypedPath)> {
        let types = self.context.types;
        let path = parent.path.as_ref();
        let mut members = Vec::new();
        for key in types.keys(path, &parent.of).into_iter().take(MAX_ITEMS) {
            if let Some(member) = types.member(path, &parent.of, &key) {
                let path = path.map(|path| path.join(&key));
                members.push((
                    key,
                    TypedPath {
                        path,
                        of: member.of,
                    },
                ));
            }
        }
        members
    }

    /// The keys of `parent`, after a `dot` or else in brackets.
    fn keys(&mut self, parent: &TypedPath, dot: Option<Span>) {
        let word = self.context.word;
        for (key, field) in self.members(parent) {
            let Some(dot) = dot else {
                self.field(word, &quoted(&key), quoted(&key), &field);
                continue;
            };
            if is_identifier(&key) {
                self.field(word, &key, key.clone(), &field);
            } else if dot.end == word.start {
                // Brackets take the dot's place. It has to be just before the word, because an edit
                // must stay on the cursor's line.
                let with_dot = Span::new(dot.start, word.end);
                let item = self.field(with_dot, &key, format!("[{}]", quoted(&key)), &field);
                item.filter_text = Some(format!(".{key}"));
            }
        }
    }

    /// What a path may start with, the likeliest first.
    fn roots(&self) -> Vec<TypedPath> {
        let types = self.context.types;
        let mut roots = vec![Path::of(&["state"])];
        if types.args.is_some() {
            roots.push(Path::of(&ARGS));
        }
        roots.extend([Path::of(&["holes"]), Path::of(&["envelope"])]);
        let typed = |path| TypedPath::new(types, path);
        roots.into_iter().filter_map(typed).collect()
    }

    /// Whole paths, the shorter first. With `wanted`, only those that may hold one of these kinds.
    fn paths(&mut self, wanted: Option<Kinds>) {
        if self.context.is_in_string() {
            return;
        }
        let schemas = self.context.types.schemas;
        let mut level = self.roots();
        // The arguments are reached from two roots.
        let mut seen = HashSet::new();
        for _ in 1..MAX_PATH_KEYS {
            let members = level.iter().flat_map(|parent| self.members(parent));
            level = members.map(|(_, field)| field).take(MAX_ITEMS).collect();
            for field in &level {
                let fits = wanted.is_none_or(|kinds| schemas.kinds(&field.of).meets(kinds));
                let spelled = field.path.as_ref().map(Path::to_string).unwrap_or_default();
                if fits && self.items.len() < MAX_ITEMS && seen.insert(spelled.clone()) {
                    self.field(self.context.word, &spelled, spelled.clone(), field);
                }
            }
        }
    }

    /// What a value of the type `of` can be compared with: its listed values, then names and paths.
    fn values(&mut self, of: &Type, as_list: bool) {
        let schemas = self.context.types.schemas;
        let kinds = schemas.kinds(of);
        let mut values = schemas.named_values(of);
        if values.is_empty() && kinds.meets(Kinds::BOOLEAN) {
            values = vec![true.into(), false.into()];
        }
        for value in values.iter().take(MAX_ITEMS).map(constant) {
            let label = if as_list { format!("[{value}]") } else { value };
            self.add(&label, Kind::ENUM_MEMBER, "");
        }
        if self.context.is_in_string() {
            return;
        }
        if kinds.meets(Kinds::STRING) && values.is_empty() && !as_list {
            let meaning = "The name of the action being judged.";
            self.add("action", Kind::KEYWORD, meaning);
        }
        self.symbols(VALUE_SYMBOLS, Kind::CONSTANT);
        self.paths(Some(if as_list { Kinds::ARRAY } else { kinds }));
    }
}

/// What the policy defines.
impl List<'_> {
    /// The names of these kinds that can be used at the cursor, each with its documentation.
    fn definitions(&self, kinds: &[SymbolKind]) -> Vec<(String, String)> {
        let analysis = self.cursor.analysis;
        let this_item = self.context.item_start()..self.cursor.offset;
        let mut found = Vec::new();
        for (at, symbol) in &analysis.index.occurrences {
            let is_in_scope = symbol.kind != SymbolKind::Variable
                || (at.file == self.cursor.id && this_item.contains(&at.span.start));
            if *at == symbol.definition && kinds.contains(&symbol.kind) && is_in_scope {
                found.push(symbol);
            }
        }
        found.sort_by_key(|symbol| symbol.definition);
        found.truncate(MAX_ITEMS);
        let described = found.into_iter().map(|symbol| {
            let name = analysis.sources.text(symbol.definition).to_owned();
            (name, describe::symbol(analysis, symbol))
        });
        described.collect()
    }

    fn symbols(&mut self, kinds: &[SymbolKind], kind: Kind) {
        for (name, documentation) in self.definitions(kinds) {
            self.add(&name, kind, &documentation);
        }
    }

    fn guards(&mut self) {
        for (name, documentation) in self.definitions(&[SymbolKind::Guard]) {
            let snippet = call_snippet(&name, guard_parameters(self.cursor.analysis, &name));
            self.snippet(&name, &snippet, Kind::FUNCTION, &documentation);
        }
        let snippet = "operator_lease(${1:30m}) else confirm";
        self.snippet(
            OPERATOR_LEASE,
            snippet,
            Kind::FUNCTION,
            vocabulary::OPERATOR_LEASE,
        );
    }

    fn clause_ids(&mut self) {
        let rules = self.cursor.analysis.outline.rules();
        let ids: BTreeSet<_> = rules
            .flat_map(|rule| &rule.clauses)
            .map(|clause| &clause.id)
            .collect();
        for id in ids.into_iter().take(MAX_ITEMS) {
            self.add(&quoted(id), Kind::PROPERTY, "");
        }
    }

    fn actions(&mut self) {
        for action in self.cursor.analysis.outline.actions.iter().take(MAX_ITEMS) {
            let documentation = escaped(&action.description);
            self.add(&quoted(&action.name), Kind::CLASS, &documentation);
        }
    }
}

fn guard_parameters<'a>(analysis: &'a Analysis, guard: &str) -> &'a [Name] {
    let files = analysis.sources.iter();
    for item in files.flat_map(|(_, file)| &file.syntax.items) {
        if let Item::Guard {
            name, parameters, ..
        } = &item.node
            && name.node == guard
            && !parameters.is_empty()
        {
            return parameters;
        }
    }
    &[]
}

/// A snippet that uses a guard, with a placeholder for each parameter.
fn call_snippet(guard: &str, parameters: &[Name]) -> String {
    if parameters.is_empty() {
        return guard.to_owned();
    }
    let numbered = parameters.iter().zip(1..);
    let placeholders = numbered.map(|(name, number)| format!("${{{number}:{}}}", name.node));
    format!("{guard}({})", joined(placeholders, ", "))
}

/// A snippet as a client without snippets should insert it: `${1:name}` is `name`, `$0` is nothing,
/// and a tab is two spaces.
fn as_plain_text(snippet: &str) -> String {
    let mut pieces = snippet.split('$');
    let mut text = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        if piece.starts_with('{')
            && let Some((_, rest)) = piece.split_once(':')
        {
            text += &rest.replacen('}', "", 1);
        } else {
            text += piece.trim_start_matches(|c: char| c.is_ascii_digit());
        }
    }
    text.replace('\t', "  ")
}
