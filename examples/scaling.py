"""Plots how the time of each region changes with the number of ranks.

Usage: scaling.py PICTURE.png RUN.csv...

Each table is one run, from `rsinst export --format csv`. It needs pandas and matplotlib.
"""

import sys

import pandas as pd  # type: ignore[import-untyped]

MOST_REGIONS = 6


def seconds_per_rank(file: str) -> pd.Series:
    """Each region's own time in one run, as a mean over the ranks, whose number names the series."""
    rows = pd.read_csv(file)
    ranks = rows["process"].nunique()
    return (rows.groupby("region")["time_exclusive"].sum() / ranks).rename(ranks)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    picture, *files = sys.argv[1:]
    table = pd.DataFrame([seconds_per_rank(file) for file in files]).fillna(0)
    table = table.groupby(level=0).mean().rename_axis("ranks")
    table = table[table.max().nlargest(MOST_REGIONS).index]
    print(table.round(3).to_string())
    axes = table.plot(marker="o", xticks=table.index, ylabel="seconds per rank", ylim=(0, None))
    axes.figure.savefig(picture, bbox_inches="tight")


if __name__ == "__main__":
    main()
