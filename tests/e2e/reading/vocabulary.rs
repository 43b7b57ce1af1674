//! A row in the table of kinds or of metrics is all it takes to appear in every output.

use rsinst_model::{Formula, Kind, Record, Role, StandardMetric, Traits};
use serde_json::Value;

use super::assert_near;
use super::synthetic::{RUN, hybrid_rank};
use crate::snapshots::page_data;
use crate::support::Scratch;

const REGION_TIME: f64 = 0.01;

/// A region for each role of each kind, one that only another tool knows, and one for each metric that
/// claims regions by name.
fn regions() -> Vec<Record> {
    let record = |kind, role, name: String| Record {
        kind,
        role,
        short_name: name.clone(),
        name,
        ..Record::default()
    };
    let listed = Traits::all().iter().flat_map(|row| {
        let roles = row.roles.iter();
        roles.filter_map(|&role| Some((row.kind?, role)))
    });
    let all = listed.chain([(Kind::from("gaspi"), Role::from("notify"))]);
    let by_role = all.enumerate().map(|(number, (kind, role))| match role {
        // Lists call it so, whatever its name.
        Role::ImplicitBarrier => record(kind, role, role.name().into()),
        _ => record(kind, role, format!("region{number}x")),
    });
    let by_name = StandardMetric::ALL
        .iter()
        .filter_map(|metric| match metric.formula() {
            Formula::Time(kind, [pattern, ..]) => Some(record(
                kind.unwrap_or_default(),
                Role::Function,
                pattern.replace('*', ""),
            )),
            _ => None,
        });
    by_role.chain(by_name).collect()
}

/// Two unequal ranks that visit these regions, and record there all that can be recorded.
fn experiment(regions: &[Record]) -> Scratch {
    let scratch = Scratch::new();
    let recorded =
        Vec::from_iter(
            StandardMetric::ALL
                .iter()
                .filter(|&&metric| match metric.formula() {
                    Formula::Sum(terms, _) => terms == [metric],
                    formula => matches!(formula, Formula::Recorded(_) | Formula::Traced),
                }),
        );
    for rank in 0..2 {
        let mut image = hybrid_rank(rank);
        image
            .lasting(20.0)
            .first_thread()
            .spend("main@1 > omp parallel@30", 1, 1.0);
        for region in regions {
            image.spend(&format!("main@1 > {region}"), 1, REGION_TIME);
        }
        for region in regions.iter().filter(|region| region.kind == Kind::Mpi) {
            image.at(&format!("main@1 > {region}"));
            for metric in &recorded {
                let amount = if metric.unit() == "sec" {
                    0.001
                } else {
                    1.0_f64
                };
                image.value(metric.name(), "double", amount.to_le_bytes());
            }
        }
        image.save(&scratch, RUN, rank);
    }
    scratch
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut all = list.as_array().unwrap().iter();
    all.find(|item| item["name"] == name)
        .unwrap_or_else(|| panic!("{name} is missing"))
}

#[test]
fn every_kind_and_role_is_in_the_terminal_the_json_and_the_page() {
    let scratch = experiment(&regions());
    let (json, page) = (scratch.report().0, page_data(&scratch, ""));
    let screen = scratch.run("rsinst report --flat --min 0%");
    for region in regions() {
        let found = named(&json["regions"], &region.name);
        assert_eq!(
            [&found["kind"], &found["role"]],
            [region.kind.name(), region.role.name()]
        );
        assert_near(&found["time_exclusive"], 2.0 * REGION_TIME);
        named(&page["regions"], &region.name);
        assert!(screen.contains(&region.name), "{region} in\n{screen}");
    }
}

/// The metrics that are not zero, each of which must be the same in all outputs.
fn metrics_shown(scratch: &Scratch) -> Vec<StandardMetric> {
    let (json, page) = (scratch.report().0, page_data(scratch, ""));
    let screen = scratch.run("rsinst report --metrics --min 0%");
    let total = |metric: StandardMetric| json["metrics"][metric.name()].as_f64().unwrap();
    let present = Vec::from_iter(
        StandardMetric::ALL
            .iter()
            .copied()
            .filter(|&m| total(m) > 0.0),
    );
    for &metric in &present {
        let (name, title) = (metric.name(), metric.title());
        let shown = named(&page["metrics"], name);
        assert_eq!([&shown["title"], &shown["unit"]], [title, metric.unit()]);
        assert_near(&shown["total"], total(metric));
        let is_row = |line: &str| {
            line.trim_start().starts_with(title) && line.ends_with(&format!(" {name}"))
        };
        assert!(screen.lines().any(is_row), "{name} in\n{screen}");
    }
    present
}

#[test]
fn every_metric_is_in_the_terminal_the_json_and_the_page() {
    let mut regions = regions();
    let mut shown = metrics_shown(&experiment(&regions));
    // No thread counts as idle in a run with calls of POSIX threads.
    regions.retain(|region| region.kind != Kind::Pthread);
    shown.extend(metrics_shown(&experiment(&regions)));
    let missing = StandardMetric::ALL
        .iter()
        .filter(|metric| !shown.contains(metric));
    assert_eq!(Vec::from_iter(missing.map(|metric| metric.name())), [""; 0]);
}
