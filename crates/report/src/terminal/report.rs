//! `rsinst report`: its first screen, and its views.

use anstyle::{AnsiColor, Style};
use rsinst_analysis::units::{counted, percent, seconds, whole_percent};
use rsinst_analysis::{Summary, ratio};
use rsinst_model::StandardMetric;

use super::printout::{ALARM, FAINT, PLAIN, Printout, STRONG, Screen};
use super::sections::{draw, draw_text};
use crate::document::topics::notes;
use crate::document::topics::regions::{self, FEWEST_ROWS};
use crate::document::topics::run::Heading;
use crate::document::topics::time::TimeSplit;
use crate::document::views::{self, View, ViewError, ViewOptions};
use crate::document::{Context, Overview, Room, labels};

const HEIGHT: usize = 45;
const MOST_REGIONS: usize = 10;

/// Says on one screen what ran, what to fix, and where the time went.
pub fn overview(summary: &Summary, screen: Screen) -> String {
    let context = Context::new(summary);
    let overview = Overview::new(&context, Room::Screen);
    let (mut out, mut foot) = (Printout::new(screen), Printout::new(screen));
    heading(&mut out, &overview.heading);
    incompleteness(&mut out, &overview.heading);
    draw(&mut out, &overview.alarms);
    draw(&mut foot, &overview.resources);
    out.gap();
    foot.gap();
    for (finding, number) in overview.findings.iter().zip(1..) {
        out.paragraph(PLAIN, &format!("{number}. "), &finding.text);
        out.paragraph(FAINT, "   ", &finding.advice);
    }
    for note in &overview.notes {
        match note.comes_first {
            true => draw_text(&mut out, &note.text()),
            false => draw_text(&mut foot, &note.text()),
        }
    }
    if let Some(time) = &overview.time {
        out.gap();
        time_split(&mut out, time);
    }
    draw(&mut out, &overview.work);
    if overview.time.is_some() {
        // Each table has a heading and an empty line, and one more precedes the foot.
        let rows_left =
            |out: &Printout, more| HEIGHT.saturating_sub(out.height() + foot.height() + more);
        let rows = (rows_left(&out, 5) / 2).clamp(FEWEST_ROWS, MOST_REGIONS);
        draw(&mut out, &[regions::hottest(&context, rows)]);
        let rows = rows_left(&out, 3).max(FEWEST_ROWS);
        draw(&mut out, &[views::heaviest_paths(&context, rows)]);
    }
    out.gap();
    out.append(foot);
    out.finish()
}

/// One of the detailed views.
pub fn view(
    summary: &Summary,
    view: View,
    options: &ViewOptions,
    screen: Screen,
) -> Result<String, ViewError> {
    let context = Context::new(summary);
    let sections = views::sections(&context, view, options)?;
    let mut out = Printout::new(screen);
    // A program that is about to die of an overrun prints that view as its message.
    if view == View::Overruns {
        draw(&mut out, &sections);
        return Ok(out.finish());
    }
    let head = Heading::new(&context);
    heading(&mut out, &head);
    incompleteness(&mut out, &head);
    draw(&mut out, &sections);
    out.gap();
    for note in notes::all(&context) {
        draw_text(&mut out, &note.text());
    }
    Ok(out.finish())
}

/// The command, and a line on where, when and how long it ran.
pub fn heading(out: &mut Printout, heading: &Heading) {
    let run = &heading.run;
    let names = [
        &run.command_line(),
        run.program.unwrap_or(""),
        run.experiment,
    ];
    out.line(
        STRONG,
        names.iter().find(|name| !name.is_empty()).unwrap_or(&""),
    );
    let mut line = format!("{} with {}", seconds(heading.wall_time), heading.size);
    match (run.hosts.first(), run.hosts.len()) {
        (None, _) => {}
        (Some(host), 1) => line += &format!(" on {host}"),
        (_, many) => line += &format!(" on {}", counted(many as u64, "host")),
    }
    if let Some(start) = run.start_time {
        let local = start.to_zoned(jiff::tz::TimeZone::system());
        line += &local.strftime(", started %F %R %Z").to_string();
    }
    out.paragraph(PLAIN, "", &format!("{line} ({})", run.name()));
}

fn incompleteness(out: &mut Printout, heading: &Heading) {
    let lists = [
        (ALARM, "This run is incomplete", &heading.incomplete),
        (STRONG, heading.standings.0, &heading.standings.1),
    ];
    out.gap();
    for (style, title, sentences) in lists.into_iter().filter(|list| !list.2.is_empty()) {
        out.line(style, title);
        sentences
            .iter()
            .for_each(|text| out.paragraph(PLAIN, "  ", text));
    }
}

/// The split of thread time, as words and, in colour, as a bar; then the efficiencies.
fn time_split(out: &mut Printout, time: &TimeSplit) {
    let colour = |part| match part {
        StandardMetric::Comp => AnsiColor::Green,
        StandardMetric::Mpi => AnsiColor::Blue,
        StandardMetric::OmpTime => AnsiColor::Magenta,
        StandardMetric::OmpIdleThreads => AnsiColor::Yellow,
        _ => AnsiColor::Cyan,
    };
    let lead = format!("Thread time {}", seconds(time.total));
    out.put(STRONG, &lead);
    let mut column = lead.len();
    for (index, &(part, seconds)) in time.parts.iter().enumerate() {
        let share = percent(ratio(seconds, time.total));
        let words = format!(" {} {share}", labels::part_of_time(part));
        out.put(PLAIN, if index == 0 { ":" } else { "," });
        column += 1 + words.len();
        if column >= out.screen.width {
            out.end_line();
            column = words.len();
        }
        out.put(colour(part).on_default(), &words);
    }
    out.end_line();
    if out.screen.colour && time.parts.len() > 1 {
        let (mut passed, mut drawn) = (0.0, 0);
        for &(part, seconds) in &time.parts {
            passed += seconds;
            let end =
                (ratio(passed, time.total).min(1.0) * out.screen.width.min(100) as f64) as usize;
            let style = Style::new().bg_color(Some(colour(part).into()));
            out.put(style, &" ".repeat(end.saturating_sub(drawn)));
            drawn = end;
        }
        out.end_line();
    }

    if let Some(system) = &time.system {
        out.paragraph(PLAIN, "", system);
    }
    let mut facts = Vec::new();
    if let Some(all) = &time.efficiencies {
        let of = all.overall;
        let [parallel, balance, rest] =
            [of.parallel, of.load_balance, of.communication].map(whole_percent);
        facts.push(format!(
            "Parallel efficiency {parallel} = load balance {balance} x communication {rest}."
        ));
        if let Some([serialisation, transfer]) =
            all.network().map(|factors| factors.map(whole_percent))
        {
            facts.push(format!(
                "Communication = serialisation {serialisation} x transfer {transfer}."
            ));
        }
        facts.extend(all.stretch());
    }
    facts.extend_from_slice(&time.traffic);
    if !facts.is_empty() {
        out.paragraph(PLAIN, "", &facts.join(" "));
    }
}
