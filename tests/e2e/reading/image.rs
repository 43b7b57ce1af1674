//! Writes process images from `spec/profile-format.md`, so that tests can choose every figure.
//! The benchmark `large_run` uses it too.

use std::collections::HashMap;

use rsinst_model::{Definition, Record, StandardMetric, escape_field};

const TICKS_PER_SECOND: f64 = 1e9;
const START_TICK: u64 = 1000;
const START_TIME: u64 = 1_700_000_000_000_000_000;

fn ticks(seconds: f64) -> u64 {
    (seconds * TICKS_PER_SECOND).round() as u64
}

/// Describes `solve@12`, `omp for@20` or `MPI_Send`; the number is the line. A record's text
/// stands for itself.
fn record(label: &str) -> Record {
    if let Ok(Definition::Region(record)) = Definition::decode(label.as_bytes()) {
        return record;
    }
    let (name, line) = label.rsplit_once('@').unwrap_or((label, "0"));
    let (kind, role) = match name {
        "MPI_Send" | "MPI_Recv" | "MPI_Sendrecv" | "MPI_Isend" | "MPI_Wait" => {
            ("mpi", "point2point")
        }
        "MPI_Barrier" => ("mpi", "barrier"),
        "MPI_Allreduce" => ("mpi", "all2all"),
        "cudaLaunchKernel" | "cudaMemcpy" => ("cuda", "wrapper"),
        "saxpy" => ("cuda", "kernel"),
        "copy to device" => ("cuda", "data transfer"),
        "omp for" => ("omp", "loop"),
        _ if name.starts_with("MPI_") => ("mpi", "function"),
        _ => name
            .strip_prefix("omp ")
            .map_or(("function", "function"), |role| ("omp", role)),
    };
    Record {
        kind: kind.into(),
        role: role.into(),
        short_name: name.into(),
        name: name.into(),
        file: if matches!(kind, "mpi" | "cuda") {
            ""
        } else {
            "/src/app.c"
        }
        .into(),
        line: line.parse().unwrap(),
        ..Record::default()
    }
}

/// A process that ended normally after one second, unless told otherwise.
#[derive(Clone)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// The offsets of the last block, the current thread, and the last node that was named.
    block: usize,
    pub thread: usize,
    pub node: usize,
    threads: u32,
    regions: HashMap<String, usize>,
    /// By thread, parent and region.
    nodes: HashMap<[usize; 3], usize>,
    /// The thread of each node.
    owners: HashMap<usize, usize>,
    first_thread: usize,
}

impl Image {
    pub fn new() -> Self {
        let mut image = Self {
            bytes: vec![0; 256],
            block: 0,
            thread: 0,
            node: 0,
            threads: 0,
            regions: HashMap::new(),
            nodes: HashMap::new(),
            owners: HashMap::new(),
            first_thread: 0,
        };
        image.set(0, *b"RSINSTPF").set(8, 1_u32.to_le_bytes());
        image
            .set(24, 1_u32.to_le_bytes())
            .set(32, (-1_i32).to_le_bytes());
        image
            .set(40, START_TICK.to_le_bytes())
            .set(56, TICKS_PER_SECOND.to_le_bytes());
        image
            .started(0)
            .lasting(1.0)
            .note("argument", "./app")
            .note("host", "node1");
        image.thread();
        image.first_thread = image.thread;
        image
    }

    pub fn of_rank(rank: i32, size: i32) -> Self {
        let mut image = Self::new();
        image.ranked(rank).set(36, size.to_le_bytes());
        image
    }

    pub fn ranked(&mut self, rank: i32) -> &mut Self {
        self.set(32, rank.to_le_bytes())
    }

    pub fn set<const N: usize>(&mut self, offset: usize, bytes: [u8; N]) -> &mut Self {
        self.bytes[offset..offset + N].copy_from_slice(&bytes);
        self
    }

    fn add(&mut self, offset: usize, amount: u64) {
        let before = u64::from_le_bytes(*self.bytes[offset..].first_chunk().unwrap());
        self.set(offset, (before + amount).to_le_bytes());
    }

    fn link(&mut self, offset: usize, target: usize) -> &mut Self {
        self.set(offset, (target as u32 / 64).to_le_bytes())
    }

    fn linked(&self, offset: usize) -> usize {
        u32::from_le_bytes(*self.bytes[offset..].first_chunk().unwrap()) as usize * 64
    }

    pub fn started(&mut self, second: u64) -> &mut Self {
        self.set(48, (START_TIME + second * 1_000_000_000).to_le_bytes())
    }

    pub fn lasting(&mut self, seconds: f64) -> &mut Self {
        self.set(64, (START_TICK + ticks(seconds)).to_le_bytes())
    }

    /// Only version 2 has an exit status.
    pub fn exited(&mut self, status: i32) -> &mut Self {
        self.set(8, 2_u32.to_le_bytes())
            .set(104, status.to_le_bytes())
    }

    pub fn killed(&mut self) -> &mut Self {
        self.set(24, 2_u32.to_le_bytes())
    }

    /// Appends a record with room for `size` bytes to a block of the current thread.
    pub fn append(&mut self, kind: u16, size: usize) -> usize {
        if self.block == 0 || self.linked(self.block + 8) != self.thread {
            self.block = self.bytes.len();
            self.bytes.resize(self.block + 64, 0);
            self.set(self.block, [1]);
            self.link(self.block + 8, self.thread);
        }
        let (offset, size) = (self.bytes.len(), size.next_multiple_of(64));
        self.bytes.resize(offset + size, 0);
        self.set(offset, kind.to_le_bytes())
            .set(offset + 4, (size as u32).to_le_bytes());
        self.set(
            self.block + 4,
            ((offset + size - self.block) as u32).to_le_bytes(),
        );
        self.set(16, ((offset + size) as u64).to_le_bytes());
        offset
    }

