"""Does the fee share rise in each channel, and does the mix of channels change?"""

import csv
from decimal import Decimal

from shop.fees import fee

with open("research/data/orders.csv", newline="") as stream:
    orders = list(csv.DictReader(stream))

for channel in ("app", "web"):
    for month in ("2026-09", "2026-10"):
        amounts = [Decimal(each["amount"]) for each in orders if (each["channel"], each["month"]) == (channel, month)]
        print(f"{channel} {month}: {len(amounts)} orders, fee share {sum(map(fee, amounts)) / sum(amounts):.2%}")
