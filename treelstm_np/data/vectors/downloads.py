"""The word vectors that gensim's downloader offers, by their names there.

`gensim.downloader` would run Python code that it fetches, so the files are fetched directly.
"""

import os
from pathlib import Path

from treelstm_np.data.downloads import Download, fetch_file

_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download/{0}/{0}.gz"
_GLOVE = "Pennington et al. 2014; PDDL"
# Megabytes, terms, and the MD5 sum that gensim publishes.
GENSIM_NAMES = {
    "conceptnet-numberbatch-17-06-300": (
        1225,
        "Speer et al. 2017; CC BY-SA 4.0",
        "fd642d457adcd0ea94da0cd21b150847",
    ),
    "fasttext-wiki-news-subwords-300": (
        1005,
        "Mikolov et al. 2018; CC BY-SA 3.0",
        "de2bb3a20c46ce65c9c131e1ad9a77af",
    ),
    "glove-twitter-25": (110, _GLOVE, "50db0211d7e7a2dcd362c6b774762793"),
    "glove-twitter-50": (209, _GLOVE, "c168f18641f8c8a00fe30984c4799b2b"),
    "glove-twitter-100": (406, _GLOVE, "b04f7bed38756d64cf55b58ce7e97b15"),
    "glove-twitter-200": (795, _GLOVE, "e52e8392d1860b95d5308a525817d8f9"),
    "glove-wiki-gigaword-50": (69, _GLOVE, "c289bc5d7f2f02c6dc9f2f9b67641813"),
    "glove-wiki-gigaword-100": (134, _GLOVE, "40ec481866001177b8cd4cb0df92924f"),
    "glove-wiki-gigaword-200": (264, _GLOVE, "59652db361b7a87ee73834a6c391dfc1"),
    "glove-wiki-gigaword-300": (394, _GLOVE, "29e9329ac2241937d55b852e8284e89b"),
    "word2vec-google-news-300": (
        1744,
        "Mikolov et al. 2013; no licence is stated",
        "a5e5354d40acb95f9ec66d5977d140ef",
    ),
    "word2vec-ruscorpora-300": (
        208,
        "Kutuzov and Kuzmenko 2017; CC BY 4.0",
        "9bdebdc8ae6d17d20839dd9b5af10bc4",
    ),
}


def fetch_vectors(name: str) -> Path:
    """The file that gensim has downloaded already, or else the same file in our cache."""
    home = Path(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")).expanduser()
    if (path := home / name / f"{name}.gz").is_file():
        return path.resolve()
    download = Download(_URL.format(name), *GENSIM_NAMES[name], algorithm="md5")
    # The checksum is verified only on download, because hashing gigabytes takes seconds.
    return download.path if download.path.is_file() else fetch_file(download)
