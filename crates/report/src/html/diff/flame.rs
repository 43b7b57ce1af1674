//! The call tree of two sets of runs, coloured by what grew and shrank.

use std::fmt::Write;

use rsinst_analysis::compare::Comparison;
use rsinst_analysis::units::seconds;
use rsinst_analysis::{ratio, sum};

use super::escaped;

const ROW: usize = 22;
const MOST_LEVELS: usize = 100;
/// Of the whole width.
const NARROWEST: f64 = 0.001;
/// In per cent. On a deeper colour, the names would be hard to read.
const STRONGEST_TINT: f64 = 55.0;

/// Each call path is as wide as the longer of its two times, so that one which is gone shows too.
pub fn draw(comparison: &Comparison) -> String {
    let tree = &comparison.union.tree;
    let [mut before, mut after, mut widths] = [(); 3].map(|()| vec![0.0; tree.len()]);
    let mut own_changes = vec![0.0; tree.len()];
    for change in comparison.paths() {
        let (at, time) = (change.path.index(), change.time);
        (before[at], after[at]) = (time.before.mean, time.after.mean);
        widths[at] = before[at].max(after[at]);
        own_changes[at] = if time.is_within_spread() {
            0.0
        } else {
            time.difference()
        };
    }
    let largest = own_changes
        .iter()
        .fold(0.0, |most, own| own.abs().max(most));
    for values in [&mut before, &mut after, &mut widths] {
        tree.accumulate(values);
    }
    let mut children = tree.children();
    children.sort_descending(&widths);
    let whole = sum(children.of(None).iter().map(|root| widths[root.index()]));

    // For each level, where its next box starts.
    let (mut edges, mut boxes, mut levels) = (vec![0.0], String::new(), 0);
    for (path, depth) in children.preorder() {
        let (at, left) = (path.index(), edges[depth]);
        let width = ratio(widths[at], whole);
        edges.truncate(depth);
        edges.extend([left + width, left]);
        if width < NARROWEST || depth >= MOST_LEVELS {
            continue;
        }
        levels = levels.max(depth + 1);
        let (region, change) = (comparison.union.region_at(path), own_changes[at]);
        let sign = if change > 0.0 { "+" } else { "" };
        let tip = format!(
            "{}: {} before, {} after; own time {sign}{}",
            region.name,
            seconds(before[at]),
            seconds(after[at]),
            seconds(change),
        );
        _ = writeln!(
            boxes,
            "<div class=\"{}\" style=\"left:{:.3}%;width:{:.3}%;top:{}px;--tint:{:.0}%\" title=\"{}\">{}</div>",
            if change > 0.0 { "poor" } else { "accent" },
            100.0 * left,
            100.0 * width,
            ROW * depth,
            STRONGEST_TINT * ratio(change.abs(), largest),
            escaped(&tip),
            escaped(&region.short_name),
        );
    }
    format!(
        "<div class=\"frames\" style=\"height:{}px\">\n{boxes}</div>\n<p class=\"muted\">Callees lie \
         below their callers, each as wide as the longer of its two times. Red: its own time grew. \
         Blue: it shrank. The deeper the colour, the larger the change. Point at a box for its \
         figures.</p>\n",
        ROW * levels
    )
}
