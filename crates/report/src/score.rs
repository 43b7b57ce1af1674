//! The estimate of a trace's size in the layout of `scorep-score`, which scripts parse, and the
//! filter file that follows from it.

use std::cmp::Ordering;
use std::io::{self, Write};

use rsinst_analysis::score::{Load, Part, RegionScore, Score};
use rsinst_analysis::{ratio, units};
use rsinst_model::files::file_name;
use rsinst_model::{Profile, Region};

use crate::words::harmless;

/// Score-P cannot be given this much memory.
const UNATTAINABLE_MEMORY: u64 = 4 << 30;

/// The order of rows: by name, or the largest of a figure first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    MaxBuffer,
    TotalTime,
    TimePerVisit,
    Visits,
    Name,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub regions: bool,
    pub mangled: bool,
    pub has_filter: bool,
    pub order: Order,
}

struct Row {
    /// `+` if the filter removes it, `-` if it keeps it, `*` if a part.
    mark: char,
    group: &'static str,
    load: Load,
    name: String,
}

impl Order {
    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let (first, second) = (&a.load, &b.load);
        match self {
            Self::MaxBuffer => second.max_buffer.cmp(&first.max_buffer),
            Self::TotalTime => second.time.total_cmp(&first.time),
            Self::TimePerVisit => second.time_per_visit().total_cmp(&first.time_per_visit()),
            Self::Visits => second.visits.cmp(&first.visits),
            Self::Name => a.name.cmp(&b.name),
        }
    }
}

/// A size that is never below the true one, in a form that `SCOREP_TOTAL_MEMORY` takes.
fn size(mut bytes: u64) -> String {
    let mut unit = 0;
    while bytes > 4096 {
        (bytes, unit) = (bytes / 1024, unit + 1);
    }
    let rounded = bytes + 1;
    format!(
        "{rounded}{}",
        [" bytes", "kB", "MB", "GB", "TB", "PB", "EB"][unit]
    )
}

pub fn write_table(
    profile: &Profile,
    score: &Score,
    layout: Layout,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_headline(score, out)?;
    let mut sections = vec![group_rows(score)];
    if layout.has_filter {
        sections.push(filtered_rows(score));
    }
    if layout.regions {
        let rows = score.regions.iter();
        sections.push(
            rows.map(|region| region_row(profile, region, layout.mangled))
                .collect(),
        );
    }
    let mut lines = vec![Some(headings(score))];
    for mut rows in sections {
        rows.retain(|row| row.load.total_bytes > 0);
        let is_part = |row: &Row| row.group != "ALL";
        rows.sort_by(|a, b| is_part(a).cmp(&is_part(b)).then(layout.order.compare(a, b)));
        lines.extend(rows.iter().map(|row| Some(fields(row, score, layout))));
        lines.push(None);
    }
    lines.pop();
    write_columns(&lines, out)?;
    write_caveats(profile, out)
}

fn write_headline(score: &Score, out: &mut dyn Write) -> io::Result<()> {
    let (kept, memory) = (score.all(Part::Kept), score.memory());
    writeln!(out)?;
    for (title, bytes) in [
        ("Estimated aggregate size of event trace:", kept.total_bytes),
        (
            "Estimated requirements for largest trace buffer (max_buf):",
            kept.max_buffer,
        ),
        (
            "Estimated memory requirements (SCOREP_TOTAL_MEMORY):",
            memory,
        ),
    ] {
        writeln!(out, "{title:<58} {}", size(bytes))?;
    }
    let advice = match memory {
        UNATTAINABLE_MEMORY.. => {
            "warning: Score-P takes less than 4GB, so a trace would be flushed".into()
        }
        _ => format!(
            "hint: with SCOREP_TOTAL_MEMORY={} no trace is flushed",
            size(memory)
        ),
    };
    writeln!(out, "({advice} during the run.")?;
    writeln!(
        out,
        " A filter for USR regions lowers the need; `rsinst score -g` writes one.)\n"
    )
}

fn group_rows(score: &Score) -> Vec<Row> {
    let whole = score.groups.iter().filter(|(key, _)| key.1 == Part::Whole);
    let rows = whole.map(|(&(group, _), &load)| Row {
        mark: '-',
        group,
        load,
        name: group.into(),
    });
    rows.collect()
}

/// What remains of each group, and all that is removed.
fn filtered_rows(score: &Score) -> Vec<Row> {
    let kept = score.groups.iter().filter(|(key, _)| key.1 == Part::Kept);
    let rows = kept.map(|(&(group, _), &load)| Row {
        mark: if score.groups.contains_key(&(group, Part::Removed)) {
            '*'
        } else {
            '-'
        },
        group,
        load,
        name: format!("{group}-FLT"),
    });
    let removed = Row {
        mark: '+',
        group: "FLT",
        load: score.all(Part::Removed),
        name: "FLT".into(),
    };
    rows.chain([removed]).collect()
}

