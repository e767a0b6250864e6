//! Works out each node's type, by multiplying its `all_of` and `any_of` out into alternatives.

use super::types::MAX_ALTERNATIVES;
use super::{Loader, NodeId, Type};
use crate::code::Code;
use crate::diagnostic::Diagnostic;

const MAX_REFERENCE_DEPTH: usize = 100;

impl Loader<'_> {
    /// Lets `add_nodes` add a node and those below it, and expands them all. Gives the type of the
    /// node that it returns, unless there was an error on the way.
    pub(super) fn build_type(
        &mut self,
        add_nodes: impl FnOnce(&mut Self) -> NodeId,
    ) -> Option<Type> {
        let errors_before = self.report.errors;
        let first_new = self.schemas.nodes.len();
        let root = add_nodes(self);
        for id in first_new..self.schemas.nodes.len() {
            self.expand(id, &mut Vec::new());
        }
        if self.report.errors > errors_before {
            return None;
        }
        self.schemas.expanded[root].clone()
    }

    /// The node's type. `open` holds the nodes whose types are waiting for this one. After an
    /// error, the node takes any value.
    fn expand(&mut self, id: NodeId, open: &mut Vec<NodeId>) -> Type {
        if let Some(known) = &self.schemas.expanded[id] {
            return known.clone();
        }
        let expanded = match self.multiply_out(id, open) {
            Ok(expanded) => expanded,
            Err(message) => {
                let origin = &self.schemas.nodes[id].origin;
                let at = origin.location(&self.sources).unwrap_or_default();
                self.report
                    .add(Diagnostic::new(Code::BadSchema, at, message));
                Type::any()
            }
        };
        self.schemas.expanded[id] = Some(expanded.clone());
        expanded
    }

    /// The error is the message to report.
    fn multiply_out(&mut self, id: NodeId, open: &mut Vec<NodeId>) -> Result<Type, String> {
        if open.contains(&id) {
            let message = "this schema is defined only by itself; \
                           a recursive `$ref` must lie under `properties` or `items`";
            return Err(message.to_owned());
        }
        if open.len() >= MAX_REFERENCE_DEPTH {
            return Err(format!(
                "references and combinations are nested more than {MAX_REFERENCE_DEPTH} deep here"
            ));
        }
        // A value has to fit one node of each group.
        let node = &self.schemas.nodes[id];
        let mut groups: Vec<_> = node.all_of.iter().map(|part| vec![*part]).collect();
        groups.extend_from_slice(&node.any_of);

        open.push(id);
        let product = groups
            .into_iter()
            .try_fold(Type::of_node(id), |product, group| {
                let choices = group.into_iter().map(|part| self.expand(part, open));
                product.both(&Type::either(choices))
            });
        open.pop();
        product.ok_or_else(|| {
            format!(
                "this schema combines into more than {MAX_ALTERNATIVES} alternatives; simplify it"
            )
        })
    }
}
