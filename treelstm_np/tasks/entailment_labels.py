"""Which labels a model has, and how they are scored against a data set's."""

from collections.abc import Sequence

from treelstm_np.errors import InputError
from treelstm_np.pairs import CONTRADICTION, NEUTRAL, NOT_ENTAILMENT, THREE_WAY, Pair

ALL_LABELS = (*THREE_WAY, NOT_ENTAILMENT)
FINE = (NEUTRAL, CONTRADICTION)  # the two kinds of not_entailment


def _first_of_each(pairs: Sequence[Pair]) -> dict[str, str]:
    """Each label that occurs, and the place where it first does."""
    places: dict[str, str] = {}
    for n, pair in enumerate(pairs, 1):
        if pair.label not in places:
            place = pair.place or f"pair {n}"
            if pair.label is None:
                raise InputError(f"{place}: the pair has no label")
            if pair.label not in ALL_LABELS:
                raise InputError(f"{place}: {pair.label!r} is none of {', '.join(ALL_LABELS)}")
            places[pair.label] = place
    return places


def training_labels(pairs: Sequence[Pair]) -> tuple[str, ...]:
    """The labels that a model of these pairs chooses from."""
    places = _first_of_each(pairs)
    if len(places) < 2:
        raise InputError("training needs pairs of two labels or more")
    for label in FINE:
        if label in places and NOT_ENTAILMENT in places:
            raise InputError(
                f"{places[label]} is labelled {label} and {places[NOT_ENTAILMENT]} is labelled "
                f"{NOT_ENTAILMENT}: two-way and three-way data cannot be trained on together"
            )
    return tuple(label for label in ALL_LABELS if label in places)


def check_scorable(labels: Sequence[str], pairs: Sequence[Pair]) -> None:
    """Refuse pairs whose labels a model with these `labels` cannot be scored on.

    If the model or the data is two-way, neutral and contradiction count as not_entailment.
    """
    places = _first_of_each(pairs)
    two_way = NOT_ENTAILMENT in (*places, *labels)
    for label, place in places.items():
        merged = two_way and label in (*FINE, NOT_ENTAILMENT)
        if label not in labels and not merged:
            raise InputError(
                f"{place}: the label is {label}, but the model only has {', '.join(labels)}"
            )
