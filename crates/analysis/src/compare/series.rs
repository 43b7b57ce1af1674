//! Runs at several sizes, of the machine or of the problem, against the smallest.

use std::collections::{BTreeMap, BTreeSet};

use super::{Digest, Estimate, Size};
use crate::{Efficiency, ratio};

/// What the problem does as the machine grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// It stays the same.
    Strong,
    /// It grows with the number of threads.
    Weak,
}

/// The repeats at one size, with one set of arguments.
#[derive(Clone, Debug)]
pub struct Step {
    /// Never none.
    pub runs: Vec<Digest>,
    /// The number in its arguments that tells it from the other problems.
    pub problem_size: Option<f64>,
    /// With weak scaling, it allows for the larger problem. `None` if the kind of scaling is unknown.
    pub speed_up: Option<f64>,
    /// The speed-up as a share of the ideal one.
    pub efficiency: Option<f64>,
    /// The computation time that the reference implies, over that of this step.
    pub computation_scaling: Option<f64>,
}

impl Step {
    pub fn size(&self) -> Size {
        self.runs[0].size
    }

    pub fn arguments(&self) -> &[String] {
        &self.runs[0].arguments
    }

    pub fn wall_time(&self) -> Estimate {
        Estimate::of(&self.runs, |run| run.wall_time)
    }

    /// The mean POP efficiencies, if every run has them.
    pub fn pop(&self) -> Option<Efficiency> {
        let all = Option::<Vec<_>>::from_iter(self.runs.iter().map(|run| run.efficiency))?;
        let mean =
            |part: fn(&Efficiency) -> f64| crate::sum(all.iter().map(part)) / all.len() as f64;
        Some(Efficiency {
            parallel: mean(|e| e.parallel),
            load_balance: mean(|e| e.load_balance),
            communication: mean(|e| e.communication),
        })
    }

    /// POP's global efficiency.
    pub fn global(&self) -> Option<f64> {
        Some(self.pop()?.parallel * self.computation_scaling?)
    }

    fn rate(&mut self, reference: &Self, scaling: Scaling) {
        let gain = |figure: fn(&Digest) -> f64| {
            let mean = |runs| Estimate::of(runs, figure).mean;
            ratio(mean(&reference.runs), mean(&self.runs))
        };
        let threads = ratio(self.size().threads as f64, reference.size().threads as f64);
        let work = if scaling == Scaling::Weak {
            threads
        } else {
            1.0
        };
        let (speed_up, computation) = (gain(|run| run.wall_time), gain(Digest::computation));
        self.speed_up = Some(work * speed_up);
        self.efficiency = Some(ratio(work * speed_up, threads));
        self.computation_scaling = Some(work * computation);
    }
}

pub struct Series {
    /// The smallest first.
    pub steps: Vec<Step>,
    /// `None` if the arguments differ, and nobody has said what that means.
    pub scaling: Option<Scaling>,
    /// The number of different sets of arguments.
    pub problems: usize,
    /// Each problem ran at several sizes, and has its own reference.
    pub is_grid: bool,
    /// The runs that failed, are incomplete, or are of an earlier build than the rest of their step.
    pub left_out: Vec<Digest>,
}

