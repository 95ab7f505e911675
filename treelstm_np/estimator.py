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
from treelstm_np.data.corpora import load_rows, load_splits
from treelstm_np.data.examples import LabelledTree
from treelstm_np.data.formulas import RELATIONS
from treelstm_np.data.memory import Source, as_pair, is_table
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.readers.columns import names_a_pair, names_examples
from treelstm_np.data.readers.label_names import label_meanings
from treelstm_np.data.readers.labelled_trees import as_label, as_row, is_tree
from treelstm_np.data.readers.records import cell_text
from treelstm_np.errors import InputError
from treelstm_np.model.model import Model
from treelstm_np.model.run import train
from treelstm_np.pairs import NOT_ENTAILMENT, THREE_WAY, TWO_WAY, Pair
from treelstm_np.settings import Settings, check_names
from treelstm_np.tasks.entailment_labels import ALL_LABELS, FINE

NAMED_SETTINGS = ("trees", "hidden", "dropout", "rate", "batch_size", "epochs", "members")
EXAMPLE = "labels={0: 'entailment', 1: 'not_entailment'}"


class TreeLSTMClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify pairs of sentences, pairs of formulas, or single trees.

    X is a list, array or data frame of (text, hypothesis) rows, each side a string or a tree. It
    may also be any table that `train` takes: a `DataFrame`, a `Dataset`, a `DatasetDict` or a list
    of dicts. y has two or three classes, and can be left out if X has the labels.

    If y holds Bowman's relations, the rows are pairs of formulas. If each row is one tree, in any
    form that `Model.predict` takes, y may have any classes, and labels the roots.

    Args:
        preset: As in `train`. `None` is the task's default preset.
        trees: `"dependency"`, `"constituency"` or `"chain"`. Here and in the next six parameters,
            `None` keeps the preset's value.
        hidden: The units in each Tree-LSTM layer.
        dropout: The fraction of units dropped.
        rate: The learning rate.
        batch_size: The pairs in one step.
        epochs: The most epochs to run.
        members: The size of the ensemble.
        settings: Changes to any other fields of `Settings`, such as `{"patience": 3}`.
        labels: What each class means, if its name does not say: `{0: "entailment", ...}`.
        parses: A CoNLL-U or bracketed file to take the trees from.
        parser: The spaCy pipeline to parse with.
        vectors: Word vectors, as for `train`.
        backend: `"cython"` for the compiled kernel, or `"numpy"` for the reference.
        threads: The threads of one fit. The default leaves the other cores to `n_jobs`.
        random_state: Seeds the initial weights, the shuffling and the validation split.

    Attributes:
        classes_: The sorted classes, which is the order of `predict_proba`'s columns.
        labels_: The model's label for each class, or `None` if their meaning is unknown.

    Examples:
        >>> X = [(f"hen {n} sits", f"a bird {v}") for n in range(20) for v in ("sits", "flies")]
        >>> small = {"trees": "chain", "vectors": "random:16", "hidden": 8, "batch_size": 4}
        >>> classifier = TreeLSTMClassifier("paper-1", **small).fit(X, ["yes", "no"] * 20)
        >>> classifier.predict(X[:2]).tolist()
        ['yes', 'no']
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

    def fit(self, X: Any, y: Any = None, relatedness: Any = None) -> Self:
        """Train on the pairs. Some are held out to stop early and to calibrate.

        Args:
            X: The pairs. Any that it marks as validation or test pairs are not trained on.
            y: Each pair's class. Left out, X's own labels are used, and the classes are their
                meanings, such as `"entailment"`.
            relatedness: With y, each pair's score from 1 to 5, or NaN where there is none.

        Returns:
            The fitted estimator.

        Raises:
            InputError: If a pair, a class or a setting is bad. It is a `ValueError`.
        """
        changes = self._changes()
        check_names(changes)  # no stray name passes for `train`'s own
        if y is None:
            if relatedness is not None or not (_is_named(X) or _is_records(X)):
                raise InputError("fit needs y, unless X is a table that has the labels and scores")
            self._train(load_splits(X, labels=self.labels, with_test=False), changes)
            own = sorted(self._model.labels)
            return self._name_classes(X, np.array(own), own, own)

        # Among strings NumPy would make "nan" of a missing label, so they are looked for first.
        for n, value in enumerate(np.asarray(y, object).ravel()):
            if not isinstance(value, str | int | float | np.generic) or value != value:
                raise InputError(f"y[{n}] is {value}: every pair needs a label")
        if not len(y := column_or_1d(y, warn=True)):
            raise InputError("there are no examples to train on")
        is_logic = self.preset == "logic" or {*y.tolist()} <= RELATIONS.keys()
        reading = ReadOptions(kind="logic" if is_logic else None)
        pairs = _examples(_with_labels(X, y), _column_names(X), reading)
        if relatedness is not None and pairs[0].kind != "entailment":
            raise InputError("relatedness is for pairs of sentences, and would do nothing here")
        if relatedness is None:
            relatedness = [pair.relatedness for pair in pairs]
        scores = column_or_1d(np.array(relatedness, float))
        check_consistent_length(pairs, y, scores)
        if (outside := ((scores < 1) | (scores > 5)).nonzero()[0]).size:
            n = outside[0]
            raise InputError(f"relatedness[{n}] is {scores[n]}, and the scale runs from 1 to 5")
        check_classification_targets(y)
        classes, positions = np.unique(y, return_inverse=True)

        if pairs[0].kind != "entailment":
            given = ((self.labels or {}).get(each, each) for each in classes.tolist())
            names = [as_label(cell_text(each)) or "" for each in given]  # 3.0 is read as 3
            if len(set(names)) < len(names):
                raise InputError("labels gives two of the classes one name: merge them in y")
            self._train(_relabelled(pairs, [names[k] for k in positions]), changes)
            return self._name_classes(X, classes, names, names)

        settings = Settings(self.preset, **changes)
        meanings = _meanings(classes.tolist(), self.labels) or _own_meanings(pairs, positions)
        # The network treats all labels alike. Only data augmentation needs their meaning.
        if meanings is None and (settings.rule_pairs or "rule_pairs" in settings.automatic):
            problem = f"the classes {classes.tolist()} do not say which is entailment"
            advice = f"Say what they mean, in the form {EXAMPLE}"
            if settings.rule_pairs:
                raise InputError(f"{problem}, and rule_pairs needs to know. {advice}")
            warnings.warn(f"{problem}, so data augmentation is off. {advice}", stacklevel=2)
            changes["rule_pairs"] = 0
        labels = meanings or (TWO_WAY if len(classes) == 2 else THREE_WAY)
        labelled = [
            dataclasses.replace(pair, label=labels[k], relatedness=None if np.isnan(r) else r)
            for pair, k, r in zip(pairs, positions, scores.tolist(), strict=True)
        ]
        self._train(labelled, changes)
        return self._name_classes(X, classes, labels, meanings)

    def _train(self, data: Any, changes: dict[str, Any]) -> None:
        self._model = train(
            data,
            preset=self.preset,
            parses=self.parses,
            parser=self.parser,
            vectors=self.vectors,
            backend=self.backend,
            threads=self.threads,
            **changes,
        )

    def _name_classes(
        self, X: Any, classes: Any, labels: Sequence[str], meanings: Sequence[str] | None
    ) -> Self:
        self._order = [self._model.labels.index(label) for label in labels]
        self._names = _column_names(X)
        self.classes_ = classes
        self.labels_ = meanings and dict(zip(classes.tolist(), meanings, strict=True))
        return self

    def predict_proba(self, X: Any) -> Array:
        """Give each pair's calibrated probabilities.

        Args:
            X: The pairs, in any form that `fit` takes. Every row is answered.

        Returns:
            An array (pairs, classes), with its columns in the order of `classes_`.
        """
        check_is_fitted(self)
        pairs = _examples(X, self._names, self._model.reading())
        with thread_control.limit(self.threads):
            answers = self._model.predict_many(pairs, parses=self.parses, parser=self.parser)
        chosen = answers.probabilities[:, self._order]
        # The model may also have labels that only inner nodes take.
        probabilities: Array = chosen / chosen.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, X: Any) -> Any:
        """Give each pair's most probable class.

        Args:
            X: The pairs, in any form that `fit` takes. Every row is answered.

        Returns:
            An array (pairs,) of values from `classes_`.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Give the accuracy.

        Args:
            X: The pairs, in any form that `fit` takes.
            y: Their classes. Left out, X's own labels are used, and of data with splits only the
                test split is scored.
            sample_weight: With y, a weight for each pair.

        Returns:
            The fraction of pairs that are answered correctly.
        """
        if y is not None:
            return float(super().score(X, self._as_classes(y), sample_weight))
        if sample_weight is not None:
            raise InputError("sample_weight goes with y")
        with thread_control.limit(self.threads):
            scores = self.model_.evaluate(
                X, labels=self.labels, parses=self.parses, parser=self.parser
            )
        return float(scores["accuracy"])

    def _as_classes(self, y: Any) -> Any:
        """y in the spelling of `classes_`, which after a fit without y are the labels' meanings."""
        check_is_fitted(self)
        given, classes = column_or_1d(y).tolist(), self.classes_.tolist()
        if not self.labels_ or {*given} <= {*classes}:
            return y
        spellings = dict.fromkeys(map(cell_text, given), "y")
        meaning: Any = {spelling: spelling for spelling in spellings}
        if self._model.task.name == "entailment":
            meaning = label_meanings(spellings, self.labels or {})
        class_of = {label: each for each, label in self.labels_.items()}
        if not class_of.keys() & set(meaning.values()):
            raise InputError(f"y has {[*spellings][:6]}, and the classes are {classes[:6]}")
        if NOT_ENTAILMENT in class_of:
            class_of |= dict.fromkeys(FINE, class_of[NOT_ENTAILMENT])
        return [class_of.get(meaning[cell_text(each)], each) for each in given]

    @property
    def model_(self) -> Model:
        """The trained `Model`, to save, to explain an answer or to encode a text."""
        check_is_fitted(self)
        if self.labels_ is None:  # its label names would be arbitrary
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


