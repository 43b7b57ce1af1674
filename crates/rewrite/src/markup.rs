//! The functions by which a program begins or ends a marked region for its callers. A probe in one
//! would end the region as soon as that function returns.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::facts::Facts;

pub const HELPER: &str = "begins or ends a marked region for its caller";

/// A longer function does work of its own.
const HELPER_STATEMENTS: u64 = 30;

/// The calls, in lower case. A region that ends with its block needs no end, and is not among them.
const BEGINNINGS: &str = "nvtxrangepush nvtxrangepusha nvtxrangepushw nvtxrangepushex \
    nvtxrangestart nvtxrangestarta nvtxrangestartw nvtxrangestartex nvtxstartrange \
    nvtxdomainrangepush nvtxdomainrangepushex nvtxdomainrangestart nvtxdomainrangestartex \
    cali_begin cali_begin_region cali_begin_phase cali_begin_comm_region cali_begin_string \
    cali_begin_double cali_begin_int \
    scorep_user_regionbegin scorep_user_regionenter scorep_user_regionbynamebegin \
    tau_start tau_pure_start tau_profile_start tau_phase_start tau_static_phase_start \
    tau_static_timer_start tau_dynamic_phase_start tau_dynamic_timer_start \
    rsinst_begin rsinst_begin_phase rsinst_f_begin rsinst_f_enter rsinst_f_named \
    link_with_rsinst_user_begin link_with_rsinst_user_begin_named link_with_rsinst_user_enter \
    link_with_rsinst_user_push";
const ENDS: &str = "nvtxrangepop nvtxrangeend nvtxdomainrangepop nvtxdomainrangeend nvtxendrange \
    cali_end cali_end_region cali_end_phase cali_end_comm_region \
    scorep_user_regionend scorep_user_regionbynameend \
    tau_stop tau_pure_stop tau_profile_stop tau_phase_stop tau_static_phase_stop \
    tau_static_timer_stop tau_dynamic_phase_stop tau_dynamic_timer_stop \
    rsinst_end rsinst_f_end link_with_rsinst_user_end link_with_rsinst_user_end_named \
    link_with_rsinst_user_pop";

/// Whether a call is one of a list. C calls a subroutine of Fortran's with underscores at the end.
fn is_among(list: &str, name: &str) -> bool {
    let name = name.trim_end_matches('_');
    list.split(' ')
        .any(|known| known.eq_ignore_ascii_case(name))
}

/// For each function, whether it is short, and only begins regions or only ends them. The other
/// half may also be left to such a function.
pub fn helpers(functions: &[Facts]) -> Vec<bool> {
    let calls = functions.iter().flat_map(|function| &function.calls);
    let names: HashSet<&str> = calls.map(|call| &*call.name).collect();
    let [beginnings, ends] = [BEGINNINGS, ENDS].map(|list| {
        let listed = names.iter().copied().filter(|name| is_among(list, name));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_mark_up() {
        for name in ["Tau_start", "tau_start_", "nvtxRangePushA"] {
            assert!(is_among(BEGINNINGS, name), "{name}");
        }
        for name in ["tau_start_value", "link_with_rsinst_user_begin_scope"] {
            assert!(!is_among(BEGINNINGS, name), "{name}");
        }
        assert!(is_among(ENDS, "cali_end_region") && !is_among(ENDS, "tau_stopping"));
    }
}
