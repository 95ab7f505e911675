"""Name the words of a pair in short strings, such as `new cat` or `dog > cat`.

Word vectors blur similar words together. These features do not: each is hashed to a row of its own
in the weights of `layers.sparse_linear`.
"""

import zlib
from collections.abc import Iterator

from treelstm_np.aligned.analysis import Analysis
from treelstm_np.aligned.matching import Link, Matches
from treelstm_np.settings import Settings


def hashed_features(
    text: Analysis, hypothesis: Analysis, matches: Matches | None, settings: Settings
) -> list[tuple[int, int]]:
    """Each distinct feature's bucket, and its node, counting the text's nodes first.

    `matches` are the hypothesis's. CRC-32, unlike `hash`, is the same in every process.
    """
    named = _of_hypothesis(text, hypothesis, matches, ordered=settings.structure != "bag")
    nodes = {name: len(text.words) + j for name, j in named}
    if settings.crossed_features:
        # Summed at one node, the words act as a bag. Pooling over a long text would dilute each.
        root = len(text.words) + int(hypothesis.sentences[0])
        nodes.update(dict.fromkeys(_crossed(text, hypothesis), root))
    return [(zlib.crc32(n.encode(errors="replace")) % settings.slots, j) for n, j in nodes.items()]


def _crossed(text: Analysis, hypothesis: Analysis) -> Iterator[str]:
    """Each word of the text, joined to the whole hypothesis. `except` may decide one hypothesis."""
    key = zlib.crc32(" ".join(hypothesis.lemmas).encode(errors="replace"))
    return (f"{key} has {lemma}" for lemma in text.lemmas)


def _of_hypothesis(
    text: Analysis, hypothesis: Analysis, matches: Matches | None, *, ordered: bool
) -> Iterator[tuple[str, int]]:
    lemmas = hypothesis.lemmas
    for j, lemma in enumerate(lemmas):
        if ordered and j:
            yield f"{lemmas[j - 1]} + {lemma}", j
        if matches is not None and matches.link[j] == Link.SAME:
            yield f"kept {lemma}", j
            continue
        yield f"new {lemma}", j
        yield f"form {hypothesis.words[j]}", j
        # Hypernyms generalise to words that the training data lacks.
        entry = hypothesis.entries[j]
        for kind in entry.lineage:
            yield f"kind {kind}", j
        if matches is None:
            continue
        k, link = matches.counterpart[j], matches.link[j]
        yield f"{text.lemmas[k]} > {lemma}", j
        yield " / ".join(sorted([text.lemmas[k], lemma])), j
        yield f"role {hypothesis.roles[j]} tag {hypothesis.tags[j]} link {link}", j
        if entry.topic:
            yield f"{text.entries[k].topic} > {entry.topic} link {link}", j
