"""Train word vectors as the first paper does (its footnote 10), with gensim."""

import dataclasses
import importlib.util
import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from treelstm_np.data.corpora import input_files, load_rows, load_without_test
from treelstm_np.data.memory import Data
from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.sentences import tokenise
from treelstm_np.data.readers.split_names import splits_in_name
from treelstm_np.data.readers.textfiles import PathLike, stream_lines
from treelstm_np.data.vectors.files import MAX_DIM, WORD_BYTES
from treelstm_np.data.vectors.lemmas import MARK, lemmatise
from treelstm_np.errors import InputError, MissingResourceError, option
from treelstm_np.files import atomic, check_output

log = logging.getLogger(__name__)

# The paper names no number of epochs. gensim's 5 are enough for SNLI, but leave the vectors of a
# small text nearly parallel, so a small text gets more epochs.
FEWEST_EPOCHS, MOST_EPOCHS, ENOUGH_TOKENS = 5, 50, 2_000_000


def train_vectors(
    data: Data = (),
    *,
    out: PathLike,
    text: PathLike | Sequence[PathLike] = (),
    include_test: bool = False,
    lemmas: bool = True,
    skip_gram: bool = True,
    dim: int = 300,
    window: int = 10,
    min_count: int = 5,
    epochs: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    reading: ReadOptions | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Train word2vec vectors and save them, as `treelstm vectors` does.

    Args:
        data: Pairs, in any form that `train` takes. Their labels are ignored.
        out: The file to write, in word2vec's format: binary if it ends in `.bin`, or else text.
        text: Files of plain text to learn from, with or without `data`.
        include_test: Whether to learn from test splits too.
        lemmas: Whether to reduce each word to its base form, here and when it is looked up.
        skip_gram: Whether to use the skip-gram model, or else CBOW.
        dim: The size of a vector.
        window: The most words of context on each side.
        min_count: A word that occurs less often gets no vector.
        epochs: Passes over the text. By default 5, or up to 50 for a small text.
        seed: The same seed gives the same file.
        overwrite: Whether to replace a file at `out`. An input is never replaced.
        reading: How to read the files of `data`, and the encoding of `text`.
        progress: Whether to show a progress bar on a terminal.

    Returns:
        What was done, under the keys `vectors` (the path), `words`, `dim`, `tokens`, `epochs`
        and `lemmatised`.

    Raises:
        InputError: If the text is unreadable or too small, its splits are unclear, a number is
            out of range, or `out` may not be written.
        MissingResourceError: If gensim is not installed, or WordNet cannot be had.
    """
    if importlib.util.find_spec("gensim") is None:
        raise MissingResourceError(
            "training word vectors needs gensim, which is installed with this package only on "
            "Python 3.13 and earlier. Run `pip install gensim` if it has a release for your "
            "Python, or make the vector file under Python 3.13: any version can read it"
        )
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    out = Path(out)
    files = [text] if isinstance(text, str | os.PathLike) else text
    check_output(out, overwrite=overwrite, inputs=[input_files(data), *files])
    limits = {
        "dim": (dim, 1, MAX_DIM),
        "window": (window, 1, 10_000),
        "min_count": (min_count, 1, 10**9),
        "epochs": (1 if epochs is None else epochs, 1, 10_000),
        "seed": (seed, 0, 2**32 - 1),
    }
    for name, (value, low, high) in limits.items():
        if not low <= value <= high:
            raise InputError(f"{name} runs from {low} to {high:,}, and this is {value}")
    has_pairs = not isinstance(data, list | tuple) or bool(data)
    if not has_pairs and not files:
        raise InputError(f"name a corpus, a file of pairs, or plain text with {option('text')}")
    passages = chain(
        _pair_texts(data, reading, include_test) if has_pairs else (),
        _plain_texts(files, reading, include_test),
    )

    with atomic(out) as scratch, tempfile.TemporaryDirectory() as folder:
        tokens = Path(folder, "tokens.txt")  # read once an epoch, so that memory stays small
        _write_tokens(tqdm(passages, unit=" texts", disable=not progress or None), tokens, lemmas)
        # One worker: with more, the order of the updates differs from run to run.
        model = Word2Vec(
            vector_size=dim,
            window=window,
            min_count=min_count,
            sg=int(skip_gram),
            seed=seed,
            workers=1,
        )
        model.build_vocab(LineSentence(str(tokens)))
        if not model.corpus_total_words:
            raise InputError(
                f"there is no text to train on (test splits need {option('include_test', True)})"
            )
        if not (words := len(model.wv)):
            raise InputError(
                f"none of the {model.corpus_total_words:,} tokens occurs {min_count} times: "
                f"give more text, or a lower {option('min_count')}"
            )
        log.info(f"Training vectors for {words:,} words on {model.corpus_total_words:,} tokens.")
        enough = ENOUGH_TOKENS // model.corpus_total_words
        epochs = epochs or min(max(enough, FEWEST_EPOCHS), MOST_EPOCHS)
        model.train(LineSentence(str(tokens)), total_examples=model.corpus_count, epochs=epochs)
        if lemmas:
            model.wv.add_vectors([MARK], np.full((1, dim), 1 / dim))  # zeros would have no cosine
            model.wv.set_vecattr(MARK, "count", 0)  # gensim writes the commonest words first
        model.wv.save_word2vec_format(str(scratch), binary=".bin" in out.suffixes)
    return {
        "vectors": str(out),
        "words": words,
        "dim": dim,
        "tokens": model.corpus_total_words,
        "epochs": epochs,
        "lemmatised": lemmas,
    }


def _pair_texts(data: Data, reading: ReadOptions | None, include_test: bool) -> Iterable[str]:
    """Each distinct text once: corpora use one sentence in many pairs."""
    try:
        if include_test:
            pairs = load_rows(data, dataclasses.replace(reading or ReadOptions(), split="all"))
        else:
            pairs = load_without_test(data, reading)
    except InputError as error:
        plain = any(path.suffix in ("", ".txt") for path in input_files(data))
        hint = f"\nIf this is plain text, name it with {option('text')}" if plain else ""
        raise InputError(f"{error}{hint}") from None
    return dict.fromkeys(side for x in pairs for side in (x.text, getattr(x, "hypothesis", x.text)))


def _plain_texts(
    files: Sequence[PathLike], reading: ReadOptions | None, include_test: bool
) -> Iterator[str]:
    for file in files:
        if "test" in splits_in_name(Path(file).name) and not include_test:
            log.info(f"{file}: left out, because its name suggests test data.")
        else:
            yield from filter(str.strip, stream_lines(file, reading.encoding if reading else None))


def _write_tokens(passages: Iterable[str], path: Path, lemmas: bool) -> None:
    """One passage to a line, as gensim's `LineSentence` reads them."""
    base_form = lemmatise if lemmas else str.lower
    with path.open("w", encoding="utf-8") as file:
        for passage in passages:
            words = (word for word in tokenise(passage) if len(word) < WORD_BYTES // 4)
            print(*map(base_form, words), file=file)
