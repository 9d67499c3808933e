//! A request to a language model, as far as all vendors agree: a list of messages that each have a role, or a prompt.

use serde_json::Value;

const LISTS: [&str; 4] = ["messages", "contents", "input", "history"];
const PROMPTS: [&str; 4] = ["prompt", "question", "input", "inputs"];

pub struct Conversation<'a> {
    body: &'a Value,
    messages: &'a [Value],
    /// The model's last reply is `messages[reply.start..reply.end]`. What follows is new in this turn.
    reply: std::ops::Range<usize>,
}

impl<'a> Conversation<'a> {
    pub fn of(body: &'a Value) -> Option<Self> {
        let fields = body.as_object()?;
        let list = fields.iter().find_map(|(name, value)| {
            let has_role = |item: &Value| item.get("role").is_some() && is_from_model(item);
            value.as_array().filter(|items| LISTS.contains(&name.as_str()) || items.iter().any(has_role))
        });
        let prompt = PROMPTS.iter().find_map(|name| fields.get(*name).filter(|value| value.is_string()));
        let Some(messages) = list.map(Vec::as_slice).or(prompt.map(std::slice::from_ref)) else {
            return Self::of(fields.get("request")?);
        };
        let end = messages.iter().rposition(is_from_model).map_or(0, |last| last + 1);
        let start =
            messages[..end].iter().rposition(|message| !is_from_model(message)).map_or(0, |at| at + 1);
        Some(Self { body, messages, reply: start..end })
    }

    /// The texts that the user's side has added since the model's last reply, without the results of tools.
    pub fn new_texts(&self) -> Vec<&'a str> {
        let is_users = |message: &&Value| message.get("role").is_none_or(|role| role == "user");
        let messages = self.messages[self.reply.end..].iter().filter(is_users);
        let parts = messages.filter(|message| answered_call(message).is_none()).flat_map(parts_of);
        let prompt = PROMPTS.iter().filter_map(|name| self.body.get(name));
        let mut texts: Vec<_> =
            parts.chain(prompt).filter_map(|part| part.get("text").unwrap_or(part).as_str()).collect();
        texts.dedup();
        texts
    }

    /// The texts by which it may quote the answer that it follows: the model's last reply, and the ids after that.
    pub fn quoted_answer(&self) -> Vec<&'a str> {
        let mut quoted = Vec::new();
        for (index, message) in self.messages.iter().enumerate().skip(self.reply.start) {
            let is_wanted = |name: &str| match self.reply.contains(&index) {
                true => !matches!(name, "role" | "type" | "status"),
                false => name.ends_with("_id"),
            };
            quoted.extend(named_texts("", message, &is_wanted));
        }
        let ids = self.body.as_object().into_iter().flatten().filter(|(name, _)| name.ends_with("_id"));
        quoted.extend(ids.filter_map(|(_, id)| id.as_str()));
        quoted
    }

    /// The id of each call of a tool that this turn answers, with its result.
    pub fn tool_results(&self) -> Vec<(&'a str, String)> {
        let result = |item: &'a Value| {
            let content = ["content", "output"].iter().find_map(|name| item.get(name));
            let content = content.or(item.pointer("/functionResponse/response"))?;
            let texts = named_texts("", content, &|name| name != "type");
            Some((answered_call(item)?, texts.join("\n")))
        };
        let results = self.messages[self.reply.end..].iter().flat_map(|message| match result(message) {
            Some(result) => vec![result],
            None => parts_of(message).iter().filter_map(result).collect(),
        });
        results.collect()
    }

    /// The name of the tool that the model called under this id.
    pub fn tool_name(&self, id: &str) -> Option<&'a str> {
        let mut items = self.messages[self.reply.clone()].iter().flat_map(|message| {
            let calls = message.get("tool_calls").and_then(Value::as_array).into_iter().flatten();
            parts_of(message).iter().chain(calls).chain([message])
        });
        let name = |call: &'a Value| {
            ["/name", "/function/name", "/functionCall/name"].iter().find_map(|at| call.pointer(at))
        };
        items.find_map(|call| name(call).filter(|_| texts_in(call).contains(&id)))?.as_str()
    }

    pub fn has_tools(&self) -> bool {
        [self.body].into_iter().chain(self.messages).any(|part| part.pointer("/tools/0").is_some())
    }

    /// The same for a request and its retry, and larger for any later turn.
    pub fn length(&self) -> usize {
        self.messages.len() + self.new_texts().len()
    }
}

/// A client sets its own notes apart from the user's words with tags such as `<system-reminder>`. A tag of one
/// word, such as `<output>`, only frames those.
pub fn without_notes(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('<') {
        let is_note = |name: &str| {
            name.contains(['-', '_']) && name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
        };
        let tag = after.split_once('>').filter(|(name, _)| is_note(name));
        let after_note = tag.and_then(|(name, inside)| inside.split_once(&format!("</{name}>")));
        kept += before;
        kept.extend(after_note.is_none().then_some('<'));
        rest = after_note.map_or(after, |(_, rest)| rest);
    }
    (kept + rest).trim().to_owned()
}

