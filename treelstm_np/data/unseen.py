"""Read pairs for work that must not see a test split: training vectors, and tuning."""

import dataclasses
import logging
import re
from pathlib import Path

from treelstm_np.data.corpora import corpus_name, corpus_split, load_pairs
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair

log = logging.getLogger(__name__)


def named_test(path: PathLike) -> bool:
    """Does the file's name call it a test split? `rte3_test.xml` does; `contest.csv` does not."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", Path(path).name)
    return any(word.lower() in ("test", "testing", "testset", "testdata") for word in words)


def is_test(pair: Pair) -> bool:
    """Does the pair's own split say so or, failing that, the name of its file?"""
    return pair.split == "test" if pair.split else named_test(pair.place.rpartition(":")[0])


def read_all(source: PathLike, options: ReadOptions | None, *, test: bool = False) -> list[Pair]:
    """The pairs of a file, folder or corpus, without its test pairs unless `test` asks for them."""
    if options and options.split:
        raise InputError("every split but the test split is read, so --split does not apply here")
    if corpus := corpus_name(source):
        splits = ("train", "dev", "test") if test else ("train", "dev")
        return [
            dataclasses.replace(pair, split=split)
            for split in splits
            for pair in corpus_split(corpus, split)
        ]
    pairs = load_pairs(source, options)
    kept = [pair for pair in pairs if test or not is_test(pair)]
    if len(kept) < len(pairs):
        log.info(
            f"{source}: left out {len(pairs) - len(kept):,} test pairs, "
            "known by their split column or by `test` in the name of their file."
        )
    return kept
