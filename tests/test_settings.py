"""Presets, and the one description of each setting."""

import dataclasses
from pathlib import Path

import pytest

from treelstm_np.settings import MEANINGS, PRESETS, Settings, settings_for


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_name_brings_its_values(preset):
    settings = Settings(preset=preset)
    assert settings == settings_for(preset) == Settings(**dataclasses.asdict(settings))
    assert dataclasses.replace(settings, seed=4) == Settings(preset, seed=4)


def test_tai_is_not_paper_1():
    assert (Settings(preset="tai").optimiser, Settings().optimiser) == ("adagrad", "adam")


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
    rows = [f"| `{n}` | {typed(getattr(Settings(), n))} | {MEANINGS[n]} |" for n in names]
    return "\n".join(["| setting | in `paper-1` | meaning |", "|---|---|---|", *rows])


def test_the_manuals_table_is_the_codes():
    manual = (Path(__file__).parents[1] / "docs" / "training.md").read_text("utf-8")
    assert manual_table() in manual, f"docs/training.md should have:\n{manual_table()}"
