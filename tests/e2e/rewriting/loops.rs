//! The list of loops reaches the program, however that is linked, and costs no machine code.

use serde_json::Value;

use crate::support::{Scratch, text};

const ALL: [&str; 5] = [
    "main.c:8-10 for in main",
    "main.c:9-10 for in main",
    "sweep.f90:3-3 array_statement in sweep",
    "sweep.f90:8-10 do in sweep::accumulate",
    "total.h:4-5 while in total",
];

fn sources() -> Scratch {
    let scratch = Scratch::new();
    for file in ["main.c", "total.h", "sweep.f90"] {
        scratch.copy(&format!("tests/programs/rewriting/loops/{file}"));
    }
    scratch
}

fn loops(scratch: &Scratch, file: &str) -> Vec<Value> {
    let json = scratch.run(&format!("rsinst regions --json {file}"));
    let mut json: Value = serde_json::from_str(&json).unwrap();
    let mut loops: Vec<Value> = serde_json::from_value(json["loops"].take()).unwrap();
    for one in &mut loops {
        one["file"] = one["file"].as_str().unwrap().rsplit('/').next().into();
    }
    loops
}

fn places(scratch: &Scratch, file: &str) -> Vec<String> {
    let place = |one: &Value| {
        let [file, first, last, kind, function] =
            ["file", "line", "end_line", "kind", "function"].map(|key| &one[key]);
        format!("{file}:{first}-{last} {kind} in {function}").replace('"', "")
    };
    loops(scratch, file).iter().map(place).collect()
}

#[test]
fn a_program_lists_its_loops_with_their_accesses() {
    let scratch = sources();
    scratch.run("rsinst gfortran -O2 main.c sweep.f90 && ./a.out");
    insta::assert_snapshot!(format!("{:#}", Value::from(loops(&scratch, "a.out"))));
    let lines = "objcopy --dump-section .rsinst_loops=/dev/stdout a.out /dev/null | zcat | wc -l";
    assert_eq!(scratch.run(lines).trim(), "5");
}

#[test]
fn loops_survive_archives_unused_sections_and_link_time_optimisation() {
    for (c, fortran, archiver, link) in [
        (
            "gcc -ffunction-sections",
            "gfortran",
            "ar rcT",
            "-Wl,--gc-sections -s",
        ),
        (
            "gcc -flto",
            "gfortran -flto",
            "gcc-ar rc",
            "-Wl,--gc-sections",
        ),
        ("clang -flto", "gfortran", "ar rc", "-Wl,--gc-sections"),
    ] {
        let scratch = sources();
        scratch.run(&format!(
            "rsinst {c} -O2 -c main.c && rsinst {fortran} -O2 -c sweep.f90 \
             && {archiver} libsweep.a sweep.o && rsinst {c} main.o -L. -lsweep {link} && ./a.out"
        ));
        assert_eq!(places(&scratch, "a.out"), ALL, "{c}");
        assert_eq!(places(&scratch, "libsweep.a"), ALL[2..4], "{c}");
    }
}

#[test]
fn listing_loops_changes_no_machine_code() {
    let scratch = sources();
    let code = |wrapper: &str| {
        scratch.run(&format!(
            "{wrapper} gfortran -O2 -c main.c sweep.f90 && objdump -dr main.o sweep.o"
        ))
    };
    assert_eq!(code(""), code("rsinst -functions=none"));
    assert_eq!(places(&scratch, "main.o sweep.o"), ALL);
}

#[test]
fn a_flag_that_resizes_reals_leaves_no_wrong_bytes() {
    let scratch = sources();
    scratch.run("rsinst gfortran -fdefault-real-8 -c sweep.f90");
    let step = &loops(&scratch, "sweep.o")[0]["accesses"][0]["steps"][0];
    assert_eq!(
        (&step["elements"], &step["bytes"]),
        (&"1".into(), &Value::Null)
    );
}

#[test]
fn a_damaged_list_is_an_error() {
    let scratch = sources();
    scratch.run("rsinst gcc -c main.c && objcopy --update-section .rsinst_loops=total.h main.o");
    let ran = scratch.attempt("rsinst regions --json main.o");
    assert!(!ran.status.success());
    insta::assert_snapshot!(text(&ran.stderr));
}
