//! The time and the instructions of each loop.

use rsinst_model::code::{Code, Mix, SampledLoop, Usage};
use rsinst_model::loops::Remark;

pub struct LoopTotals<'a> {
    /// Its place in [`Code::loops`].
    pub index: usize,
    pub sampled: &'a SampledLoop,
    /// With inner loops.
    pub usage: Usage,
    pub mix: Mix,
    /// Without them.
    pub own: Usage,
    /// Likewise, and without the functions that it calls.
    pub own_mix: Mix,
    /// That of its own instructions, as an index into [`Code::builds`].
    pub build: Option<usize>,
}

impl LoopTotals<'_> {
    /// GCC gives up over the level of optimisation before it sees a call, which no level cures.
    pub fn remark(&self) -> Option<Remark> {
        match self.sampled.source.remark? {
            Remark::Level if self.own_mix.has(self.own_mix.calls) => Some(Remark::Call),
            said => Some(said),
        }
    }

    /// Whether samples found an innermost loop in a function of the program, and not of a library.
    pub fn calls_own_code(&self) -> bool {
        self.mix.all > self.own_mix.all
    }
}

/// The hottest first, and so an outer loop before its inner ones.
pub fn totals(code: &Code) -> Vec<LoopTotals<'_>> {
    let mut all =
        Vec::from_iter(
            code.loops
                .iter()
                .enumerate()
                .map(|(index, sampled)| LoopTotals {
                    index,
                    sampled,
                    usage: Usage::default(),
                    mix: Mix::default(),
                    own: Usage::default(),
                    own_mix: Mix::default(),
                    build: None,
                }),
        );
    for spot in &code.spots {
        if let Some(index) = spot.in_loop {
            let totals = &mut all[index];
            totals.own.absorb(&spot.usage);
            if !spot.is_called {
                totals.own_mix.absorb(&spot.mix);
                totals.build = totals.build.or(spot.build);
            }
        }
        for index in std::iter::successors(spot.in_loop, |&at| code.loops[at].outer) {
            all[index].usage.absorb(&spot.usage);
            all[index].mix.absorb(&spot.mix);
        }
    }
    all.retain(|it| it.usage.time() > 0.0);
    all.sort_by(|a, b| b.usage.time().total_cmp(&a.usage.time()));
    all
}
