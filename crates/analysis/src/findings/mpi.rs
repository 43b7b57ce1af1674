//! Time in communication and I/O, and the imbalance between ranks that shows up there.

use rsinst_model::{PathId, RegionId};

use super::{FindingKind, Search, UNEVEN, delays, heaviest};
use crate::hierarchy::{self, Activity};
use crate::units::{bytes, count, counted, seconds};
use crate::{Spread, ratio, sum};

/// Communication or I/O dominates from this share of thread time on.
const DOMINANT: f64 = 0.15;
/// Below this many bytes, a message costs its latency whatever its size.
const TINY_MESSAGE: f64 = 1024.0;
/// Fewer messages than this are not "many".
const MANY: f64 = 1000.0;
/// The most that is put down to the latency of one message, in seconds.
const MESSAGE_COST: f64 = 1e-3;

const POINT_TO_POINT: &[&str] = &["mpi_point2point"];
const COLLECTIVES: &[&str] = &["mpi_collective", "mpi_sync_collective"];

pub fn search(search: &mut Search) {
    let waits = |path: PathId| {
        let category = search.category(path);
        hierarchy::is_within(category, "mpi_communication")
            || hierarchy::is_within(category, "mpi_synchronization")
            || search.region(path).short_name == "MPI_Finalize"
    };
    let in_mpi = |&path: &PathId| search.summary.activities[path.index()] == Activity::Mpi;
    let waiting: Vec<_> = search
        .paths()
        .filter(in_mpi)
        .filter(|&p| waits(p))
        .collect();
    let waited = cost_of(search, &waiting);
    let explained = match delays::search(search, &waiting) {
        0.0 => rank_imbalance(search, &waiting),
        traced => traced,
    };
    let unexplained = 1.0 - ratio(explained, waited).min(1.0);

    let point_to_point = paths_in(search, POINT_TO_POINT);
    if !tiny_messages(search, &point_to_point, unexplained) {
        let kind = (FindingKind::PointToPoint, "point-to-point communication");
        dominant(search, kind, &point_to_point, unexplained);
    }
    let collectives = paths_in(search, COLLECTIVES);
    let kind = (FindingKind::Collectives, "collective operations");
    dominant(search, kind, &collectives, unexplained);

    let mut files = paths_in(
        search,
        &["mpi_io_individual", "mpi_io_collective", "mpi_mgmt_file"],
    );
    files.extend(search.paths().filter(|&p| search.region(p).kind == "io"));
    dominant(search, (FindingKind::InputOutput, "file I/O"), &files, 1.0);
}

fn paths_in(search: &Search, categories: &[&str]) -> Vec<PathId> {
    let chosen = |&path: &PathId| categories.contains(&search.category(path));
    search.paths().filter(chosen).collect()
}

fn cost_of(search: &Search, paths: &[PathId]) -> f64 {
    sum(paths.iter().map(|&path| search.cost(path)))
}

/// The bytes of a call path: the largest of some metrics.
fn moved(search: &Search, path: PathId, metrics: &[&str]) -> f64 {
    let summary = search.summary;
    let ids = metrics
        .iter()
        .filter_map(|m| summary.profile.metric_named(m));
    let amounts = ids.map(|id| summary.paths[path.index()].sum_of(&[id]));
    amounts.fold(0.0, f64::max)
}

/// Returns the waiting that uneven computation explains.
fn rank_imbalance(search: &mut Search, waiting: &[PathId]) -> f64 {
    let summary = search.summary;
    let Some(longest_wait) = heaviest(waiting.iter().copied(), |path| search.cost(path)) else {
        return 0.0;
    };
    let spreads = Spread::of_regions(summary);
    let is_work = |region: usize| {
        summary.categories[region] == "comp" && !search.only_forks(RegionId::new(region))
    };
    // The time that the others wait for the slowest, with all their threads.
    let excess = |region: usize| match spreads[region].over_processes() {
        Some(unevenness) if unevenness >= UNEVEN && is_work(region) => {
            (spreads[region].peak - spreads[region].peak / unevenness) * search.threads as f64
        }
        _ => 0.0,
    };
    let regions = 0..spreads.len();
    let gain = sum(regions.clone().map(excess)).min(cost_of(search, waiting));
    let Some(worst) = heaviest(regions, excess).filter(|_| search.matters(gain)) else {
        return 0.0;
    };
    let Some(path) = search.places.hottest_path(RegionId::new(worst)) else {
        return 0.0;
    };
    let slowest = &summary.profile.processes[spreads[worst].busiest.0];
    let rest = format!(
        "is lost waiting for slower ranks, most of all in {}; rank {} works {:.1} times the mean \
         in {}",
        search.region(longest_wait).short_name,
        slowest.rank.unwrap_or(0),
        spreads[worst].over_processes().unwrap_or(1.0),
        search.place(path),
    );
    search.report(FindingKind::RankImbalance, gain, path, &rest);
    gain
}

/// Returns whether tiny messages explain most of the point-to-point time.
fn tiny_messages(search: &mut Search, paths: &[PathId], unexplained: f64) -> bool {
    let sent = |path: PathId| moved(search, path, &["bytes_sent"]);
    let visits = |path: PathId| search.summary.paths[path.index()].visits as f64;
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
    let gain = (total * ratio(number, sum(sends.map(visits)))).min(number * MESSAGE_COST);
    let most_frequent = heaviest(tiny.iter().copied(), visits);
    let Some(path) = most_frequent.filter(|_| number >= MANY && search.matters(gain)) else {
        return false;
    };
    let rest = format!(
        "goes into many tiny messages: {} of {} on average, most of them sent by {}",
        count(number as u64),
        bytes(sum(tiny.iter().map(|&path| sent(path))) / number),
        search.place(path),
    );
    search.report(FindingKind::TinyMessages, gain, path, &rest);
    gain > total / 2.0
}

fn dominant(
    search: &mut Search,
    (kind, what): (FindingKind, &str),
    paths: &[PathId],
    unexplained: f64,
) {
    let gain = cost_of(search, paths) * unexplained;
    let hottest = heaviest(paths.iter().copied(), |path| search.cost(path));
    let Some(path) = hottest.filter(|_| search.share(gain) >= DOMINANT) else {
        return;
    };
    let totals = &search.summary.paths[path.index()];
    let metrics = [
        "bytes_sent",
        "bytes_received",
        "io_bytes_read",
        "io_bytes_written",
    ];
    let size = match ratio(moved(search, path, &metrics), totals.visits as f64) {
        0.0 => String::new(),
        size => format!(" and {}", bytes(size)),
    };
    let besides = if unexplained < 1.0 {
        " (imbalance aside)"
    } else {
        ""
    };
    let rest = format!(
        "goes into {what}{besides}, most of all in {}: {} of {}{size} each",
        search.place(path),
        counted(totals.visits, "call"),
        seconds(ratio(totals.exclusive, totals.visits as f64)),
    );
    search.report(kind, gain, path, &rest);
}
