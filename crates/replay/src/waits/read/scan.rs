//! The first stage, and the only one that reads events. For one location it writes the timeline,
//! and sends its part in each message, collective operation and team to where the parts meet.

use rsinst_model::PathId;
use rsinst_model::trace::{Event, EventKind, Events, Time};

use super::batches;
use super::membership::Memberships;
use super::mpi_calls::{Action, MpiCalls, Parts, Role};
use crate::store::{Address, NOWHERE, Outbox, PathTimes, Slot, Tape, slot_of};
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
    fn pass_on(&mut self, (start, end): (Time, Time), action: Action, mut call: Call) {
        if matches!(action, Action::Collective(_)) {
            (call.enter, call.leave) = (start, end);
        }
        match self {
            Self::Direct(calls) => calls.take(action, call),
            Self::Shared(outbox, process) => share(outbox, *process, start, &(action, call)),
        }
    }
}

#[inline(never)]
fn share(outbox: &mut Outbox, process: Address, start: Time, deed: &(Action, Call)) {
    outbox.send(process, (start, 0), deed);
}

struct Scan<'a, 't> {
    /// For each call path.
    classes: &'a [Class],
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
        classes: &layout.classes,
        location,
        now: -HORIZON,
        frames: Vec::new(),
        meetings: 0,
        actions: Vec::new(),
        collective_began: None,
        is_forking: false,
        finalized: None,
        recorder: Recorder::new(timeline.activity.clone(), &mut worker.times),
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
    (timeline.activity, timeline.finalized) = scan.finish(&mut worker.tally);
    if let Some(damage) = reader.damage() {
        (worker.tally.truncated).insert(location, (damage.file, damage.cause));
    }
    let totals = &mut worker.spare;
    (timeline.activity).sum(-HORIZON, HORIZON, |slot, amount| totals.add(slot, amount));
    totals.drain(|slot, amount| worker.tally.book(Figure::Traced, 0, slot, amount));
    timeline.activity.rest();
}

