import pytest

from support.history import Clone


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "widget")
