import pytest

from tests.training.fixtures import corpus, parsed, quick  # noqa: F401
from treelstm_np.data.downloads import find_nltk_corpus
from treelstm_np.data.parsing.pipelines import DEFAULT_PIPELINE, Pipeline, find_pipeline


@pytest.fixture(scope="session")
def english():
    """Parse one text with the default pipeline. The tests that do so need WordNet too."""
    pytest.importorskip("spacy")
    if find_pipeline(DEFAULT_PIPELINE) is None or not find_nltk_corpus("wordnet"):
        pytest.skip("the default spaCy pipeline or WordNet is not installed")
    pipeline = Pipeline(DEFAULT_PIPELINE)
    return lambda text: pipeline.parse([text])[0]
