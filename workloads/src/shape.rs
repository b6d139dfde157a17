//! Partitions of a whole cluster. A shape only says which places in a row of nodes can talk.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use usurp_checker::EndPoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// Two sides, as even as can be. The first node is on the smaller one.
    Halves,
    /// Sides that are each too small for a majority.
    NoMajority,
    /// Two sides that only the first node joins.
    Bridge,
    /// Every node reaches a majority, and no two the same one.
    Ring,
    /// A line, with the first node at one end.
    Chain,
    /// Only the first node reaches the others.
    Star,
}

impl Shape {
    /// The directed links to cut.
    pub fn cuts(self, row: &[EndPoint]) -> Vec<(EndPoint, EndPoint)> {
        let places = (0..row.len()).flat_map(|a| (0..row.len()).map(move |b| (a, b)));
        places
            .filter(|&(a, b)| a != b && !self.joins(a, b, row.len()))
            .map(|(a, b)| (row[a], row[b]))
            .collect()
    }

    fn joins(self, a: usize, b: usize, size: usize) -> bool {
        let half = size / 2;
        let apart = a.abs_diff(b);
        match self {
            Self::Halves => (a < half) == (b < half),
            Self::NoMajority => a / half == b / half,
            Self::Bridge => a == 0 || b == 0 || (a <= half) == (b <= half),
            Self::Ring => apart.min(size - apart) <= half.div_ceil(2),
            Self::Chain => apart == 1,
            Self::Star => a == 0 || b == 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many nodes each place reaches, itself included.
    fn reach(shape: Shape, size: usize) -> Vec<usize> {
        let row: Vec<_> = (0..size).map(EndPoint).collect();
        let cuts = shape.cuts(&row);
        assert!(cuts.iter().all(|&(a, b)| cuts.contains(&(b, a))), "shapes cut both ways");
        row.iter().map(|node| size - cuts.iter().filter(|cut| cut.0 == *node).count()).collect()
    }

    #[test]
    fn five_nodes_take_each_shape() {
        assert_eq!(reach(Shape::Halves, 5), [2, 2, 3, 3, 3]);
        assert_eq!(reach(Shape::NoMajority, 5), [2, 2, 2, 2, 1]);
        assert_eq!(reach(Shape::Bridge, 5), [5, 3, 3, 3, 3]);
        assert_eq!(reach(Shape::Ring, 5), [3; 5]);
        assert_eq!(reach(Shape::Chain, 5), [2, 3, 3, 3, 2]);
        assert_eq!(reach(Shape::Star, 5), [5, 2, 2, 2, 2]);
    }

    #[test]
    fn majorities_are_where_the_names_say_at_every_size() {
        for size in 2..=15 {
            assert!(reach(Shape::NoMajority, size).iter().all(|side| side * 2 <= size));
            assert!(reach(Shape::Ring, size).iter().all(|side| side * 2 > size));
        }
    }
}
