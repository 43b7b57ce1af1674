//! What a trace shows: who waited, for whom, because of what, and what lies on the critical path.

use rsinst_analysis::units::{counted, percent, seconds};
use rsinst_analysis::waits::{Spot, State, Waiting, location_name};
use rsinst_analysis::{Measure, Places, Summary, ratio, source_of};

use super::page::{FAINT, PLAIN};
use super::table::{Column, table};
use super::{Page, labels};
use crate::words;

const OVERVIEW_WAITS: usize = 3;
const OVERVIEW_PLACES: usize = 3;
/// The overview leaves out less than this share of thread time, or of the critical path.
const OVERVIEW_SHARE: f64 = 0.01;
/// So does the full view, unless the user chooses.
const VIEW_SHARE: f64 = 0.001;
/// A location with less of a row's time is shown with its share.
const NEARLY_ALL: f64 = 0.95;

/// A few lines, if the run has wait states and more than one thread.
pub fn brief(page: &mut Page, summary: &Summary) {
    let Some(mut waits) = Waiting::all(summary.profile).filter(|_| summary.shares.len() > 1) else {
        return;
    };
    let least = OVERVIEW_SHARE * summary.overall.total();
    waits.retain(|row| row.spot.seconds >= least);
    waits.truncate(OVERVIEW_WAITS);
    page.gap();
    match waits.is_empty() {
        true => page.line(PLAIN, "No wait state takes 1% of thread time."),
        false => wait_table(page, summary, &waits),
    }
    list(page, summary, ("Caused by: ", "delay_cost"), least, seconds);
    let length = summary.total("critical_path");
    let (subject, least) = (
        ("Critical path: ", "critical_path"),
        OVERVIEW_SHARE * length,
    );
    list(page, summary, subject, least, |time| {
        percent(ratio(time, length))
    });
}

/// The regions with most of a metric, and at least `least`.
fn list(
    page: &mut Page,
    summary: &Summary,
    (lead, metric): (&str, &str),
    least: f64,
    amount: impl Fn(f64) -> String,
) {
    let (profile, places) = (summary.profile, Places::of(summary));
    let spots = Spot::by_region(profile, metric);
    let spots = spots.iter().filter(|spot| spot.seconds >= least);
    let items = spots.take(OVERVIEW_PLACES).map(|spot| {
        let name = labels::name_in_list(profile, &places, profile.tree[spot.path].region);
        let mostly = if is_nearly_all(spot.most, spot) {
            ""
        } else {
            "most "
        };
        let who = location_name(profile, spot.most.0);
        format!("{name} {} ({mostly}on {who})", amount(spot.seconds))
    });
    let items: Vec<_> = items.collect();
    if !items.is_empty() {
        page.paragraph(PLAIN, lead, &items.join(", "));
    }
}

/// The view `--waits`. It has the call paths that are `wanted`, from a least share of the whole on.
pub fn full(page: &mut Page, summary: &Summary, wanted: &dyn Fn(&Spot) -> bool, least_share: f64) {
    let Some(mut waits) = Waiting::all(summary.profile) else {
        return;
    };
    let least_share = if least_share > 0.0 {
        least_share
    } else {
        VIEW_SHARE
    };
    let notable = |spot: &Spot, whole| wanted(spot) && spot.seconds >= least_share * whole;
    let (all, length) = (summary.overall.total(), summary.total("critical_path"));
    waits.retain(|row| notable(&row.spot, all));
    match waits.is_empty() {
        true => page.line(
            PLAIN,
            &format!("No wait state takes {}.", percent(least_share)),
        ),
        false => wait_table(page, summary, &waits),
    }

    let long_term = by_path(summary, &["delay_mpi_long_term", "delay_omp_long_term"]);
    let delays = Spot::all(summary.profile, "delay_cost");
    let delays = delays.iter().filter(|spot| notable(spot, all));
    let titles = ["Delays that caused waiting", "cost", "long-term"];
    spot_table(page, summary, titles, delays, all, &long_term);

    let imbalance = by_path(summary, &["critical_path_imbalance"]);
    let critical = Spot::all(summary.profile, "critical_path");
    let critical = critical.iter().filter(|spot| notable(spot, length));
    let title = format!("Critical path, {}", seconds(length));
    spot_table(
        page,
        summary,
        [&title, "time", "imbalance"],
        critical,
        length,
        &imbalance,
    );

    if let Some(analysed) = &summary.profile.analysed {
        let (events, messages) = (analysed.events, analysed.messages);
        let facts = format!(
            "From {} with {}.",
            counted(events, "event"),
            counted(messages, "message")
        );
        page.gap();
        page.line(FAINT, &facts);
    }
}

