"""Two answers that need no Tree-LSTM. A model is only worth having if it beats them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from treelstm_np.aligned.english import STEM, is_content
from treelstm_np.data.labels import merge
from treelstm_np.pairs import Pair


def word_overlap(pair: Pair) -> tuple[float, float]:
    """The share of the hypothesis that the text has too: of its words, and of its content stems."""
    words = [re.findall(r"\w+", side.casefold()) for side in (pair.text, pair.hypothesis)]
    stems = [[word[:STEM] for word in side if is_content(word)] for side in words]
    return _share(*words), _share(*stems)


def _share(text: list[str], hypothesis: list[str]) -> float:
    seen = set(text)
    return sum(word in seen for word in hypothesis) / max(len(hypothesis), 1)


def baselines(train: Sequence[Pair], test: Sequence[Pair]) -> dict[str, float]:
    """Accuracy on `test` of the commonest label, and of a logistic regression on overlap."""
    from sklearn.linear_model import LogisticRegression

    def accuracy(answers: Sequence[str]) -> float:
        outcomes = (merge(str(pair.label), a) for pair, a in zip(test, answers, strict=True))
        return float(np.mean([gold == answer for gold, answer in outcomes]))

    labels = [str(pair.label) for pair in train]
    majority = [Counter(labels).most_common(1)[0][0]] * len(test)
    overlap = majority
    if len(set(labels)) > 1:  # holding out part of a tiny set can leave just one
        regression = LogisticRegression(C=100).fit(list(map(word_overlap, train)), labels)
        overlap = regression.predict(list(map(word_overlap, test))).tolist()
    return {"majority": accuracy(majority), "overlap": accuracy(overlap)}
