//! Perfetto's protocol buffer: a track for each thread, device queue and counter.
//!
//! Field numbers are those of `perfetto_trace.proto`. Perfetto sorts packets by time as it loads
//! them, so processes are written one after the other.

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rsinst_model::trace::{
    ArrowEnd, Arrows, Event, EventKind, Merged, Time, Trace, locations_by_process,
};
use rsinst_model::{Damage, MetricId, PathId, Process, Profile};

use super::label;
use super::lanes::Lanes;
use super::protobuf::Message;
use crate::labels::{one_line, process_name};

/// The one field of `Trace`.
const PACKET: u8 = 1;

mod packet {
    pub const TIMESTAMP: u8 = 8;
    pub const SEQUENCE: u8 = 10;
    pub const EVENT: u8 = 11;
    pub const INTERNED: u8 = 12;
    pub const FLAGS: u8 = 13;
    pub const TRACK: u8 = 60;
    pub const CLEARS_NAMES: i64 = 1;
    pub const NEEDS_NAMES: i64 = 2;
}

mod event {
    pub const CATEGORY_ID: u8 = 3;
    pub const ANNOTATION: u8 = 4;
    pub const TYPE: u8 = 9;
    pub const NAME_ID: u8 = 10;
    pub const TRACK: u8 = 11;
    pub const NAME: u8 = 23;
    pub const VALUE: u8 = 44;
    pub const STARTS_FLOW: u8 = 47;
    pub const ENDS_FLOW: u8 = 48;
}

mod track {
    pub const UUID: u8 = 1;
    pub const NAME: u8 = 2;
    pub const PROCESS: u8 = 3;
    pub const THREAD: u8 = 4;
    pub const PARENT: u8 = 5;
    pub const COUNTER: u8 = 8;
}

#[derive(Clone, Copy)]
enum Type {
    Begin = 1,
    End = 2,
    Instant = 3,
    Counter = 4,
}

/// Perfetto refuses times below 0, which a corrected clock may give, so all are moved by this much
/// if the trace starts there.
fn shift(profile: &Profile, trace: &dyn Trace) -> Time {
    let first = |location| Some(Merged::new(trace, location..location + 1).next()?.1.time);
    -(0..profile.locations().count())
        .filter_map(first)
        .fold(0, Time::min)
}

/// Returns why the events of some threads ended early.
pub fn write(profile: &Profile, trace: &dyn Trace, out: &mut dyn Write) -> io::Result<Vec<Damage>> {
    const BUFFER: usize = 1 << 16;
    let mut packets = Packets::new(profile, shift(profile, trace));
    let mut damage = Vec::new();
    for (process, locations) in profile.processes.iter().zip(locations_by_process(profile)) {
        let mut tracks = Tracks::new(&mut packets, process, locations.clone());
        let communicators = &trace.definitions().communicators;
        let mut arrows = process
            .own_rank()
            .map(|rank| Arrows::new(communicators, rank));
        let mut events = Merged::new(trace, locations);
        for (location, event) in &mut events {
            tracks.event(&mut packets, location, &event);
            if let Some(arrows) = &mut arrows {
                arrows.see(location, &event, &mut |end| tracks.arrow(&mut packets, end));
            }
            if packets.encoded.0.len() > BUFFER {
                out.write_all(&packets.encoded.0)?;
                packets.encoded.0.clear();
            }
        }
        if let Some(arrows) = arrows {
            arrows.finish(&mut |end| tracks.arrow(&mut packets, end));
        }
        tracks.finish(&mut packets);
        damage.extend(events.damage());
    }
    out.write_all(&packets.encoded.0)?;
    Ok(damage)
}

struct Packets<'a> {
    profile: &'a Profile,
    shift: Time,
    encoded: Message,
    tracks: i64,
    /// By region: the id of its kind.
    categories: Vec<i64>,
}

