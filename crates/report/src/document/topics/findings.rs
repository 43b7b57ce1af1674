//! The findings, each as a sentence.

use std::borrow::Cow;

use rsinst_analysis::findings::{self, Busiest, Calls, Cause, DeviceLoss, Evidence, Place, Trend};
use rsinst_analysis::units::{bytes, count, counted, seconds};
use rsinst_analysis::{call_sites, source_of};
use rsinst_model::{
    Bound, Fidelity, Kind, OFF_THE_PROCESSOR, PathId, Profile, Region, Role, StandardMetric,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::advice::advice;
use super::causes;
use super::intervals;
use crate::document::context::{Context, PathRef, RegionRef};
use crate::words;

/// A location with this share of a delay's cost is its only culprit worth naming.
const NEARLY_ALL: f64 = 0.9;
/// So many calls of a culprit's path are named.
const INNER_CALLS: usize = 4;
const MOVING_IMBALANCE: &str =
    "the slowest thread changes from visit to visit, or threads share processors";

/// A place at which time could be won.
#[derive(Serialize, JsonSchema)]
pub struct Finding<'a> {
    /// Such as `rank_imbalance`.
    kind: &'static str,
    pub text: String,
    /// What to try, in a sentence.
    pub advice: String,
    /// The thread time that could be won, at most.
    time: f64,
    /// The same as a share of all thread time.
    share: f64,
    pub file: Cow<'a, str>,
    pub line: u32,
    /// The region that holds that line.
    region: RegionRef,
    /// The call path and the metric that show it best.
    pub call_path: PathRef,
    pub metric: &'static str,
}

impl<'a> Finding<'a> {
    pub fn all(context: &Context<'a>) -> Vec<Self> {
        let profile = context.profile;
        let found = findings::find(context.summary, &context.places, context.spreads());
        Vec::from_iter(found.iter().map(|finding| {
            let Place { path, site } = finding.place;
            let (file, line) = location(profile, finding.place);
            let rest = predicate(profile, finding);
            let (share, file, line) = match &finding.evidence {
                Evidence::Slow(it) if it.line > 0 => (it.share, it.file.clone().into(), it.line),
                Evidence::Slow(it) => (it.share, Cow::from(file), line),
                Evidence::Device(DeviceLoss::Idle {
                    line: Some((file, line)),
                    ..
                }) => (finding.share, file.clone().into(), *line),
                _ => (finding.share, Cow::from(file), line),
            };
            Self {
                kind: finding.evidence.kind(),
                text: match finding.evidence {
                    Evidence::Trend(Trend::MemoryGrowth { .. }) => format!("{rest}."),
                    _ => format!("{:.0}% of thread time {rest}.", share * 100.0),
                },
                advice: advice(profile, finding),
                time: finding.seconds,
                share: finding.share,
                file,
                line,
                region: context.region(profile.tree[site].region),
                call_path: context.path(path),
                metric: finding.evidence.metric().name(),
            }
        }))
    }
}

