"""A small sweep that many tests start from, and a way to read its table."""

import csv

# 2 sizes, 2 densities and 2 rules, with 40 runs of each: 320 runs, in 6 chunks.
SMALL = (
    "sweep --size 6,9x4 --density 0.3:0.5:0.2 --rule B3/S23,B2/S --runs 40 --seed 7 --out d "
    "--boundary wrap --max-generations 30"
)


def read_table(path):
    """The rows of a CSV file, as dicts."""
    with open(path, newline="") as file:
        return list(csv.DictReader(file))
