"""Source code as units that can be named, hashed and found again."""

from pytest_investigate.repository.syntax.validity import parses

__all__ = ["parses"]
