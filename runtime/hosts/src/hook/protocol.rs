//! The tool call that the hook examines.

pub(super) use crate::agents::ToolCall;
