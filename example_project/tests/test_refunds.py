from decimal import Decimal

from shop.refunds import refund


def test_the_window_closes_after_day_30():
    assert refund(Decimal(100), 30) > 0
    assert refund(Decimal(100), 31) == 0
