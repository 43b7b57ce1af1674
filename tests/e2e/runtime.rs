//! The runtime as a guest in the process: what it hides, what it records, and how it grows.

use std::fmt::Write;

use crate::support::{Scratch, repository};

fn built(program: &str, command: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/programs/runtime/{program}"));
    scratch.run(&format!("rsinst -strict {command} {program} -o app -lm"));
    scratch
}

/// The size of the files of the only run, which is then deleted.
fn take_size(scratch: &Scratch) -> u64 {
    let size = scratch.run("cat app.rsinst/*/*.profile | wc -c; rm -r app.rsinst");
    size.trim().parse().unwrap()
}

#[test]
fn the_program_sees_no_sign_of_the_runtime() {
    let scratch = built("guest.c", "-functions=all gcc -std=c99");
    scratch.run("gcc -std=c99 guest.c -o plain -lm");
    assert_eq!(scratch.run("./app"), scratch.run("./plain"));
    assert_eq!(scratch.report().visits("fresh"), 1);
}

#[test]
fn a_program_may_recover_from_a_stack_overflow() {
    let scratch = built("hazards.c", "-functions=all gcc -pthread");
    scratch.run("./app overflow");
    assert_eq!(
        scratch
            .report()
            .path_visits("survive_overflow > afterwards"),
        300
    );
}

#[test]
fn threads_may_race_on_the_smallest_stacks_and_outlive_main() {
    for link in ["", "-static"] {
        let scratch = built("hazards.c", &format!("-functions=all gcc -pthread {link}"));
        scratch.run("./app race");
        let report = scratch.report();
        assert_eq!(report.visits("descend"), 32 * 51);
        assert_eq!(report.0["complete"], true);
    }
}

#[test]
fn closed_standard_streams_stay_closed() {
    let scratch = built("hazards.c", "-functions=all gcc -pthread");
    scratch.run("./app streams <&- >&- 2>&-");
    assert_eq!(scratch.report().visits("descend"), 50_001);
    // The program's file has the number of standard error when there is cause for a warning.
    scratch.run("ulimit -f 400; ./app results 2>&-");
    assert_eq!(scratch.run("cat results"), "50001\n");
}

#[test]
fn a_limit_on_memory_costs_only_the_measurement() {
    let scratch = built("family.c", "-functions=all gcc");
    for megabytes in 6..20 {
        let line = format!("ulimit -v {}; ./app children", megabytes * 1024);
        assert_eq!(scratch.run(&line), "3 children\n");
    }
}

#[test]
fn a_plug_in_finds_the_measurement_whenever_it_is_loaded() {
    let scratch = built("host.c", "gcc -pthread");
    scratch.write("plug_in.c", "void serve(void) {}\n");
    scratch.run("rsinst -functions=all gcc -shared -fPIC plug_in.c -o plug_in.so");
    scratch.run("./app without-main-thread");
    let report = scratch.report();
    assert_eq!(
        (report.visits("serve"), &report.0["processes"]),
        (1, &1.into())
    );

    scratch.run("gcc -pthread host.c -o plain");
    for storage in ["direct", "node"] {
        scratch.run(&format!(
            "RSINST_STORAGE={storage} RSINST_OUT={storage} ./plain"
        ));
        assert_eq!(scratch.report_of(storage).visits("serve"), 3, "{storage}");
    }
}

#[test]
fn a_thread_counts_once_whichever_copy_of_the_runtime_sees_it_end() {
    let scratch = Scratch::new();
    scratch
        .copy("tests/programs/runtime/farewell.c")
        .copy("tests/programs/sampling/burn.h")
        .write("library.c", "void farewell(void) {}\n");
    scratch.run("rsinst -functions=all gcc -shared -fPIC library.c -o probed.so");
    scratch.run("gcc -shared -fPIC library.c -o plain.so");
    for (library, launcher, threads, seconds) in [
        ("probed", "", 10, 0.0),
        ("plain", "rsinst run", 10, 0.0005),
        ("plain", "rsinst run -e CPUTIME@50", 1500, 0.0),
    ] {
        scratch.run(&format!(
            "rsinst gcc -pthread farewell.c ./{library}.so -o app && {launcher} ./app {threads} {seconds}"
        ));
        let report = scratch.report();
        assert_eq!(report.0["locations"], threads + 1, "{library} {launcher}");
        assert_eq!(report.visits("work"), threads, "{library} {launcher}");
    }
}

