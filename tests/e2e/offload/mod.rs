//! OpenMP's offloading and OpenACC with Debian's compilers, and the findings about devices.
//! `tests/toolchains/devices.rs` has the library that reports through OMPT.

mod checks;

use checks::{
    FOR_HOST_DEVICES, TARGET_ROWS, assert_planted_faults_are_found, copy_programs, device_code,
    findings, rows,
};

use crate::support::Scratch;

fn with_programs(files: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    copy_programs(&scratch, files);
    scratch
}

/// Debian keeps Clang's library for offloading where the loader does not look.
const CLANG: &str = "clang -Wl,-rpath,/usr/lib/llvm-14/lib -Wno-unused-command-line-argument";

#[test]
fn a_library_without_ompt_has_its_copies_worked_out_from_the_clauses() {
    let scratch = with_programs(&["target.c"]);
    let clang = format!("{CLANG} {FOR_HOST_DEVICES}");
    scratch.run(&format!("{clang} -c target.c -o a.o"));
    let plain = device_code(&scratch, "BUNDLE__openmp");
    scratch.run(&format!("rsinst {clang} -c target.c -o a.o"));
    assert!(device_code(&scratch, "BUNDLE__openmp") == plain);
    scratch.run(&format!(
        "{clang} a.o -o plain && rsinst {clang} a.o -o built"
    ));
    for line in ["./built", "rsinst run ./plain", "rsinst run ./built"] {
        assert_eq!(scratch.run(line), "7 8 7\n");
        assert_eq!(rows(&scratch.report(), "offload"), TARGET_ROWS, "{line}");
    }
    scratch.run("rsinst run --nooffload ./built");
    assert_eq!(rows(&scratch.report(), "offload"), "");
}

#[test]
fn gold_links_a_program_with_code_for_a_device() {
    let scratch = with_programs(&["target.c"]);
    let line = format!("rsinst {CLANG} {FOR_HOST_DEVICES} -fuse-ld=gold target.c && ./a.out");
    assert_eq!(scratch.run(&line), "7 8 7\n");
    assert_eq!(rows(&scratch.report(), "offload"), TARGET_ROWS);
}

#[test]
fn lld_takes_no_wrapper_for_gccs_entry_points_in_llvms_library() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int main(void) {\n#pragma omp parallel\n;\n}\n");
    let line = "rsinst -strict clang -fopenmp -flto -fuse-ld=lld a.c 2>&1 && ./a.out";
    assert_eq!(scratch.run(line), "");
}

#[test]
fn gccs_target_constructs_count_once_with_probes_and_without() {
    let scratch = with_programs(&["target.c"]);
    scratch
        .run("gcc -g -O2 -fopenmp target.c -o plain && rsinst gcc -O2 -fopenmp target.c -o built");
    scratch.run("gcc -g -O2 -fopenmp -c target.c && rsinst gcc -fopenmp target.o -o linked");
    for line in [
        "rsinst run ./plain",
        "./built",
        "./linked",
        "rsinst run ./linked",
    ] {
        assert_eq!(scratch.run(line), "7 8 7\n");
        let report = scratch.report();
        let visits = ["omp target", "omp target update"].map(|name| report.visits(name));
        assert_eq!(visits, [9, 1], "{line}");
        assert_eq!(
            report.regions("omp target update").next().unwrap()["line"],
            25
        );
    }
}

