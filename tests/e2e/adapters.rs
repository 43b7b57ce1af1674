//! OpenCL, OpenSHMEM, ARMCI, Global Arrays and Kokkos, each against its real component.

use std::collections::BTreeMap;

use rsinst_formats::open_with_trace;
use rsinst_model::trace::{EventKind, for_each_event};

use crate::support::{RSINST, Report, Scratch, text};

const OSHRUN: &str = "oshrun --mca memory ^patcher -n 2";

fn with_program(file: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/adapters/{file}"));
    scratch
}

fn metric(report: &Report, name: &str) -> f64 {
    report.0["metrics"][name].as_f64().unwrap()
}

/// Each row is a region, its visits, and the bytes that it has put and got.
#[track_caller]
fn assert_one_sided(report: &Report, rows: &[(&str, u64, u64, u64)]) {
    for &(name, visits, put, got) in rows {
        let bytes = |field| report.sum(name, field) as u64;
        let found = (report.visits(name), bytes("bytes_put"), bytes("bytes_get"));
        assert_eq!(found, (visits, put, got), "{name}");
    }
    let put: u64 = rows.iter().map(|row| row.2).sum();
    let got: u64 = rows.iter().map(|row| row.3).sum();
    let totals = ["bytes_put", "bytes_get"].map(|name| metric(report, name) as u64);
    assert_eq!(totals, [put, got]);
    assert_eq!(
        (&report.0["ranks"], &report.0["complete"]),
        (&2.into(), &true.into())
    );
}

#[test]
fn shmem_is_detected_from_the_compiler_and_from_the_program() {
    let scratch = with_program("shmem.c");
    scratch.run("oshcc shmem.c -o plain && rsinst -strict oshcc shmem.c -o built");
    for line in ["./built", "rsinst run -t ./plain", "rsinst run ./built"] {
        assert_eq!(scratch.run(&format!("{OSHRUN} {line}")), "4 2.5 1.5 5\n");
        let report = scratch.report();
        let rows = [
            ("shmem_long_put", 20, 640, 0),
            ("shmem_double_p", 2, 16, 0),
            ("shmem_int_iput", 2, 24, 0),
            ("shmem_ctx_put32", 2, 32, 0),
            ("shmem_putmem", 2, 10, 0),
            ("shmem_get64", 6, 0, 384),
            ("shmem_longdouble_g", 2, 0, 32),
            ("shmem_long_atomic_fetch_add", 2, 16, 16),
            ("shmem_set_lock", 2, 0, 0),
            ("shmem_barrier_all", 4, 0, 0),
        ];
        assert_one_sided(&report, &rows);
        assert_eq!(
            report.regions("shmem_putmem").next().unwrap()["kind"],
            "shmem"
        );
        assert!(metric(&report, "shmem_time") >= report.sum("shmem_init", "time_exclusive"));
    }
    let mut put_to = [0; 2];
    for event in events(&scratch, "plain.rsinst") {
        if let EventKind::Put { target, bytes } = event {
            put_to[target as usize] += bytes;
        }
    }
    assert_eq!(put_to, [369; 2]);
    let overview = scratch.run("rsinst report");
    assert!(
        overview.contains("SHMEM ") && overview.contains("put 738 B"),
        "{overview}"
    );
}

#[test]
fn armci_is_measured_in_its_static_library() {
    let scratch = with_program("armci.c");
    scratch.run("rsinst -strict -armci mpicc armci.c -larmci-openmpi -o built");
    for line in ["./built", "rsinst run -armci ./built"] {
        assert_eq!(scratch.run(&format!("mpirun -n 2 {line}")), "12\n");
        let report = scratch.report();
        let rows = [
            ("ARMCI_Put", 10, 640, 0),
            ("ARMCI_PutS", 2, 96, 0),
            ("ARMCI_PutV", 2, 48, 0),
            ("ARMCI_PutValueDouble", 2, 16, 0),
            ("ARMCI_Acc", 2, 64, 0),
            ("ARMCI_NbGet", 4, 0, 512),
            ("ARMCI_GetValueInt", 2, 0, 8),
            ("ARMCI_Barrier", 6, 0, 0),
        ];
        assert_one_sided(&report, &rows);
        assert!(metric(&report, "armci_time") >= report.sum("ARMCI_Put", "time_exclusive"));
    }
}

