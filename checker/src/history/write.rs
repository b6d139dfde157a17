//! Writes a record with `type` and `t` first, which is how people and the parser read it fastest.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{Event, Micros, Record};

#[derive(Serialize)]
struct Line<F> {
    r#type: &'static str,
    t: Micros,
    #[serde(flatten)]
    fields: F,
}

impl Record {
    fn line<F>(&self, r#type: &'static str, fields: F) -> Line<F> {
        Line { r#type, t: self.t, fields }
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (kind, fields) = match &self.event {
            Event::Start(start) => return self.line("start", start).serialize(to),
            Event::Process(process) => return self.line("process", process).serialize(to),
            Event::Status(status) => return self.line("status", status).serialize(to),
            Event::Vote(vote) => return self.line("vote", vote).serialize(to),
            Event::Act(act) => return self.line("act", act).serialize(to),
            Event::Op(op) => return self.line("op", op).serialize(to),
            Event::Fault { name } => ("fault", json!({ "name": name })),
            Event::Step { text, nodes } => ("step", json!({ "text": text, "nodes": nodes })),
            Event::Network { cut, degraded } => {
                ("network", json!({ "cut": cut, "degraded": degraded }))
            }
            Event::Clock { node, off } => ("clock", json!({ "node": node, "off": off })),
            Event::Stall { since } => ("stall", json!({ "since": since })),
            Event::Error { message } => ("error", json!({ "message": message })),
            Event::End => ("end", json!({})),
            Event::Unknown => ("unknown", json!({})),
        };
        self.line(kind, fields).serialize(to)
    }
}