fn by_path(summary: &Summary, metrics: &[&str]) -> Vec<f64> {
    let mut sums = vec![0.0; summary.paths.len()];
    for measure in metrics
        .iter()
        .filter_map(|name| Measure::named(summary, name))
    {
        (sums.iter_mut().zip(measure.by_path())).for_each(|(sum, value)| *sum += value);
    }
    sums
}

fn is_nearly_all(part: (usize, f64), spot: &Spot) -> bool {
    part.1 >= NEARLY_ALL * spot.seconds
}

/// `rank 3`, `rank 3.1` for its thread 1, or `rank 3 (40%)` where others have much of the time.
fn who(summary: &Summary, part: (usize, f64), spot: &Spot) -> String {
    let name = location_name(summary.profile, part.0).replace(" thread ", ".");
    match is_nearly_all(part, spot) {
        true => name,
        false => format!("{name} ({:.0}%)", 100.0 * ratio(part.1, spot.seconds)),
    }
}

fn wait_table(page: &mut Page, summary: &Summary, waits: &[Waiting]) {
    let rows = waits.iter().map(|Waiting { state, spot, cause }| {
        // The state names the barrier, so the room goes to its construct.
        let construct = summary.profile.tree[spot.path].parent;
        let place = construct.filter(|_| *state == State::ImplicitBarrier);
        vec![
            state.title().into(),
            seconds(spot.seconds),
            percent(ratio(spot.seconds, summary.overall.total())),
            who(summary, spot.most, spot),
            cause.map_or(String::new(), |cause| who(summary, cause, spot)),
            words::call_path(summary.profile, place.unwrap_or(spot.path)),
        ]
    });
    let columns = [
        Column::Name("Waiting"),
        Column::Number("time"),
        Column::Number("share"),
        Column::Number("who"),
        Column::Number("for"),
        Column::Path("in"),
    ];
    table(page, &columns, &rows.collect::<Vec<_>>());
    let mut processes = summary.profile.processes.iter();
    if processes.any(|process| process.rank.is_some() && process.threads.len() > 1) {
        page.line(FAINT, "(rank 0.1: thread 1 of rank 0)");
    }
}

/// `titles` are those of the call paths, of their time, and of the `parts` of it.
fn spot_table<'a>(
    page: &mut Page,
    summary: &Summary,
    titles: [&str; 3],
    spots: impl Iterator<Item = &'a Spot>,
    whole: f64,
    parts: &[f64],
) {
    let rows = spots.map(|spot| {
        let part = Some(parts[spot.path.index()]).filter(|&part| part > 0.0);
        vec![
            words::call_path(summary.profile, spot.path),
            seconds(spot.seconds),
            percent(ratio(spot.seconds, whole)),
            part.map_or("-".into(), seconds),
            who(summary, spot.most, spot),
            source_of(summary.profile.region_at(spot.path)),
        ]
    });
    let rows: Vec<_> = rows.collect();
    let columns = [
        Column::Path(titles[0]),
        Column::Number(titles[1]),
        Column::Number("share"),
        Column::Number(titles[2]),
        Column::Number("on"),
        Column::Source("source"),
    ];
    if !rows.is_empty() {
        page.gap();
        table(page, &columns, &rows);
    }
}