#[test]
fn the_launcher_reaches_a_shared_armci_and_says_what_to_do_about_a_static_one() {
    let scratch = with_program("armci_stub.c");
    scratch.run("mpicc -shared -fPIC -DLIBRARY armci_stub.c -o libarmci.so");
    scratch.run("mpicc armci_stub.c ./libarmci.so -o shared && rsinst run -armci ./shared");
    let report = scratch.report();
    assert_eq!(
        (report.visits("ARMCI_Put"), metric(&report, "bytes_put")),
        (2, 24.0)
    );

    scratch.run("mpicc armci_stub.c -larmci-openmpi -o static");
    let output = scratch.attempt("rsinst run -armci ./static");
    assert!(
        text(&output.stderr).contains("rsinst -mpp=armci COMPILER"),
        "{output:?}"
    );
    assert!(!scratch.path("static.rsinst").exists());
}

#[test]
fn global_arrays_books_each_byte_once() {
    let scratch = with_program("global_arrays.c");
    let libraries =
        "-lga-openmpi -larmci-openmpi -lscalapack-openmpi -llapack -lblas -lgfortran -lm";
    scratch.run(&format!("rsinst -strict mpicc global_arrays.c {libraries}"));
    for line in ["./a.out", "rsinst run -e GA ./a.out"] {
        assert_eq!(scratch.run(&format!("mpirun -n 2 {line}")), "9\n");
        let rows = [
            ("NGA_Put", 8, 768, 0),
            ("NGA_Acc", 2, 192, 0),
            ("NGA_Strided_get", 2, 0, 256),
            ("NGA_Get64", 2, 0, 1024),
            ("GA_Sync", 2, 0, 0),
        ];
        assert_one_sided(&scratch.report(), &rows);
    }
}

#[test]
fn opencl_has_kernels_and_transfers_under_their_callers_and_changes_no_answer() {
    let scratch = with_program("opencl.c");
    let plain = scratch.run("gcc -O1 opencl.c -lOpenCL -o plain && ./plain");
    assert!(
        plain.contains("profiling -7") && plain.contains("too long -30"),
        "{plain}"
    );
    assert_eq!(
        scratch.run("rsinst run -opencl -t ./plain 2>seconds"),
        plain
    );

    let report = scratch.report();
    assert_eq!(
        report.path_visits("main > run_heavy > clEnqueueNDRangeKernel > heavy"),
        5
    );
    assert_eq!(
        report.path_visits("main > run_light > clEnqueueNDRangeKernel > light"),
        3
    );
    assert_eq!(report.visits("clEnqueueNDRangeKernel"), 9);
    assert_eq!(report.visits("clGetEventProfilingInfo"), 13);
    for (name, field, bytes) in [
        ("clEnqueueWriteBuffer", "bytes_to_device", 4096),
        ("clEnqueueReadBuffer", "bytes_from_device", 2048),
        ("clEnqueueReadBufferRect", "bytes_from_device", 128),
        ("clEnqueueCopyBuffer", "bytes_copied", 100),
        ("clEnqueueMapBuffer", "bytes_mapped", 64),
    ] {
        assert_eq!(report.sum(name, field) as u64, bytes, "{name}");
    }

    let own: f64 = scratch.run("tail -1 seconds").trim().parse().unwrap();
    for field in ["device_time", "time_inclusive"] {
        assert!(
            (report.sum("heavy", field) / own - 1.0).abs() < 0.001,
            "{field}"
        );
    }
    assert!(report.sum("light", "device_time") > 0.0);
    assert_eq!(report.0["locations"], 1);
    // Where samples fill the thread's life, the two differ only by rounding.
    assert!(metric(&report, "time") <= report.0["wall_time"].as_f64().unwrap() + 1e-9);
    assert!(
        scratch
            .run("rsinst report")
            .contains("Kernels and transfers")
    );
    assert_eq!(commands_by_queue(&scratch), [5, 8, 1]);
}

