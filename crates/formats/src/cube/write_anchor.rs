//! Writes `anchor.xml`. Cube reads it with a fixed grammar and no XML library, so the order of
//! elements, the quotes and the choice of entities all matter.

use std::io::{self, Write};

use rsinst_model::{Location, Process, Region, Series};

use super::layout::{Encoding, Layout};
use super::{extras, names};
use crate::labels::{ProcessNumbers, caveat};

/// Uses the five named entities only, and replaces what XML cannot hold.
fn escaped(text: &str) -> String {
    let allowed = |c: char| match c {
        '\t' | '\n' | '\r' => ' ',
        '\u{fffe}' | '\u{ffff}' => '?',
        _ if c.is_control() => '?',
        _ => c,
    };
    quick_xml::escape::escape(String::from_iter(text.chars().map(allowed))).into_owned()
}

fn elements(out: &mut dyn Write, fields: &[(&str, &str)]) -> io::Result<()> {
    for (tag, text) in fields {
        writeln!(out, "<{tag}>{}</{tag}>", escaped(text))?;
    }
    Ok(())
}

/// Ends the open elements of a tree until only `depth` of them are left.
fn close(out: &mut dyn Write, tag: &str, open: usize, depth: usize) -> io::Result<()> {
    (depth..open).try_for_each(|_| writeln!(out, "</{tag}>"))
}

/// `metrics` come depth first, each with its depth.
pub(super) fn write(
    layout: &Layout,
    metrics: &[(&Series, usize, Encoding)],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n")?;
    writeln!(out, "<cube version=\"4.4\">")?;
    let processes: Vec<_> = layout.processes.iter().map(|entry| entry.1).collect();
    let creator = concat!("rsinst ", env!("CARGO_PKG_VERSION"));
    let fixed = [("Creator", creator), ("CUBE_CT_AGGR", "SUM")].map(|(k, v)| (k.into(), v.into()));
    for (key, value) in fixed
        .into_iter()
        .chain(extras::attributes(layout.profile, &processes))
    {
        let (key, value) = (escaped(&key), escaped(&value));
        writeln!(out, "<attr key=\"{key}\" value=\"{value}\"/>")?;
    }
    writeln!(out, "<doc>\n<mirrors>\n</mirrors>\n</doc>")?;
    write_metrics(metrics, out)?;
    write_program(layout, out)?;
    write_system(&processes, out)?;
    writeln!(out, "</cube>")
}

fn write_metrics(metrics: &[(&Series, usize, Encoding)], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<metrics>")?;
    let mut open = 0;
    for (id, (series, depth, encoding)) in metrics.iter().enumerate() {
        close(out, "metric", open, *depth)?;
        open = depth + 1;
        let kind = if encoding.inclusive {
            "INCLUSIVE"
        } else {
            "EXCLUSIVE"
        };
        writeln!(out, "<metric id=\"{id}\" type=\"{kind}\">")?;
        let fields = [
            ("disp_name", series.title.as_str()),
            ("uniq_name", &series.name),
            ("dtype", encoding.value_type),
            ("uom", &series.unit),
            ("url", ""),
            ("descr", ""),
        ];
        elements(out, &fields)?;
    }
    close(out, "metric", open, 0)?;
    writeln!(out, "</metrics>")
}

fn write_program(layout: &Layout, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<program>")?;
    let regions = Vec::from_iter(layout.profile.regions.iter().chain(&layout.added_root));
    for (id, region) in regions.iter().enumerate() {
        write_region(id, region, out)?;
    }
    let mut open = 0;
    for (cnode, depth) in layout.tree.children().preorder() {
        close(out, "cnode", open, depth)?;
        open = depth + 1;
        let (id, callee) = (cnode.index(), layout.tree[cnode].region.index());
        writeln!(out, "<cnode id=\"{id}\" calleeId=\"{callee}\">")?;
        for parameter in &regions[callee].parameters {
            let kind = if parameter.numeric {
                "numeric"
            } else {
                "string"
            };
            let (key, value) = (escaped(&parameter.key), escaped(&parameter.value));
            writeln!(
                out,
                "<parameter partype=\"{kind}\" parkey=\"{key}\" parvalue=\"{value}\"/>"
            )?;
        }
    }
    close(out, "cnode", open, 0)?;
    writeln!(out, "</program>")
}

fn write_region(id: usize, region: &Region, out: &mut dyn Write) -> io::Result<()> {
    let (paradigm, role, module) = names::scorep_description(region);
    let lines = [region.line, region.end_line];
    let [begin, end] = lines.map(|line| if line == 0 { -1 } else { i64::from(line) });
    let module = escaped(module);
    writeln!(
        out,
        "<region id=\"{id}\" mod=\"{module}\" begin=\"{begin}\" end=\"{end}\">"
    )?;
    let name = names::scorep_name(region);
    let mangled = Some(&*region.mangled_name).filter(|mangled| !mangled.is_empty());
    let fields = [
        ("name", &*name),
        ("mangled_name", mangled.unwrap_or(&name)),
        ("paradigm", paradigm),
        ("role", role),
        ("url", ""),
        ("descr", caveat(region).unwrap_or_default()),
    ];
    elements(out, &fields)?;
    writeln!(out, "</region>")
}

/// `processes` are ordered by host.
fn write_system(processes: &[&Process], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<system>\n<systemtreenode Id=\"0\">")?;
    elements(out, &[("name", "machine"), ("class", "machine")])?;
    let mut numbers = ProcessNumbers::of(processes.iter().copied());
    let (mut group, mut location) = (0, 0);
    for (id, on_host) in (1..).zip(processes.chunk_by(|a, b| a.host == b.host)) {
        writeln!(out, "<systemtreenode Id=\"{id}\">")?;
        let name = format!("node {}", on_host[0].host);
        elements(out, &[("name", &name), ("class", "node")])?;
        for process in on_host {
            writeln!(out, "<locationgroup Id=\"{group}\">")?;
            let (name, rank) = (group_name(process), numbers.next(process).to_string());
            elements(
                out,
                &[("name", &name), ("rank", &rank), ("type", "process")],
            )?;
            for (index, thread) in process.threads.iter().enumerate() {
                writeln!(out, "<location Id=\"{}\">", location + index)?;
                let (name, rank) = (thread_name(index, thread), index.to_string());
                elements(out, &[("name", &name), ("rank", &rank), ("type", "thread")])?;
                writeln!(out, "</location>")?;
            }
            writeln!(out, "</locationgroup>")?;
            group += 1;
            location += process.threads.len();
        }
        writeln!(out, "</systemtreenode>")?;
    }
    writeln!(
        out,
        "</systemtreenode>\n<topologies>\n</topologies>\n</system>"
    )
}

fn group_name(process: &Process) -> String {
    match process.own_rank() {
        Some(rank) => format!("MPI Rank {rank}"),
        None if process.is_child => format!("Child process {}", process.pid),
        None => "Process".into(),
    }
}

fn thread_name(index: usize, thread: &Location) -> String {
    match (thread.master, thread.omp_thread) {
        _ if index == 0 => "Master thread".into(),
        (Some(_), Some(number)) => format!("OMP thread {number}"),
        (Some(_), None) => format!("OMP thread {index}"),
        (None, _) => format!("Pthread thread {index}"),
    }
}
