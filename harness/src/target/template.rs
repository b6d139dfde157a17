//! Text with `{{ holes }}`, and the values that fill them.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::{Enumerator, Object};
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};
use regex::Regex;
use usurp_workloads::text::{Mistake, unknown};
use usurp_workloads::{parse_duration, written_as_text};

/// Nothing is escaped: the results are arguments and files, never markup or shell input.
static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_keep_trailing_newline(true);
    environment.set_debug(false);
    environment.add_filter("base64", |text: Value| BASE64_STANDARD.encode(text.to_string()));
    environment.add_filter("ms", |text: &str| match parse_duration(text) {
        Ok(duration) => Ok(duration.as_millis() as u64),
        Err(why) => Err(minijinja::Error::new(ErrorKind::InvalidOperation, why)),
    });
    environment.set_formatter(|output, state, value| match value.kind() {
        // As in YAML, and as programs' flags want it.
        minijinja::value::ValueKind::Bool => Ok(write!(output, "{}", value.is_true())?),
        _ => minijinja::escape_formatter(output, state, value),
    });
    environment
});

#[derive(Clone, Debug, PartialEq)]
pub struct Template(String);

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Environment::empty().template_from_str(text).map_err(|error| describe(&error))?;
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

written_as_text!(Template);

impl Template {
    /// `path` is where it stands in the file.
    pub fn render(&self, context: &Value, path: &str) -> Result<String, Mistake> {
        if !self.0.contains('{') {
            return Ok(self.0.clone());
        }
        ENVIRONMENT.render_str(&self.0, context).map_err(|error| {
            let misspelling =
                (error.kind() == ErrorKind::UndefinedError).then(|| self.misspelling(context));
            Mistake::new(path, misspelling.flatten().unwrap_or_else(|| describe(&error)))
        })
    }

    /// An argument list. An `{% if %}` that yields nothing yields no argument.
    pub fn render_all(list: &[Self], context: &Value, path: &str) -> Result<Vec<String>, Mistake> {
        let mut rendered = Vec::new();
        for (at, template) in list.iter().enumerate() {
            let text = template.render(context, &format!("{path}/{at}"))?;
            if !(text.is_empty() && template.0.starts_with("{% if")) {
                rendered.push(text);
            }
        }
        Ok(rendered)
    }

    /// The engine says only that something is undefined, so look for the name that is.
    fn misspelling(&self, context: &Value) -> Option<String> {
        let template = ENVIRONMENT.template_from_str(&self.0).ok()?;
        let mut free: Vec<String> = template.undeclared_variables(true).into_iter().collect();
        free.retain(|name| ENVIRONMENT.globals().all(|(global, _)| global != name));
        free.sort();
        // What is left are loop variables, and those are nodes.
        let of_nodes = Regex::new(r"\w+(\.(?:dial|listen)\.[\w.]+)").ok()?;
        free.extend(of_nodes.captures_iter(&self.0).map(|found| format!("node{}", &found[1])));
        free.iter().find_map(|name| first_missing(context, name))
    }
}

fn first_missing(context: &Value, dotted: &str) -> Option<String> {
    let mut value = context.clone();
    for key in dotted.split('.') {
        let inner = value.get_attr(key).ok()?;
        if inner.is_undefined() {
            let known = value.try_iter().ok()?.map(|key| key.to_string());
            return Some(format!("in `{dotted}`: {}", unknown("name", key, known)));
        }
        value = inner;
    }
    None
}

fn describe(error: &minijinja::Error) -> String {
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    format!("in a template, {}{detail}", error.kind())
}

/// Prints as `host:port`, and has `.host` and `.port`.
#[derive(Debug)]
pub struct Address(pub SocketAddr);

impl Object for Address {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str()? {
            "host" => Some(self.0.ip().to_string().into()),
            "port" => Some(self.0.port().into()),
            _ => None,
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&["host", "port"])
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
