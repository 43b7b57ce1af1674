//! A function's machine code, cut into blocks.

use std::collections::{BTreeMap, BTreeSet};

use rsinst_model::code::Block;

/// What matters of an instruction, on any processor. One that is unknown only counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instruction {
    pub address: u64,
    pub flow: Flow,
    pub arithmetic: Option<Arithmetic>,
    pub access: Option<Access>,
    /// The floating-point register that it writes.
    pub result: Option<u16>,
    /// The registers whose values it copies there, or adds to something on the way.
    pub carries: [Option<u16>; 2],
    /// Those that it computes with, or stores.
    pub reads: [Option<u16>; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Onward,
    /// To this address, if the instruction says.
    Jump(Option<u64>),
    Call(Target),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Code(u64),
    /// The address is read from this place.
    Slot(u64),
    Unknown,
}

/// On floating-point numbers.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub operation: Operation,
    /// `None` for one number, and 0 where the processor chooses.
    pub vector_bits: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Division,
    Root,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub is_store: bool,
    pub is_wide: bool,
    pub is_on_stack: bool,
}

pub struct Function {
    /// By their first addresses.
    blocks: BTreeMap<u64, Block>,
    /// Each instruction's address, with its target if it is a call.
    targets: Vec<(u64, Option<Target>)>,
}

impl Function {
    pub fn new(code: &[Instruction]) -> Self {
        let entered = code
            .iter()
            .filter_map(|instruction| match instruction.flow {
                Flow::Jump(target) => target,
                _ => None,
            });
        let entered = BTreeSet::from_iter(entered);
        let blocks = code.chunk_by(|before, after| {
            // The path that sets errno returns to just after a root, whose samples land there.
            let is_root = before
                .arithmetic
                .is_some_and(|it| it.operation == Operation::Root);
            !matches!(before.flow, Flow::Jump(_)) && (is_root || !entered.contains(&after.address))
        });
        let targets = code.iter().map(|instruction| match instruction.flow {
            Flow::Call(target) => (instruction.address, Some(target)),
            _ => (instruction.address, None),
        });
        Self {
            blocks: blocks.map(|code| (code[0].address, count(code))).collect(),
            targets: targets.collect(),
        }
    }

    pub fn block_at(&self, address: u64) -> Block {
        let found = self.blocks.range(..=address).next_back();
        found.map(|(_, block)| *block).unwrap_or_default()
    }

    pub fn call_at(&self, address: u64) -> Option<Target> {
        let after = self.targets.partition_point(|(at, _)| *at <= address);
        self.targets[..after].last()?.1
    }
}

fn count(code: &[Instruction]) -> Block {
    let mut block = Block::default();
    for instruction in code {
        block.instructions += 1;
        block.calls += u32::from(matches!(instruction.flow, Flow::Call(_)));
        block.repeats = instruction.flow == Flow::Jump(Some(code[0].address));
        if let Some(arithmetic) = instruction.arithmetic {
            block.divisions += u32::from(arithmetic.operation == Operation::Division);
            block.roots += u32::from(arithmetic.operation == Operation::Root);
            block.scalar += u32::from(arithmetic.vector_bits.is_none());
            block.vector += u32::from(arithmetic.vector_bits.is_some());
            block.vector_bits = block.vector_bits.max(arithmetic.vector_bits.unwrap_or(0));
        }
        if let Some(access) = instruction.access {
            block.loads += u32::from(!access.is_store);
            block.stores += u32::from(access.is_store);
            block.wide_accesses += u32::from(access.is_wide);
            block.stack_accesses += u32::from(access.is_on_stack);
        }
    }
    // With several sums, the additions overlap.
    let registers = BTreeSet::from_iter(code.iter().filter_map(|it| it.result));
    let sums = Vec::from_iter(registers.into_iter().filter_map(|it| sum_in(code, it)));
    if let ([sum], true) = (&sums[..], block.repeats) {
        block.sums = !sum.is_used;
        block.stores_sum = sum.is_stored;
    }
    block
}

/// What else a loop does with a sum while it grows.
#[derive(Default)]
struct Sum {
    is_used: bool,
    is_stored: bool,
}

/// If a register ends with its first value plus single numbers, by way of whichever others.
fn sum_in(code: &[Instruction], register: u16) -> Option<Sum> {
    // The registers that have the value, and whether something has been added to it.
    let mut holders = BTreeMap::from([(register, false)]);
    let mut sum = Sum::default();
    for instruction in code {
        let mut reads = instruction
            .reads
            .iter()
            .filter(|it| !instruction.carries.contains(it));
        if reads.any(|it| it.is_some_and(|it| holders.contains_key(&it))) {
            sum.is_used |= instruction.arithmetic.is_some();
            sum.is_stored |= instruction.arithmetic.is_none();
        }
        let Some(result) = instruction.result else {
            continue;
        };
        let sources = instruction.carries.iter().flatten();
        let carried = sources.filter_map(|it| holders.get(it).copied()).max();
        match (carried, instruction.arithmetic.map(|it| it.vector_bits)) {
            (Some(has_grown), None) => holders.insert(result, has_grown),
            (Some(_), Some(None)) => holders.insert(result, true),
            _ => holders.remove(&result),
        };
    }
    (holders.get(&register) == Some(&true)).then_some(sum)
}
