//! Small functions that the compiler cannot inline into the loops that call them.

use rsinst_model::code::{Code, HotSpot};

use super::builds::slowing;
use super::samples::{At, Group, crowding, report};
use crate::findings::cause::{Cause, Shortcoming};
use crate::findings::search::Search;
use crate::heaviest;

pub fn search(search: &mut Search) {
    let code = &search.summary.profile.code;
    let spots = code.spots.iter().filter(|spot| would_gain(code, spot));
    let group = Group::of(spots, |spot| spot.usage.in_user_mode());
    let functions = group.split_by(|spot| spot.brief_callee);
    let hottest = heaviest(&functions, |(_, spots)| spots.seconds());
    if let Some((&function, spots)) = hottest.filter(|_| group.has_enough_samples())
        && let Some(spot) = spots.hottest()
    {
        let profile = search.summary.profile;
        let mut paths = profile.tree.ancestry(spot.path);
        let path = paths.find(|&path| search.region_id(path) == function);
        let at = At {
            path: path.unwrap_or(spot.path),
            file: &profile.region(function).file,
            line: profile.region(function).line,
        };
        let cause = Cause::Unoptimised(Shortcoming::NoInlining);
        report(search, group.seconds() * crowding(code), 0.4, at, cause);
    }
}

/// A division or a square root takes longer than the call.
fn would_gain(code: &Code, spot: &HotSpot) -> bool {
    let is_ready = |build: usize| {
        let build = &code.builds[build];
        let links_whole = |flag: &str| flag.starts_with("-flto") || flag.starts_with("-ipo");
        slowing(build, &spot.mix).is_none() && !build.flags.split(' ').any(links_whole)
    };
    spot.brief_callee.is_some()
        && spot.mix.divisions + spot.mix.roots == 0.0
        && spot.build.is_some_and(is_ready)
}
