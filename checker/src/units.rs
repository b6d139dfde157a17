//! The small values that histories are made of.

use std::fmt;
use std::ops::{Add, BitAnd, BitOr, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The name of a node, service, part, group or fault.
pub type Name = compact_str::CompactString;

/// Whole microseconds: since the trial began, or between two instants of it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Micros(pub u64);

impl Micros {
    pub fn as_ms(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    pub fn times(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as u64)
    }
}

impl From<Duration> for Micros {
    fn from(duration: Duration) -> Self {
        Self(u64::try_from(duration.as_micros()).unwrap_or(u64::MAX))
    }
}

impl From<Micros> for Duration {
    fn from(micros: Micros) -> Self {
        Self::from_micros(micros.0)
    }
}

impl Add for Micros {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Micros {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1_000_000 => write!(f, "{:.1} ms", self.as_ms()),
            _ => write!(f, "{:.3} s", self.as_ms() / 1000.0),
        }
    }
}

/// A term, epoch or fencing token.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Term(pub u64);

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A node or a service, by its place in `start`: the nodes first, then the services.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EndPoint(pub usize);

/// A set of end points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EndPoints(u64);

impl EndPoints {
    /// How many nodes and services one trial can have.
    pub const CAPACITY: usize = u64::BITS as usize;
    pub const NONE: Self = Self(0);

    /// The first `count` end points.
    pub fn first(count: usize) -> Self {
        (0..count).map(EndPoint).collect()
    }

    pub fn contains(self, member: EndPoint) -> bool {
        self.0 >> member.0 & 1 == 1
    }

    pub fn insert(&mut self, member: EndPoint) {
        self.0 |= 1 << member.0;
    }

    pub fn remove(&mut self, member: EndPoint) {
        self.0 &= !(1 << member.0);
    }

    /// Inserts or removes.
    pub fn set(&mut self, member: EndPoint, present: bool) {
        if present {
            self.insert(member);
        } else {
            self.remove(member);
        }
    }

    pub fn filter(self, mut keep: impl FnMut(EndPoint) -> bool) -> Self {
        self.iter().filter(|&member| keep(member)).collect()
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = EndPoint> + Clone {
        let mut left = self;
        std::iter::from_fn(move || {
            let next = (!left.is_empty()).then(|| EndPoint(left.0.trailing_zeros() as usize))?;
            left.remove(next);
            Some(next)
        })
    }
}

impl From<EndPoint> for EndPoints {
    fn from(member: EndPoint) -> Self {
        Self(1 << member.0)
    }
}

impl FromIterator<EndPoint> for EndPoints {
    fn from_iter<I: IntoIterator<Item = EndPoint>>(members: I) -> Self {
        members.into_iter().fold(Self::NONE, |set, member| set | member.into())
    }
}

impl BitOr for EndPoints {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for EndPoints {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for EndPoints {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
