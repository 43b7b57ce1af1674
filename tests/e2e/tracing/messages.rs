//! Messages, requests, communicators and collective operations.

use std::collections::{BTreeMap, BTreeSet};

use rsinst_model::trace::{EventKind, Message, Operation, RecordedTrace};

use super::{Traced, open};
use crate::support::Scratch;

/// A message's communicator, sender, receiver and tag; the ranks are those of the world.
pub type Channel = (u32, u32, u32, u32);

/// The times of all sends and of all receipts, for programs with one thread a rank.
pub fn channels(traced: &Traced) -> BTreeMap<Channel, [Vec<i64>; 2]> {
    let mut channels = BTreeMap::<_, [Vec<i64>; 2]>::new();
    for (rank, events) in (0..).zip(&traced.events) {
        let peer = |message: Message| {
            assert_eq!(message.bytes, u64::from(message.tag));
            let of = &traced.definitions.communicators[message.communicator as usize];
            let is_far = !of.others.is_empty() && of.members.contains(&rank);
            (if is_far { &of.others } else { &of.members })[message.peer as usize]
        };
        for event in events {
            let (channel, end) = match event.kind {
                EventKind::Send(m, _) => ((m.communicator, rank, peer(m), m.tag), 0),
                EventKind::Receive(m, _) => ((m.communicator, peer(m), rank, m.tag), 1),
                _ => continue,
            };
            channels.entry(channel).or_default()[end].push(event.time);
        }
    }
    channels
}

/// Returns how many messages there are.
pub fn assert_sent_before_received(traced: &Traced) -> usize {
    let counts = channels(traced)
        .into_iter()
        .map(|(channel, [sends, receipts])| {
            assert_eq!(sends.len(), receipts.len(), "{channel:?}");
            assert!(
                sends.iter().zip(&receipts).all(|(sent, got)| sent <= got),
                "{channel:?}"
            );
            sends.len()
        });
    counts.sum()
}

fn assert_each_request_ends_once(traced: &Traced) {
    for events in &traced.events {
        let mut open = BTreeSet::new();
        for event in events {
            match event.kind {
                EventKind::Send(_, Some(request)) | EventKind::ReceivePosted(request) => {
                    assert!(open.insert(request));
                }
                EventKind::Receive(_, Some(request))
                | EventKind::SendDone(request)
                | EventKind::RequestDropped(request) => assert!(open.remove(&request)),
                _ => {}
            }
        }
        assert_eq!(open, BTreeSet::new());
    }
}

#[test]
fn every_kind_of_message_has_both_ends() {
    for mpi in ["openmpi", "mpich"] {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/tracing/messages.c");
        scratch.run(&format!(
            "rsinst mpicc.{mpi} messages.c -o app && RSINST_TRACE=1 mpirun.{mpi} -np 3 ./app"
        ));
        let traced = Traced::read(&scratch, "app.rsinst");
        traced.assert_whole();
        assert_eq!(
            assert_sent_before_received(&traced),
            3 * (4 + 3 + 1 + 6) + 1
        );
        assert_each_request_ends_once(&traced);

        let channels = channels(&traced);
        let used_by =
            |tag| BTreeSet::from_iter(channels.keys().filter(|c| c.3 == tag).map(|c| c.0));
        let all = [1, 7, 8, 9, 10, 11, 12, 13].map(used_by);
        assert_eq!(all.each_ref().map(BTreeSet::len), [1, 1, 1, 1, 2, 3, 1, 1]);
        assert_eq!(BTreeSet::from_iter(all.iter().flatten()).len(), 11);
        let reversed = *all[3].first().unwrap();
        assert_eq!(
            traced.definitions.communicators[reversed as usize].members,
            [2, 1, 0]
        );

        let broadcasts = traced.kinds().filter_map(|kind| match kind {
            EventKind::CollectiveEnd(c) if c.operation == Operation::Broadcast => {
                Some((c.communicator, c.root, c.sent, c.received))
            }
            _ => None,
        });
        let expected = [48, 0, 0].map(|sent| (reversed, Some(2), sent, 16));
        assert_eq!(Vec::from_iter(broadcasts), expected);
        let one_sided =
            |kind: &EventKind| matches!(kind, EventKind::Put { .. } | EventKind::Get { .. });
        assert_eq!(
            Vec::from_iter(traced.kinds().filter(one_sided)),
            [
                EventKind::Put {
                    target: 2,
                    bytes: 20
                },
                EventKind::Get {
                    target: 1,
                    bytes: 21
                }
            ]
        );
    }
}

