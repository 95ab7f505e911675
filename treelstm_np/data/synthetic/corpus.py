"""Generate the synthetic pairs, balanced so that word overlap and negation predict no label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random

from treelstm_np.data.synthetic.edits import EDITS, is_sensible, negate, pick, random_meaning
from treelstm_np.data.synthetic.meaning import Meaning, label
from treelstm_np.data.synthetic.wording import Style, sentence
from treelstm_np.pairs import THREE_WAY, Pair

SIZES = {"train": 4002, "dev": 501, "test": 999}  # each a multiple of the three labels
_ONE_WORD = ("dropped modifier", "added modifier", "more general word", "more specific word")

# The changes that lead from a text to its hypothesis. A repeated recipe is drawn more often.
RECIPES: list[tuple[str, ...]] = [
    (),
    *[("negation",)] * 5,
    *[("passive",), ("swapped roles",), ("other word",)] * 3,
    *[(name,) for name in _ONE_WORD] * 3,
    *[(name, "negation") for name in _ONE_WORD] * 2,
    *[(name, "passive") for name in (*_ONE_WORD, "negation", "swapped roles")],
    ("opposite adjective",),
    ("swapped roles", "negation"),
    ("other word", "negation"),
    ("dropped modifier", "more general word"),
    ("dropped modifier", "more specific word"),
    ("added modifier", "more general word"),
    ("added modifier", "more specific word"),
]


def splits() -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Training, validation and test pairs, without trees. They are the same on every machine."""
    train, dev, test = _splits()
    return list(train), list(dev), list(test)


@cache
def _splits() -> list[list[Pair]]:
    rng = Random(0)
    triples = list(islice(_matched_triples(rng), sum(SIZES.values()) // 3))
    triples.sort(key=lambda _: rng.random())  # short pairs run out, so late triples are longer
    remaining = (pair for triple in triples for pair in triple)
    made = []
    for split, size in SIZES.items():
        pairs = sorted(islice(remaining, size), key=lambda _: rng.random())
        made.append(
            [
                replace(pair, id=f"{split}-{n}", split=split, place=f"synthetic {split} pair {n}")
                for n, pair in enumerate(pairs, 1)
            ]
        )
    return made


def _matched_triples(rng: Random) -> Iterator[list[Pair]]:
    """One pair of each label at a time, alike in word overlap and in negating the hypothesis.

    Neither cue then says anything about the label.
    """
    waiting: dict[tuple[bool, int, str | None], list[Pair]] = defaultdict(list)
    for pair, denied in _distinct_pairs(rng):
        known, words = pair.text.lower().split(), pair.hypothesis.lower().split()
        overlap = 4 * sum(word in known for word in words) // len(words)
        if denied:  # negated contradictions with full overlap are rare, so merge the top bins
            overlap = min(overlap, 3)
        waiting[denied, overlap, pair.label].append(pair)
        queues = [waiting[denied, overlap, name] for name in THREE_WAY]
        if all(queues):
            yield [queue.pop() for queue in queues]


def _distinct_pairs(rng: Random) -> Iterator[tuple[Pair, bool]]:
    """Pairs, and whether each hypothesis is negated. Two meanings are paired at most once."""
    seen: set[frozenset[Meaning]] = set()
    while True:
        recipe = pick(RECIPES, rng)
        text, hypothesis = _meanings(recipe, rng)
        key = frozenset((text, hypothesis))
        if key in seen or (answer := label(text, hypothesis)) is None:
            continue
        seen.add(key)
        first, second = _styles("passive" in recipe, rng)
        kind = "combination" if len(recipe) > 1 else recipe[0] if recipe else "same meaning"
        pair = Pair(sentence(text, first), sentence(hypothesis, second), answer, task=kind)
        yield pair, hypothesis.denied


def _meanings(recipe: tuple[str, ...], rng: Random) -> tuple[Meaning, Meaning]:
    """Draw texts until the recipe can be applied to one."""
    denials = 0.5 if "negation" in recipe else 0 if "opposite adjective" in recipe else 0.35
    while True:
        text = random_meaning(rng)
        if rng.random() < denials:
            [text] = negate(text, rng)
        options = [text]
        for name in recipe:
            if options and name != "passive":
                options = EDITS[name](pick(options, rng), rng)
        if not options or not is_sensible(text):
            continue
        hypothesis = pick(options, rng)
        if is_sensible(hypothesis) and ("passive" not in recipe or len(hypothesis.phrases) == 2):
            return text, hypothesis


def _styles(change_voice: bool, rng: Random) -> tuple[Style, Style]:
    """Two styles in one tense. The second mostly follows the first."""

    def article() -> str:
        return pick(("a", "the"), rng)

    first = Style(
        (article(), article(), article()),
        past=rng.random() < 0.2,
        progressive=rng.random() < 0.5,
        passive=rng.random() < (0.5 if change_voice else 0.1),
        no_object=rng.random() < 0.3,
    )
    second = first._replace(passive=first.passive != change_voice)
    if rng.random() < 0.25:
        second = second._replace(articles=(article(), article(), first.articles[2]))
    if not first.past and rng.random() < 0.15:  # "was eating an apple" does not say "ate" it
        second = second._replace(progressive=not first.progressive)
    return first, second
