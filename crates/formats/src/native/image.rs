//! Decodes one image into a process whose paths, regions and metrics are still numbered its own way.

use std::collections::BTreeMap;
use std::ops::Range;

use rsinst_model::{Cell, Ending, Location, PathId, Position, Process, Traffic};

use super::header::{Header, State};
use super::liveness::{self, Life, Observer};
use super::records::{Entry, Records, Table};
use super::timing::{Timing, exclusive_times, exclusive_times_with_frames};
use super::trace::Parts;
use super::{Fault, corrupt, resources};

/// No run is longer than this many seconds, so a later tick is damage.
const TEN_YEARS: f64 = 3.2e8;
/// The value of `entered` in a node that is open but not being timed.
const OPEN_UNTIMED: u64 = 1;

/// A region, metric or build record.
pub struct Definition {
    pub offset: usize,
    /// Its place in [`Image::texts`].
    pub text: Range<usize>,
    pub stopped: bool,
    pub filtered: bool,
    /// Of a metric: its values are the time of frames, and their number is that of samples.
    pub gives_time: bool,
    pub gives_hits: bool,
}

/// A call path of one thread. A cell's `PathId` is an index into [`Image::paths`].
pub struct LocalPath {
    pub parent: Option<u32>,
    pub definition: u32,
    pub sampled: bool,
    /// It comes from a stack, and no probe has opened it.
    pub is_frame: bool,
    /// It is the frame that holds the region above.
    pub is_anchor: bool,
}

/// A value record, whose numbers have the type that its metric's definition names.
pub struct LocalValue {
    pub thread: usize,
    pub path: Option<usize>,
    pub definition: usize,
    pub count: u64,
    pub sum_min_max: [u64; 3],
}

#[derive(Default)]
pub struct Image {
    pub process: Process,
    pub launched_ranks: u32,
    /// The notes that describe the run rather than the process.
    pub notes: Vec<(String, String)>,
    pub texts: Vec<u8>,
    pub definitions: Vec<Definition>,
    /// Parents first.
    pub paths: Vec<LocalPath>,
    pub values: Vec<LocalValue>,
    pub trace: Option<Parts>,
    /// The first tick of each thread, and its last or 0.
    pub lives: Vec<(u64, u64)>,
}

/// A node whose references hold, at the same index as its [`LocalPath`].
struct Node<'a> {
    entry: Entry<'a>,
    thread: usize,
}

/// How far a node record has come in being ordered.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    Unseen,
    Pending,
    Missed,
    At(u32),
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What the record of a sampled event says its values are used for.
fn sample_uses(record: &[u8]) -> &[u8] {
    let fields = record.strip_prefix(b"@rsinst1|metric|");
    let file = fields.and_then(|fields| fields.split(|&byte| byte == b'|').nth(3));
    file.and_then(|file| file.strip_prefix(b"sample:"))
        .unwrap_or_default()
}

impl Image {
    pub fn decode(header: &Header, bytes: &[u8], observer: &Observer) -> Result<Self, Fault> {
        let mut records = Records::scan(bytes)?;
        records.live = header.state == State::NoEndSeen;
        if records.notes.is_empty() && !records.live && !header.out_of_space {
            return Err(corrupt("no description of the process", 256));
        }
        let mut image = Self::start(header, &records);
        let identity = image.read_notes(&records)?;
        image.read_definitions(&records)?;
        let (nodes, placements) = image.order_nodes(&records)?;
        let end = image.find_end(header, &records, observer, &identity)?;
        image.read_values(&records, &placements)?;
        image.fill_threads(header, &records, &nodes, end)?;
        image.process.traffic = traffic(&records);
        let place = |node: usize| match placements[node] {
            Placement::At(path) => Some((PathId::new(path as usize), nodes[path as usize].thread)),
            _ => None,
        };
        image.process.resources =
            resources::decode(&records, header, image.process.duration, &place)?;
        image.trace = Parts::of(header, &records, end, |node| match placements[node] {
            Placement::At(path) => Some(path),
            _ => None,
        })?;
        Ok(image)
    }