/// What continues "38% of thread time".
fn predicate(profile: &Profile, finding: &findings::Finding) -> String {
    let mut place = place(profile, finding.place);
    let blames_own_time = match &finding.evidence {
        Evidence::Delay { .. } | Evidence::SlowRank { .. } | Evidence::SerialCode { .. } => true,
        Evidence::Slow(slowness) => matches!(slowness.cause, Cause::Blocked(None)),
        _ => false,
    };
    if blames_own_time && profile.bounds.get(&finding.place.path) == Some(&Bound::Upper) {
        place += " or what it calls";
    }
    let role = profile.region_at(finding.place.path).role;
    let at = if role == Role::Barrier {
        "at"
    } else {
        "at the end of"
    };
    let several = |number: usize, noun| counted(number as u64, noun);
    let calls_in = |what: &str, calls: Calls, is_rest: bool| {
        let besides = if is_rest { " (imbalance aside)" } else { "" };
        format!(
            "goes into {what}{besides}, most of all in {place}: {}",
            each(calls, "call")
        )
    };
    match finding.evidence {
        Evidence::Delay {
            culprit: (location, share),
            longest_wait,
        } => {
            let who = match words::location_name(profile, location) {
                name if share >= NEARLY_ALL => format!("on {name}"),
                name => format!("most of all on {name} ({:.0}%)", share * 100.0),
            };
            let others = longest_wait.map_or(String::new(), |(call, state)| {
                let state = StandardMetric::named(&profile.metrics[state.index()].name);
                let (call, state) = (self::place(profile, call), state.map_or("", |s| s.title()));
                format!("; others wait for it longest in {call} ({state})")
            });
            let callers = callers(profile, finding.place.path);
            format!("is lost waiting in MPI because of {place}{callers}, {who}{others}")
        }
        Evidence::SlowRank {
            rank,
            factor,
            call,
            callee,
            sharers,
        } => {
            let callee = callee.map_or(String::new(), |path| {
                let callee = self::place(profile, Place { path, site: path });
                format!(", most of the excess in {callee}")
            });
            let does = match &*profile.region_at(finding.place.path).name {
                OFF_THE_PROCESSOR => format!("is blocked for {factor:.1} times the mean"),
                _ => format!("works {factor:.1} times the mean in {place}{callee}"),
            };
            let line = call_sites::hottest_line(profile, call).map(|(site, _)| site.source());
            let call = placed(
                &profile.region_at(call).short_name,
                &line.unwrap_or_default(),
            );
            match sharers {
                Some((some, all)) => format!(
                    "is lost waiting for other ranks, most of all in {call}; only {some} of {all} \
                     ranks work in {place}, all for about as long"
                ),
                None => format!(
                    "is lost waiting for slower ranks, most of all in {call}; rank {rank} {does}"
                ),
            }
        }
        Evidence::UnevenWork(busiest) => {
            format!("is spent waiting {at} {place}; {}", works(busiest))
        }
        Evidence::MovingImbalance => format!(
            "is spent waiting {at} {place}, more than the threads' totals of work explain: \
             {MOVING_IMBALANCE}"
        ),
        Evidence::ManyBarriers { barriers, busiest } => format!(
            "is spent waiting at {}, most of all {at} {place}, where {}",
            several(barriers, "barrier"),
            busiest.map_or(
                format!("the threads' totals are even: {MOVING_IMBALANCE}"),
                works
            ),
        ),
        Evidence::UnevenConstructs {
            constructs,
            busiest,
        } => format!(
            "is spent waiting for uneven work in {}, most of all in {place}, where {}",
            several(constructs, "construct"),
            works(busiest),
        ),
        Evidence::SerialCode { idle } => format!(
            "is lost by threads that idle outside parallel regions; {:.0}% of that ({}) passes \
             while one thread runs {place}",
            idle / finding.seconds * 100.0,
            seconds(idle),
        ),
        Evidence::SingleBlock => format!("is spent waiting while one thread runs {place}"),
        Evidence::SmallTeam { takers, threads } => format!(
            "is lost by threads that take no part in {place}, which runs on {takers} of {}",
            several(threads, "thread"),
        ),
        Evidence::Contention {
            among,
            calls,
            ref holder,
        } => {
            let start = among.map_or("is spent".into(), |places| {
                let places = several(places, "place");
                format!("goes into locks and critical sections in {places}, most of all")
            });
            let verb = match role {
                Role::Critical | Role::Ordered => "waiting to enter",
                Role::Atomic => "contending for",
                _ => "waiting in",
            };
            let holder = holder.as_ref().map_or(String::new(), |holder| {
                let name = placed(
                    &profile.region_at(holder.function).short_name,
                    &holder.source,
                );
                format!(
                    "; the holder most to blame is {name}, for {}",
                    seconds(holder.seconds)
                )
            });
            match profile.region_at(finding.place.path).fidelity {
                Fidelity::Stopped => format!("{start} {verb} {place}"),
                _ => format!("{start} {verb} {place}: {}{holder}", each(calls, "visit")),
            }
        }
        Evidence::TinyRegions {
            regions,
            visits,
            work,
        } => format!(
            "goes into starting and joining threads for {}: {} visits with only {} of work each",
            match regions {
                1 => place,
                _ => format!(
                    "{} (the costliest is {place})",
                    several(regions, "tiny region")
                ),
            },
            count(visits),
            seconds(work),
        ),
        Evidence::TinyStretches { visits, work } => format!(
            "goes into synchronising threads {at} {place}, which has only {} of work in each of \
             its {} visits",
            seconds(work),
            count(visits),
        ),
        Evidence::TinyChunks => format!("goes into handing out the steps of {place}"),
        Evidence::TinyTasks(tasks) => format!(
            "goes into managing tiny tasks: {place} runs {} times for only {} each",
            count(tasks.count),
            seconds(tasks.seconds),
        ),
        Evidence::TinyMessages {
            messages,
            bytes: size,
        } => format!(
            "goes into many tiny messages: {} of {} on average, most of them sent by {place}",
            count(messages),
            bytes(size),
        ),
        Evidence::PointToPoint(calls, rest) => {
            let what = match profile.region_at(finding.place.path).completes_requests() {
                true => "messages and non-blocking operations",
                false => "point-to-point communication",
            };
            calls_in(what, calls, rest)
        }
        Evidence::Collectives(calls, rest) => calls_in("collective operations", calls, rest),
        Evidence::InputOutput(calls) => calls_in("file I/O", calls, false),
        Evidence::Slow(ref slowness) => causes::predicate(profile, slowness, &place),
        Evidence::Trend(trend) => intervals::describe(profile, trend, &place),
        Evidence::Device(DeviceLoss::Idle { share, ref line }) => {
            let region = profile.region_at(finding.place.path);
            let does = match line.clone() {
                _ if region.name == OFF_THE_PROCESSOR => "is blocked".into(),
                Some((file, line)) => {
                    let source = source_of(&Region {
                        file,
                        line,
                        ..region.clone()
                    });
                    format!("runs {}", placed(noun(region), &source))
                }
                None => format!("runs {place}"),
            };
            format!(
                "passes while the device has nothing to do; for {:.0}% of that, the host {does}",
                share * 100.0,
            )
        }
        Evidence::Device(DeviceLoss::Transfers {
            bytes: size,
            copies,
            is_estimate,
        }) => format!(
            "{} into copying {} from the device and back again, most of all in {place}: {} of {} each",
            if is_estimate {
                "is estimated to go"
            } else {
                "goes"
            },
            bytes(size),
            counted(copies.count, "transfer"),
            bytes(copies.bytes),
        ),
    }
}

