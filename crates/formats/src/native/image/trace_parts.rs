//! What an image holds of its process's trace.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rsinst_model::{MetricId, PathId};

use crate::native::layout::header::{Header, UNIT};
use crate::native::layout::records::{Entry, Records, last_moment};
use crate::native::layout::{Fault, corrupt};

/// Where a buffer record's events start.
pub const BUFFER_HEAD: usize = 64;
/// No communicator has more ranks, nor more than the world. A header may not know the world's size,
/// so the second number is always believed.
const MOST_RANKS: u32 = 1 << 24;
const USUAL_RANKS: u32 = 1 << 16;

/// The events that had not yet gone to the trace file.
pub enum UnwrittenEvents {
    /// Left in the image, whose record at this offset has this position.
    Stored { offset: u64, position: u64 },
    /// Copied, because the process may still write.
    Copied(Vec<u8>),
}

pub struct Thread {
    pub id: u32,
    pub start_tick: u64,
    /// The tick until which open regions run.
    pub until: u64,
    /// How many chunks precede the tail.
    pub chunks: u32,
    pub tail: UnwrittenEvents,
    /// The trace ended before the thread did.
    pub is_cut: bool,
    pub dropped: u64,
    pub flush_ticks: u64,
}

/// Evenly spaced ranks: the first, the step, and how many.
pub type Ranks = (i32, i32, u32);

/// The communicators that have one set of ranks.
pub struct Group {
    pub id: u32,
    /// How many were made, besides the one with number 0.
    pub made: u32,
    pub sides: [Vec<Ranks>; 2],
}

/// What a node's id stands for.
#[derive(Clone, Copy)]
pub struct Node {
    pub path: PathId,
    pub is_mpi: bool,
}

#[derive(Default)]
pub struct TraceParts {
    pub image_file: PathBuf,
    pub trace_file: PathBuf,
    /// Where the latest parcel starts, if the file is that of a whole node.
    pub last_parcel: Option<u64>,
    /// Processes with the same text read the same clock.
    pub clock: String,
    pub start_tick: u64,
    pub start_time: i64,
    pub end_tick: u64,
    pub ticks_per_second: f64,
    /// Whether events may name nodes that the copy of the image missed.
    pub is_live: bool,
    /// In the order of the process's threads; `None` for one that got no buffer.
    pub threads: Vec<Option<Thread>>,
    pub groups: Vec<Group>,
    /// The ids of records, with their places among the image's paths and definitions.
    local_nodes: Vec<(u32, u32)>,
    local_definitions: Vec<u32>,
    pub nodes: HashMap<u32, Node>,
    pub metrics: HashMap<u32, MetricId>,
}

fn id_of(entry: &Entry) -> u32 {
    (entry.offset / UNIT) as u32
}

fn notes<'a>(records: &Records<'a>, key: &str) -> impl Iterator<Item = String> {
    records.notes.iter().filter_map(move |note| {
        (note.text(16).ok()? == key.as_bytes()).then_some(())?;
        Some(String::from_utf8_lossy(note.text(16 + key.len() + 1).ok()?).into_owned())
    })
}

/// A host's cycle counter is one clock. So is its monotonic clock, except in a time namespace.
fn clock(header: &Header, records: &Records) -> String {
    let first = |key| notes(records, key).next().unwrap_or_default();
    let process = first("process");
    let boot = process.split(' ').next().unwrap_or_default();
    let mut clock = format!("{} {boot}", first("host"));
    if first("clock") != "cycle counter" {
        let booted = header.start_time.saturating_sub_unsigned(header.start_tick);
        clock += &format!(" {}", booted / 100_000_000);
        clock.extend(notes(records, "setting").filter(|s| s.starts_with("RSINST_CLOCK_SKEW=")));
    }
    clock
}

fn group(entry: &Entry, world: u32) -> Result<Group, Fault> {
    let most = world.clamp(USUAL_RANKS, MOST_RANKS);
    let fields = entry.fields;
    let fault = || corrupt("an impossible group of ranks", entry.offset);
    let mut offsets = (24..fields.0.len() - 11).step_by(12);
    let mut side = |count: u32| {
        let mut total = 0;
        let range = |_| {
            let at = offsets.next()?;
            let (first, step) = (
                fields.u32(at).cast_signed(),
                fields.u32(at + 4).cast_signed(),
            );
            let count = fields.u32(at + 8);
            let last = i64::from(first) + i64::from(step) * (i64::from(count) - 1);
            total += u64::from(count);
            let ranks = 0..i64::from(most);
            let fits = ranks.contains(&first.into()) && ranks.contains(&last);
            (fits && count > 0 && step != 0 && total <= most.into()).then_some((first, step, count))
        };
        (0..count).map(range).collect::<Option<Vec<_>>>()
    };
    let members = side(fields.u32(12)).filter(|ranges| !ranges.is_empty());
    Ok(Group {
        id: id_of(entry),
        made: fields.u32(8),
        sides: [
            members.ok_or_else(fault)?,
            side(fields.u32(16)).ok_or_else(fault)?,
        ],
    })
}

