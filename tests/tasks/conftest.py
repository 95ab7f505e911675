from tests.training.fixtures import corpus, quick  # noqa: F401
