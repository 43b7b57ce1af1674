//! `-e IO`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::{below, built, metric};
use crate::support::{Report, Scratch};

/// Bytes read and written, by the names of the files that end in `.dat`.
type Bytes = BTreeMap<String, [u64; 2]>;

const READS: &str = "read,pread64,readv,preadv,preadv2";
const WRITES: &str = "write,pwrite64,writev,pwritev,pwritev2";

fn by_strace(scratch: &Scratch, command: &str) -> Bytes {
    scratch.run(&format!(
        "strace -ff -y -s 0 -o calls -e trace={READS},{WRITES},sendfile {command}"
    ));
    let mut bytes = Bytes::new();
    for line in scratch.run("cat calls.*").lines() {
        let Some(Ok(count)) = line.rsplit("= ").next().map(str::parse::<u64>) else {
            continue;
        };
        // `sendfile` names its target first.
        let directions = match line.split('(').next().unwrap() {
            "sendfile" => &[1, 0][..],
            call if call.contains("read") => &[0],
            _ => &[1],
        };
        let paths = line
            .split_inclusive(".dat")
            .filter(|part| part.ends_with(".dat"));
        for (path, &direction) in paths.zip(directions) {
            let name = path.rsplit('/').next().unwrap();
            bytes.entry(name.into()).or_default()[direction] += count;
        }
    }
    bytes
}

fn by_rsinst(report: &Report) -> Bytes {
    let files = report.0["files"].as_array().unwrap().iter();
    let named = files.filter_map(|file| {
        let name = file["name"].as_str()?.rsplit('/').next()?;
        name.ends_with(".dat").then(|| (name.into(), moved(file)))
    });
    named.collect()
}

fn moved(item: &Value) -> [u64; 2] {
    ["io_bytes_read", "io_bytes_written"].map(|key| item[key].as_u64().unwrap_or(0))
}

fn file<'a>(report: &'a Report, ending: &str) -> &'a Value {
    let mut files = report.0["files"].as_array().unwrap().iter();
    let found = files.find(|file| file["name"].as_str().unwrap().ends_with(ending));
    found.unwrap_or_else(|| panic!("no file {ending}"))
}

#[test]
fn posix_bytes_equal_those_of_strace() {
    for flags in ["-O0", "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"] {
        let scratch = built("posix_io.c", &format!("gcc {flags}"));
        let expected = by_strace(&scratch, "./app 9>inherited.dat");
        assert_eq!(expected.len(), 3);
        scratch.run("rsinst run -e IO ./app 9>inherited.dat");
        let report = scratch.report();
        assert_eq!(by_rsinst(&report), expected, "{flags}");
        assert_eq!(moved(file(&report, "(pipes)")), [3, 3]);
        let totals = [0, 1].map(|at| 3 + expected.values().map(|bytes| bytes[at]).sum::<u64>());
        assert_eq!(moved(&report.0["metrics"]), totals);
        assert_eq!(below(&report, "main > produce", "io_bytes_written"), 10_097);
        assert_eq!(report.path_visits("main > produce > write"), 10);
        assert_eq!(report.path_visits("main > interrupt > write"), 1);
        assert_eq!(file(&report, "first.dat")["opens"], 2);
        assert_eq!(file(&report, "first.dat")["processes"], 2);
    }
}

#[test]
fn a_call_counts_once_through_another_layer_and_beside_probes() {
    let scratch = built("posix_io.c", "rsinst gcc -O1");
    scratch.copy("tests/programs/resources/layer.c");
    scratch.run("gcc -shared -fPIC layer.c -o layer.so");
    scratch.run("LD_PRELOAD=./layer.so rsinst run -io ./app 9>inherited.dat");
    let report = scratch.report();
    assert_eq!(below(&report, "main > produce", "io_bytes_written"), 10_097);
    assert_eq!(report.path_visits("main > produce > write"), 10);
    assert_eq!(report.visits("writev"), 1);
}

#[test]
fn stdio_bytes_are_those_that_the_calls_returned() {
    for flags in ["-O0 -fno-builtin", "-O2 -D_FORTIFY_SOURCE=2"] {
        let scratch = built("stdio_io.c", &format!("gcc {flags}"));
        let output = scratch.run("echo 12 345 | rsinst run -e IO ./app");
        let size: u64 = output.trim().parse().unwrap();
        assert_eq!(fs::metadata(scratch.path("text.dat")).unwrap().len(), size);
        let report = scratch.report();
        let printed = output.len() as u64;
        assert_eq!(moved(file(&report, "text.dat")), [size, size], "{flags}");
        assert_eq!(moved(file(&report, "(standard input)")), [7, 0]);
        assert_eq!(moved(file(&report, "(standard output)")), [0, printed]);
        assert_eq!(moved(&report.0["metrics"]), [size + 7, size + printed + 4]);
        assert_eq!(report.visits("fscanf"), 3000);
        let screen = scratch.run("rsinst report");
        assert!(
            screen
                .lines()
                .any(|l| l.starts_with("text.dat") && l.ends_with("stdio"))
        );
    }
}

#[test]
fn fortran_files_count_to_the_end() {
    let scratch = built("records.f90", "gfortran -O2");
    let expected = by_strace(&scratch, "./app");
    assert_eq!(expected["unclosed.dat"], [0, 9]);
    scratch.run("rm *.dat && RSINST_STORAGE=node rsinst run -e IO ./app");
    assert_eq!(by_rsinst(&scratch.report()), expected);
}

#[test]
fn mpi_io_counts_once_and_names_its_file() {
    let scratch = built("mpi_file.c", "rsinst mpicc.mpich -O1");
    scratch.run("mpirun.mpich -np 2 rsinst run -e IO ./app");
    let report = scratch.report();
    assert_eq!(below(&report, "MPI_File_", "io_bytes_written"), 8000);
    assert_eq!(below(&report, "main > write", "io_bytes_written"), 200);
    let shared = file(&report, "/shared.dat");
    assert_eq!(moved(shared), [0, 8000]);
    assert_eq!(shared["interfaces"][0], "MPI-IO");
}

#[test]
fn the_runtime_adds_neither_io_nor_memory() {
    let scratch = Scratch::new();
    let idle = "#include <unistd.h>\nint main(void) { return write(1, \"x\", 1) != 1; }";
    scratch
        .write("idle.c", idle)
        .run("rsinst gcc idle.c -o app");
    scratch.run("rsinst run -t -e CPUTIME -io -memory -e PTHREAD_WAIT ./app");
    let report = scratch.report();
    assert_eq!(report.0["files"].as_array().unwrap().len(), 1);
    assert_eq!(moved(&report.0["metrics"]), [0, 1]);
    for name in ["bytes_allocated", "bytes_leaked", "heap_peak"] {
        assert_eq!(metric(&report, name), 0, "{name}");
    }
    assert_eq!(report.0["metrics"]["pthread_time"], 0.0);
}

#[test]
fn inlined_calls_are_said_to_be_missing() {
    let scratch = Scratch::new();
    let source = "#include <stdio.h>\nint main(void) { return putc_unlocked('x', stdout) == EOF; }";
    scratch
        .write("inline.c", source)
        .run("gcc -O2 inline.c -o app");
    assert_eq!(scratch.run("rsinst run -e IO ./app"), "x");
    assert!(scratch.run("rsinst report").contains("inlined calls"));
}
