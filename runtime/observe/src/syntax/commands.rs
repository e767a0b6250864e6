//! Parses lists, pipelines, and simple and compound commands.

use std::rc::Rc;

use super::cursor::{Parser, is_delimiter};
use super::{
    Assignment, Chain, Command, FirstLine, Form, Joint, List, Operator, Parameter, Piece, Pipeline,
    Spelling, is_name,
};

/// The keywords that end a list.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// The keywords that start a compound command.
const OPENERS: [&str; 8] = ["{", "if", "while", "until", "for", "select", "case", "[["];

/// A list that holds only `command`.
fn list_of(command: Command) -> List {
    vec![Chain {
        first: Pipeline {
            is_negated: false,
            commands: vec![command],
        },
        rest: Vec::new(),
        in_background: false,
    }]
}

/// `"$@"`, which a `for` with no `in` goes through.
fn all_arguments() -> Spelling {
    vec![Piece::DoubleQuoted(vec![Piece::Parameter(Parameter {
        name: "@".to_owned(),
        has_braces: false,
        subscript: None,
        operator: Operator::None,
    })])]
}

impl Parser<'_> {
    /// All the commands up to the end. What closes nothing is a syntax error, and is skipped.
    pub fn whole_text(&mut self) -> List {
        let mut list = self.list();
        while self.peek().is_some() {
            self.has_syntax_error = true;
            if self.take_while(|c| !is_delimiter(c)).is_empty() {
                self.advance();
            }
            list.extend(self.list());
        }
        list
    }

    pub fn first_line(&mut self) -> FirstLine {
        let mut end = self.at;
        loop {
            self.skip_blanks();
            if self.peek().is_none_or(|c| c == '\n') {
                break;
            }
            let chain = self.chain();
            let last = chain.rest.last().map_or(&chain.first, |(_, last)| last);
            end = last.commands.last().map_or(end, |last| last.span.end);
            self.skip_blanks();
            if self.has_syntax_error || !(self.eat("&") || self.eat(";")) {
                break;
            }
            end = self.at;
        }
        let is_whole = self.eat("\n") || self.peek().is_none();
        if !self.pending_documents.is_empty() {
            self.read_pending_documents();
            end = self.at;
        }
        FirstLine {
            end,
            next: self.at,
            has_syntax_error: self.has_syntax_error || !is_whole,
        }
    }

    pub fn list(&mut self) -> List {
        let mut list = Vec::new();
        loop {
            self.skip_lines();
            if self.is_at_end_of_list() {
                return list;
            }
            let start = self.at;
            let mut chain = self.chain();
            self.skip_blanks();
            if self.eat("&") {
                chain.in_background = true;
            } else if !self.is_at_end_of_list() && !self.looks_at("\n") {
                self.expect(";");
            }
            list.push(chain);
            if self.at == start {
                self.advance();
            }
        }
    }

    fn is_at_end_of_list(&mut self) -> bool {
        match self.peek() {
            None | Some(')') => true,
            Some(';') => self.looks_at(";;") || self.looks_at(";&"),
            Some(_) => CLOSERS.iter().any(|closer| self.looks_at_keyword(closer)),
        }
    }

    fn chain(&mut self) -> Chain {
        let first = self.pipeline();
        let mut rest = Vec::new();
        loop {
            self.skip_blanks();
            let joint = if self.eat("&&") {
                Joint::And
            } else if self.eat("||") {
                Joint::Or
            } else {
                break;
            };
            self.skip_lines();
            rest.push((joint, self.pipeline()));
        }
        Chain {
            first,
            rest,
            in_background: false,
        }
    }

    fn pipeline(&mut self) -> Pipeline {
        let mut is_negated = false;
        loop {
            if self.eat_keyword("!") {
                is_negated = !is_negated;
            } else if !self.eat_time_keyword() {
                break;
            }
        }
        let mut commands = Vec::new();
        loop {
            commands.extend(self.command());
            self.skip_blanks();
            if self.looks_at("||") || !(self.eat("|&") || self.eat("|")) {
                return Pipeline {
                    is_negated,
                    commands,
                };
            }
            self.skip_lines();
        }
    }

    /// Takes `time` and `time -p`. With other options it is left as the program of that name, which
    /// is what a shell without the keyword runs.
    fn eat_time_keyword(&mut self) -> bool {
        let start = self.at;
        if !self.eat_keyword("time") {
            return false;
        }
        self.eat_keyword("-p");
        self.eat_keyword("--");
        if self.peek() == Some('-') {
            self.at = start;
        }
        self.at > start
    }

    fn command(&mut self) -> Option<Command> {
        self.nested(|this| {
            this.skip_blanks();
            let start = this.at;
            let Some(form) = this.compound() else {
                return this.simple_command();
            };
            let mut redirections = Vec::new();
            while let Some(redirection) = this.redirection() {
                redirections.push(redirection);
            }
            Some(Command {
                form,
                redirections,
                span: this.span_since(start),
            })
        })
    }

    fn compound(&mut self) -> Option<Form> {
        self.has_bash_syntax |= self.looks_at("((") || self.looks_at_keyword("[[");
        let form = if let Some(expression) = self.arithmetic() {
            Form::Test(vec![vec![expression]])
        } else if self.eat("(") {
            let body = self.list();
            self.expect(")");
            Form::Subshell(body)
        } else if self.eat_keyword("{") {
            Form::Group(self.list_up_to("}"))
        } else if self.eat_keyword("if") {
            self.if_command()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Form::While {
                condition: self.list(),
                body: self.loop_body(),
            }
        } else if self.eat_keyword("for") {
            self.for_command()
        } else if self.eat_keyword("select") {
            let (variable, items) = self.loop_head();
            Form::Select {
                variable,
                items,
                body: self.loop_body(),
            }
        } else if self.eat_keyword("case") {
            self.case_command()
        } else if self.eat_keyword("[[") {
            self.test_command()
        } else if self.eat_keyword("function") {
            self.skip_blanks();
            let name = self.take_while(|c| !is_delimiter(c));
            self.eat_empty_parentheses();
            self.function_body(name)?
        } else if self.eat_keyword("coproc") {
            self.skip_coprocess_name();
            Form::Coprocess(Box::new(self.command()?))
        } else {
            return None;
        };
        Some(form)
    }

    fn list_up_to(&mut self, closer: &str) -> List {
        let list = self.list();
        self.expect_keyword(closer);
        list
    }

    fn if_command(&mut self) -> Form {
        let mut branches = Vec::new();
        loop {
            let condition = self.list_up_to("then");
            branches.push((condition, self.list()));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") {
            self.list()
        } else {
            Vec::new()
        };
        self.expect_keyword("fi");
        Form::If {
            branches,
            otherwise,
        }
    }

    fn for_command(&mut self) -> Form {
        self.skip_blanks();
        let start = self.at;
        if let Some(expression) = self.arithmetic() {
            let condition = list_of(Command {
                form: Form::Test(vec![vec![expression]]),
                redirections: Vec::new(),
                span: self.span_since(start),
            });
            return Form::While {
                condition,
                body: self.loop_body(),
            };
        }
        let (variable, items) = self.loop_head();
        Form::For {
            variable,
            items,
            body: self.loop_body(),
        }
    }

    /// `NAME in WORDS`
    fn loop_head(&mut self) -> (String, Vec<Spelling>) {
        self.skip_blanks();
        let variable = self.take_while(|c| !is_delimiter(c));
        self.has_syntax_error |= !is_name(&variable);
        self.skip_lines();
        if !self.eat_keyword("in") {
            return (variable, vec![all_arguments()]);
        }
        let mut items = Vec::new();
        while let Some(item) = self.word() {
            items.push(item);
        }
        (variable, items)
    }

    fn loop_body(&mut self) -> List {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.list_up_to("}");
        }
        self.expect_keyword("do");
        self.list_up_to("done")
    }

    fn case_command(&mut self) -> Form {
        let mut words = Vec::from_iter(self.word());
        let mut bodies = Vec::new();
        self.skip_lines();
        self.expect_keyword("in");
        loop {
            self.skip_lines();
            if self.peek().is_none() || self.looks_at_keyword("esac") {
                break;
            }
            self.eat("(");
            loop {
                words.extend(self.word());
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")");
            bodies.push(self.list());
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
        }
        self.expect_keyword("esac");
        Form::Case { words, bodies }
    }

    /// The words up to `]]`. The operators between them run nothing.
    fn test_command(&mut self) -> Form {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                break;
            }
            if let Some(word) = self.word() {
                words.push(word);
            } else if matches!(self.advance(), None | Some(';')) {
                self.has_syntax_error = true;
                break;
            }
        }
        Form::Test(words)
    }

    /// A coprocess has a name only if a compound command follows the name.
    fn skip_coprocess_name(&mut self) {
        self.skip_blanks();
        let start = self.at;
        let name = self.take_while(|c| !is_delimiter(c));
        self.skip_blanks();
        let is_named = is_name(&name)
            && !OPENERS.contains(&name.as_str())
            && (self.looks_at("(") || OPENERS.iter().any(|word| self.looks_at_keyword(word)));
        if !is_named {
            self.at = start;
        }
    }

    fn eat_empty_parentheses(&mut self) -> bool {
        let start = self.at;
        self.skip_blanks();
        let is_open = self.eat("(");
        self.skip_blanks();
        let found = is_open && self.eat(")");
        if !found {
            self.at = start;
        }
        found
    }

    fn function_body(&mut self, name: String) -> Option<Form> {
        self.skip_lines();
        let body = Rc::new(self.command()?);
        Some(Form::Function { name, body })
    }

    fn simple_command(&mut self) -> Option<Command> {
        let start = self.at;
        let mut assignments = Vec::new();
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        // Where its last word ends. The search for one more steps over a comment.
        let mut end;
        loop {
            end = self.at;
            if let Some(redirection) = self.redirection() {
                redirections.push(redirection);
            } else if words.is_empty()
                && let Some(assignment) = self.assignment()
            {
                assignments.push(assignment);
            } else if let Some(word) = self.word() {
                words.push(word);
            } else {
                break;
            }
        }
        if words.is_empty() && assignments.is_empty() && redirections.is_empty() {
            self.has_syntax_error = true;
            return None;
        }
        let form = if let [word] = words.as_slice()
            && let [Piece::Bare(name)] = word.as_slice()
            && self.eat_empty_parentheses()
        {
            let function = self.function_body(name.clone())?;
            end = self.at;
            function
        } else {
            Form::Simple { assignments, words }
        };
        Some(Command {
            form,
            redirections,
            span: self.span(start..end),
        })
    }

    /// `name=value`, `name+=value` or `name[subscript]=value`, if one comes next.
    fn assignment(&mut self) -> Option<Assignment> {
        self.skip_blanks();
        let start = self.at;
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        let subscript_start = self.at;
        let subscript_text = self
            .eat("[")
            .then(|| self.take_while(|c| !"]\n;&|".contains(c)));
        let is_closed = subscript_text.is_none() || self.eat("]");
        let appends = self.eat("+");
        if !is_name(&name) || !is_closed || !self.eat("=") {
            let looked_ahead = self.at - start;
            self.at = start;
            self.count_look_ahead(looked_ahead);
            return None;
        }
        let subscript = subscript_text
            .map(|text| self.parse_apart(&text, subscript_start, |inner| inner.expanding_text()));
        let value = if self.peek() == Some('(') {
            vec![self.array()]
        } else {
            self.pieces_of_word()
        };
        Some(Assignment {
            name,
            subscript,
            appends,
            value,
        })
    }
}
