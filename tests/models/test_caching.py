"""The providers' prefix caches, as the mock server simulates them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pytest_investigate.models.budget import Tokens, price
from support.model_server import ModelServer, call, error
from support.tasks import models_of, perform, task

CACHING_APIS = ["messages", "responses"]
GOOD = call("submit", answer="fine")


def run_together(models, systems):
    def run(number, system):
        return perform(models, make_task=lambda: replace(task(f"Claim {number}."), system=system))

    with ThreadPoolExecutor(len(systems)) as pool:
        return list(pool.map(run, range(len(systems)), systems))


@pytest.mark.parametrize("api", CACHING_APIS)
def test_each_prefix_is_written_once_and_read_by_all_the_others(api):
    with ModelServer(lambda request: GOOD, cache=True) as server:
        models = models_of({"a": server.seat(api)})
        run_together(models, ["a" * 40_000, "b" * 40_000] * 4)
    usage = models.budget.usage()
    assert usage.cache_write_tokens // 10_000 == 2
    assert usage.cached_tokens // 10_000 == 6


@pytest.mark.parametrize("api", CACHING_APIS)
def test_a_later_turn_reads_the_conversation_so_far(api):
    with ModelServer(lambda request: call("look", at="it") if request.is_first else GOOD, cache=True) as server:
        models = models_of({"a": server.seat(api)})
        perform(models, make_task=lambda: task("a" * 40_000))
    assert models.budget.usage().cached_tokens // 10_000 == 1


@pytest.mark.parametrize(
    ("api", "first_replies", "together"),
    [("chat", [], 4), ("messages", [GOOD], 3), ("messages", [error(500, "oops")], 4)],
    ids=["no cache", "answered", "failed"],
)
def test_the_others_wait_for_one_reply_at_most(new_server, api, first_replies, together):
    barrier, replies = threading.Barrier(together, timeout=30), list(first_replies)

    def script(request):
        if replies:
            return replies.pop()
        barrier.wait()
        return GOOD

    assert len(run_together(models_of({"a": new_server(script).seat(api)}), ["Be right."] * 4)) == 4


@pytest.mark.parametrize(("provider", "model"), [("anthropic", "claude-sonnet-5-5"), ("openai", "gpt-6.2-sol")])
def test_a_read_costs_less_than_plain_input_and_a_write_more(provider, model):
    read, plain, written = (price(provider, model, Tokens(9000, 0, *each)) for each in ((9000, 0), (0, 0), (0, 9000)))
    assert read < plain < written
