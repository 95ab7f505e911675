"""The table of tasks, and the table of networks.

A task says what its examples mean: their labels, their trees, their baselines. To add one, write
a subclass of `base.Task` in a file here, and add a row to `TASKS`. Each is imported on first use,
so a run loads no other task's code.
"""

from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from treelstm_np.networks.interface import Network
from treelstm_np.networks.objective import output_size
from treelstm_np.settings import DEFAULT_PRESET, Settings
from treelstm_np.tasks.base import Task as Task

# The examples' `kind`: (the task's class, its default preset, its default vectors)
TASKS = {
    "entailment": ("entailment:Entailment", DEFAULT_PRESET, None),
    "logic": ("logic:Logic", "logic", None),
    "listops": ("listops:ListOps", "listops", None),
    "sst": ("base:Task", "trees", "en_core_web_lg"),
    "trees": ("base:Task", "trees", None),
}
NETWORKS = {
    "tree": "networks.tree:TreeNetwork",
    "sentence": "networks.sentence:SentenceNetwork",
    "aligned": "aligned.network:AlignedNetwork",
}


def get_task(name: str) -> Task:
    """The task in this row of `TASKS`."""
    where, preset, vectors = TASKS[name]
    task: Task = resolve_name(f"{__name__}.{where}")(name, preset, vectors)
    return task


def build_network(
    settings: Settings,
    D: int,
    C: int,
    rng: np.random.Generator,
    backend: str = "cython",
    dtype: DTypeLike = np.float32,
    **id_counts: Any,
) -> Network:
    """A network with fresh weights, for word vectors of size D and C labels."""
    kind = resolve_name(f"treelstm_np.{NETWORKS[settings.network]}")
    network: Network = kind(settings, D, output_size(settings, C), rng, backend, dtype, **id_counts)
    return network
