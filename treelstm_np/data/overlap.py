"""Keep copies of held-out pairs out of the training data."""

import logging
import re
from collections.abc import Mapping

from treelstm_np.pairs import Pair

log = logging.getLogger(__name__)

# Published splits repeat a few pairs: 1% of SICK's test pairs are in its training set. Up to this
# fraction they are kept, so that results on such a split can be compared with published ones.
TOLERATED = 0.02
_NAMES = {"train": "training", "dev": "validation", "test": "test"}


def remove_overlap(splits: Mapping[str, list[Pair]]) -> dict[str, list[Pair]]:
    """Remove test pairs from the other two splits, and validation pairs from the training split.

    Copies stay, with a warning, if they are few or if no usable training set would remain, as
    when a user asks for the score on the training file itself.
    """
    splits = dict(splits)
    if not splits["dev"] and not splits["test"]:
        return splits
    keys = {split: [_key(pair) for pair in pairs] for split, pairs in splits.items()}
    for used, held in (("train", "test"), ("dev", "test"), ("train", "dev")):
        places = {key: pair.place for key, pair in zip(keys[held], splits[held], strict=True)}
        rows = list(zip(keys[used], splits[used], strict=True))
        if not (shared := {key: pair.place for key, pair in rows if key in places}):
            continue
        count, first = sum(key in shared for key in keys[held]), next(iter(shared))
        message = (
            f"{count:,} of the {_NAMES[held]} pairs are also in the {_NAMES[used]} data, "
            f"such as {places[first]} and {shared[first]}."
        )
        rest = [(key, pair) for key, pair in rows if key not in shared]
        usable = used == "dev" or len({pair.label for _, pair in rest}) > 1
        if count > TOLERATED * len(splits[held]) and usable:
            keys[used], splits[used] = [key for key, _ in rest], [pair for _, pair in rest]
            message += f" They are left out of the {_NAMES[used]} data."
        log.warning(message)
    return splits


def _key(pair: Pair) -> tuple[str, ...]:
    # Copies of a corpus differ in spacing and quotes, as GLUE's RTE does from the XML.
    return tuple(re.sub(r"\W+", "", side).casefold() for side in (pair.text, pair.hypothesis))
