import argparse
from decimal import Decimal

from shop.fees import fee
from shop.refunds import refund

parser = argparse.ArgumentParser(prog="shop")
parser.add_argument("action", choices=["quote", "refund"])
parser.add_argument("amount", type=Decimal)
parser.add_argument("--days", type=int, default=0, help="days since the sale")
options = parser.parse_args()
print(fee(options.amount) if options.action == "quote" else refund(options.amount, options.days))
