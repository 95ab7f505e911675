"""Find a whole copy of WordNet 3.0, and read it through NLTK into the tables of the index."""

import gc
import io
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from treelstm_np.data.downloads import DOWNLOADS, fetch, find_nltk_corpus, open_archive
from treelstm_np.errors import MissingResourceError

log = logging.getLogger(__name__)

# The number of lines in each file. NLTK reads a truncated file without complaint.
LINES = {
    "lexnames": 45,
    **{"data.noun": 82_144, "index.noun": 117_827, "noun.exc": 2_054},
    **{"data.verb": 13_796, "index.verb": 11_558, "verb.exc": 2_401},
    **{"data.adj": 18_185, "index.adj": 21_508, "adj.exc": 1_490},
    **{"data.adv": 3_650, "index.adv": 4_510, "adv.exc": 7},
}


def read_wordnet() -> tuple[dict[str, list[str]], dict[str, list[Any]]]:
    """The lists of strings, and the tables of numbers, that `wordnet.WordNet` describes."""
    files = find_files()
    log.info("Indexing WordNet, which is done once.")
    with _collector_paused():
        return _tables(nltk_reader(files))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """NLTK makes millions of objects, which the garbage collector would scan again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
        gc.collect()


def find_files() -> dict[str, bytes]:
    """The files of a whole copy on this machine, however it was zipped, or else of a download."""
    for source in (find_nltk_corpus("wordnet"), DOWNLOADS["wordnet"].path):
        if source and source.exists():
            try:
                return _read_files(source)
            except (MissingResourceError, OSError) as error:
                log.warning(f"A copy of WordNet cannot be used: {error}")
    return _read_files(fetch("wordnet"))


def _read_files(source: Path) -> dict[str, bytes]:
    if source.is_dir():
        files = {name: (source / name).read_bytes() for name in LINES}
    else:
        with open_archive(source) as archive:
            files = {name: archive.read(f"wordnet/{name}") for name in LINES}
    for name, lines in LINES.items():
        if (found := files[name].count(b"\n")) != lines:
            raise MissingResourceError(
                f"{source} is damaged or is not WordNet 3.0 ({name} has {found:,} lines, "
                f"not {lines:,}): delete it and retry"
            )
    return files


def nltk_reader(files: dict[str, bytes]) -> Any:
    """NLTK's `WordNetCorpusReader` for the result of `find_files`."""
    from nltk.corpus.reader.wordnet import WordNetCorpusReader
    from nltk.data import PathPointer

    # From memory: NLTK is slow to seek in a zip file, and refuses conda's hard-linked files.
    class Folder(PathPointer):  # type: ignore[misc]
        open = join = file_size = None

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, name: str) -> io.StringIO:
            return io.StringIO(files[name].decode())

        def map_wn(self, version: str = "wordnet") -> None:
            """Skip the map for other languages, which takes seconds to load."""

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return Reader(Folder(), None)


def _tables(reader: Any) -> tuple[dict[str, list[str]], dict[str, list[Any]]]:
    # NLTK has no public way to list irregular forms, or the senses of a lemma alone.
    offsets, irregular = reader._lemma_pos_offset_map, reader._exception_map
    words = sorted(offsets)
    synsets = list(reader.all_synsets())
    word_number = {word: w for w, word in enumerate(words)}
    sense_number = {synset: n for n, synset in enumerate(synsets)}
    topics = sorted({synset.lexname() for synset in synsets})

    def senses(others: Iterable[Any]) -> list[int]:
        return sorted(sense_number[other] for other in others)

    def word(lemma: Any) -> int:
        return word_number[lemma.name().lower()]

    def links(synset: Any, of: Callable[[Any], list[Any]]) -> list[int]:
        return [word(end) for one in synset.lemmas() for other in of(one) for end in (one, other)]

    def family(lemma: Any) -> Any:
        return lemma.derivationally_related_forms() + lemma.pertainyms()

    parents = [senses(_parents(synset)) for synset in synsets]
    ancestors = [_reachable(n, parents) for n in range(len(synsets))]
    implied = [senses(_implied(synset)) for synset in synsets]
    causes = [senses(synset.causes()) for synset in synsets]
    wholes = [senses(s.part_holonyms()) if s.instance_hypernyms() else [] for s in synsets]
    tables: dict[str, list[Any]] = {
        "parents": parents,
        "ancestors": ancestors,
        "children": [senses(s.similar_tos() if s.pos() == "a" else s.hyponyms()) for s in synsets],
        "implied": [
            [sense for above in (n, *ancestors[n]) for sense in implied[above]]
            + _reachable(n, wholes)
            for n in range(len(synsets))
        ],
        "effects": [
            [effect for above in (n, *ancestors[n]) for effect in causes[above]]
            for n in range(len(synsets))
        ],
        "lemmas": [list(map(word, synset.lemmas())) for synset in synsets],
        "antonyms": [links(synset, lambda lemma: lemma.antonyms()) for synset in synsets],
        "family": [links(synset, family) for synset in synsets],
        "topic": [[topics.index(synset.lexname())] for synset in synsets],
        "definition": [synset.definition().encode() for synset in synsets],
    }
    for pos in "nvar":
        at = reader.synset_from_pos_and_offset
        places = (offsets.get(word, {}).get(pos, ()) for word in words)
        tables[f"senses.{pos}"] = [[sense_number[at(pos, p)] for p in row] for row in places]

    def name(n: int) -> str:
        """As in NLTK 3.10. Older versions number satellites otherwise, and features hash names."""
        w, pos = tables["lemmas"][n][0], synsets[n].pos()
        own = tables[f"senses.{pos.replace('s', 'a')}"][w]
        alike = [k for k in own if pos != "s" or synsets[k].pos() == "s"]
        return f"{words[w]}.{pos}.{alike.index(n) + 1:02}"

    rules = reader.MORPHOLOGICAL_SUBSTITUTIONS
    strings = {"words": words, "names": list(map(name, range(len(synsets)))), "topics": topics}
    for pos in "nvar":
        strings[f"suffixes.{pos}"] = [f"{old} {new}" for old, new in rules[pos]]
        strings[f"irregular.{pos}"] = [" ".join([w, *bases]) for w, bases in irregular[pos].items()]
    return strings, tables


def _parents(synset: Any) -> Any:
    """An adjective has no hypernyms, but a satellite such as `tiny` has a head, `small`."""
    if synset.pos() == "s":
        return synset.similar_tos()
    return synset.hypernyms() + synset.instance_hypernyms()


def _implied(synset: Any) -> Any:
    """For an adjective, the see-also links join near synonyms, such as `happy` and `joyful`."""
    return synset.also_sees() if synset.pos() == "a" else synset.entailments() + synset.causes()


def _reachable(start: int, links: list[list[int]]) -> list[int]:
    """The senses that the links lead to from `start`, in breadth-first order."""
    found = list(links[start])
    for reached in found:  # the list grows as it is read
        found += [n for n in links[reached] if n not in found]  # the verbs have a cycle
    return found
