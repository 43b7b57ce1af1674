//! The record of the host, and what the threads' records say of their moves.

use rsinst_model::placement::{HostUse, Placement, Travel};
use rsinst_model::tally::NANOSECOND;

use crate::native::layout::header::Header;
use crate::native::layout::records::{Entry, Records};

const HUNDREDTH: f64 = 0.01;

pub fn decode(records: &Records, header: &Header) -> Placement {
    let travels = records.threads.iter().enumerate();
    let travels = travels.map(|(thread, entry)| Travel {
        thread,
        moves: entry.fields.u32(36).into(),
        displaced: entry.fields.u64(40) as f64 * NANOSECOND,
        away: entry.fields.u64(48) as f64 * NANOSECOND,
    });
    let host = records.host.as_ref();
    Placement {
        travels: travels.filter(|it| it.moves > 0 || it.away > 0.0).collect(),
        host: host.and_then(|entry| host_use(entry, header)),
        queued: host.and_then(|entry| queued(entry, records.threads.len())),
    }
}

fn host_use(entry: &Entry, header: &Header) -> Option<HostUse> {
    let gain = |offset| {
        let [start, end] = [offset, offset + 16].map(|at| entry.fields.u64(at));
        Some(end.checked_sub(start)? as f64 * HUNDREDTH)
    };
    let host = HostUse {
        seconds: gain(8)?,
        idle: gain(16)?,
        processors: entry.fields.u32(52),
        allocated: entry.fields.u32(56),
        processors_per_core: entry.fields.u32(60),
        used: f64::from(header.processor_time) * HUNDREDTH,
    };
    let was_read = entry.fields.u64(8) > 0 && host.processors > 0 && host.processors_per_core > 0;
    (was_read && host.seconds > 0.0).then_some(host)
}

/// Threads that had ended are taken to be like the others.
fn queued(entry: &Entry, threads: usize) -> Option<f64> {
    let seen = f64::from(entry.fields.u32(48));
    let seconds = entry.fields.u64(40) as f64 * NANOSECOND;
    (seen > 0.0).then(|| seconds * (threads as f64 / seen).max(1.0))
}