def _own_meanings(pairs: Sequence[Pair], y: Any) -> tuple[str, ...] | None:
    """Each class's label, if the pairs' own labels (a `Dataset` names them) match y one to one."""
    matches = sorted({(k, str(pair.label)) for k, pair in zip(y.tolist(), pairs, strict=True)})
    meanings = tuple(label for _, label in matches)
    one_to_one = len(matches) == len(set(meanings)) == y.max() + 1
    return meanings if one_to_one and set(meanings) <= set(ALL_LABELS) else None


def _column_names(X: Any) -> list[str] | None:
    """The column names of a data frame."""
    is_frame = hasattr(X, "columns") and not hasattr(X, "to_batches")  # Arrow's are arrays
    return [str(name) for name in X.columns] if is_frame else None


def _is_named(X: Any) -> bool:
    """Is X a table, or a dict of splits or of columns, whose fields the readers find by name?"""
    if (names := _column_names(X)) is not None:
        return names_examples(names, ReadOptions())
    return is_table(X) or isinstance(X, Mapping)


def _is_records(X: Any) -> bool:
    return isinstance(X, Sequence) and all(isinstance(row, Pair | LabelledTree) for row in X)


def _relabelled(examples: Sequence[Any], labels: Sequence[str]) -> list[Any]:
    """The trees keep the labels of their other nodes only if y agrees with all their roots."""
    each = list(zip(examples, labels, strict=True))
    drop = isinstance(examples[0], LabelledTree) and any(e.label != label for e, label in each)
    others = {"labels": None} if drop else {}
    return [dataclasses.replace(example, label=label, **others) for example, label in each]


