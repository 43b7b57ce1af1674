//! The work of accelerators: each kernel and each copy.

use rsinst_analysis::units::{bytes, seconds};
use rsinst_analysis::{ratio, sum};
use rsinst_model::{MetricId, Profile, StandardMetric};
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::context::{Context, RegionRef};
use crate::document::labels;
use crate::document::section::{Link, Row, Section, Tone};

/// A kernel, a copy, or a call that made a device work.
#[derive(Serialize, JsonSchema)]
pub struct DeviceWork {
    region: RegionRef,
    launches: u64,
    /// Null if it was not recorded. It is no part of the host's time.
    device_time: Option<f64>,
    /// What it moved, in whichever direction.
    bytes: u64,
}

fn metrics_of_bytes(profile: &Profile) -> Vec<MetricId> {
    let all = (0..profile.metrics.len()).filter(|&at| profile.metrics[at].unit == "bytes");
    let counted_already = profile.metric_named(StandardMetric::BytesSentBack);
    Vec::from_iter(
        all.map(MetricId::new)
            .filter(|&id| Some(id) != counted_already),
    )
}

impl DeviceWork {
    pub fn all(context: &Context) -> Vec<Self> {
        let moved = metrics_of_bytes(context.profile);
        let regions = context.summary.used_regions().filter_map(|(id, totals)| {
            let device_time = context.device_time(id);
            let works = context.profile.region(id).is_device_work() || device_time.is_some();
            works.then(|| Self {
                region: context.region(id),
                launches: totals.visits,
                device_time,
                bytes: totals.sum_of(&moved) as u64,
            })
        });
        let (mut all, time) = (Vec::from_iter(regions), |w: &Self| {
            w.device_time.unwrap_or(0.0)
        });
        all.sort_by(|a, b| time(b).total_cmp(&time(a)).then(b.bytes.cmp(&a.bytes)));
        all
    }
}

pub fn section(context: &Context, most: usize) -> Section {
    let all = DeviceWork::all(context);
    let rows = all.iter().map(|work| {
        let id = work.region.id;
        let moved = (work.bytes > 0).then_some(work.bytes as f64);
        let rate = moved
            .zip(work.device_time)
            .map(|(moved, time)| ratio(moved, time));
        Row::about(Link::DeviceWork(id))
            .name(
                "Kernels and transfers",
                labels::name(context.profile.region(id)),
            )
            .figure("device time", work.device_time, seconds)
            .word(
                "calls",
                labels::visits(context.profile.region(id), work.launches),
            )
            .figure("bytes", moved, bytes)
            .figure("rate", rate, |rate| format!("{}/s", bytes(rate)))
            .source(labels::source_in_list(context, id))
    });
    let (totals, rest) = match all.iter().any(|work| work.device_time.is_some()) {
        true => (totals(context, &all), "--flat --metric device_time"),
        false => (String::new(), "--flat"),
    };
    Section::new("Devices")
        .say(Tone::Plain, totals)
        .first_rows(most, rest, rows)
}

/// `Device time 2.00 s, beside the thread time: 4.00 MiB to devices, 8 B from devices.`
fn totals(context: &Context, all: &[DeviceWork]) -> String {
    let time = seconds(context.summary.total(StandardMetric::DeviceTime));
    let mut sentence = format!("Device time {time}, beside the thread time");
    let mut separator = ':';
    for id in metrics_of_bytes(context.profile) {
        let regions = all
            .iter()
            .map(|work| &context.summary.regions[work.region.id.index()]);
        let moved = sum(regions.map(|totals| totals.sum_of(&[id])));
        if moved > 0.0 {
            let name = &context.profile.metrics[id.index()].name;
            let title = StandardMetric::named(name).map_or(&**name, |metric| metric.title());
            let way = title.trim_start_matches("Bytes ");
            sentence += &format!("{separator} {} {way}", bytes(moved));
            separator = ',';
        }
    }
    sentence + "."
}
