//! The keys `files`, `heap` and `lock_holders` of the JSON report.

use rsinst_analysis::resources::{self, Site};
use rsinst_model::resources::{Discovery, Heap, Spot};
use rsinst_model::{PathId, Profile};
use serde_json::{Value, json};

/// Gives a call path's position in the output.
pub type Numbering<'a> = &'a dyn Fn(PathId) -> Option<usize>;

/// Those keys, of what was measured.
pub fn entries(profile: &Profile, number: Numbering) -> Vec<(&'static str, Value)> {
    let (files, holders) = (files(profile), holders(profile, number));
    let has_heap = resources::heaps(profile).next().is_some();
    let entries = [
        (!files.is_empty()).then(|| ("files", files.into())),
        has_heap.then(|| ("heap", heap(profile, number))),
        (!holders.is_empty()).then(|| ("lock_holders", holders.into())),
    ];
    entries.into_iter().flatten().collect()
}

fn files(profile: &Profile) -> Vec<Value> {
    let files = resources::files(profile).into_iter();
    Vec::from_iter(files.map(|(file, processes)| {
        json!({
            "name": file.name,
            "interfaces": file.interface_names(),
            "processes": processes,
            "opens": file.opens,
            "reads": file.reads.calls,
            "writes": file.writes.calls,
            "other_calls": file.others.calls,
            "io_bytes_read": file.reads.bytes,
            "io_bytes_written": file.writes.bytes,
            "time_read": file.reads.time,
            "time_write": file.writes.time,
            "time_other": file.others.time,
        })
    }))
}

fn site(site: Site, number: Numbering) -> Value {
    json!({"call_path": number(site.path), "file": site.file, "line": site.line})
}

fn heap(profile: &Profile, number: Numbering) -> Value {
    let heaps = || resources::heaps(profile);
    let processes = heaps().map(|(index, _, heap)| {
        json!({
            "process": index,
            "peak": heap.peak,
            "peak_time": heap.peak_time,
            "in_use": heap.in_use,
            "exited": heap.is_settled,
            "unguarded_blocks": heap.is_guarded.then_some(heap.unguarded),
            "course": heap.course,
        })
    });
    let fates = resources::fates(heaps().map(|(.., heap)| heap));
    let sites = fates.into_iter().map(|(place, fate)| {
        let mut item = site(place, number);
        item["bytes_at_peak"] = fate.at_peak.into();
        item["bytes_leaked"] = fate.leaked.bytes.into();
        item["blocks_leaked"] = fate.leaked.blocks.into();
        item["bytes_leaked_by_runtime"] = fate.leaked_by_runtime.bytes.into();
        item["bytes_in_use"] = fate.in_use.bytes.into();
        item["blocks_in_use"] = fate.in_use.blocks.into();
        item
    });
    let overruns = heaps().flat_map(|(index, _, heap)| overruns(index, heap, number));
    json!({
        "processes": Value::from_iter(processes),
        "sites": Value::from_iter(sites),
        "overruns": Value::from_iter(overruns),
    })
}

fn overruns(process: usize, heap: &Heap, number: Numbering) -> Vec<Value> {
    let place = |spot: &Option<Spot>| spot.as_ref().map(|spot| site(Site::of(spot), number));
    Vec::from_iter(heap.overruns.iter().map(|overrun| {
        json!({
            "process": process,
            "found_by": match overrun.discovery {
                Discovery::Fault => "fault",
                Discovery::Free => "free",
                Discovery::Exit => "exit",
            },
            "place": place(&overrun.spot),
            "allocation": place(&overrun.allocation),
            "size": overrun.size,
            "offset": overrun.offset,
            "count": overrun.count,
        })
    }))
}

fn holders(profile: &Profile, number: Numbering) -> Vec<Value> {
    Vec::from_iter(resources::blames(profile).into_iter().map(|blame| {
        let mut item = site(blame.site, number);
        let is_lock = blame.is_for_lock(profile);
        item["kind"] = if is_lock { "lock" } else { "signal" }.into();
        item["waits"] = blame.waits.into();
        item["time"] = blame.time.into();
        item
    }))
}
