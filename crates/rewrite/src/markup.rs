//! The functions by which a program begins or ends a marked region for its callers. A probe in one
//! would end the region as soon as that function returns.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::selection::Facts;

pub const HELPER: &str = "begins or ends a marked region for its caller";

/// A longer function does work of its own.
const HELPER_STATEMENTS: u64 = 30;

/// How the names of the calls start, in lower case.
const BEGINNINGS: &str = "nvtxrangepush nvtxrangestart nvtxdomainrangepush nvtxdomainrangestart \
    nvtxstartrange cali_begin scorep_user_regionbegin scorep_user_regionenter \
    scorep_user_regionbynamebegin tau_start tau_profile_start tau_phase_start \
    tau_static_phase_start rsinst_begin rsinst_f_begin rsinst_f_enter rsinst_f_named \
    link_with_rsinst_user_begin link_with_rsinst_user_enter link_with_rsinst_user_push";
const ENDS: &str = "nvtxrangepop nvtxrangeend nvtxdomainrangepop nvtxdomainrangeend nvtxendrange \
    cali_end scorep_user_regionend scorep_user_regionbynameend tau_stop tau_profile_stop \
    tau_phase_stop tau_static_phase_stop rsinst_end rsinst_f_end link_with_rsinst_user_end \
    link_with_rsinst_user_pop";

/// Whether a call is one of a list. A region that ends with its block needs no end.
fn is_among(starts: &str, name: &str) -> bool {
    let is_start = |start: &str| {
        let own = name.get(..start.len());
        own.is_some_and(|own| own.eq_ignore_ascii_case(start))
    };
    starts.split(' ').any(is_start) && !name.ends_with("_scope")
}

/// For each function, whether it is short, and only begins regions or only ends them. The other
/// half may also be left to such a function.
pub fn helpers(functions: &[Facts]) -> Vec<bool> {
    let calls = functions.iter().flat_map(|function| &function.calls);
    let names: HashSet<&str> = calls.map(|call| &*call.name).collect();
    let [beginnings, ends] = [BEGINNINGS, ENDS].map(|starts| {
        let listed = names.iter().copied().filter(|name| is_among(starts, name));
        HashSet::from_iter(listed)
    });
    let calls = |function: &Facts, names: &HashSet<&str>| {
        let mut calls = function.calls.iter();
        !names.is_empty() && calls.any(|call| names.contains(&*call.name))
    };
    let only = |function: &Facts, half, other| {
        let is_candidate = !function.always && !function.has_openmp;
        let is_short = function.statements <= HELPER_STATEMENTS;
        is_candidate && is_short && calls(function, half) && !calls(function, other)
    };
    let [beginners, enders] = [(&beginnings, &ends), (&ends, &beginnings)].map(|(half, other)| {
        let found = functions.iter().filter(|f| only(f, half, other));
        HashSet::from_iter(found.map(|function| &*function.name))
    });
    let is_helper = |function| {
        only(function, &beginnings, &ends) && !calls(function, &enders)
            || only(function, &ends, &beginnings) && !calls(function, &beginners)
    };
    functions.iter().map(is_helper).collect()
}

/// The functions with the helpers emptied, so that a helper's loops and MPI calls earn no probe for
/// a small function that only passes a name on to it.
pub fn emptied<'a>(functions: &'a [Facts], helpers: &[bool]) -> Cow<'a, [Facts]> {
    let mut functions = Cow::Borrowed(functions);
    for index in (0..helpers.len()).filter(|&index| helpers[index]) {
        let helper = &mut functions.to_mut()[index];
        (helper.loop_depth, helper.calls) = (0, Vec::new());
    }
    functions
}
