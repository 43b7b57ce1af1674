//! Runs the stages in turn, each as jobs on all threads, and delivers the mail between them.

use std::cmp::Reverse;
use std::io;
use std::sync::Mutex;

use rsinst_model::trace::{Time, Trace};

use super::charge::settle::settle;
use super::charge::{backward, blame};
use super::meet::{collectives, messages, teams};
use super::read::mpi_calls::{MpiCalls, Parts};
use super::read::scan::scan;
use super::shared::layout::{Layout, LocationId};
use super::shared::observer::SharedObserver;
use super::shared::tally::{Figure, Tally};
use super::shared::timeline::{HORIZON, Timeline};
use super::shared::worker::Worker;
use crate::store::wire::{Fields, Source, Wire};
use crate::store::{Address, Delivered, Inbox, Mail, Scratch};
use crate::transport::{Alone, Transport};

/// A job at which parts meet.
#[derive(Clone, Copy)]
enum MeetingKind {
    Messages,
    Collectives,
    Teams,
}

impl MeetingKind {
    /// A name that no other job has which writes to the same address.
    fn sender(self, address: Address) -> Address {
        address ^ ((self as Address + 1) << 30)
    }
}

pub struct Stages<'a, 'o> {
    pub layout: &'a Layout<'a>,
    pub scratch: &'a Scratch,
    pub trace: &'a dyn Trace,
    pub transport: &'a mut dyn Transport,
    pub observer: SharedObserver<'a, 'o>,
    pub workers: Vec<Worker>,
}

