//! The first stage, and the only one that reads events. For one location it writes the timeline,
//! and sends its part in each message, collective operation and team to where the parts meet.

use rsinst_model::PathId;
use rsinst_model::trace::{Collective, Event, EventKind, Events, Time};

use super::batches;
use super::membership::Memberships;
use super::mpi_calls::{Action, MpiCalls, Parts, Role};
use crate::store::{Address, NOWHERE, Outbox, PathTimes, Slot, slot_of};
use crate::waits::meet::call::Call;
use crate::waits::meet::collectives::Shape;
use crate::waits::meet::teams::Arrival;
use crate::waits::shared::layout::{Class, EVERYONE, Layout, LocationId};
use crate::waits::shared::tally::{Figure, Tally};
use crate::waits::shared::timeline::{HORIZON, Recorder, Timeline};
use crate::waits::shared::worker::Worker;

/// An open visit.
struct Frame {
    slot: Slot,
    class: Class,
    enter: Time,
    /// The time in visits within it.
    inner: Time,
    /// Where its own start in `Scan::actions`.
    first_action: usize,
}

/// Where a thread's MPI actions go.
enum Route<'a> {
    Direct(Box<MpiCalls<'a>>),
    /// To be put in order with those of the other threads.
    Shared(Box<Outbox<'a>>, Address),
}

impl Route<'_> {
    #[inline(always)]
    fn pass_on(&mut self, (start, end): (Time, Time), action: &Action, mut call: Call) {
        if matches!(action, Action::Collective(_)) {
            (call.enter, call.leave) = (start, end);
        }
        match self {
            Self::Direct(calls) => calls.take(action, &call),
            Self::Shared(outbox, process) => outbox.send(*process, (start, 0), &(*action, call)),
        }
    }
}

struct Scan<'a, 't> {
    layout: &'a Layout<'a>,
    location: LocationId,
    now: Time,
    frames: Vec<Frame>,
    /// How many of them are MPI calls or barriers.
    meetings: usize,
    /// Those of open calls, which wait for the time of leaving, each with its start and end.
    actions: Vec<(Time, Time, Action)>,
    collective_began: Option<Time>,
    /// It has forked a team, and not yet entered its region.
    is_forking: bool,
    finalized: Option<Time>,
    recorder: Recorder<'a, 't>,
    /// By how much the tape differs from the time in each call path.
    corrections: &'a mut PathTimes,
    route: Route<'a>,
    memberships: Memberships<'a>,
}

pub fn scan(
    layout: &Layout,
    (reader, reads_ahead): (&mut dyn Events, bool),
    parts: &Parts,
    timeline: &mut Timeline,
    worker: &mut Worker,
) {
    let location = timeline.location;
    let (sender, process) = (location.into(), layout.processes[location as usize]);
    let mut scan = Scan {
        layout,
        location,
        now: -HORIZON,
        frames: Vec::new(),
        meetings: 0,
        actions: Vec::new(),
        collective_began: None,
        is_forking: false,
        finalized: None,
        recorder: Recorder::new(&mut timeline.activity, &mut worker.times),
        corrections: &mut worker.spare,
        route: match layout.shares_mpi[process as usize] {
            true => Route::Shared(Box::new(parts.shared.outbox(sender)), process.into()),
            false => Route::Direct(Box::new(MpiCalls::new(layout, parts, location))),
        },
        memberships: Memberships::new(parts.teams.outbox(sender), location, process),
    };
    let mut first = None;
    batches::for_each(reader, reads_ahead, |batch| {
        first = first.or(batch
            .first()
            .map(|event| event.time.clamp(-HORIZON, HORIZON)));
        worker.tally.count(Figure::Events, batch.len());
        scan.take_all(batch);
    });
    timeline.first = first.unwrap_or(HORIZON);
    timeline.finalized = scan.finish(&mut worker.tally);
    if let Some(damage) = reader.damage() {
        (worker.tally.truncated).insert(location, (damage.file, damage.cause));
    }
    let totals = &mut worker.spare;
    (timeline.activity).sum(-HORIZON, HORIZON, |slot, amount| totals.add(slot, amount));
    totals.drain(|slot, amount| worker.tally.book(Figure::Traced, 0, slot, amount));
    timeline.activity.rest();
}

impl Scan<'_, '_> {
    #[inline(never)]
    fn take_all(&mut self, mut events: &[Event]) {
        while let Some(event) = events.split_off_first() {
            self.advance_to(event.time);
            match (
                &event.kind,
                events.first().map(|next| (&next.kind, next.time)),
            ) {
                (&EventKind::Enter(path), Some((EventKind::Leave(_), left)))
                    if self.is_quiet(path) =>
                {
                    self.visit_leaf(path, left);
                    events.split_off_first();
                }
                (&EventKind::Enter(path), _) => self.enter(path),
                (EventKind::Leave(_), _) => self.leave(),
                (other, _) => self.take_other(other),
            }
        }
    }

    #[inline(always)]
    fn advance_to(&mut self, time: Time) {
        self.now = time.min(HORIZON).max(self.now);
    }

    /// Whether a visit that began now would concern no other thread.
    #[inline(always)]
    fn is_quiet(&self, path: PathId) -> bool {
        self.layout.classes.get(path.index()) == Some(&Class::Plain)
            && self.meetings == 0
            && !self.memberships.is_at_region(self.frames.len())
    }

    /// A shortcut for the commonest kind of visit, which is quiet and holds no events.
    #[inline(always)]
    fn visit_leaf(&mut self, path: PathId, left: Time) {
        self.recorder.switch(self.now, slot_of(path));
        self.advance_to(left);
        self.recorder.switch(self.now, self.innermost());
    }

