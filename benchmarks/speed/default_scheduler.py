"""A pytest plugin that keeps xdist's own scheduler."""

from xdist.scheduler import LoadScheduling


class Unchanged(LoadScheduling):
    """We replace that very class, and leave a user's subclass alone."""


def pytest_xdist_make_scheduler(config, log):
    return Unchanged(config, log)
