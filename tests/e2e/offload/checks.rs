//! What every library for offloading must give.

use std::fmt::Write;

use crate::support::{Report, Scratch};

pub const FOR_HOST_DEVICES: &str = "-O2 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu";

/// Of `target.c`.
pub const TARGET_ROWS: &str = "\
target.c:8 copy from device 3 24000 B
target.c:8 copy to device 3 24000 B
target.c:8 omp kernel 7
target.c:8 omp target 7
target.c:18 copy from device 1 400 B
target.c:18 copy to device 1 4000 B
target.c:18 omp target enter data 1
target.c:18 omp target exit data 1
target.c:22 copy to device 1 8 B
target.c:22 omp kernel 1
target.c:22 omp target 1
target.c:25 copy from device 1 80 B
target.c:25 omp target update 1
target.c:27 copy to device 1 160 B
target.c:27 omp target enter data 1
target.c:28 omp kernel 1
target.c:28 omp target 1
target.c:31 copy from device 1 160 B
target.c:31 omp target exit data 1
";

pub fn copy_programs(scratch: &Scratch, files: &[&str]) {
    for file in files {
        scratch.copy(&format!("tests/programs/offload/{file}"));
    }
}

/// The regions of a kind that have a line: place, name, visits and bytes.
pub fn rows(report: &Report, kind: &str) -> String {
    let regions = report.0["regions"].as_array().unwrap().iter();
    let mut regions = Vec::from_iter(regions.filter(|it| it["kind"] == kind && it["line"] != 0));
    regions.sort_by_key(|it| (it["line"].as_u64(), it["name"].as_str()));
    let mut rows = String::new();
    for region in regions {
        let [file, name] = ["file", "name"].map(|key| region[key].as_str().unwrap());
        let file = file.rsplit('/').next().unwrap();
        write!(
            rows,
            "{file}:{} {name} {}",
            region["line"], region["visits"]
        )
        .unwrap();
        for key in ["bytes_to_device", "bytes_from_device"] {
            rows.extend(region[key].as_f64().map(|bytes| format!(" {bytes} B")));
        }
        rows.push('\n');
    }
    rows
}

/// The kind and line of each finding about devices in the newest run.
pub fn findings(scratch: &Scratch) -> Vec<String> {
    let report = scratch.report();
    let all = report.0["findings"].as_array().unwrap().iter();
    let all = all.map(|it| format!("{} {}", it["kind"].as_str().unwrap(), it["line"]));
    Vec::from_iter(all.filter(|it| it.starts_with("device_")))
}

/// Runs `./planted` without a fault and with each, of which the transfers are made at that line.
#[track_caller]
pub fn assert_planted_faults_are_found(scratch: &Scratch, transfers: Option<u32>) {
    let transfers = transfers.map(|line| format!("device_transfers {line}"));
    let idle = Some("device_idle 24".to_owned());
    for (fault, expected) in [("none", None), ("idle", idle), ("transfers", transfers)] {
        scratch.run_undisturbed(&format!("./planted {fault}"));
        let found = findings(scratch);
        let report = || scratch.run("rsinst report");
        assert_eq!(found, Vec::from_iter(expected), "{fault}\n{}", report());
    }
}

/// The section of `a.o` whose name has `pattern` in it.
pub fn device_code(scratch: &Scratch, pattern: &str) -> String {
    let dump = scratch.run(&format!(
        "readelf $(readelf -SW a.o | grep -o '[^ ]*{pattern}[^ ]*' | sed 's/^/-x/') a.o | cut -c14-"
    ));
    assert!(dump.lines().count() > 10, "{dump}");
    dump
}
