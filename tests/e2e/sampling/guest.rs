//! The sampled program runs as it does alone.

use super::{BUILD_PLUGINS, assert_near, below, built, metric};

#[test]
fn signals_waits_and_descriptors_are_undisturbed() {
    let scratch = built(
        &["undisturbed.c"],
        "gcc -O2 -g -pthread undisturbed.c -o app",
    );
    let plain = scratch.run("./app");
    for events in ["", "-e CPUTIME@f5000 -e page-faults@1", "-e REALTIME@f2000"] {
        assert_eq!(
            scratch.run_undisturbed(&format!("rsinst run {events} ./app")),
            plain
        );
        let last = below(&scratch.report(), "main > after_closing", "time_exclusive");
        assert!(last > 0.03, "{events}: {last}");
    }
    let report = scratch.report();
    assert!(below(&report, "main > naps > usleep", "time_exclusive") >= 0.2);
    let hits = below(&report, "main", "hits");
    assert_near(
        "rate",
        hits / below(&report, "main", "time_exclusive"),
        2000.0,
        100.0,
    );
}

#[test]
fn an_instrumented_program_notices_no_sample() {
    let scratch = built(
        &["undisturbed.c", "own_stacks.c"],
        "for name in undisturbed own_stacks; do gcc -O2 -pthread $name.c -o $name
         rsinst gcc -O2 -pthread $name.c -o $name.probed
         rsinst gcc -O2 -pthread -static $name.c -o $name.static; done",
    );
    for name in ["undisturbed", "own_stacks"] {
        let plain = scratch.run(&format!("./{name}"));
        for way in [
            "./{}.probed",
            "./{}.static",
            "RSINST_EVENTS=CPUTIME@f5000,page-faults@1 ./{}.probed",
            "setarch --uname-2.6 ./{}.probed",
            "rsinst run ./{}",
        ] {
            let line = way.replace("{}", name);
            assert_eq!(scratch.run_undisturbed(&line), plain, "{line}");
            assert!(metric(&scratch.report(), "hits") > 0.0, "{line}");
        }
    }
}

#[test]
fn a_handler_that_a_librarys_constructor_has_set_gets_its_stack() {
    let scratch = built(
        &["early_handler.c"],
        "gcc -shared -fPIC early_handler.c -o libearly.so
         gcc -DPROGRAM early_handler.c ./libearly.so -o plain
         rsinst gcc -DPROGRAM early_handler.c ./libearly.so -o app",
    );
    for way in ["./plain", "./app", "rsinst run ./plain", "rsinst run ./app"] {
        assert_eq!(
            scratch.run(&format!("{way} && {way} alternate")),
            "set 1, on the stack 0, changed 0\nset 1, on the stack 1, changed 0\n",
            "{way}"
        );
    }
}

#[test]
fn a_sample_inside_malloc_needs_no_room_for_a_plug_ins_key() {
    let scratch = built(
        &["many_keys.c"],
        "echo 'void serve(void) {}' | rsinst -functions=all gcc -shared -fPIC -x c - -o plug_in.so
         gcc -pthread many_keys.c -o app",
    );
    scratch.run("rsinst run -e CPUTIME@500 ./app");
    assert_eq!(scratch.report().0["locations"], 21);

    // The runtime's own keys then lie on both sides of the 64th.
    scratch.run(
        "echo '__attribute__((constructor)) void f(void) { for (int i = 0, key; i < 62; i++) pthread_key_create(&key, 0); }' |
             gcc -w -include pthread.h -shared -fPIC -x c - -o keys.so
         gcc -pthread many_keys.c -Wl,--no-as-needed ./keys.so -o app && rsinst run -e CPUTIME@500 ./app",
    );
    assert_eq!(scratch.report().0["locations"], 21);
}

#[test]
fn destructors_may_free_a_signal_stack_fork_and_unload() {
    let scratch = built(
        &["last_acts.c"],
        "gcc -shared -fPIC -DLIBRARY last_acts.c -o library.so
         echo 'void serve(void) {}' | rsinst -functions=all gcc -shared -fPIC -x c - -o plug_in.so
         gcc -pthread last_acts.c ./library.so -o plain
         rsinst gcc -pthread last_acts.c ./library.so -o app",
    );
    for way in ["./plain", "./app", "rsinst run ./plain"] {
        for act in ["stack", "stack-in-main", "thread-stack", "fork", "unload"] {
            let output = scratch.run(&format!("ACT={act} {way}"));
            assert_eq!(output, "done\n", "{act} {way}");
        }
    }
}

#[test]
fn a_library_with_probes_does_not_disturb_the_destructors_of_keys() {
    let scratch = built(
        &["first_key.c"],
        "echo 'void serve(void) {}' | rsinst -functions=all gcc -shared -fPIC -x c - -o library.so
         gcc -O2 -pthread first_key.c -Wl,--no-as-needed ./library.so -o plain
         rsinst gcc -O2 -pthread first_key.c -Wl,--no-as-needed ./library.so -o app",
    );
    scratch.run("./app && rsinst run ./plain");
}

/// `RSINST_STRESS_ROUNDS=100` makes it the whole test.
fn stress_rounds() -> u32 {
    std::env::var("RSINST_STRESS_ROUNDS").map_or(4, |text| text.parse().unwrap())
}

#[test]
fn plug_ins_with_probes_may_come_and_go_under_samples() {
    let plugins = BUILD_PLUGINS.replace("gcc", "rsinst gcc");
    let build = format!(
        "g++ -O2 -pthread stress.cpp -o host -ldl; rsinst g++ -O2 -pthread stress.cpp -o app -ldl; {plugins}"
    );
    let scratch = built(&["stress.cpp", "plugin.c"], &build);
    for round in 0..stress_rounds() {
        for name in ["host", "app"] {
            let line = format!("rm -rf *.rsinst; RSINST_EVENTS=CPUTIME@f5000 ./{name} 0.05");
            assert_eq!(scratch.run(&line), "done\n", "{name}, round {round}");
        }
        assert!(metric(&scratch.report(), "hits") > 500.0);
    }
}

#[test]
fn throwing_forking_loading_and_allocating_survive_five_kilohertz() {
    let build = format!("g++ -O2 -pthread stress.cpp -o app -ldl; {BUILD_PLUGINS}");
    let scratch = built(&["stress.cpp", "plugin.c"], &build);
    for round in 0..stress_rounds() {
        let output =
            scratch.run_undisturbed("rm -rf app.rsinst; rsinst run -e CPUTIME@f5000 ./app 0.1");
        assert_eq!(output, "done\n", "round {round}");
        let report = scratch.report();
        let hits = metric(&report, "hits");
        // Periods pass without a signal while a thread is in the kernel.
        let least = 3000.0;
        let rate = hits / metric(&report, "time");
        assert!(
            rate > least && hits > least / 2.5,
            "{hits} samples at {rate} a second"
        );
        assert!(metric(&report, "samples_incomplete") < 0.01 * hits);
    }
}
