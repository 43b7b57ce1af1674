//! A compilation with a device pass keeps its device code, and says that it has no probes. Its
//! constructs are measured all the same.

#[path = "../e2e/offload/checks.rs"]
mod checks;

use checks::{
    FOR_HOST_DEVICES, TARGET_ROWS, assert_planted_faults_are_found, copy_programs, device_code,
    rows,
};
use serde_json::Value;

use crate::support::{Scratch, text};

/// Compiles `file` with and without rsinst, and compares the sections whose names match `pattern`.
#[track_caller]
fn assert_same_device_code(scratch: &Scratch, command: &str, file: &str, pattern: &str) {
    let compiled = |wrapper: &str| {
        let stderr = scratch.run(&format!("{wrapper} {command} -c {file} -o a.o 2>&1"));
        (device_code(scratch, pattern), stderr)
    };
    let (plain, _) = compiled("");
    let (dump, stderr) = compiled("rsinst");
    assert!(dump == plain, "{command}: the device code differs");
    let warning = format!("{file}: compiled without probes: it is compiled for a device too");
    assert!(stderr.contains(&warning), "{stderr}");
    assert_listed(scratch, "a.o");
    let strict = scratch.attempt(&format!("rsinst -strict {command} -c {file} -o strict.o"));
    assert_eq!(strict.status.code(), Some(1));
    assert!(!scratch.path("strict.o").exists());
}

#[track_caller]
fn assert_listed(scratch: &Scratch, binary: &str) {
    let listing = scratch.run(&format!("rsinst regions --json {binary}"));
    let listing: Value = serde_json::from_str(&listing).unwrap();
    let reason = listing["regions"][0]["omitted"].as_str();
    assert!(
        reason.is_some_and(|reason| reason.contains("device")),
        "{listing}"
    );
}

#[test]
fn clangs_image_is_the_plain_one() {
    let scratch = Scratch::with(&["clang19"]);
    scratch.copy("tests/programs/unchanged/offload_image.c");
    let flags = "-O2 -fopenmp --offload-arch=gfx90a -nogpulib";
    scratch.write("gpu.cfg", flags);
    scratch.write("mycc", format!("#!/bin/sh\nexec clang-19 {flags} \"$@\"\n"));
    scratch.run("chmod +x mycc");
    for command in [
        &format!("clang-19 {flags}"),
        "clang-19 -fopenmp --config ./gpu.cfg",
        "./mycc",
    ] {
        assert_same_device_code(&scratch, command, "offload_image.c", "llvm.offloading");
    }
}

#[test]
fn an_offloading_program_runs_on_its_device_and_is_measured() {
    let scratch = Scratch::with(&["clang19"]);
    scratch.copy("tests/programs/unchanged/offload_image.c");
    scratch.write(
        "main.c",
        "int offload(void);\nint main(void) { return offload() - 7; }\n",
    );
    let clang = "rsinst clang-19 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Dmain=offload";
    for line in [
        format!("{clang} -c offload_image.c && {clang} offload_image.o main.o -o app"),
        format!("{clang} offload_image.c main.o -o app"),
    ] {
        scratch.run(&format!(
            "rm -rf app.rsinst && rsinst clang-19 -c main.c && {line} && \
             OMP_TARGET_OFFLOAD=mandatory ./app"
        ));
        assert_eq!(scratch.report().visits("main"), 1, "{line}");
        assert!(scratch.run("rsinst regions app").contains("for a device"));
    }
}

#[test]
fn intels_images_are_the_plain_ones() {
    let scratch = Scratch::with(&["icx"]);
    scratch.copy("tests/programs/unchanged/icpx_offload.cpp");
    for (command, pattern) in [
        ("icpx -fsycl", "BUNDLE__sycl"),
        ("icpx -qopenmp -fopenmp-targets=spir64", "BUNDLE__openmp"),
    ] {
        assert_same_device_code(&scratch, command, "icpx_offload.cpp", pattern);
    }
}

#[test]
fn ompt_gives_each_constructs_kernels_and_copies() {
    let scratch = Scratch::with(&["clang19"]);
    copy_programs(&scratch, &["target.c"]);
    let clang = format!("clang-19 {FOR_HOST_DEVICES} target.c");
    let linked_image = |command: &str| {
        scratch.run(&format!("{command} -o a.o"));
        device_code(&scratch, "llvm.offloading")
    };
    assert!(linked_image(&clang) == linked_image(&format!("rsinst {clang}")));
    scratch.run(&format!("mv a.o built && {clang} -g -o plain"));
    for line in ["rsinst run ./plain", "rsinst run ./built", "./built"] {
        assert_eq!(scratch.run(&format!("{line} 2>&1")), "7 8 7\n");
        let report = scratch.report();
        assert_eq!(rows(&report, "offload"), TARGET_ROWS, "{line}");
        assert_eq!(report.visits("omp parallel"), 0, "{line}");
        let mut work = report.0["devices"].as_array().unwrap().iter();
        assert!(work.all(|it| it["device_time"].is_f64()), "{line}");
    }
    scratch.run("WITH_ROUTINES=1 ./built");
    let routines = rows(&scratch.report(), "offload").replace(TARGET_ROWS, "");
    insta::assert_snapshot!(routines, @r"
    target.c:37 copy to device 1 64 B
    target.c:37 omp_target_memcpy 1
    target.c:38 copy from device 1 32 B
    target.c:38 omp_target_memcpy 1
    ");
    // Without lines, a kernel's symbol still has its function and its line.
    scratch.run(&format!("{clang} -o plain && rsinst run ./plain"));
    let rows = rows(&scratch.report(), "offload");
    assert_eq!(rows.lines().nth(2), Some(":8 omp kernel in scale 7"));
}

#[test]
fn another_ompt_tool_goes_first() {
    let scratch = Scratch::with(&["clang19"]);
    copy_programs(&scratch, &["target.c", "ompt_tool.c"]);
    let clang = format!("rsinst clang-19 {FOR_HOST_DEVICES}");
    scratch.run(&format!(
        "clang-19 -fPIC -c ompt_tool.c && clang-19 -shared ompt_tool.o -o tool.so && \
         {clang} -c target.c && {clang} target.o -o built && {clang} target.o ompt_tool.o -o own"
    ));
    for line in [
        "OMP_TOOL_LIBRARIES=./tool.so ./built",
        "LD_PRELOAD=./tool.so ./built",
        "OMP_TOOL_LIBRARIES=./tool.so rsinst run ./built",
        "./own",
    ] {
        let output = scratch.attempt(line);
        assert_eq!(text(&output.stdout), "7 8 7\ntool 1\n", "{line}");
        assert_eq!(text(&output.stderr).lines().count(), 1, "{output:?}");
        assert_eq!(rows(&scratch.report(), "offload"), TARGET_ROWS, "{line}");
    }
}

#[test]
fn faults_planted_in_offloading_are_found() {
    let scratch = Scratch::with(&["clang19"]);
    copy_programs(&scratch, &["planted.c"]);
    scratch.run(&format!(
        "rsinst clang-19 {FOR_HOST_DEVICES} planted.c -o planted"
    ));
    assert_planted_faults_are_found(&scratch, Some(35));
}
