//! Decodes the stretches of a process's life, and divides each group of nodes among them.

use foldhash::HashMap;
use rsinst_model::history::{History, Stretch, Track, Usage, scale_to};

use super::decoded::Image;
use crate::native::layout::header::{Fields, Header, UNIT};
use crate::native::layout::records::{Records, Table};

const STRETCH_SIZE: usize = 384;
const FIRST_GAIN: usize = 48;
const GAIN_SIZE: usize = 12;

/// What the keeper has noted of one group.
struct Gains {
    track: Track<f64>,
    /// For each stretch, whether its rest holds nothing of the group.
    is_whole: Vec<bool>,
}

fn amount(fields: Fields, offset: usize) -> f64 {
    let number = f64::from(f32::from_bits(fields.u32(offset)));
    if number.is_finite() { number } else { 0.0 }
}

fn gains(stretch: Fields<'_>) -> impl Iterator<Item = Fields<'_>> {
    let gains = stretch.0[FIRST_GAIN..].chunks_exact(GAIN_SIZE).map(Fields);
    gains.filter(|gain| gain.u32(0) != 0)
}

/// The stretches that are whole and in order. A live image may be copied while they are joined.
fn recorded<'a>(header: &Header, records: &Records<'a>, duration: f64) -> Vec<Fields<'a>> {
    let Some(record) = records.history.map(|entry| entry.fields) else {
        return Vec::new();
    };
    let all = record.0[UNIT..].chunks_exact(STRETCH_SIZE).map(Fields);
    let (mut found, mut latest) = (Vec::new(), 0.0);
    for stretch in all.take(record.u32(8) as usize) {
        let end = header.seconds_until(stretch.u64(0));
        if end > latest && end <= duration {
            found.push(stretch);
            latest = end;
        }
    }
    found
}

impl Image {
    /// The threads must have their cells, and the process its calls.
    pub(super) fn read_history(
        &mut self,
        header: &Header,
        records: &Records,
        path_of_node: &[Option<u32>],
    ) {
        let Some(usage) = header.usage else {
            return;
        };
        let recorded = recorded(header, records, self.process.duration);
        let mut stretches = self.stretches(header, usage, &recorded);
        if !recorded.is_empty() {
            self.shapes.groups = self.groups();
            self.find_shapes(records, path_of_node, &recorded, &stretches);
        }
        let shares = self.spread_rest(&recorded, &stretches, &|_| false, 0.0);
        (stretches.iter_mut().zip(shares)).for_each(|(stretch, share)| stretch.rest = share);
        self.process.resources.usage = Some(usage);
        self.process.resources.history = Some(History {
            stretches,
            ..History::default()
        });
    }

    /// The recorded ones, and a last that reaches the end of the process.
    fn stretches(&self, header: &Header, usage: Usage, recorded: &[Fields]) -> Vec<Stretch> {
        let calls = self.process.resources.mpi_calls.iter();
        let (sent, received) = calls.fold((0.0, 0.0), |(sent, received), it| {
            let sums = &it.sums;
            (
                sent + sums.bytes_sent as f64,
                received + sums.bytes_received as f64,
            )
        });
        let highest = recorded.iter().map(|it| it.u64(8)).max().unwrap_or(0);
        let resident = match usage.memory_peak > highest {
            true => usage.memory_peak,
            false => header.resident,
        };
        let last = (
            (self.process.duration, resident, header.processor_time),
            [sent, received, usage.page_faults as f64],
        );
        let ends = recorded.iter().map(|it| {
            let moment = (header.seconds_until(it.u64(0)), it.u64(8), it.u32(40));
            (moment, [16, 24, 32].map(|offset| it.u64(offset) as f64))
        });
        let (mut time_before, mut before) = (0_u32, [0.0_f64; 3]);
        Vec::from_iter(ends.chain([last]).map(|((end, resident, time), totals)| {
            let [bytes_sent, bytes_received, page_faults] =
                [0, 1, 2].map(|at| (totals[at] - before[at]).max(0.0));
            let processor = f64::from(time.wrapping_sub(time_before)) / 100.0;
            (time_before, before) = (time, totals);
            Stretch {
                end,
                resident: resident as f64,
                bytes_sent,
                bytes_received,
                page_faults,
                processor,
                rest: 0.0,
            }
        }))
    }

    /// Groups the paths as the keeper has grouped their nodes. A group's number is its first path's.
    fn groups(&self) -> Vec<usize> {
        let mut known = HashMap::default();
        let (mut groups, mut in_mpi) = (Vec::<usize>::new(), Vec::<bool>::new());
        for (local, path) in self.paths.iter().enumerate() {
            let text = &self.texts[self.definitions[path.definition as usize].text.clone()];
            let parent = path.parent.map(|at| at as usize);
            in_mpi.push(match path.is_frame {
                true => parent.is_some_and(|at| in_mpi[at]),
                false => text.starts_with(b"@rsinst1|mpi|"),
            });
            let function = text.strip_prefix(b"@rsinst1|frame|code|");
            let function = function.and_then(|rest| rest.splitn(2, |&byte| byte == b'|').nth(1));
            let above = parent.map(|at| groups[at]);
            groups.push(match above {
                Some(group) if path.is_frame && (in_mpi[local] || path.is_anchor) => group,
                _ => *known
                    .entry((above, function.unwrap_or(text)))
                    .or_insert(local),
            });
        }
        groups
    }

