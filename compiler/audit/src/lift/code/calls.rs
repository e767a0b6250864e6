//! Reads calls of the file's own functions and of libraries.

use skillguard_compiler::Effect;
use tree_sitter::Node;

use super::expressions::environment_variable;
use super::function_call::{Argument, FunctionCall};
use super::library::Function;
use super::reader::Reader;
use super::syntax::{children, field, list_in};
use super::value::Value;
use crate::lift::names::is_scratch;
use crate::lift::site::Taint;

/// These methods put their arguments into the list or the dictionary that they are called on.
const COLLECTING_METHODS: [&str; 4] = ["append", "extend", "push", "update"];

impl<'s> Reader<'s> {
    pub fn call(&mut self, node: Node<'_>) -> Value {
        let Some(callee) = field(node, &["function", "constructor"]) else {
            return self.made_from_children(node);
        };
        let mut call = FunctionCall {
            node,
            name: self.imports.full_name(callee),
            arguments: Vec::new(),
        };
        if call.name == "require" {
            self.imports.add_unnamed(node);
        }
        for node in list_in(node, "arguments") {
            call.arguments.push(self.argument(node));
        }
        // Unless more is known, the result is made from the arguments and from what is called.
        let mut result = self.value(callee).without_spellings();
        let short_name = self.text(callee).rsplit('.').next().unwrap_or("");
        if let Some(result) = self.local_call(&call, short_name) {
            return result;
        }
        for argument in &call.arguments {
            result.add_taints(&argument.value);
        }
        if COLLECTING_METHODS.contains(&short_name)
            && let Some(collection) = field(callee, &["object"])
        {
            self.assign(collection, &result);
        }
        match library_function(&call) {
            Some(function) => self.library_call(&call, function, result),
            None if short_name == "str" => call.argument(0),
            None => result,
        }
    }

    fn argument<'t>(&mut self, node: Node<'t>) -> Argument<'t> {
        if node.kind() != "object" {
            return self.plain_argument(node);
        }
        let mut value = Value::default();
        let mut members = Vec::new();
        for child in children(node) {
            let member = self.plain_argument(child);
            value.add_taints(&member.value);
            members.push(member);
        }
        Argument {
            node,
            value,
            members,
        }
    }

    fn plain_argument<'t>(&mut self, node: Node<'t>) -> Argument<'t> {
        Argument {
            node,
            value: self.value(node),
            members: Vec::new(),
        }
    }

    /// If the file declares the function, this passes it the arguments and gives its result.
    fn local_call(&mut self, call: &FunctionCall<'_>, function: &'s str) -> Option<Value> {
        let is_method_of_self = call.name.starts_with("self.") || call.name.starts_with("this.");
        if call.name != function && !is_method_of_self {
            return None;
        }
        let parameters = self.variables.parameters_of(function)?.to_vec();
        for (position, argument) in call.arguments.iter().enumerate() {
            let keyword = argument.keyword(self.source);
            if let Some(parameter) = keyword.or(parameters.get(position).copied()) {
                self.variables.assign(function, parameter, &argument.value);
            }
        }
        Some(self.variables.result_of(function))
    }

    /// `result` is what the call gives if the function says nothing else.
    fn library_call(
        &mut self,
        call: &FunctionCall<'_>,
        function: Function,
        mut result: Value,
    ) -> Value {
        match function {
            Function::Arguments => Value::tainted(Taint::Argument),
            Function::Temporary => Value::tainted(Taint::Temporary),
            Function::Environment => environment_variable(&call.argument(0).word().to_string()),
            Function::Http(method) => self.request(call, method),
            Function::Spawn | Function::SpawnShell => {
                self.spawn(call, function == Function::SpawnShell);
                Value::default()
            }
            Function::Decode => {
                result.taints.insert(Taint::Decoded);
                result
            }
            Function::Effect(effect) => {
                self.add_site(call.node, &call.name, effect, result.taints.clone());
                result
            }
            Function::Evaluate => {
                let code = call.argument(0);
                if code.word().known().is_none() {
                    self.add_site(call.node, &call.name, Effect::CodeEval, code.taints);
                }
                result
            }
            Function::RemoveFile | Function::RemoveTree => {
                // Removing one file matters only if the skill's author does not choose which.
                let path = call.argument(0);
                let matters = function == Function::RemoveTree || path.is_unreviewable();
                if matters && !self.removes_scratch(call, &path) {
                    self.add_site(call.node, &call.name, Effect::Delete, path.taints);
                }
                result
            }
        }
    }

    /// The name of a variable in the call tells as much as the path itself.
    fn removes_scratch(&self, call: &FunctionCall<'_>, path: &Value) -> bool {
        path.taints.contains(&Taint::Temporary)
            || is_scratch(&path.word().to_string())
            || is_scratch(self.text(call.node))
    }
}

/// What a library does for this call. For some functions, the second argument decides that.
fn library_function(call: &FunctionCall<'_>) -> Option<Function> {
    let second = call.argument(1).word();
    match call.name.as_str() {
        "Buffer.from" if second.is("base64") || second.is("hex") => Some(Function::Decode),
        "open" if second.known_start().starts_with(['w', 'a']) => {
            Some(Function::Effect(Effect::FsWrite))
        }
        name => Function::named(name),
    }
}
