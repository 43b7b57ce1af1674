"""Prints as JSON what PyPI's otf2 finds in an archive, and fails where Scalasca would refuse it."""

import json
import sys
from collections import Counter, defaultdict
from typing import Any

import otf2  # type: ignore[import-untyped]


def check_message(event: Any, location: Any, sends: bool, balance: Counter[Any]) -> None:
    """Counts one end of a message under its envelope; the other end takes it off again."""
    comm = event.communicator
    peers = [member.group for member in comm.group.members] or [location.group]
    assert location.group in peers
    peer = peers[event.receiver if sends else event.sender]
    ends = (location.group, peer) if sends else (peer, location.group)
    balance[(comm, *ends, event.msg_tag, event.msg_length)] += 1 if sends else -1


def main() -> None:
    records: Counter[str] = Counter()
    visits: Counter[str] = Counter()
    balance: Counter[Any] = Counter()
    stacks: dict[Any, list[Any]] = defaultdict(list)
    with otf2.reader.open(sys.argv[1]) as trace:
        declared = sum(location.number_of_events for location in trace.definitions.locations)
        clock = trace.definitions.clock_properties
        for location, event in trace.events:
            kind = type(event).__name__
            records[kind] += 1
            assert 0 <= event.time - clock.global_offset <= clock.trace_length
            if kind.endswith(("Enter", "Leave")):
                region = getattr(event, "calling_context", event).region
                if kind.endswith("Enter"):
                    visits[region.name] += 1
                    stacks[location].append(region)
                else:
                    assert stacks[location].pop() is region
            elif kind in ("MpiSend", "MpiIsend", "MpiRecv", "MpiIrecv"):
                assert stacks[location][-1].source_file == "MPI"
                check_message(event, location, kind.lower().endswith("send"), balance)
            elif kind == "ThreadTeamBegin":
                assert location in event.thread_team.group.members
    assert not any(stacks.values())
    assert declared == records.total()
    unmatched = sum(abs(count) for count in balance.values())
    json.dump({"records": records, "visits": visits, "unmatched": unmatched}, sys.stdout)


if __name__ == "__main__":
    main()
