//! The flags of `run` and `preload`.

use std::ffi::OsStr;

use anyhow::{Result, bail};
use rsinst_adapters::Adapter;
use rsinst_model::Setting;

use crate::row::{Request, Row, refused, row};
use crate::{events, sampling, selection, tau};

/// The tables of `rsinst run`.
pub const OF_RUN: &[&[Row]] = &[
    MEASURING,
    sampling::FLAGS,
    CHOOSING,
    RUNNING,
    INFORMING,
    NEEDLESS,
    REFUSED,
];

/// The tables of `rsinst preload`.
pub const OF_PRELOAD: &[&[Row]] = &[
    PRELOADING,
    MEASURING,
    sampling::FLAGS,
    CHOOSING,
    INFORMING,
    NEEDLESS,
    REFUSED,
];

/// The flags that choose what is measured.
pub const MEASURING: &[Row] = &[
    row(&["-e", "--event"], "Measure this event; may be repeated")
        .value("EVENT[@HOWOFTEN]")
        .read(Request::add_event),
    row(&["-io"], "The same as -e IO").event("IO"),
    row(&["--io="], "The same as -e IO, or with `none` nothing")
        .value("posix|none")
        .read(choose_io),
    row(&["-opencl", "--opencl"], "The same as -e gpu=opencl").event("gpu=opencl"),
    row(&["-cuda", "-cupti", "--cuda"], "The same as -e gpu=nvidia").event("gpu=nvidia"),
    row(&["--nocuda"], "Do not measure CUDA").sets(&[(Setting::Cuda.name(), "0")]),
    row(&["-openacc", "--openacc"], "The same as -e gpu=openacc").event("gpu=openacc"),
    row(
        &["--noopenacc"],
        "Do not ask OpenACC's library for its events",
    )
    .sets(&[(Setting::Openacc.name(), "0")]),
    row(&["--offload"], "The same as -e gpu=openmp").event("gpu=openmp"),
    row(&["--nooffload"], "Do not measure OpenMP's offloading")
        .sets(&[(Setting::Offload.name(), "0")]),
    row(&["-armci"], "The same as -e ARMCI").event("ARMCI"),
    row(&["--kokkos"], "The same as -e KOKKOS").event("KOKKOS"),
    row(&["--nokokkos"], "Do not measure Kokkos"),
    row(
        &["--libwrap"],
        "Time a library's calls, with the wrappers that `rsinst libwrap` made",
    )
    .value("DIR")
    .prepare(|plan, folder| plan.add_folder(folder)),
    row(&["-memory"], "The same as -e MEMLEAK").event("MEMLEAK"),
    row(
        &["-memory_debug"],
        "-e MEMLEAK, with a guard page after each block",
    )
    .event("MEMLEAK")
    .sets(&[(Setting::Heap.name(), "guard")])
    .prepare(crate::heap::name_reporter),
    row(
        &["-t", "--trace", "-tt", "--ttrace"],
        "Record a trace as well",
    )
    .sets(&[(Setting::Trace.name(), "1")]),
];

/// The flags that choose the processes, the libraries and the folder.
const CHOOSING: &[Row] = &[
    row(
        &["-o", "--output"],
        "The experiment folder [default: PROGRAM.rsinst]",
    )
    .value("DIR"),
    row(
        &["-f", "-fp", "--process-fraction"],
        "Measure each process with this chance, such as 0.1 or 1/10",
    )
    .value("FRACTION")
    .prepare(selection::by_fraction),
    row(
        &["-olr", "--only-local-ranks"],
        "Measure only these ranks of each node, such as 0,4-7",
    )
    .value("LIST")
    .prepare(selection::by_local_rank),
    row(
        &["-mp", "--memleak-prob"],
        "Track each allocation with this chance",
    )
    .value("FRACTION")
    .prepare(selection::of_allocations),
    row(
        &["-m", "--merge-threads"],
        "With 1, report threads that follow one another as one",
    )
    .value("0|1")
    .sets(&[(Setting::MergeThreads.name(), "{}")])
    .check(selection::check_merging),
    row(
        &["-r", "--retain-recursion"],
        "Keep each level of a direct recursion in call paths",
    )
    .sets(&[(Setting::Recursion.name(), "keep")]),
    row(&["-ebs"], "The same as -e CPUTIME@1000"),
    row(&["-ebs_period="], "-ebs, with this period").value("COUNT"),
    row(&["-ebs_source="], "-ebs, with this event").value("EVENT"),
    row(
        &["-T", "-tau:"],
        "What the program uses: serial, mpi, openmp, pthread, ...",
    )
    .value("LIST")
    .read(tau::choose_bindings),
    row(
        &["-XrunTAU-", "-XrunTAUsh-"],
        "As -T, but without MPI unless it is named",
    )
    .value("A-B-C")
    .read(tau::choose_library),
    row(
        &["--mpp="],
        "Which layer of communication is measured [default: detect]",
    )
    .value("detect|mpi|shmem|none")
    .read(choose_processes),
    row(
        &["--thread=", "--thread"],
        "Which threads are measured [default: omp]",
    )
    .value("omp|pthread|none")
    .read(choose_threads),
    row(&["-gomp"], "Measure OpenMP, which is the default").read(|request, _| {
        request.openmp = Some(true);
        Ok(())
    }),
    row(&["--memory", "--memory="], "The same as -e MEMLEAK").event("MEMLEAK"),
    row(&["-loadlib="], "Preload this library too")
        .value("FILE")
        .prepare(tau::load_libraries),
    row(
        &["--disable-gprof"],
        "Switch off the profiling of a program built with -pg",
    )
    .modules(&["gprof"]),
];

