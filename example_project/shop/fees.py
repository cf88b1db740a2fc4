"""What the shop charges sellers."""

from decimal import ROUND_HALF_UP, Decimal

RATE = Decimal("0.03")
MINIMUM = Decimal("0.50")
CENT = Decimal("0.01")


def fee(amount: Decimal) -> Decimal:
    """The fee for one sale. Half a cent rounds up."""
    if amount <= 0:
        raise ValueError("the amount must be positive")
    return max(amount * RATE, MINIMUM).quantize(CENT, ROUND_HALF_UP)
