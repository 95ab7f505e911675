"""Load examples from whatever a user gives, for training, scoring or prediction.

`data` is the same in every function here: a corpus name, a file, a folder or a wildcard, or a list
of those; a `DataFrame`, `Dataset`, `DatasetDict` or Arrow table; or a list of dicts, of records
such as `Pair`, of `(text, hypothesis, label)`, of `(tree, label)` or of `nltk.Tree` objects. Its
content decides whether it gives `Pair`, `FormulaPair` or `LabelledTree` records. The functions
here say "pairs" for all three.
"""

import gc
import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from treelstm_np.data.examples import Example, LabelledTree, common_kind, is_labelled
from treelstm_np.data.folders import expand, find_files, holds_no_pairs, read_files
from treelstm_np.data.formulas import RELATIONS
from treelstm_np.data.gate import fingerprints, keep_out
from treelstm_np.data.memory import Data, Source, memory_parts
from treelstm_np.data.named_corpora import CORPORA, SUITES, corpus_name, corpus_split, is_at_hand
from treelstm_np.data.readers import ReadOptions
from treelstm_np.data.readers.building import check_kind
from treelstm_np.data.readers.label_names import require_labels
from treelstm_np.data.readers.labelled_trees import is_tree, relabel
from treelstm_np.data.readers.options import read_option
from treelstm_np.data.splits import Part, divide, examples_of, held_out, marked, name_of, select
from treelstm_np.errors import InputError, option
from treelstm_np.pairs import SPLITS

__all__ = [
    "SPLITS",
    "Splits",
    "corpus_name",
    "corpus_split",
    "input_files",
    "is_at_hand",
    "load_pairs",
    "load_rows",
    "load_splits",
    "load_test_pairs",
    "load_test_sets",
    "load_without_test",
]

log = logging.getLogger(__name__)

Labels = Mapping[Any, str] | None


@dataclass(frozen=True)
class Splits:
    """The examples of one training run: `Pair`, `FormulaPair` or `LabelledTree` records.

    Args:
        name: What to call the data in reports.
        train: The training pairs.
        dev: The validation pairs. If there are none, training holds some out.
        test: The test pairs, if any.
        synthetic: Whether this is the built-in corpus, which has its own parser and vectors.
        test_sets: If `test` joins several corpora or files, each one's positions in it.
    """

    name: str
    train: list[Any]
    dev: list[Any]
    test: list[Any]
    synthetic: bool = False
    test_sets: dict[str, range] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        """`"entailment"`, `"logic"`, `"listops"`, `"sst"` or `"trees"`: what the examples are."""
        return common_kind(chain(self.train, self.dev, self.test))


