//! The records of the io, heap and pthread modules.

use rsinst_model::CallSite;
use rsinst_model::resources::{
    Blocks, Discovery, FileUse, Heap, Holder, Operations, Overrun, Resources,
};

use crate::native::layout::header::Header;
use crate::native::layout::records::{
    BLOCKS, COURSE, Entry, FILE, HEAP, HOLDER, OVERRUN, Records, Table,
};
use crate::native::layout::{Fault, corrupt};

const FILE_NAME: usize = 88;
/// The course of a heap is kept in this many equal parts.
const COURSE_PARTS: usize = 120;
/// A point of the course lasts for this share of the time before it, and for some seconds at least.
const STEP_SHARE: f64 = 1.0 / 64.0;
const SHORTEST_STEP: f64 = 200e-6;

/// Gives the call site of the node whose id stands at an offset of a record, unless that is 0 or missed.
type Locate<'a> = &'a dyn Fn(&Entry, usize) -> Result<Option<CallSite>, Fault>;

/// `site_of_node` gives the image's own call path, and the thread, of a node record.
pub fn decode(
    records: &Records,
    header: &Header,
    duration: f64,
    site_of_node: &dyn Fn(usize) -> Option<CallSite>,
) -> Result<Resources, Fault> {
    let locate: Locate = &|entry, offset| {
        let node = match entry.fields.u32(offset) {
            0 => None,
            id => records.resolve(entry, id, Table::Nodes)?,
        };
        Ok(node.and_then(site_of_node))
    };
    let of_type = |wanted| {
        records
            .resources
            .iter()
            .filter(move |e| e.fields.u16(0) == wanted)
    };
    let mut resources = Resources::default();
    for entry in of_type(FILE) {
        resources.files.push(file(entry, header)?);
    }
    for entry in of_type(HOLDER).filter(|entry| entry.fields.u64(24) > 0) {
        resources
            .holders
            .extend(locate(entry, 8)?.map(|call_site| Holder {
                call_site,
                waits: entry.fields.u64(16),
                time: entry.fields.u64(24) as f64 / header.ticks_per_second,
            }));
    }
    let Some(entry) = of_type(HEAP).next() else {
        return Ok(resources);
    };
    let mut heap = Heap {
        is_settled: entry.flags() & 1 != 0,
        is_guarded: entry.flags() & 2 != 0,
        in_use: entry.fields.u64(8),
        peak: entry.fields.u64(16),
        peak_time: header.seconds_until(entry.fields.u64(24)).min(duration),
        unguarded: entry.fields.u64(32),
        ..Heap::default()
    };
    heap.course = course(&points(of_type(COURSE), header), heap.in_use, duration);
    for entry in of_type(BLOCKS) {
        heap.blocks.extend(blocks(entry, heap.peak, locate)?);
    }
    for entry in of_type(OVERRUN) {
        heap.overruns.push(overrun(entry, locate)?);
    }
    resources.heap = Some(heap);
    Ok(resources)
}

fn file(entry: &Entry, header: &Header) -> Result<FileUse, Fault> {
    if entry.fields.0.len() <= FILE_NAME {
        return Err(corrupt("a short file record", entry.offset));
    }
    let [reads, writes, others] = [16, 40, 64].map(|offset| Operations {
        calls: entry.fields.u64(offset),
        bytes: entry.fields.u64(offset + 8),
        time: entry.fields.u64(offset + 16) as f64 / header.ticks_per_second,
    });
    Ok(FileUse {
        name: String::from_utf8_lossy(entry.text(FILE_NAME)?).into_owned(),
        interfaces: entry.flags(),
        opens: entry.fields.u64(8),
        reads,
        writes,
        others,
    })
}

fn blocks(entry: &Entry, peak: u64, locate: Locate) -> Result<Option<Blocks>, Fault> {
    let [bytes, count, at_peak, peak_seen] = [16, 24, 32, 40].map(|at| entry.fields.u64(at));
    let at_peak = if peak_seen == peak { at_peak } else { bytes };
    if count == 0 && at_peak == 0 {
        return Ok(None);
    }
    Ok(locate(entry, 8)?.map(|call_site| Blocks {
        call_site,
        bytes,
        count,
        at_peak,
        is_of_runtime: false,
    }))
}

fn overrun(entry: &Entry, locate: Locate) -> Result<Overrun, Fault> {
    Ok(Overrun {
        discovery: match entry.flags() {
            1 => Discovery::Fault,
            2 => Discovery::Exit,
            _ => Discovery::Free,
        },
        call_site: locate(entry, 8)?,
        allocation: locate(entry, 12)?,
        size: entry.fields.u64(16),
        offset: entry.fields.u64(24),
        count: entry.fields.u64(32),
    })
}

/// A moment at which the heap changed after a rest.
struct HeapChange {
    time: f64,
    before: u64,
    /// Of this change and those that followed soon.
    highest: u64,
}

fn points<'a>(entries: impl Iterator<Item = &'a Entry<'a>>, header: &Header) -> Vec<HeapChange> {
    let all = entries.flat_map(|entry| {
        let offsets = (8..=entry.fields.0.len() - 24).step_by(24);
        offsets.map(|offset| [0, 8, 16].map(|field| entry.fields.u64(offset + field)))
    });
    let used = all.filter(|&[tick, ..]| tick != 0);
    let points = used.map(|[tick, before, highest]| HeapChange {
        time: header.seconds_until(tick),
        before,
        highest,
    });
    let mut points: Vec<_> = points.collect();
    points.sort_by(|a, b| a.time.total_cmp(&b.time));
    points
}

fn course(points: &[HeapChange], last: u64, duration: f64) -> Vec<u64> {
    let mut parts = vec![0; COURSE_PARTS];
    let part_at =
        |time: f64| ((time / duration * COURSE_PARTS as f64) as usize).min(COURSE_PARTS - 1);
    let mut raise = |from: f64, until: f64, bytes: u64| {
        for part in &mut parts[part_at(from)..=part_at(until.max(from))] {
            *part = bytes.max(*part);
        }
    };
    for (index, point) in points.iter().enumerate() {
        let next = points.get(index + 1);
        let (until, rest) = next.map_or((duration, last), |next| (next.time, next.before));
        let busy = (point.time * STEP_SHARE).max(SHORTEST_STEP);
        raise(point.time, until.min(point.time + busy), point.highest);
        raise(point.time, until, rest);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_peak_shows_in_the_course_but_does_not_last() {
        let point = |time, before, highest| HeapChange {
            time,
            before,
            highest,
        };
        let parts = course(&[point(10.5, 0, 900), point(60.5, 100, 500)], 500, 120.0);
        let chosen = [9, 10, 11, 59, 60, 119].map(|part| parts[part]);
        assert_eq!(chosen, [0, 900, 100, 100, 500, 500]);
        assert_eq!(course(&[point(0.0, 0, 7)], 0, 0.0).iter().max(), Some(&7));
    }
}