/// The events of all threads in an experiment's trace.
fn events(scratch: &Scratch, experiment: &str) -> Vec<EventKind> {
    let (profile, trace) =
        open_with_trace(Some(&scratch.path(experiment)), None, &|_, _| {}).unwrap();
    let trace = trace.unwrap();
    let mut events = Vec::new();
    for location in 0..profile.locations().count() {
        for_each_event(&*trace, location, |event| events.push(event.kind));
    }
    events
}

/// How many commands each queue's row of the timeline has. They must not overlap.
fn commands_by_queue(scratch: &Scratch) -> Vec<usize> {
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for event in events(scratch, "plain.rsinst") {
        if let EventKind::Activity {
            queue, start, end, ..
        } = event
        {
            rows.entry(queue).or_default().extend([start, end]);
        }
    }
    assert!(rows.values().all(|moments| moments.is_sorted()), "{rows:?}");
    rows.values().map(|moments| moments.len() / 2).collect()
}

#[test]
fn kokkos_has_kernels_and_regions_by_name_and_keeps_the_users_tool() {
    let scratch = with_program("kokkos.cpp");
    scratch.copy("tests/programs/adapters/kokkos_tool.c");
    scratch.run("gcc -shared -fPIC kokkos_tool.c -o tool.so");
    let build = "g++ -I/usr/include/trilinos kokkos.cpp -ltrilinos_kokkoscore";
    scratch.run(&format!(
        "{build} -o plain && rsinst -strict -functions=all {build} -o built"
    ));
    let with_tool = "KOKKOS_PROFILE_LIBRARY=./tool.so";
    let plain = scratch.run(&format!("{with_tool} ./plain"));
    assert!(
        plain.contains("fill\nend ") && plain.ends_with("finalize\n"),
        "{plain}"
    );
    for line in ["./built", "rsinst run ./plain", "rsinst run ./built"] {
        assert_eq!(scratch.run(line), "1.998e+08\n");
        assert_eq!(scratch.report().visits("fill"), 4, "{line}");
        assert_eq!(scratch.run(&format!("{with_tool} {line}")), plain);
        let report = scratch.report();
        let names = ["time loop", "fill", "add up", "prefix", "Kokkos::deep_copy"];
        assert_eq!(
            names.map(|name| report.visits(name)),
            [1, 4, 1, 1, 1],
            "{line}"
        );
        assert_eq!(metric(&report, "bytes_copied"), 8000.0);
        assert_eq!(report.regions("fill").next().unwrap()["kind"], "kokkos");
        assert_eq!(report.path_visits("time loop > fill"), 4, "{line}");
    }
}

#[test]
fn what_is_missing_or_unsupported_is_refused_before_the_start() {
    let scratch = Scratch::new();
    for (line, part) in [
        (
            "OCL_ICD_VENDORS=$PWD rsinst run -opencl",
            "apt install pocl-opencl-icd",
        ),
        ("rsinst run -e GA", "libglobalarrays-dev"),
        ("rsinst run -e gpu=amd", "not supported yet"),
        ("rsinst run -e gpu=level0", "not supported yet"),
        ("rsinst -hip", "not supported yet"),
    ] {
        let output = scratch.attempt(&format!("{line} touch started"));
        assert!(text(&output.stderr).contains(part), "{line}: {output:?}");
        assert!(!output.status.success() && !scratch.path("started").exists());
    }
}

#[test]
fn the_doctor_and_the_list_of_events_agree_on_the_adapters() {
    let scratch = Scratch::new();
    let list = scratch.run("rsinst run -L");
    let table = &list[list.find("Adapters").unwrap()..];
    // The tests need no GPU.
    let mut rows = table.lines().filter(|row| !row.contains(" CUDA "));
    assert!(!rows.any(|row| row.contains("missing")), "{table}");
    assert!(
        table.contains("ready    OpenCL") && table.contains("no       AMD"),
        "{table}"
    );

    let doctor = scratch.attempt(&format!("OCL_ICD_VENDORS=$PWD PATH=$PWD {RSINST} doctor"));
    let doctor = text(&doctor.stdout);
    assert!(
        doctor.contains("missing  OpenCL") && doctor.contains("pocl-opencl-icd"),
        "{doctor}"
    );
    assert!(doctor.contains("no       AMD"), "{doctor}");
}
