//! Whether the model gets tools, or writes plain code. The user may say; otherwise kodr goes by what the server tells.

use crate::agent::history::ReplyFormat;
use crate::error::Result;
use crate::model::Model;

/// `wants_tools` is `--tools` or `--no-tools`. `so_far` is the format of this model's earlier turns, if it had any.
pub fn choose(
    wants_tools: Option<bool>,
    so_far: Option<ReplyFormat>,
    model: &Model,
    tell: &dyn Fn(&str),
) -> Result<ReplyFormat> {
    let reason = match wants_tools {
        Some(true) => return model.require_tools().map(|()| ReplyFormat::ToolCalls),
        Some(false) => return Ok(ReplyFormat::Files),
        None if model.has_tools == Some(false) => "cannot call tools on this server",
        // A template that has no place for a call in the history is the mark of a model that was not trained on work
        // with tools over many turns.
        None if model.dialect.template_drops_calls => {
            "has a chat template that drops its tool calls"
        }
        None if so_far == Some(ReplyFormat::Files) => "has had no tools in this conversation",
        None => return Ok(ReplyFormat::ToolCalls),
    };
    tell(&format!(
        "{} {reason}, so it is asked for plain code (--no-tools)",
        model.name
    ));
    Ok(ReplyFormat::Files)
}

/// kodr has found that the model cannot work with tools. With `--no-tools` it may be of any size.
pub fn is_small_model(format: ReplyFormat, wants_tools: Option<bool>) -> bool {
    format == ReplyFormat::Files && wants_tools.is_none()
}

/// Plain code is for changing files. A model that fails at long work with tools can still make a call and read its
/// result, so it keeps the tools that the user has set up.
pub fn takes_mcp_tools(format: ReplyFormat, wants_tools: Option<bool>, model: &Model) -> bool {
    let can_call = model.dialect.template_drops_calls && model.has_tools != Some(false);
    format == ReplyFormat::ToolCalls || (is_small_model(format, wants_tools) && can_call)
}
