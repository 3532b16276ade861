use serde_json::Value;

/// The rules of the strictest chat templates. Returns the first one that a request breaks.
pub fn fault(request: &Value) -> Option<String> {
    let messages = request["messages"].as_array()?;
    let mut unanswered: Vec<&Value> = Vec::new();
    let mut ids: Vec<&Value> = Vec::new();
    let mut previous = "";
    for (index, message) in messages.iter().enumerate() {
        let role = message["role"].as_str().unwrap_or_default();
        let may_follow = match role {
            "system" => index == 0,
            "user" => ["system", "assistant"].contains(&previous) && unanswered.is_empty(),
            "assistant" => ["user", "tool"].contains(&previous) && unanswered.is_empty(),
            "tool" => !unanswered.is_empty() && *unanswered.remove(0) == message["tool_call_id"],
            _ => false,
        };
        if !may_follow {
            return Some(format!("message {index}: {role} may not follow {previous}"));
        }
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let arguments = serde_json::from_str::<Value>(
                call["function"]["arguments"].as_str().unwrap_or_default(),
            );
            if !arguments.is_ok_and(|arguments| arguments.is_object())
                || call["id"] == ""
                || ids.contains(&&call["id"])
            {
                return Some(format!(
                    "message {index} has a malformed call or a repeated id"
                ));
            }
            unanswered.push(&call["id"]);
            ids.push(&call["id"]);
        }
        if role == "assistant" && message["content"] == "" && unanswered.is_empty() {
            return Some(format!("message {index} is empty"));
        }
        previous = role;
    }
    (previous == "assistant" || !unanswered.is_empty())
        .then(|| "the last message is not the user's or a result".into())
}
