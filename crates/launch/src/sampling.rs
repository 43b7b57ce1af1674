//! The events that are sampled or counted: their spelling, and whether this machine offers them.

use std::ffi::OsStr;
use std::os::fd::{FromRawFd, OwnedFd};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use rsinst_model::Setting;

use crate::row::{Plan, Request, Row, row};

/// The runtime reads the same table.
const PERF_EVENTS: &str = include_str!("../../../runtime-c/src/core/counter/events.def");

const TIMERS: &[(&[&str], &str)] = &[
    (
        &["CPUTIME"],
        "A thread's processor time; the period is in microseconds",
    ),
    (
        &["REALTIME", "WALLCLOCK"],
        "Real time, waiting included; the period is in microseconds",
    ),
];

// The limits of runtime-c/src/adapters/sample/event_list.c.
const MOST_EVENTS: usize = 8;
const HIGHEST_RATE: u64 = 20_000;
const SHORTEST_HARDWARE_PERIOD: u64 = 1000;
const MOST_DIGITS: usize = 15;

const SOFTWARE: u32 = 1;
const RAW: u32 = 4;

pub const FLAGS: &[Row] = &[
    row(
        &["-c", "--count"],
        "The period, or fRATE, of perf events that name none [default: f300]",
    )
    .value("HOWOFTEN")
    .sets(&[(Setting::Period.name(), "{}")])
    .check(|_, value| {
        HowOften::parse(&value.to_string_lossy())
            .map(drop)
            .context("-c")
    }),
    row(
        &["-ds", "--delay-sampling"],
        "Sample only after hpctoolkit_sampling_start()",
    )
    .sets(&[(Setting::DelaySampling.name(), "1")]),
    row(
        &["--omp-serial-only"],
        "Take no samples in OpenMP's parallel regions",
    )
    .sets(&[(Setting::SerialOnly.name(), "1")]),
    row(
        &["-a", "--attribution"],
        "`flat`: functions without their callers; `python`: Python's functions and lines, the \
         default for Python; `native`: its interpreter's",
    )
    .value("METHOD")
    .prepare(attribute),
    row(&["-nu", "--no-unwind"], "The same as -a flat").sets(&[(Setting::Stacks.name(), "flat")]),
    row(
        &["--counters"],
        "Read these perf events whenever a region is entered or left",
    )
    .value("LIST")
    .listed_in(Setting::Counters.name())
    .check(check_counters),
];

/// An event of Linux perf, by the kernel's numbers.
#[derive(Clone, Copy, PartialEq)]
struct Code {
    kind: u32,
    config: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// An index into [`TIMERS`].
    Timer(usize),
    Perf(Code),
}

enum HowOften {
    Period(u64),
    Rate(u64),
}

/// Each event with its names and what it counts.
fn perf_events() -> impl Iterator<Item = (Code, &'static str, &'static str)> {
    PERF_EVENTS.lines().filter_map(|line| {
        let (kind, rest) = line.strip_prefix("EVENT(")?.split_once(", 0x")?;
        let (config, rest) = rest.split_once(", \"")?;
        let (names, help) = rest.strip_suffix("\")")?.split_once("\", \"")?;
        let code = Code {
            kind: kind.parse().ok()?,
            config: u64::from_str_radix(config, 16).ok()?,
        };
        Some((code, names, help))
    })
}

fn folded(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "-")
}

impl Source {
    fn named(given: &str) -> Result<Self> {
        let name = folded(given);
        let is_timer = |(names, _): &(&[&str], _)| names.iter().any(|known| folded(known) == name);
        if let Some(timer) = TIMERS.iter().position(is_timer) {
            return Ok(Self::Timer(timer));
        }
        let name = name.strip_prefix("perf::").unwrap_or(&name);
        let known = perf_events().find(|(_, names, _)| folded(names).split(' ').any(|n| n == name));
        let is_raw = |digits: &&str| digits.len() <= 16 && !digits.starts_with('+');
        let raw = name.strip_prefix('r').filter(is_raw);
        let raw = raw.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        match (known, raw) {
            (Some((code, ..)), _) => Ok(Self::Perf(code)),
            (_, Some(config)) => Ok(Self::Perf(Code { kind: RAW, config })),
            _ if name.starts_with("papi-") => bail!(
                "unknown event {given}: Linux perf has no such event for all processors. Give your \
                 processor's code for it as rHEX (see `perf list --details`); `rsinst run -L` lists \
                 the names"
            ),
            _ => bail!("unknown event {given}; `rsinst run -L` lists the events of this machine"),
        }
    }

