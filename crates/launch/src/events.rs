//! The events of `-e`.

use std::ffi::OsStr;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use rsinst_adapters::{ADAPTERS, Adapter};
use rsinst_model::Setting;

use crate::row::{Request, Row, refused, row};
use crate::sampling;

/// What is measured when the command line names no event, or only devices. The sampler then keeps wall times,
/// unless `RSINST_EVENTS` names one.
pub static DEFAULT: Row = row(&[], "Samples").modules(&["sample"]);

pub const NO_GPU: &str = "AMD's and Intel's GPUs are not supported yet, except through OpenCL";

/// The first row that matches applies.
pub static EVENTS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let of_adapter = |adapter: &Adapter| {
        row(adapter.events, adapter.help).read(|request, event| {
            let event = event.to_string_lossy();
            if let Some(adapter) = event.split('@').next().and_then(Adapter::named) {
                request.wishes.set(adapter.name, Some(true));
            }
            Ok(())
        })
    };
    ADAPTERS
        .iter()
        .map(of_adapter)
        .chain(OTHER_EVENTS.iter().cloned())
        .collect()
});

const OTHER_EVENTS: &[Row] = &[
    row(&["IO"], "POSIX and stdio calls, with their bytes and time").modules(&["io"]),
    row(&["MEMLEAK"], "Allocations, the heap's peak, and leaks")
        .modules(&["heap"])
        .sets(&[(Setting::Heap.name(), "track")])
        .prepare(crate::heap::follow_new),
    row(
        &["PTHREAD_WAIT", "PTHREAD"],
        "Threads, and waiting on locks and conditions",
    )
    .modules(&["pthread"]),
    row(
        &["CPU_GPU_IDLE"],
        "gpu=nvidia with samples, which show the host's code while the device idles",
    )
    .read(|request, _| {
        request.add_event("gpu=nvidia".as_ref())?;
        request.add_event("CPUTIME".as_ref())
    }),
    refused(
        &["DATACENTRIC*"],
        "samples are not attributed to data; -e MEMLEAK shows what each call path allocates",
    ),
    refused(
        &["gpu=nvidia,*", "gpu=cuda,*"],
        "the instructions inside kernels are not sampled; -e gpu=nvidia times each kernel",
    ),
    refused(&["gpu=amd*", "rocprof::*", "gpu=level0*"], NO_GPU),
    refused(
        &["RETCNT"],
        "counting returns means replacing return addresses, which breaks exceptions and shadow \
         stacks; build with `rsinst COMPILER` for exact visits",
    ),
    row(&["*"], "Samples by a timer or a counter")
        .modules(&["sample"])
        .listed_in(Setting::Events.name())
        .check(sampling::check_event),
];

/// The row of an event such as `CPUTIME@1000`, in any letter case.
pub fn find(event: &str) -> Option<&'static Row> {
    let name = event.split('@').next().unwrap_or(event);
    let matches = |known: &&str| match known.strip_suffix('*') {
        Some(start) => name
            .get(..start.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(start)),
        None => name.eq_ignore_ascii_case(known),
    };
    EVENTS.iter().find(|row| row.names.iter().any(matches))
}

impl Request {
    /// Does what `-e EVENT` does.
    pub fn add_event(&mut self, event: &OsStr) -> Result<()> {
        let name = event.to_string_lossy().into_owned();
        let row = find(&name).with_context(|| format!("unknown event {name}"))?;
        ensure!(!row.is_refused, "-e {name} is refused: {}", row.help);
        if self.events.contains(&name) {
            return Ok(());
        }
        self.events.push(name);
        self.choose(row, event)
    }

    /// Measures an event besides the others, or besides the default.
    pub fn also_measure(&mut self, event: &str) -> Result<()> {
        let row = find(event).with_context(|| format!("unknown event {event}"))?;
        self.choose(row, event.as_ref())
    }
}
