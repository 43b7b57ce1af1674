//! Cuts a thread's bytes into the events that the runtime wrote.

use super::source::Source;

/// No event is as long as this.
const WINDOW: usize = 256;
/// A window of these follows the last event. A number that runs into them never ends.
const PADDING: u8 = 0xff;
const TAG_BITS: u32 = 2;
const COUNT_BITS: u32 = 3;
/// So frequent in OpenMP that its usual form is a step of its own.
const LEAVE_THROUGH: u64 = 0;
/// The code that gives the tick and the node anew.
const RESTATE: u64 = 17;

pub type Operands = [u64; 7];

pub enum Step<'a> {
    Leave,
    Enter(u32),
    /// The innermost visit of a node ends, and all inside it.
    LeaveThrough(u32),
    /// With a code of `spec/trace-format.md`.
    Other(u64, &'a Operands),
}

/// Why steps end early.
#[derive(Clone, Copy)]
pub enum Stop {
    /// There are no more, which the source's damage may explain.
    End,
    Damage,
    /// A step names what the profile lacks, or is later than its end. A running process has gone
    /// on since its profile was read; in any other, both are damage.
    Unknown,
    Late,
}

/// The bytes from an event's start on. No `u8` reaches beyond them, so nothing has to be checked.
struct Window<'a> {
    bytes: &'a [u8; WINDOW],
    used: u8,
}

impl Window<'_> {
    #[inline(always)]
    fn byte(&mut self) -> u64 {
        let byte = self.bytes[usize::from(self.used)];
        self.used = self.used.wrapping_add(1);
        byte.into()
    }

    #[inline(always)]
    fn number(&mut self) -> Result<u64, Stop> {
        let mut number = self.byte();
        if number < 0x80 {
            return Ok(number);
        }
        for place in 1..u64::BITS.div_ceil(7) {
            let byte = self.byte();
            // The 1 clears the mark of the byte before.
            number ^= (byte ^ 1) << (7 * place);
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Stop::End)
    }

    /// The first number. Whether it takes one byte or two is chance, so that costs no branch.
    #[inline(always)]
    fn head(&mut self) -> Result<u64, Stop> {
        let [low, high] = [self.bytes[0], self.bytes[1]].map(u64::from);
        if low & high >= 0x80 {
            return self.number();
        }
        self.used = 1 + (low >> 7) as u8;
        let both = (low ^ 0x80) + (high << 7);
        Ok(std::hint::select_unpredictable(low < 0x80, low, both))
    }
}

/// Gives the window's first event to `visit`, after telling `pass` its length.
#[inline(always)]
fn step(
    bytes: &[u8; WINDOW],
    (tick, node): (&mut u64, &mut u32),
    pass: impl FnOnce(u8),
    visit: &mut impl FnMut(u64, Step) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut window = Window { bytes, used: 0 };
    let head = window.head()?;
    *tick = tick.checked_add(head >> TAG_BITS).ok_or(Stop::Damage)?;
    let tag = head & ((1 << TAG_BITS) - 1);
    if tag == 0 {
        pass(window.used);
        return visit(*tick, Step::Leave);
    }
    let second = window.number()?;
    if tag == 1 {
        let step = second as u32;
        *node = node.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        pass(window.used);
        return visit(*tick, Step::Enter(*node));
    }
    let code = second >> COUNT_BITS;
    if tag == 2 && second == LEAVE_THROUGH << COUNT_BITS | 1 {
        let node = window.number()?;
        pass(window.used);
        return visit(*tick, Step::LeaveThrough(node as u32));
    }
    let mut operands = Operands::default();
    for operand in &mut operands[..second as usize & ((1 << COUNT_BITS) - 1)] {
        *operand = window.number()?;
    }
    if tag != 2 || code == RESTATE && operands[0] < *tick {
        return Err(Stop::Damage);
    }
    if code == RESTATE {
        (*tick, *node) = (operands[0], operands[1] as u32);
    }
    pass(window.used);
    visit(*tick, Step::Other(code, &operands))
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub source: Source<'a>,
    /// Those from `at` to `end` are yet to be read.
    bytes: Vec<u8>,
    at: usize,
    end: usize,
    tick: u64,
    node: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(source: Source<'a>, start_tick: u64) -> Self {
        Self {
            source,
            bytes: Vec::new(),
            at: 0,
            end: 0,
            tick: start_tick,
            node: 0,
        }
    }

    /// Gives `visit` the steps that start in the next bytes, up to `span` of them, and their ticks.
    #[inline(always)]
    pub fn scan(
        &mut self,
        span: usize,
        mut visit: impl FnMut(u64, Step) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if self.bytes.len() - self.at < WINDOW {
            self.refill();
        }
        let last = self.bytes.len().min(self.at + span + WINDOW - 1);
        let (mut rest, mut tick) = (&self.bytes[self.at..last], self.tick);
        let outcome = loop {
            let Some(window) = rest.first_chunk() else {
                break Ok(());
            };
            let pass = |length: u8| rest = &rest[length.into()..];
            if let Err(stop) = step(window, (&mut tick, &mut self.node), pass, &mut visit) {
                std::hint::cold_path();
                break Err(stop);
            }
        };
        (self.at, self.tick) = (last - rest.len(), tick);
        match outcome {
            Err(Stop::End) if self.at < self.end => Err(Stop::Damage),
            _ => outcome,
        }
    }

    /// Gets a window at hand.
    #[cold]
    fn refill(&mut self) {
        self.bytes.drain(..std::mem::take(&mut self.at));
        while self.bytes.len() < WINDOW && self.source.read(&mut self.bytes) {}
        self.end = self.bytes.len();
        // So the next piece fits behind the rest of this one.
        self.bytes.reserve_exact(WINDOW);
        if self.end < WINDOW {
            self.bytes.resize(self.end + WINDOW, PADDING);
        }
    }
}
