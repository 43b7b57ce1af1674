//! Adds what the resources say of call paths to the metrics, so that every view has it.

use crate::CallSite;
use crate::{Process, Profile, StandardMetric, Value};

impl Profile {
    /// Call it once, when all processes are there.
    pub fn add_resource_metrics(&mut self) {
        let mut processes = std::mem::take(&mut self.processes);
        for Process {
            resources, threads, ..
        } in &mut processes
        {
            let mut add = |metric, call_site: Option<&CallSite>, amount| {
                if let Some(thread) =
                    threads.get_mut(call_site.map_or(0, |call_site| call_site.thread))
                {
                    let path = call_site.map(|call_site| call_site.path);
                    thread.values.push(Value {
                        path,
                        metric,
                        amount,
                    });
                }
            };
            for holder in &resources.holders {
                let blame = self.define_metric(StandardMetric::WaitingCaused);
                add(blame, Some(&holder.call_site), holder.time);
            }
            let Some(heap) = &resources.heap else {
                continue;
            };
            self.define_metric(StandardMetric::BytesAllocated);
            let at_peak = self.define_metric(StandardMetric::BytesAtPeak);
            let left = self.define_metric(match heap.is_settled {
                true => StandardMetric::BytesLeaked,
                false => StandardMetric::BytesInUse,
            });
            for blocks in &heap.blocks {
                for (metric, amount) in [(left, blocks.bytes), (at_peak, blocks.at_peak)] {
                    if amount > 0 {
                        add(metric, Some(&blocks.call_site), amount as f64);
                    }
                }
            }
            let peak = self.define_metric(StandardMetric::HeapPeak);
            add(peak, None, heap.peak as f64);
            // The counter of a trace, which would otherwise show as 0.
            if let Some(counter) = self.metric_named(StandardMetric::HeapInUse) {
                add(counter, None, heap.in_use as f64);
            }
            for overrun in &heap.overruns {
                let overruns = self.define_metric(StandardMetric::HeapOverruns);
                let call_site = overrun.call_site.as_ref().or(overrun.allocation.as_ref());
                add(overruns, call_site, overrun.count as f64);
            }
        }
        self.processes = processes;
    }
}
