//! The fault scenarios that usurp plays.
