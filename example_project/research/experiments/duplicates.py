"""Is any order in the export twice?"""

import csv

with open("research/data/orders.csv", newline="") as stream:
    numbers = [order["order"] for order in csv.DictReader(stream)]

print(f"{len(numbers)} rows, {len(numbers) - len(set(numbers))} repeated order numbers")
