//! A question to a running process, as a target writes it.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::time::Duration;

use hyper::header::{HOST, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Uri};
use indexmap::IndexMap;
use minijinja::Value;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use usurp_workloads::text::Mistake;
use usurp_workloads::written_as_text;

use super::plan::duration;
use super::template::Template;
use crate::exchange::{Call, Via};
use crate::process::Launch;

/// A regular expression.
#[derive(Clone, Debug)]
pub struct Pattern(pub Regex);

impl FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        Regex::new(text).map(Self)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

written_as_text!(Pattern);

/// One of `http`, `tcp` and `command`.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// An `http://` URL.
    pub http: Option<Template>,
    /// The default is GET, or POST if there is something to `send`.
    pub method: Option<Template>,
    #[serde(default)]
    pub headers: IndexMap<String, Template>,
    /// A `host:port` to connect to.
    pub tcp: Option<Template>,
    /// The body of an HTTP request, or the bytes of a TCP one.
    pub send: Option<Template>,
    /// A TCP answer ends where this matches, and the connection is kept. Otherwise it ends with the connection.
    pub until: Option<Pattern>,
    /// A program whose standard output is the answer.
    pub command: Option<Vec<Template>>,
    /// The default is 1s.
    pub timeout: Option<Template>,
}

impl Request {
    /// `launch` turns a command into a process of the node that is asked.
    pub fn render(
        &self,
        context: &Value,
        path: &str,
        launch: impl FnOnce(&[Template], &str) -> Result<Launch, Mistake>,
    ) -> Result<Call, Mistake> {
        let text =
            |template: &Template, key: &str| template.render(context, &format!("{path}/{key}"));
        let wrong = |key: &str, message: String| Mistake::new(format!("{path}/{key}"), message);
        let send = self.send.as_ref().map(|send| text(send, "send")).transpose()?;
        let for_http = self.method.is_some() || !self.headers.is_empty();
        let via = match (&self.http, &self.tcp, &self.command) {
            (Some(url), None, None) if self.until.is_none() => {
                let url = text(url, "http")?;
                let (address, target) =
                    split_url(&url).map_err(|message| wrong("http", message))?;
                let method = match &self.method {
                    Some(name) => text(name, "method")?
                        .parse()
                        .map_err(|error| wrong("method", format!("{error}")))?,
                    None if send.is_some() => Method::POST,
                    None => Method::GET,
                };
                let mut headers = HeaderMap::new();
                let given = self
                    .headers
                    .iter()
                    .map(|(name, value)| Ok((name.as_str(), text(value, "headers")?)));
                for header in [Ok((HOST.as_str(), address.to_string()))].into_iter().chain(given) {
                    let (name, value) = header?;
                    let parsed =
                        name.parse::<HeaderName>().ok().zip(value.parse::<HeaderValue>().ok());
                    let (name, value) = parsed.ok_or_else(|| {
                        wrong("headers", format!("`{name}` is not a valid header"))
                    })?;
                    headers.insert(name, value);
                }
                Via::Http { address, method, target, headers, body: send.unwrap_or_default() }
            }
            (None, Some(address), None) if !for_http => Via::Tcp {
                address: parse_address(&text(address, "tcp")?)
                    .map_err(|message| wrong("tcp", message))?,
                send,
                until: self.until.clone().map(|pattern| pattern.0),
            },
            (None, None, Some(command)) if !for_http && send.is_none() && self.until.is_none() => {
                Via::Command(launch(command, &format!("{path}/command"))?)
            }
            _ => {
                let forms = "`http` (with `method`, `headers`, `send`), `tcp` (with `send`, `until`) or `command`";
                return Err(Mistake::new(path, format!("a request is one of {forms}")));
            }
        };
        let timeout = duration(&self.timeout, context, &format!("{path}/timeout"))?;
        Ok(Call { via, timeout: timeout.unwrap_or(Duration::from_secs(1)) })
    }
}

fn split_url(url: &str) -> Result<(SocketAddr, Uri), String> {
    let malformed = || format!("`{url}` should be like `http://{{{{ node.listen.PORT }}}}/status`");
    let parsed: Uri = url.parse().map_err(|_| malformed())?;
    let authority =
        parsed.authority().filter(|_| parsed.scheme_str() == Some("http")).ok_or_else(malformed)?;
    let target = parsed.path_and_query().cloned().map_or_else(Uri::default, Uri::from);
    Ok((parse_address(authority.as_str())?, target))
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let address = text.replace("localhost", "127.0.0.1").parse();
    address.map_err(|_| {
        format!("`{text}` is not a node's address, such as `{{{{ node.listen.PORT }}}}`")
    })
}