impl<'t> Scan<'_, 't> {
    #[inline(never)]
    fn take_all(&mut self, mut events: &[Event]) {
        while let Some(event) = events.split_off_first() {
            self.advance_to(event.time);
            match event.kind {
                EventKind::Enter(path) => self.visit(path, &mut events),
                EventKind::Leave(_) => self.leave(),
                ref other => self.take_other(other, events.first()),
            }
        }
    }

    #[inline(always)]
    fn advance_to(&mut self, time: Time) {
        self.now = later(self.now, time);
    }

    /// Most visits hold no others. Those are taken whole from the events that follow.
    #[inline(always)]
    fn visit(&mut self, path: PathId, events: &mut &[Event]) {
        let Some(&class) = self.classes.get(path.index()) else {
            return self.enter(NOWHERE, Class::Plain);
        };
        let (slot, enter) = (slot_of(path), self.now);
        if self.meetings > 0 || self.memberships.is_at_region(self.frames.len()) {
            return self.enter(slot, class);
        }
        let is_mpi = matches!(class, Class::Mpi | Class::Test);
        let actions = events.iter().take_while(|event| is_mpi && is_action(event));
        let (inside, rest) = events.split_at(actions.count());
        let Some((last, rest)) = rest
            .split_first()
            .filter(|it| matches!(it.0.kind, EventKind::Leave(_)))
        else {
            return self.enter(slot, class);
        };
        let (leave, outer) = (later(enter, last.time), self.innermost());
        match class {
            Class::Plain => {
                self.recorder.switch(enter, slot);
                self.recorder.switch(leave, outer);
            }
            Class::Barrier(state) => {
                self.recorder.meet(enter, slot, leave, outer);
                self.memberships.arrive(Arrival {
                    state,
                    slot,
                    enter,
                    leave,
                    tasks: 0,
                });
            }
            Class::Mpi | Class::Test => {
                self.recorder.meet(enter, slot, leave, outer);
                self.take_call(inside, self.call(slot, class, enter, leave));
            }
            Class::Init | Class::Finalize => return self.enter(slot, class),
        }
        (self.now, *events) = (leave, rest);
    }

    #[inline(always)]
    fn call(&self, slot: Slot, class: Class, enter: Time, leave: Time) -> Call {
        Call {
            location: self.location,
            slot,
            enter,
            leave,
            may_wait: class != Class::Test,
        }
    }

    #[inline(always)]
    fn take_call(&mut self, inside: &[Event], call: Call) {
        for event in inside {
            let now = event.time.max(call.enter).min(call.leave);
            let began = &mut self.collective_began;
            find_action(
                &event.kind,
                (call.enter, now),
                began,
                #[inline(always)]
                |start, action| {
                    self.memberships.link();
                    self.route.pass_on((start, now), action, call);
                },
            );
        }
    }

    #[inline(always)]
    fn innermost(&self) -> Slot {
        self.frames.last().map_or(NOWHERE, |frame| frame.slot)
    }

    #[inline(always)]
    fn take_other(&mut self, kind: &EventKind, next: Option<&Event>) {
        let now = self.now;
        match *kind {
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
            EventKind::TeamEnd { team } => {
                let is_join =
                    |next: &&Event| matches!(next.kind, EventKind::Join { team: it } if it == team);
                let joined = next.filter(is_join).map(|join| later(now, join.time));
                self.memberships.end(team, joined);
            }
            EventKind::Join { team } => self.memberships.join(team, now),
            _ => self.note_action(kind),
        }
    }

    #[inline(always)]
    fn enter(&mut self, slot: Slot, class: Class) {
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
    #[inline(always)]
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
        let call = self.call(frame.slot, frame.class, frame.enter, self.now);
        self.pass_on(frame.first_action, call);
    }

    /// Those of the actions from `first` on.
    #[inline(never)]
    fn pass_on(&mut self, first: usize, call: Call) {
        for (start, end, action) in self.actions.drain(first..) {
            self.memberships.link();
            self.route.pass_on((start, end), action, call);
        }
    }

    #[inline(never)]
    fn note_action(&mut self, kind: &EventKind) {
        let (frame, now, first) = (self.frames.last(), self.now, self.actions.len());
        let is_in_call = frame.is_some_and(|frame| frame.class.is_mpi());
        let entered = frame.map_or(now, |frame| frame.enter);
        find_action(
            kind,
            (entered, now),
            &mut self.collective_began,
            |start, action| {
                (self.actions).push((if is_in_call { start } else { now }, now, action));
            },
        );
        // The call's own visit is not in the trace, so the event is all that is known of it.
        if !is_in_call && self.actions.len() > first {
            self.recorder.pin();
            self.pass_on(first, self.call(self.innermost(), Class::Test, now, now));
        }
    }

    /// Returns the location's activity, and when it entered `MPI_Finalize`.
    fn finish(mut self, tally: &mut Tally) -> (Tape<'t>, Option<Time>) {
        while !self.frames.is_empty() {
            self.leave();
        }
        self.memberships.finish();
        if let Route::Direct(calls) = self.route {
            calls.finish(tally);
        }
        (self.recorder.finish(), self.finalized)
    }
}

/// Time neither runs backwards nor passes the horizon.
#[inline(always)]
fn later(now: Time, time: Time) -> Time {
    if time < now || time > HORIZON {
        std::hint::cold_path();
        return time.clamp(now, HORIZON);
    }
    time
}

/// Whether [`find_action`] is all that it concerns.
#[inline(always)]
fn is_action(event: &Event) -> bool {
    use EventKind::*;
    matches!(
        event.kind,
        Send(..)
            | SendDone(_)
            | ReceivePosted(_)
            | Receive(..)
            | RequestDropped(_)
            | CollectiveBegin
            | CollectiveEnd(_)
    )
}

/// Tells `act` what an event does in MPI, if anything, and since when.
#[inline(always)]
fn find_action(
    kind: &EventKind,
    (entered, now): (Time, Time),
    collective_began: &mut Option<Time>,
    mut act: impl FnMut(Time, Action),
) {
    match *kind {
        EventKind::Send(message, id) => act(now, Action::Send(message, id)),
        EventKind::SendDone(id) => act(now, Action::SendDone(id)),
        EventKind::ReceivePosted(id) => act(now, Action::Posted(id)),
        EventKind::Receive(message, id) => act(now, Action::Receive(message, id)),
        EventKind::RequestDropped(id) => act(now, Action::Dropped(id)),
        EventKind::CollectiveBegin => *collective_began = Some(now),
        EventKind::CollectiveEnd(ref collective) => {
            let start = collective_began.take().unwrap_or(entered);
            if let Some(role) = Role::of(collective) {
                act(start, Action::Collective(role));
            }
        }
        _ => {}
    }
}