def load_splits(
    data: Data | Splits = (),
    dev: Data | None = None,
    test: Data | None = None,
    options: ReadOptions | None = None,
    *,
    labels: Labels = None,
    dev_years: Sequence[str] = (),
    test_years: Sequence[str] = (),
    with_test: bool = True,
) -> Splits:
    """Load data for training, and divide it into its splits.

    Args:
        data: The data, with any splits of its own. Left out, it is the built-in synthetic corpus.
        dev: Validation pairs, in place of the data's own.
        test: Test pairs, in place of the data's own.
        options: How to read the data.
        labels: What the labels mean, such as `{0: "entailment", 1: "not_entailment"}`.
        dev_years: Years to validate on, in place of the data's own validation pairs.
        test_years: Years to test on. They follow the data's own test pairs, as a set of their own.
        with_test: If false, test pairs are left out altogether, as tuning needs.

    Returns:
        The three splits. `train` has no validation or test example, nor a copy of one, and `dev`
        has no test example.

    Raises:
        InputError: If the data cannot be read, a pair has no label, or its split is unclear.
        MissingResourceError: If a corpus cannot be downloaded, or pyarrow is needed and missing.

    Example:
        >>> rows = [("A", "B", "yes", "train"), ("A", "C", "no", "train"), ("D", "E", "no", "test")]
        >>> names = ("premise", "hypothesis", "label", "part")
        >>> splits = load_splits([dict(zip(names, row)) for row in rows])
        >>> len(splits.train), [pair.text for pair in splits.test]
        (2, ['D'])
    """
    options = _with_labels(options, labels)
    _check_no_split_is_chosen(options)
    given, years = {"dev": dev, "test": test}, {"dev": dev_years, "test": test_years}
    for split in given:
        if given[split] is not None and years[split]:
            both = f"{option(split)} and {option(f'{split}_years')}"
            raise InputError(f"{both} both choose the {split} pairs: give one")
    if isinstance(data, Splits):
        name, synthetic = data.name, data.synthetic
        parts = {split: [Part(name, getattr(data, split))] for split in SPLITS}
        if sets := data.test_sets:
            parts["test"] = [Part(key, [data.test[n] for n in sets[key]]) for key in sets]
    else:
        data = "synthetic" if isinstance(data, tuple | list) and not data else _reusable(data)
        name, synthetic = _name(data), {*map(corpus_name, _sources(data) or [""])} == {"synthetic"}
        parts = _divided(data, options)

    # What the data holds out stays out of training, even if other examples take its place.
    held = {split: examples_of(parts[split]) for split in given}
    # Only here may labels be missing: corpora are shipped with their test labels withheld.
    for part in [p for p in parts["test"] if with_test and not any(map(is_labelled, p.examples))]:
        parts["test"].remove(part)
        if part.examples and test is None:
            log.info(f"{part.name}: left out {len(part.examples):,} unlabelled test examples.")
    chosen = {split: [part] for split, part in _take_years(parts, years).items()}
    for split, source in given.items():
        if source is not None:
            chosen[split] = read = _read(source := _reusable(source), options, [split], split)
            if options.split != "all":
                chosen[split] = select(read, split, _name(source))
                held["test"] += held_out(read, "test")
    for split, others in chosen.items():
        held[split] += examples_of(others)
        if split == "test" and test_years:  # reported apart, through `test_sets`
            parts[split] = [*(part for part in parts[split] if part.examples), *others]
            continue
        if count := len(examples_of(parts[split])):
            log.info(f"The data's own {count:,} {split} examples give way to those you chose.")
        parts[split] = others

    found = {split: examples_of(parts[split]) for split in SPLITS}
    common_kind(chain(*found.values()))
    _check_trainable(found, name)
    require_labels([*found["dev"], *found["test"] * with_test])
    tests = fingerprints(held["test"])
    found["train"] = keep_out(found["train"], tests, held["dev"])
    found["dev"] = keep_out(found["dev"], tests, name="validation")
    if not found["train"]:
        raise InputError(
            f"{name}: every training example is also held out, so none is left to train on. "
            "To score a model on its own training data, use `treelstm evaluate`"
        )
    _check_trainable(found, name)
    if not with_test and found["test"]:
        log.info(f"{name}: left out {len(found['test']):,} test examples.")
        found["test"], parts["test"] = [], []
    splits = Splits(
        name, found["train"], found["dev"], found["test"], synthetic, _spans(parts["test"])
    )
    if not isinstance(data, Splits) or chosen:
        _report(splits)
    return splits


def load_test_pairs(
    data: Data, options: ReadOptions | None = None, *, labels: Labels = None
) -> list[Any]:
    """Load labelled pairs to score a model on: the test split, if the data has splits.

    Args:
        data: The data.
        options: How to read it. Its `split` chooses another split, or `"all"`.
        labels: What the labels mean.

    Returns:
        The pairs.

    Raises:
        InputError: If a pair has no label, or the data has several splits and no test split.
    """
    return [*chain(*load_test_sets(data, options, labels=labels).values())]


def load_test_sets(
    data: Data, options: ReadOptions | None = None, *, labels: Labels = None
) -> dict[str, list[Any]]:
    """As `load_test_pairs`, with the examples of each file, corpus or named set apart.

    Returns:
        Each set's examples, under the name of its file, corpus or key.
    """
    data, options = _reusable(data), _with_labels(options, labels)
    parts = _read(data, options, SPLITS if options.split == "all" else [options.split or "test"])
    if options.split != "all":
        # A named corpus has given just the split that is wanted, and is no reason to skip a file.
        others = [part for part in parts if part.name not in CORPORA]
        taken = select(others, options.split or "test", _name(data), strict=bool(options.split))
        parts = [part for part in parts if part.name in CORPORA] + taken
    common_kind(examples := examples_of(parts))
    require_labels(examples)
    _log_counts(data, examples)
    return _by_name(parts)


