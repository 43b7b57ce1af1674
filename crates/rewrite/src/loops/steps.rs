//! Works out how each array access moves with each index, and which reads need an earlier step.

use std::cell::Cell;

use rsinst_model::loops::{Access, CarriedRead, Loop, LoopKind, Pattern, Step};

use super::nests::{Change, Moment, Nests, Reference};
use super::polynomial::{Factor, Origin, Polynomial};

/// An access has steps for no more of the indices around it.
const MOST_INDICES: usize = 8;
/// How many factors are looked at for one access and index, through all assignments.
const MOST_FACTORS: u32 = 200;

/// An expression's value, and what a step of the index adds to it.
struct Linear {
    value: Polynomial,
    slope: Polynomial,
}

impl Linear {
    fn fixed(value: Polynomial) -> Self {
        let slope = Polynomial::default();
        Self { value, slope }
    }
}

/// The error is the pattern of an expression that is not linear in the index.
type Motion<T> = Result<T, Pattern>;

/// One index that takes a step, as seen from the body of its own loop or of one inside that.
struct Stepping<'a> {
    nests: &'a Nests,
    index: &'a str,
    own: usize,
    seen_from: usize,
    factors_left: Cell<u32>,
}

impl Stepping<'_> {
    fn expression(&self, expression: &Polynomial, at: Moment) -> Motion<Linear> {
        let mut sum = Linear::fixed(0.into());
        for (factors, number) in expression.terms() {
            let mut product = Linear::fixed(1.into());
            for factor in factors {
                let next = self.factor(factor, at)?;
                let slope = match (product.slope.is_zero(), next.slope.is_zero()) {
                    (true, _) => next.slope.times(&product.value),
                    (_, true) => product.slope.times(&next.value),
                    _ => None,
                };
                product.slope = slope.ok_or(Pattern::Unknown)?;
                product.value = product.value.times(&next.value).ok_or(Pattern::Unknown)?;
            }
            sum.value = sum.value.plus(number, &product.value);
            sum.slope = sum.slope.plus(number, &product.slope);
        }
        Ok(sum)
    }

    fn factor(&self, factor: &Factor, at: Moment) -> Motion<Linear> {
        let left = self.factors_left.get().checked_sub(1);
        self.factors_left.set(left.ok_or(Pattern::Unknown)?);
        match &factor.inputs {
            None => self.variable(&factor.text, at),
            Some(_) if factor.origin == Origin::Call => Err(Pattern::Unknown),
            Some(inputs) if inputs.iter().all(|name| self.stays(name, at)) => {
                Ok(Linear::fixed(factor.clone().into()))
            }
            Some(_) if factor.origin == Origin::Array => Err(Pattern::Indirect),
            Some(_) => Err(Pattern::Unknown),
        }
    }

    fn stays(&self, name: &str, at: Moment) -> bool {
        self.nests.assignments_in(self.own, name).is_empty()
            || (self.variable(name, at)).is_ok_and(|linear| linear.slope.is_zero())
    }

    fn variable(&self, name: &str, at: Moment) -> Motion<Linear> {
        let nests = self.nests;
        let value = Polynomial::variable(name);
        let is_index_of = |of: usize| nests.loops[of].head.indices.iter().any(|one| one == name);
        let assignments = nests.assignments_in(self.own, name);
        let Some(first) = assignments.first() else {
            return Ok(Linear::fixed(value));
        };
        if let Some((moment, step)) = nests.increment(self.own, name) {
            let step = self.expression(step, moment)?;
            return match (name == self.index || !is_index_of(self.own), step) {
                (false, _) => Ok(Linear::fixed(value)),
                (_, step) if !step.slope.is_zero() => Err(Pattern::Unknown),
                (_, Linear { value: slope, .. }) => Ok(Linear { value, slope }),
            };
        }
        let body = |of: usize| &nests.branches[nests.loops[of].branch];
        let inner_loops = || {
            let between = nests.chain(self.seen_from).take_while(|&of| of != self.own);
            between.filter(|&of| body(of).contains(&at))
        };
        let starts_anew = !matches!(first.change, Change::Add(_));
        if inner_loops().any(|of| is_index_of(of) && starts_anew && first.moment < body(of).start) {
            return Ok(Linear::fixed(value));
        }
        let earlier = &assignments[..assignments.partition_point(|one| one.moment < at)];
        let last = earlier.last().ok_or(Pattern::Unknown)?;
        let may_be_replaced = inner_loops()
            .any(|of| last.moment < body(of).start && !nests.assignments_in(of, name).is_empty());
        match &last.change {
            _ if may_be_replaced || !nests.branches[last.branch].contains(&at) => {
                Err(Pattern::Unknown)
            }
            Change::Set(value) => self.expression(value, last.moment),
            Change::Add(step) => self.expression(&value.plus(1, step), last.moment),
            Change::Load => Err(Pattern::Indirect),
            Change::Other => Err(Pattern::Unknown),
        }
    }

    fn subscripts(&self, reference: &Reference, at: Moment) -> Motion<Vec<Linear>> {
        self.factors_left.set(MOST_FACTORS);
        if !reference.base.iter().all(|name| self.stays(name, at)) {
            return Err(Pattern::Unknown);
        }
        let dimensions = reference.dimensions.iter();
        dimensions
            .map(|dimension| self.expression(&dimension.value, at))
            .collect()
    }

    fn step(&self, reference: &Reference, at: Moment) -> Step {
        let distance = (self.subscripts(reference, at)).map(|all| distance(reference, &all));
        let known = distance.clone().ok().flatten();
        let count = known.as_ref().and_then(Polynomial::constant);
        Step {
            index: self.index.into(),
            line: self.nests.loops[self.own].head.place.line,
            pattern: match (distance, count) {
                (Err(pattern), _) => pattern,
                (_, Some(0)) => Pattern::Same,
                (_, Some(1 | -1)) => Pattern::Contiguous,
                _ => Pattern::Strided,
            },
            elements: known.map(|elements| elements.to_string()),
            bytes: count.and_then(|count| count.checked_mul(reference.element_bytes?)),
        }
    }
}

