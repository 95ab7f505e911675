from tests.training.fixtures import corpus, parsed, quick  # noqa: F401