    fn shortest_period(self) -> (u64, &'static str) {
        match self {
            Self::Timer(_) => (1_000_000 / HIGHEST_RATE, "microseconds"),
            Self::Perf(Code { kind, .. }) if kind != SOFTWARE => {
                (SHORTEST_HARDWARE_PERIOD, "events")
            }
            Self::Perf(Code { config: 0 | 1, .. }) => (1_000_000_000 / HIGHEST_RATE, "nanoseconds"),
            Self::Perf(_) => (1, "event"),
        }
    }
}

impl HowOften {
    fn parse(text: &str) -> Result<Self> {
        let digits = text.strip_prefix(['f', 'F']).unwrap_or(text);
        let is_plain = digits.len() <= MOST_DIGITS && !digits.starts_with('+');
        match digits.parse().ok().filter(|_| is_plain) {
            Some(rate @ 1..) if digits != text => Ok(Self::Rate(rate)),
            Some(period @ 1..) => Ok(Self::Period(period)),
            _ => bail!("`{text}` is neither a period such as 5000 nor a rate such as f200"),
        }
    }
}

impl Code {
    /// Context switches and migrations happen only in the kernel.
    fn needs_kernel(self) -> bool {
        self.kind == SOFTWARE && matches!(self.config, 3 | 4)
    }

