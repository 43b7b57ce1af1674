"""Prints as JSON what Hatchet finds in each folder of TAU profiles, or file for `from_literal`."""

import json
import sys
from pathlib import Path

from hatchet import GraphFrame  # type: ignore[import-untyped]


def totals(path: Path) -> dict[str, float | None]:
    if path.is_dir():
        frame, visits = GraphFrame.from_tau(str(path)), "Calls"
    else:
        frame, visits = GraphFrame.from_literal(json.loads(path.read_text())), "visits"
    table = frame.dataframe
    is_root = table.index.get_level_values("node").isin(frame.graph.roots)
    return {
        "time": float(table["time"].sum()),
        "time_of_roots": float(table["time (inc)"][is_root].sum()),
        "visits": float(table[visits].sum()),
        "bytes_sent": float(table["bytes_sent"].sum()) if "bytes_sent" in table else None,
    }


if __name__ == "__main__":
    json.dump([totals(Path(name)) for name in sys.argv[1:]], sys.stdout)
