//! The markers that models put around a call. Families differ in little else, so a new family is a row of the table.

use super::tag::Tag;

struct Family {
    /// Only a call follows one of these.
    opening: &'static [&'static str],
    /// Between the parts of a call. Alone, these prove nothing.
    between: &'static [&'static str],
    closing: &'static [&'static str],
    /// These start a tool's result. A model that writes one is inventing it.
    result: &'static [&'static str],
    /// These end the model's turn. A server that does not stop there lets the model invent the next turn.
    turn_end: &'static [&'static str],
}

const NONE: Family = Family {
    opening: &[],
    between: &[],
    closing: &[],
    result: &[],
    turn_end: &[],
};

#[rustfmt::skip]
static FAMILIES: [Family; 17] = [
    // Hermes, Qwen, GLM, SmolLM
    Family { opening: &["<tool_call>", "<tools>", "<function="], closing: &["</tool_call>", "</tools>", "</function>"],
             result: &["<tool_response>", "<|observation|>"], turn_end: &["<|im_end|>", "<|endoftext|>"], ..NONE },
    // MiniMax, and models that learned from Claude's transcripts
    Family { opening: &["<minimax:tool_call>", "<tool_use>"], closing: &["</tool_use>", "</invoke>"],
             result: &["<function_results>", "<tool_result>", "<tool_output>", "<result>"], ..NONE },
    // Mistral
    Family { opening: &["[TOOL_CALLS]", "[ARGS]", CALL_ID], result: &["[TOOL_RESULTS]", "</s>"], ..NONE },
    // Llama
    Family { opening: &["<|python_tag|>", "<|python_start|>"], closing: &["<|python_end|>"],
             result: &["<|start_header_id|>"], turn_end: &["<|eom_id|>", "<|eot_id|>"], ..NONE },
    // DeepSeek
    Family { opening: &["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"], between: &["function<｜tool▁sep｜>"],
             result: &["<｜tool▁outputs▁begin｜>", "<｜tool▁output▁begin｜>"], turn_end: &["<｜end▁of▁sentence｜>"], ..NONE },
    // Kimi
    Family { opening: &["<|tool_calls_section_begin|>", "<|tool_call_begin|>"],
             between: &["<|tool_call_argument_begin|>"], closing: &["<|tool_call_end|>", "<|tool_calls_section_end|>"],
             result: &["<|im_system|>"], ..NONE },
    // Gemma 3
    Family { opening: &["```tool_code", "```tool_call", "<tool_code>"], closing: &["</tool_code>"],
             result: &["```tool_output"], turn_end: &["<end_of_turn>"], ..NONE },
    // FunctionGemma, Gemma 4
    Family { opening: &["<start_function_call>", "<|tool_call>"], closing: &["<end_function_call>", "<tool_call|>"],
             result: &["<start_function_response>", "<|tool_response>"], turn_end: &["<turn|>"], ..NONE },
    // gpt-oss
    Family { opening: &["to=functions."],
             between: &["<|start|>assistant", "<|channel|>commentary", "<|channel|>analysis", "<|constrain|>json",
                        "json<|message|>", "code<|message|>", "to="],
             result: &["<|start|>functions."], turn_end: &["<|call|>", "<|return|>", "<|end|>"], ..NONE },
    // LFM2
    Family { opening: &["<|tool_call_start|>"], closing: &["<|tool_call_end|>"], result: &["<|tool_response_start|>"],
             ..NONE },
    // Olmo
    Family { opening: &["<function_calls>"], closing: &["</function_calls>"], result: &["<|im_start|>"], ..NONE },
    // Nemotron
    Family { opening: &["<TOOLCALL>"], closing: &["</TOOLCALL>"], result: &["<TOOL_RESPONSE>"],
             turn_end: &["<SPECIAL_12>"], ..NONE },
    // Cohere
    Family { opening: &["<|START_ACTION|>"], closing: &["<|END_ACTION|>"], result: &["<|START_TOOL_RESULT|>"],
             turn_end: &["<|END_OF_TURN_TOKEN|>", "<|END_RESPONSE|>"], ..NONE },
    // Granite, Phi
    Family { opening: &["<|tool_call|>", "<function_call>"], closing: &["<|/tool_call|>", "</function_call>"],
             turn_end: &["<|end_of_text|>"], ..NONE },
    // InternLM
    Family { opening: &["<|action_start|>"], closing: &["<|action_end|>"], ..NONE },
    // LM Studio, for models without a format of their own
    Family { opening: &["[TOOL_REQUEST]"], closing: &["[END_TOOL_REQUEST]"], result: &["[TOOL_RESULT]"], ..NONE },
    // ReAct prompts. These are ordinary words too, so none of them is an opening.
    Family { between: &["Action Input:", "Action:"], result: &["Observation:"], ..NONE },
];

/// Mistral follows it with an id, which is no part of the call.
pub const CALL_ID: &str = "[CALL_ID]";

/// Relatives of a family put their own name into its tag, as in `<seed:tool_call>`.
const TAG_STEMS: [&str; 3] = ["tool_call", "toolcall", "function_call"];

/// What gpt-oss and Cohere put before an answer.
const ANSWER_OPENINGS: [&str; 3] = [
    "<|start|>assistant<|channel|>final<|message|>",
    "<|channel|>final<|message|>",
    "<|START_RESPONSE|>",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Opening,
    Between,
    Closing,
    Result,
    TurnEnd,
    /// A control token that the table does not have.
    OtherToken,
}

/// The marker that `text` starts with, and its text.
pub fn marker(text: &str) -> Option<(Marker, &str)> {
    for family in &FAMILIES {
        let columns = [
            (Marker::Opening, family.opening),
            (Marker::Between, family.between),
            (Marker::Closing, family.closing),
            (Marker::Result, family.result),
            (Marker::TurnEnd, family.turn_end),
        ];
        for (kind, markers) in columns {
            if let Some(found) = markers.iter().find(|marker| text.starts_with(**marker)) {
                return Some((kind, found));
            }
        }
    }
    let tag = Tag::at(text).filter(|tag| !tag.has_attributes)?;
    let is_relative = TAG_STEMS.iter().any(|stem| tag.name.contains(stem));
    let kind = match (is_relative, tag.is_closing) {
        (true, false) => Marker::Opening,
        (true, true) => Marker::Closing,
        _ if tag.is_control_token() => Marker::OtherToken,
        _ => return None,
    };
    Some((kind, &text[..tag.length]))
}

/// Whether the model should have stopped before `text`.
pub fn runs_on(text: &str) -> bool {
    matches!(
        marker(text.trim_start()),
        Some((Marker::Result | Marker::TurnEnd, _))
    )
}

/// The answer without the template's tokens around it, if the server has left any in.
pub fn without_framing(text: &str) -> Option<&str> {
    let whole = text.trim_end();
    if whole.trim_start() == "</think>" {
        return Some("");
    }
    let mut inner = whole;
    for opening in ANSWER_OPENINGS {
        inner = inner.trim_start().strip_prefix(opening).unwrap_or(inner);
    }
    for ending in FAMILIES.iter().flat_map(|family| family.turn_end) {
        inner = inner.strip_suffix(ending).unwrap_or(inner);
    }
    (inner.len() < whole.len()).then_some(inner)
}
