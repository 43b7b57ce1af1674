//! Gives the samples of an image to the program's own lines, their loops and the libraries that
//! they call.

use foldhash::HashMap;
use rsinst_model::code::{Code, Counter, HotSpot, Mix, SampledLoop, Service, Usage};
use rsinst_model::owner::Owner;
use rsinst_model::{PathId, Profile, Region, RegionId, StandardMetric, Statistic};

use super::constructs::is_statement;
use super::identity::may_be;
use super::{FrameId, Frames, Step, TreePlace};
use crate::native::image::Image;
use crate::symbols::{Call, Insight, Purpose, Symbols};

/// What a frame is, wherever it stands.
#[derive(Default)]
struct Facts {
    /// The innermost of its calls that runs a line of the program.
    own_call: Option<usize>,
    insight: Insight,
    /// It is rsinst's, MPI's or OpenMP's, so that its time is not the calling line's.
    is_apart: bool,
    /// What its function is for, what the function that it calls is, and what its own samples show.
    service: Option<Service>,
    callee: Option<Service>,
    running: Option<Service>,
}

/// What the frames of a stack have come to, down to one of them.
#[derive(Clone, Copy, Default)]
struct Stack {
    /// The innermost nodes with a line of the program, and with a loop.
    own: Option<(usize, FrameId)>,
    in_loop: Option<(usize, FrameId)>,
    /// The frame with that line is of a [`HotSpot::brief_callee`].
    is_brief_callee: bool,
    service: Option<(Service, Namer)>,
    is_apart: bool,
}

/// The frame that has a library function's name.
#[derive(Clone, Copy)]
enum Namer {
    Itself(FrameId),
    Caller(FrameId),
}

/// The path, line, loop and callee of a spot, whether its loop calls it, and its brief callee.
type Key = (
    PathId,
    String,
    u32,
    Option<usize>,
    Option<(Service, String)>,
    bool,
    Option<RegionId>,
);

#[derive(Default)]
pub struct Collector {
    code: Code,
    facts: HashMap<usize, Facts>,
    /// From the numbers that [`Symbols`] has for loops.
    loops: HashMap<usize, usize>,
    spots: HashMap<Key, usize>,
}

impl Frames {
    /// `values` go with the image's, and `steps` and `places` with its paths.
    pub fn collect_code(
        &mut self,
        profile: &Profile,
        image: &Image,
        values: &[Statistic],
        steps: &[Step],
        places: &[TreePlace],
    ) {
        let mut collector = std::mem::take(&mut self.collector);
        collector.read_notes(image);
        collector.add_waits(image, places);
        if image
            .values
            .iter()
            .any(|it| image.definitions[it.definition].gives_time)
        {
            let usages = usages(profile, image, values);
            let mut stacks: Vec<Stack> = Vec::with_capacity(steps.len());
            for (local, (node, step)) in image.paths.iter().zip(steps).enumerate() {
                let Step::Frame(id) = *step else {
                    stacks.push(Stack::default());
                    continue;
                };
                let above = node.parent.map(|parent| stacks[parent as usize]);
                collector
                    .facts
                    .entry(id.0)
                    .or_insert_with(|| self.facts(id));
                let (below, here) = collector.descend(above.unwrap_or_default(), local, id);
                stacks.push(below);
                let usage = &usages[local];
                if (usage.time() > 0.0 || !usage.counts.is_empty()) && !here.is_apart {
                    collector.add(self, profile, places, here, (local, id), usage);
                }
            }
        }
        self.collector = collector;
    }

