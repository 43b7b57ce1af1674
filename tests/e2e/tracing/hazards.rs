//! Programs and links that could garble a trace, lose it or let it grow without bound.

use rsinst_model::trace::EventKind;

use super::{Traced, open};
use crate::support::Scratch;

fn run(adaptation: &str, hazard: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/tracing/hazards.c");
    scratch.run(&format!(
        "rsinst -otf -functions=all gcc -fopenmp hazards.c -o app && RSINST_ADAPT={adaptation} ./app {hazard}"
    ));
    scratch
}

/// The first thread's entries and exits, as `+name` and `-name`.
fn steps(scratch: &Scratch) -> Vec<String> {
    let traced = Traced::read(scratch, "app.rsinst");
    assert_eq!(traced.damage, []);
    let name = |path| &traced.profile.region_at(path).short_name;
    let steps = traced.events[0]
        .iter()
        .filter_map(|event| match event.kind {
            EventKind::Enter(path) => Some(format!("+{}", name(path))),
            EventKind::Leave(path) => Some(format!("-{}", name(path))),
            _ => None,
        });
    steps.collect()
}

#[test]
fn a_child_without_fork_handlers_leaves_its_parents_trace_alone() {
    let mut expected = vec!["+main", "+stray_child", "+second", "-second"];
    expected.extend(["+first", "-first"].repeat(100));
    expected.extend(["-stray_child", "+last", "-last", "-main"]);
    assert_eq!(steps(&run("off", "stray")), expected);
}

#[test]
fn jumps_out_of_a_signal_handler_do_not_garble_a_trace() {
    let steps = steps(&run("off", "jumps"));
    let ending = &steps[steps.len() - 4..];
    assert_eq!(ending, ["-time_outs", "+last", "-last", "-main"]);
}

#[test]
fn a_suspended_visit_ends_in_its_place_though_its_region_has_become_hot() {
    let steps = steps(&run("count", "tasks"));
    let after = steps.iter().position(|step| step == "+first").unwrap();
    assert_eq!(steps[after - 1], "-visit");
}

#[test]
fn the_buffers_of_ended_threads_take_bounded_room() {
    let scratch = run("off", "threads");
    let megabytes = scratch.run("du -sm --apparent-size --exclude='*.trace' app.rsinst | cut -f1");
    assert!(megabytes.trim().parse::<u32>().unwrap() < 90, "{megabytes}");
}

#[test]
fn a_program_linked_to_trace_does_so_with_a_library_that_was_not() {
    let scratch = Scratch::new();
    let library = "volatile int sink; void work(void) { sink++; }
        __attribute__((constructor)) static void early(void) { work(); }";
    scratch.write("library.c", library);
    scratch.write("app.c", "void work(void); int main(void) { work(); }");
    scratch.run(
        "rsinst -functions=all gcc -shared -fPIC library.c -o library.so &&
         rsinst -functions=all -otf gcc app.c ./library.so -o app && ./app",
    );
    assert_eq!(steps(&scratch), ["+main", "+work", "-work", "-main"]);
    scratch.run("RSINST_TRACE=0 ./app");
    assert!(open(&scratch, "app.rsinst").1.is_none());
}

#[test]
fn a_function_that_gives_a_fortran_lock_is_not_called_again() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/tracing/lock_function.f90");
    let calls = scratch.run("rsinst -strict gfortran -fopenmp lock_function.f90 && ./a.out");
    assert_eq!(calls, "2\n");
}
