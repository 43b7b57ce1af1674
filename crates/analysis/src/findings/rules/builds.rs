//! Hot code whose flags hold it back.

use std::collections::BTreeMap;

use rsinst_model::Build;
use rsinst_model::code::{Code, Mix};
use rsinst_model::files::file_name;

use super::samples::{At, Group, crowding, mix, mostly_computes, report};
use crate::findings::cause::{Cause, Shortcoming};
use crate::findings::search::Search;

/// Unoptimised code keeps each variable on the stack, and this part of it moves them at least.
const ON_STACK: f64 = 0.25;
/// How the names start of the compilers that optimise only when asked.
const PLAIN_COMPILERS: &str = "gcc g++ gfortran clang flang";
/// The flags that check every subscript, besides those with a list of checks.
const CHECKS: &str = "-fbounds-check -D_GLIBCXX_DEBUG -D_GLIBCXX_DEBUG=1 -CB -Mbounds";
/// How the flags start that choose a processor.
const TARGETS: &str = "-march= -mcpu= -mavx -mfma -mprefer-vector -x -ax -tp -fast";

pub fn search(search: &mut Search) {
    let code = &search.summary.profile.code;
    let own = code.spots.iter().filter(|spot| spot.callee.is_none());
    let own = Group::of(own, |spot| spot.usage.in_user_mode());
    let mut faulty = BTreeMap::<Shortcoming, Group>::new();
    for (build, group) in own.split_by(|spot| spot.build) {
        let build = &code.builds[build];
        match slowing(build, &mix(group.spots())) {
            Some(shortcoming) => faulty.entry(shortcoming).or_default().0.extend(group.0),
            None if forbids_wide_vectors(code, build) => {
                let loops = group.split_by(|spot| spot.in_loop).into_values();
                let narrow = loops.filter(|group| is_narrow(&mix(group.spots())));
                let known = faulty.entry(Shortcoming::NarrowVectors).or_default();
                known.0.extend(narrow.flat_map(|group| group.0));
            }
            None => {}
        }
    }
    for (shortcoming, group) in faulty {
        let gain = match &shortcoming {
            Shortcoming::NoOptimisation => 0.6,
            Shortcoming::Checks(flag) if flag.starts_with("-fsanitize") => 0.5,
            _ => 0.3,
        };
        if let Some(spot) = group.hottest().filter(|_| group.has_enough_samples()) {
            let (at, cause) = (
                At::loop_or_line(code, spot),
                Cause::Unoptimised(shortcoming),
            );
            report(search, group.seconds() * crowding(code), gain, at, cause);
        }
    }
}

/// `2` for `-O2`; `None` if the flags do not say.
pub fn level(build: &Build) -> Option<&str> {
    build
        .flags
        .rsplit(' ')
        .find_map(|flag| flag.strip_prefix("-O"))
}

/// Other compilers and their wrappers may optimise unasked, so the instructions must agree.
fn is_unoptimised(build: &Build, mix: &Mix) -> bool {
    let name = file_name(&build.compiler);
    let is_plain = || {
        PLAIN_COMPILERS
            .split(' ')
            .any(|start| name.starts_with(start))
    };
    match level(build) {
        None => is_plain() || mix.stack_accesses > ON_STACK * mix.all,
        Some(level) => level == "0",
    }
}

/// What slows all of a build's code.
pub fn slowing(build: &Build, mix: &Mix) -> Option<Shortcoming> {
    if is_unoptimised(build, mix) {
        return Some(Shortcoming::NoOptimisation);
    }
    checks(&build.flags).map(Shortcoming::Checks)
}

/// The flag that turns on a sanitizer or checks of bounds, unless a later one turns them off.
fn checks(flags: &str) -> Option<String> {
    let (mut sanitizer, mut bounds) = (None, None);
    let words = Vec::from_iter(flags.split(' '));
    for (at, &flag) in words.iter().enumerate() {
        let (list, spelling) = match (flag, words.get(at + 1)) {
            ("-check", Some(list)) if !list.starts_with('-') => (*list, format!("{flag} {list}")),
            ("-check", _) => ("all", flag.into()),
            ("-nocheck" | "-fno-bounds-check", _) => ("none", flag.into()),
            _ if CHECKS.split(' ').any(|it| it == flag) => ("bounds", flag.into()),
            _ => (flag.strip_prefix("-fcheck=").unwrap_or(""), flag.into()),
        };
        for item in list.split(',') {
            match item {
                "all" | "bounds" => bounds = Some(spelling.clone()),
                "none" | "no-all" | "nobounds" | "no-bounds" => bounds = None,
                _ => {}
            }
        }
        match flag {
            "-fno-sanitize=all" => sanitizer = None,
            // This one changes no code.
            "-fsanitize=leak" => {}
            _ if flag.starts_with("-fsanitize=") => sanitizer = sanitizer.or(Some(spelling)),
            _ => {}
        }
    }
    sanitizer.or(bounds)
}

fn forbids_wide_vectors(code: &Code, build: &Build) -> bool {
    let is_basic = |flag: &str| matches!(flag, "-march=x86-64" | "-march=x86-64-v2");
    let chooses = |flag: &str| TARGETS.split(' ').any(|start| flag.starts_with(start));
    code.vector_bits > 128
        && !build
            .flags
            .split(' ')
            .any(|flag| chooses(flag) && !is_basic(flag))
}

/// Many processors divide no faster with wider vectors.
fn is_narrow(mix: &Mix) -> bool {
    mix.vector_share() > Some(0.8)
        && mix.vector_bits() == Some(128)
        && mix.divisions + mix.roots == 0.0
        && mostly_computes(mix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_found_in_lists_and_undone_by_later_flags() {
        for (flags, expected) in [
            ("-O2 -fcheck=do,bounds", Some("-fcheck=do,bounds")),
            ("-fcheck=all,no-bounds", None),
            ("-fcheck=array-temps", None),
            ("-check uninit,bounds -O2", Some("-check uninit,bounds")),
            ("-check -O2", Some("-check")),
            ("-check all -check nobounds", None),
            ("-CB", Some("-CB")),
            ("-fsanitize=address -fno-sanitize=all", None),
            (
                "-fno-sanitize=all -fsanitize=thread",
                Some("-fsanitize=thread"),
            ),
            ("-fsanitize=leak -D_GLIBCXX_DEBUG_BACKTRACE", None),
        ] {
            assert_eq!(checks(flags).as_deref(), expected, "{flags}");
        }
    }
}
