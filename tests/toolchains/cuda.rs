//! CUDA without a GPU: nvcc, and the adapter on a make-believe device whose records are made with
//! the real headers of two versions. `tests/gpu/run` is the test on a real one.

use crate::support::{Report, Scratch, repository, text};

/// Each toolkit, with the records that its header documents for kernels and copies.
const CUDA_12: (&str, u32, u32) = ("cuda12", 9, 5);
const CUDA_13: (&str, u32, u32) = ("cuda13", 11, 6);

const WAYS: [&str; 2] = ["./probed", "rsinst run -cuda ./plain"];

fn with_device((toolkit, kernel, copy): (&str, u32, u32)) -> Scratch {
    let mut scratch = Scratch::with(&[toolkit]);
    let lib = scratch.path("lib").display().to_string();
    let home = scratch.path("").display().to_string();
    scratch
        .environment
        .extend([("LD_LIBRARY_PATH".into(), lib), ("CUDA_HOME".into(), home)]);
    scratch.run(&format!(
        "cp {}/* . && mkdir lib && ln -s ${{RSINST_TOOLCHAINS:-~/.cache/rsinst-toolchains}}/{toolkit}/targets/*/include . &&
         gcc -shared -fPIC -Iinclude driver.c -o lib/libcuda.so.1 -Wl,-soname,libcuda.so.1 &&
         ln -s libcuda.so.1 lib/libcuda.so &&
         gcc -shared -fPIC -Iinclude cupti.c -Llib -lcuda -o lib/libcupti.so.1 -Wl,-soname,libcupti.so.1 \
             -DKERNEL_TYPE=CUpti_ActivityKernel{kernel} -DCOPY_TYPE=CUpti_ActivityMemcpy{copy} &&
         gcc -O1 app.c -Llib -lcuda -o plain && rsinst -strict -cuda gcc -O1 app.c -Llib -lcuda -o probed",
        repository("tests/programs/cuda").display()
    ));
    scratch
}

/// The lines that a run adds to the standard error, and its report.
fn measure(scratch: &Scratch, line: &str) -> (Vec<String>, Report) {
    let output = scratch.attempt(&format!("rm -rf out; export RSINST_OUT=out; {line}"));
    let lines = text(&output.stderr);
    // The make-believe device has no file in /dev.
    let lines = lines
        .lines()
        .filter(|line| line.starts_with("rsinst") && !line.contains("no NVIDIA driver"));
    (lines.map(String::from).collect(), scratch.report_of("out"))
}

fn counts_bytes_and_times_are_exact(toolkit: (&str, u32, u32)) {
    let scratch = with_device(toolkit);
    for way in WAYS {
        let (messages, report) = measure(&scratch, way);
        assert_eq!((messages, &report.0["complete"]), (vec![], &true.into()));
        for (path, visits) in [
            ("main > solve > cudaLaunchKernel", 100_000),
            ("solve > cudaLaunchKernel > relax", 100_000),
            ("replay > cudaGraphLaunch > ncclDevKernel_AllReduce", 4),
            ("replay > cudaGraphLaunch > copy between devices", 4),
            (&format!("cudaGraphLaunch > {}1", "k".repeat(2998)), 4),
            ("replay > cudaEventQuery", 200_000),
            ("main > cudaMemcpy > copy to device", 1),
            ("(other CUDA calls) > copy to device", 1),
            ("launch_and_leave > cudaLaunchKernel > of_thread", 1),
            ("cuCtxGetCurrent", 0),
        ] {
            assert_eq!(report.path_visits(path), visits, "{way}: {path}");
        }
        let relax = report.regions("relax").next().unwrap();
        assert_eq!(relax["name"], "heat::relax<double>(double*, int)");
        assert_eq!(relax["kind"], "cuda");
        assert!((report.sum("relax", "device_time") - 0.2).abs() < 1e-9);
        let moved = ["bytes_to_device", "bytes_from_device", "bytes_copied"];
        let moved = moved.map(|name| report.0["metrics"][name].as_u64());
        assert_eq!(moved, [5_000_000_008, 64, 4 * 321].map(Some), "{way}");
        scratch.run("rsinst check out");
    }
}

#[test]
fn counts_bytes_and_times_are_exact_with_cuda_12() {
    counts_bytes_and_times_are_exact(CUDA_12);
}

#[test]
fn counts_bytes_and_times_are_exact_with_cuda_13() {
    counts_bytes_and_times_are_exact(CUDA_13);
}

#[test]
fn a_trace_has_a_row_for_each_stream() {
    let scratch = with_device(CUDA_13);
    scratch
        .run("RSINST_TRACE=1 ./probed && rsinst export --format perfetto -o trace probed.rsinst");
    let rows = scratch.run("grep -aoE 'queue [0-9]' trace | sort -u");
    assert_eq!(rows, "queue 0\nqueue 1\nqueue 2\n");
}

