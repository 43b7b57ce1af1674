//! Cuts a thread's bytes into the events that the runtime wrote.

use super::source::Source;

const LONGEST_EVENT: usize = 96;
const TAG_BITS: u32 = 2;
const COUNT_BITS: u32 = 3;
/// The code that gives the tick and the node anew.
const RESTATE: u64 = 17;

pub type Operands = [u64; 7];

pub enum Step {
    Leave,
    Enter(u32),
    /// A code of `spec/trace-format.md`, whose operands the scanner has.
    Other(u64),
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub source: Source<'a>,
    /// Of the latest step.
    pub tick: u64,
    pub operands: Operands,
    bytes: Vec<u8>,
    at: usize,
    node: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(source: Source<'a>, start_tick: u64) -> Self {
        Self {
            source,
            tick: start_tick,
            operands: Operands::default(),
            bytes: Vec::new(),
            at: 0,
            node: 0,
        }
    }

    /// `None` at the end, which the source's damage may explain.
    #[inline(always)]
    pub fn step(&mut self) -> Option<Step> {
        if self.bytes.len() - self.at < LONGEST_EVENT && !self.refill() {
            return None;
        }
        let step = self.parse();
        if step.is_none() {
            self.fail();
        }
        step
    }

    /// Ends the stream for a fault in the latest step.
    #[cold]
    pub fn fail(&mut self) {
        self.source.fail("it holds an impossible event");
        self.at = self.bytes.len();
    }

    /// Gets a whole event at hand, if there is one. Returns false at the end.
    fn refill(&mut self) -> bool {
        self.bytes.drain(..self.at);
        self.at = 0;
        while self.bytes.len() < LONGEST_EVENT && self.source.read(&mut self.bytes) {}
        !self.bytes.is_empty()
    }

    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline(always)]
    fn parse(&mut self) -> Option<Step> {
        let head = self.number()?;
        self.tick = self.tick.checked_add(head >> TAG_BITS)?;
        match head & ((1 << TAG_BITS) - 1) {
            0 => Some(Step::Leave),
            1 => {
                let step = self.number()? as u32;
                self.node = self
                    .node
                    .wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
                Some(Step::Enter(self.node))
            }
            2 => self.parse_other(),
            _ => None,
        }
    }

    fn parse_other(&mut self) -> Option<Step> {
        let head = self.number()?;
        self.operands = Operands::default();
        for operand in 0..head as usize & ((1 << COUNT_BITS) - 1) {
            self.operands[operand] = self.number()?;
        }
        let code = head >> COUNT_BITS;
        if code == RESTATE {
            let [tick, node, ..] = self.operands;
            (self.tick, self.node) = ((tick >= self.tick).then_some(tick)?, node as u32);
        }
        Some(Step::Other(code))
    }
}
