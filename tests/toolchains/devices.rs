//! A compilation with a device pass keeps its device code, and says that it has no probes.

use serde_json::Value;

use crate::support::{Scratch, text};

/// Compiles `file` with and without rsinst, and compares the sections whose names match `pattern`.
#[track_caller]
fn assert_same_device_code(scratch: &Scratch, command: &str, file: &str, pattern: &str) {
    let device_code = |wrapper: &str| {
        let output = scratch.attempt(&format!(
            "{wrapper} {command} -c {file} -o a.o && \
             readelf $(readelf -SW a.o | grep -o '[^ ]*{pattern}[^ ]*' | sed 's/^/-x/') a.o"
        ));
        let (dump, stderr) = (text(&output.stdout), text(&output.stderr));
        assert!(dump.lines().count() > 10, "{command}\n{dump}{stderr}");
        (dump, stderr)
    };
    let (plain, _) = device_code("");
    let (dump, stderr) = device_code("rsinst");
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
