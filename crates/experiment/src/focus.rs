//! Finds the call paths that `--focus NAME` means.

use std::collections::BTreeSet;

use anyhow::anyhow;
use rsinst_model::{Kind, PathId, PathMap, Profile, Region};

const MOST_SUGGESTIONS: usize = 5;
const LEAST_LIKENESS: f64 = 0.75;

/// `[FUNCTION: ]NAME[@[FILE:]LINE]`.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    function: Option<&'a str>,
    name: &'a str,
    place: Option<(&'a str, u32)>,
    is_same: fn(&str, &str) -> bool,
}

impl<'a> Wanted<'a> {
    /// The ways to read a text, the most literal first.
    fn readings(text: &'a str) -> impl Iterator<Item = Self> {
        let placed = text.rsplit_once('@').and_then(|(name, place)| {
            let (file, line) = place.rsplit_once(':').unwrap_or(("", place));
            Some((name.trim_end(), Some((file, line.parse().ok()?))))
        });
        let (name, place) = placed.unwrap_or((text, None));
        let (function, construct) = name.split_once(": ").unzip();
        let splits = [
            (None, text, None),
            (None, name, place),
            (function, construct.unwrap_or(name), place),
        ];
        let comparisons: [fn(&str, &str) -> bool; 2] = [|a, b| a == b, str::eq_ignore_ascii_case];
        comparisons.into_iter().flat_map(move |is_same| {
            splits.map(|(function, name, place)| Self {
                function,
                name,
                place,
                is_same,
            })
        })
    }

    fn names(&self, region: &Region, name: &str) -> bool {
        let with_scope = region.name.split('(').next().unwrap_or_default();
        let construct = region.short_name.strip_prefix("omp ").unwrap_or_default();
        let is_listed_so = self.function.is_some() && (self.is_same)(construct, name);
        let names = [&*region.short_name, &region.name, with_scope];
        !name.is_empty() && (is_listed_so || names.iter().any(|own| (self.is_same)(own, name)))
    }

    fn chooses(&self, profile: &Profile, path: PathId) -> bool {
        let region = profile.region_at(path);
        let is_at = |(file, line)| region.line == line && region.file.ends_with(file);
        let is_in = |function| {
            let above = profile.tree.ancestry(path).skip(1);
            let mut above = above.map(|path| profile.region_at(path));
            let owner = above.find(|region| region.kind == Kind::Function);
            owner.is_some_and(|owner| self.names(owner, function))
        };
        self.names(region, self.name)
            && self.place.is_none_or(is_at)
            && self.function.is_none_or(is_in)
    }
}

/// Reduces a profile to the regions of this name, with all below them.
pub fn apply(profile: &mut Profile, name: &str) -> anyhow::Result<PathMap> {
    let mut choices = Wanted::readings(name.trim()).map(|wanted| {
        let paths = profile.tree.iter();
        Vec::from_iter(paths.map(|(path, _)| wanted.chooses(profile, path)))
    });
    let chosen = choices.find(|chosen| chosen.contains(&true));
    let chosen = chosen.ok_or_else(|| no_match(profile, name))?;
    Ok(profile.focus(name, &chosen))
}

fn no_match(profile: &Profile, name: &str) -> anyhow::Error {
    let bare = name.split('@').next().unwrap_or_default().to_lowercase();
    let regions = profile.tree.iter().map(|(path, _)| profile.region_at(path));
    let spellings = BTreeSet::from_iter(regions.map(|region| {
        let line = (name.contains('@') && region.line > 0).then_some(region.line);
        (&*region.short_name, line)
    }));
    let mut near = Vec::from_iter(spellings.into_iter().filter_map(|(own, line)| {
        let lower = own.to_lowercase();
        let likeness = strsim::jaro_winkler(&bare, &lower);
        let text = line.map_or(format!("`{own}`"), |line| format!("`{own}@{line}`"));
        (likeness >= LEAST_LIKENESS || lower.contains(&bare)).then_some((likeness, text))
    }));
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near = Vec::from_iter(near.into_iter().take(MOST_SUGGESTIONS).map(|one| one.1));
    let hint = match near.is_empty() {
        true => String::new(),
        false => format!(" The nearest: {}.", near.join(", ")),
    };
    let (experiment, number) = (&profile.run.experiment, profile.run.number);
    anyhow!(
        "run {number} of {experiment} has no region `{name}`.{hint} `rsinst report --flat` lists all"
    )
}
