"""The default model and its logic on real corpora."""

import numpy as np

from tests.aligned.test_logic import NUMBERED, RULE, features
from treelstm_np import train
from treelstm_np.aligned.features import NAMES
from treelstm_np.data.corpora import load_splits
from treelstm_np.data.parsing.conllu import read_conllu
from treelstm_np.training.predictions import Readout


def test_a_long_statute_entails_itself_with_confidence(english, real_data):
    model = train(load_splits(["rte3"]).train[:200], members=1, threads=1)
    model.readout = Readout(np.eye(2), np.zeros(2))  # 40 held-out pairs are too few to calibrate on
    rules = f"Article 9\n{NUMBERED}\n(4) {RULE}".replace("\\n", "\n")
    for text in (RULE, rules, "\n".join([rules] * 6)):
        assert model.predict(text, text).probabilities["entailment"] > 0.8


def test_a_treebank_and_the_parser_give_nearly_the_same_logic(english, real_data):
    """Where the two differ, it is mostly the parser that is wrong."""
    lines = (real_data / "ud" / "en_ewt-ud-dev.conllu").read_text("utf-8").splitlines()
    gold = [sentence.tree for sentence in read_conllu(lines, "treebank")][::5]
    pairs = [(tree, english(tree.text)) for tree in gold]
    pairs = [(ud, parsed) for ud, parsed in pairs if ud.words == parsed.words]
    assert len(pairs) > 200
    ud, parsed = (
        np.vstack([features(tree, tree, wordnet=False) for tree in side]) > 0
        for side in zip(*pairs, strict=True)
    )
    terms = ud[:, NAMES.index("term")]
    for name in ("downward", "denied", "agent", "patient"):
        a, b = (side[terms, NAMES.index(name)] for side in (ud, parsed))
        assert 2 * (a & b).sum() / (a.sum() + b.sum()) > 0.8, name
