//! Times the reading and reporting of a large generated experiment, and of a tenth of it.
//!
//!     cargo bench --bench large_run [-- PROCESSES]
//!
//! It needs `.ci/setup` for pycubexr, and about 1 GB in `target/tmp`, which it frees again.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use rsinst_model::Record;

const RSINST: &str = env!("CARGO_BIN_EXE_rsinst");
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The default, and the most: it bounds the use of the disk.
const PROCESSES: u32 = 10_000;
const CALL_PATHS: usize = 1000;
const REGIONS: usize = 100;
const CHILDREN: usize = 8;
const REPEATS: usize = 3;
/// The size of a record in a profile, and the unit of its ids.
const RECORD: usize = 64;

/// Loads every value of a report with pycubexr, exclusive as ours are.
const PYCUBEXR: &str = "
import sys, pycubexr
with pycubexr.CubexParser(sys.argv[1]) as report:
    for metric in report.all_metrics():
        values = report.get_metric_values(metric)
        for cnode in report.all_cnodes():
            values.cnode_values(cnode, convert_to_exclusive=True)
";

/// The bytes of one process, as `spec/profile-format.md` lays them out.
struct Image {
    bytes: Vec<u8>,
    nodes: Vec<usize>,
}

impl Image {
    fn set(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    fn link(&mut self, offset: usize, target: usize) {
        self.set(offset, &((target / RECORD) as u32).to_le_bytes());
    }

    fn append(&mut self, kind: u8, size: usize) -> usize {
        let (offset, size) = (self.bytes.len(), size.next_multiple_of(RECORD));
        self.bytes.resize(offset + size, 0);
        self.set(offset, &[kind]);
        self.set(offset + 4, &(size as u32).to_le_bytes());
        offset
    }

    fn end_block(&mut self, block: usize) {
        self.set(
            block + 4,
            &((self.bytes.len() - block) as u32).to_le_bytes(),
        );
    }

    fn define(&mut self, number: usize) -> usize {
        let record = Record {
            kind: "function".into(),
            role: "function".into(),
            short_name: format!("step_{number}"),
            file: "solver.c".into(),
            line: 1 + 10 * number as u32,
            ..Record::default()
        };
        let text = record.encode();
        let offset = self.append(3, 17 + text.len());
        self.set(offset + 16, text.as_bytes());
        offset
    }

    fn new(processes: u32) -> Self {
        let (bytes, nodes) = (vec![0; 256], Vec::new());
        let mut image = Self { bytes, nodes };
        let block = image.append(1, RECORD);
        let note = image.append(2, RECORD);
        image.set(note + 16, b"program\0solver");
        let thread = image.append(4, 2 * RECORD);
        let regions: Vec<_> = (0..REGIONS).map(|number| image.define(number)).collect();
        image.end_block(block);
        let block = image.append(1, RECORD);
        image.link(block + 8, thread);
        for path in 0..CALL_PATHS {
            let node = image.append(5, RECORD);
            if path > 0 {
                image.link(node + 8, image.nodes[(path - 1) / CHILDREN]);
            }
            image.link(node + 12, regions[path % REGIONS]);
            image.nodes.push(node);
        }
        image.end_block(block);
        image.set(0, b"RSINSTPF\x01");
        image.set(16, &(image.bytes.len() as u64).to_le_bytes());
        image.set(24, &[1]);
        image.set(36, &processes.to_le_bytes());
        image.set(48, &1_700_000_000_000_000_000_u64.to_le_bytes());
        image.set(56, &1e9_f64.to_le_bytes());
        image
    }

    /// Gives it the times of one rank, which differ from all others'.
    fn measure(&mut self, rank: u32) {
        let mut times = vec![0_u64; CALL_PATHS];
        for path in (0..CALL_PATHS).rev() {
            times[path] += 1_000_000 + (path as u64 + 7) * (u64::from(rank) + 13) * 7919 % 900_000;
            let time = times[path];
            if path > 0 {
                times[(path - 1) / CHILDREN] += time;
            }
            let fields = [10, time, time / 20, time / 5, 0, 10].map(u64::to_le_bytes);
            self.set(self.nodes[path] + 16, fields.as_flattened());
        }
        self.set(32, &rank.to_le_bytes());
        self.set(64, &times[0].to_le_bytes());
        self.set(80, &(rank + 1).to_le_bytes());
    }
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
fn benchmark(processes: u32) -> Result<Cost> {
    println!("{processes} processes with {CALL_PATHS} call paths each");
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (folder, own) = (scratch.path(), std::env::current_exe()?);
    let run = folder.join("large.rsinst/run-1");
    fs::create_dir_all(&run)?;
    let mut image = Image::new(processes);
    for rank in 0..processes {
        image.measure(rank);
        fs::write(run.join(format!("{rank}.profile")), &image.bytes)?;
    }
    let rsinst = |arguments: &[&str]| cost(RSINST, arguments, folder);

    let reading = show(
        "reading the files",
        cost(&own, &["read", "large.rsinst/run-1"], folder)?,
    );
    let report = show("report", rsinst(&["report"])?);
    show_ratio(
        "report / reading",
        "under 10, within 1024 MiB",
        report,
        reading,
    );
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
        [number] => number.parse::<u32>()?.clamp(10, PROCESSES),
        _ => PROCESSES,
    };
    let (small, large) = (benchmark(processes / 10)?, benchmark(processes)?);
    show_ratio("report / that of a tenth", "at most 12", large, small);
    Ok(())
}
