//! The names of a trial's nodes and services.

use rustc_hash::FxHashMap;

use crate::event::Start;
use crate::{EndPoint, EndPoints, Malformed, Name};

#[derive(Clone, Debug)]
pub(super) struct Roster {
    names: Vec<Name>,
    places: FxHashMap<Name, EndPoint>,
    pub nodes: EndPoints,
    pub services: EndPoints,
}

impl Roster {
    pub fn new(start: &Start) -> Result<Self, Malformed> {
        let names = [start.nodes.as_slice(), &start.services].concat();
        if start.nodes.is_empty() {
            return Err(Malformed::NoNodes);
        }
        if names.len() > EndPoints::CAPACITY {
            return Err(Malformed::TooManyEndPoints(names.len()));
        }
        let mut places = FxHashMap::default();
        for (place, name) in names.iter().enumerate() {
            if places.insert(name.clone(), EndPoint(place)).is_some() {
                return Err(Malformed::DuplicateName(name.clone()));
            }
        }
        let nodes = EndPoints::first(start.nodes.len());
        let services = EndPoints::first(names.len()) - nodes;
        Ok(Self { names, places, nodes, services })
    }

    pub fn name(&self, end_point: EndPoint) -> &Name {
        &self.names[end_point.0]
    }

    pub fn find(&self, name: &str) -> Option<EndPoint> {
        self.places.get(name).copied()
    }

    pub fn find_node(&self, name: &str) -> Option<EndPoint> {
        self.find(name).filter(|&found| self.nodes.contains(found))
    }

    pub fn end_point(&self, name: &Name) -> Result<EndPoint, Malformed> {
        self.find(name).ok_or_else(|| Malformed::UnknownNode(name.clone()))
    }

    pub fn node(&self, name: &Name) -> Result<EndPoint, Malformed> {
        self.find_node(name).ok_or_else(|| Malformed::UnknownNode(name.clone()))
    }
}
