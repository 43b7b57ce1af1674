"""late.py FOLDER RANKS: an OTF2 trace of one second, in which rank 0 waits 0.4 s for a message from the last rank."""

import sys

import otf2
from otf2.enums import GroupType, LocationType, Paradigm, RegionRole

with otf2.writer.open(sys.argv[1], timer_resolution=1000) as trace:
    d, last = trace.definitions, int(sys.argv[2]) - 1
    node = d.system_tree_node("node")
    groups = [
        d.location_group(f"MPI Rank {rank}", system_tree_parent=node) for rank in range(last + 1)
    ]
    threads = [d.location("Master thread", group=group) for group in groups]
    d.group("ranks", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=threads)
    world = d.comm(
        "MPI_COMM_WORLD", d.group("all", GroupType.COMM_GROUP, Paradigm.MPI, members=threads)
    )
    main, work, kernel = (d.region(name) for name in ("main", "<b>work", "kernel"))
    send, receive = (
        d.region(name, paradigm=Paradigm.MPI, region_role=RegionRole.POINT2POINT)
        for name in ("MPI_Send", "MPI_Recv")
    )
    for rank, thread in enumerate(threads):
        out = trace.event_writer_from_location(thread)
        busy = 600 if rank == last else 200
        out.enter(0, main)
        out.enter(0, work)
        out.leave(busy, work)
        if rank == 0:
            out.enter(200, receive)
            out.mpi_recv(700, last, world, 1, 8)
            out.leave(700, receive)
        elif rank == last:
            out.enter(600, send)
            out.mpi_send(600, 0, world, 1, 8)
            out.leave(610, send)
        out.leave(1000 if rank == 0 else 800, main)
    out = trace.event_writer_from_location(
        d.location("stream", type=LocationType.ACCELERATOR_STREAM, group=groups[last])
    )
    out.enter(100, kernel)
    out.leave(550, kernel)
