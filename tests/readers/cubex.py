"""Prints as JSON what pycubexr finds in a report: its shape, and each metric's total."""

import json
import sys

from pycubexr import CubexParser  # type: ignore[import-untyped]


def main() -> None:
    with CubexParser(sys.argv[1]) as report:
        cnodes = report.all_cnodes()
        totals = {}
        by_region: dict[str, float] = {}
        for metric in report.all_metrics():
            values = report.get_metric_values(metric)
            if metric.data_type in ("MINDOUBLE", "MAXDOUBLE"):
                continue
            own = [float(values.value(cnode, convert_to_exclusive=True)) for cnode in cnodes]
            totals[metric.name] = sum(own)
            if metric.name == "time":
                for cnode, time in zip(cnodes, own, strict=True):
                    by_region[cnode.region.name] = by_region.get(cnode.region.name, 0.0) + time
        shape = {"call_paths": len(cnodes), "locations": len(report.get_locations())}
        json.dump({**shape, "totals": totals, "time_by_region": by_region}, sys.stdout)


if __name__ == "__main__":
    main()
