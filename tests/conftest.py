import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from treelstm_np.cli import main
from treelstm_np.data.downloads import find_nltk_corpus

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora, which the project does not ship."""
    if "TREELSTM_DATA" not in os.environ:
        pytest.skip("TREELSTM_DATA is not set")
    return Path(os.environ["TREELSTM_DATA"])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's own cache. Parallel workers share one, which has locks."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    cache.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TREELSTM_CACHE", str(cache))
        yield


@pytest.fixture
def wordnet():
    """For tests that need WordNet. They never download it."""
    if not find_nltk_corpus("wordnet"):
        pytest.skip("NLTK has no WordNet")


@pytest.fixture
def invoke():
    """Run `treelstm` and give click's whole result. A traceback, or another `status`, fails."""

    def run(*arguments, status=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert status in (None, result.exit_code), result.output
        return result

    return run


@pytest.fixture
def cli(invoke):
    """Run `treelstm` and give its output, or its message if it `fails`."""

    def run(*arguments, fails=False):
        result = invoke(*arguments)
        assert bool(result.exit_code) == fails, result.output
        if fails:
            return result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


def pytest_sessionfinish(session):
    """Where everything is installed, a skipped test is a fault."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("TREELSTM_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTREELSTM_NO_SKIPS is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
