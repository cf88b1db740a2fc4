"""How much of each month's fee share comes from the minimum fee?"""

import csv
from decimal import Decimal

from shop.fees import MINIMUM, fee

with open("research/data/orders.csv", newline="") as stream:
    orders = list(csv.DictReader(stream))

for month in ("2026-09", "2026-10"):
    amounts = [Decimal(order["amount"]) for order in orders if order["month"] == month]
    above = [amount for amount in amounts if fee(amount) > MINIMUM]
    print(
        f"{month}: {len(amounts)} orders, {len(amounts) - len(above)} at the minimum fee; "
        f"fee share {sum(map(fee, amounts)) / sum(amounts):.2%}, "
        f"and {sum(map(fee, above)) / sum(above):.2%} without those"
    )