fn region_row(profile: &Profile, score: &RegionScore, mangled: bool) -> Row {
    let region = profile.region(score.id);
    let name = if mangled && !region.mangled_name.is_empty() {
        region.mangled_name.clone()
    } else if region.name.starts_with("omp ") {
        format!(
            "{} @{}:{}",
            region.name,
            file_name(&region.file),
            region.line
        )
    } else {
        region.name.clone()
    };
    Row {
        mark: if score.is_filtered { '+' } else { '-' },
        group: score.group,
        load: score.load,
        name: harmless(&name),
    }
}

fn headings(score: &Score) -> Vec<String> {
    let all = "flt type max_buf[B] visits hits time[s] time[%] time/visit[us] region".split(' ');
    let shown = all.filter(|&heading| score.has_hits || heading != "hits");
    shown.map(String::from).collect()
}

fn fields(row: &Row, score: &Score, layout: Layout) -> Vec<String> {
    let load = &row.load;
    let mark = if layout.has_filter { row.mark } else { ' ' };
    let mut fields = vec![format!("{mark} "), row.group.into()];
    fields.extend([load.max_buffer, load.visits].map(units::count));
    fields.extend(score.has_hits.then(|| units::count(load.hits)));
    fields.extend([
        format!("{:.2}", load.time),
        format!(
            "{:.1}",
            100.0 * ratio(load.time, score.all(Part::Whole).time)
        ),
        format!("{:.2}", load.time_per_visit()),
        row.name.clone(),
    ]);
    fields
}

/// Aligns all fields but the last to the right. `None` is an empty line.
fn write_columns(lines: &[Option<Vec<String>>], out: &mut dyn Write) -> io::Result<()> {
    let mut widths = [3, 8, 0, 0, 0, 0, 0, 0, 0];
    for fields in lines.iter().flatten() {
        for (width, field) in widths.iter_mut().zip(fields) {
            *width = field.len().max(*width);
        }
    }
    for line in lines {
        if let Some([figures @ .., name]) = line.as_deref() {
            for (figure, width) in figures.iter().zip(widths) {
                write!(out, "{figure:>width$} ")?;
            }
            write!(out, " {name}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_caveats(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    if profile.has_stopped_regions() {
        writeln!(
            out,
            "\nSome regions were stopped during the run, so these are lower bounds."
        )?;
        writeln!(out, "RSINST_ADAPT=count counts every visit.")?;
    }
    if !profile.is_complete() {
        writeln!(out, "\nThe run is incomplete, so these are lower bounds.")?;
    }
    Ok(())
}

/// A pattern that matches just this name, and is no keyword.
fn pattern(name: &str) -> String {
    let mut pattern = String::new();
    let keywords = ["INCLUDE", "EXCLUDE", "MANGLED", "DEMANGLED"];
    if keywords.contains(&name) || name.starts_with("SCOREP_") {
        pattern.push('\\');
    }
    for character in name.chars() {
        match character {
            ' ' | '[' | ']' | '*' | '!' | '?' | '#' | '\\' => pattern.extend(['\\', character]),
            _ if character.is_control() => pattern.push('?'),
            _ => pattern.push(character),
        }
    }
    pattern
}

/// Writes a Score-P filter that excludes these regions.
pub fn write_filter(regions: &[(&Region, &RegionScore)], out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# Written by `rsinst score -g`, as a starting point: check it before use."
    )?;
    writeln!(out, "SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE")?;
    for (region, score) in regions.iter().filter(|(region, _)| !region.name.is_empty()) {
        let (group, visits) = (score.group, units::count(score.load.visits));
        let each = score.load.time_per_visit();
        writeln!(
            out,
            "    # {group}, {visits} visits of {each:.2} us: {}",
            harmless(&region.short_name).replace('\\', "/")
        )?;
        match region.mangled_name.as_str() {
            "" => writeln!(out, "    DEMANGLED {}", pattern(&region.name))?,
            mangled => writeln!(out, "    MANGLED {}", pattern(mangled))?,
        }
    }
    writeln!(out, "SCOREP_REGION_NAMES_END")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_rounded_up() {
        let sizes = [473, 41_769, 4 << 20, 21_872_117_716, u64::MAX].map(size);
        assert_eq!(sizes, ["474 bytes", "41kB", "4097kB", "21GB", "16EB"]);
    }
}
