//! Times the reading and reporting of a large generated experiment, and of a tenth of it.
//!
//!     cargo bench --bench large_run [-- PROCESSES]
//!
//! It needs `.ci/setup` for pycubexr, and about 1 GB in `target/tmp` for 10,000 processes, which it
//! frees again. Of a larger run, such as 100,000, only the report is timed.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

use image::Image;

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../../../tests/e2e/reading/image.rs"]
mod image;

const RSINST: &str = env!("CARGO_BIN_EXE_rsinst");
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The default, and the most that are exported.
const PROCESSES: u32 = 10_000;
const CALL_PATHS: usize = 1000;
const REGIONS: usize = 100;
const CHILDREN: usize = 8;
const REPEATS: usize = 5;

/// Loads every value of a report with pycubexr, and keeps them all, exclusive as ours are.
const PYCUBEXR: &str = "
import sys, pycubexr
with pycubexr.CubexParser(sys.argv[1]) as report:
    kept = []
    for metric in report.all_metrics():
        values = report.get_metric_values(metric)
        for cnode in report.all_cnodes():
            kept.append(values.cnode_values(cnode, convert_to_exclusive=True))
";

/// A process with all its call paths and no visits, and the node of each path.
fn unmeasured(processes: u32) -> (Image, Vec<usize>) {
    let mut image = Image::of_rank(0, processes as i32);
    let mut nodes: Vec<usize> = Vec::new();
    for path in 0..CALL_PATHS {
        let region = path % REGIONS;
        image.node = parent(path).map_or(0, |parent| nodes[parent]);
        nodes.push(
            image
                .descend(&format!("step_{region}@{}", 1 + 10 * region))
                .node,
        );
    }
    (image, nodes)
}

fn parent(path: usize) -> Option<usize> {
    Some(path.checked_sub(1)? / CHILDREN)
}

/// Gives it the times of one rank, which differ from all others'.
fn measure(image: &mut Image, nodes: &[usize], rank: u32) {
    let mut times = vec![0.0; CALL_PATHS];
    for path in (0..CALL_PATHS).rev() {
        let nanoseconds = 1_000_000 + (path + 7) * (rank as usize + 13) * 7919 % 900_000;
        times[path] += nanoseconds as f64 * 1e-9;
        if let Some(parent) = parent(path) {
            times[parent] += times[path];
        }
        image.node = nodes[path];
        let visits = 10 + (path * path) as u64 % 1000;
        image.visit(visits, times[path]);
        // The longest visit took half of the time.
        image.set(
            nodes[path] + 40,
            ((times[path] * 0.5e9) as u64).to_le_bytes(),
        );
    }
    image.ranked(rank as i32).lasting(times[0]);
}

/// Seconds, and bytes of memory.
#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    processor: f64,
    memory: f64,
}

/// The least cost of some runs of a command.
fn cost(program: impl AsRef<Path>, arguments: &[&str], folder: &Path) -> Result<Cost> {
    let mut costs = Vec::new();
    for _ in 0..REPEATS {
        let started = Instant::now();
        let mut command = Command::new(program.as_ref());
        let child = command
            .args(arguments)
            .current_dir(folder)
            .stdout(Stdio::null())
            .spawn()?;
        // SAFETY: `rusage` holds only integers, so zeros are valid.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are to live variables, and nothing else waits for the child.
        let waited = unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) };
        ensure!(waited > 0 && status == 0, "{command:?} failed");
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
        costs.push(Cost {
            wall: started.elapsed().as_secs_f64(),
            processor: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            memory: usage.ru_maxrss as f64 * 1024.0,
        });
    }
    let least = |field: fn(&Cost) -> f64| costs.iter().map(field).fold(f64::INFINITY, f64::min);
    Ok(Cost {
        wall: least(|cost| cost.wall),
        processor: least(|cost| cost.processor),
        memory: least(|cost| cost.memory),
    })
}

fn show(title: &str, cost: Cost) -> Cost {
    let (wall, processor, memory) = (cost.wall, cost.processor, cost.memory / 1_048_576.0);
    println!("  {title:<24} {wall:7.3} s wall {processor:7.3} s processor {memory:6.0} MiB");
    cost
}

fn show_ratio(title: &str, target: &str, cost: Cost, base: Cost) {
    let (wall, processor) = (cost.wall / base.wall, cost.processor / base.processor);
    println!("  {title:<24} {wall:7.1} x wall {processor:7.1} x processor (target: {target})");
}

/// Returns the cost of the report.
fn benchmark(processes: u32, only_report: bool) -> Result<Cost> {
    println!("{processes} processes with {CALL_PATHS} call paths each");
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (folder, own) = (scratch.path(), std::env::current_exe()?);
    let run = folder.join("large.rsinst/run-1");
    fs::create_dir_all(&run)?;
    let (template, nodes) = unmeasured(processes);
    for rank in 0..processes {
        let mut image = template.clone();
        measure(&mut image, &nodes, rank);
        fs::write(run.join(format!("{rank}.profile")), &image.bytes)?;
    }
    let rsinst = |arguments: &[&str]| cost(RSINST, arguments, folder);

    let reading = show(
        "reading the files",
        cost(&own, &["read", "large.rsinst/run-1"], folder)?,
    );
    let report = show("report", rsinst(&["report"])?);
    let target = match only_report {
        true => "under 10, within 2048 MiB for 100,000",
        false => "under 10, within 1024 MiB",
    };
    show_ratio("report / reading", target, report, reading);
    if only_report {
        return Ok(report);
    }
    show("report --json", rsinst(&["report", "--json"])?);
    show("report --html", rsinst(&["report", "--html", "page.html"])?);
    let page = fs::metadata(folder.join("page.html"))?.len() as f64 / 1e6;
    println!("  {:<24} {page:7.1} MB (target: under 20)", "page");

    show(
        "export to cubex",
        rsinst(&["export", "--format", "cubex", "-o", "large.cubex"])?,
    );
    let ours = show(
        "loading the cubex",
        cost(&own, &["load", "large.cubex"], folder)?,
    );
    let python = Path::new(REPOSITORY).join("target/venv/bin/python");
    let theirs = show(
        "pycubexr",
        cost(python, &["-c", PYCUBEXR, "large.cubex"], folder)?,
    );
    show_ratio("pycubexr / loading", "at least 5", theirs, ours);
    Ok(report)
}

/// The baseline: every byte of every file passes through one buffer.
fn read_files(folder: &str) -> Result<()> {
    let mut buffer = Vec::new();
    for entry in fs::read_dir(folder)? {
        buffer.clear();
        File::open(entry?.path())?.read_to_end(&mut buffer)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let processes = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["read", folder] => return read_files(folder),
        ["load", file] => {
            return Ok(rsinst_formats::open(Some(file.as_ref()), None, &|_, _| {}).map(drop)?);
        }
        [number] => number.parse::<u32>()?.max(10),
        _ => PROCESSES,
    };
    let only_report = processes > PROCESSES;
    let small = benchmark(processes / 10, only_report)?;
    let large = benchmark(processes, only_report)?;
    show_ratio("report / that of a tenth", "at most 12", large, small);
    Ok(())
}