/// A thread's part, from its buffers in the order of their making.
fn thread(record: &Entry, buffers: &[&Entry], end: u64, is_live: bool) -> Result<Thread, Fault> {
    let last = buffers[buffers.len() - 1];
    let position = last.fields.u64(8);
    let events = last
        .fields
        .0
        .get(BUFFER_HEAD..BUFFER_HEAD + position as u32 as usize);
    let events = events.ok_or(corrupt("more events than their buffer holds", last.offset))?;
    let sum = |offset| {
        buffers
            .iter()
            .map(|b| b.fields.u64(offset))
            .fold(0, u64::saturating_add)
    };
    Ok(Thread {
        id: id_of(record),
        start_tick: record.fields.u64(16),
        until: last_moment(record, end).1,
        chunks: (position >> 32) as u32,
        tail: match is_live {
            true => UnwrittenEvents::Copied(events.to_vec()),
            false => UnwrittenEvents::Stored {
                offset: last.offset as u64,
                position,
            },
        },
        is_cut: last.flags() & 1 != 0,
        dropped: sum(16),
        flush_ticks: sum(24),
    })
}

impl TraceParts {
    /// `None` if the process was not traced. `place` gives the local path of a node record.
    pub fn of(
        header: &Header,
        records: &Records,
        end: u64,
        place: impl Fn(usize) -> Option<u32>,
    ) -> Result<Option<Self>, Fault> {
        let Some(name) = notes(records, "trace").next() else {
            return Ok(None);
        };
        let is_live = header.is_live();
        let mut buffers: HashMap<u32, Vec<&Entry>> = HashMap::default();
        for buffer in &records.buffers {
            buffers.entry(buffer.thread_id).or_default().push(buffer);
        }
        let threads = records.threads.iter().map(|record| {
            let own = buffers.get(&id_of(record));
            own.map(|own| thread(record, own, end, is_live)).transpose()
        });
        let groups = records.groups.iter().map(|entry| group(entry, header.size));
        let nodes = records.nodes.iter().enumerate();
        Ok(Some(Self {
            trace_file: Path::new(&name).file_name().unwrap_or_default().into(),
            last_parcel: header.last_parcel,
            clock: clock(header, records),
            start_tick: header.start_tick,
            start_time: header.start_time,
            end_tick: end,
            ticks_per_second: header.ticks_per_second,
            is_live,
            threads: threads.collect::<Result<_, _>>()?,
            groups: groups.collect::<Result<_, _>>()?,
            local_nodes: nodes
                .filter_map(|(at, node)| Some((id_of(node), place(at)?)))
                .collect(),
            local_definitions: records.regions.iter().map(id_of).collect(),
            ..Self::default()
        }))
    }

    /// Says where the image lies.
    pub fn locate(&mut self, image_file: &Path, image_offset: u64) {
        self.trace_file = match self.last_parcel {
            Some(_) => image_file.with_extension("trace"),
            None => image_file.with_file_name(&self.trace_file),
        };
        self.image_file = image_file.into();
        for thread in self.threads.iter_mut().flatten() {
            if let UnwrittenEvents::Stored { offset, .. } = &mut thread.tail {
                *offset += image_offset;
            }
        }
    }

    /// Moves from the image's own numbering of paths and definitions to the profile's.
    pub fn renumber(
        &mut self,
        node: impl Fn(usize) -> Node,
        metric: impl Fn(usize) -> Option<MetricId>,
    ) {
        let nodes = std::mem::take(&mut self.local_nodes).into_iter();
        self.nodes = nodes
            .map(|(id, local)| (id, node(local as usize)))
            .collect();
        let definitions = std::mem::take(&mut self.local_definitions)
            .into_iter()
            .enumerate();
        self.metrics = definitions
            .filter_map(|(local, id)| Some((id, metric(local)?)))
            .collect();
    }
}
