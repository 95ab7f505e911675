"""Lesson 9's data: the real corpora if they are at hand, and never a download."""

from dataclasses import replace
from importlib.util import find_spec

from treelstm_np import MissingResourceError
from treelstm_np.cells import get_cell
from treelstm_np.data.corpora import Splits, is_at_hand, load_splits
from treelstm_np.data.parsing.pipelines import DEFAULT_PIPELINE, find_pipeline


def choose() -> tuple[Splits, Splits, str]:
    """A small corpus, a large one, and the back end to train on. It prints what it chose."""
    backend = "cython"
    try:
        get_cell(backend=backend)
    except MissingResourceError:
        backend = "numpy"
    needs = {
        "the kernel": backend == "cython",
        "spaCy": find_spec("spacy"),
        DEFAULT_PIPELINE: find_pipeline(DEFAULT_PIPELINE),
        "RTE3": is_at_hand("rte3"),
        "SICK": is_at_hand("sick"),
    }
    if missing := [name for name, there in needs.items() if not there]:
        print(f"Not on this machine: {', '.join(missing)}.")
        print("The figures below are for SYNTHETIC data, and say nothing about RTE3 or SICK.")
        large = replace(load_splits("synthetic"), name="synthetic")
        if backend == "numpy":
            print("Training is on the slower NumPy reference, with fewer pairs and one seed.")
            large = replace(
                large, train=large.train[:600], dev=large.dev[:60], test=large.test[:300]
            )
        few = 200 if backend == "cython" else 100
        small = replace(large, name="synthetic sample", train=large.train[:few])
    else:
        small, large = (
            replace(load_splits("rte3"), name="RTE3"),
            replace(load_splits("sick"), name="SICK"),
        )
    for corpus in (small, large):
        print(
            f"{corpus.name}: {len(corpus.train):,} pairs to train on, {len(corpus.test):,} to test"
        )
    return small, large, backend
