"""Fetch corpora and parser models on first use, into the cache."""

import logging
import os
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from treelstm_np.data.cache import cache_folder, locked
from treelstm_np.errors import MissingResourceError

log = logging.getLogger(__name__)

TIMEOUT = (10, 60)  # seconds to connect, and to wait for the next bytes
RETRIES = 3  # pooch waits 1, 2 and 3 seconds before them


@dataclass(frozen=True)
class Download:
    """One file on the web."""

    url: str
    megabytes: float
    terms: str
    checksum: str
    algorithm: str = "sha256"

    @property
    def path(self) -> Path:
        """Where it is kept, and where a user may put it by hand."""
        return cache_folder() / "downloads" / self.url.rpartition("/")[2]


_SICK = (
    "https://raw.githubusercontent.com/brmson/dataset-sts/"
    "e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data/sts/sick2014/SICK_"
)
_NLTK = (
    "https://raw.githubusercontent.com/nltk/nltk_data/"
    "550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages/corpora/"
)
_SPACY = "https://github.com/explosion/spacy-models/releases/download/{0}/{0}-py3-none-any.whl"
_SICK_TERMS = "Marelli et al. 2014; CC BY-NC-SA 3.0"

DOWNLOADS = {
    "sick-train": Download(
        _SICK + "train.txt",
        0.5,
        _SICK_TERMS,
        "266cf8047149bd1d68138dd30439f3122bff30069740ac6705bb6197d9f1b48e",
    ),
    "sick-dev": Download(
        _SICK + "trial.txt",
        0.1,
        _SICK_TERMS,
        "5a88cfb62f8c6bd2a3cce0f2421ba2cb8c2be5ab4a800f6f01e2c64aafb7db56",
    ),
    "sick-test": Download(
        _SICK + "test_annotated.txt",
        0.6,
        _SICK_TERMS,
        "2b8aa806658d6fc23c6824c83776c2d4fee7556000817b5ec0f982861413b7d0",
    ),
    "snli": Download(
        "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
        95,
        "Bowman et al. 2015; CC BY-SA 4.0",
        "afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e",
    ),
    "sst": Download(
        "https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip",
        0.8,
        "Socher et al. 2013; no licence is stated",
        "5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc",
    ),
    "rte": Download(
        _NLTK + "rte.zip",
        0.4,
        "the PASCAL RTE organisers; no licence is stated",
        "2f806ead4d53171601254747c3b7c97d758e63a6ef54e3c010a6d62885ab214a",
    ),
    "wordnet": Download(
        _NLTK + "wordnet.zip",
        11,
        "Princeton University; the WordNet 3.0 licence",
        "cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
    ),
    "en_core_web_sm": Download(
        _SPACY.format("en_core_web_sm-3.8.0"),
        13,
        "Explosion; MIT",
        "1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85",
    ),
    "en_core_web_md": Download(
        _SPACY.format("en_core_web_md-3.8.0"),
        33,
        "Explosion; MIT",
        "5e6329fe3fecedb1d1a02c3ea2172ee0fede6cea6e4aefb6a02d832dba78a310",
    ),
    "en_core_web_lg": Download(
        _SPACY.format("en_core_web_lg-3.8.0"),
        400,
        "Explosion; MIT",
        "293e9547a655b25499198ab15a525b05b9407a75f10255e405e8c3854329ab63",
    ),
}


def is_fetched(name: str) -> bool:
    """Is `DOWNLOADS[name]` in the cache, with the right checksum?"""
    return _is_cached(DOWNLOADS[name])


def fetch(name: str) -> Path:
    """The file of `DOWNLOADS[name]`."""
    return fetch_file(DOWNLOADS[name])


