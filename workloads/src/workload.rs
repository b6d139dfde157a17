//! The workload file, and whether it fits a given cluster.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::select::ROLES;
use crate::sighting::VOTED_FOR;
use crate::text::{Mistake, unknown};
use crate::{Awaited, Length, Step, Tactic, Verb};

/// What usurp does to a cluster: a choice of fault scenarios.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    /// The version of this format: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The size of the cluster, in place of the target's. `--nodes` overrides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    /// Without `nodes` or `--nodes`, each trial draws its size from these and the target's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<usize>,
    /// The default of `--rounds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounds: Option<NonZeroU64>,
    /// The default of `--duration`, unless `--trials` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<Length>,
    #[serde(default)]
    pub order: Order,
    /// Built-in workloads whose scenarios are added to these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// Each round draws a scenario by weight.
    #[default]
    Random,
    /// The scenarios are played from first to last.
    Listed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// Recoveries are reported under this name.
    pub name: String,
    /// How likely it is, against the others. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<u16>,
    /// Leave it out for smaller clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_nodes: Option<usize>,
    /// Leave it out for targets that lack one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Feature>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// In place of `steps`: make them up afresh for each round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tactic: Option<Tactic>,
}

/// Something that only some targets have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    /// Traffic that usurp can cut.
    Links,
    /// Links on the packet network.
    Packets,
    Services,
    /// Several named processes in a node.
    Parts,
    /// Nodes that report to the sink.
    Acts,
    /// Faults reach the monotonic clock, as a change of rate must.
    Skew,
    /// No promise about drift that a clock's jump would break.
    JumpsAhead,
    /// Faults spare the monotonic clock, so the wall clock can be set back.
    JumpsBack,
}

/// The cluster that a workload is to be played on.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub nodes: Vec<String>,
    pub services: Vec<String>,
    pub parts: Vec<String>,
    pub groups: Vec<String>,
    pub features: Vec<Feature>,
}

impl Workload {
    /// Whether some of its rounds are made up as it goes.
    pub fn hunts(&self) -> bool {
        self.scenarios.iter().any(|it| it.tactic.is_some())
    }

    pub fn harms(&self) -> bool {
        self.verbs().any(Verb::harms)
    }

    pub fn harms_clocks(&self) -> bool {
        self.verbs().any(Verb::harms_clocks)
    }

    fn verbs(&self) -> impl Iterator<Item = &Verb> {
        self.scenarios.iter().flat_map(|it| &it.steps).map(|step| &step.verb)
    }

    /// Drops the scenarios that are not for this cluster, and checks the names in the rest.
    pub fn fit(&mut self, stage: &Stage) -> Result<(), Mistake> {
        for (at, scenario) in self.scenarios.iter().enumerate().filter(|(_, it)| it.suits(stage)) {
            scenario
                .check(stage)
                .map_err(|it| Mistake::new(format!("scenarios/{at}/{}", it.path), it.message))?;
        }
        self.scenarios.retain(|scenario| scenario.suits(stage));
        Ok(())
    }
}

impl Scenario {
    pub(crate) fn weight(&self) -> u32 {
        self.weight.unwrap_or(1).into()
    }

    fn suits(&self, stage: &Stage) -> bool {
        self.weight() > 0
            && self.min_nodes.unwrap_or(0) <= stage.nodes.len()
            && self.needs.iter().all(|feature| stage.features.contains(feature))
    }

    fn check(&self, stage: &Stage) -> Result<(), Mistake> {
        if self.steps.is_empty() == self.tactic.is_none() {
            let rule = "a scenario needs at least one step, or else a `tactic`";
            return Err(Mistake::new("steps", rule));
        }
        let mut words: Vec<String> = ROLES.map(String::from).into();
        words.extend(stage.nodes.iter().chain(&stage.services).cloned());
        words.extend(stage.groups.iter().map(|group| format!("leader:{group}")));
        let reserved = words.len();
        for (at, step) in self.steps.iter().enumerate() {
            check_step(step, stage, &words, reserved)
                .map_err(|message| Mistake::new(format!("steps/{at}"), message))?;
            words.extend(step.options.bind.clone());
            if step.verb == Verb::Await(Awaited::Vote) {
                words.push(VOTED_FOR.to_owned());
            }
        }
        Ok(())
    }
}

/// `words` are the names that the step may use; the first `reserved` of them cannot be bound.
fn check_step(step: &Step, stage: &Stage, words: &[String], reserved: usize) -> Result<(), String> {
    let known = |kind, word: &str, known: &[String]| match known.iter().any(|name| name == word) {
        true => Ok(()),
        false => Err(unknown(kind, word, known)),
    };
    for word in step.selectors().flat_map(|selector| selector.words()) {
        known("node or role", word, words)?;
        if word == "services" && stage.services.is_empty() {
            return Err("the target has no services".to_owned());
        }
    }
    if let Some(part) = step.options.part.as_ref().filter(|part| *part != "any") {
        known("process", part, &stage.parts)?;
    }
    if let Some(group) = &step.options.group {
        known("group", group, &stage.groups)?;
    }
    if let Some(name) = step
        .options
        .bind
        .as_ref()
        .filter(|name| words[..reserved].contains(name) || name.parse::<usize>().is_ok())
    {
        return Err(format!("`{name}` already has a meaning; bind another name"));
    }
    if step.options.by.is_some_and(|by| by.back) && !stage.features.contains(&Feature::JumpsBack) {
        return Err(
            "a monotonic clock never goes back; give the target `clock: { monotonic: false }`, \
                    or the scenario `needs: [jumps-back]`"
                .to_owned(),
        );
    }
    if step.options.rate.is_some() && !stage.features.contains(&Feature::Skew) {
        return Err("a skew has to reach the monotonic clock, which this target spares; \
                    `needs: [skew]` leaves a scenario out for such a target"
            .to_owned());
    }
    if step.verb.harms_links() && !stage.features.contains(&Feature::Links) {
        return Err(
            "there is no link to harm: the target needs two end points and a `proxied` port"
                .to_owned(),
        );
    }
    if step.impairment(Default::default()).needs_packets()
        && !stage.features.contains(&Feature::Packets)
    {
        return Err("`loss`, `duplicate` and `reorder` need `--network packet`, since proxies see no packets; \
                    `needs: [packets]` leaves a scenario out on the proxy network"
            .to_owned());
    }
    Ok(())
}
