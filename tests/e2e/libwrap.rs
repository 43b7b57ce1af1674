//! `rsinst libwrap`, with its wrappers linked and preloaded.

use crate::support::{Report, Scratch, text};

const ODD: &str = "-L. -lodd -Wl,-rpath,'$ORIGIN'";

/// Without samples, which would only add noise: this event measures nothing in these programs.
const RUN: &str = "rsinst run -e KOKKOS";

/// A folder with `libodd.so`, `libodd_static.a` and their wrappers in `wrappers`, and the listing.
fn with_odd_library() -> (Scratch, String) {
    let scratch = Scratch::new();
    for file in [
        "odd.h",
        "odd.c",
        "odd.versions",
        "odd_user.c",
        "odd_thrower.cpp",
    ] {
        scratch.copy(&format!("tests/programs/adapters/{file}"));
    }
    scratch
        .run("gcc -shared -fPIC -DVERSIONS odd.c -Wl,--version-script=odd.versions -o libodd.so");
    scratch.run("gcc -c odd.c && ar rc libodd_static.a odd.o");
    let listing =
        scratch.run("rsinst libwrap --name odd --header odd.h --library libodd.so -o wrappers");
    (scratch, listing)
}

#[track_caller]
fn assert_odd_calls(report: &Report) {
    let once = "by_typedef choose sum corner swap many square old renamed shadowed versioned fail quit list";
    for name in once.split(' ').map(|name| format!("odd_{name}")) {
        assert_eq!(report.visits(&name), 1, "{name}");
        assert_eq!(report.regions(&name).next().unwrap()["kind"], "library");
    }
    assert_eq!(report.visits("odd_apply"), 3);
    assert_eq!(report.path_visits("odd_apply > odd_apply > odd_apply"), 1);
    assert_eq!(report.visits("odd_jump"), 5);
    assert_eq!(report.path_visits("odd_jump > odd_jump"), 0);
}

#[test]
fn hard_declarations_are_wrapped_and_the_rest_is_listed() {
    let (scratch, listing) = with_odd_library();
    for part in [
        "Wrapped 16 of 20 functions",
        "odd_variadic: it takes a variable number of arguments",
        "odd_inline: it is defined in the header",
        "odd_missing: the library does not define it",
        "odd_unprototyped: it is declared without a prototype",
    ] {
        assert!(listing.contains(part), "{listing}");
    }
    let plain = scratch.run(&format!("gcc -w odd_user.c {ODD} -o plain && ./plain"));
    assert!(plain.starts_with("errno 33 44\n"));

    assert_eq!(
        scratch.run(&format!("{RUN} --libwrap wrappers ./plain")),
        plain
    );
    assert_odd_calls(&scratch.report_of("plain.rsinst"));

    let value = "$(rsinst preload --value-only -e KOKKOS -o preloaded --libwrap=wrappers ./plain)";
    scratch.run(&format!("echo {value} >value; mv wrappers moved"));
    assert_eq!(scratch.run("LD_PRELOAD=$(cat value) ./plain"), plain);
    assert_odd_calls(&scratch.report_of("preloaded"));
}

#[test]
fn linked_wrappers_need_no_folder_and_count_once_under_preloaded_ones() {
    let (scratch, _) = with_odd_library();
    let plain = scratch.run(&format!("gcc -w odd_user.c {ODD} -o plain && ./plain"));
    let builds = [
        ("shared", format!("gcc odd_user.c {ODD}")),
        (
            "archive",
            "clang -fuse-ld=lld odd_user.c libodd_static.a".to_owned(),
        ),
        (
            "whole",
            "gcc -static -O2 -flto odd_user.c -L. -lodd_static".to_owned(),
        ),
    ];
    for (name, build) in &builds {
        scratch.run(&format!(
            "rsinst -strict -functions=none --libwrap wrappers {build} -w -o {name}"
        ));
    }
    assert_eq!(
        scratch.run(&format!("{RUN} -o both --libwrap wrappers ./shared")),
        plain
    );
    assert_odd_calls(&scratch.report_of("both"));
    scratch.run("rm -r wrappers odd.h");
    for (name, _) in &builds {
        assert_eq!(scratch.run(&format!("./{name}")), plain);
        assert_odd_calls(&scratch.report_of(&format!("{name}.rsinst")));
    }
}

