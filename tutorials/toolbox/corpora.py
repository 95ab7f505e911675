"""Lesson 9's data: each real corpus that is at hand, and never a download."""

from dataclasses import replace
from importlib.util import find_spec

from treelstm_np.data.corpora import Splits, is_at_hand, load_splits
from treelstm_np.data.parsing.pipelines import DEFAULT_PIPELINE, find_pipeline


def choose(backend: str) -> tuple[Splits, Splits]:
    """RTE3 and SICK. Synthetic pairs stand in for either one that cannot be used, with a notice."""
    tools = {
        "the kernel": backend == "cython",
        "spaCy": find_spec("spacy"),
        DEFAULT_PIPELINE: find_pipeline(DEFAULT_PIPELINE),
    }
    # For each corpus, the number of training pairs of its stand-in.
    sizes = {"RTE3": 200, "SICK": None} if backend == "cython" else {"RTE3": 100, "SICK": 600}
    chosen = []
    for name in sizes:
        needs = tools | {name: is_at_hand(name.lower())}
        if missing := [need for need, there in needs.items() if not there]:
            print(f"Missing: {', '.join(missing)}. SYNTHETIC pairs stand in for {name}.")
            corpus = load_splits("synthetic")
            train = corpus.train[: sizes[name]]
            corpus = replace(corpus, name=f"synthetic ({len(train):,})", train=train)
            if backend == "numpy":
                corpus = replace(corpus, dev=corpus.dev[:60], test=corpus.test[:300])
        else:
            corpus = replace(load_splits(name.lower()), name=name)
        print(f"{corpus.name}: {len(corpus.train):,} training and {len(corpus.test):,} test pairs")
        chosen.append(corpus)
    return chosen[0], chosen[1]