    /// Opens the event as the runtime will, but leaves it disabled.
    fn open(self, how_often: Option<&HowOften>) -> io::Result<OwnedFd> {
        const DISABLED: u64 = 1;
        const EXCLUDE_KERNEL: u64 = 1 << 5;
        const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
        const FREQUENCY: u64 = 1 << 10;
        let (period, mut flags) = match how_often {
            None => (0, 0),
            Some(&HowOften::Period(period)) => (period, 0),
            Some(&HowOften::Rate(rate)) => (rate, FREQUENCY),
        };
        flags |= DISABLED | EXCLUDE_HYPERVISOR;
        flags |= if self.needs_kernel() {
            0
        } else {
            EXCLUDE_KERNEL
        };
        // The first version of `perf_event_attr`, whose 64 bytes start with the type and the size.
        let attributes = [
            u64::from(self.kind) | 64 << 32,
            self.config,
            period,
            0,
            0,
            flags,
            0,
            0,
        ];
        // SAFETY: the kernel reads as many bytes as the array says that it has.
        let file =
            unsafe { libc::syscall(libc::SYS_perf_event_open, &attributes, 0, -1, -1, 0_u64) };
        match file {
            // SAFETY: the descriptor is new, and nothing else owns it.
            0.. => Ok(unsafe { OwnedFd::from_raw_fd(file as i32) }),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn check(self, name: &str, how_often: Option<&HowOften>) -> Result<()> {
        let Err(error) = self.open(how_often) else {
            return Ok(());
        };
        let highest = kernel_setting("perf_event_max_sample_rate").unwrap_or(i64::MAX);
        let allowed = if self.needs_kernel() { 1 } else { 2 };
        let level = kernel_setting("perf_event_paranoid").filter(|&level| level > allowed);
        let cause = match (error.raw_os_error(), level, how_often) {
            (Some(libc::EACCES | libc::EPERM), Some(level), _) => format!(
                "the kernel forbids it, since kernel.perf_event_paranoid is {level}. Have that set \
                 to {allowed}, or use CPUTIME"
            ),
            (Some(libc::EACCES | libc::EPERM | libc::ENOSYS), ..) => {
                "perf_event_open is forbidden here, as in many containers. Allow that call (Docker: \
                 --cap-add PERFMON), or use CPUTIME"
                    .into()
            }
            (_, _, Some(&HowOften::Rate(rate))) if rate.cast_signed() > highest => {
                format!("kernel.perf_event_max_sample_rate allows no more than f{highest}")
            }
            (Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL), ..) => {
                "this machine does not offer it; virtual machines often have no hardware counters. \
                 `rsinst run -L` lists what it has"
                    .into()
            }
            _ => error.to_string(),
        };
        bail!("cannot measure {name}: {cause}")
    }
}

fn kernel_setting(name: &str) -> Option<i64> {
    let text = fs::read_to_string(format!("/proc/sys/kernel/{name}")).ok()?;
    text.trim().parse().ok()
}

fn name_of(event: &str) -> &str {
    event.split('@').next().unwrap_or(event)
}

/// The events of `-e` that are sampled.
fn sampled(request: &Request) -> impl Iterator<Item = Source> {
    let events = request.events.iter();
    events.filter_map(|event| Source::named(name_of(event)).ok())
}

/// Refuses an event of `-e` that cannot be sampled as it is asked for.
pub fn check_event(request: &Request, event: &OsStr) -> Result<()> {
    let event = event.to_string_lossy();
    let source = Source::named(name_of(&event))?;
    ensure!(
        sampled(request).filter(|&other| other == source).count() <= 1,
        "-e {event}: that event is named twice; keep one"
    );
    ensure!(
        sampled(request).count() <= MOST_EVENTS,
        "no more than {MOST_EVENTS} events can be sampled at once"
    );
    let usual = match (source, request.value_of("-c")) {
        (Source::Timer(_), _) => "f200".into(),
        (_, Some(count)) => count.to_string_lossy(),
        _ => "f300".into(),
    };
    let text = event.split_once('@').map_or(&*usual, |(_, text)| text);
    let how_often = HowOften::parse(text).with_context(|| format!("-e {event}"))?;
    let (shortest, unit) = source.shortest_period();
    let leaves_time = match how_often {
        HowOften::Period(period) => period >= shortest,
        HowOften::Rate(rate) => rate <= HIGHEST_RATE,
    };
    ensure!(
        leaves_time,
        "-e {event}: at {text} the program would do little but take samples; the shortest period \
         is {shortest} \
         {unit}, and the highest rate f{HIGHEST_RATE}"
    );
    match source {
        Source::Timer(_) => Ok(()),
        Source::Perf(code) => code.check(name_of(&event), Some(&how_often)),
    }
}

fn check_counters(request: &Request, list: &OsStr) -> Result<()> {
    let list = list.to_string_lossy();
    let names = Vec::from_iter(list.split([',', ' ']).filter(|name| !name.is_empty()));
    ensure!(
        names.len() <= MOST_EVENTS,
        "--counters takes no more than {MOST_EVENTS} events"
    );
    for name in names {
        let source = Source::named(name)?;
        let Source::Perf(code) = source else {
            bail!(
                "--counters {name}: a timer cannot be read as a counter; use task-clock for \
                 processor time"
            );
        };
        ensure!(
            sampled(request).all(|other| other != source),
            "{name} is both sampled and read at boundaries, and would count twice; keep one"
        );
        code.check(name, None)?;
    }
    Ok(())
}

fn attribute(plan: &mut Plan, method: &OsStr) -> Result<()> {
    match &*method.to_string_lossy().to_lowercase() {
        "flat" => plan.set(Setting::Stacks.name(), "flat"),
        "python" => _ = plan.add_module("python")?,
        "native" => {}
        other => bail!("-a {other}: the methods are flat, python and native"),
    }
    Ok(())
}

/// The part of `-L` about sampling. `entry` lays out names and what they mean.
pub fn event_list(entry: fn(&str, &str) -> String) -> String {
    let mut text = String::from("Events to sample, as -e EVENT@PERIOD or -e EVENT@fRATE:\n");
    text.extend(TIMERS.iter().map(|(names, help)| entry(names[0], help)));
    let mut absent = 0;
    for (code, names, help) in perf_events() {
        let names = names.split(' ').filter(|name| !name.starts_with("PERF_"));
        let names = Vec::from_iter(names);
        match code.open(Some(&HowOften::Period(1 << 20))) {
            Ok(_) => text += &entry(&names.join(", "), help),
            Err(_) => absent += 1,
        }
    }
    if absent > 0 {
        text += &format!(
            "{absent} other events of perf are missing or forbidden here; asking for one says why.\n"
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_is_read_and_no_name_repeats() {
        let lines = PERF_EVENTS.lines().filter(|line| line.starts_with("EVENT"));
        assert_eq!(perf_events().count(), lines.count());
        for (code, names, _) in perf_events() {
            for name in names.split(' ') {
                assert!(Source::named(name).unwrap() == Source::Perf(code), "{name}");
            }
        }
    }
}
