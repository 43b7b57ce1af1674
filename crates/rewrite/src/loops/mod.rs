//! What the lists of loops have in common in all languages (`spec/loops.md`).
//!
//! A language's scanner tells `nests` of each loop, assignment and array access in a function, with
//! subscripts as a `polynomial`. Then `steps` works out how each access moves with each index.

mod nests;
mod polynomial;
mod steps;
#[cfg(test)]
mod tests;

pub use nests::{Change, Dimension, Head, Nests, Reference};
pub use polynomial::{Origin, Polynomial};