#[test]
fn old_versions_keep_their_function_and_exceptions_end_the_call() {
    let (scratch, _) = with_odd_library();
    scratch.run(&format!("gcc -w -DOLD_VERSION odd_user.c {ODD} -o old"));
    assert!(
        scratch
            .run(&format!("{RUN} --libwrap wrappers ./old"))
            .contains("version 1,")
    );

    scratch.run(&format!("g++ odd_thrower.cpp {ODD} -o thrower"));
    assert_eq!(
        scratch.run(&format!("{RUN} --libwrap wrappers ./thrower")),
        "6\n"
    );
    let report = scratch.report_of("thrower.rsinst");
    assert_eq!(
        (report.visits("odd_apply"), report.visits("odd_by_typedef")),
        (3, 3)
    );
    assert_eq!(report.path_visits("odd_apply > odd_by_typedef"), 0);
}

#[test]
fn a_library_is_found_below_a_plugin_that_comes_and_goes() {
    let (scratch, _) = with_odd_library();
    scratch.copy("tests/programs/adapters/odd_plugin.c");
    scratch.run(&format!(
        "gcc -shared -fPIC -DPLUGIN odd_plugin.c {ODD} -o plugin.so"
    ));
    scratch.run(&format!(
        "gcc odd_plugin.c -ldl && {RUN} --libwrap wrappers ./a.out"
    ));
    assert_eq!(scratch.report().visits("odd_by_typedef"), 2);
}

#[test]
fn a_filter_applies_when_wrapping_linking_or_running() {
    let (scratch, _) = with_odd_library();
    let rules = "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE odd_s* odd_renamed\nSCOREP_REGION_NAMES_END\n";
    scratch.write("filter", rules);
    scratch.run(&format!("gcc -w odd_user.c {ODD} -o plain"));
    for line in [
        format!("RSINST_FILTER=filter {RUN} -o out --libwrap wrappers ./plain"),
        format!(
            "rsinst -filter=filter -libwrap=wrappers gcc -w odd_user.c {ODD} && RSINST_OUT=out ./a.out"
        ),
        format!(
            "rsinst libwrap --name odd --header odd.h --library odd -L. --filter filter -o fewer \
             && {RUN} -o out --libwrap fewer ./plain"
        ),
    ] {
        scratch.run(&line);
        let report = scratch.report_of("out");
        let visits = ["odd_sum", "odd_renamed", "odd_apply"].map(|name| report.visits(name));
        assert_eq!(visits, [0, 0, 3], "{line}");
    }
}

#[test]
fn zlib_and_cblas_are_wrapped_from_their_installed_headers() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/adapters/zlib_and_blas.c");
    let zlib = scratch.run("rsinst libwrap --name zlib --header zlib.h --library z -o z");
    assert!(
        zlib.contains("gzprintf: it takes a variable number"),
        "{zlib}"
    );
    scratch.run("rsinst libwrap --name blas --header cblas.h --library -lblas -o blas");
    let plain = scratch.run("gcc zlib_and_blas.c -lz -lblas -o plain && ./plain");
    let wrappers = "--libwrap z --libwrap blas";
    for line in [
        format!("{RUN} {wrappers} ./plain"),
        format!("rsinst -strict {wrappers} gcc zlib_and_blas.c -l:libz.a -lblas && ./a.out"),
    ] {
        assert_eq!(scratch.run(&line), plain);
        let report = scratch.report();
        let names = [
            "compress",
            "uncompress",
            "crc32",
            "cblas_dgemm",
            "cblas_ddot",
        ];
        assert_eq!(
            names.map(|name| report.visits(name)),
            [7, 7, 7, 3, 1],
            "{line}"
        );
    }
}

#[test]
fn bad_input_gets_its_cause_and_a_cure() {
    let scratch = Scratch::new();
    scratch
        .write("broken.h", "int crc32(no_such_type x);\n")
        .write("empty.c", "int main(void) {}");
    for (arguments, cause, cure) in [
        (
            "libwrap --name z --header absent.h --library z -o d",
            "absent.h: No such file",
            "install",
        ),
        (
            "libwrap --name z --header broken.h --library z -o d",
            "broken.h:1:11: error",
            "-I",
        ),
        (
            "libwrap --name z --header zlib.h --library absent -o d",
            "library absent",
            "install",
        ),
        (
            "libwrap --name z --header zlib.h --library ./empty.c -o d",
            "empty.c",
            "neither",
        ),
        (
            "libwrap --name z --header zlib.h --library m -o d",
            "no function of m",
            "belong together",
        ),
        (
            "libwrap --name ../z --header zlib.h --library z -o d",
            "../z",
            "letters",
        ),
        ("run --libwrap d true", "--libwrap d", "rsinst libwrap"),
        ("--libwrap d gcc empty.c", "--libwrap d", "rsinst libwrap"),
    ] {
        let output = scratch.attempt(&format!("rsinst {arguments}"));
        let message = text(&output.stderr);
        assert!(
            message.contains(cause) && message.contains(cure),
            "{arguments}: {message}"
        );
        assert_eq!(output.status.code(), Some(1));
        assert!(!scratch.path("d").exists());
    }
}
