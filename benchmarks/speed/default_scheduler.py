"""A pytest plugin that puts xdist's own scheduler back."""

import pytest
from xdist.scheduler import LoadScheduling


@pytest.hookimpl(wrapper=True)
def pytest_xdist_make_scheduler(config, log):
    yield
    return LoadScheduling(config, log)
