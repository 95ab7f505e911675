"""Presets, and the one description of each setting."""

import dataclasses
from pathlib import Path

import pytest

from tests.training.fixtures import corpus, quick  # noqa: F401
from treelstm_np import InputError
from treelstm_np.settings import MEANINGS, PRESETS, Settings, settings_for


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_name_brings_its_values(preset):
    settings = Settings(preset=preset)
    assert settings == settings_for(preset) == Settings(**dataclasses.asdict(settings))
    assert dataclasses.replace(settings, seed=4) == Settings(preset, seed=4)


def test_the_default_preset_is_that_of_train(quick):  # noqa: F811
    assert Settings().preset == quick(epochs=1, members=1).settings.preset == "aligned"
    assert (Settings(preset="tai").optimiser, Settings().optimiser) == ("adagrad", "adam")


@pytest.mark.parametrize(
    ("preset", "name", "value"),
    [
        *[("paper-1", name, True) for name in ("logic", "wordnet", "linear_path")],
        ("paper-1", "alignment", False),
        ("paper-1", "crossed_features", True),
        ("paper-1", "structure", "chain"),
        ("paper-1", "targets", "nodes"),
        ("paper-1", "vector_rate", 0.5),
        ("aligned", "node_input", "literal"),
        ("listops", "features", "times"),
        ("listops", "activation", "sigmoid"),
        ("logic", "rule_pairs", 5),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(preset, name, value):
    with pytest.raises(InputError, match=f"{name} would do nothing"):
        Settings(preset, **{name: value})


def test_help_and_the_docstring_describe_every_setting(cli):
    shown = "".join(cli("train", "--help").split())
    for name, meaning in MEANINGS.items():
        assert f"{name}: {meaning}" in Settings.__doc__
        assert name in ("preset", "automatic") or "".join(meaning.split()) in shown


def manual_table():
    def typed(value):
        text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()
        return f"`{text.removesuffix('.0')}`" if text else "none"

    names = [name for name in MEANINGS if name not in ("preset", "automatic")]
    rows = [f"| `{n}` | {typed(getattr(Settings('paper-1'), n))} | {MEANINGS[n]} |" for n in names]
    return "\n".join(["| setting | in `paper-1` | meaning |", "|---|---|---|", *rows])


def test_the_manuals_table_is_the_codes():
    manual = (Path(__file__).parents[1] / "docs" / "training.md").read_text("utf-8")
    assert manual_table() in manual, f"docs/training.md should have:\n{manual_table()}"
