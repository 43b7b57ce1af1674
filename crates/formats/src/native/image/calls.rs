//! Decodes MPI's call sites, and the longest visits.

use foldhash::HashMap;
use rsinst_model::CallSite;
use rsinst_model::history::LongVisit;
use rsinst_model::mpi_calls::{CallSums, MpiCalls};

use super::decoded::Image;
use super::nodes::Node;
use crate::native::layout::Fault;
use crate::native::layout::header::{Header, UNIT};
use crate::native::layout::records::{CALL, Entry, LONGEST, Records, SIZE, Table, last_moment};

impl Image {
    /// `end` is the tick until which open regions run.
    pub(super) fn read_calls(
        &mut self,
        header: &Header,
        records: &Records,
        nodes: &[Node],
        site_of_node: &dyn Fn(usize) -> Option<CallSite>,
        end: u64,
    ) -> Result<(), Fault> {
        let of_type = |wanted| {
            let all = records.of_calls.iter();
            all.filter(move |entry| entry.fields.u16(0) == wanted)
        };
        let site_of = |entry: &Entry| -> Result<_, Fault> {
            let node = records.resolve(entry, entry.fields.u32(8), Table::Nodes)?;
            Ok(node.and_then(site_of_node))
        };
        let seconds =
            |ticks: u64| (ticks as f64 / header.ticks_per_second).min(self.process.duration);
        let (mut calls, mut by_id) = (Vec::new(), HashMap::default());
        for entry in of_type(CALL) {
            let (fields, Some(call_site)) = (entry.fields, site_of(entry)?) else {
                continue;
            };
            let node = &nodes[call_site.path.index()];
            let lately = match fields.u64(32) {
                0 => 0,
                since => ticks_of(node, records, end).saturating_sub(since - 1),
            };
            let sums = CallSums {
                visits: fields.u64(16),
                time: seconds(fields.u64(24).saturating_add(lately)),
                bytes_sent: fields.u64(40),
                bytes_received: fields.u64(48),
                other_bytes: fields.u64(56),
                ..CallSums::default()
            };
            self.callers.push(match fields.u32(12) {
                0 => None,
                id => records.resolve(entry, id, Table::Regions)?,
            });
            by_id.insert(entry.offset / UNIT, calls.len());
            calls.push(MpiCalls { call_site, sums });
        }
        for Entry { fields, .. } in of_type(SIZE).filter(|entry| entry.fields.u64(16) > 0) {
            if let Some(&at) = by_id.get(&(fields.u32(8) as usize)) {
                let exponent = fields.u32(12).min(63) as u8;
                calls[at].sums.sizes.insert(exponent, fields.u64(16));
            }
        }
        let mut long_visits = Vec::new();
        for entry in of_type(LONGEST) {
            let (end, ticks) = (entry.fields.u64(16), entry.fields.u64(24));
            long_visits.extend(site_of(entry)?.map(|call_site| LongVisit {
                call_site,
                start: header.seconds_until(end.saturating_sub(ticks)),
                time: seconds(ticks),
            }));
        }
        self.process.resources.mpi_calls = calls;
        self.process.resources.long_visits = long_visits;
        Ok(())
    }
}

/// A node's time, with that of its open visit.
fn ticks_of(node: &Node, records: &Records, end: u64) -> u64 {
    let until = last_moment(&records.threads[node.thread], end).1;
    let open = match node.entry.fields.u64(48) {
        0 | 1 => 0,
        entered => until.saturating_sub(entered),
    };
    node.entry.fields.u64(24).saturating_add(open)
}