/// The elements from one step's access to the next one's, if the extents between are known.
fn distance(reference: &Reference, subscripts: &[Linear]) -> Option<Polynomial> {
    let mut distance = Polynomial::default();
    let mut stride = Some(Polynomial::from(1));
    for (dimension, subscript) in reference.dimensions.iter().zip(subscripts) {
        if !subscript.slope.is_zero() {
            distance = distance.plus(1, &subscript.slope.times(stride.as_ref()?)?);
        }
        stride = stride.and_then(|stride| stride.times(dimension.extent.as_ref()?));
    }
    Some(distance)
}

/// How many steps after its writing an element is read.
fn steps_between(written: &[Linear], read: &[Linear]) -> Option<u64> {
    let mut steps = None;
    for (written, read) in written.iter().zip(read) {
        let difference = written.value.clone().plus(-1, &read.value);
        if written.slope != read.slope || written.slope.is_zero() && !difference.is_zero() {
            return None;
        }
        if !written.slope.is_zero() {
            let count = difference.multiple_of(&written.slope)?;
            if *steps.get_or_insert(count) != count {
                return None;
            }
        }
    }
    let steps = steps.filter(|&steps| steps > 0 && written.len() == read.len());
    steps.map(i64::unsigned_abs)
}

impl Nests {
    /// Each index of a loop and of those around it.
    fn steppings(&self, seen_from: usize) -> impl Iterator<Item = Stepping<'_>> {
        let of_loop = move |own: usize| {
            let indices = self.loops[own].head.indices.iter();
            indices.map(move |index| Stepping {
                nests: self,
                index,
                own,
                seen_from,
                factors_left: MOST_FACTORS.into(),
            })
        };
        let near = self.chain(seen_from).take(MOST_INDICES);
        near.flat_map(of_loop).take(MOST_INDICES)
    }

    fn accesses(&self, of: usize) -> Vec<Access> {
        let steppings = Vec::from_iter(self.steppings(of));
        let mut accesses: Vec<Access> = Vec::new();
        for (at, reference) in &self.loops[of].references {
            let steps = Vec::from_iter(steppings.iter().map(|one| one.step(reference, *at)));
            let is_same = |one: &&mut Access| one.text == reference.text && one.steps == steps;
            if let Some(same) = accesses.iter_mut().find(is_same) {
                same.is_read |= reference.is_read;
                same.is_written |= reference.is_written;
                continue;
            }
            let dimensions = reference.dimensions.iter();
            accesses.push(Access {
                array: reference.array.clone(),
                text: reference.text.clone(),
                line: reference.line,
                is_read: reference.is_read,
                is_written: reference.is_written,
                may_be_call: reference.may_be_call,
                subscripts: dimensions.map(|one| one.subscript.clone()).collect(),
                steps,
            });
        }
        accesses
    }

    fn carried(&self, of: usize) -> Vec<CarriedRead> {
        use LoopKind::{Do, DoWhile, For, While};
        let (head, references) = (&self.loops[of].head, &self.loops[of].references);
        let is_in_order = matches!(head.kind, For | While | DoWhile | Do);
        let stepping = self.steppings(of).next();
        let Some(stepping) = stepping.filter(|first| first.own == of && is_in_order) else {
            return Vec::new();
        };
        // Before and after an increment in the body, the same subscript means two elements.
        let passes_increment = |read: &Reference, a: Moment, b: Moment| {
            let terms = read.dimensions.iter().flat_map(|one| one.value.terms());
            let names = terms.flat_map(|term| term.0).map(|factor| &*factor.text);
            let mut increments = (names.chain([stepping.index]))
                .filter_map(|name| Some(self.increment(of, name)?.0));
            increments.any(|moment| (a < moment) != (b < moment))
        };
        let writes = Vec::from_iter(references.iter().filter(|one| one.1.is_written).filter_map(
            |(at, written)| Some((*at, written, stepping.subscripts(written, *at).ok()?)),
        ));
        let carried_by = |(at, read): &(Moment, Reference)| {
            let same_array = || writes.iter().filter(|write| write.1.array == read.array);
            same_array().find(|write| read.is_read && write.1.text != read.text)?;
            if same_array().any(|write| write.1.text == read.text && write.0 < *at) {
                return None;
            }
            let subscripts = stepping.subscripts(read, *at).ok()?;
            let (distance, written) = same_array()
                .filter(|write| !passes_increment(read, write.0, *at))
                .filter_map(|write| Some((steps_between(&write.2, &subscripts)?, &write.1.text)))
                .min()?;
            Some(CarriedRead {
                read: read.text.clone(),
                written: written.clone(),
                line: read.line,
                distance,
            })
        };
        let mut carried = Vec::from_iter(references.iter().filter_map(carried_by));
        carried.sort();
        carried.dedup();
        carried
    }

    fn bounded_by(&self, of: usize) -> Vec<String> {
        let (head, start) = (&self.loops[of].head, self.loops[of].branch);
        let start = self.branches[start].start;
        let moves_bounds = |outer: &Stepping| {
            let mut names = (head.control.iter()).filter(|name| !head.indices.contains(name));
            outer.own != of && names.any(|name| !outer.stays(name, start))
        };
        let outer = self.steppings(of).filter(moves_bounds);
        outer.map(|outer| outer.index.to_owned()).collect()
    }

    /// The loops as they are listed, where `function` is the name of the one that holds them.
    pub fn finish(mut self, function: &str) -> Vec<Loop> {
        for of in 0..self.loops.len() {
            let head = &self.loops[of].head;
            let is_stepped = |name: &&String| self.increment(of, name).is_some();
            if head.indices.is_empty() {
                let index = head.control.iter().find(is_stepped).cloned();
                self.loops[of].head.indices.extend(index);
            }
        }
        let list = |of: usize| {
            let scanned = &self.loops[of];
            let head = &scanned.head;
            Loop {
                file: head.place.file.clone(),
                line: head.place.line,
                end_line: head.place.end_line.max(head.place.line),
                depth: scanned.depth,
                function: function.into(),
                kind: head.kind,
                outer_line: scanned.outer.map(|outer| self.loops[outer].head.place.line),
                fills_outer: head.fills_outer,
                indices: head.indices.clone(),
                bounded_by: self.bounded_by(of),
                accesses: self.accesses(of),
                carried: self.carried(of),
                temporaries: scanned.temporaries.clone(),
                may_leave: scanned.may_leave,
                remark: None,
            }
        };
        (0..self.loops.len()).map(list).collect()
    }
}