/// `20 calls of 1.00 ms and 8 B each`.
fn each(calls: Calls, noun: &str) -> String {
    let (number, time) = (counted(calls.count, noun), seconds(calls.seconds));
    match calls.bytes {
        0.0 => format!("{number} of {time} each"),
        size => format!("{number} of {time} and {} each", bytes(size)),
    }
}

/// `thread 0 works 2.9 times the mean`.
fn works(Busiest { thread, factor }: Busiest) -> String {
    let who = thread.map_or("the busiest thread of a process".into(), |n| {
        format!("thread {n}")
    });
    format!("{who} works {factor:.1} times the mean")
}

/// The file and line to name: the call of a library, or else where the site starts. A script has
/// much outside its functions, so there it is the site's hottest line.
fn location(profile: &Profile, Place { path, site }: Place) -> (&str, u32) {
    let (id, region) = (profile.tree[site].region, profile.region_at(site));
    if profile.region_at(path).kind == Kind::Mpi
        && let Some((call, _)) = call_sites::hottest_line(profile, path)
    {
        return (call.file, call.line);
    }
    let call = profile.calls.get(&path).filter(|call| call.caller == site);
    let is_script = region.file.ends_with(".py") || region.name == "<module>";
    let hottest = || profile.lines.iter().find(|line| line.region == id);
    match (call, is_script.then(hottest).flatten()) {
        (Some(call), _) => (&call.file, call.line),
        (None, Some(hot)) => (&hot.file, hot.line),
        (None, None) => (&region.file, region.line),
    }
}

/// `relax at heat.c:31`, `the loop at heat.c:40`, or `MPI_Send, called from halo at heat.c:9`.
fn place(profile: &Profile, Place { path, site }: Place) -> String {
    let (file, line) = location(profile, Place { path, site });
    let file = file.into();
    let region = Region {
        file,
        line,
        ..profile.region_at(site).clone()
    };
    let named = placed(noun(&region), &source_of(&region));
    match site == path {
        true => named,
        false => format!(
            "{}, called from {named}",
            profile.region_at(path).short_name
        ),
    }
}

fn placed(name: &str, source: &str) -> String {
    match source {
        "" => name.into(),
        _ => format!("{name} at {source}"),
    }
}

/// What a sentence calls a region.
fn noun(region: &Region) -> &str {
    match region.role {
        _ if region.kind != Kind::Omp => &region.short_name,
        Role::Parallel => "the parallel region",
        Role::Loop | Role::Taskloop | Role::TaskloopSblock => "the loop",
        Role::Sections => "the sections",
        Role::Section => "the section",
        Role::Single | Role::SingleSblock => "the single block",
        Role::Master => "the master block",
        Role::Workshare => "the workshare block",
        Role::Barrier => "the barrier",
        Role::ImplicitBarrier => "the construct",
        Role::Critical | Role::CriticalSblock => "the critical section",
        Role::Ordered | Role::OrderedSblock => "the ordered block",
        Role::Atomic => "the atomic update",
        Role::Task => "the task",
        _ => &region.short_name,
    }
}

/// ` (main > solve > relax)`, or nothing for a path at the top.
fn callers(profile: &Profile, path: PathId) -> String {
    let names = profile
        .tree
        .ancestry(path)
        .map(|call| &*profile.region_at(call).short_name);
    let mut names: Vec<_> = names.take(INNER_CALLS + 1).collect();
    if let Some(outermost) = names.get_mut(INNER_CALLS) {
        *outermost = "...";
    }
    names.reverse();
    match names.len() {
        1 => String::new(),
        _ => format!(" ({})", names.join(" > ")),
    }
}
