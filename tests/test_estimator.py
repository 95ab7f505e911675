import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.utils import estimator_checks

from treelstm_np import InputError, Pair, Tree, TreeLSTMClassifier

# The hypothesis's last word gives the label away, so that a tiny model can be right every time.
CUES = {"entailment": "surely", "neutral": "perhaps", "contradiction": "hardly"}
Y = np.array(list(CUES) * 20)
X = [(f"thing{n} moves", f"it moves {CUES[label]}") for n, label in enumerate(Y)]


def tiny(**changes):
    options = {"trees": "chain", "vectors": "random:16", "hidden": 8, "epochs": 8, "rate": 0.05}
    options |= {"batch_size": 8, "settings": {"head": 8, "monitor": "loss"}}
    return TreeLSTMClassifier(**{"preset": "paper-1"} | options | changes)


@pytest.fixture(scope="module")
def fitted():
    return tiny().fit(X, Y)


@pytest.fixture(scope="module")
def pandas():
    return pytest.importorskip("pandas")


def test_columns_follow_the_sorted_classes(fitted):
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == ["contradiction", "entailment", "neutral"]
    assert fitted.score(X, Y) == 1
    answer = fitted.model_.predict(*X[0]).probabilities
    assert fitted.predict_proba(X)[0] == pytest.approx(
        [answer[label] for label in fitted.classes_], abs=1e-5
    )


@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learn_s_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("TreeLSTMClassifier", TreeLSTMClassifier())


def test_a_clone_is_unfitted_and_trains_alike(fitted):
    twin = clone(fitted)
    with pytest.raises(NotFittedError):
        twin.predict(X)
    np.testing.assert_array_equal(twin.fit(X, Y).predict_proba(X), fitted.predict_proba(X))
    other = clone(fitted).set_params(random_state=np.random.RandomState(1)).fit(X, Y)
    assert not np.allclose(other.predict_proba(X), fitted.predict_proba(X))


def test_a_pickled_estimator_answers_alike_even_for_new_words(fitted):
    new = [("a zebra moves", "it trots surely")]
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.predict_proba(new), fitted.predict_proba(new))


def test_grid_search_in_processes_matches_cross_validation_here():
    search = GridSearchCV(tiny(), {"epochs": [1, 8]}, cv=2, scoring="neg_log_loss", n_jobs=2)
    search.fit(X, Y)
    assert search.best_params_ == {"epochs": 8}
    here = cross_val_score(tiny(), X, Y, cv=2, scoring="neg_log_loss")
    assert search.best_score_ == pytest.approx(here.mean())


def test_every_form_of_x_gives_the_same_answers(fitted):
    trees = [[Tree.chain(side.split()) for side in row] for row in X]
    for form in (np.array(X), np.array(X, object), trees, np.array(trees), [Pair(*r) for r in X]):
        np.testing.assert_array_equal(fitted.predict_proba(form), fitted.predict_proba(X))


def test_the_default_preset_learns_from_trees_and_relatedness():
    trees = [[Tree.chain(side.split()) for side in row] for row in X]
    scores = np.where(Y == "entailment", 4.5, np.where(Y == "neutral", 2, np.nan))
    settings = {"wordnet": False, "average": 0.0}
    classifier = tiny(preset=None, trees=None, members=1, settings=settings)
    model = classifier.fit(trees, Y, relatedness=scores).model_
    assert model.settings.network == "aligned"
    assert model.predict(*trees[0]).relatedness > model.predict(*trees[1]).relatedness + 0.5


def test_a_data_frame_s_names_come_before_its_order(pandas):
    # The default network tells text from hypothesis, so a mix-up would show.
    classifier = tiny(preset=None, epochs=1, members=1, settings={"wordnet": False})
    frame = pandas.DataFrame(X, columns=["a", "b"], index=range(100, 160))
    expected = classifier.fit(frame, pandas.Series(Y, dtype="category")).predict_proba(X)
    assert not np.allclose(classifier.predict_proba([row[::-1] for row in X]), expected)
    turned = frame[["b", "a"]]
    for form in (
        frame,
        turned,
        turned.rename(columns={"a": "Premise", "b": "Hypothesis"}).assign(label=Y),
        turned.rename(columns={"b": "hypothesis"}),
        turned.rename(columns={"a": "text"}),
        pandas.Series(X),
    ):
        np.testing.assert_array_equal(classifier.predict_proba(form), expected)
    with pytest.raises(InputError, match="name two of them"):
        classifier.predict(frame.assign(c=1))
    with pytest.raises(InputError, match=r"X\[0\]"):
        classifier.predict(frame.shift())


