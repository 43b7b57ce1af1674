//! Work that the program's lines ask of libraries and of the kernel.

use rsinst_model::code::{Code, HotSpot, Service};
use rsinst_model::loops::TemporaryCause;

use super::samples::{At, BRIEF, Group, crowding, report, service, temporary};
use crate::findings::cause::Cause;
use crate::findings::search::Search;
use crate::ratio;

/// Input and output is a matter of the system's calls, rather than of formatting, from this part on.
const IN_SYSTEM: f64 = 0.25;
/// Memory has to be touched once, so that alone is worth a word only from this share of the time on.
const FIRST_TOUCH: f64 = 0.4;
/// A function with this many visits that hands memory back does so again and again.
const REPEATED: f64 = 3.0;

pub fn search(search: &mut Search) {
    let code = &search.summary.profile.code;
    computing(search, code);
    allocation(search, code);
    page_faults(search, code);
    input_and_output(search, code);
}

fn calling(code: &Code, is_wanted: fn(Service) -> bool) -> impl Iterator<Item = &HotSpot> {
    code.spots
        .iter()
        .filter(move |spot| service(spot).is_some_and(is_wanted))
}

fn library_time(search: &mut Search, code: &Code, group: &Group, gain: f64) {
    if let Some(spot) = group.hottest().filter(|_| group.has_enough_samples())
        && let Some((service, function)) = spot.callee.clone()
    {
        let cause = Cause::LibraryTime { service, function };
        report(
            search,
            group.seconds() * crowding(code),
            gain,
            At::line(spot),
            cause,
        );
    }
}

fn computing(search: &mut Search, code: &Code) {
    let groups = Group::of(&code.spots, |spot| spot.usage.in_user_mode()).split_by(service);
    for (service, group) in groups {
        let gain = match service {
            Service::Power | Service::Copying | Service::Extremum | Service::Rounding => 0.6,
            Service::Elementary | Service::Special => 0.4,
            Service::Length | Service::Remainder | Service::ComplexArithmetic => 0.5,
            Service::ReferenceBlas => 0.7,
            _ => continue,
        };
        library_time(search, code, &group, gain);
    }
}

fn allocation(search: &mut Search, code: &Code) {
    use Service::{Allocation, Packing, Release};
    let seconds = |spot: &HotSpot| spot.usage.in_user_mode();
    let all = Group::of(
        calling(code, |it| matches!(it, Allocation | Packing | Release)),
        seconds,
    );
    // A destructor's line is a closing brace.
    let makers = Group::of(
        calling(code, |it| matches!(it, Allocation | Packing)),
        seconds,
    );
    let copies = Group::of(code.spots.iter().filter(|it| packs(code, it)), seconds);
    let packer = copies.hottest().filter(|_| copies.has_enough_samples());
    let maker = makers.hottest().filter(|_| all.has_enough_samples());
    let line = |spot: &HotSpot| (spot.file.clone(), spot.line);
    let is_one_cause = packer.map(line) == maker.map(line);
    if let Some(spot) = packer
        && let Some(section) = temporary(code, spot)
    {
        let seconds = copies.seconds() + if is_one_cause { all.seconds() } else { 0.0 };
        let cause = Cause::Packing(section);
        report(search, seconds * crowding(code), 0.6, At::line(spot), cause);
    }
    if let Some(spot) = maker.filter(|_| !is_one_cause) {
        let cause = Cause::Allocation(temporary(code, spot));
        report(
            search,
            all.seconds() * crowding(code),
            0.8,
            At::line(spot),
            cause,
        );
    }
}

/// With optimisation, gfortran copies a section for a call without the help of its library.
fn packs(code: &Code, spot: &HotSpot) -> bool {
    let only_moves = spot.mix.stores > 0.0 && spot.mix.arithmetic() < 0.05 * spot.mix.all;
    let cause = || temporary(code, spot).map(|it| it.cause);
    !spot.is_called && only_moves && cause() == Some(TemporaryCause::SectionArgument)
}

fn page_faults(search: &mut Search, code: &Code) {
    let faults = Group::of(&code.spots, |spot| spot.usage.faults);
    let Some(spot) = faults.hottest().filter(|_| faults.has_enough_samples()) else {
        return;
    };
    let returns = calling(code, |it| it == Service::Release).filter(|spot| {
        let visits = search
            .summary
            .profile
            .tree
            .ancestry(spot.path)
            .map(|path| search.visits(path));
        spot.in_loop.is_some() || visits.fold(0.0, f64::max) >= REPEATED * search.threads as f64
    });
    let returns = Group::of(returns, |spot| spot.usage.kernel - spot.usage.faults).seconds();
    let temporary = temporary(code, spot);
    let is_repeated = returns > 0.01 * faults.seconds() || temporary.is_some();
    let seconds = (faults.seconds() + returns) * crowding(code);
    if is_repeated || search.share(seconds) >= FIRST_TOUCH && faults.seconds() > BRIEF {
        let gain = if is_repeated { 0.9 } else { 0.5 };
        let cause = Cause::PageFaults {
            is_repeated,
            temporary,
        };
        report(search, seconds, gain, At::line(spot), cause);
    }
}

fn input_and_output(search: &mut Search, code: &Code) {
    let spots = || calling(code, Service::is_input_or_output);
    let (busy, crowding) = (Group::of(spots(), |spot| spot.usage.busy), crowding(code));
    let all = Group::of(spots(), |spot| spot.usage.time());
    let in_library = Group::of(spots(), |spot| spot.usage.in_user_mode());
    let on_text = in_library
        .spots()
        .filter(|&spot| service(spot) != Some(Service::Files));
    let on_text = Group::of(on_text, |spot| spot.usage.in_user_mode());
    // Time off the processor is waiting only as far as other code has less of it.
    let waiting = all.seconds() - busy.seconds() * crowding;
    let waiting = if waiting > BRIEF.max(all.seconds() / 2.0) {
        waiting
    } else {
        0.0
    };
    let in_system = 1.0 - ratio(in_library.seconds(), busy.seconds() + waiting);
    if in_system < IN_SYSTEM && on_text.seconds() > busy.seconds() / 2.0 {
        return library_time(search, code, &on_text, 0.7);
    }
    let group = if waiting > 0.0 { &all } else { &busy };
    if let Some(spot) = group
        .hottest()
        .filter(|_| waiting > 0.0 || busy.has_enough_samples())
    {
        let cause = Cause::InputOutput { in_system };
        report(
            search,
            busy.seconds() * crowding + waiting,
            0.6,
            At::line(spot),
            cause,
        );
    }
}
