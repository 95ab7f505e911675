"""The model as a scikit-learn classifier."""

import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence, Sized
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from treelstm_np import threads as thread_control
from treelstm_np.arrays import Array
from treelstm_np.data.labels import ALL_LABELS
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.readers.label_names import label_meanings
from treelstm_np.data.readers.records import find_columns, names_a_pair
from treelstm_np.errors import InputError
from treelstm_np.model.model import Model
from treelstm_np.model.run import train
from treelstm_np.pairs import THREE_WAY, TWO_WAY, Pair
from treelstm_np.settings import settings_for
from treelstm_np.training.inputs import Source, as_pair

NAMED_SETTINGS = ("trees", "hidden", "dropout", "rate", "batch_size", "epochs", "members")
EXAMPLE = "labels={0: 'entailment', 1: 'not_entailment'}"


class TreeLSTMClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Does a text entail a hypothesis?

    A row of X is (text, hypothesis), each a string or a tree. y has two or three classes.

    Args:
        preset: as in `treelstm train`; `None` is the default one.
        trees, hidden, dropout, rate, batch_size, epochs, members: `None` keeps the preset's.
        settings: changes to any other fields of `Settings`, such as `{"patience": 3}`.
        labels: what each class means, if its name does not say: `{0: "entailment", ...}`.
        parses, parser, vectors, backend: as in `train`.
        threads: for one fit. The default leaves the other cores to `n_jobs`.
        random_state: decides the first weights, the shuffling and the pairs held out.

    Attributes:
        classes_: the sorted classes, which is the order of `predict_proba`'s columns.
        labels_: the model's label for each class, or `None` if their meaning is unknown.
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        trees: str | None = None,
        hidden: int | tuple[int, ...] | None = None,
        dropout: float | None = None,
        rate: float | None = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        members: int | None = None,
        settings: Mapping[str, Any] | None = None,
        labels: Mapping[Any, str] | None = None,
        parses: Source | None = None,
        parser: str | None = None,
        vectors: Source | None = None,
        backend: str = "cython",
        threads: int = 1,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.preset = preset
        self.trees = trees
        self.hidden = hidden
        self.dropout = dropout
        self.rate = rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.members = members
        self.settings = settings
        self.labels = labels
        self.parses = parses
        self.parser = parser
        self.vectors = vectors
        self.backend = backend
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: Any, y: Any, relatedness: Any = None) -> Self:
        """Train on the pairs, some of which are held out to stop early and to calibrate.

        `relatedness` has a score from 1 to 5 for each pair, or NaN where there is none.
        """
        pairs = _pairs(X, _column_names(X))
        # Among strings NumPy would make "nan" of a missing label, so they are looked for first.
        for n, value in enumerate(np.asarray(y, object).ravel()):
            if not isinstance(value, str | int | float | np.generic) or value != value:
                raise InputError(f"y[{n}] is {value}: every pair needs a label")
        y = column_or_1d(y, warn=True)
        if relatedness is None:
            relatedness = [pair.relatedness for pair in pairs]
        scores = column_or_1d(np.array(relatedness, float))
        check_consistent_length(pairs, y, scores)
        if (outside := ((scores < 1) | (scores > 5)).nonzero()[0]).size:
            n = outside[0]
            raise InputError(f"relatedness[{n}] is {scores[n]}, and the scale runs from 1 to 5")
        check_classification_targets(y)
        classes, positions = np.unique(y, return_inverse=True)

        changes = self._changes()
        settings = settings_for(self.preset, **changes)  # no stray name passes for `train`'s own
        meanings = _meanings(classes.tolist(), self.labels)
        # The network treats all labels alike. Only the pairs made by rule need their meaning.
        if meanings is None and (settings.rule_pairs or "rule_pairs" in settings.automatic):
            problem = f"the classes {classes.tolist()} do not say which is entailment"
            advice = f"Say what they mean, in the form {EXAMPLE}"
            if settings.rule_pairs:
                raise InputError(f"{problem}, and rule_pairs needs to know. {advice}")
            warnings.warn(f"{problem}, so no pairs are made by rule. {advice}", stacklevel=2)
            changes["rule_pairs"] = 0
        labels = meanings or (TWO_WAY if len(classes) == 2 else THREE_WAY)
        labelled = [
            dataclasses.replace(pair, label=labels[k], relatedness=None if np.isnan(r) else r)
            for pair, k, r in zip(pairs, positions, scores.tolist(), strict=True)
        ]
        self._model = train(
            labelled,
            preset=self.preset,
            parses=self.parses,
            parser=self.parser,
            vectors=self.vectors,
            backend=self.backend,
            threads=self.threads,
            **changes,
        )
        self._order = [self._model.labels.index(label) for label in labels]
        self._names = _column_names(X)
        self.classes_ = classes
        self.labels_ = meanings and dict(zip(classes.tolist(), meanings, strict=True))
        return self

    def predict_proba(self, X: Any) -> Array:
        """(pairs, classes) calibrated probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        pairs = _pairs(X, self._names)
        with thread_control.limit(self.threads):
            answers = self._model.predict_many(pairs, parses=self.parses, parser=self.parser)
        return answers.probabilities[:, self._order]

    def predict(self, X: Any) -> Any:
        """Each pair's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def model_(self) -> Model:
        """The trained `Model`, to save, to explain an answer or to encode a text."""
        check_is_fitted(self)
        if self.labels_ is None:  # its answers would carry names that were dealt out blindly
            raise AttributeError(f"model_ needs the classes' meanings: fit again with {EXAMPLE}")
        return self._model

    def _changes(self) -> dict[str, Any]:
        """The preset's fields to change."""
        changes = dict(self.settings or {})
        if twice := sorted(changes.keys() & {*self.get_params(), "seed"}):
            own = "random_state" if twice[0] == "seed" else twice[0]
            raise InputError(f"settings has {twice[0]!r}: give that as the parameter {own}")
        changes |= {name: getattr(self, name) for name in NAMED_SETTINGS}
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return changes | {"seed": seed}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def _meanings(classes: list[Any], given: Mapping[Any, str] | None) -> tuple[str, ...] | None:
    """Each class's label, by the user's mapping or by its name; `None` if neither tells."""
    if not 2 <= len(classes) <= 3:
        shown = ", ".join(map(repr, classes[:6])) + ", ..." * (len(classes) > 6)
        raise InputError(f"y must have two or three classes, and has {len(classes)}: {shown}")
    for label in (given or {}).values():
        if label not in ALL_LABELS:
            raise InputError(f"labels: {label!r} is none of {', '.join(ALL_LABELS)}")
    try:
        found = label_meanings(dict.fromkeys(map(str, classes), "y"), given or {})
    except InputError:
        found = {}
    meanings = tuple(filter(None, found.values()))
    if len(meanings) < len(classes):
        if given:
            raise InputError(f"labels is {dict(given)}, which does not cover the classes {classes}")
        return None
    if len(set(meanings)) < len(meanings):
        raise InputError(f"two of the classes {classes} mean the same: merge them in y")
    return meanings