#[test]
fn what_is_lost_or_left_out_is_said() {
    let scratch = with_device(CUDA_13);
    let warnings = |report: &Report| report.0["measurement"]["warnings"].to_string();
    for way in WAYS {
        let (_, report) = measure(&scratch, &format!("{way} kill"));
        assert_eq!(report.visits("copy to device"), 1, "{way}");

        let (_, report) = measure(&scratch, &format!("{way} unfinished"));
        assert_eq!(report.visits("endless"), 1);
        assert!(warnings(&report).contains("their device time is missing"));

        let (_, report) = measure(&scratch, &format!("DROPPED=17 {way} early"));
        assert_eq!(report.0["metrics"]["device_records_dropped"], 17);
        assert!(warnings(&report).contains("CUPTI dropped"));

        for (setting, cause, calls) in [
            ("REFUSAL=35", "NVreg_RestrictProfilingToAdminUsers=0", 1),
            ("OTHER_VERSION=1", "is missing or has changed", 0),
            ("CUDA_INJECTION64_PATH=/other/tool.so", "goes first", 0),
        ] {
            let (messages, report) = measure(&scratch, &format!("{setting} {way} early"));
            assert!(
                matches!(&messages[..], [line] if line.contains(cause)),
                "{messages:?}"
            );
            let found = ["cudaMemcpy", "copy to device"].map(|name| report.visits(name));
            assert_eq!((found, &report.0["complete"]), ([calls, 0], &true.into()));
        }
    }
}

#[test]
fn it_measures_once_or_not_at_all_as_asked() {
    let scratch = with_device(CUDA_13);
    scratch.run("rsinst -nocuda gcc app.c -Llib -lcuda -o without");
    for (line, visits) in [
        ("rsinst run -cuda ./probed", 1),
        ("rsinst run -cupti ./plain", 1),
        ("rsinst run -T serial,cupti ./plain", 1),
        ("rsinst run -e CPU_GPU_IDLE ./plain", 1),
        (
            "eval env $(rsinst preload --cuda plain | grep '^    [A-Z]') ./plain",
            1,
        ),
        ("rsinst run --nocuda ./probed", 0),
        ("RSINST_CUDA=0 ./probed", 0),
        ("./without", 0),
    ] {
        let (_, report) = measure(&scratch, &format!("{line} early"));
        let found = ["cudaMemcpy", "copy to device"].map(|name| report.visits(name));
        assert_eq!(found, [visits; 2], "{line}");
    }
}

#[test]
fn a_program_gets_cupti_when_it_asks() {
    let scratch = with_device(CUDA_13);
    let (messages, report) = measure(&scratch, "rsinst run -cuda ./plain own >answer");
    assert_eq!(scratch.run("cat answer"), "0\n");
    assert!(matches!(&messages[..], [line] if line.ends_with("goes first")));
    assert_eq!(report.visits("copy to device"), 1);
}

#[test]
fn a_missing_toolkit_is_named_and_the_program_runs() {
    let scratch = Scratch::new();
    let output = scratch.attempt("env -u CUDA_HOME rsinst run -cuda echo ran");
    assert_eq!(text(&output.stdout), "ran\n");
    assert!(text(&output.stderr).contains("set CUDA_HOME"), "{output:?}");
}

#[test]
fn nvcc_probes_the_hosts_code_and_keeps_the_devices() {
    let scratch = Scratch::with(&["cuda13"]);
    scratch.copy("tests/programs/cuda/kinds.cu");
    let build = |wrapper: &str, flags: &str| {
        scratch.run(&format!(
            "{wrapper} nvcc {flags} --extended-lambda kinds.cu -o app 2>&1 && cuobjdump -sass -ptx app && ./app"
        ))
    };
    let plain = build("", "");
    assert_eq!(build("rsinst -strict -cuda -functions=all", ""), plain);
    let regions = scratch.run("rsinst regions app | tail -n +2 | tr -s ' '");
    assert_eq!(
        regions,
        " 3 function twice(float) left out: runs on the device\n \
          4 function both(float)\n \
          6 function apply(F) left out: runs on the device\n \
          7 function S::S(int) left out: runs on the device\n \
          8 function step(float*)\n \
          9-15 function main\n \
          13 function main::lambda(int)\n\
         4 probed, 3 left out\n"
    );
    let report = scratch.report();
    assert_eq!(report.path_visits("main > lambda > both"), 1);
    assert!(
        report.0["measurement"]["warnings"]
            .to_string()
            .contains("libcuda.so.1")
    );

    scratch.run("rsinst links bin && rm -r app.rsinst");
    assert_eq!(build("", "-ccbin bin/rsinst-g++"), plain);
    assert_eq!(scratch.report().path_visits("main > step"), 1);
}

#[test]
fn nvcc_probes_a_source_that_a_flag_makes_cuda() {
    let scratch = Scratch::with(&["cuda13"]);
    scratch.copy("tests/programs/cuda/x_cu.cpp");
    scratch.run("rsinst -strict nvcc -x cu -rdc=true x_cu.cpp -o app && ./app");
    assert_eq!(scratch.report().visits("main"), 1);
}
