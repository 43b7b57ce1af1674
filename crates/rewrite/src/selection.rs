//! `-functions=auto`: which functions of a file are worth a probe, whatever the language.
//!
//! The runtime stops regions that prove hot and short, so a needless probe costs a test, a stack
//! frame and some inlining. Without a probe, samples give a function's time, but not its visits.

use std::collections::{HashMap, HashSet};

use crate::facts::{Call, Facts};
use crate::markup;

/// A loop whose constant trip count is at most this is as good as straight code.
pub const SMALL_TRIP_COUNT: u64 = 32;
/// Code that executes this many statements is long enough to matter without any loop.
const LONG_WORK: u64 = 150;
/// A function that calls this many different functions is a driver.
const DRIVER_CALLEES: usize = 8;
/// A compiler inlines a function of up to this many statements, loop and all.
const INLINED_STATEMENTS: u64 = 6;

/// Routines that make a caller without loops worth a probe, since they have none of their own.
const SLOW_CALLS: &str = "sleep usleep nanosleep clock_nanosleep sleep_for sleep_until poll ppoll \
    pselect epoll_wait system execute_command_line waitpid pclose sem_wait pthread_cond_wait \
    pthread_cond_timedwait fread fwrite fsync fdatasync pread pwrite \
    pthread_join pthread_barrier_wait qsort sort stable_sort nth_element accumulate inner_product \
    transform transform_reduce for_each dgemm dgemm_ dgesv dgesv_ dsyev dsyev_ zgemm zgemm_";
/// The prefixes of whole libraries of such routines.
const SLOW_LIBRARIES: &str =
    "cblas_ LAPACKE_ fftw H5D H5F nc_put nc_get cuda __cudaPushCall cublas shmem_";

pub const RECURSIVE: &str = "recursive, and a probe would need more stack";

/// Whether a name is that of an MPI routine.
fn is_mpi(name: &str) -> bool {
    let name = name.strip_prefix(['P', 'p']).unwrap_or(name);
    name.get(..4)
        .is_some_and(|start| start.eq_ignore_ascii_case("mpi_"))
}

/// Whether a name is that of a library routine that waits, or loops over its arguments.
fn is_slow_library_call(name: &str) -> bool {
    SLOW_CALLS.split(' ').any(|slow| name == slow)
        || SLOW_LIBRARIES
            .split(' ')
            .any(|prefix| name.starts_with(prefix))
}

/// Whether a call sets a parameter, which would go to the caller of a function without a probe.
fn sets_parameter(name: &str) -> bool {
    let starts =
        "rsinst_parameter link_with_rsinst_user_parameter SCOREP_User_Parameter tau_profile_param";
    starts.split(' ').any(|start| name.starts_with(start))
}

/// For each name, the functions that call it.
type Callers<'a> = HashMap<&'a str, Vec<usize>>;

/// For each function, whether it passes the test or leads to one that does.
fn leading_to(
    functions: &[Facts],
    mut callers: Callers,
    test: impl Fn(&Facts) -> bool,
) -> Vec<bool> {
    let mut marked: Vec<bool> = functions.iter().map(test).collect();
    let mut pending: Vec<usize> = (0..functions.len()).filter(|&f| marked[f]).collect();
    while let Some(callee) = pending.pop() {
        for caller in callers.remove(&*functions[callee].name).unwrap_or_default() {
            if !std::mem::replace(&mut marked[caller], true) {
                pending.push(caller);
            }
        }
    }
    marked
}

/// The names that the main program, or another function that is always probed, leads to.
fn trunk(functions: &[Facts]) -> HashSet<&str> {
    let mut calls: HashMap<&str, Vec<&Call>> = HashMap::new();
    for function in functions {
        calls
            .entry(&function.name)
            .or_default()
            .extend(&function.calls);
    }
    let roots = functions.iter().filter(|function| function.always);
    let mut pending: Vec<&str> = roots.map(|function| &*function.name).collect();
    let mut reached = HashSet::new();
    while let Some(name) = pending.pop() {
        reached.insert(name);
        let callees = calls.remove(name).unwrap_or_default();
        pending.extend(callees.iter().map(|call| &*call.name));
    }
    reached
}

/// For each function of one file, the reason to leave it out, or `None` if it is worth a probe.
pub fn select(functions: &[Facts]) -> Vec<Option<&'static str>> {
    let markup_helpers = markup::helpers(functions);
    let functions = &*markup::emptied(functions, &markup_helpers);
    let mut callers = Callers::new();
    let mut deepest_call: HashMap<&str, u32> = HashMap::new();
    for (index, function) in functions.iter().enumerate() {
        for call in &function.calls {
            callers.entry(&call.name).or_default().push(index);
            let depth = deepest_call.entry(&call.name).or_default();
            *depth = call.loop_depth.max(*depth);
        }
    }
    let is_inlined_helper = |function: &Facts| {
        function.is_local
            && function.loop_depth == 1
            && function.statements <= INLINED_STATEMENTS
            && deepest_call
                .get(&*function.name)
                .is_some_and(|&depth| depth >= 2)
    };
    let has_loop = |function: &Facts| function.loop_depth > 0 && !is_inlined_helper(function);
    let is_parallel = |function: &Facts| {
        let mut names = function.calls.iter().map(|call| &call.name);
        function.is_parallel || names.any(|name| is_mpi(name) || sets_parameter(name))
    };
    let leads_to_parallel = leading_to(functions, callers.clone(), is_parallel);
    let leads_to_loop = leading_to(functions, callers, has_loop);

    // Most functions of a library lead to some loop, on a path that is rarely taken. One without
    // loops of its own adds to the call tree only near its top, or where it divides the work.
    let trunk = trunk(functions);
    let looping: HashSet<&str> = functions
        .iter()
        .filter(|f| has_loop(f))
        .map(|f| &*f.name)
        .collect();
    let gives_structure = |function: &Facts| {
        let names = function.calls.iter().map(|call| &*call.name);
        let steps: HashSet<&str> = names.filter(|name| looping.contains(name)).collect();
        trunk.contains(&*function.name) || steps.len() >= 2
    };

    let verdict = |(index, function): (usize, &Facts)| {
        if markup_helpers[index] {
            return Some(markup::HELPER);
        }
        let kept = leads_to_parallel[index]
            || has_loop(function)
            || leads_to_loop[index] && gives_structure(function);
        let calls_library = || {
            function
                .calls
                .iter()
                .any(|call| is_slow_library_call(&call.name))
        };
        if kept
            || function.always
            || calls_library()
            || function.work >= LONG_WORK
            || is_driver(function)
        {
            // The probes of directives and parameters take their room in the frame anyway.
            let has_other_probes =
                function.has_openmp || function.calls.iter().any(|call| sets_parameter(&call.name));
            (function.is_recursive && !has_other_probes).then_some(RECURSIVE)
        } else if function.loop_depth > 0 {
            Some("small helper of a hot loop")
        } else {
            Some("too small")
        }
    };
    functions.iter().enumerate().map(verdict).collect()
}

fn is_driver(function: &Facts) -> bool {
    let mut names: Vec<_> = function.calls.iter().map(|call| &call.name).collect();
    names.sort_unstable();
    names.dedup();
    names.len() >= DRIVER_CALLEES
}
