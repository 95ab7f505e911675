"""One build of the site for all its tests. The lessons are not run in it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from tests.viz.conftest import browser, open_page  # noqa: F401

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):  # noqa: F811
    """The built site's folder. Parallel workers share it. With no npm, it has no lab."""
    pytest.importorskip("myst_nb")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "site"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            command = [sys.executable, PROJECT / "docs/build.py", "--no-run", "--out", folder]
            command += [] if shutil.which("npm") else ["--no-lab"]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
    return folder