impl<'a> Packets<'a> {
    /// Begins with the names of regions, whose ids are their own plus one, and of their kinds.
    fn new(profile: &'a Profile, shift: Time) -> Self {
        let (category_names, event_names) = (1, 2);
        let (mut names, mut kinds, mut categories) =
            (Message::default(), HashMap::default(), Vec::new());
        let mut define = |table, id, name: &str| {
            names.nested(table, |entry| {
                entry.number(1, id);
                entry.bytes(2, name.as_bytes());
            });
        };
        for (id, region) in (1..).zip(&profile.regions) {
            define(event_names, id, &label(region));
            let next = kinds.len() as i64 + 1;
            categories.push(*kinds.entry(region.kind).or_insert_with(|| {
                define(category_names, next, &one_line(region.kind.name()));
                next
            }));
        }
        let mut packets = Self {
            profile,
            shift,
            encoded: Message::default(),
            tracks: 0,
            categories,
        };
        packets.packet(|packet| {
            packet.number(packet::FLAGS, packet::CLEARS_NAMES);
            packet.bytes(packet::INTERNED, &names.0);
        });
        packets
    }

    fn packet(&mut self, fill: impl FnOnce(&mut Message)) {
        self.encoded.nested(PACKET, |packet| {
            packet.number(packet::SEQUENCE, 1);
            fill(packet);
        });
    }

    /// Defines a track. `fill` also hears its id, which is returned.
    fn track(&mut self, fill: impl FnOnce(&mut Message, i64)) -> i64 {
        self.tracks += 1;
        let id = self.tracks;
        self.packet(|packet| {
            packet.nested(packet::TRACK, |track| {
                track.number(track::UUID, id);
                fill(track, id);
            });
        });
        id
    }

    fn child_track(&mut self, parent: i64, name: &str, counter_unit: Option<&str>) -> i64 {
        self.track(|track, _| {
            track.number(track::PARENT, parent);
            track.bytes(track::NAME, one_line(name).as_bytes());
            if let Some(unit) = counter_unit {
                let unit_name = 6;
                track.nested(track::COUNTER, |counter| {
                    counter.bytes(unit_name, one_line(unit).as_bytes())
                });
            }
        })
    }

    fn event(&mut self, track: i64, time: Time, kind: Type, fill: impl FnOnce(&mut Message)) {
        let time = (time + self.shift).max(0);
        self.packet(|packet| {
            packet.number(packet::TIMESTAMP, time);
            packet.number(packet::FLAGS, packet::NEEDS_NAMES);
            packet.nested(packet::EVENT, |event| {
                event.number(event::TYPE, kind as i64);
                event.number(event::TRACK, track);
                fill(event);
            });
        });
    }

    /// An event that is named after a call path's region.
    fn named(&mut self, track: i64, time: Time, kind: Type, path: PathId) {
        let region = self.profile.tree[path].region.index();
        let category = self.categories[region];
        self.event(track, time, kind, |event| {
            event.number(event::NAME_ID, region as i64 + 1);
            event.number(event::CATEGORY_ID, category);
        });
    }

    fn end(&mut self, track: i64, time: Time) {
        self.event(track, time, Type::End, |_| {});
    }

    fn note(
        &mut self,
        track: i64,
        time: Time,
        name: &str,
        figures: &[(&str, u64)],
        flow: Option<(u8, u64)>,
    ) {
        let (name_field, value_field) = (10, 3);
        self.event(track, time, Type::Instant, |event| {
            event.bytes(event::NAME, name.as_bytes());
            for &(name, value) in figures {
                event.nested(event::ANNOTATION, |annotation| {
                    annotation.bytes(name_field, name.as_bytes());
                    annotation.number(value_field, value.cast_signed());
                });
            }
            if let Some((field, id)) = flow {
                event.fixed(field, id);
            }
        });
    }
}

/// A thread's samples as slices: a function lasts while the samples find it on the stack.
struct Stacks {
    track: i64,
    open: Vec<PathId>,
    last: Time,
}

impl Stacks {
    /// A sample stands for the time since the one before it.
    fn sample(&mut self, packets: &mut Packets, path: Option<PathId>, time: Time) {
        let mut stack = Vec::from_iter(
            path.into_iter()
                .flat_map(|path| packets.profile.tree.ancestry(path)),
        );
        stack.reverse();
        let shared = stack
            .iter()
            .zip(&self.open)
            .take_while(|(new, old)| new == old)
            .count();
        (shared..self.open.len()).for_each(|_| packets.end(self.track, self.last));
        for &path in &stack[shared..] {
            packets.named(self.track, self.last, Type::Begin, path);
        }
        (self.open, self.last) = (stack, time);
    }
}

