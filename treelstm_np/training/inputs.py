"""Moved to `data.memory` and `data.corpora`."""

from treelstm_np.data.corpora import load_pairs as as_pairs
from treelstm_np.data.memory import Data, Source, as_pair

__all__ = ["Data", "Source", "as_pair", "as_pairs"]
