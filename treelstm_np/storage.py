"""The file format of models and checkpoints: safetensors, with one JSON record in its header.

`docs/model-files.md` describes it. A change to what is stored needs a new version and a migration.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from treelstm_np.arrays import Weights
from treelstm_np.errors import InputError
from treelstm_np.files import atomic

FORMAT_VERSION = 3
KEY = "treelstm_np"


def write(path: Path, kind: str, record: dict[str, Any], arrays: Weights) -> None:
    """Store a `model` or a `checkpoint`, whole or not at all."""
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header = {
        "version": FORMAT_VERSION,
        "kind": kind,
        "sha256": _digest(record, arrays),
        "record": record,
    }
    with atomic(path) as scratch:
        scratch.write_bytes(save(arrays, {KEY: json.dumps(header)}))


def read(path: Path, kind: str) -> tuple[dict[str, Any], Weights]:
    """The record, with its `format`, and the arrays, if the file is sound and of this kind."""
    if not path.is_file():
        raise InputError(f"{path}: there is no {kind} file here")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[KEY])
            if header["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: its format is version {header['version']}, and this release reads "
                    f"up to {FORMAT_VERSION}: upgrade treelstm-np"
                )
            if header["kind"] != kind:
                raise InputError(f"{path}: this is a {header['kind']}, not a {kind}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        sound = header["sha256"] == _digest(header["record"], arrays)
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError):
        raise InputError(f"{path}: not a treelstm-np {kind}, or one that was cut short") from None
    if not sound:
        raise InputError(f"{path}: the {kind} is damaged: it does not match its checksum")
    return header["record"] | {"format": header["version"]}, arrays


def _digest(record: dict[str, Any], arrays: Weights) -> str:
    digest = hashlib.sha256(json.dumps(record).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode())
        digest.update(arrays[name].data)
    return digest.hexdigest()