fn is_from_model(message: &Value) -> bool {
    match (message.get("role").and_then(Value::as_str), message.get("type").and_then(Value::as_str)) {
        (Some(role), _) => matches!(role, "assistant" | "model"),
        (None, kind) => kind.is_some_and(|kind| kind == "reasoning" || kind.ends_with("_call")),
    }
}

fn parts_of(message: &Value) -> &[Value] {
    match message.get("content").or(message.get("parts")).unwrap_or(message) {
        Value::Array(parts) => parts,
        one => std::slice::from_ref(one),
    }
}

/// The id of the call, if this message or part is a tool's result.
fn answered_call(item: &Value) -> Option<&str> {
    let id = ["/tool_use_id", "/tool_call_id", "/call_id", "/functionResponse/id", "/functionResponse/name"];
    id.iter().find_map(|at| item.pointer(at)).filter(|_| !is_from_model(item))?.as_str()
}

fn named_texts<'a>(name: &str, value: &'a Value, is_wanted: &dyn Fn(&str) -> bool) -> Vec<&'a str> {
    match value {
        Value::String(text) if is_wanted(name) => vec![text],
        Value::Array(items) => items.iter().flat_map(|item| named_texts(name, item, is_wanted)).collect(),
        Value::Object(all) => all.iter().flat_map(|(key, item)| named_texts(key, item, is_wanted)).collect(),
        _ => Vec::new(),
    }
}

/// Each string in a JSON value.
pub fn texts_in(value: &Value) -> Vec<&str> {
    named_texts("", value, &|_| true)
}

/// Tools that ran at once report in the order in which they ended. This puts their results in that of their calls.
pub(super) fn sort_results(body: &mut Value) {
    for messages in body.as_object_mut().into_iter().flatten().filter_map(|(_, list)| list.as_array_mut()) {
        let replies = messages.iter().filter(|message| is_from_model(message));
        let calls: Vec<_> = replies.flat_map(texts_in).map(str::to_owned).collect();
        sort_by_call(messages, &calls);
        if !messages.iter().any(is_from_model) {
            continue;
        }
        for name in ["content", "parts"] {
            let parts = messages.iter_mut().filter_map(|message| message.get_mut(name)?.as_array_mut());
            parts.for_each(|parts| sort_by_call(parts, &calls));
        }
    }
}

fn sort_by_call(items: &mut [Value], calls: &[String]) {
    for results in items.chunk_by_mut(|a, b| answered_call(a).and(answered_call(b)).is_some()) {
        results.sort_by_cached_key(|result| {
            let id = answered_call(result).unwrap_or_default().to_owned();
            (calls.iter().position(|call| *call == id), id)
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_vendors_form_has_the_same_parts() {
        let [question, more] = ["list them", "quickly"].map(|text| json!({"role": "user", "content": text}));
        for body in [
            json!({"messages": [question,
                {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "ls"}]},
                {"role": "user", "content": [{"tool_use_id": "c1", "content": "a"}, {"text": "quickly"}]}]}),
            json!({"messages": [question,
                {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "ls"}}]},
                {"role": "tool", "tool_call_id": "c1", "content": "a"}, more]}),
            json!({"input": [question, {"type": "function_call", "call_id": "c1", "name": "ls"},
                {"type": "function_call_output", "call_id": "c1", "output": "a"}, more]}),
            json!({"request": {"contents": [question,
                {"role": "model", "parts": [{"functionCall": {"id": "c1", "name": "ls"}}]},
                {"role": "user", "parts": [{"functionResponse": {"id": "c1", "response": {"output": "a"}}}, {"text": "quickly"}]}]}}),
        ] {
            let conversation = Conversation::of(&body).unwrap();
            assert_eq!(conversation.new_texts(), ["quickly"], "{body}");
            assert_eq!(conversation.tool_results(), [("c1", "a".to_owned())], "{body}");
            assert_eq!(conversation.tool_name("c1"), Some("ls"), "{body}");
            assert!(conversation.quoted_answer().contains(&"c1"), "{body}");
        }
    }

    #[test]
    fn results_are_sorted_and_nothing_else_is() {
        let body = |first: &str, second: &str| {
            let mut body = json!({"messages": [
                {"role": "assistant", "content": [{"id": "z"}, {"id": "a"}]},
                {"role": "user", "content": [{"tool_use_id": first}, {"tool_use_id": second}, {"text": first}, {"text": second}]},
            ]});
            sort_results(&mut body);
            texts_in(&body["messages"][1]["content"]).concat()
        };
        assert_eq!([body("a", "z"), body("z", "a")], ["zaaz", "zaza"]);
    }
}
