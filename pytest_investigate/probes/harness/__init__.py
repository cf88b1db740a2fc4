"""The programs that run inside the sandbox, around a probe or a witness."""

from functools import cache
from importlib.resources import files


@cache
def source(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
