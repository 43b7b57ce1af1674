"""Prints a CSV file as JSON: an object for each row."""

import csv
import json
import sys

with open(sys.argv[1], newline="", encoding="utf-8") as table:
    json.dump(list(csv.DictReader(table, strict=True)), sys.stdout)
