//! One step of a scenario: a verb and its options.

use std::fmt;

use schemars::JsonSchema;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use usurp_checker::Micros;

use crate::{Bandwidth, Chance, CutMode, Direction, Leap, Rate, Selector, Shape, Span, text};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Step {
    #[serde(flatten)]
    pub verb: Verb,
    #[serde(flatten)]
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    /// Choose nodes for later steps, and do nothing to them.
    Pick(Selector),
    /// Cut each of these nodes from everything else.
    Isolate(Selector),
    /// Cut these nodes, as one side, from their peers.
    Cut(Selector),
    /// Cut the whole cluster into a shape.
    Shape(Shape),
    /// Delay or throttle these nodes' links, or tamper with their packets.
    Slow(Selector),
    /// Reset these nodes' connections once.
    Reset(Selector),
    /// Repair these nodes' links.
    Heal(Selector),
    /// Send SIGSTOP.
    Pause(Selector),
    /// Send SIGCONT to those that are paused.
    Resume(Selector),
    /// Send SIGKILL or SIGTERM.
    Kill(Selector),
    /// Start those that are down.
    Restart(Selector),
    /// Make their clocks run at another rate.
    Skew(Selector),
    /// Make their clocks jump.
    Jump(Selector),
    /// Repair their clocks.
    Sync(Selector),
    /// Wait for something to happen.
    Await(Awaited),
    /// Let time pass.
    Hold(Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Awaited {
    /// The cluster is led, recovery is not due, or the bound is broken.
    Recovery,
    /// The cluster is led, whether or not recovery is due.
    Leader,
    /// Every running node has caught up with the leader's term.
    Agreement,
    /// Like `recovery`, and no new leader has been seen for three elections.
    Calm,
    Candidate,
    /// A vote for another node, which later steps can name as `voted-for`.
    Vote,
    NewLeader,
    StepDown,
    /// A report to the sink.
    Act,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum KillSignal {
    #[serde(rename = "SIGKILL")]
    Kill,
    #[serde(rename = "SIGTERM")]
    Term,
}

/// Declares each option once, for the struct, the schema and the reader.
macro_rules! options {
    ($($(#[$doc:meta])* $key:literal => $field:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
        pub struct Options {
            $($(#[$doc])*
            #[serde(rename = $key, skip_serializing_if = "Option::is_none")]
            pub $field: Option<$type>,)*
        }

        impl Options {
            const KEYS: &[&str] = &[$($key),*];

            /// False if `key` is not an option.
            fn read<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<bool, A::Error> {
                match key {
                    $($key => self.$field = Some(map.next_value()?),)*
                    _ => return Ok(false),
                }
                Ok(true)
            }
        }
    };
}

options! {
    /// A name for the nodes that this step chose or saw, for the rest of the scenario.
    "as" => bind: String,
    /// The other end of the links. The default is every other node and service.
    "peers" => peers: Selector,
    "direction" => direction: Direction,
    "mode" => mode: CutMode,
    /// The nodes that take the first places of a shape, in this order.
    "around" => around: Selector,
    /// One-way delay, such as `20ms`, `10ms-50ms` or `0.1 elections`.
    "delay" => delay: Span,
    "bandwidth" => bandwidth: Bandwidth,
    /// The share of packets that are dropped, such as `10%`.
    "loss" => loss: Chance,
    /// The share of packets that arrive twice.
    "duplicate" => duplicate: Chance,
    /// The share of packets that the next one overtakes.
    "reorder" => reorder: Chance,
    /// One named process of each node, or `any` for a random one.
    "part" => part: String,
    "signal" => signal: KillSignal,
    /// `slow`, `fast`, or a multiple of true time such as `0.5`.
    "rate" => rate: Rate,
    /// `10s` or `1s-1h` ahead; `-10s` back.
    "by" => by: Leap,
    /// Wait only for these nodes.
    "of" => of: Selector,
    /// The election to watch, where a cluster has several.
    "group" => group: String,
    /// Go on after this long, even if nothing happened.
    "within" => within: Span,
}

impl Verb {
    const KEYS: &[&str] = &[
        "pick", "isolate", "cut", "shape", "slow", "reset", "heal", "pause", "resume", "kill",
        "restart", "skew", "jump", "sync", "await", "hold",
    ];

    fn read<'de, A: MapAccess<'de>>(key: &str, map: &mut A) -> Result<Self, A::Error> {
        Ok(match key {
            "pick" => Self::Pick(map.next_value()?),
            "isolate" => Self::Isolate(map.next_value()?),
            "cut" => Self::Cut(map.next_value()?),
            "shape" => Self::Shape(map.next_value()?),
            "slow" => Self::Slow(map.next_value()?),
            "reset" => Self::Reset(map.next_value()?),
            "heal" => Self::Heal(map.next_value()?),
            "pause" => Self::Pause(map.next_value()?),
            "resume" => Self::Resume(map.next_value()?),
            "kill" => Self::Kill(map.next_value()?),
            "restart" => Self::Restart(map.next_value()?),
            "skew" => Self::Skew(map.next_value()?),
            "jump" => Self::Jump(map.next_value()?),
            "sync" => Self::Sync(map.next_value()?),
            "await" => Self::Await(map.next_value()?),
            "hold" => Self::Hold(map.next_value()?),
            _ => {
                return Err(Error::custom(text::unknown(
                    "step or option",
                    key,
                    [Self::KEYS, Options::KEYS].concat(),
                )));
            }
        })
    }

    fn options(&self) -> &'static [&'static str] {
        match self {
            Self::Pick(_) | Self::Sync(_) => &["as"],
            Self::Skew(_) => &["as", "rate"],
            Self::Jump(_) => &["as", "by"],
            Self::Isolate(_) => &["as", "direction", "mode"],
            Self::Cut(_) => &["as", "peers", "direction", "mode"],
            Self::Shape(_) => &["around", "mode"],
            Self::Slow(_) => {
                &["as", "peers", "direction", "delay", "bandwidth", "loss", "duplicate", "reorder"]
            }
            Self::Reset(_) => &["as", "peers"],
            Self::Heal(_) => &["as", "peers", "direction"],
            Self::Pause(_) | Self::Resume(_) | Self::Restart(_) => &["as", "part"],
            Self::Kill(_) => &["as", "part", "signal"],
            Self::Await(Awaited::Recovery) => &["as"],
            Self::Await(Awaited::Leader | Awaited::Agreement | Awaited::Calm) => &["as", "within"],
            Self::Await(_) => &["as", "of", "group", "within"],
            Self::Hold(_) => &[],
        }
    }

    /// The nodes that it acts on.
    pub fn subject(&self) -> Option<&Selector> {
        match self {
            Self::Pick(nodes)
            | Self::Isolate(nodes)
            | Self::Cut(nodes)
            | Self::Slow(nodes)
            | Self::Reset(nodes)
            | Self::Heal(nodes)
            | Self::Pause(nodes)
            | Self::Resume(nodes)
            | Self::Kill(nodes)
            | Self::Restart(nodes)
            | Self::Skew(nodes)
            | Self::Jump(nodes)
            | Self::Sync(nodes) => Some(nodes),
            Self::Shape(_) | Self::Await(_) | Self::Hold(_) => None,
        }
    }

    pub fn harms(&self) -> bool {
        self.harms_clocks() || self.harms_links() || matches!(self, Self::Pause(_) | Self::Kill(_))
    }

    pub fn harms_clocks(&self) -> bool {
        matches!(self, Self::Skew(_) | Self::Jump(_))
    }

    pub fn harms_links(&self) -> bool {
        matches!(
            self,
            Self::Isolate(_) | Self::Cut(_) | Self::Shape(_) | Self::Slow(_) | Self::Reset(_)
        )
    }
}

impl Step {
    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        let Options { peers, around, of, .. } = &self.options;
        self.verb.subject().into_iter().chain([peers, around, of].into_iter().flatten())
    }

    pub fn impairment(&self, election: Micros) -> crate::Impairment {
        crate::Impairment {
            delay: self.options.delay.map(|span| span.by_the_clock(election)),
            bandwidth: self.options.bandwidth,
            loss: self.options.loss,
            duplicate: self.options.duplicate,
            reorder: self.options.reorder,
        }
    }
}

impl From<Verb> for Step {
    fn from(verb: Verb) -> Self {
        Self { verb, options: Options::default() }
    }
}

/// As on one line of YAML.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let json = serde_json::to_string(self).map_err(|_| fmt::Error)?;
        let inner = &json[1..json.len() - 1];
        f.write_str(&inner.replace("\":", ": ").replace(',', ", ").replace('"', ""))
    }
}

// By hand, because `flatten` can neither refuse unknown keys nor keep a mistake's line.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(StepReader)
    }
}