    fn append_text(&mut self, kind: u16, text: &str) -> usize {
        let offset = self.append(kind, 17 + text.len());
        self.bytes[offset + 16..][..text.len()].copy_from_slice(text.as_bytes());
        offset
    }

    pub fn note(&mut self, key: &str, value: &str) -> &mut Self {
        self.append_text(2, &format!("{key}\0{value}"));
        self
    }

    /// Says on which processors the current thread may run.
    pub fn bound_to(&mut self, cpus: &str) -> &mut Self {
        let note = self.append_text(2, &format!("cpus\0{cpus}"));
        self.link(note + 8, self.thread)
    }

    /// Starts the next thread, which is an OpenMP worker of the first.
    pub fn thread(&mut self) -> &mut Self {
        self.thread = self.append(4, 128);
        let number = self.threads.to_le_bytes();
        self.threads += 1;
        self.set(self.thread + 8, number);
        self.set(self.thread + 12, number)
    }

    pub fn first_thread(&mut self) -> &mut Self {
        self.thread = self.first_thread;
        self
    }

    /// Says that the current thread's team joined at this time.
    pub fn released(&mut self, seconds: f64) -> &mut Self {
        self.set(
            self.thread + 64,
            (START_TICK + ticks(seconds)).to_le_bytes(),
        )
    }

    fn define(&mut self, record: impl ToString) -> usize {
        let text = record.to_string();
        if !self.regions.contains_key(&text) {
            let offset = self.append_text(3, &text);
            self.regions.insert(text.clone(), offset);
        }
        self.regions[&text]
    }

    /// Moves to a child of the last node; after `node = 0`, to a root. A worker shares the first
    /// thread's nodes above its parallel region.
    pub fn descend(&mut self, label: &str) -> &mut Self {
        let region = self.define(record(label));
        let shared = self.node == 0 || self.owners[&self.node] == self.first_thread;
        let above_team = shared && !label.starts_with("omp parallel");
        let owner = if above_team {
            self.first_thread
        } else {
            self.thread
        };
        let key = [owner, self.node, region];
        if !self.nodes.contains_key(&key) {
            let node = self.append(5, 64);
            self.link(node + 8, self.node).link(node + 12, region);
            self.nodes.insert(key, node);
            self.owners.insert(node, owner);
        }
        self.node = self.nodes[&key];
        self
    }

    /// Moves to a new root of the current thread's own.
    pub fn root(&mut self, label: &str) -> &mut Self {
        let region = self.define(record(label));
        self.node = self.append(5, 64);
        self.link(self.node + 12, region)
    }

    /// Moves to `main > solve@12`.
    pub fn at(&mut self, path: &str) -> &mut Self {
        self.node = 0;
        path.split(" > ").fold(self, Self::descend)
    }

    /// Adds visits and inclusive time to the last node alone.
    pub fn visit(&mut self, visits: u64, seconds: f64) -> &mut Self {
        let each = (ticks(seconds) / visits.max(1)).to_le_bytes();
        self.add(self.node + 16, visits);
        self.add(self.node + 24, ticks(seconds));
        self.add(self.node + 56, visits);
        self.set(self.node + 32, each);
        self.set(self.node + 40, each)
    }

    /// Adds visits and exclusive time to a call path.
    pub fn spend(&mut self, path: &str, visits: u64, seconds: f64) -> &mut Self {
        self.at(path).visit(visits, seconds);
        let mut above = self.linked(self.node + 8);
        while above != 0 && self.owners[&above] == self.thread {
            self.add(above + 24, ticks(seconds));
            above = self.linked(above + 8);
        }
        self
    }

    /// Leaves the last node open since this time.
    pub fn entered(&mut self, seconds: f64) -> &mut Self {
        self.add(self.node + 16, 1);
        self.set(self.node + 48, (START_TICK + ticks(seconds)).to_le_bytes())
    }

    pub fn sampled(&mut self) -> &mut Self {
        self.set(self.node + 2, [1])
    }

    pub fn stopped(&mut self) -> &mut Self {
        self.set(self.linked(self.node + 12) + 2, [1])
    }

    /// Gives the last node a value of a metric.
    pub fn value(&mut self, name: &str, kind: &str, bits: [u8; 8]) -> &mut Self {
        let unit = StandardMetric::named(name).map_or("bytes", StandardMetric::unit);
        let name = escape_field(name);
        let metric = self.define(format!("@rsinst1|metric|{kind}|{name}|{unit}||0|0|;"));
        let value = self.append(6, 64);
        self.link(value + 8, self.node).link(value + 12, metric);
        self.set(value + 16, [1]).set(value + 24, bits)
    }

    /// Says that the last node's visits sent so many bytes to a rank.
    pub fn sending(&mut self, bytes: u64, to: i32) -> &mut Self {
        self.value("bytes_sent", "uint64", bytes.to_le_bytes());
        let peer = self.append(7, 64);
        let visits: [u8; 8] = *self.bytes[self.node + 16..].first_chunk().unwrap();
        self.set(peer + 8, to.to_le_bytes()).set(peer + 16, visits);
        self.set(peer + 24, bytes.to_le_bytes())
    }
}