def fetch_file(wanted: Download) -> Path:
    """Download a file, unless the cache has it with the right checksum."""
    if _is_cached(wanted):
        return wanted.path
    import pooch
    from tqdm import tqdm

    def download(url: str, output: str, _: Any) -> None:
        with tqdm(total=1, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            try:
                pooch.HTTPDownloader(bar, chunk_size=2**16, timeout=TIMEOUT)(url, output, None)
            except OSError as error:  # every error of `requests` is one
                reason, worth_retrying = _diagnose(error)
                if worth_retrying:
                    raise
                raise _failure(wanted, reason) from None

    name = wanted.path.name
    log.info(f"Downloading {name} ({wanted.megabytes:g} MB; {wanted.terms}).")
    pooch.get_logger().setLevel(logging.WARNING)  # a retry would fail too
    registry = {name: f"{wanted.algorithm}:{wanted.checksum}"}
    files = pooch.Pooch(wanted.path.parent, "", registry, {name: wanted.url}, RETRIES)
    try:
        files.fetch(name, downloader=download)
    except OSError as error:
        raise _failure(wanted, _diagnose(error)[0]) from None
    except ValueError:
        raise _failure(wanted, "what arrived fails its checksum") from None
    return wanted.path


def _is_cached(wanted: Download) -> bool:
    if not wanted.path.is_file():
        return False
    import pooch

    return bool(pooch.file_hash(wanted.path, wanted.algorithm) == wanted.checksum)


def _diagnose(error: OSError) -> tuple[str, bool]:
    """Why a download failed, and whether a retry may succeed. Being offline fails at once."""
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status}", status >= 500 or status in (408, 429)
    root: BaseException = error
    while cause := root.__cause__ or root.__context__:
        root = cause
    if isinstance(error, exceptions.SSLError):
        if why := getattr(root, "verify_message", None):
            return (
                f"the server's certificate is not trusted ({why}). Behind a proxy that inspects "
                "traffic, name its certificate file in REQUESTS_CA_BUNDLE"
            ), False
        return f"no secure connection could be made ({root})", False
    if isinstance(error, exceptions.ProxyError):
        return f"the proxy failed ({root}); see HTTPS_PROXY", False
    if isinstance(error, exceptions.ConnectTimeout):
        return f"there was no connection within {TIMEOUT[0]:g} seconds", False
    if isinstance(root, TimeoutError):
        return f"the server sent nothing for {TIMEOUT[1]:g} seconds", True
    if isinstance(error, exceptions.ChunkedEncodingError) or isinstance(root, ConnectionResetError):
        return "the connection was cut", True
    if isinstance(error, exceptions.ConnectionError):
        return f"the server cannot be reached ({getattr(root, 'strerror', None) or root})", False
    return str(error.strerror or error), False  # such as a full disk


def _failure(wanted: Download, reason: str) -> MissingResourceError:
    return MissingResourceError(
        f"could not download {wanted.path.name}: {reason}. To do it by hand, save\n"
        f"  {wanted.url}\nas\n  {wanted.path}"
    )


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip file, and explain it if a member turns out to be missing or damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise MissingResourceError(f"{path} is damaged ({error}): delete it and retry") from None


def unpack(source: Path, inner: str, target: Path) -> None:
    """Extract the folder `inner` of a zip file as `target`, all or nothing."""
    with locked(target), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if target.exists():  # another process was first
            return
        with open_archive(source) as archive:
            archive.extractall(scratch)
        Path(scratch, inner).replace(target)


def find_nltk_corpus(name: str) -> Path | None:
    """The folder or zip file of a corpus, if it is in one of the places where NLTK looks."""
    for root in _nltk_folders():
        for path in (Path(root, "corpora", name), Path(root, "corpora", f"{name}.zip")):
            if zipfile.is_zipfile(path) or (path.is_dir() and any(path.iterdir())):
                return path
    return None


def _nltk_folders() -> list[str]:
    """`nltk.data.path`, without importing NLTK, which takes seconds."""
    loaded = getattr(sys.modules.get("nltk.data"), "path", None)
    if loaded is not None:  # a program may have changed it
        return list(map(str, loaded))
    folders = [*os.environ.get("NLTK_DATA", "").split(os.pathsep), "~/nltk_data"]
    roots = [sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib"]
    if os.name == "nt":
        roots += [os.environ.get("APPDATA", "C:/"), "C:/", "D:/", "E:/"]
    else:
        roots += ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    folders += [str(Path(root, "nltk_data")) for root in roots]
    return [os.path.expanduser(folder) for folder in folders if folder]  # noqa: PTH111


def nltk_corpus(name: str) -> Path:
    """NLTK's own copy of a corpus, or else a download of it."""
    return find_nltk_corpus(name) or fetch(name)