/// The flags that say how the program is started.
const RUNNING: &[Row] = &[
    row(
        &["-s"],
        "Print the variables and the command as a shell script, and run nothing",
    ),
    row(
        &["-v", "-verbose", "--verbose"],
        "Print them to standard error, and run",
    ),
    row(&["-gdb"], "Run the program in gdb"),
    row(
        &["-d", "--debug"],
        "Stop before the program starts, so that a debugger can attach",
    ),
    row(
        &["-qsub"],
        "The command is Cobalt's qsub: pass the variables on with --env",
    ),
];

const PRELOADING: &[Row] = &[
    row(&["--value-only"], "Print only the value for LD_PRELOAD"),
    row(&["--clean"], "Remove what was prepared; takes the clean-up script or the value"),
    row(&["--verbose", "-v"], "List the libraries and the settings"),
    row(&["--compiler", "--user", "--pomp", "--mutex", "--mutex="], "").read(|request, _| {
        let note = "--compiler, --user, --pomp and --mutex have no effect: probes come from building \
                    with rsinst, and are always measured";
        request.notes.push(note.into());
        Ok(())
    }),
];

const INFORMING: &[Row] = &[
    row(
        &["-L", "-l", "--list-events"],
        "List the events that this machine offers",
    ),
    row(&["-V", "-version", "--version"], "Print the version"),
    row(&["-h", "-help", "--help"], "Print this help"),
    row(
        &["--help-all"],
        "Also list the rarer options, and those of hpcrun, tau_exec and Score-P",
    ),
];

/// Flags that ask for what rsinst does anyway. A row without a text is left out of the help.
const NEEDLESS: &[Row] = &[
    row(&["-js", "--jobs-symtab"], "").value("COUNT"),
    row(
        &[
            "--disable-auditor",
            "--disable-auditor-got-rewriting",
            "--fnbounds-eager-shutdown",
            "--namespace-multiple",
        ],
        "",
    ),
    row(
        &[
            "--nocompiler",
            "--nouser",
            "--nopomp",
            "--nomemory",
            "--noopencl",
            "--noonline-access",
        ],
        "",
    ),
];

const REFUSED: &[Row] = &[
    refused(&["--rocprofiler-path"], events::NO_GPU),
    refused(
        &[
            "-md",
            "--monitor-debug",
            "-dd",
            "--dynamic-debug",
            "-ad",
            "--audit-debug",
            "-ck",
            "--control-knob",
        ],
        "it concerns the inner parts of hpcrun, which rsinst does not have; -v shows what rsinst does",
    ),
    refused(
        &["-ms", "--memsize", "-lm", "--low-memsize"],
        "there is no memory pool to size, since a profile grows in its file as needed",
    ),
    refused(
        &["--enable-auditor"],
        "rsinst never uses LD_AUDIT, and follows loaded libraries without it",
    ),
    refused(
        &["--namespace-single"],
        "it would change what dlmopen does, and only works around LD_AUDIT, which rsinst does not use",
    ),
    refused(
        &["--online-access"],
        "there is no online interface; `rsinst top` shows a running program",
    ),
];

/// Score-P lets a value start with the way in which calls are wrapped.
fn choose_io(request: &mut Request, value: &OsStr) -> Result<()> {
    let value = value.to_string_lossy().to_lowercase();
    match value.strip_prefix("runtime:").unwrap_or(&value) {
        "posix" => request.add_event("IO".as_ref()),
        "none" => Ok(()),
        _ if value.starts_with("linktime:") => {
            bail!("--io={value} is refused: nothing is linked when preloading; use --io=posix")
        }
        _ => bail!("--io={value}: the choices are posix and none"),
    }
}

fn choose_processes(request: &mut Request, value: &OsStr) -> Result<()> {
    let wish = match &*value.to_string_lossy().to_lowercase() {
        "detect" => None,
        "mpi" => Some(true),
        "none" => Some(false),
        layer if Adapter::named(layer).is_some_and(|row| row.is_layer) => {
            return request.also_measure(layer);
        }
        other => bail!("--mpp={other}: the choices are detect, mpi, shmem, armci, ga and none"),
    };
    request.wishes.set("mpi", wish);
    Ok(())
}

fn choose_threads(request: &mut Request, value: &OsStr) -> Result<()> {
    let value = value.to_string_lossy().to_lowercase();
    match value.split(':').next().unwrap_or_default() {
        "omp" => request.openmp = Some(true),
        "none" => request.openmp = Some(false),
        "pthread" => request.also_measure("PTHREAD_WAIT")?,
        _ => bail!("--thread={value}: the choices are omp, pthread and none"),
    }
    Ok(())
}
