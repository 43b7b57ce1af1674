//! Inner loops that jump through memory, or that compute on one number at a time.

use rsinst_model::Build;
use rsinst_model::code::Code;
use rsinst_model::loops::{Access, Loop, LoopKind, Pattern, Remark};

use super::builds::{level, slowing};
use super::samples::{At, Group, crowding, mostly_computes, report};
use crate::findings::cause::{Cause, Obstacle};
use crate::findings::search::Search;
use crate::heaviest;
use crate::loops::{LoopTotals, totals};

/// Processors fetch ahead well enough at shorter distances, in bytes.
const FAR: u64 = 256;
/// A sum that is multiplied in vectors and added in order stays below this vector share.
const SCALAR: f64 = 0.4;
/// With a smaller part of floating-point instructions, those are not what takes the time.
const ARITHMETIC: f64 = 0.15;

/// Loops with one cause, each with its index and its own samples.
type Loops<'a> = Vec<(usize, Group<'a>)>;

pub fn search(search: &mut Search) {
    let code = &search.summary.profile.code;
    let all = Group::of(&code.spots, |spot| spot.usage.in_user_mode());
    let groups = all.split_by(|spot| spot.in_loop);
    let mut scalar: Vec<(Obstacle, Loops)> = Vec::new();
    for totals in totals(code) {
        let index = totals.index;
        let Some(whole) = groups.get(&index) else {
            continue;
        };
        let own = whole.spots().filter(|spot| !spot.is_called);
        let own = Group::of(own, |spot| spot.usage.in_user_mode());
        if !totals.sampled.is_innermost || own.seconds() <= whole.seconds() / 2.0 {
            continue;
        }
        if let Some((access, better)) = jump(&totals) {
            let cause = |index| Cause::StridedLoop {
                index,
                access: access.clone(),
                better,
            };
            report_loops(search, &vec![(index, own)], 0.55, cause);
        } else if let Some(obstacle) = obstacle(code, &totals) {
            let is_alike = |known: &Obstacle| *known == obstacle && obstacle.is_removed_by_flag();
            match scalar.iter_mut().find(|(known, _)| is_alike(known)) {
                Some((_, loops)) => loops.push((index, own)),
                None => scalar.push((obstacle, vec![(index, own)])),
            }
        }
    }
    for (obstacle, loops) in scalar {
        report_loops(search, &loops, 0.4, |index| Cause::ScalarLoop {
            index,
            obstacle,
            others: loops.len() - 1,
        });
    }
}

/// Makes one finding of the loops, at the hottest of them.
fn report_loops(search: &mut Search, loops: &Loops, gain: f64, cause: impl FnOnce(usize) -> Cause) {
    let code = &search.summary.profile.code;
    let all = Group(loops.iter().flat_map(|(_, own)| own.0.clone()).collect());
    let hottest = heaviest(loops, |(_, own)| own.seconds());
    if let Some((index, own)) = hottest.filter(|_| all.has_enough_samples())
        && let Some(spot) = own.hottest()
    {
        let (seconds, at) = (all.seconds() * crowding(code), At::loop_or_line(code, spot));
        report(search, seconds, gain, at, cause(*index));
    }
}

/// As [`wrong_order`], unless the compiler has mended it.
fn jump<'a>(totals: &LoopTotals<'a>) -> Option<(&'a Access, usize)> {
    let (source, mix) = (&totals.sampled.source, &totals.own_mix);
    // A compiler that has swapped the loops itself moves whole vectors. So does one that has only
    // vectorised the outer loop, but that says so.
    let is_as_written =
        mix.wide_accesses < 0.7 * mix.accesses() || source.remark > Some(Remark::Vectorised);
    wrong_order(source).filter(|_| is_as_written)
}

/// Why an inner loop runs on scalars, from its text, its instructions and the compiler's remark
/// together. Only a reason that the user can remove, in a loop that would gain by it.
pub fn obstacle(code: &Code, totals: &LoopTotals) -> Option<Obstacle> {
    let (source, mix) = (&totals.sampled.source, &totals.own_mix);
    let build = totals.build.map(|build| &code.builds[build]);
    // Samples may all fall just behind a square root, and so into a block without it.
    let computes = mix.arithmetic() >= ARITHMETIC * mix.all || source.remark == Some(Remark::Errno);
    let is_scalar = mix.all > 0.0 && computes && mix.vector_share() < Some(SCALAR);
    let is_slowed = build.is_some_and(|build| slowing(build, mix).is_some());
    reason(totals, build).filter(|_| totals.sampled.is_innermost && is_scalar && !is_slowed)
}