    fn find_shapes(
        &mut self,
        records: &Records,
        path_of_node: &[Option<u32>],
        recorded: &[Fields],
        stretches: &[Stretch],
    ) {
        let groups = &self.shapes.groups;
        let nothing = || Gains {
            track: Track::empty(stretches.len()),
            is_whole: vec![false; stretches.len()],
        };
        let mut listed = HashMap::<usize, Gains>::default();
        for (at, &stretch) in recorded.iter().enumerate() {
            for gain in gains(stretch) {
                let node = records.find(gain.u32(0), Table::Nodes);
                if let Some(path) = node.and_then(|node| path_of_node[node]) {
                    let own = listed.entry(groups[path as usize]).or_insert_with(nothing);
                    own.track.time[at] += amount(gain, 4).abs();
                    own.track.visits[at] += amount(gain, 8).abs();
                    own.is_whole[at] = amount(gain, 4) >= 0.0;
                }
            }
        }
        let mut totals = vec![(0.0, 0.0); groups.len()];
        for cell in self.process.threads.iter().flat_map(|it| &it.cells) {
            let (time, visits) = &mut totals[groups[cell.path.index()]];
            (*time, *visits) = (*time + cell.time, *visits + cell.visits as f64);
        }
        let most_unlisted: f64 = recorded.iter().map(|&it| most_unlisted(it)).sum();
        let threads = self.process.threads.len() as f64;
        let starts = [0.0].into_iter().chain(stretches.iter().map(|it| it.end));
        let rooms = stretches.iter().zip(starts);
        let rooms = Vec::from_iter(rooms.map(|(it, start)| (it.end - start) * threads));
        let gaps = Vec::from_iter(recorded.iter().zip(&rooms).map(|(&stretch, room)| {
            let listed: f64 = gains(stretch).map(|gain| amount(gain, 4).abs()).sum();
            (room - listed - amount(stretch, 44)).max(0.0)
        }));
        let mut shapes = HashMap::default();
        for (group, &(time, visits)) in totals.iter().enumerate() {
            let gains = listed.remove(&group);
            let gains = gains.or_else(|| (time > most_unlisted).then(nothing));
            let Some(Gains {
                mut track,
                is_whole,
            }) = gains
            else {
                continue;
            };
            let missing = |parts: &[f64], total: f64| (total - parts.iter().sum::<f64>()).max(0.0);
            let unplaced = missing(&track.time, time);
            let shares = self.spread_rest(recorded, stretches, &|at| is_whole[at], unplaced);
            for (parts, total) in [(&mut track.time, time), (&mut track.visits, visits)] {
                let missing = missing(parts, total);
                (parts.iter_mut().zip(&shares)).for_each(|(part, share)| *part += missing * share);
            }
            // What the last stretch has no room for is blocked time that no sample had placed.
            let (last, mut moved) = (recorded.len(), gaps.clone());
            let excess = (track.time[last] - rooms[last]).max(0.0);
            if scale_to(&mut moved, excess) {
                track.time[last] -= excess;
                (track.time.iter_mut().zip(moved)).for_each(|(part, more)| *part += more);
            }
            scale_to(&mut track.time, 1.0);
            scale_to(&mut track.visits, 1.0);
            shapes.insert(group, track);
        }
        self.shapes.of_groups = shapes;
    }

    /// The shares of the stretches in some `seconds` of a group that no gain holds. They lie in the
    /// rests, as far as those can have held them, and otherwise in the last stretch.
    fn spread_rest(
        &self,
        recorded: &[Fields],
        stretches: &[Stretch],
        is_whole: &dyn Fn(usize) -> bool,
        seconds: f64,
    ) -> Vec<f64> {
        let (mut shares, mut room) = (vec![0.0; recorded.len()], 0.0);
        for (at, &stretch) in recorded.iter().enumerate().filter(|it| !is_whole(it.0)) {
            shares[at] = amount(stretch, 44).max(0.0);
            room += most_unlisted(stretch);
        }
        let before_last = stretches.iter().rev().nth(1).map_or(0.0, |it| it.end);
        let mut earlier = before_last / self.process.duration.max(f64::MIN_POSITIVE);
        if seconds > 0.0 {
            earlier = earlier.min(room / seconds);
        }
        let has_rests = scale_to(&mut shares, earlier);
        shares.push(if has_rests { 1.0 - earlier } else { 1.0 });
        shares
    }
}

/// The most time that one group can have in a stretch's rest. It may have been two halves.
fn most_unlisted(stretch: Fields) -> f64 {
    let seconds = gains(stretch).map(|gain| 2.0 * amount(gain, 4).abs());
    seconds.fold(amount(stretch, 44).max(0.0), f64::min)
}
