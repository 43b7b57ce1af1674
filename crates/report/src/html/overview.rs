//! The document's overview, in the shape that `page/data.js` declares.

use rsinst_analysis::{ratio, split};
use rsinst_model::StandardMetric;
use serde_json::{Value, json};

use super::links::Links;
use crate::document::section::{Block, Row};
use crate::document::topics::regions;
use crate::document::topics::run::{Heading, Run};
use crate::document::{Context, Overview, Room, Section};

/// A list of more facts than this ends in a count of the rest.
const LONGEST_LIST: usize = 12;

pub fn data(context: &Context, links: &mut Links) -> Value {
    let overview = Overview::new(context, Room::Page);
    let Heading { run, standings, .. } = &overview.heading;
    let names = [run.program.unwrap_or(""), run.experiment].into_iter();
    let mut names = names.flat_map(|path| path.rsplit('/'));
    let findings = Value::from_iter(overview.findings.iter().map(|finding| {
        json!({
            "text": finding.text,
            "advice": finding.advice,
            "path": links.numbering.path(Some(finding.call_path.id)),
            "metric": finding.metric,
            "file": links.cite(&finding.file, finding.line, finding.line),
            "line": finding.line,
        })
    }));
    let notes = |first: bool| {
        let notes = overview
            .notes
            .iter()
            .filter(|note| note.comes_first == first);
        Vec::from_iter(notes.map(|note| note.text()))
    };
    let activities = split::totals(context.summary)
        .into_iter()
        .map(|(part, _)| match part {
            StandardMetric::Comp => (part.name(), "comp"),
            StandardMetric::Mpi => (part.name(), "mpi"),
            StandardMetric::OmpTime => (part.name(), "omp"),
            StandardMetric::OmpIdleThreads => (part.name(), "idle"),
            _ => (part.name(), "other"),
        });
    let time = overview.time.as_ref().map(|time| {
        json!({
            "efficiencies": time.efficiencies.as_ref().map(|all| all.levels()),
            "network": time.efficiencies.as_ref().and_then(|all| all.network()),
            "stretch": time.efficiencies.as_ref().and_then(|all| all.stretch()),
            "remarks": Vec::from_iter(time.system.iter().chain(&time.traffic)),
            "hottest": section(&regions::hottest(context, usize::MAX), links),
        })
    });
    let mut sections =
        |all: &[Section]| Value::from_iter(all.iter().map(|one| section(one, links)));
    json!({
        "program": names.find(|name| !name.is_empty()).unwrap_or("run"),
        "wallTime": overview.heading.wall_time,
        "size": overview.heading.size,
        "overhead": ratio(context.summary.overhead(), context.summary.overall.measured()),
        "incomplete": overview.heading.incomplete,
        "standings": standings,
        "alarms": sections(&overview.alarms),
        "findings": findings,
        "firstNotes": notes(true),
        "activities": Vec::from_iter(activities),
        "time": time,
        "work": sections(&overview.work),
        "resources": sections(&overview.resources),
        "notes": notes(false),
        "facts": facts(run),
    })
}

fn section(section: &Section, links: &mut Links) -> Value {
    let mut row = |row: &Row| {
        let cells = row.cells.iter().map(|cell| (&cell.text, cell.value));
        json!({"link": links.of_row(row), "cells": Vec::from_iter(cells)})
    };
    let blocks = section.blocks.iter().map(|block| match block {
        Block::Text(text) => json!(text),
        Block::Chart(chart) => json!(chart),
        Block::Table(table) => {
            let columns = table.rows[0].cells.iter().map(|cell| (&cell.heading, cell.content));
            json!({"columns": Vec::from_iter(columns), "rows": Value::from_iter(table.rows.iter().map(&mut row))})
        }
    });
    json!({"title": section.title, "blocks": Value::from_iter(blocks)})
}

fn shortened(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let mut items = items.into_iter().map(Into::into).filter(|s| !s.is_empty());
    let mut list: Vec<_> = items.by_ref().take(LONGEST_LIST).collect();
    if let more @ 1.. = items.count() {
        list.push(format!("and {more} more"));
    }
    list
}

/// Pairs of a heading and its lines.
fn facts(run: &Run) -> Vec<(&'static str, Vec<String>)> {
    let start = run
        .start_time
        .map(|time| time.strftime("%F %T UTC").to_string());
    let settings = run
        .settings
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let builds = run.builds.iter();
    let builds = builds.map(|build| format!("{}: {} {}", build.step, build.compiler, build.flags));
    let hosts = shortened(run.hosts.iter().copied()).join(", ");
    let mut facts = vec![
        ("Command", shortened([run.command_line()])),
        ("Started", shortened(start)),
        ("Folder", shortened(run.directory)),
        ("Experiment", shortened([run.name()])),
        ("Hosts", shortened([hosts])),
        ("MPI", shortened(run.mpi_library.lines().take(1))),
        ("Settings", shortened(settings)),
        ("Built with", shortened(builds)),
    ];
    facts.retain(|(_, lines)| !lines.is_empty());
    facts
}
