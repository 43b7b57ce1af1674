//! `--from` and `--to`.

use anyhow::{bail, ensure};
use rsinst_analysis::units::seconds;
use rsinst_model::Profile;

#[derive(clap::Args)]
pub struct Stretch {
    /// Only from this second of the run on
    #[arg(long, value_name = "S", value_parser = parse_second, allow_negative_numbers = true)]
    from: Option<f64>,

    /// Only up to this second of the run
    #[arg(long, value_name = "S", value_parser = parse_second, allow_negative_numbers = true)]
    to: Option<f64>,
}

fn parse_second(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('s').trim().parse().ok();
    let number = number.filter(|second: &f64| second.is_finite());
    number.ok_or("give the seconds since the start of the run, such as 12.5")
}

impl Stretch {
    /// The part of the run that was asked for.
    pub fn of(&self, mut profile: Profile) -> anyhow::Result<Profile> {
        if (self.from, self.to) == (None, None) {
            return Ok(profile);
        }
        ensure!(
            profile.has_history(),
            "--from and --to need a run that says what happened when. This one was recorded by \
             another tool, by an older rsinst, or where rsinst could not start its keeper"
        );
        let end = profile.wall_time();
        let (from, to) = (self.from.unwrap_or(0.0), self.to.unwrap_or(end));
        if !(0.0..end).contains(&from) || to <= 0.0 {
            bail!("that stretch lies outside the run, which lasted {end:.3} s");
        }
        ensure!(
            from < to,
            "--from must be less than --to; the run lasted {end:.3} s"
        );
        let to = to.min(end);
        let histories = profile
            .processes
            .iter()
            .flat_map(|it| &it.resources.history);
        let cut = histories.flat_map(|history| history.bounds());
        let cut = cut.filter(|&(start, end)| [from, to].iter().any(|&it| start < it && it < end));
        let grain = cut.map(|(start, end)| end - start).reduce(f64::max);
        let grain = grain.map_or(String::new(), |it| {
            format!(" from intervals of up to {}", seconds(it))
        });
        profile.narrow(from, to);
        profile.run.warnings.insert(format!(
            "These figures are of the stretch from {} to {} of a run of {}. They are \
             estimates{grain}, and leave out loops, files, the heap, locks and who sent to whom.",
            seconds(from),
            seconds(to),
            seconds(end),
        ));
        Ok(profile)
    }
}
