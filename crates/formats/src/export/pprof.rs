//! pprof's gzipped protocol buffer: a sample for each call path of each thread.
//!
//! Field numbers are those of pprof's `profile.proto`. Texts are positions in its table of strings.

use std::collections::BTreeMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use rsinst_model::{Aggregation, Location, MetricId, PathId, Profile};

use super::protobuf::Message;
use super::{check_frames, label, whole};
use crate::labels::{ProcessNumbers, caveat, one_line};

// The fields of the outermost message.
const SAMPLE_TYPE: u8 = 1;
const SAMPLE: u8 = 2;
const LOCATION: u8 = 4;
const FUNCTION: u8 = 5;
const STRING_TABLE: u8 = 6;
const TIME_NANOS: u8 = 9;
const DURATION_NANOS: u8 = 10;
const COMMENT: u8 = 13;
const DEFAULT_SAMPLE_TYPE: u8 = 14;

#[derive(Default)]
struct Strings {
    table: Message,
    positions: HashMap<String, i64>,
}

impl Strings {
    fn of(&mut self, text: &str) -> i64 {
        let next = self.positions.len() as i64;
        let entry = self.positions.entry(one_line(text));
        *entry.or_insert_with_key(|text| {
            self.table.bytes(STRING_TABLE, text.as_bytes());
            next
        })
    }
}

/// A metric's place among a sample's values, and the factor that makes it a whole number.
type Columns = HashMap<MetricId, (usize, f64)>;

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let cells = profile.locations().flat_map(|location| &location.cells);
    check_frames(profile, cells.map(|cell| cell.path.index()))?;
    let mut strings = Strings::default();
    strings.of("");
    let mut head = definitions(profile, &mut strings);
    let columns = define_values(profile, &mut head, &mut strings);

    // Messages that follow each other read as one, so that samples need not wait in memory.
    let mut out = GzEncoder::new(out, Compression::fast());
    out.write_all(&head.0)?;
    let mut numbers = ProcessNumbers::of(profile.processes.iter());
    for process in &profile.processes {
        let number = numbers.next(process);
        for (index, thread) in process.threads.iter().enumerate() {
            let labels = [("process", number), ("thread", index as u64)];
            let labels = labels.map(|(key, number)| {
                Message::of(&[strings.of(key), strings.of(&number.to_string())])
            });
            out.write_all(&samples(profile, thread, &columns, &labels).0)?;
        }
    }
    out.write_all(&strings.table.0)?;
    out.finish()?.flush()
}

/// The run's description, and a function and a location for each region, with its id plus one.
fn definitions(profile: &Profile, strings: &mut Strings) -> Message {
    let mut head = Message::default();
    head.number(TIME_NANOS, profile.start_time().unwrap_or(0));
    head.number(DURATION_NANOS, (profile.wall_time() * 1e9) as i64);
    let mut comments = Vec::from_iter(profile.run.warnings.iter().cloned());
    comments.extend((!profile.is_complete()).then(|| "The run is incomplete.".into()));
    for (id, region) in (1..).zip(&profile.regions) {
        let (name, line) = (label(region), i64::from(region.line));
        let texts = [&name, &region.mangled_name, &region.file];
        let [shown, linked, file] = texts.map(|text| strings.of(text));
        head.bytes(FUNCTION, &Message::of(&[id, shown, linked, file, line]).0);
        let (mut location, line_field) = (Message::of(&[id]), 4);
        location.bytes(line_field, &Message::of(&[id, line]).0);
        head.bytes(LOCATION, &location.0);
        comments.extend(caveat(region).map(|caveat| format!("{name}: {caveat}")));
    }
    head.packed(COMMENT, comments.iter().map(|text| strings.of(text)));
    head
}

/// Time, visits, and the metrics that have values which add up to whole numbers or to times.
fn define_values(profile: &Profile, head: &mut Message, strings: &mut Strings) -> Columns {
    let mut has_values = vec![false; profile.metrics.len()];
    for value in profile.locations().flat_map(|location| &location.values) {
        has_values[value.metric.index()] = true;
    }
    let mut types = vec![("time".into(), "nanoseconds"), ("visits".into(), "count")];
    let mut columns = Columns::default();
    for (index, metric) in profile.metrics.iter().enumerate() {
        let (unit, factor) = match metric.unit.as_str() {
            _ if !has_values[index] || metric.aggregation != Aggregation::Sum => continue,
            "sec" => ("nanoseconds", 1e9),
            _ if !metric.integral => continue,
            "bytes" => ("bytes", 1.0),
            _ => ("count", 1.0),
        };
        columns.insert(MetricId::new(index), (types.len(), factor));
        types.push((profile.series_name(MetricId::new(index)), unit));
    }
    head.number(DEFAULT_SAMPLE_TYPE, strings.of("time"));
    for (name, unit) in types {
        head.bytes(
            SAMPLE_TYPE,
            &Message::of(&[strings.of(&name), strings.of(unit)]).0,
        );
    }
    columns
}

fn samples(profile: &Profile, thread: &Location, columns: &Columns, labels: &[Message]) -> Message {
    let empty = || vec![0_i64; 2 + columns.len()];
    let mut values = BTreeMap::<Option<PathId>, _>::new();
    for cell in &thread.cells {
        let counts = [whole(cell.time, 1e9), cell.visits].map(|n| n.min(i64::MAX as u64) as i64);
        values.entry(Some(cell.path)).or_insert_with(empty)[..2].copy_from_slice(&counts);
    }
    for value in &thread.values {
        if let Some(&(column, factor)) = columns.get(&value.metric) {
            let total = &mut values.entry(value.path).or_insert_with(empty)[column];
            *total = total.saturating_add((value.amount * factor).round() as i64);
        }
    }
    let (stack_field, value_field, label_field) = (1, 2, 3);
    let mut samples = Message::default();
    for (path, values) in values {
        let stack = path
            .into_iter()
            .flat_map(|path| profile.tree.ancestry(path));
        let mut sample = Message::default();
        sample.packed(
            stack_field,
            stack.map(|path| profile.tree[path].region.index() as i64 + 1),
        );
        sample.packed(value_field, values);
        for label in labels {
            sample.bytes(label_field, &label.0);
        }
        samples.bytes(SAMPLE, &sample.0);
    }
    samples
}
