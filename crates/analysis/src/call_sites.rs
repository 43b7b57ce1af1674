//! MPI's call sites, summed over call paths, threads and processes.

use std::collections::BTreeMap;

use rsinst_model::mpi_calls::CallSums;
use rsinst_model::{Kind, PathId, Profile, RegionId};

use crate::resources::Site;
use crate::{Places, Summary};

/// The calls of one function from one line or, where lines are unknown, from one caller.
pub struct CallSiteTotals<'a> {
    /// With the call path that has most of the time.
    pub site: Site<'a>,
    pub region: RegionId,
    pub sums: CallSums,
    /// The time of each process that made the call, by its index.
    pub times: Vec<(usize, f64)>,
}

/// The longest first. `None` if MPI was called and the input does not say from where.
pub fn all<'a>(summary: &Summary<'a>, places: &Places) -> Option<Vec<CallSiteTotals<'a>>> {
    let profile = summary.profile;
    let mut found = BTreeMap::new();
    for (process, owner) in profile.processes.iter().enumerate() {
        for calls in &owner.resources.mpi_calls {
            let site = Site::of(&calls.call_site);
            let region = profile.tree[site.path].region;
            let caller = places.caller(site.path).filter(|_| site.file.is_empty());
            let key = (region, site.file, site.line, caller);
            let (totals, by_path) = found.entry(key).or_insert_with(|| {
                let totals = CallSiteTotals {
                    site,
                    region,
                    sums: CallSums::default(),
                    times: Vec::new(),
                };
                (totals, BTreeMap::<PathId, f64>::new())
            });
            totals.sums.absorb(&calls.sums);
            *by_path.entry(site.path).or_default() += calls.sums.time;
            match totals.times.last_mut() {
                Some((last, time)) if *last == process => *time += calls.sums.time,
                _ => totals.times.push((process, calls.sums.time)),
            }
        }
    }
    let mut found = Vec::from_iter(found.into_values().map(|(mut totals, by_path)| {
        let hottest = by_path.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        totals.site.path = hottest.map_or(totals.site.path, |(path, _)| path);
        totals
    }));
    found.sort_by(|a, b| b.sums.time.total_cmp(&a.sums.time));
    let mut regions = summary.used_regions();
    let has_mpi = regions.any(|(id, _)| profile.region(id).kind == Kind::Mpi);
    (!found.is_empty() || !has_mpi).then_some(found)
}

/// The known line with the most time among those from which a call path is reached.
pub fn hottest_line(profile: &Profile, path: PathId) -> Option<(Site<'_>, CallSums)> {
    let mut lines = BTreeMap::<Site, CallSums>::new();
    let all = profile.processes.iter();
    for calls in all.flat_map(|process| &process.resources.mpi_calls) {
        if calls.call_site.path == path && calls.call_site.line > 0 {
            let sums = lines.entry(Site::of(&calls.call_site)).or_default();
            sums.absorb(&calls.sums);
        }
    }
    let lines = lines.into_iter();
    lines.max_by(|a, b| a.1.time.total_cmp(&b.1.time))
}