struct StepReader;

impl<'de> Visitor<'de> for StepReader {
    type Value = Step;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a step, such as `isolate: leader`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Step, A::Error> {
        let (mut options, mut given) = (Options::default(), Vec::new());
        let mut verb: Option<(String, Verb)> = None;
        while let Some(key) = map.next_key::<String>()? {
            if options.read(&key, &mut map)? {
                given.push(key);
            } else if let Some((first, _)) =
                verb.replace((key.clone(), Verb::read(&key, &mut map)?))
            {
                return Err(Error::custom(format!(
                    "`{first}` and `{key}` are two steps; start each with `- `"
                )));
            }
        }
        let Some((name, verb)) = verb else {
            return Err(Error::custom(format!("a step needs one of: {}", Verb::KEYS.join(", "))));
        };
        if let Some(key) = given.iter().find(|key| !verb.options().contains(&key.as_str())) {
            let allowed = verb.options().join(", ");
            return Err(Error::custom(format!(
                "this `{name}` has no option `{key}`; it takes [{allowed}]"
            )));
        }
        let step = Step { verb, options };
        if matches!(step.verb, Verb::Slow(_)) && step.impairment(Micros(0)) == Default::default() {
            return Err(Error::custom("`slow` needs to say how, such as `delay: 20ms`"));
        }
        match (&step.verb, step.options.rate, step.options.by) {
            (Verb::Skew(_), None, _) => {
                Err(Error::custom("`skew` needs a rate, such as `rate: fast` or `rate: 0.5`"))
            }
            (Verb::Jump(_), _, None) => {
                Err(Error::custom("`jump` needs to say how far, such as `by: 10s` or `by: -1h`"))
            }
            _ => Ok(step),
        }
    }
}
