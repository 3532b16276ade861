//! What a finish reason means. A reply is finished only if the server says so: any reason not listed is a failure.

/// How a reply ended, if it did not fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FinishReason {
    /// The model has said all that it meant to, in text or in calls.
    Complete,
    /// The output cap or the window cut it.
    Length,
    /// The server could not read the model's call, and kept it back.
    MalformedCall,
    StoppedByWatcher,
}

/// Servers differ in case, so these are compared without it.
const REASONS: [(&str, FinishReason); 15] = [
    ("stop", FinishReason::Complete),
    ("tool_calls", FinishReason::Complete),
    ("function_call", FinishReason::Complete), // OpenAI's older name.
    ("eos", FinishReason::Complete),           // Together.
    ("eos_token", FinishReason::Complete),     // Hugging Face's TGI.
    ("stop_sequence", FinishReason::Complete), // TGI, and gateways to Anthropic.
    ("end_turn", FinishReason::Complete),      // Gateways to Anthropic.
    ("tool_use", FinishReason::Complete),
    ("length", FinishReason::Length),
    ("max_tokens", FinishReason::Length), // Gateways to Gemini and Anthropic.
    ("max_output_tokens", FinishReason::Length),
    ("model_length", FinishReason::Length), // Mistral.
    ("model_context_window_exceeded", FinishReason::Length), // Z.ai.
    ("malformed_function_call", FinishReason::MalformedCall), // Gemini.
    (
        "function_call_filter: malformed_function_call",
        FinishReason::MalformedCall,
    ),
];

/// The server chose to withhold the reply, and would do so again.
const FILTERED: [&str; 5] = [
    "content_filter",
    "safety",
    "recitation",
    "prohibited_content",
    "refusal",
];

impl FinishReason {
    pub(super) fn named(name: &str) -> Option<FinishReason> {
        let row = REASONS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        row.map(|(_, reason)| *reason)
    }
}

pub(super) fn is_filtered(name: &str) -> bool {
    FILTERED
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name))
}
