//! Decodes one image. [`Image::decode`] takes the steps in order.

mod calls;
mod cells;
mod decoded;
mod division;
mod history;
mod liveness;
mod nodes;
mod placement;
mod resources;
mod timing;
pub mod trace_parts;
mod weights;

use std::collections::BTreeMap;

use rsinst_model::{
    CallSite, Definition, Ending, Location, PathId, Process, RecordedMetric, StandardMetric,
    Traffic, ValueType,
};

use crate::native::layout::header::{Header, Origin, State};
use crate::native::layout::records::{Entry, Records, Table};
use crate::native::layout::{Fault, corrupt};
pub use decoded::{Image, LocalDefinition, PARTS_OF_TIME};
use decoded::{LocalValue, TEN_YEARS};
use liveness::Life;
pub use liveness::{Observer, SILENCE_ON_ANOTHER_HOST, now};
use trace_parts::TraceParts;

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Other records are decoded only once for all processes.
fn as_metric(record: &[u8]) -> Option<RecordedMetric> {
    match record
        .starts_with(b"@rsinst1|metric|")
        .then(|| Definition::decode(record))
    {
        Some(Ok(Definition::Metric(metric))) => Some(metric),
        _ => None,
    }
}

impl Image {
    pub fn decode(header: &Header, bytes: &[u8], observer: &Observer) -> Result<Self, Fault> {
        let mut records = Records::scan(header, bytes)?;
        // Other threads run on while a process ends its image.
        records.live = header.is_live() || header.checksum != 0;
        if records.notes.is_empty() && !records.live && !header.out_of_space {
            return Err(corrupt("no description of the process", 256));
        }
        let mut image = Self::start(header, &records);
        let identity = image.read_notes(&records)?;
        let end = image.find_end(header, &records, observer, &identity)?;
        // Version 1 does not say whether an image was copied while it changed.
        let is_still = !records.live
            || header.version > 1
                && header.checksum == 0
                && header.origin == Origin::File
                && image.process.ending != Ending::Running;
        if let Some(offset) = records.gap.filter(|_| is_still) {
            return Err(corrupt("zeros in place of records", offset));
        }
        image.read_definitions(&records)?;
        image.read_sampling();
        let (nodes, path_of_node) = image.order_nodes(&records)?;
        image.read_values(&records, &path_of_node)?;
        image.fill_threads(header, &records, &nodes, end)?;
        image.process.traffic = traffic(&records);
        let call_site = |node: usize| {
            let path = path_of_node[node]? as usize;
            Some(CallSite {
                path: PathId::new(path),
                thread: nodes[path].thread,
                file: String::new(),
                line: 0,
            })
        };
        image.process.resources =
            resources::decode(&records, header, image.process.duration, &call_site)?;
        image.process.resources.placement = placement::decode(&records, header);
        image.read_calls(header, &records, &nodes, &call_site, end)?;
        image.read_history(header, &records, &path_of_node);
        image.trace = TraceParts::of(header, &records, end, |node| path_of_node[node])?;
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
                exit_status: header.exit_status,
                unmeasured_children: header.unmeasured_children,
                threads: threads.collect(),
                ..Process::default()
            },
            launched_ranks: header.size,
            mpi_started: header.mpi_started,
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
            let metric = as_metric(&self.texts[start..]);
            self.definitions.push(LocalDefinition {
                part_of_time: (metric.as_ref())
                    .filter(|metric| metric.value_type == ValueType::Double)
                    .and_then(|metric| StandardMetric::named(&metric.name))
                    .filter(|metric| PARTS_OF_TIME.contains(metric)),
                gives_time: metric.as_ref().is_some_and(|metric| metric.gives_time),
                gives_hits: metric.is_some_and(|metric| metric.gives_hits),
                offset: region.offset,
                text: start..self.texts.len(),
                stopped: region.flags() & 1 != 0,
                filtered: region.flags() & 2 != 0,
                is_of_fiber: region.flags() & 4 != 0,
            });
        }
        Ok(())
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
            State::NoEndSeen => {
                let last_seen = start + header.seconds_until(end);
                let is_running = match (observer.look_up(identity), header.origin) {
                    (Life::Seen, Origin::File) => {
                        let age = (now() - start) * header.ticks_per_second;
                        end = end.max(header.start_tick.saturating_add(age as u64));
                        true
                    }
                    (Life::Seen, _) => true,
                    (Life::Gone, _) => false,
                    (Life::Unknown { silence }, Origin::File) => {
                        (now() - last_seen).abs() < silence
                    }
                    (Life::Unknown { .. }, Origin::Snapshot { goes_on }) => goes_on,
                };
                self.process.is_cut_off = !is_running;
                if is_running {
                    Ending::Running
                } else {
                    Ending::Abnormal
                }
            }
        };
        self.process.duration = header.seconds_until(end);
        Ok(end)
    }

    fn read_values(
        &mut self,
        records: &Records,
        path_of_node: &[Option<u32>],
    ) -> Result<(), Fault> {
        for entry in &records.values {
            let fields = entry.fields;
            let path = match fields.u32(8) {
                0 => None,
                id => match records
                    .resolve(entry, id, Table::Nodes)?
                    .and_then(|node| path_of_node[node])
                {
                    Some(path) => Some(path as usize),
                    None => continue,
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