impl Series {
    /// `runs` are oldest first, and `declared` is what the user says of them.
    pub fn of(runs: Vec<Digest>, declared: Option<Scaling>) -> Self {
        let (sound, mut left_out): (Vec<_>, Vec<_>) = runs.into_iter().partition(Digest::is_sound);
        let mut groups = BTreeMap::<_, Vec<Digest>>::new();
        for run in sound.into_iter().rev() {
            let group = groups.entry((run.size, run.problem)).or_default();
            match group.first().is_none_or(|newest| newest.is_of_build(&run)) {
                true => group.push(run),
                false => left_out.push(run),
            }
        }
        let mut sizes_of = BTreeMap::<u64, usize>::new();
        (groups.keys()).for_each(|key| *sizes_of.entry(key.1).or_default() += 1);
        let is_grid = sizes_of.len() > 1
            && sizes_of.values().all(|&sizes| sizes > 1)
            && declared != Some(Scaling::Weak);
        let scaling = declared.or((sizes_of.len() == 1).then_some(Scaling::Strong));

        let lines = Vec::from_iter(groups.values().map(|runs| &runs[0].arguments[..]));
        let problem_sizes = problem_sizes(&lines).unwrap_or_default();
        let steps = groups.into_values().enumerate().map(|(at, runs)| Step {
            runs,
            problem_size: problem_sizes.get(at).copied(),
            speed_up: None,
            efficiency: None,
            computation_scaling: None,
        });
        let mut steps = Vec::from_iter(steps);
        // The bits of positive numbers are in their order.
        steps.sort_by_cached_key(|step| {
            let problem = (
                step.problem_size.map(f64::to_bits),
                step.arguments().to_vec(),
            );
            (is_grid.then(|| problem.clone()), step.size(), problem)
        });
        if let Some(scaling) = scaling {
            let is_alike = |a: &Step, b: &Step| !is_grid || a.runs[0].problem == b.runs[0].problem;
            for alike in steps.chunk_by_mut(is_alike) {
                let reference = alike[0].clone();
                (alike.iter_mut()).for_each(|step| step.rate(&reference, scaling));
            }
        }
        Self {
            steps,
            scaling,
            problems: sizes_of.len(),
            is_grid,
            left_out,
        }
    }

    /// Whether the runs used different amounts of the machine.
    pub fn has_several_sizes(&self) -> bool {
        let mut pairs = self.steps.windows(2);
        pairs.any(|pair| pair[0].size() != pair[1].size())
    }

    pub fn has_several_builds(&self) -> bool {
        let mut pairs = self.steps.windows(2);
        pairs.any(|pair| !pair[0].runs[0].is_of_build(&pair[1].runs[0]))
    }
}

/// The numbers in a command's arguments, as in `-n=1e6` or `mesh_128.in`.
fn numbers(arguments: &[String]) -> Vec<f64> {
    let mut found = Vec::new();
    for word in arguments {
        let mut rest = word.as_str();
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            rest = &rest[start..];
            let may_belong = |c: &u8| c.is_ascii_digit() || b".eE+-".contains(c);
            let longest = rest.bytes().take(32).take_while(may_belong).count();
            let mut readings = (1..=longest)
                .rev()
                .map(|end| (end, rest[..end].parse::<f64>()));
            let reading = readings.find_map(|(end, number)| Some((end, number.ok()?)));
            let (end, number) = reading.expect("a digit is a number");
            found.push(number);
            rest = &rest[end..];
        }
    }
    found
}

/// For each command line, the first number that differs between all different lines.
fn problem_sizes(lines: &[&[String]]) -> Option<Vec<f64>> {
    let all = Vec::from_iter(lines.iter().map(|line| numbers(line)));
    let problems = BTreeSet::from_iter(lines).len();
    let count = all.first().filter(|_| problems > 1)?.len();
    all.iter().all(|own| own.len() == count).then_some(())?;
    let mut columns = (0..count).map(|at| Vec::from_iter(all.iter().map(|own| own[at])));
    columns.find(|column| {
        column.iter().all(|size| size.is_normal())
            && BTreeSet::from_iter(column.iter().map(|size| size.to_bits())).len() == problems
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_problem_size_is_the_number_that_varies() {
        let sizes = |lines: &[&str]| {
            let words = |line: &&str| Vec::from_iter(line.split(' ').map(String::from));
            let lines = Vec::from_iter(lines.iter().map(words));
            problem_sizes(&Vec::from_iter(lines.iter().map(|line| &line[..])))
        };
        assert_eq!(
            sizes(&["-i 9 -n=1e3", "-i 9 -n=2.5e4"]),
            Some(vec![1e3, 2.5e4])
        );
        assert_eq!(
            sizes(&["3d/mesh_64.in", "3d/mesh_128.in"]),
            Some(vec![64.0, 128.0])
        );
        for lines in [["small", "large"], ["4", "4"], ["0", "1"], ["1 2", "3"]] {
            assert_eq!(sizes(&lines), None, "{lines:?}");
        }
    }
}