/// The tracks of one process.
struct Tracks {
    process: i64,
    first_location: usize,
    threads: Vec<i64>,
    stacks: Vec<Option<Stacks>>,
    counters: HashMap<(usize, MetricId), i64>,
    lanes: Lanes,
    queues: HashMap<(u32, usize), i64>,
}

impl Tracks {
    /// Real process ids repeat from host to host, so those of the tracks take their place.
    fn new(packets: &mut Packets, process: &Process, locations: Range<usize>) -> Self {
        let (name_field, thread_name) = (6, 5);
        let name = match process.host.as_str() {
            "" => process_name(process),
            host => format!("{} on {}", process_name(process), one_line(host)),
        };
        let pid = packets.track(|track, pid| {
            let mut description = Message::of(&[pid]);
            description.bytes(name_field, name.as_bytes());
            track.bytes(track::PROCESS, &description.0);
        });
        let threads = (0..locations.len()).map(|index| {
            packets.track(|track, id| {
                let mut description = Message::of(&[pid, if index == 0 { pid } else { id }]);
                description.bytes(thread_name, format!("thread {index}").as_bytes());
                track.bytes(track::THREAD, &description.0);
            })
        });
        Self {
            process: pid,
            first_location: locations.start,
            threads: threads.collect(),
            stacks: locations.map(|_| None).collect(),
            counters: HashMap::default(),
            lanes: Lanes::default(),
            queues: HashMap::default(),
        }
    }

    fn event(&mut self, packets: &mut Packets, location: usize, event: &Event) {
        let (thread, time) = (location - self.first_location, event.time);
        let track = self.threads[thread];
        match event.kind {
            EventKind::Enter(path) => packets.named(track, time, Type::Begin, path),
            EventKind::Leave(_) => packets.end(track, time),
            EventKind::Put { target, bytes } => {
                packets.note(
                    track,
                    time,
                    "put",
                    &[("to", target.into()), ("bytes", bytes)],
                    None,
                );
            }
            EventKind::Get { target, bytes } => {
                packets.note(
                    track,
                    time,
                    "get",
                    &[("from", target.into()), ("bytes", bytes)],
                    None,
                );
            }
            EventKind::Counter { metric, value } => {
                let counter = *self.counters.entry((thread, metric)).or_insert_with(|| {
                    let metric = &packets.profile.metrics[metric.index()];
                    packets.child_track(track, &metric.name, Some(&metric.unit))
                });
                packets.event(counter, time, Type::Counter, |event| {
                    event.fixed(event::VALUE, value.to_bits())
                });
            }
            EventKind::Sample(path) => {
                packets.named(track, time, Type::Instant, path);
                let stacks = self.stacks[thread].get_or_insert_with(|| Stacks {
                    track: packets.child_track(track, "sampled stacks", None),
                    open: Vec::new(),
                    last: time,
                });
                stacks.sample(packets, Some(path), time);
            }
            EventKind::Activity {
                path,
                queue,
                start,
                end,
            } => {
                let (lane, start, end) = self.lanes.place(queue, start, end);
                // Perfetto shows tracks of one name and parent as one.
                let track = *(self.queues.entry((queue, lane))).or_insert_with(|| {
                    packets.child_track(self.process, &format!("queue {queue}"), None)
                });
                packets.named(track, start, Type::Begin, path);
                packets.end(track, end);
            }
            _ => {}
        }
    }

    fn arrow(&self, packets: &mut Packets, end: ArrowEnd) {
        let (envelope, track) = (end.name.0, self.threads[end.location - self.first_location]);
        let (name, peer, field) = match end.is_send {
            true => ("send", ("to", envelope.to.into()), event::STARTS_FLOW),
            false => ("receive", ("from", envelope.from.into()), event::ENDS_FLOW),
        };
        let figures = [peer, ("tag", envelope.tag.into()), ("bytes", end.bytes)];
        let flow = FixedState::default().hash_one(end.name);
        packets.note(track, end.time, name, &figures, Some((field, flow)));
    }

    fn finish(self, packets: &mut Packets) {
        for mut stacks in self.stacks.into_iter().flatten() {
            stacks.sample(packets, None, stacks.last);
        }
    }
}