    fn facts(&mut self, id: FrameId) -> Facts {
        let frame = &self.frames[id.0];
        let Some(address) = frame.address else {
            return Facts {
                is_apart: true,
                ..Facts::default()
            };
        };
        let calls = Vec::from_iter(frame.calls.iter().map(|(call, _)| call.clone()));
        let has_lines = frame.library.is_none() && calls.iter().any(|call| call.at_line > 0);
        let insight = match frame.own_call.is_some() || has_lines && !frame.is_start_up {
            true => self.symbols.examine(address, &calls),
            false => Insight::default(),
        };
        // A prefix map may have made the name of a listed loop's file relative.
        let listed = insight
            .in_loop
            .map(|(_, call)| call)
            .filter(|&at| at < calls.len());
        let own_call = frame.own_call.max(listed);
        let foreign = calls.first().filter(|_| own_call.is_none());
        // The vector functions of libmvec have the names of the scalar ones.
        let module = self.symbols.module(address.module);
        let is_of_vectors = module.is_some_and(|it| it.file_name().starts_with("libmvec"));
        let foreign = foreign.filter(|_| !is_of_vectors);
        let is_probe = |call: &Call| matches!(call.purpose, Purpose::Own | Purpose::OwnHelper);
        Facts {
            own_call,
            is_apart: matches!(frame.owner, Owner::Mpi | Owner::OpenMp)
                || calls.iter().any(is_probe),
            service: foreign.and_then(|call| Service::of(&call.name)),
            running: foreign.and_then(|call| Service::of_running(&call.name)),
            callee: Service::of(&insight.callee),
            insight,
        }
    }

    fn call(&self, id: FrameId, index: usize) -> &Call {
        &self.frames[id.0].calls[index].0
    }

    /// The path of one of a frame's calls, from that of its innermost.
    fn path_of_call(&self, profile: &Profile, id: FrameId, index: usize, path: PathId) -> PathId {
        let inlined = self.frames[id.0].calls.iter().skip(index + 1).rev();
        let leave = |path: PathId, is_left: &dyn Fn(&Region) -> bool| {
            let parent = profile.tree[path].parent;
            parent
                .filter(|_| is_left(profile.region_at(path)))
                .unwrap_or(path)
        };
        inlined.fold(leave(path, &is_statement), |path, (call, _)| {
            leave(leave(path, &|region| may_be(region, call)), &is_statement)
        })
    }
}

/// That of each of the image's paths.
fn usages(profile: &Profile, image: &Image, values: &[Statistic]) -> Vec<Usage> {
    let counters = Vec::from_iter(profile.metrics.iter().map(|it| Counter::named(&it.name)));
    let mut usages = vec![Usage::default(); image.paths.len()];
    for (value, statistic) in image.values.iter().zip(values) {
        let Some(usage) = value.path.map(|local| &mut usages[local]) else {
            continue;
        };
        let (metric, seconds) = (&image.definitions[value.definition], statistic.sum.max(0.0));
        if let Some(counter) = counters[statistic.metric.index()].filter(|_| metric.gives_hits) {
            usage.counts.add(counter, value.count, statistic.sum);
        }
        match metric.part_of_time {
            Some(StandardMetric::KernelTime) => usage.kernel += seconds,
            Some(StandardMetric::PageFaultTime) => usage.faults += seconds,
            Some(StandardMetric::OffCpuTime) => usage.off += seconds,
            _ if metric.gives_hits => usage.samples = usage.samples.saturating_add(value.count),
            _ => {}
        }
    }
    for cell in image
        .process
        .threads
        .iter()
        .flat_map(|thread| &thread.cells)
    {
        let usage = &mut usages[cell.path.index()];
        usage.off = usage.off.min(cell.time);
        usage.busy = cell.time - usage.off;
        usage.kernel = usage.kernel.min(usage.busy);
        usage.faults = usage.faults.min(usage.kernel);
    }
    usages
}

impl Collector {
    fn read_notes(&mut self, image: &Image) {
        let code = &mut self.code;
        for (key, value) in &image.notes {
            match (key.as_str(), value.parse::<u32>()) {
                ("vector_bits", Ok(bits)) => code.vector_bits = bits,
                ("processors", Ok(count)) => {
                    code.host_processors = code.host_processors.max(count.into());
                }
                _ => {}
            }
        }
    }

    fn add_waits(&mut self, image: &Image, places: &[TreePlace]) {
        for (node, place) in image.paths.iter().zip(places) {
            if let Some(path) = place.path.filter(|_| node.blocked > 0.0) {
                *self.code.waits.entry(path).or_default() += node.blocked;
            }
        }
    }

