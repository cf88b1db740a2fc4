"""Instructions for models, which are Markdown files beside the code that sends them."""

from functools import cache
from importlib.resources import files


@cache
def prompt(package: str, name: str) -> str:
    return files(package).joinpath(f"{name}.md").read_text("utf-8")
