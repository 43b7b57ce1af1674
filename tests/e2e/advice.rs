//! Loops, and the findings about slow code: on planted programs, their twins and tuned kernels.

use serde_json::Value;

use crate::support::{Report, Scratch};

const KINDS: &str =
    "scalar_loop strided_loop library_time allocation page_faults io blocked placement";

fn scratch_with(source: &str) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/advice/{source}"));
    let events = ("RSINST_EVENTS".into(), "CPUTIME@f1000".into());
    scratch.environment.extend([events]);
    scratch
}

fn list<'a>(report: &'a Report, key: &str) -> &'a [Value] {
    report.0[key].as_array().unwrap()
}

fn kinds(report: &Report) -> Vec<&str> {
    let findings = list(report, "findings").iter();
    findings.map(|it| it["kind"].as_str().unwrap()).collect()
}

/// The line of a source whose comment names this kind.
fn marked_line(scratch: &Scratch, source: &str, kind: &str) -> u64 {
    let pattern = format!(r"\S +(/\*|//|!) (\w+ )?{kind}\b");
    let found = scratch.run(&format!(
        "grep -n -m1 -E '{pattern}' {source} | cut -d: -f1"
    ));
    found.trim().parse().unwrap()
}

fn planted(compiler: &str, source: &str) {
    let scratch = scratch_with(source);
    let build = format!("rsinst {compiler} -fopenmp {source} -lm");
    scratch.run(&format!("{build} -O0 -o slow && {build} -O2 -o fast"));
    let one_processor = "taskset -c $(taskset -pc $$ | grep -oE '[0-9]+$')";
    let mut faults = Vec::new();
    for kind in KINDS.split(' ').chain(["unoptimised"]) {
        scratch.run(&match kind {
            "unoptimised" => format!("./slow {kind}"),
            "placement" => format!("{one_processor} ./fast {kind}"),
            _ => format!("./fast {kind}"),
        });
        let (report, line) = (scratch.report(), marked_line(&scratch, source, kind));
        let first = &report.0["findings"][0];
        if first["kind"] != kind || first["line"] != line {
            faults.push(format!("{kind} at {line}: {:#}", report.0["findings"]));
        }
        scratch.run(&format!("rm -f out.dat; ./fast {kind} twin"));
        let twin = scratch.report();
        if kinds(&twin).contains(&kind) {
            faults.push(format!("twin of {kind}: {:#}", twin.0["findings"]));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_cause_in_c_comes_first_and_goes_with_its_advice() {
    planted("gcc", "planted.c");
}

#[test]
fn each_cause_in_cpp_comes_first_and_goes_with_its_advice() {
    planted("g++", "planted.cpp");
}

#[test]
fn each_cause_in_fortran_comes_first_and_goes_with_its_advice() {
    planted("gfortran", "planted.f90");
}

/// The folder of Debian's reference BLAS, whichever one the system prefers.
const REFERENCE_BLAS: &str = "$(ls -d /usr/lib/*/blas)";

fn kernels(scratch: &Scratch, build: &str, kernel: &str) -> Report {
    scratch.run(&format!(
        "rsinst {build} kernels.c -lblas -lm -o app && LD_LIBRARY_PATH={REFERENCE_BLAS} ./app {kernel}"
    ));
    scratch.report()
}

#[test]
fn tuned_kernels_have_no_finding_and_the_report_says_where_their_time_is() {
    let scratch = scratch_with("kernels.c");
    for kernel in ["product", "triad"] {
        let report = kernels(&scratch, "gcc -O3 -march=native", kernel);
        assert_eq!(kinds(&report), [""; 0], "{kernel}");
        let share = list(&report, "loops")[0]["vector_share"].as_f64();
        assert!(share > Some(0.9), "{kernel}: {share:?}");
    }
    let verdict = scratch.run("rsinst report | grep 'No cause' | sed -E 's/[0-9]+%/N%/'");
    insta::assert_snapshot!(verdict, @"No cause of slowness was found. The most time, N%, is in the loop at kernels.c:14.");
}

#[test]
fn flags_and_libraries_that_hold_a_kernel_back_are_named() {
    let scratch = scratch_with("kernels.c");
    let mut said = String::new();
    for (build, kernel) in [
        ("gcc -O2", "blas"),
        ("gcc -O2", "polynomial"),
        ("gcc -O3", "roots"),
        ("clang -O2", "roots"),
        ("gcc -O2 -fsanitize=undefined", "triad"),
    ] {
        let report = kernels(&scratch, build, kernel);
        let [text, advice] = ["text", "advice"].map(|key| report.0["findings"][0][key].as_str());
        let text = text.and_then(|text| text.split_once("% of thread time "));
        said += &format!(
            "{}\n  {}\n",
            text.unwrap_or_default().1,
            advice.unwrap_or_default()
        );
    }
    insta::assert_snapshot!(said, @"
    goes into what looks like the untuned reference BLAS, most of all in dgemm_, called at kernels.c:50.
      Link a tuned BLAS, such as OpenBLAS, BLIS or MKL; the last digits may change.
    is in the loop at kernels.c:36, which runs on scalars: vectors would need extra code, which the compiler does not add at -O2.
      Build with -O3.
    is in the loop at kernels.c:30, which runs on scalars: sqrt must be able to set errno.
      Build with -O3 -fno-math-errno, which leaves the results as they are.
    is in the loop at kernels.c:30, which runs on scalars: sqrt must be able to set errno.
      Build with -O3 -fno-math-errno, which leaves the results as they are.
    is in code that was built with the checks of -fsanitize=undefined, most of all at kernels.c:14.
      Build without -fsanitize=undefined for runs whose speed matters.
    ");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn vectors_are_too_narrow_only_where_the_flags_forbid_wider_ones() {
    let scratch = scratch_with("kernels.c");
    let expected = &["unoptimised"][..usize::from(is_x86_feature_detected!("avx2"))];
    assert_eq!(kinds(&kernels(&scratch, "gcc -O3", "polynomial")), expected);
    let tuned = "gcc -O3 -march=native -mprefer-vector-width=128";
    assert_eq!(kinds(&kernels(&scratch, tuned, "polynomial")), [""; 0]);
}

#[test]
fn loops_have_their_lines_and_remarks_after_the_binary_has_gone() {
    let mut found = String::new();
    for (compiler, source) in [
        ("gcc", "planted.c"),
        ("clang", "planted.c"),
        ("gfortran", "planted.f90"),
        ("flang-new-19", "planted.f90"),
    ] {
        let scratch = scratch_with(source);
        let library = if compiler.starts_with("flang") {
            "-L/usr/lib/llvm-19/lib"
        } else {
            "-lm"
        };
        scratch.run(&format!(
            "rsinst {compiler} -O2 {source} {library} -o app && ./app scalar_loop && rm app"
        ));
        let report = scratch.report();
        scratch.run("rm -r app.rsinst/binaries");
        assert_eq!(scratch.report().0["loops"], report.0["loops"]);
        let loops = list(&report, "loops");
        let own = |it: &Value| it["time_exclusive"].as_f64().unwrap();
        let inner = loops
            .iter()
            .max_by(|a, b| own(a).total_cmp(&own(b)))
            .unwrap();
        let lines = |it: &Value| format!("{}-{}", it["line"], it["end_line"]);
        let (share, remark) = (&inner["vector_share"], &inner["remark"]);
        found += &format!(
            "{compiler}: {} in {}, {share}, {remark}\n",
            lines(inner),
            lines(&loops[0])
        );
    }
    insta::assert_snapshot!(found, @r#"
    gcc: 34-35 in 26-36, 0.0, "not vectorised: a step may depend on an earlier one"
    clang: 34-35 in 26-36, 0.0, "not vectorised: a step may depend on an earlier one"
    gfortran: 29-31 in 19-33, 0.0, "not vectorised: a step may depend on an earlier one"
    flang-new-19: 29-31 in 19-33, 0.0, "not vectorised: a step may depend on an earlier one"
    "#);
}

#[test]
fn the_view_of_loops_and_the_page_show_the_figures_beside_the_text() {
    let scratch = scratch_with("kernels.c");
    kernels(&scratch, "gcc -O2", "polynomial");
    let mask = r"1{N;s/\n/ /}; s/~[0-9.]+ [mu]?s/T/g; s/[0-9.]+%/N%/g; s/^(kernels.c:[0-9]+) +T/\1/; s/ +/ /g";
    let view = scratch.run(&format!(
        "rsinst report --loops --min 50% | sed -n '/^The loop/,/^$/p' | sed -E '{mask}'"
    ));
    insta::assert_snapshot!(view, @r#"
    The loop at kernels.c:36: T, N%; in vectors: none; the compiler says "not vectorised: that needs extra code, which only -O3 allows".
    Its instructions: N% floating-point arithmetic, N% loads, N% stores.
    line self text
    kernels.c:36 for (int i = 0; i < count; i++)
    kernels.c:37 x[i] = ((((y[i] * 2 + 3) * y[i] + 4) * y[i] + 5) * y[i] + 6) * y[i] + 7;
    "#);
    let beside = scratch.run(r#"rsinst report --html page.html >/dev/null; grep -oE '"aside":"in vectors[^}]*' page.html | grep -c 'only -O3'"#);
    assert_eq!(beside, "1\n");
}
