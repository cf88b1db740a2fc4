"""What a buyer gets back."""

from decimal import Decimal

from shop.fees import fee

WINDOW_DAYS = 30


def refund(amount: Decimal, days_since_sale: int) -> Decimal:
    if days_since_sale > WINDOW_DAYS:
        return Decimal("0.00")
    return max(amount - fee(amount), Decimal("0.00"))
