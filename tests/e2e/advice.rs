//! Loops, and the findings about slow code: on planted programs, their twins and tuned kernels.

use serde_json::Value;

use crate::support::{Report, Scratch};

const KINDS: &str =
    "scalar_loop strided_loop library_time allocation page_faults io blocked placement";
const ONE_PROCESSOR: &str = "taskset -c $(taskset -pc $$ | grep -oE '[0-9]+$')";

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
    let mut faults = Vec::new();
    for kind in KINDS.split(' ').chain(["unoptimised"]) {
        scratch.run_undisturbed(&match kind {
            "unoptimised" => format!("./slow {kind}"),
            "placement" => format!("{ONE_PROCESSOR} ./fast {kind}"),
            _ => format!("./fast {kind}"),
        });
        let (report, line) = (scratch.report(), marked_line(&scratch, source, kind));
        let first = &report.0["findings"][0];
        if first["kind"] != kind || first["line"] != line {
            faults.push(format!("{kind} at {line}: {:#}", report.0["findings"]));
        }
        scratch.run_undisturbed(&format!("rm -f out.dat; ./fast {kind} twin"));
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

#[test]
fn sleep_in_a_parallel_region_is_blocked_time_and_sleep_at_its_barriers_is_not() {
    let scratch = scratch_with("teams.c");
    scratch.run_undisturbed("rsinst gcc -O2 -fopenmp teams.c -o app && ./app sleeps");
    let first = &scratch.report().0["findings"][0];
    let line = marked_line(&scratch, "teams.c", "blocked");
    assert_eq!(
        (&first["kind"], &first["line"]),
        (&"blocked".into(), &line.into())
    );
    scratch.run_undisturbed(&format!(
        "OMP_WAIT_POLICY=passive {ONE_PROCESSOR} ./app meets"
    ));
    let report = scratch.report();
    assert!(kinds(&report).contains(&"placement"));
    assert!(
        !kinds(&report).contains(&"blocked"),
        "{:#}",
        report.0["findings"]
    );
}

#[test]
fn no_cure_is_offered_for_a_running_sum_or_a_search() {
    let scratch = scratch_with("misleading.c");
    for build in ["gcc -O2", "gcc -O3 -march=native", "clang -O2"] {
        scratch.run_undisturbed(&format!("rsinst {build} misleading.c -o app && ./app"));
        let report = scratch.report();
        assert!(list(&report, "loops").len() >= 3);
        assert!(
            !kinds(&report).contains(&"scalar_loop"),
            "{build}: {:#}",
            report.0["findings"]
        );
    }
}

/// Few test machines have hardware counters, so three clocks are given their names afterwards.
#[test]
fn sampled_counters_join_the_evidence() {
    let scratch = scratch_with("planted.c");
    let names = [
        ("task-clock", "cycles"),
        ("PERF_COUNT_SW_CPU_CLOCK", "PAPI_TOT_INS"),
        ("perf::task-clock", "cache-misses"),
    ];
    let events = names.map(|it| format!("{}@f1000", it.0)).join(",");
    let file = scratch.run_undisturbed(&format!(
        "rsinst gcc -O2 planted.c -lm -o app && RSINST_EVENTS=CPUTIME,{events} ./app scalar_loop
        ls $PWD/app.rsinst/*/*.profile"
    ));
    let mut bytes = std::fs::read(file.trim()).unwrap();
    for (old, new) in names {
        let [old, new] = [old, new].map(|name| format!("|double|{name}|").into_bytes());
        while let Some(at) = bytes.windows(old.len()).position(|it| it == old) {
            let end = at + bytes[at..].iter().position(|&byte| byte == 0).unwrap();
            let mut text = [&new, &bytes[at + old.len()..end]].concat();
            text.resize(end - at, 0);
            bytes[at..end].copy_from_slice(&text);
        }
    }
    let checksum = 112..120;
    bytes[checksum].fill(0);
    std::fs::write(file.trim(), bytes).unwrap();
    let report = scratch.report();
    let hottest = &list(&report, "loops")[0];
    for (key, expected) in [("instructions_per_cycle", 1.0), ("cache_misses", 1000.0)] {
        let part = hottest[key].as_f64().unwrap() / expected;
        assert!((0.5..2.0).contains(&part), "{hottest:#}");
    }
    let text = report.0["findings"][0]["text"].as_str().unwrap();
    let evidence = text
        .split_once("before")
        .unwrap()
        .1
        .replace(char::is_numeric, "");
    insta::assert_snapshot!(evidence, @" (. instructions a cycle, . cache misses in , instructions).");
}

/// The folder of Debian's reference BLAS, whichever one the system prefers.
const REFERENCE_BLAS: &str = "$(ls -d /usr/lib/*/blas)";

fn kernels(scratch: &Scratch, build: &str, kernel: &str) -> Report {
    scratch.run_undisturbed(&format!(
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
        let text = report.0["findings"][0]["text"].as_str();
        if report.0["findings"][0]["kind"] == "scalar_loop" {
            let reason = text.unwrap().split_once("scalars: ").unwrap().1;
            let remark = list(&report, "loops")
                .iter()
                .find_map(|it| it["remark"].as_str());
            assert_eq!(
                format!("{}.", remark.unwrap()),
                format!("not vectorised: {reason}")
            );
        }
        said += &first_finding(&report);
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

#[cfg(target_arch = "x86_64")]
#[test]
fn a_vector_version_of_a_function_does_not_take_one_number_at_a_time() {
    let scratch = scratch_with("waves.c");
    for (flags, is_named) in [
        ("-O2", true),
        ("-O3 -ffast-math", false),
        ("-Ofast -march=native", false),
    ] {
        scratch.run_undisturbed(&format!("rsinst gcc {flags} waves.c -lm -o app && ./app"));
        let report = scratch.report();
        let found = kinds(&report).contains(&"library_time");
        assert_eq!(found, is_named, "{flags}: {:#}", report.0["findings"]);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_library_call_in_a_loop_gets_its_own_cure_and_no_other() {
    let scratch = scratch_with("calls.c");
    let run = |step: &str, flags: &str| {
        scratch.run_undisturbed(&format!(
            "rsinst gcc -O2 {flags} -DSTEP={step} calls.c -lm -o app && ./app"
        ));
        scratch.report()
    };
    for (step, cure) in [
        ("LARGER", "-ffinite-math-only"),
        (
            "ROUNDED",
            "-march=native -fno-math-errno -fno-trapping-math",
        ),
    ] {
        let report = run(step, "");
        let mut findings = list(&report, "findings").iter();
        let found = findings.find(|it| it["kind"] == "library_time").unwrap();
        assert!(found["advice"].as_str().unwrap().contains(cure), "{found}");
        let mut loops = list(&report, "loops").iter();
        let remark = loops.find_map(|it| it["remark"].as_str().filter(|_| it["line"] == 16));
        assert_eq!(remark, Some("not vectorised: it calls a function"));
        assert!(!kinds(&run(step, cure)).contains(&"library_time"), "{step}");
    }
    assert!(!kinds(&run("DIVIDED", "")).contains(&"scalar_loop"));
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
    gcc: 34-35 in 26-36, 0.0, "not vectorised: each step needs u[j][i-1] from the one before"
    clang: 34-35 in 26-36, 0.0, "not vectorised: each step needs u[j][i-1] from the one before"
    gfortran: 29-31 in 19-33, 0.0, "not vectorised: each step needs u(i-1,j) from the one before"
    flang-new-19: 29-31 in 19-33, 0.0, "not vectorised: each step needs u(i-1,j) from the one before"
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
    insta::assert_snapshot!(view, @"
    The loop at kernels.c:36: T, N%; in vectors: none; not vectorised: vectors would need extra code, which the compiler does not add at -O2.
    Its instructions: N% floating-point arithmetic, N% loads, N% stores.
    line self text
    kernels.c:36 for (int i = 0; i < count; i++)
    kernels.c:37 x[i] = ((((y[i] * 2 + 3) * y[i] + 4) * y[i] + 5) * y[i] + 6) * y[i] + 7;
    ");
    let beside = scratch.run(r#"rsinst report --html page.html >/dev/null; grep -oE '"aside":"in vectors[^}]*' page.html | grep -c 'not add at -O2'"#);
    assert_eq!(beside, "1\n");
}

/// The first finding and its advice, without the share.
fn first_finding(report: &Report) -> String {
    let [text, advice] = ["text", "advice"].map(|key| report.0["findings"][0][key].as_str());
    let text = text.and_then(|text| text.split_once("% of thread time "));
    let (text, advice) = (text.unwrap_or_default().1, advice.unwrap_or_default());
    format!("{text}\n  {advice}\n")
}

#[test]
fn small_functions_are_blamed_only_where_another_file_keeps_them_from_being_inlined() {
    let scratch = scratch_with("caller.c");
    scratch.copy("tests/programs/advice/callee.c");
    let report = |line: &str| {
        scratch.run_undisturbed(line);
        scratch.report()
    };
    let apart = report("rsinst gcc -O2 caller.c callee.c -o app && ./app");
    insta::assert_snapshot!(first_finding(&apart), @"
    is in small functions that loops call from other files, where the compiler cannot inline them, most of all in mixed at callee.c:2.
      Try compiling and linking with -O3 -flto (Intel: -ipo), or define them where their callers see them.
    ");
    for line in [
        "./app pointer",
        "./app loop",
        "rsinst gcc -O3 -flto caller.c callee.c -o app && ./app",
        "rsinst gcc -O2 -fno-inline -include callee.c caller.c -o app && ./app",
    ] {
        assert_eq!(kinds(&report(line)), [""; 0], "{line}");
    }
}

#[test]
fn sums_in_array_statements_make_one_finding_that_its_flags_remove() {
    let scratch = scratch_with("sums.f90");
    scratch.run_undisturbed("rsinst gfortran -O3 sums.f90 -o app && ./app");
    let report = scratch.report();
    assert_eq!(kinds(&report), ["scalar_loop"]);
    insta::assert_snapshot!(first_finding(&report), @"
    is in 3 loops that run on scalars, most of all in that at sums.f90:18: it adds to a sum one number after the other.
      Build with -O3 -fassociative-math -fno-signed-zeros (GCC: also -fno-trapping-math); the last digits will change.
    ");
    let flags = "-O3 -fassociative-math -fno-signed-zeros -fno-trapping-math";
    scratch.run_undisturbed(&format!("rsinst gfortran {flags} sums.f90 -o app && ./app"));
    assert!(!kinds(&scratch.report()).contains(&"scalar_loop"));
}

/// Of the findings about slow code.
fn all_advice(report: &Report) -> String {
    let findings = list(report, "findings").iter();
    let of_code = findings.filter(|it| KINDS.contains(it["kind"].as_str().unwrap()));
    String::from_iter(of_code.map(|it| format!(" {}", it["advice"].as_str().unwrap())))
}

#[test]
fn a_sum_gets_only_a_cure_that_its_loop_can_take() {
    let scratch = scratch_with("forms.cpp");
    let said = ["shared", "element", "range", "complex"].map(|form| {
        scratch.run(&format!(
            "rsinst g++ -O2 -fopenmp -DFORM={form} forms.cpp -o app"
        ));
        scratch.run_undisturbed("./app");
        format!("{form}:{}\n", all_advice(&scratch.report()))
    });
    insta::assert_snapshot!(said.concat(), @"
    shared: Add simd to the loop's directive, and build with -O3; the sum's last digits will change.
    element: Sum into a local variable, with #pragma omp simd reduction(+:...) and -O3 -fopenmp-simd; the sum's last digits will change.
    range: Build with -O3 -fassociative-math -fno-signed-zeros (GCC: also -fno-trapping-math); the last digits will change.
    complex:
    ");
}

#[test]
fn loops_that_the_compiler_writes_are_judged_as_such() {
    let scratch = scratch_with("intrinsics.f90");
    scratch.run("rsinst gfortran -O2 intrinsics.f90 -o app");
    let said = ["rows", "norm", "section"].map(|form| {
        scratch.run_undisturbed(&format!("./app {form}"));
        format!("{form}:{}\n", all_advice(&scratch.report()))
    });
    insta::assert_snapshot!(said.concat(), @"
    rows:
    norm:
    section: Pass a section without gaps, or give the dummy argument an assumed shape.
    ");

    // Flang gives the loop of an intrinsic no line.
    scratch.run("rsinst flang-new-19 -O2 intrinsics.f90 -L/usr/lib/llvm-19/lib -o app");
    scratch.run_undisturbed("./app product");
    assert_eq!(scratch.report().0["lines"][0]["line"], 23);
}

#[test]
fn a_dynamic_schedule_with_tiny_steps_is_told_to_take_more() {
    let scratch = scratch_with("chunks.c");
    for (steps, chunk, is_named) in [(100_000, 1, true), (4_000_000, 2_000_000, false)] {
        scratch.run(&format!(
            "rsinst clang -O2 -fopenmp -DSTEPS={steps} -DCHUNK={chunk} chunks.c -o app"
        ));
        scratch.run_undisturbed("./app");
        let report = scratch.report();
        let found = kinds(&report).contains(&"tiny_tasks");
        assert_eq!(found, is_named, "{:#}", report.0["findings"]);
    }
}
