//! What the options of Score-P's `scorep` come to, where rsinst has none of the same name.

/// What an option of `scorep` comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// This option of ours, with the same value.
    Renamed(&'static str),
    /// This option of ours, with this value.
    Like(&'static str, &'static str),
    /// OpenMP's constructs get probes, or not.
    OpenMp(bool),
    /// The value is a line of options for OPARI2.
    Opari,
    /// What rsinst does anyway.
    Usual,
    /// Nothing; a note says so, and goes on with this text.
    Ignored(&'static str),
}

use Meaning::*;

/// A `*` at the end stands for anything. The first match counts.
#[rustfmt::skip]
const TABLE: &[(&[&str], Meaning)] = &[
    (&["compiler"], Like("comp", "auto")),
    (&["nocompiler"], Like("comp", "none")),
    (&["instrument-filter", "instrument-filter=*"], Renamed("filter")),
    (&["keep-files"], Renamed("keep")),
    (&["pomp"], Renamed("user")),
    (&["mpi"], Like("mpp", "mpi")),
    (&["nompi"], Like("mpp", "none")),
    (&["thread=omp", "thread=omp:*", "openmp", "opari"], OpenMp(true)),
    (&["thread=none", "noopenmp", "noopari"], OpenMp(false)),
    (&["opari=*"], Opari),
    (&["verbose=0", "io=none", "nomemory", "nohip", "nopdt", "noonline-access"], Usual),
    (&["verbose=*"], Like("verbose", "")),
    (&["pdt=*"], Like("pdt", "")),
    (&["thread=pthread"], Ignored(": threads are always measured, and `rsinst run -e PTHREAD_WAIT PROGRAM` adds their calls")),
    (&["io=*"], Ignored(": `rsinst run -e IO PROGRAM` measures input and output")),
    (&["memory", "memory=*"], Ignored(": `rsinst run -e MEMLEAK PROGRAM` measures allocations")),
    (&["opencl", "opencl=*"], Ignored(": `rsinst run -opencl PROGRAM` measures OpenCL")),
    (&["nopomp"], Ignored(": POMP directives are on with -user, and off without it")),
    (&["preprocess", "nopreprocess", "disable-preprocessing", "static", "dynamic", "no-as-needed", "mutex=*",
       "online-access", "compiler-plugin-arg=*", "build-check"], Ignored("")),
];

/// The meaning of an option, which is given without its dashes.
pub fn meaning_of(option: &str) -> Option<Meaning> {
    let matches = |spelling: &&str| match spelling.strip_suffix('*') {
        Some(start) => option.starts_with(start),
        None => option == *spelling,
    };
    let row = TABLE.iter().find(|row| row.0.iter().any(matches))?;
    Some(row.1)
}
