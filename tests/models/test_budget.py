import pytest

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.settings import Settings
from pytest_investigate.models.budget import Budget, BudgetSpent, Tokens, estimate_cost, price
from pytest_investigate.models.seats import Seats
from support.model_server import call
from support.tasks import models_of, perform


def test_a_spent_budget_is_a_fault_of_its_own_kind(new_server):
    models = models_of({"a": new_server(lambda request: call("submit", answer="a")).seat()}, max_requests=1)
    perform(models)
    with pytest.raises(BudgetSpent, match="max_requests"):
        perform(models)


def test_processes_that_share_a_ledger_spend_one_budget(tmp_path):
    one, other = Budget(1, tmp_path / "ledger"), Budget(1, tmp_path / "ledger")
    one.admit()
    with pytest.raises(BudgetSpent):
        other.admit()


def test_nothing_is_sent_after_close(new_server):
    server = new_server()
    models = models_of({"a": server.seat()})
    models.close()
    with pytest.raises(Fault, match="the run was stopped"):
        perform(models)
    assert server.requests == []


@pytest.mark.parametrize("tier", ["deep", "std"])
@pytest.mark.parametrize("name", ["claude", "grok", "gpt"])
def test_every_default_model_has_a_price_that_grows_in_proportion(name, tier):
    seat = Seats(Settings(), tier, {}).get(name, "verifier")
    small = estimate_cost(seat, 10_000, 1_000)
    assert small > 0
    assert estimate_cost(seat, 10_000_000, 1_000_000) == pytest.approx(1000 * small, rel=0.01)


def test_an_unknown_price_is_not_zero():
    assert price("local", "claude-sonnet-5-5", Tokens(10, 10)) is None
    assert price("anthropic", "unheard-of", Tokens(10, 10)) is None


def test_a_dated_id_costs_what_its_alias_does():
    assert price("xai", "grok-4.3-20261201", Tokens(10, 10)) == price("xai", "grok-4.3", Tokens(10, 10))
