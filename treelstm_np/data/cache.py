"""Where downloads, parses and indexed vectors are kept."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """`TREELSTM_CACHE`, or the platform's cache folder. It is safe to delete."""
    import platformdirs  # here, so that the gradient checker imports NumPy alone

    chosen = os.environ.get("TREELSTM_CACHE")
    folder = Path(chosen) if chosen else platformdirs.user_cache_path("treelstm-np", False)
    return folder.expanduser().absolute()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes from building the cache's file or folder `path`."""
    from filelock import FileLock  # slow to import, and needed only to build

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        yield
