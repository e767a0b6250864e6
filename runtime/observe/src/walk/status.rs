//! Finds the commands whose success follows from that of the whole command line.

use std::ops::Range;

use crate::operation::Kind;
use crate::syntax::{Form, Joint, List};

/// The built-in commands with which a line can succeed before its last command has run.
const WAYS_OUT: [&str; 5] = ["exit", "exec", "trap", "return", "logout"];

/// The spans of the commands in the list's last chain, if only `&&` joins that chain.
pub(super) fn deciding_spans(list: &List) -> Vec<Range<usize>> {
    let Some(chain) = list.last().filter(|chain| !chain.in_background) else {
        return Vec::new();
    };
    if chain
        .rest
        .iter()
        .any(|(joint, _)| matches!(joint, Joint::Or))
    {
        return Vec::new();
    }
    let later = chain.rest.iter().map(|(_, pipeline)| pipeline);
    let pipelines = std::iter::once(&chain.first).chain(later);
    let unnegated = pipelines.filter(|pipeline| !pipeline.is_negated);
    let mut spans = Vec::new();
    for command in unnegated.filter_map(|pipeline| pipeline.commands.last()) {
        if let Form::Group(inner) | Form::Subshell(inner) = &command.form {
            spans.extend(deciding_spans(inner));
        } else if matches!(command.form, Form::Simple { .. }) {
            spans.push(command.span.clone());
        }
    }
    spans
}

/// Whether the shell may end at this operation, or end later with a status that it has chosen.
pub(super) fn may_leave(kind: &Kind) -> bool {
    let Kind::Run(run) = kind else { return false };
    run.program
        .known()
        .is_none_or(|name| WAYS_OUT.contains(&name))
}
