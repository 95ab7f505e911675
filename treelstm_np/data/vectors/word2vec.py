"""Train word vectors as the first paper does (its footnote 10), with gensim."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from treelstm_np.data.readers.options import ReadOptions
from treelstm_np.data.readers.sentences import tokenise
from treelstm_np.data.readers.textfiles import PathLike, read_lines
from treelstm_np.data.unseen import named_test, read_all
from treelstm_np.data.vectors.files import MAX_DIM, WORD_BYTES
from treelstm_np.data.vectors.lemmas import MARK, lemmatise
from treelstm_np.errors import InputError
from treelstm_np.files import atomic
from treelstm_np.pairs import Pair

log = logging.getLogger(__name__)

# The paper names no number of epochs. gensim's 5 suit SNLI, but leave the vectors of a small text
# all pointing one way, so a small text is read more often.
FEWEST_EPOCHS, MOST_EPOCHS, ENOUGH_TOKENS = 5, 50, 2_000_000


def train_vectors(
    data: PathLike | Sequence[PathLike | Pair] = (),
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
    """Train word2vec and save it at `out`, as `treelstm vectors` does. Return what was done.

    `data` is corpus names, files or folders of pairs, or `Pair` records; `text` is files of plain
    text. The file is in word2vec's format: binary if `out` ends in `.bin`, and otherwise text.
    """
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    out = Path(out)
    if out.is_dir():
        raise InputError(f"{out} is a folder; --out names a file, such as {out / 'vectors.txt'}")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists already: choose another --out, or add --overwrite")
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
    sources = [data] if isinstance(data, str | os.PathLike) else data
    files = [text] if isinstance(text, str | os.PathLike) else text
    if not sources and not files:
        raise InputError("name a corpus, a file of pairs, or plain text with --text FILE")
    passages = chain(
        _pair_texts(sources, reading, include_test), _plain_texts(files, reading, include_test)
    )

    with atomic(out) as scratch, tempfile.TemporaryDirectory() as folder:
        scratch.touch()  # a place that cannot be written to should show before the slow work
        tokens = Path(folder, "tokens.txt")  # read once an epoch, so that memory stays small
        _write_tokens(tqdm(passages, unit=" texts", disable=not progress), tokens, lemmas)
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
            raise InputError("there is no text to train on (test splits need --include-test)")
        if not (words := len(model.wv)):
            raise InputError(
                f"none of the {model.corpus_total_words:,} tokens occurs {min_count} times: "
                "give more text, or a lower --min-count"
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


def _pair_texts(
    sources: Sequence[PathLike | Pair], reading: ReadOptions | None, include_test: bool
) -> Iterable[str]:
    """Each distinct text once: corpora use one sentence in many pairs."""
    pairs: list[Pair] = []
    for source in sources:
        if isinstance(source, Pair):
            pairs += [source] if include_test or source.split != "test" else []
            continue
        try:
            pairs += read_all(source, reading, test=include_test)
        except InputError as error:
            hint = "\nIf this is plain text, name it with --text" if Path(source).is_file() else ""
            raise InputError(f"{error}{hint}") from None
    return dict.fromkeys(side for pair in pairs for side in (pair.text, pair.hypothesis))


def _plain_texts(
    files: Sequence[PathLike], reading: ReadOptions | None, include_test: bool
) -> Iterator[str]:
    for file in files:
        if named_test(file) and not include_test:
            log.info(f"{file}: left out, because of `test` in its name.")
        else:
            yield from filter(str.strip, read_lines(file, reading.encoding if reading else None))


def _write_tokens(passages: Iterable[str], path: Path, lemmas: bool) -> None:
    """One passage to a line, as gensim's `LineSentence` reads them."""
    base_form = lemmatise if lemmas else str.lower
    with path.open("w", encoding="utf-8") as file:
        for passage in passages:
            words = (word for word in tokenise(passage) if len(word) < WORD_BYTES // 4)
            print(*map(base_form, words), file=file)