#[test]
fn fortran_messages_are_traced_once() {
    for mpi in ["openmpi", "mpich"] {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/tracing/ring.f90");
        scratch.run(&format!(
            "rsinst mpif90.{mpi} ring.f90 -o app && RSINST_TRACE=1 mpirun.{mpi} -np 2 ./app"
        ));
        let traced = Traced::read(&scratch, "app.rsinst");
        assert_eq!(assert_sent_before_received(&traced), 20);
        assert_each_request_ends_once(&traced);
        assert_eq!(traced.definitions.communicators.len(), 2);
        let is_reduction = |kind: &EventKind| matches!(kind, EventKind::CollectiveEnd(c) if (c.operation, c.root) == (Operation::Reduce, Some(1)));
        assert_eq!(traced.kinds().filter(is_reduction).count(), 2);
    }
}

#[test]
fn ranks_with_their_own_clocks_are_brought_into_line() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/tracing/messages.c");
    let rank = |skew| format!("-np 1 env RSINST_CLOCK_SKEW={skew} ./app");
    let ranks = ["7000,0", "0,20000", "3000,500"].map(rank).join(" : ");
    scratch.run(&format!(
        "rsinst -otf mpicc messages.c -o app && mpirun {ranks}"
    ));
    let (profile, trace) = open(&scratch, "app.rsinst");
    let trace = trace.unwrap();
    let recorded = Traced::of(profile.clone(), trace.as_ref());
    let is_reversed = |[sent, got]: &[Vec<i64>; 2]| sent[0] - got[0] > 1_000_000_000;
    assert!(channels(&recorded).values().any(is_reversed));

    let aligned = rsinst_replay::clocks::align_causally(&profile, trace).unwrap();
    let aligned = Traced::of(profile, aligned.as_ref());
    aligned.assert_whole();
    assert_eq!(assert_sent_before_received(&aligned), 43);
    assert!(aligned.definitions.notes[0].starts_with("Clocks differed by up to"));
}

#[test]
fn ranks_whose_clocks_agree_are_left_alone() {
    let scratch = Scratch::new();
    scratch.copy("tests/programs/tracing/chatty.c");
    scratch.run("rsinst -otf mpicc chatty.c -o app && mpirun -np 4 ./app 20");
    let (profile, trace) = open(&scratch, "app.rsinst");
    let recorded = Traced::of(profile.clone(), trace.unwrap().as_ref());
    let mut on_four_hosts = RecordedTrace {
        definitions: recorded.definitions.clone(),
        events: recorded.events.clone(),
    };
    on_four_hosts.definitions.clocks = vec![0, 1, 2, 3];

    let aligned = rsinst_replay::clocks::align_causally(&profile, Box::new(on_four_hosts)).unwrap();
    let aligned = Traced::of(profile, aligned.as_ref());
    assert_eq!(aligned.definitions.notes, recorded.definitions.notes);
    assert!(aligned.events == recorded.events);
}

#[test]
fn truncated_receives_keep_their_messages_and_a_full_call_its_start() {
    for mpi in ["openmpi", "mpich"] {
        let scratch = Scratch::new();
        scratch.copy("tests/programs/tracing/awkward.c");
        scratch.run(&format!(
            "rsinst -otf -functions=all mpicc.{mpi} awkward.c -o app && RSINST_ADAPT=off mpirun.{mpi} -np 2 ./app"
        ));
        let traced = Traced::read(&scratch, "app.rsinst");
        traced.assert_whole();
        assert!(traced.visits("step") >= 10_000);
        assert_each_request_ends_once(&traced);
        for (other, events) in [1, 0].into_iter().zip(&traced.events) {
            let (mut sent, mut received, mut begun) = (Vec::new(), Vec::new(), Vec::new());
            for pair in events.windows(2) {
                match (pair[0].kind, pair[1].kind) {
                    (_, EventKind::Send(m, _)) => sent.push((m.peer, m.tag)),
                    (_, EventKind::Receive(m, _)) => received.push((m.peer, m.tag)),
                    (before, EventKind::CollectiveBegin) => begun.push(before),
                    _ => {}
                }
            }
            let expected = Vec::from_iter((1..=6).map(|tag| (other, tag)));
            assert_eq!((&sent, &received), (&expected, &expected), "{mpi}");
            assert!(matches!(begun[..], [EventKind::Enter(_)]), "{begun:?}");
        }
    }
}