#[test]
fn openacc_constructs_have_probes_in_c_and_cxx() {
    let scratch = with_programs(&["constructs.c"]);
    for compiler in ["gcc -std=c11 -pedantic", "g++ -x c++"] {
        let flags = "-O2 -Wall -Werror -fopenacc constructs.c -o built";
        assert_eq!(
            scratch.run(&format!("rsinst -strict {compiler} {flags} && ./built")),
            "6 6 11\n"
        );
        let report = scratch.report();
        insta::allow_duplicates!(insta::assert_snapshot!(rows(&report, "openacc"), @r"
        constructs.c:15 acc kernel 6
        constructs.c:15 acc parallel 6
        constructs.c:18 acc wait 6
        constructs.c:24 acc enter data 1
        constructs.c:26 acc data 2
        constructs.c:30 acc update 2
        constructs.c:32 acc kernel 1
        constructs.c:32 acc kernels 1
        constructs.c:38 acc data 1
        constructs.c:39 acc kernel 1
        constructs.c:39 acc parallel 1
        constructs.c:41 acc exit data 1
        "));
        assert_eq!(
            report.path_visits("main > acc data > scale > acc parallel"),
            6
        );
    }
    scratch.run("rsinst -noopenacc gcc -fopenacc constructs.c -o built && ./built");
    assert_eq!(rows(&scratch.report(), "openacc"), "");
}

#[test]
fn openacc_constructs_have_probes_in_fortran() {
    let scratch = with_programs(&["constructs.f90"]);
    scratch.run("rsinst -strict gfortran -O2 -std=legacy -fopenacc constructs.f90 -o built");
    for line in ["./built", "rsinst run ./built"] {
        assert_eq!(scratch.run(line), "4 7\n");
        let report = scratch.report();
        insta::allow_duplicates!(insta::assert_snapshot!(rows(&report, "openacc"), @r"
        constructs.f90:4 acc kernel 3
        constructs.f90:4 acc parallel 3
        constructs.f90:9 acc wait 3
        constructs.f90:14 acc enter data 1
        constructs.f90:15 acc data 1
        constructs.f90:16 acc data 1
        constructs.f90:19 acc kernel 3
        constructs.f90:19 acc kernels 3
        constructs.f90:23 acc update 1
        constructs.f90:24 acc kernel 1
        constructs.f90:24 acc serial 1
        constructs.f90:29 acc kernel 1
        constructs.f90:29 acc kernels 1
        constructs.f90:33 acc exit data 1
        "));
        assert_eq!(
            report.path_visits("main > acc data > acc data > acc kernels"),
            3
        );
        assert_eq!(report.path_visits("main > acc exit data"), 1);
    }
}

#[test]
fn openacc_without_probes_is_measured_through_its_library() {
    let scratch = with_programs(&["constructs.c"]);
    scratch.write(
        "host.c",
        "#include <dlfcn.h>\nint main(void) { for (int i = 0; i < 2; i++) {\n\
         void *it = dlopen(\"./plugin.so\", RTLD_NOW); ((int (*)(void))dlsym(it, \"main\"))(); dlclose(it); } }\n",
    );
    let gcc = "gcc -g -O2 -fopenacc constructs.c";
    scratch.run(&format!(
        "{gcc} -o plain && {gcc} -shared -fPIC -o plugin.so && gcc host.c -o host"
    ));
    assert_eq!(scratch.run("rsinst run ./plain"), "6 6 11\n");
    let report = scratch.report();
    assert_eq!(report.path_visits("scale > acc compute > acc kernel"), 6);
    let lines = report
        .regions("acc compute")
        .map(|it| it["line"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(lines), [15, 32, 39]);
    scratch.run("rsinst run --openacc ./host");
    assert_eq!(scratch.report().visits("acc kernel"), 16);
    scratch.run(&format!(
        "rsinst {gcc} -shared -fPIC -o plugin.so && ./host"
    ));
    assert_eq!(scratch.report().visits("acc kernel"), 16);
}

#[test]
fn another_openacc_library_gives_its_kernels_and_copies_when_asked() {
    let scratch = with_programs(&["other_library.c"]);
    scratch.run("gcc other_library.c -o plain && rsinst -openacc gcc other_library.c -o built");
    for line in ["./built", "rsinst run --openacc ./plain"] {
        scratch.run(line);
        let report = scratch.report();
        insta::allow_duplicates!(insta::assert_snapshot!(rows(&report, "openacc"), @r"
        relax.f90:12 acc kernel 3
        relax.f90:12 acc kernels 3
        relax.f90:12 copy from device 3 240 B
        relax.f90:12 copy to device 3 2400 B
        "));
        assert_eq!(report.0["metrics"]["bytes_sent_back"], 160);
        assert!(report.0["metrics"]["device_time"].is_null());
    }
}

#[test]
fn faults_planted_in_directives_are_found() {
    let scratch = with_programs(&["planted.c"]);
    scratch.run(&format!(
        "rsinst {CLANG} {FOR_HOST_DEVICES} planted.c -o planted"
    ));
    assert_planted_faults_are_found(&scratch, Some(35));
    // GCC's device on the host shares its memory, and so copies nothing.
    scratch.run("rsinst gcc -O2 -fopenacc planted.c -o planted");
    assert_planted_faults_are_found(&scratch, None);
}

#[test]
fn faults_planted_in_opencl_are_found() {
    let scratch = with_programs(&["opencl_planted.c"]);
    scratch.run("gcc -g -O1 opencl_planted.c -lOpenCL -o plain");
    let run = |fault| scratch.run_undisturbed(&format!("rsinst run -opencl ./plain {fault}"));
    run("streams");
    assert!(scratch.report().0["metrics"]["bytes_sent_back"].is_null());
    run("idle");
    assert_eq!(findings(&scratch), ["device_idle 32"]);
    let report = scratch.report();
    let beside = ["overlapped", "boundaries"].map(|it| report.sum(it, "samples_beside_device"));
    assert!(beside[0] > 0.0 && beside[1] == 0.0, "{beside:?}");
    run("transfers");
    assert_eq!(findings(&scratch)[0], "device_transfers 69");
    assert_eq!(
        scratch.report().0["metrics"]["bytes_sent_back"],
        299_u64 << 23
    );
}
