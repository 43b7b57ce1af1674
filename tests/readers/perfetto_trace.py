"""Prints as JSON what Perfetto's own schema finds in a trace, and checks slices and arrows."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2  # type: ignore[import-untyped]

Event = perfetto_trace_pb2.TrackEvent


def track_kind(track: Any) -> str:
    kinds = [kind for kind in ("process", "thread", "counter") if track.HasField(kind)]
    return kinds[0] if kinds else str(track.name)


def arrows(events: list[tuple[int, Any]]) -> int:
    """How many flows have both ends. Each leads forward, between ends of the same size."""
    starts: dict[int, tuple[int, int]] = {}
    ends: dict[int, tuple[int, int]] = {}
    for time, event in events:
        figures = {note.name: note.uint_value for note in event.debug_annotations}
        for flows, found in ((event.flow_ids, starts), (event.terminating_flow_ids, ends)):
            for flow in flows:
                assert flow not in found
                found[flow] = (time, figures["bytes"])
    joined = starts.keys() & ends.keys()
    assert all(starts[flow][0] <= ends[flow][0] for flow in joined)
    assert all(starts[flow][1] == ends[flow][1] for flow in joined)
    return len(joined)


def main() -> None:
    trace = perfetto_trace_pb2.Trace.FromString(Path(sys.argv[1]).read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    names, tracks, events = {}, {}, []
    for packet in trace.packet:
        names.update({entry.iid: entry.name for entry in packet.interned_data.event_names})
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = track_kind(packet.track_descriptor)
        if packet.HasField("track_event"):
            assert packet.track_event.track_uuid in tracks
            events.append((packet.timestamp, packet.track_event))

    events.sort(key=lambda pair: pair[0])
    depths: Counter[int] = Counter()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _, event in events:
        kind = tracks[event.track_uuid]
        step = {Event.TYPE_SLICE_BEGIN: 1, Event.TYPE_SLICE_END: -1}.get(event.type, 0)
        depths[event.track_uuid] += step
        assert depths[event.track_uuid] >= 0
        if step >= 0:
            place = "instants" if event.type == Event.TYPE_INSTANT else kind
            counts[place][names.get(event.name_iid, event.name)] += 1
    assert not any(depths.values())
    result = {"tracks": Counter(tracks.values()), "arrows": arrows(events), **counts}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
