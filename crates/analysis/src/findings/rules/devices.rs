//! Devices that wait for the host, and data that moves back and forth between the two.

use rsinst_model::StandardMetric::{
    AcceleratorTime, AcceleratorWait, BytesFromDevice, BytesSentBack, BytesToDevice, DeviceTime,
    Hits, SamplesBesideDevice,
};
use rsinst_model::{Kind, Location, PathId, Process, Role};

use super::samples::{BRIEF, Group};
use super::serial::culprit;
use crate::findings::finding::{DeviceLoss, Evidence};
use crate::findings::search::{Search, calls};
use crate::{heaviest, ratio, sum};

/// Every program prepares its data on the host. That is a finding from this share of a thread's time.
const LEAST_IDLE: f64 = 0.25;
/// What a copy that has no time is taken to move in a second, as over PCIe.
const BYTES_A_SECOND: f64 = 12e9;

/// What a call path means to a device.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    HostCode,
    /// A call that gives it work or waits for that, or anything below one.
    Working,
    /// Any other call of its library.
    Managing,
}

pub fn search(search: &mut Search) {
    if !search.paths_in(&[AcceleratorTime]).is_empty() {
        let parts = parts(search);
        let reach = reach(search, &parts);
        idling(search, &parts, reach);
        round_trips(search, reach);
    }
}

/// The thread time that passes in a second of the threads which give devices work. The others of
/// their processes wait for them, or are the device.
fn reach(search: &Search, parts: &[Part]) -> f64 {
    let gives_work = |thread: &&Location| {
        (thread.cells.iter()).any(|cell| parts[cell.path.index()] == Part::Working)
    };
    let (mut all, mut giving) = (0.0, 0.0);
    for process in &search.summary.profile.processes {
        let own = sum(process
            .threads
            .iter()
            .filter(gives_work)
            .map(Location::time));
        if own > 0.0 {
            all += sum(process.threads.iter().map(Location::time));
            giving += own;
        }
    }
    ratio(all, giving)
}

/// The call or construct that has asked for the work at a path. OpenCL's copies are such calls.
fn asking_call(search: &Search, path: PathId) -> Option<PathId> {
    let call = match search.region(path).is_device_work() {
        true => search.summary.profile.tree[path].parent?,
        false => Some(path).filter(|&path| search.amount(path, DeviceTime) > 0.0)?,
    };
    search.is_in(call, &[AcceleratorTime]).then_some(call)
}

fn parts(search: &Search) -> Vec<Part> {
    let mut gives_work = vec![false; search.summary.paths.len()];
    for call in search.paths().filter_map(|path| asking_call(search, path)) {
        gives_work[call.index()] = true;
    }
    let tree = &search.summary.profile.tree;
    tree.top_down(|path, above| {
        if gives_work[path.index()] || search.is_in(path, &[AcceleratorWait]) {
            Part::Working
        } else if search.is_in(path, &[AcceleratorTime]) {
            Part::Managing
        } else {
            above.unwrap_or(Part::HostCode)
        }
    })
}

fn idling(search: &mut Search, parts: &[Part], reach: f64) {
    let mut idle = vec![0.0; parts.len()];
    for process in &search.summary.profile.processes {
        add_idle_time(search, process, parts, &mut idle);
    }
    let is_call = |path: PathId| parts[path.index()] != Part::HostCode;
    let Some((place, here)) = culprit(search, &idle, is_call) else {
        return;
    };
    let profile = search.summary.profile;
    // What would move to the device is the program's function, and not one of a library below it.
    let place = match search.region(place).kind {
        Kind::Function => profile.calls.get(&place).map_or(place, |call| call.caller),
        _ => place,
    };
    let mut calls = search.paths().filter(|&path| is_call(path));
    let gives_work = calls.any(|call| profile.tree.ancestry(call).any(|above| above == place));
    let own = profile.code.spots.iter().filter(|spot| spot.path == place);
    let hottest = Group::of(own, |spot| spot.usage.time()).hottest();
    let line = hottest.filter(|_| gives_work);
    let line = line.map(|spot| (spot.file.clone(), spot.line));
    let seconds = sum(idle);
    let share = ratio(here, seconds);
    let evidence = Evidence::Device(DeviceLoss::Idle { share, line });
    search.report(seconds * reach, place, evidence);
}