#[test]
fn a_run_records_what_it_was_but_no_other_variable() {
    let scratch = built("sizes.c", "-functions=all gcc -O2 -pthread");
    scratch.run("OMP_PLACES=cores RSINST_ADAPT=off PASSWORD=sesame ./app deep 3 'two words'");
    let report = scratch.report();
    let run = &report.0["run"];
    assert_eq!(
        run["command"],
        serde_json::json!(["./app", "deep", "3", "two words"])
    );
    assert_eq!(run["hosts"][0], scratch.run("uname -n").trim());
    assert_eq!(run["settings"]["OMP_PLACES"], "cores");
    assert_eq!(run["settings"]["RSINST_ADAPT"], "off");
    assert!(run["builds"].to_string().contains("-O2"));
    let allowed = scratch.run("grep Cpus_allowed_list /proc/self/status | cut -f2");
    assert_eq!(
        report.0["process_list"][0]["threads"][0]["cpus"],
        allowed.trim()
    );
    assert!(
        !scratch
            .attempt("grep -r sesame app.rsinst")
            .status
            .success()
    );
}

#[test]
fn both_clocks_agree_with_the_programs_sleep() {
    let scratch = built("waits.c", "gcc -O2 -fopenmp");
    for clock in ["", "RSINST_CLOCK=clock_gettime"] {
        let start = std::time::Instant::now();
        scratch.run(&format!("{clock} ./app"));
        let elapsed = start.elapsed().as_secs_f64();
        let report = scratch.report();
        let slept = report.sum("nap", "time_inclusive");
        assert!((2.09..elapsed).contains(&slept), "{slept}");

        // A worker waits until the join, and not through the serial part that follows.
        let waited = report.sum("omp implicit barrier", "time_exclusive");
        let in_teams = elapsed - report.sum("serial", "time_inclusive");
        assert!((0.1..2.0 * in_teams - 0.3).contains(&waited), "{waited}");
        assert_eq!(report.path_visits("main > uneven > omp parallel > nap"), 3);
    }
}

#[test]
fn recursive_tasks_make_few_paths_and_are_not_waiting() {
    let scratch = built("waits.c", "gcc -O2 -fopenmp");
    scratch.run("./app tasks");
    let report = scratch.report();
    assert_eq!(report.path_visits("omp parallel > omp task"), 1022);
    assert_eq!(report.visits("omp taskwait"), 511);
    let paths = report.0["call_paths"].as_array().unwrap().iter();
    assert!(
        paths
            .filter(|path| path["visits"].as_u64() > Some(0))
            .count()
            < 20
    );
    assert!(report.sum("nap", "time_inclusive") >= 0.512);
    let wall_time = report.0["wall_time"].as_f64().unwrap();
    assert!(report.sum("main", "time_inclusive") <= 2.0 * wall_time);
}

#[test]
fn many_threads_and_deep_recursion_take_room_in_proportion() {
    let scratch = built("sizes.c", "-functions=all gcc -O2 -pthread");
    scratch.run("./app threads 10000");
    assert_eq!(scratch.report().visits("visit"), 10_000);
    assert!(take_size(&scratch) < 10_000 * 1024);
    scratch.run("./app deep 100000");
    assert_eq!(scratch.report().visits("descend"), 100_000);
    assert!(take_size(&scratch) < 100_000 * 200);
}

#[test]
fn recursion_that_makes_ever_new_paths_is_stopped() {
    let scratch = built("sizes.c", "-functions=all gcc -O2 -pthread");
    scratch.run("./app branching 23");
    assert_eq!(
        scratch.report().regions("odd").next().unwrap()["fidelity"],
        "stopped"
    );
    assert!(take_size(&scratch) < 32 << 20);
}