def load_pairs(
    source: Data,
    options: ReadOptions | None = None,
    *,
    need_labels: bool = False,
    labels: Labels = None,
) -> list[Any]:
    """Load the pairs of every split. The name of a corpus means its test split.

    Args:
        source: The data.
        options: How to read it. Its `split` chooses one split.
        need_labels: Refuse a pair that has no label.
        labels: What the labels mean.

    Returns:
        The pairs in their order, without those whose label is marked undecided.

    Raises:
        InputError: If the data cannot be read, or has no pairs of the chosen split.

    Example:
        >>> row = {"premise": "A hen sits.", "hypothesis": "A bird sits.", "label": 0}
        >>> load_pairs([row], labels={0: "entailment"})[0].label
        'entailment'
    """
    data, options = _reusable(source), _with_labels(options, labels)
    parts = _read(data, options, SPLITS if options.split == "all" else [options.split or "test"])
    if options.split in SPLITS:
        parts = select(parts, options.split, _name(data), strict=True)
    common_kind(pairs := marked(parts))
    if need_labels:
        require_labels(pairs)
    _log_counts(data, pairs)
    splits = [split for split in SPLITS if any(pair.split == split for pair in pairs)]
    if len(splits) > 1 and not options.split:
        log.info(
            f"{_name(data)} has several splits ({', '.join(splits)}), and all are read: "
            f"{read_option('split')} takes one."
        )
    return pairs


def load_rows(
    data: Data, options: ReadOptions | None = None, *, labels: Labels = None
) -> list[Any]:
    """Load pairs for prediction: no row is dropped or refused because of its label or score.

    Args:
        data: The data.
        options: How to read it. Its `split` chooses one split.
        labels: What the labels mean.

    Returns:
        A pair for every row. A label or score that cannot be used is `None`.

    Raises:
        InputError: If the data cannot be read.
    """
    return load_pairs(data, replace(_with_labels(options, labels), every_row=True))


def load_without_test(data: Data, options: ReadOptions | None = None) -> list[Any]:
    """Load the training and validation pairs, labelled or not, as word vectors need.

    Raises:
        InputError: If the data cannot be read, or a pair's split is unclear.
    """
    data, options = _reusable(data), replace(options or ReadOptions(), every_row=True)
    _check_no_split_is_chosen(options)
    parts = _divided(data, options)
    for part in parts["test"]:
        log.info(f"{part.name}: left out {len(part.examples):,} test examples.")
    return keep_out(examples_of([*parts["train"], *parts["dev"]]), examples_of(parts["test"]))


def input_files(data: Any) -> list[Path]:
    """The files that `data` stands for, so that no output replaces one. It never raises."""
    paths = []
    for source in _sources(data) or ():
        with suppress(InputError):
            paths += [] if corpus_name(source) else expand(source)
    files = [path for path in paths if not path.is_dir()]
    for folder in (path for path in paths if path.is_dir()):
        with suppress(InputError, OSError):
            files += find_files([folder])[0]
    return files


def _describe(pairs: Sequence[Example]) -> str:
    """Such as `800 pairs (412 entailment, 388 not_entailment)`."""
    counts = Counter(pair.label or "unlabelled" for pair in pairs)
    labels = ", ".join(
        f"{n:,} {RELATIONS.get(label, label)}" for label, n in sorted(counts.items())
    )
    noun = "pair"
    if pairs and isinstance(pairs[0], LabelledTree):
        noun, labels = "tree", f"{len(counts):,} label{'s' * (len(counts) != 1)} at the root"
    return f"{len(pairs):,} {noun}{'s' * (len(pairs) != 1)} ({labels})"


def _report(splits: Splits) -> None:
    """Log what each split holds."""
    log.info(f"Training on {splits.name}: {_describe(splits.train)}.")
    for name, pairs in (("Validation", splits.dev), ("Test", splits.test)):
        if pairs:
            log.info(f"{name}: {_describe(pairs)}.")


def year_key(year: str) -> str:
    """Normalise a year, so that `r1` equals `R01`."""
    return re.sub(r"(?<=\D)0+(?=\d)", "", str(year).strip().upper())


def _with_labels(options: ReadOptions | None, labels: Labels) -> ReadOptions:
    options = options or ReadOptions()
    return options if labels is None else replace(options, labels=labels)


def _reusable(data: Data) -> Data:
    """A generator, such as `Path.glob` gives, can be read only once."""
    return list(data) if isinstance(data, Iterator) else data


def _sources(data: Any) -> list[Source] | None:
    """The names and paths in `data`, or `None` if it is in memory."""
    items = data if isinstance(data, list | tuple) else [data]
    named = bool(items) and all(isinstance(item, str | os.PathLike) for item in items)
    # A string in brackets is a tree, unless a file has that name.
    return list(items) if named and not (is_tree(items[0]) and not expand(items[0])) else None


def _name(data: Data) -> str:
    if (sources := _sources(data)) is None:
        return "pairs"
    sources = [source for source in sources if not holds_no_pairs(source)] or sources
    names = [corpus_name(source) or Path(source).absolute().name for source in sources]
    return "the built-in synthetic corpus" if {*names} == {"synthetic"} else " + ".join(names)