@pytest.mark.parametrize(
    ("classes", "labels", "meanings"),
    [
        (["YES", "UNKNOWN", "NO"], None, list(CUES)),
        (["Y", "N", "N"], None, ["entailment", "not_entailment", "not_entailment"]),
        ([True, False, False], None, ["entailment", "not_entailment", "not_entailment"]),
        ([2, 0, 1], {2: "entailment", 0: "neutral", 1: "contradiction"}, list(CUES)),
        (["ja", "neutral", "nein"], {"ja": "entailment", "nein": "contradiction"}, list(CUES)),
    ],
)
def test_classes_keep_their_spelling_and_the_model_gets_their_meaning(classes, labels, meanings):
    classifier = tiny(labels=labels).fit(X, classes * 20)
    assert classifier.predict(X[:3]).tolist() == classes
    assert classifier.model_.predict_many(X[:3]).chosen == meanings
    assert classifier.labels_ == dict(zip(classes, meanings, strict=True))


@pytest.mark.parametrize("classes", [[1, 0, 0], [1, -1, -1], [7, 3, 5], ["c", "a", "b"]])
def test_classes_of_unknown_meaning_are_learnt_but_never_named(classes):
    classifier = tiny().fit(X, classes * 20)
    assert classifier.predict(X[:3]).tolist() == classes
    assert classifier.labels_ is None
    assert not hasattr(classifier, "model_")


def test_no_augmentation_for_classes_of_unknown_meaning():
    classifier = tiny(preset=None, epochs=1, members=1, settings={"wordnet": False})
    with pytest.warns(UserWarning, match="do not say which is entailment"):
        assert classifier.fit(X, [0, 1, 1] * 20)._model.settings.rule_pairs == 0
    with pytest.raises(InputError, match="rule_pairs needs to know"):
        classifier.set_params(settings={"rule_pairs": 50}).fit(X, [0, 1, 1] * 20)


def test_tables_bring_their_own_labels(fitted, pandas):
    rows = [{"premise": t, "hypothesis": h, "label": y} for (t, h), y in zip(X, Y, strict=True)]
    for table in (rows, pandas.DataFrame(rows)):
        classifier = tiny().fit(table)
        np.testing.assert_array_equal(classifier.predict_proba(table), fitted.predict_proba(X))
        assert classifier.score(table) == 1
    numbered = [row | {"label": n % 3} for n, row in enumerate(rows)]
    classifier = tiny(labels=dict(enumerate(CUES))).fit(numbered)
    assert classifier.predict(numbered[:3]).tolist() == list(CUES)
    assert classifier.score(numbered) == 1


def test_a_dict_of_splits_is_fitted_on_train_and_scored_on_test():
    rows = [{"premise": t, "hypothesis": h, "label": y} for (t, h), y in zip(X, Y, strict=True)]
    splits = {"train": rows[:45], "validation": rows[45:57], "test": rows[57:]}
    splits["test"][0] = rows[57] | {"label": "neutral"}
    classifier = tiny().fit(splits)
    assert classifier.model_.report["training"]["pairs"] == 45
    assert classifier.score(splits) == 2 / 3


def test_numbered_classes_take_their_meaning_from_the_table_s_own_labels():
    rows = [{"premise": t, "hypothesis": h, "label": y} for (t, h), y in zip(X, Y, strict=True)]
    assert tiny(epochs=1).fit(rows, [0, 1, 2] * 20).labels_ == dict(enumerate(CUES))
    assert tiny(epochs=1).fit(rows, [0, 1] * 30).labels_ is None


def test_cross_val_predict_which_numbers_the_classes():
    probabilities = cross_val_predict(tiny(), X, Y, cv=3, method="predict_proba")
    assert (np.unique(Y)[probabilities.argmax(axis=1)] == Y).mean() > 0.9


@pytest.mark.parametrize(
    ("changes", "x", "y", "message"),
    [
        ({}, [text for text, _ in X], Y, r"X\[0\]: each row must be"),
        ({}, [(*row, "entailment") for row in X], Y, r"X\[0\]: each row must be"),
        ({}, [*X[:-1], ("a", " ")], Y, r"X\[59\]: the hypothesis is empty"),
        ({}, [*X[:-1], ("a", None)], Y, r"X\[59\]: "),
        ({}, "pairs.csv", Y, "X must be a list"),
        ({}, X, None, "fit needs y"),
        ({}, X, Y[1:], "inconsistent numbers"),
        ({}, X, [*Y[:-1], None], r"y\[59\] is None"),
        ({}, X, [*Y[:-1], np.nan], r"y\[59\] is nan"),
        ({}, X, [*Y[:-1], "-"], "two or three classes, and has 4"),
        ({}, X, ["yes", "YES", "no"] * 20, "mean the same"),
        ({"labels": {0: "entailment"}}, X, [0, 1] * 30, "does not cover"),
        ({"labels": {0: "entailment", 1: "other"}}, X, [0, 1] * 30, "'other' is none of"),
        ({"settings": {"hidden": 3}}, X, Y, "give that as the parameter hidden"),
        ({"settings": {"out": "model"}}, X, Y, "there is no setting 'out'"),
    ],
)
def test_bad_input_is_named(changes, x, y, message):
    with pytest.raises(ValueError, match=message):
        tiny(**changes).fit(x, y)
