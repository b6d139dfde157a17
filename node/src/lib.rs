//! The reference clusters.