impl<'a> Stages<'a, '_> {
    /// The first rank returns the sums of all.
    pub fn run(mut self) -> io::Result<Option<Tally>> {
        let (layout, observer) = (self.layout, self.observer);
        let scratch = self.scratch;
        let (rank, ranks) = (self.transport.rank(), self.transport.size());
        let own = (0..).zip(&layout.processes);
        let own = own.filter(|&(_, &process)| layout.reader_of(process, ranks) == rank);
        let paths = layout.classes.len();
        let mut timelines = Vec::from_iter(own.map(|(id, _)| Timeline::new(id, scratch, paths)));

        let parts = self.read(&mut timelines)?;
        scratch.check()?;
        let steps = self.mail();
        let notices = self.meet(parts, &steps)?;

        let claims = self.mail();
        self.at_locations(notices, &mut timelines, |inbox, timeline, worker| {
            let mut claims = claims.outbox(timeline.location.into());
            settle(layout, inbox, timeline, &mut claims, observer, worker);
        })?;
        self.blame(claims, &timelines, &steps)?;
        let stretches = self.walk_back(steps, &timelines)?;
        self.at_locations(stretches, &mut timelines, |inbox, timeline, worker| {
            book_critical_path(inbox, timeline, observer, worker);
        })?;
        scratch.check()?;
        self.add_up()
    }

    fn mail(&self) -> Mail<'a> {
        Mail::new(self.scratch, self.layout.locations())
    }

    fn read(&mut self, timelines: &mut [Timeline]) -> io::Result<[Mail<'a>; 3]> {
        let (layout, trace) = (self.layout, self.trace);
        let reads_ahead = 2 * timelines.len() <= self.workers.len();
        let mut parts = Parts {
            messages: Mail::new(self.scratch, 2),
            collectives: self.mail(),
            teams: self.mail(),
            shared: self.mail(),
        };
        self.share_out(timelines.iter_mut(), |timeline, worker| {
            let events = &mut *trace.events(timeline.location as usize);
            scan(layout, (events, reads_ahead), &parts, timeline, worker);
        });
        let shared = std::mem::replace(&mut parts.shared, self.mail());
        let shared = shared.deliver(&mut Alone, |_| 0)?;
        self.share_out(shared.addresses(), |process, worker| {
            MpiCalls::take_all(layout, &parts, shared.inbox(process), &mut worker.tally);
        });
        shared.close()?;
        Ok([parts.messages, parts.collectives, parts.teams])
    }

    /// Returns the notices to the locations.
    fn meet(&mut self, [ends, parts, phases]: [Mail; 3], steps: &Mail) -> io::Result<Mail<'a>> {
        let (layout, ranks) = (self.layout, self.transport.size());
        // Both directions meet on one rank. Of two processes, the first and the second take turns.
        let of_pair = |address| {
            let both = messages::pair_at(address);
            layout.reader_of(both[((both[0] ^ both[1]) & 1) as usize], ranks)
        };
        let spread = |address: Address| ((address >> 32) + (address & 0xffff)) as usize % ranks;
        let kinds = [
            (
                MeetingKind::Messages,
                ends.deliver(self.transport, of_pair)?,
            ),
            (
                MeetingKind::Collectives,
                parts.deliver(self.transport, spread)?,
            ),
            (MeetingKind::Teams, phases.deliver(&mut Alone, |_| 0)?),
        ];
        let jobs = kinds
            .iter()
            .flat_map(|(kind, mail): &(MeetingKind, Delivered)| {
                mail.addresses().map(move |address| (*kind, mail, address))
            });
        let (notices, lates) = (self.mail(), Mail::new(self.scratch, 2));
        self.share_out(jobs, |(kind, mail, address), worker| {
            let (inbox, tally) = (mail.inbox(address), &mut worker.tally);
            let sender = kind.sender(address);
            match kind {
                MeetingKind::Messages => {
                    let (notices, lates) =
                        (&mut notices.outbox(address), &mut lates.outbox(address));
                    messages::meet(address, inbox, notices, lates, tally)
                }
                MeetingKind::Collectives => {
                    collectives::meet(layout, address, inbox, &mut notices.outbox(sender), tally)
                }
                MeetingKind::Teams => teams::meet(
                    inbox,
                    &mut notices.outbox(sender),
                    &mut steps.outbox(sender),
                    tally,
                ),
            }
        });
        kinds.into_iter().try_for_each(|(_, mail)| mail.close())?;
        let lates = lates.deliver(&mut Alone, |_| 0)?;
        self.share_out(lates.addresses(), |pair, _| {
            let sender = MeetingKind::Messages.sender(pair);
            messages::notify(lates.inbox(pair), &mut notices.outbox(sender));
        });
        lates.close()?;
        Ok(notices)
    }

    /// `timelines` are those of a row of locations.
    fn blame(&mut self, claims: Mail<'a>, timelines: &[Timeline], steps: &Mail) -> io::Result<()> {
        let (layout, ranks) = (self.layout, self.transport.size());
        let reader =
            |address| layout.reader_of(layout.processes[blame::cause_at(address) as usize], ranks);
        let claims = self.relay(claims)?.deliver(self.transport, reader)?;
        self.share_out(claims.addresses(), |address, worker| {
            let cause = &timelines[(blame::cause_at(address) - timelines[0].location) as usize];
            let (inbox, steps) = (claims.inbox(address), &mut steps.outbox(address));
            blame::blame(inbox, cause.clone(), steps, &mut worker.times);
        });
        claims.close()
    }

    /// Returns the claims, addressed to their causes.
    fn relay(&mut self, claims: Mail<'a>) -> io::Result<Mail<'a>> {
        if !blame::needs_relays(self.layout.locations()) {
            return Ok(claims);
        }
        let ranks = self.transport.size();
        let claims = claims.deliver(self.transport, |relay| relay as usize % ranks)?;
        let onward = Mail::new(self.scratch, 1);
        self.share_out(claims.addresses(), |relay, _| {
            blame::relay(claims.inbox(relay), &mut onward.outbox(relay));
        });
        claims.close()?;
        Ok(onward)
    }

    /// Delivers mail to locations, and runs a job for each.
    fn at_locations<'t>(
        &mut self,
        mail: Mail,
        timelines: &mut [Timeline<'t>],
        job: impl Fn(Inbox, &mut Timeline<'t>, &mut Worker) + Sync,
    ) -> io::Result<()> {
        let (layout, ranks) = (self.layout, self.transport.size());
        let reader = |location| layout.reader_of(layout.processes[location as usize], ranks);
        let mail = mail.deliver(self.transport, reader)?;
        self.share_out(timelines.iter_mut(), |timeline, worker| {
            job(mail.inbox(timeline.location.into()), timeline, worker);
        });
        mail.close()
    }

    /// Returns the stretches of the critical path.
    fn walk_back(&mut self, steps: Mail, timelines: &[Timeline]) -> io::Result<Mail<'a>> {
        let finish = self.finish(timelines)?;
        let steps = steps.deliver(self.transport, |_| 0)?;
        let stretches = self.mail();
        if let Some(finish) = finish {
            let (inbox, outbox) = (steps.inbox(backward::ADDRESS), &mut stretches.outbox(0));
            let tally = &mut self.workers[0].tally;
            backward::walk(inbox, self.layout.locations(), finish, outbox, tally);
        }
        steps.close()?;
        Ok(stretches)
    }

    /// On the first rank, the location that entered `MPI_Finalize` last, or else the initial thread
    /// that ended last.
    fn finish(&mut self, timelines: &[Timeline]) -> io::Result<Option<LocationId>> {
        let mut bids = Vec::new();
        for timeline in timelines {
            let process = self.layout.processes[timeline.location as usize];
            let is_child = self.layout.profile.processes[process as usize].is_child;
            let standing = match timeline.finalized {
                _ if timeline.activity.end() < timeline.first => (0, 0),
                _ if is_child => (1, timeline.activity.end()),
                Some(entered) => (4, entered),
                None => {
                    let is_initial = self.layout.is_initial_thread(timeline.location);
                    (2 + u8::from(is_initial), timeline.activity.end())
                }
            };
            (standing, timeline.location).write(&mut bids);
        }
        let bids = self.transport.gather(bids)?.concat();
        let bids = Fields(&bids).rest::<((u8, Time), LocationId)>();
        let best = bids.max_by_key(|&(standing, location)| (standing, Reverse(location)));
        Ok(best.map(|bid| bid.1))
    }

    fn add_up(mut self) -> io::Result<Option<Tally>> {
        let mut sum = Tally::default();
        for worker in self.workers.drain(..) {
            sum.absorb(worker.tally);
        }
        let is_first = self.transport.rank() == 0;
        let own = if is_first { Vec::new() } else { sum.to_bytes() };
        for bytes in self.transport.gather(own)? {
            sum.absorb(Tally::from_bytes(&bytes));
        }
        Ok(is_first.then_some(sum))
    }

    /// Runs jobs on the workers' threads, each of which takes the next when it is free.
    fn share_out<T>(
        &mut self,
        jobs: impl Iterator<Item = T> + Send,
        run: impl Fn(T, &mut Worker) + Sync,
    ) {
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().expect("no holder panics").next();
        let work = &|worker: &mut Worker| {
            while let Some(job) = next() {
                run(job, worker);
            }
        };
        let (own, others) = self.workers.split_at_mut(1);
        std::thread::scope(|scope| {
            for worker in others {
                // Where the system grants no more threads, the others do the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, move || work(worker));
            }
            work(&mut own[0]);
        });
    }
}

fn book_critical_path(
    inbox: Inbox,
    timeline: &mut Timeline,
    observer: SharedObserver,
    worker: &mut Worker,
) {
    let (location, times) = (timeline.location, &mut worker.times);
    inbox.receive_all(|(key, _), end: Time, _| {
        let end = end.min(timeline.activity.end());
        let start = if key == HORIZON { timeline.first } else { -key };
        (timeline.activity).sum(start, end, |slot, amount| times.add(slot, amount));
        if let Some(observer) = observer.filter(|_| start < end) {
            let mut observer = observer.lock().expect("the observer does not panic");
            observer.critical(location as usize, start, end);
        }
    });
    times.drain(|slot, amount| (worker.tally).book(Figure::CriticalPath, location, slot, amount));
    timeline.rest();
}
