//! What gets no probes is listed with the reason, and fails under `-strict`.

use super::*;

const TARGET_C: &str = include_str!("../../programs/unchanged/offload_image.c");

/// The reason for which `file` is listed as left out.
#[track_caller]
fn reason(scratch: &Scratch, binary: &str, file: &str) -> String {
    let regions = regions(scratch, binary);
    let is_of_file = |region: &&Value| region["file"].as_str().unwrap().ends_with(file);
    let region = regions.iter().find(is_of_file).expect("it is not listed");
    region["omitted"].as_str().expect("it is probed").into()
}

/// Asserts that `line`, which makes `out`, leaves `file` out in sight, and that `-strict` refuses.
#[track_caller]
fn assert_left_out(scratch: &Scratch, line: &str, file: &str, why: &str) {
    let (status, stderr) = outcome(scratch, &format!("rm -f out; W='rsinst -strict'; {line}"));
    assert!(
        status == Some(1) && stderr.contains("-strict") && !scratch.path("out").exists(),
        "{line}\n{stderr}"
    );
    let (status, stderr) = outcome(scratch, &format!("W=rsinst; {line}"));
    assert!(
        status == Some(0) && stderr.lines().count() == 1,
        "{line}\n{stderr}"
    );
    assert!(stderr.contains(file) && stderr.contains(why), "{stderr}");
    assert!(reason(scratch, "out", file).contains(why), "{line}");
}

#[test]
fn a_source_that_passes_through_is_listed() {
    let scratch = scratch_with(&[PROGRAM, &[("work.m", WORK_C), ("work.cu", "")]].concat());
    let cuda = "-nocudainc -nocudalib --cuda-host-only";
    for (line, file, why) in [
        ("clang -c work.m", "work.m", "kind of source"),
        ("clang -x objective-c -c work.c", "work.c", "kind of source"),
        ("gcc -ffreestanding -c work.c", "work.c", "freestanding"),
        (&format!("clang {cuda} -c work.cu"), "work.cu", "device"),
        (
            "clang -nogpuinc -nogpulib --cuda-host-only -x hip -c work.c",
            "work.c",
            "device",
        ),
        ("clang main.c work.m", "work.m", "kind of source"),
    ] {
        assert_left_out(&scratch, &format!("$W {line} -o out"), file, why);
    }
    scratch.run("./out");
    assert_eq!(scratch.report().visits("main"), 1);
}

#[test]
fn an_invalid_source_of_such_a_kind_draws_only_the_compilers_messages() {
    let scratch = scratch_with(&[("a.m", "int f(void) { return 1 + ; }\n")]);
    assert_eq!(
        outcome(&scratch, "rsinst clang -c a.m"),
        outcome(&scratch, "clang -c a.m")
    );
}

#[test]
fn gccs_device_code_stays_as_it_is() {
    let accelerated = "program p\ninteger i, a(9)\n!$acc parallel loop\ndo i = 1, 9\na(i) = i\nend do\nprint *, a\nend\n";
    let files = [("a.c", TARGET_C), ("a.f90", accelerated), ("b.c", WORK_C)];
    let scratch = scratch_with(&files);
    // GCC looks for a device's compiler beside `lto-wrapper`.
    scratch.run("mkdir -p gcc/accel && ln -s $(gcc -print-prog-name=lto-wrapper) gcc/");
    let device_code = || {
        let dump = scratch.run(
            "readelf $(readelf -SW out | grep -o '\\.gnu\\.offload[^ ]*' | sed 's/^/-x/') out",
        );
        assert!(dump.contains("_omp_fn"), "{dump}");
        dump
    };
    for (command, file) in [
        ("gcc -fopenmp -foffload=nvptx-none", "a.c"),
        ("gcc -fopenmp -Bgcc/", "a.c"),
        ("gfortran -fopenacc -foffload=nvptx-none", "a.f90"),
    ] {
        let line = format!("$W {command} -frandom-seed=1 -c {file} -o out");
        scratch.run(&format!("W=; {line}"));
        let plain = device_code();
        assert_left_out(&scratch, &line, file, "for a device");
        assert_eq!(device_code(), plain, "{line}");
    }
    scratch.run("rsinst -strict -functions=all gcc -fopenmp -foffload=nvptx-none -c b.c");
    assert_eq!(probed(&scratch, "b.o"), ["work"]);
}

/// gcc behind another name, less the flags that it would refuse.
const STAND_IN: &str = r#"#!/bin/sh
for word; do
    shift
    case $word in -mp=gpu|-acc|-stdpar) ;; *) set -- "$@" "$word";; esac
done
exec gcc "$@"
"#;

#[test]
fn a_vendors_offloading_is_recognised_and_its_program_measured() {
    let scratch = scratch_with(&[PROGRAM, &[("nvc", STAND_IN)]].concat());
    scratch.run("chmod +x nvc && cp nvc hipcc && cp nvc cc");
    for (command, why) in [
        ("$W ./nvc -mp=gpu", "-mp"),
        ("$W ./nvc -acc", "-acc"),
        ("$W ./nvc -stdpar", "-stdpar"),
        ("$W ./hipcc", "hipcc"),
        ("CRAY_ACCEL_TARGET=amd_gfx90a $W ./cc -fopenmp", "CRAY"),
    ] {
        assert_left_out(
            &scratch,
            &format!("{command} -c work.c -o out"),
            "work.c",
            why,
        );
    }
    scratch.run("rsinst gcc -c main.c && rsinst ./nvc -acc main.o work.c -o app && ./app");
    assert_eq!(scratch.report().visits("main"), 1);
    assert!(reason(&scratch, "app", "work.c").contains("-acc"));
}

#[test]
fn the_functions_of_cmakes_precompiled_header_have_probes() {
    for compiler in ["g++", "clang++"] {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/unchanged/pch_header.sh");
        scratch.run(&format!("bash pch_header.sh {compiler}"));
        assert_eq!(probed(&scratch, "b/with"), probed(&scratch, "b/without"));
        scratch.run("b/with");
        let report = scratch.report();
        assert_eq!(report.path_visits("main > total > step"), 3, "{compiler}");
    }
}

#[test]
fn a_header_that_exists_only_precompiled_is_listed() {
    let scratch = scratch_with(&[
        ("all.h", "static int twice(int x) { return 2 * x; }\n"),
        ("a.c", "int main(void) { return twice(0); }\n"),
    ]);
    scratch.run("gcc all.h && rm all.h");
    let line = "$W gcc -include all.h a.c -o out";
    assert_left_out(&scratch, line, "all.h.gch", "precompiled form only");
    scratch.run("./out");
    assert_eq!(scratch.report().visits("main"), 1);
}

#[test]
fn a_precompiled_header_keeps_its_effect_on_dependencies_and_messages() {
    let files = [
        ("libraries.h", "#include <stdlib.h>\n"),
        (
            "own.h",
            "static int twice(int x) { int y; return 2 * x; }\n",
        ),
        ("a.c", "int main(void) { return abs(0) + twice(0); }\n"),
    ];
    for line in [
        "gcc libraries.h && $W gcc -MD -include libraries.h -include own.h -c a.c",
        "gcc own.h && $W gcc -Wall -MD -include own.h -include libraries.h -c a.c",
        "gcc -O2 own.h && $W gcc -Winvalid-pch -MD -include own.h -include libraries.h -c a.c",
    ] {
        assert_eq!(
            probed(&builds_alike(&files, line), "a.o").len(),
            2,
            "{line}"
        );
    }
}