    fn start(header: &Header, records: &Records) -> Self {
        let threads = records.threads.iter().map(|thread| Location {
            omp_thread: thread.fields.number(12),
            ..Location::default()
        });
        Self {
            process: Process {
                rank: header.rank,
                is_child: header.is_child,
                pid: header.pid,
                start_time: header.start_time,
                out_of_space: header.out_of_space,
                dropped_visits: header.dropped,
                threads: threads.collect(),
                ..Process::default()
            },
            launched_ranks: header.size,
            lives: Vec::from_iter(
                records
                    .threads
                    .iter()
                    .map(|t| (t.fields.u64(16), t.fields.u64(24))),
            ),
            ..Self::default()
        }
    }

    /// Returns the `process` note.
    fn read_notes(&mut self, records: &Records) -> Result<String, Fault> {
        let mut identity = String::new();
        for note in &records.notes {
            let key = note.text(16)?;
            let value = lossy(note.text(16 + key.len() + 1)?);
            match key {
                b"program" => self.process.program = value,
                b"argument" => self.process.command.push(value),
                b"withheld" => self.process.withheld = value,
                b"host" => self.process.host = value,
                b"directory" => self.process.directory = value,
                b"process" => identity = value,
                b"cpus" if note.fields.u32(8) != 0 => {
                    let thread = records.resolve(note, note.fields.u32(8), Table::Threads)?;
                    if let Some(thread) = thread {
                        self.process.threads[thread].cpus = value;
                    }
                }
                _ => self.notes.push((lossy(key), value)),
            }
        }
        Ok(identity)
    }

    fn read_definitions(&mut self, records: &Records) -> Result<(), Fault> {
        let sizes = records.regions.iter().map(|region| region.fields.0.len());
        self.texts.reserve(sizes.sum());
        self.definitions.reserve(records.regions.len());
        for region in &records.regions {
            let start = self.texts.len();
            self.texts.extend_from_slice(region.text(16)?);
            let uses = sample_uses(&self.texts[start..]);
            let is_used_for = |word: &[u8]| uses.split(|&b| b == b':').any(|part| part == word);
            self.definitions.push(Definition {
                gives_time: is_used_for(b"time"),
                gives_hits: is_used_for(b"hits"),
                offset: region.offset,
                text: start..self.texts.len(),
                stopped: region.flags() & 1 != 0,
                filtered: region.flags() & 2 != 0,
            });
        }
        Ok(())
    }

