"""foreign.py FOLDER: an archive as Score-P writes them, with a tick of a millisecond.

Two ranks each run main > {left, right} > one parallel region of two threads. In `right`, the worker runs a task in the
implicit barrier. Then rank 1 sends to rank 0 over a communicator that reverses their order.
"""

import sys

import otf2
from otf2.enums import GroupType, LocationType, MetricMode, Paradigm, RegionRole, Type

with otf2.writer.open(sys.argv[1], timer_resolution=1000) as trace:
    d = trace.definitions
    node = d.system_tree_node(
        "n1", class_name="node", parent=d.system_tree_node("m", class_name="machine")
    )
    groups = [d.location_group(f"MPI Rank {r}", system_tree_parent=node) for r in range(2)]
    threads = [
        [d.location(name, group=group) for name in ("Master thread", "OMP thread 1")]
        for group in groups
    ]
    stream = d.location("CUDA[0:7]", type=LocationType.ACCELERATOR_STREAM, group=groups[0])
    masters = [pair[0] for pair in threads]
    d.group("ranks", GroupType.COMM_LOCATIONS, Paradigm.MPI, members=masters)
    d.group("threads", GroupType.COMM_LOCATIONS, Paradigm.OPENMP, members=threads[0] + threads[1])
    reverse = d.comm(
        "reverse", d.group("r", GroupType.COMM_GROUP, Paradigm.MPI, members=masters[::-1])
    )
    teams = [
        d.comm(
            f"team {r}", d.group(f"t{r}", GroupType.COMM_GROUP, Paradigm.OPENMP, members=threads[r])
        )
        for r in range(2)
    ]

    def region(name, role=RegionRole.FUNCTION, paradigm=Paradigm.COMPILER, file="a.c"):
        return d.region(name, region_role=role, paradigm=paradigm, source_file=file)

    main, left, right, kernel = (region(name) for name in ("main", "left", "right", "kernel"))
    parallel = region("!$omp parallel @a.c:3", RegionRole.PARALLEL, Paradigm.OPENMP)
    barrier = region("!$omp implicit barrier @a.c:5", RegionRole.IMPLICIT_BARRIER, Paradigm.OPENMP)
    task = region("!$omp task @a.c:4", RegionRole.TASK, Paradigm.OPENMP)
    send, receive = (
        region(name, RegionRole.POINT2POINT, Paradigm.MPI, "MPI")
        for name in ("MPI_Send", "MPI_Recv")
    )
    cycles = d.metric(
        "cycles", unit="#", value_type=Type.UINT64, metric_mode=MetricMode.ACCUMULATED_START
    )

    for rank, pair in enumerate(threads):
        master, worker = (trace.event_writer_from_location(thread) for thread in pair)
        master.enter(1000, main)
        for start, caller in ((1010, left), (1110, right)):
            master.metric(start, cycles, start)
            master.enter(start, caller)
            master.thread_fork(start + 1, Paradigm.OPENMP, 2)
            for out in (master, worker):
                out.thread_team_begin(start + 2, teams[rank])
                out.enter(start + 2, parallel)
                out.enter(start + 12, barrier)
                if out is worker and caller is right:
                    out.enter(start + 20, task)
                    out.leave(start + 27, task)
                out.leave(start + 42, barrier)
                out.leave(start + 42, parallel)
                out.thread_team_end(start + 42, teams[rank])
            master.thread_join(start + 43, Paradigm.OPENMP)
            master.metric(start + 50, cycles, start + 30)
            master.leave(start + 50, caller)
        master.enter(1200, (receive, send)[rank])
        if rank == 0:
            master.mpi_recv(1210, 0, reverse, 5, 64)
        else:
            master.mpi_send(1200, 1, reverse, 5, 64)
        master.leave(1210, (receive, send)[rank])
        master.leave(1300, main)
    device = trace.event_writer_from_location(stream)
    device.enter(1020, kernel)
    device.leave(1070, kernel)