    #[inline(always)]
    fn innermost(&self) -> Slot {
        self.frames.last().map_or(NOWHERE, |frame| frame.slot)
    }

    #[inline(always)]
    fn take_other(&mut self, kind: &EventKind) {
        let now = self.now;
        match *kind {
            EventKind::Send(message, id) => self.act(now, Action::Send(message, id)),
            EventKind::SendDone(id) => self.act(now, Action::SendDone(id)),
            EventKind::ReceivePosted(id) => self.act(now, Action::Posted(id)),
            EventKind::Receive(message, id) => self.act(now, Action::Receive(message, id)),
            EventKind::RequestDropped(id) => self.act(now, Action::Dropped(id)),
            EventKind::CollectiveBegin => self.collective_began = Some(now),
            EventKind::CollectiveEnd(collective) => self.end_collective(&collective),
            EventKind::Fork { team } => {
                self.recorder.pin();
                self.recorder.switch(now, self.innermost());
                self.is_forking = true;
                self.memberships.fork(team, now);
            }
            EventKind::TeamBegin { team, number, size } => {
                self.recorder.pin();
                self.memberships
                    .begin(team, number, size, self.frames.len());
            }
            EventKind::TeamEnd { team } => self.memberships.end(team),
            EventKind::Join { team } => self.memberships.join(team, now),
            _ => {}
        }
    }

    #[inline(always)]
    fn enter(&mut self, path: PathId) {
        let (slot, class) = match self.layout.classes.get(path.index()) {
            Some(&class) => (slot_of(path), class),
            None => (NOWHERE, Class::Plain),
        };
        if self.memberships.is_at_region(self.frames.len()) {
            self.enter_parallel(slot);
        }
        self.meetings += usize::from(class != Class::Plain);
        if self.meetings > 0 {
            self.recorder.pin();
        }
        self.recorder.switch(self.now, slot);
        self.frames.push(Frame {
            slot,
            class,
            enter: self.now,
            inner: 0,
            first_action: self.actions.len(),
        });
    }

    /// The parallel region is to blame for a slow fork, and for a worker that wakes late. All of a
    /// worker's time since its last region goes there on the tape, of which intervals see only the
    /// part since the fork.
    #[inline(never)]
    fn enter_parallel(&mut self, slot: Slot) {
        let is_worker = self.memberships.enter_region(slot, self.now);
        if std::mem::take(&mut self.is_forking) {
            self.recorder.rename_stay(slot);
        } else if is_worker && self.frames.is_empty() {
            let since = self.recorder.rename_stay(slot);
            self.corrections.add(slot, since - self.now);
        }
    }

    #[inline(always)]
    fn leave(&mut self) {
        let Some((frame, around)) = self.frames.split_last_mut() else {
            return;
        };
        let outer = around.last_mut().map_or(NOWHERE, |outer| {
            outer.inner += self.now - frame.enter;
            outer.slot
        });
        let class = frame.class;
        if self.meetings > 0 {
            self.recorder.pin();
        }
        self.recorder.switch(self.now, outer);
        if class != Class::Plain {
            self.leave_meeting();
        }
        self.frames.pop();
        if self.memberships.is_at_region(self.frames.len()) {
            self.memberships.leave_region(self.now);
        }
    }

    #[inline(never)]
    fn leave_meeting(&mut self) {
        let frame = self.frames.last().expect("a meeting is open");
        self.meetings -= 1;
        let shape = match frame.class {
            Class::Barrier(state) => {
                return self.memberships.arrive(Arrival {
                    state,
                    slot: frame.slot,
                    enter: frame.enter,
                    leave: self.now,
                    tasks: frame.inner,
                });
            }
            Class::Init => Some(Shape::Init),
            Class::Finalize => {
                self.finalized = Some(frame.enter);
                Some(Shape::Finalize)
            }
            _ => None,
        };
        if let Some(shape) = shape {
            let role = Role::plain(shape, EVERYONE);
            (self.actions).push((frame.enter, self.now, Action::Collective(role)));
        }
        let call = Call {
            location: self.location,
            slot: frame.slot,
            enter: frame.enter,
            leave: self.now,
            may_wait: frame.class != Class::Test,
        };
        for (start, end, action) in &self.actions[frame.first_action..] {
            self.memberships.link();
            self.route.pass_on((*start, *end), action, call);
        }
        self.actions.truncate(frame.first_action);
    }

    fn end_collective(&mut self, collective: &Collective) {
        let began = self.collective_began.take();
        let entered = self.frames.last().map(|frame| frame.enter);
        if let Some(role) = Role::of(collective) {
            let start = began.or(entered).unwrap_or(self.now);
            self.act(start, Action::Collective(role));
        }
    }

    #[inline(always)]
    fn act(&mut self, start: Time, action: Action) {
        self.actions.push((start, self.now, action));
        if !(self.frames.last()).is_some_and(|frame| frame.class.is_mpi()) {
            self.act_outside_call();
        }
    }

    /// The call's own visit is not in the trace, so the event is all that is known of it.
    #[cold]
    fn act_outside_call(&mut self) {
        let (.., action) = self.actions.pop().expect("it has just been pushed");
        let call = Call {
            location: self.location,
            slot: self.innermost(),
            enter: self.now,
            leave: self.now,
            may_wait: false,
        };
        self.recorder.pin();
        self.memberships.link();
        self.route.pass_on((self.now, self.now), &action, call);
    }

    /// Returns when the location entered `MPI_Finalize`.
    fn finish(mut self, tally: &mut Tally) -> Option<Time> {
        while !self.frames.is_empty() {
            self.leave();
        }
        self.recorder.pin();
        self.memberships.finish();
        if let Route::Direct(calls) = self.route {
            calls.finish(tally);
        }
        self.finalized
    }
}
