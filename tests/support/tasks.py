"""A small task of our own, for driving `Models` with no project around it."""

from typing import Literal

from pydantic import BaseModel

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.settings import Settings
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.loop import Models
from pytest_investigate.models.seats import Seats
from pytest_investigate.models.task import Improvable, Task, Tool


class Look(BaseModel):
    """Look at something."""

    at: str


class Proof(BaseModel):
    language: Literal["python", "shell"]
    script: str


class Step(BaseModel):
    text: str
    place: str | None = None


class Reckoning(BaseModel):
    """Give the answer."""

    answer: str
    proof: Proof | None = None
    steps: list[Step] = []


def _accept(reckoning):
    if reckoning.answer.startswith("wrong"):
        raise Refused("that is wrong")
    if reckoning.answer.startswith("rough"):
        raise Improvable("that could be better", reckoning)
    return reckoning


def task(opening="Reckon.", look=lambda arguments: f"saw {arguments.at}"):
    return Task("Be right.", opening, [Tool("look", Look, look)], Tool("submit", Reckoning, _accept), turns=6)


def models_of(seats, max_requests=None, environ=None):
    return Models(Seats(Settings(seats=seats), "std", environ or {}), Budget(max_requests))


def perform(models, seat="a", make_task=task):
    return models.perform(models.seats.get(seat, "verifier"), make_task)
