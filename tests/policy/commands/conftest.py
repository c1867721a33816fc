import pytest

from tests.support.ruled import Ruled


@pytest.fixture
def ruled(tmp_path):
    return Ruled(tmp_path)