def _log_counts(data: Data, pairs: Sequence[Example]) -> None:
    if _sources(data):
        log.info(f"{_name(data)}: {_describe(pairs)}.")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Python's cycle collector would walk a growing corpus many times over, and find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collection()
def _read(
    data: Data, options: ReadOptions, splits: Sequence[str], argument: str = "data"
) -> list[Part]:
    """Read everything, except that of a named corpus only `splits` are read."""
    if (sources := _sources(data)) is None:
        return memory_parts(data, options, argument)
    paths = []
    for source in sources:
        if not corpus_name(source):
            if not (found := expand(source)):
                names = ", ".join(CORPORA)
                raise InputError(f"{source}: no such file or folder, nor one of {names}")
            paths += found
    parts: list[Part] = []
    for corpus, _ in groupby(map(corpus_name, sources)):
        if corpus is None:  # all files are read at once, to find the folders that they share
            alone = not any(map(corpus_name, sources))
            parts, paths = parts + read_files(paths, options, alone=alone), []
            continue
        for split in splits:
            if corpus in SUITES and split == "train" and options.split == "all":
                continue
            pairs = corpus_split(corpus, split, every_row=options.every_row)
            if not pairs and len(splits) == 1:
                raise InputError(f"{corpus} has no validation split")
            check_kind(pairs, corpus, options)
            if options.labels and pairs and isinstance(pairs[0], LabelledTree):
                pairs = relabel(pairs, corpus, options)
            parts += [Part(corpus, pairs, name_of(split))] if pairs else []
    return parts


def _check_no_split_is_chosen(options: ReadOptions) -> None:
    if options.split in SPLITS:
        raise InputError(f"training uses every split, so {read_option('split')} can only be `all`")


def _divided(data: Data, options: ReadOptions) -> dict[str, list[Part]]:
    parts = _read(data, options, SPLITS)
    return {"train": parts, "dev": [], "test": []} if options.split == "all" else divide(parts)


def _take_years(
    parts: dict[str, list[Part]], years: Mapping[str, Sequence[str]]
) -> dict[str, Part]:
    """Remove the chosen years' pairs from `parts`, and return them by their new split."""
    keys = {split: {year_key(year) for year in chosen} for split, chosen in years.items()}
    if both := keys["dev"] & keys["test"]:
        raise InputError(f"{min(both)} cannot be both a validation year and a test year")
    taken = {}
    for split in (split for split in years if years[split]):
        pools = SPLITS if split == "test" else ("train", "dev")
        pairs = [pair for pool in pools for pair in examples_of(parts[pool])]
        present = sorted({pair.year for pair in pairs if pair.year})
        for year in years[split]:
            if year_key(year) not in map(year_key, present):
                has = f"it has {', '.join(present)}" if present else "its pairs have no years"
                raise InputError(f"the data has no year {year}: {has}")
        held = {year for year in present if year_key(year) in keys[split]}
        taken[split] = Part(", ".join(sorted(held)), [p for p in pairs if p.year in held])
        for pool in pools:
            parts[pool] = [
                replace(part, examples=[p for p in part.examples if p.year not in held])
                for part in parts[pool]
            ]
    return taken


def _check_trainable(pairs: Mapping[str, list[Any]], name: str) -> None:
    if not pairs["train"]:
        held = " and ".join(f"{len(pairs[s]):,} {s}" for s in ("dev", "test") if pairs[s])
        advice = (
            f", beside the {held} ones. A column, or the name of a file or its folder, marks the "
            f"splits; to train on every example, give {read_option('split', 'all')}"
        )
        raise InputError(f"{name}: no examples are left to train on" + advice * bool(held))
    require_labels(pairs["train"])
    labels = {label for x in pairs["train"] for label in getattr(x, "labels", None) or [x.label]}
    if len(labels := labels - {None}) == 1:
        raise InputError(
            f"{pairs['train'][0].place}: this and every other training example is labelled "
            f"{min(labels)}, and training needs two labels or more"
        )


def _by_name(parts: Sequence[Part]) -> dict[str, list[Any]]:
    sets: dict[str, list[Any]] = {}
    for part in parts:
        sets.setdefault(part.name, []).extend(part.examples)
    return sets


def _spans(parts: Sequence[Part]) -> dict[str, range]:
    spans, start = dict[str, range](), 0
    for name, group in groupby(parts, lambda part: part.name):
        spans[name] = range(start, start := start + len(examples_of([*group])))
    return spans if len(spans) > 1 else {}
