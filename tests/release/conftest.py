import shutil

import pytest


@pytest.fixture
def released(project, fixtures):
    """A copy of a user's project, with all that release 18fdb08 stored in it."""
    shutil.copytree(fixtures / "release" / "project", project.path, dirs_exist_ok=True)
    return project