fn accesses(source: &Loop) -> impl Iterator<Item = &Access> {
    source.accesses.iter().filter(|access| !access.may_be_call)
}

/// Whether an access jumps with its step of this number.
fn jumps(access: &Access, step: usize) -> bool {
    access.steps.get(step).is_some_and(|step| {
        let elements = step
            .elements
            .as_ref()
            .and_then(|text| text.parse::<i64>().ok());
        let bytes = step
            .bytes
            .or(elements.map(|elements| elements.saturating_mul(4)));
        step.pattern == Pattern::Strided && bytes.is_none_or(|bytes| bytes.unsigned_abs() >= FAR)
    })
}

/// An access that jumps, and the step whose loop would make it contiguous and leave fewer that jump.
fn wrong_order(source: &Loop) -> Option<(&Access, usize)> {
    let is_regular = |access: &Access, step: usize| {
        let pattern = access.steps.get(step).map(|step| step.pattern);
        !matches!(pattern, Some(Pattern::Indirect | Pattern::Unknown))
    };
    let cost = |step| {
        accesses(source)
            .filter(|it| jumps(it, step) || !is_regular(it, step))
            .count()
    };
    let jumping = accesses(source).filter(|access| jumps(access, 0));
    let choices = jumping.flat_map(|access| {
        let steps = access.steps.iter().enumerate().skip(1);
        // Bounds that depend on a third index are those of a tile, which stays in the cache.
        let better = steps.filter(|(_, step)| {
            step.pattern == Pattern::Contiguous
                && source.bounded_by.iter().all(|it| *it == step.index)
        });
        better.map(move |(number, _)| (access, number))
    });
    choices
        .min_by_key(|&(_, step)| cost(step))
        .filter(|&(_, step)| cost(step) < cost(0))
}

fn reason(totals: &LoopTotals, build: Option<&Build>) -> Option<Obstacle> {
    let (source, mix) = (&totals.sampled.source, &totals.own_mix);
    if let Some(carried) = source.carried.iter().find(|carried| carried.distance == 1) {
        return Some(Obstacle::Recurrence(carried.clone()));
    }
    let is_in_order = accesses(source).all(|access| {
        let pattern = access.steps.first().map(|step| step.pattern);
        matches!(pattern, Some(Pattern::Same | Pattern::Contiguous))
    });
    // A sum that is stored along an array is a running one, which a reduction would get wrong.
    let moves = |access: &Access| {
        access
            .steps
            .first()
            .is_some_and(|it| it.pattern != Pattern::Same)
    };
    let is_running = mix.stores_sum > 0.0 && accesses(source).any(|it| it.is_written && moves(it));
    if !is_in_order || !source.carried.is_empty() || source.may_leave || is_running {
        return None;
    }
    let has = |flag| build.is_some_and(|build| build.flags.split(' ').any(|it| it == flag));
    let level = build.and_then(level);
    let is_fast = has("-ffast-math") || level == Some("fast");
    if !mix.has(mix.calls) && (mix.sums > mix.all / 2.0 || source.remark == Some(Remark::Sum)) {
        // No directive helps a loop whose end or whose terms depend on the steps before.
        let is_bound = matches!(
            source.remark,
            Some(Remark::UnknownCount | Remark::Dependence)
        );
        let sum = match source.kind {
            LoopKind::For | LoopKind::Do => Some(Obstacle::Sum),
            _ => Some(Obstacle::ArraySum).filter(|_| !has("-fassociative-math") && !is_fast),
        };
        return sum.filter(|_| source.kind.is_counted() && !is_bound);
    }
    let sets_errno = !source.kind.is_fortran() && !has("-fno-math-errno") && !is_fast;
    // A loop that stores nothing makes sums, whose additions stay in order at any level.
    let only_adds = !mix.has(mix.stores + mix.divisions + mix.roots);
    match totals.remark()? {
        Remark::Errno => Some(Obstacle::Errno),
        _ if !mostly_computes(mix) => None,
        Remark::Branch | Remark::Call if mix.roots > 0.0 && sets_errno => Some(Obstacle::Errno),
        Remark::Level | Remark::Overlap if level == Some("2") && !only_adds => {
            Some(Obstacle::Level)
        }
        Remark::Overlap if !only_adds => Some(Obstacle::Overlap),
        Remark::Call if mix.has(mix.calls) && totals.calls_own_code() => Some(Obstacle::Call),
        // That of an array statement lies inside an intrinsic.
        Remark::Branch if source.kind == LoopKind::ArrayStatement => None,
        Remark::Branch if !mix.has(mix.calls) && source.kind.is_counted() => Some(Obstacle::Branch),
        _ => None,
    }
}