    /// Fills `paths`, parents first. Also returns where each node record went.
    fn order_nodes<'a>(
        &mut self,
        records: &Records<'a>,
    ) -> Result<(Vec<Node<'a>>, Vec<Placement>), Fault> {
        let mut nodes = Vec::with_capacity(records.nodes.len());
        self.paths.reserve(records.nodes.len());
        let mut placements = vec![Placement::Unseen; records.nodes.len()];
        let mut pending = Vec::new();
        for first in 0..records.nodes.len() {
            if placements[first] == Placement::Unseen {
                pending.push(first);
            }
            while let Some(&index) = pending.last() {
                let entry = records.nodes[index];
                placements[index] = Placement::Pending;
                let parent = match entry.fields.u32(8) {
                    0 => Some(None),
                    id => match records.resolve(&entry, id, Table::Nodes)? {
                        None => None,
                        Some(parent) => match placements[parent] {
                            Placement::At(at) => Some(Some(at)),
                            Placement::Missed => None,
                            Placement::Unseen => {
                                pending.push(parent);
                                continue;
                            }
                            Placement::Pending => {
                                return Err(corrupt("a call path that calls itself", entry.offset));
                            }
                        },
                    },
                };
                pending.pop();
                placements[index] = self.place(records, entry, parent, &mut nodes)?;
            }
        }
        Ok((nodes, placements))
    }

    /// Appends a node, unless the copy missed its parent (the outer `None`), region or thread.
    fn place<'a>(
        &mut self,
        records: &Records,
        entry: Entry<'a>,
        parent: Option<Option<u32>>,
        nodes: &mut Vec<Node<'a>>,
    ) -> Result<Placement, Fault> {
        let region = records.resolve(&entry, entry.fields.u32(12), Table::Regions)?;
        let thread = records.resolve(&entry, entry.thread_id, Table::Threads)?;
        let (Some(parent), Some(region), Some(thread)) = (parent, region, thread) else {
            return Ok(Placement::Missed);
        };
        self.paths.push(LocalPath {
            parent,
            definition: region as u32,
            sampled: entry.flags() & 1 != 0,
            is_frame: entry.flags() & 2 != 0,
            is_anchor: entry.flags() & 4 != 0,
        });
        nodes.push(Node { entry, thread });
        Ok(Placement::At(nodes.len() as u32 - 1))
    }

    /// Sets the ending and duration, and returns the tick until which open regions run.
    fn find_end(
        &mut self,
        header: &Header,
        records: &Records,
        observer: &Observer,
        identity: &str,
    ) -> Result<u64, Fault> {
        let thread_ticks = records
            .threads
            .iter()
            .flat_map(|thread| [16, 24, 64].map(|field| (thread.fields.u64(field), thread.offset)));
        let node_ticks = records.nodes.iter().map(|n| (n.fields.u64(48), n.offset));
        let node_ticks =
            node_ticks.chain(records.buffers.iter().map(|b| (b.fields.u64(32), b.offset)));
        let last_seen = (header.last_tick.max(header.start_tick), 64);
        let (mut end, offset) = thread_ticks.chain(node_ticks).fold(last_seen, Ord::max);
        if header.seconds_until(end) > TEN_YEARS {
            return Err(corrupt("an impossible moment", offset));
        }

        let start = header.start_time as f64 * 1e-9;
        self.process.ending = match header.state {
            State::Exited if header.mpi_unfinalized => Ending::WithoutFinalize,
            State::Exited => Ending::Normal,
            State::EndedOtherwise => Ending::Abnormal,
            State::NoEndSeen => match observer.judge(identity, start + header.seconds_until(end)) {
                Life::Gone => Ending::Abnormal,
                Life::Recent => Ending::Running,
                Life::Seen => {
                    let age = (liveness::now() - start) * header.ticks_per_second;
                    end = end.max(header.start_tick.saturating_add(age as u64));
                    Ending::Running
                }
            },
        };
        self.process.duration = header.seconds_until(end);
        Ok(end)
    }

    /// Gives each thread its cells, position, master and overhead.
    fn fill_threads(
        &mut self,
        header: &Header,
        records: &Records,
        nodes: &[Node],
        end: u64,
    ) -> Result<(), Fault> {
        let tick = header.ticks_per_second.recip();
        let mut counts = vec![0; records.threads.len()];
        nodes.iter().for_each(|node| counts[node.thread] += 1);
        let mut until = Vec::with_capacity(counts.len());
        for (index, location) in self.process.threads.iter_mut().enumerate() {
            let (position, last) = last_moment(&records.threads[index], end);
            location.position = position;
            location.cells.reserve_exact(counts[index]);
            until.push(last);
        }

        let open_for = |node: &Node| {
            let entered = node.entry.fields.u64(48);
            let ticks = until[node.thread].saturating_sub(entered);
            (entered > OPEN_UNTIMED).then_some(ticks as f64 * tick)
        };
        let timings = nodes.iter().zip(&self.paths).map(|(node, path)| {
            let parent = path.parent.map(|parent| parent as usize);
            Timing {
                caller: parent.filter(|&parent| nodes[parent].thread == node.thread),
                inclusive: node.entry.fields.u64(24) as f64 * tick + open_for(node).unwrap_or(0.0),
                estimated: path.sampled,
            }
        });
        let timings: Vec<_> = timings.collect();
        let exclusive = match self.paths.iter().any(|path| path.is_frame) {
            true => exclusive_times_with_frames(&timings, &self.weights()),
            false => exclusive_times(&timings),
        };

        // Only a process that exited is sure to have noted its last tick.
        let longest = match header.state {
            State::Exited => 2.0 * self.process.duration + 60.0,
            _ => TEN_YEARS,
        };
        let mut measured = vec![0.0; counts.len()];
        for (index, node) in nodes.iter().enumerate() {
            if timings[index].inclusive > longest && !timings[index].estimated {
                return Err(corrupt("an impossible time", node.entry.offset));
            }
            let location = &mut self.process.threads[node.thread];
            let path = PathId::new(index);
            let seconds = open_for(node);
            let cell = cell(&node.entry, path, exclusive[index], seconds, tick);
            let timed = node.entry.fields.u64(56).min(cell.visits);
            let cost = timed as f64 * header.timed_cost
                + (cell.visits - timed) as f64 * header.counted_cost;
            location.overhead += cost * tick;
            location.cells.push(cell);
            measured[node.thread] += cell.time;

            // Parents come first, so the last open node is the innermost.
            let standing = !matches!(location.position, Position::Ended | Position::Idle);
            if standing && node.entry.fields.u64(48) != 0 {
                location.position = Position::Inside { path, seconds };
            }
            if let (None, Some(parent)) = (timings[index].caller, self.paths[index].parent) {
                location.master.get_or_insert(nodes[parent as usize].thread);
            }
        }
        if header.state != State::Exited {
            self.process.duration = measured.into_iter().fold(self.process.duration, f64::max);
        }
        Ok(())
    }

    /// For each frame, the time of the samples that ended in it.
    fn weights(&self) -> Vec<Option<f64>> {
        let weights = self.paths.iter().map(|path| path.is_frame.then_some(0.0));
        let mut weights: Vec<_> = weights.collect();
        for value in &self.values {
            let seconds = f64::from_bits(value.sum_min_max[0]);
            let is_time = self.definitions[value.definition].gives_time
                && (0.0..TEN_YEARS).contains(&seconds);
            if let Some(Some(weight)) = value.path.filter(|_| is_time).map(|at| &mut weights[at]) {
                *weight += seconds;
            }
        }
        weights
    }

    fn read_values(&mut self, records: &Records, placements: &[Placement]) -> Result<(), Fault> {
        for entry in &records.values {
            let fields = entry.fields;
            let path = match fields.u32(8) {
                0 => None,
                id => match records
                    .resolve(entry, id, Table::Nodes)?
                    .map(|n| placements[n])
                {
                    Some(Placement::At(path)) => Some(path as usize),
                    _ => continue,
                },
            };
            let thread = records.resolve(entry, entry.thread_id, Table::Threads)?;
            let definition = records.resolve(entry, fields.u32(12), Table::Regions)?;
            if let (Some(thread), Some(definition), 1..) = (thread, definition, fields.u64(16)) {
                self.values.push(LocalValue {
                    thread,
                    path,
                    definition,
                    count: fields.u64(16),
                    sum_min_max: [24, 32, 40].map(|offset| fields.u64(offset)),
                });
            }
        }
        Ok(())
    }
}

