//! What the overview says of devices and of one-sided libraries.

use rsinst_analysis::units::{bytes, seconds};
use rsinst_analysis::{Places, Summary, Totals, ratio};

use super::page::{FAINT, PLAIN};
use super::table::{Column, table};
use super::{Page, labels};

const MOST_ROWS: usize = 6;

/// The time metrics of the adapters, and what the split of thread time calls them.
const LAYERS: [(&str, &str); 3] = [
    ("shmem_time", "SHMEM"),
    ("armci_time", "ARMCI and Global Arrays"),
    ("accelerator_time", "accelerator calls"),
];

/// What a device's commands move, and how a sentence says so.
const TRANSFERS: [(&str, &str); 4] = [
    ("bytes_to_device", "written"),
    ("bytes_from_device", "read"),
    ("bytes_copied", "copied or filled"),
    ("bytes_mapped", "mapped"),
];

/// The name for the time that is neither computation, MPI nor OpenMP.
pub fn name_of_other(summary: &Summary) -> &'static str {
    let is_all = |(metric, _): &(&str, _)| summary.total(metric) > 0.99 * summary.overall.other;
    LAYERS.into_iter().find(is_all).map_or("other", |row| row.1)
}

pub fn one_sided_bytes(summary: &Summary) -> Option<String> {
    let [put, got] = ["bytes_put", "bytes_get"].map(|name| summary.total(name));
    let sentence = || format!("One-sided calls put {} and got {}.", bytes(put), bytes(got));
    (put + got > 0.0).then(sentence)
}

/// The kernels and transfers that kept the devices busy longest.
pub fn devices(page: &mut Page, summary: &Summary) {
    let profile = summary.profile;
    let Some(device_time) = profile.metric_named("device_time") else {
        return;
    };
    let time_of = |totals: &Totals| totals.sum_of(&[device_time]);
    let regions = summary.used_regions();
    let mut regions = Vec::from_iter(regions.filter(|(_, t)| t.values.contains_key(&device_time)));
    regions.sort_by(|a, b| time_of(b.1).total_cmp(&time_of(a.1)));
    let moved = TRANSFERS
        .iter()
        .filter_map(|(name, _)| profile.metric_named(name));
    let moved = Vec::from_iter(moved);
    let places = Places::of(summary);
    let rows = regions.iter().take(MOST_ROWS).map(|&(id, totals)| {
        let (time, moved) = (time_of(totals), totals.sum_of(&moved));
        let if_moved = |text: String| if moved > 0.0 { text } else { String::new() };
        vec![
            labels::name(profile.region(id)),
            seconds(time),
            labels::visits(profile.region(id), totals.visits),
            if_moved(bytes(moved)),
            if_moved(format!("{}/s", bytes(ratio(moved, time)))),
            labels::source_in_list(profile, &places, id),
        ]
    });
    page.gap();
    page.paragraph(PLAIN, "", &device_totals(summary));
    let columns = [
        Column::Name("Kernels and transfers"),
        Column::Number("device time"),
        Column::Number("calls"),
        Column::Number("bytes"),
        Column::Number("rate"),
        Column::Source("source"),
    ];
    table(page, &columns, &Vec::from_iter(rows));
    if regions.len() > MOST_ROWS {
        let more = regions.len() - MOST_ROWS;
        page.line(
            FAINT,
            &format!("({more} more: rsinst report --flat --metric device_time)"),
        );
    }
}

fn device_totals(summary: &Summary) -> String {
    let time = seconds(summary.total("device_time"));
    let mut sentence = format!("Device time {time}, beside the thread time");
    let moved = TRANSFERS.map(|(name, verb)| (summary.total(name), verb));
    for (index, (amount, verb)) in moved.iter().filter(|row| row.0 > 0.0).enumerate() {
        sentence += if index == 0 { ": " } else { ", " };
        sentence += &format!("{} {verb}", bytes(*amount));
    }
    sentence + "."
}