/// Adds the time for which a process's devices wait to the code that its feeding thread then runs.
fn add_idle_time(search: &Search, process: &Process, parts: &[Part], idle: &mut [f64]) {
    let time_in = |thread: &Location, part| {
        let cells = thread.cells.iter();
        sum(cells.filter_map(|cell| (parts[cell.path.index()] == part).then_some(cell.time)))
    };
    let launches = |thread: &&Location| {
        let mut paths = thread.cells.iter().map(|cell| cell.path);
        paths.any(|path| {
            search.region(path).role == Role::Kernel && asking_call(search, path).is_some()
        })
    };
    let feeders = process.threads.iter().filter(launches);
    let Some(feeder) = heaviest(feeders, |thread| time_in(thread, Part::HostCode)) else {
        return;
    };

    // Samples tell code that runs while the device has work queued from code that runs after it.
    let beside = |path| {
        let samples = [SamplesBesideDevice, Hits].map(|metric| search.amount(path, metric));
        ratio(samples[0], samples[1]).min(1.0)
    };
    let cells = feeder.cells.iter().map(|cell| (cell.path, cell.time));
    let host = Vec::from_iter(cells.filter(|(path, _)| parts[path.index()] == Part::HostCode));
    let on_host = time_in(feeder, Part::HostCode);
    let queued = sum(host.iter().map(|&(path, time)| time * beside(path)));
    let device_time = search.summary.profile.metric_named(DeviceTime);
    let busy = sum(process
        .threads
        .iter()
        .flat_map(|it| it.amounts(device_time)));
    // The queued work may have been done long before the host asked.
    let overlap = if busy > 0.0 { queued.min(busy) } else { queued };
    // What the device has done while the host was not waiting for it overlaps too, sampled or not.
    let overlap = overlap.max(busy - time_in(feeder, Part::Working));
    let waiting = on_host - overlap;
    if waiting < BRIEF.max(LEAST_IDLE * (on_host + time_in(feeder, Part::Working))) {
        return;
    }
    let explained = ratio(overlap, queued).min(1.0);
    let scale = ratio(waiting, on_host - queued * explained);
    for (path, time) in host {
        idle[path.index()] += time * (1.0 - beside(path) * explained) * scale;
    }
}

fn round_trips(search: &mut Search, reach: f64) {
    let back = |path| search.amount(path, BytesSentBack);
    let Some(worst) = heaviest(search.paths(), back) else {
        return;
    };
    let tree = &search.summary.profile.tree;
    let call_of = |path| asking_call(search, path).unwrap_or(path);
    let is_timed = |path| search.amount(path, DeviceTime) > 0.0;
    // The time of a part of a path's bytes.
    let cost = |path, part: f64, metric| {
        let bytes = search.amount(path, metric);
        let time = match is_timed(path) {
            true => search.amount(path, DeviceTime),
            false => (bytes / BYTES_A_SECOND).min(search.time(call_of(path))),
        };
        time * ratio(part, bytes)
    };
    let fetched = |path| search.amount(path, BytesFromDevice);
    let bytes = sum(search.paths().map(back));
    let returning = ratio(bytes, sum(search.paths().map(fetched)));
    let seconds = sum(tree.iter().map(|(path, _)| {
        cost(path, back(path), BytesToDevice)
            + cost(path, fetched(path) * returning, BytesFromDevice)
    }));
    let sent = search.amount(worst, BytesToDevice);
    let count = search.summary.paths[worst.index()].visits;
    let loss = DeviceLoss::Transfers {
        bytes,
        copies: calls(count, cost(worst, sent, BytesToDevice), sent),
        is_estimate: !is_timed(worst),
    };
    search.report(seconds * reach, call_of(worst), Evidence::Device(loss));
}
