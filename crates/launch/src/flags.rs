//! The flags of `run` and `preload`.

use crate::request::Request;
use crate::row::{Row, row};

/// The flags that choose what is measured.
pub const MEASURING: &[Row] = &[
    row(&["-e", "--event"], "Measure this event; may be repeated")
        .value("EVENT[@HOWOFTEN]")
        .read(Request::add_event),
    row(&["-io"], "The same as -e IO").event("IO"),
    row(&["--io="], "The same as -e IO")
        .value("posix")
        .event("IO"),
    row(&["-memory"], "The same as -e MEMLEAK").event("MEMLEAK"),
    row(
        &["-memory_debug"],
        "-memory, with a guard page after each block",
    )
    .event("MEMLEAK")
    .sets(&[("RSINST_HEAP", "guard")]),
    row(
        &["-t", "--trace", "-tt", "--ttrace"],
        "Record a trace as well",
    )
    .sets(&[("RSINST_TRACE", "1")]),
];

/// The flags that say where and how the program runs.
pub const RUNNING: &[Row] = &[row(
    &["-o", "--output"],
    "The experiment folder [default: PROGRAM.rsinst]",
)
.value("DIR")
.prepare(|plan, folder| {
    plan.set("RSINST_OUT", std::path::absolute(folder)?);
    Ok(())
})];
