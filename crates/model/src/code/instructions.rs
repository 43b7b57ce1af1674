//! The kinds of instruction that samples found running.

use serde::{Deserialize, Serialize};

/// The numbers of instructions in a stretch of machine code that always runs as a whole.
///
/// A sample stands for all of its block, because the processor reports an address somewhat after
/// the instruction that held it up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub instructions: u32,
    /// Floating-point arithmetic on one number,
    pub scalar: u32,
    /// and on several.
    pub vector: u32,
    /// The widest of the latter; 0 if the code leaves that to the processor.
    pub vector_bits: u32,
    pub loads: u32,
    pub stores: u32,
    /// The loads and stores that move a whole vector,
    pub wide_accesses: u32,
    /// and those of the function's own variables on the stack.
    pub stack_accesses: u32,
    pub divisions: u32,
    pub roots: u32,
    pub calls: u32,
    /// The block is a loop by itself.
    pub repeats: bool,
    /// It is one that adds single numbers to a sum, one after the other, and computes nothing from it,
    pub sums: bool,
    /// though it may store it at each step.
    #[serde(default)]
    pub stores_sum: bool,
}

/// Processor time, shared equally among the instructions of each sample's block. The fields are
/// those of [`Block`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Mix {
    pub all: f64,
    pub scalar: f64,
    pub vector: f64,
    /// The sum of `vector` times its width.
    vector_bits: f64,
    pub loads: f64,
    pub stores: f64,
    pub wide_accesses: f64,
    pub stack_accesses: f64,
    pub divisions: f64,
    pub roots: f64,
    pub calls: f64,
    pub sums: f64,
    pub stores_sum: f64,
}

impl Mix {
    pub fn of(block: &Block, seconds: f64) -> Self {
        let part = |count: u32| seconds * f64::from(count) / f64::from(block.instructions.max(1));
        Self {
            all: part(block.instructions),
            scalar: part(block.scalar),
            vector: part(block.vector),
            vector_bits: part(block.vector) * f64::from(block.vector_bits),
            loads: part(block.loads),
            stores: part(block.stores),
            wide_accesses: part(block.wide_accesses),
            stack_accesses: part(block.stack_accesses),
            divisions: part(block.divisions),
            roots: part(block.roots),
            calls: part(block.calls),
            sums: if block.sums { seconds } else { 0.0 },
            stores_sum: if block.stores_sum { seconds } else { 0.0 },
        }
    }

    /// Whether a part is more than the stray samples in the code around a loop.
    pub fn has(&self, part: f64) -> bool {
        part > 0.005 * self.all
    }

    pub fn absorb(&mut self, other: &Self) {
        self.all += other.all;
        self.scalar += other.scalar;
        self.vector += other.vector;
        self.vector_bits += other.vector_bits;
        self.loads += other.loads;
        self.stores += other.stores;
        self.wide_accesses += other.wide_accesses;
        self.stack_accesses += other.stack_accesses;
        self.divisions += other.divisions;
        self.roots += other.roots;
        self.calls += other.calls;
        self.sums += other.sums;
        self.stores_sum += other.stores_sum;
    }

    pub fn arithmetic(&self) -> f64 {
        self.scalar + self.vector
    }

    pub fn accesses(&self) -> f64 {
        self.loads + self.stores
    }

    /// The part of the floating-point instructions that work on vectors, if there are any.
    pub fn vector_share(&self) -> Option<f64> {
        (self.arithmetic() > 0.0).then(|| self.vector / self.arithmetic())
    }

    /// The power of two that is nearest to the vectors' mean width, if that is known.
    pub fn vector_bits(&self) -> Option<u32> {
        let mean = self.vector_bits / self.vector;
        (mean >= 64.0).then(|| mean.log2().round().exp2() as u32)
    }
}
