"""Everything that can be fetched ahead of time, by the name that a user gives it."""

from pathlib import Path

from treelstm_np.data.corpora import SPLITS
from treelstm_np.data.downloads import DOWNLOADS, fetch, nltk_corpus
from treelstm_np.data.parsing.pipelines import DEFAULT_PIPELINE, provide_pipeline
from treelstm_np.data.vectors.downloads import GENSIM_NAMES, fetch_vectors
from treelstm_np.data.wordnet import load_wordnet
from treelstm_np.errors import InputError

USUAL = ("rte", "sick", "wordnet", DEFAULT_PIPELINE)
_ALIASES = {"rte1": "rte", "rte2": "rte", "rte3": "rte", "sst2": "sst", "parser": DEFAULT_PIPELINE}


def catalogue() -> dict[str, tuple[float, str]]:
    """Each name's megabytes and terms."""
    listed: dict[str, tuple[float, str]] = {}
    for key, file in DOWNLOADS.items():
        name = key.partition("-")[0]  # SICK is three files
        listed[name] = listed.get(name, (0, ""))[0] + file.megabytes, file.terms
    return listed | {name: facts[:2] for name, facts in GENSIM_NAMES.items()}


def known_name(given: str) -> str:
    """The catalogue's name for what a user typed."""
    name = _ALIASES.get(given.lower(), given.lower())
    if name == "coliee":
        raise InputError("COLIEE is released only to groups that sign its organisers' memorandum")
    if name not in catalogue():
        raise InputError(f"there is nothing named {given!r}: see `treelstm download --list`")
    return name


def provide(name: str) -> Path:
    """Fetch a resource, unless the machine has it already, and return its path."""
    if name == "sick":
        paths = [fetch(f"sick-{split}") for split in SPLITS]
        return paths[0].parent
    if name == "rte":
        return nltk_corpus(name)
    if name in ("snli", "sst"):
        return fetch(name)
    if name == "wordnet":
        return load_wordnet().path
    return fetch_vectors(name) if name in GENSIM_NAMES else provide_pipeline(name)