#[test]
fn a_hundred_thousand_regions_are_measured() {
    // The records are made at run time, because compiling that many functions takes minutes.
    let mut source = String::from("#include <stdio.h>\n");
    let lines = [
        "void *link_with_rsinst_enter(const char **), link_with_rsinst_exit(void *);",
        "int main(void) { for (int i = 0; i < 200000; i++) {",
        "char record[80]; const char *site = record;",
        "sprintf(record, \"@rsinst1|function|function|f|f%d||0|0|;\", i % 100000);",
        "link_with_rsinst_exit(link_with_rsinst_enter(&site)); } }",
    ];
    lines
        .iter()
        .for_each(|line| writeln!(source, "{line}").unwrap());
    let scratch = Scratch::new();
    scratch.write("many.c", source);
    scratch.run("gcc -c many.c && rsinst gcc many.o -o app && ./app");
    let report = scratch.report();
    assert_eq!(
        report.regions("f").filter(|f| f["visits"] == 2).count(),
        100_000
    );
    assert!(take_size(&scratch) < 100_000 * 250);
}

#[test]
fn the_runtimes_own_tests_pass_under_the_sanitizers() {
    let runtime = repository("runtime-c");
    for sanitizers in ["address,undefined", "thread"] {
        let scratch = Scratch::new();
        scratch.run(&format!(
            "ln -s {} runtime",
            shell_words::quote(runtime.to_str().unwrap())
        ));
        scratch.run(&format!(
            "gcc -std=c11 -O1 -g -D_GNU_SOURCE -fsanitize={sanitizers} -fno-sanitize-recover=all \
             -Iruntime/include -Iruntime/src runtime/src/core/*.c runtime/src/core/filter/*.c \
             runtime/src/core/counter/*.c runtime/src/core/node/*.c runtime/src/core/trace/[efs]*.c \
             runtime/src/adapters/omp/*.c runtime/src/adapters/user/*.c \
             runtime/tests/*.c -pthread -o app"
        ));
        for storage in ["direct", "node"] {
            // The sanitizers of GCC 12 fail under the wider address randomisation of newer kernels.
            scratch.run(&format!(
                "RSINST_STORAGE={storage} RSINST_FILTER=runtime/tests/test.filter setarch -R ./app"
            ));
            let report = scratch.report();
            assert_eq!(report.visits("leaf"), 4 * 300 + 1);
            assert_eq!(report.path_visits("step > kept"), 4 * 200);
            assert_eq!(report.visits("parity=1"), 4 * 100);
            assert_eq!(report.visits("noise"), 0);
            assert_eq!(report.0["complete"], true);
        }
    }
}

/// The core includes no adapter. An adapter includes the headers of `include`, its own, and those of
/// the few adapters that others build on.
#[test]
fn the_core_and_the_adapters_know_each_other_only_by_the_public_headers() {
    const BUILT_ON: &[&str] = &[
        "device",
        "interpose",
        "kokkos",
        "library",
        "nvtx",
        "offload",
        "omp",
        "openacc",
        "sample",
        "user",
    ];
    let root = repository("runtime-c");
    let listing = Scratch::new().run(&format!(
        "cd {} && grep -rE '^ *# *include \"' include src",
        shell_words::quote(root.to_str().unwrap())
    ));
    let includes = Vec::from_iter(listing.lines());
    assert!(includes.len() > 200);
    let is_allowed = |line: &str| {
        let (file, included) = (
            line.split(':').next().unwrap(),
            line.split('"').nth(1).unwrap(),
        );
        let is_beside = root.join(file).with_file_name(included).exists();
        let is_public = root.join("include").join(included).exists();
        match (
            Vec::from_iter(file.split('/')).as_slice(),
            Vec::from_iter(included.split('/')).as_slice(),
        ) {
            (["include", ..], _) => is_public || is_beside,
            (_, parts) if parts.contains(&"..") => false,
            (["src", "core", ..], ["core", ..] | ["fingerprint.h"]) => true,
            (["src", "adapters", own, ..], ["adapters", other, ..]) => {
                own == other || BUILT_ON.contains(other)
            }
            _ => is_public || is_beside,
        }
    };
    let wrong = Vec::from_iter(includes.into_iter().filter(|line| !is_allowed(line)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
