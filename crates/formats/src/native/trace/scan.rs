//! Cuts a thread's bytes into the events that the runtime wrote.

use super::source::Source;

const LONGEST_EVENT: usize = 96;
const WINDOW: usize = 256;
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

/// The bytes from an event's start on. No `u8` reaches beyond them, so nothing has to be checked.
struct Window<'a> {
    bytes: &'a [u8; WINDOW],
    used: u8,
}

impl Window<'_> {
    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for place in 0..u64::BITS.div_ceil(7) {
            let byte = self.bytes[usize::from(self.used)];
            self.used = self.used.wrapping_add(1);
            number |= u64::from(byte & 0x7f) << (7 * place);
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub source: Source<'a>,
    /// Of the latest step.
    pub tick: u64,
    pub operands: Operands,
    /// Those up to `end` are the source's, and a window of zeros follows.
    bytes: Vec<u8>,
    at: usize,
    end: usize,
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
            end: 0,
            node: 0,
        }
    }

    /// `None` at the end, which the source's damage may explain.
    #[inline(always)]
    pub fn step(&mut self) -> Option<Step> {
        if self.end - self.at < LONGEST_EVENT && !self.refill() {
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
        self.at = self.end;
    }

    /// Gets a whole event at hand, if there is one. Returns false at the end.
    #[cold]
    fn refill(&mut self) -> bool {
        self.bytes.truncate(self.end);
        self.bytes.drain(..self.at);
        while self.bytes.len() < LONGEST_EVENT && self.source.read(&mut self.bytes) {}
        (self.at, self.end) = (0, self.bytes.len());
        self.bytes.reserve_exact(WINDOW);
        self.bytes.resize(self.end + WINDOW, 0);
        self.end > 0
    }

    #[inline(always)]
    fn parse(&mut self) -> Option<Step> {
        let bytes = self.bytes.get(self.at..)?.first_chunk()?;
        let mut window = Window { bytes, used: 0 };
        let head = window.number()?;
        self.tick = self.tick.checked_add(head >> TAG_BITS)?;
        let step = match head & ((1 << TAG_BITS) - 1) {
            0 => Step::Leave,
            1 => {
                let step = window.number()? as u32;
                self.node = (self.node).wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
                Step::Enter(self.node)
            }
            2 => {
                let head = window.number()?;
                self.operands = Operands::default();
                for operand in &mut self.operands[..head as usize & ((1 << COUNT_BITS) - 1)] {
                    *operand = window.number()?;
                }
                if head >> COUNT_BITS == RESTATE {
                    let [tick, node, ..] = self.operands;
                    (self.tick, self.node) = ((tick >= self.tick).then_some(tick)?, node as u32);
                }
                Step::Other(head >> COUNT_BITS)
            }
            _ => return None,
        };
        self.at += usize::from(window.used);
        (self.at <= self.end).then_some(step)
    }
}