    /// The stack for a frame's callees, and for its own samples.
    fn descend(&self, mut stack: Stack, local: usize, id: FrameId) -> (Stack, Stack) {
        let facts = &self.facts[&id.0];
        if facts.own_call.is_some() {
            let in_loop = facts.insight.in_loop.map(|_| (local, id));
            let caller = stack.own.map(|(_, id)| self.facts[&id.0].insight.linkage);
            stack = Stack {
                is_brief_callee: in_loop.is_none()
                    && stack.in_loop.is_some()
                    && caller.is_some_and(|it| it.could_inline(facts.insight.linkage)),
                own: Some((local, id)),
                in_loop: in_loop.or(stack.in_loop),
                ..Stack::default()
            };
        }
        stack.is_apart |= facts.is_apart;
        stack.service = stack
            .service
            .or(facts.service.map(|it| (it, Namer::Itself(id))));
        let (mut below, mut here) = (stack, stack);
        below.service = stack
            .service
            .or(facts.callee.map(|it| (it, Namer::Caller(id))));
        here.service = stack
            .service
            .or(facts.running.map(|it| (it, Namer::Itself(id))));
        (below, here)
    }

    fn add(
        &mut self,
        frames: &Frames,
        profile: &Profile,
        places: &[TreePlace],
        stack: Stack,
        (leaf, leaf_id): (usize, FrameId),
        usage: &Usage,
    ) -> Option<()> {
        let in_loop = stack.in_loop.and_then(|(local, id)| {
            let (number, call) = self.facts[&id.0].insight.in_loop?;
            let path = frames.path_of_call(profile, id, call, places[local].path?);
            Some(self.add_loop(&frames.symbols, number, path))
        });
        let (local, id) = stack.own?;
        let facts = &self.facts[&id.0];
        let call = frames.call(id, facts.own_call?);
        let path = frames.path_of_call(profile, id, facts.own_call?, places[local].path?);
        let callee = stack.service.map(|(service, namer)| match namer {
            Namer::Itself(id) => (service, frames.call(id, 0).name.clone()),
            Namer::Caller(id) => (service, self.facts[&id.0].insight.callee.clone()),
        });
        let is_called = stack.in_loop.is_none_or(|(local, _)| local != leaf);
        let function = frames.frames[id.0].calls[0].1;
        let brief_callee = function.filter(|_| stack.is_brief_callee && local == leaf);
        let key = (
            path,
            call.at_file.clone(),
            call.at_line,
            in_loop,
            callee,
            is_called,
            brief_callee,
        );
        let spots = &mut self.code.spots;
        let index = *self.spots.entry(key).or_insert_with_key(|key| {
            spots.push(HotSpot {
                path,
                file: key.1.clone(),
                line: key.2,
                in_loop,
                build: facts.insight.build,
                callee: key.4.clone(),
                usage: Usage::default(),
                mix: Mix::default(),
                is_called,
                brief_callee,
            });
            spots.len() - 1
        });
        spots[index].usage.absorb(usage);
        if stack.service.is_none() {
            let block = &self.facts[&leaf_id.0].insight.block;
            spots[index]
                .mix
                .absorb(&Mix::of(block, usage.in_user_mode()));
        }
        Some(())
    }

    /// Adds a loop with those around it, as far as they are new.
    fn add_loop(&mut self, symbols: &Symbols, innermost: usize, path: PathId) -> usize {
        let known = symbols.loops();
        let nest = Vec::from_iter(std::iter::successors(Some(innermost), |&at| {
            known[at].outer
        }));
        let mut outer = None;
        for number in nest.into_iter().rev() {
            outer = Some(*self.loops.entry(number).or_insert_with(|| {
                self.code.loops.push(SampledLoop {
                    source: known[number].source.clone(),
                    outer,
                    is_innermost: known[number].is_innermost,
                    path,
                });
                self.code.loops.len() - 1
            }));
        }
        outer.unwrap_or_default()
    }

    pub fn finish(self, symbols: &Symbols) -> Code {
        Code {
            builds: symbols.builds().to_vec(),
            ..self.code
        }
    }
}
