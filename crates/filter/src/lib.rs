//! Score-P and TAU selection rules.
