"""Name what is notable about a hypothesis, in short strings such as `new cat` or `dog > cat`.

Vectors blur words together, and spaCy's give `cat` and `dog` the very same one. Clues do not:
each has a row of its own in the table of `layers.votes`.
"""

from collections.abc import Iterator

from treelstm_np.aligned.analysis import Reading
from treelstm_np.aligned.matching import Link, Matches


def clues(
    text: Reading, hypothesis: Reading, matches: Matches | None, *, ordered: bool
) -> Iterator[tuple[str, int]]:
    """Each clue, and the node of the hypothesis that gives it. `matches` are the hypothesis's."""
    lemmas = hypothesis.lemmas
    for j, lemma in enumerate(lemmas):
        if ordered and j:
            yield f"{lemmas[j - 1]} + {lemma}", j
        if matches is not None and matches.link[j] == Link.SAME:
            yield f"kept {lemma}", j
            continue
        yield f"new {lemma}", j
        yield f"form {hypothesis.words[j]}", j
        # A word that training never showed is still a kind of something that it did.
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