def _with_labels(X: Any, y: Any) -> Any:
    """Set y beside trees in brackets. Otherwise `max` in `(max 1 2)` would be read as a label."""
    names = _column_names(X)
    if names and "tree" in names and hasattr(X, "shape"):
        X = [dict(zip(names, row, strict=True)) for row in np.asarray(X, object)]
    if _column_names(X) or not (isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1):
        return X
    rows = [as_row(row) if _is_one_tree(row) else row for row in X]
    if not all(isinstance(row, Mapping) and "tree" in row for row in rows):
        return X
    check_consistent_length(rows, y)
    return [{"label": label, **row} for row, label in zip(rows, y.tolist(), strict=True)]


def _examples(X: Any, fitted_names: Sequence[str] | None, reading: ReadOptions) -> list[Any]:
    """Read a table, a sequence of trees or of pairs, or an array or data frame of two columns."""
    if isinstance(X, str | os.PathLike):
        raise InputError("X must be a list, an array or a table of (text, hypothesis) rows")
    reading = dataclasses.replace(reading, split="all")
    if _is_named(X) or (_is_records(X) and len(X)):
        return load_rows(X, reading)
    if _column_names(X) is None:
        X = list(X)
        if X and all(map(_is_one_tree, X)):
            return load_rows([*map(as_row, X)], reading)
    pairs = _pairs(X, fitted_names)
    return load_rows(pairs, reading) if reading.kind == "logic" else pairs


def _is_one_tree(row: Any) -> bool:
    typed = isinstance(row, str) and (row.lstrip().startswith(("(", "[", "{")) or row.isdecimal())
    return typed or is_tree(row)


def _pairs(X: Any, fitted_names: Sequence[str] | None) -> list[Pair]:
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
    """The positions of the text and the hypothesis, in a frame that does not name both."""
    if len(names) != 2:
        raise InputError(
            f"X has the columns {names[:20]}: name two of them text and hypothesis, "
            "or pass just those two, in that order"
        )
    # One known name is enough: the first column's may say hypothesis, or the second's text.
    probes = (["text", names[0]], [names[1], "hypothesis"])
    turned = any(names_a_pair(probe, ReadOptions()) for probe in probes)
    return [1, 0] if turned or names != names[::-1] == fitted_names else [0, 1]