/// Where a thread stands unless it has open nodes, and the tick until which those run.
pub fn last_moment(thread: &Entry, process_end: u64) -> (Position, u64) {
    let [ended, released, settled] = [24, 64, 72].map(|offset| thread.fields.u64(offset));
    match (ended, released != settled) {
        (0, true) => (Position::Idle, released),
        (0, false) => (Position::Outside, process_end),
        (_, true) => (Position::Ended, released),
        (_, false) => (Position::Ended, ended),
    }
}

/// A node's cell. A visit that is still open counts among the shortest and longest.
#[inline]
fn cell(node: &Entry, path: PathId, time: f64, open_for: Option<f64>, tick: f64) -> Cell {
    let mut cell = Cell::new(path, node.fields.u64(16), time);
    if node.fields.u64(56) > 0 {
        cell.max = node.fields.u64(40) as f64 * tick;
        cell.min = cell.max.min(node.fields.u64(32) as f64 * tick);
    }
    if let Some(seconds) = open_for.filter(|_| cell.visits > 0) {
        cell.min = cell.min.min(seconds);
        cell.max = cell.max.max(seconds);
    }
    cell
}

/// The peers of all threads together.
fn traffic(records: &Records) -> Vec<Traffic> {
    let mut by_receiver = BTreeMap::new();
    for Entry { fields, .. } in &records.peers {
        let to = fields.number(8);
        let sent = by_receiver.entry(to).or_insert(Traffic {
            to,
            messages: 0,
            bytes: 0,
        });
        sent.messages = sent.messages.saturating_add(fields.u64(16));
        sent.bytes = sent.bytes.saturating_add(fields.u64(24));
    }
    by_receiver.into_values().collect()
}
