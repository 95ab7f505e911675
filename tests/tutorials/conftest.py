import shutil
import sys
from pathlib import Path

import pytest

TUTORIALS = Path(__file__).parents[2] / "tutorials"

# The course is a folder of scripts, not part of the package.
sys.path.insert(0, str(TUTORIALS))


@pytest.fixture
def solved(tmp_path):
    """A learner's folder in which every exercise is solved."""
    return shutil.copytree(TUTORIALS / "solutions", tmp_path / "solved")
