//! Time in communication and I/O, and the imbalance between ranks that shows up there.

use rsinst_model::StandardMetric::*;
use rsinst_model::{Kind, PathId};

use super::{delays, ranks};
use crate::findings::finding::{Calls, Evidence};
use crate::findings::search::{MANY, Search, calls};
use crate::{call_sites, heaviest, ratio, sum};

/// Communication or I/O dominates from this share of thread time on.
const DOMINANT: f64 = 0.15;
/// Below this many bytes, a message costs its latency whatever its size.
const TINY_MESSAGE: f64 = 1024.0;
/// About so many bytes take as long as a message's latency.
const BYTES_IN_LATENCY: f64 = 16384.0;
/// The most that is put down to the latency of one message, in seconds.
const MESSAGE_COST: f64 = 1e-3;

pub fn search(search: &mut Search) {
    let mut waiting = search.paths_in(&[Mpi]);
    waiting.retain(|&path| {
        search.is_in(path, &[MpiCommunication, MpiSynchronization])
            || search.region(path).short_name == "MPI_Finalize"
    });
    let waited = cost_of(search, &waiting);
    let explained = match delays::search(search, &waiting) {
        0.0 => ranks::search(search, &waiting),
        traced => traced,
    };
    let unexplained = 1.0 - ratio(explained, waited).min(1.0);
    let is_rest = unexplained < 1.0;

    let point_to_point = search.paths_in(&[MpiPoint2point]);
    if !tiny_messages(search, &point_to_point, unexplained) {
        let evidence = |calls| Evidence::PointToPoint(calls, is_rest);
        dominant(search, &point_to_point, unexplained, evidence);
    }
    let collectives = search.paths_in(&[MpiCollective, MpiSyncCollective]);
    let evidence = |calls| Evidence::Collectives(calls, is_rest);
    dominant(search, &collectives, unexplained, evidence);

    let mut files = search.paths_in(&[MpiIo, MpiMgmtFile]);
    files.extend(
        search
            .paths()
            .filter(|&p| search.region(p).kind == Kind::Io),
    );
    dominant(search, &files, 1.0, Evidence::InputOutput);
}

fn cost_of(search: &Search, paths: &[PathId]) -> f64 {
    sum(paths.iter().map(|&path| search.cost(path)))
}

/// Returns whether tiny messages explain most of the point-to-point time.
fn tiny_messages(search: &mut Search, paths: &[PathId], unexplained: f64) -> bool {
    let sent = |path: PathId| search.amount(path, BytesSent);
    let visits = |path: PathId| search.visits(path);
    let sends = paths.iter().copied().filter(|&path| {
        let name = search.region(path).short_name.to_ascii_lowercase();
        sent(path) > 0.0 || name.contains("send") && !name.contains("_init")
    });
    let tiny: Vec<_> = sends
        .clone()
        .filter(|&p| sent(p) < TINY_MESSAGE * visits(p))
        .collect();
    let number = sum(tiny.iter().map(|&path| visits(path)));
    let total = cost_of(search, paths) * unexplained;
    // On a crowded machine, a message also waits for its rank's turn, and so does the partner.
    let latency = number * MESSAGE_COST + 2.0 * search.summary.profile.queued();
    // A call that moves large messages has its own time, and that of a wait is shared.
    let is_large = |&path: &PathId| {
        let bytes = sent(path).max(search.amount(path, BytesReceived));
        bytes >= TINY_MESSAGE * visits(path) && !search.region(path).completes_requests()
    };
    let rest = Vec::from_iter(paths.iter().copied().filter(|path| !is_large(path)));
    let is_started = |&path: &PathId| {
        let name = &search.region(path).short_name;
        name.starts_with("MPI_I") || name.starts_with("MPI_Start")
    };
    let awaited = sends.filter(is_large).filter(is_started);
    let awaited = sum(awaited.map(|path| visits(path).max(sent(path) / BYTES_IN_LATENCY)));
    let shared = cost_of(search, &rest) * unexplained;
    let gain = (shared * ratio(number, number + awaited)).min(latency);
    let most_frequent = heaviest(tiny.iter().copied(), visits);
    let Some(path) = most_frequent.filter(|_| number >= MANY as f64) else {
        return false;
    };
    let evidence = Evidence::TinyMessages {
        messages: number as u64,
        bytes: sum(tiny.iter().map(|&path| sent(path))) / number,
    };
    search.report(gain, path, evidence) && gain > total / 2.0
}

fn dominant(
    search: &mut Search,
    paths: &[PathId],
    unexplained: f64,
    evidence: impl Fn(Calls) -> Evidence,
) {
    let gain = cost_of(search, paths) * unexplained;
    let hottest = heaviest(paths.iter().copied(), |path| search.cost(path));
    if let Some(path) = hottest.filter(|_| search.share(gain) >= DOMINANT) {
        let metrics = [BytesSent, BytesReceived, IoBytesRead, IoBytesWritten];
        let moved = metrics.map(|metric| search.amount(path, metric));
        let (visits, bytes) = (
            search.visits(path) as u64,
            moved.into_iter().fold(0.0, f64::max),
        );
        let calls = match call_sites::hottest_line(search.summary.profile, path) {
            Some((_, sums)) => {
                let bytes = sums
                    .bytes_sent
                    .max(sums.bytes_received)
                    .max(sums.other_bytes);
                calls(sums.visits, sums.time, bytes as f64)
            }
            None => calls(visits, search.time(path), bytes),
        };
        search.report(gain, path, evidence(calls));
    }
}