def _column_names(X: Any) -> list[str] | None:
    return [str(name) for name in X.columns] if hasattr(X, "columns") else None


def _pairs(X: Any, fitted_names: Sequence[str] | None) -> list[Pair]:
    """Read a sequence of pairs, an array of two columns, or a data frame."""
    if isinstance(X, str | os.PathLike | Mapping):
        raise InputError("X must be a list, an array or a data frame of (text, hypothesis) rows")
    if (names := _column_names(X)) is not None:
        X = np.asarray(X, object)[:, _two_columns(names, fitted_names)]
    pairs = []
    for n, row in enumerate(X):
        if not isinstance(row, Pair) and not (isinstance(row, Sized) and len(row) == 2):
            raise InputError(f"X[{n}]: each row must be (text, hypothesis)")
        try:
            pairs.append(as_pair(row, f"X[{n}]"))
        except InputError as error:  # an empty cell, say, which pandas reads as NaN
            raise InputError(f"X[{n}]: {str(error).removeprefix(f'X[{n}]: ')}") from None
    return pairs


def _two_columns(names: list[str], fitted_names: Sequence[str] | None) -> list[int]:
    """Where the text and the hypothesis stand. Names come before positions."""
    if names_a_pair(names, ReadOptions()):
        columns = find_columns(names, ReadOptions(), "X")
        return [columns["text"], columns["hypothesis"]]
    if len(names) != 2:
        raise InputError(
            f"X has the columns {names[:20]}: name two of them text and hypothesis, "
            "or pass just those two, in that order"
        )
    # One telling name is enough: the first column's may say hypothesis, or the second's text.
    probes = (["text", names[0]], [names[1], "hypothesis"])
    turned = any(names_a_pair(probe, ReadOptions()) for probe in probes)
    return [1, 0] if turned or names != names[::-1] == fitted_names else [0, 1]
