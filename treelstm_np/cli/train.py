"""`treelstm train`."""

import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import (
    json_option,
    other_settings,
    parsing_options,
    runtime_options,
    settings_options,
)
from treelstm_np.cli._reading import reading_options
from treelstm_np.tables import text_table


class WithSettings(click.Command):
    """A command whose help ends with the settings that --set changes."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Settings for --set"):
            formatter.write_dl(list(other_settings().items()))


@click.command(cls=WithSettings)
@click.argument("data", nargs=-1)
@click.option("--dev", metavar="FILE", help="Validation data.  [default: held out of DATA]")
@click.option("--test", metavar="FILE", help="Test data, scored once at the end.")
@click.option("--dev-years", metavar="Y[,Y...]", default="", help="COLIEE years to validate on.")
@click.option("--test-years", metavar="Y[,Y...]", default="", help="COLIEE years to test on.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Where to save the model.  [default: model.safetensors, or the next free name]",
)
@click.option("--resume", is_flag=True, help="Carry on an interrupted run of the same command.")
@click.option("--overwrite", is_flag=True, help="Replace the model at --out, and its picture.")
@click.option("--init", metavar="MODEL", help="Fine-tune: start from this model's weights.")
@click.option(
    "--seeds",
    default=1,
    metavar="N",
    help="Train with N seeds, report the mean and spread, and save the first seed's model.",
)
@click.option(
    "--ablate",
    is_flag=True,
    help="Show what the tree gives: also train with the children hidden, and on a chain.",
)
@click.option(
    "--vectors",
    metavar="SOURCE",
    help="A GloVe, word2vec or fastText file, a gensim or spaCy name, or `random`.",
)
@parsing_options
@settings_options
@runtime_options
@reading_options
@json_option
def command(
    out: Path | None,
    changes: dict[str, Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Train a model and save it.

    DATA is files or folders of sentence pairs, formulas or labelled trees. Or it is the name of a
    corpus: logic, listops, sst, sst2, rte1, rte2, rte3, sick or snli. With none, the built-in
    synthetic corpus is used, or with your own --cell a short run on logic.
    """
    from treelstm_np.model.outputs import Out
    from treelstm_np.model.run import train

    try:
        model = train(out=out or Out.NEXT_FREE, progress=sys.stderr.isatty(), **options, **changes)
    except KeyboardInterrupt:
        instead = " in place of --overwrite" * options["overwrite"]
        click.echo(f"\nStopped. To carry on, repeat the command with --resume{instead}.", err=True)
        raise SystemExit(130) from None
    report = model.report | {"settings": dataclasses.asdict(model.settings)}
    del report["run"]
    click.echo(json.dumps(report) if as_json else "\n".join(summary(report, model.task.noun)))


def summary(report: dict[str, Any], noun: str) -> Iterator[str]:
    """The end of a run, for a person to read."""
    from treelstm_np.tasks.baselines import describe

    kept, members = ", ".join(map(str, report["best_epochs"])), len(report["best_epochs"])
    epochs = f"{report['epochs_run']} epoch" + "s" * (report["epochs_run"] > 1)
    backend = {"numpy": "NumPy", "cython": "Cython"}[report["backend"]]
    yield (
        f"Trained {report['settings']['preset']} on {report['corpus']}: {epochs} "
        f"in {report['seconds']:.0f} s ({backend} back end); kept epoch {kept}."
    )
    whose = f", by the first of the {members} networks" if members > 1 else ""
    yield f"Training accuracy: {_report.accuracy(report['training'], noun)}{whose}"
    folds = report.get("validation_folds", 0)
    how = ", held out of the training data" if folds else ""
    if folds > 1:
        how = ", out-of-fold: each is answered only by networks that did not train on it"
    yield f"Validation accuracy: {_report.accuracy(report['validation'], noun)}{how}"
    yield from _report.seen(report["validation"], noun)
    if "test_sets" in report:
        for name, scores in report["test_sets"].items():
            yield ""
            title = f"Test accuracy, {_report.printable(name)}"
            yield from _report.result(title, scores, scores["baselines"], noun, f" on these {noun}")
            yield from _report.details(scores, noun)
    elif "test" in report:
        on = f" on the test {noun}"
        yield from _report.result("Test accuracy", report["test"], report["baselines"], noun, on)
        yield from _report.details(report["test"], noun)
    else:
        if "baselines" in report:
            yield f"Baselines on the validation {noun}: {describe(report['baselines'])}"
        yield from _report.details(report["validation"], noun)
    if "ablations" in report:
        yield ""
        yield from _ablations(report)
    if "seeds" in report:
        yield ""
        yield from _over_seeds(report["seeds"])
    yield ""
    what = f"seed {report['settings']['seed']}'s model" if "seeds" in report else "the model"
    curve = f" and its learning curve as {report['curve']}" if report["curve"] else ""
    yield f"Saved {what} as {report['model']}{curve}."


def _ablations(report: dict[str, Any]) -> Iterator[str]:
    """The model beside the others that were trained in the same way, by size if that is known."""
    split = "test" if "test" in report else "validation"
    this = "your cell" if "built_in" in report["ablations"] else "this model"
    models = {this: report[split]} | report["ablations"]
    columns = [{"all": each} | each.get("by", {}).get("size", {}) for each in models.values()]
    rows = [[band, *(f"{each[band]['accuracy']:.1%}" for each in columns)] for band in columns[0]]
    yield f"What the tree gives, in {split} accuracy:"
    names = (name.replace("built_in", "built-in cell").replace("_", " ") for name in models)
    yield from text_table([["", *names], *rows])
    gain = 100 * (models[this]["accuracy"] - models["children_hidden"]["accuracy"])
    yield f"{this.capitalize()} scores {gain:+.1f} points over the child-blind baseline."


def _over_seeds(figures: dict[str, Any]) -> Iterator[str]:
    from treelstm_np.training.seeds import show_spread

    first, *_, last = figures["seeds"]
    yield f"Above is seed {first}. The mean and standard deviation of seeds {first} to {last}:"
    tests = {f"test, {name}": each for name, each in figures.get("test_sets", {}).items()}
    parts = {"validation": figures["validation"]} | (tests or {"test": figures.get("test", {})})
    for part, spreads in parts.items():
        for name, figure in spreads.items():
            percent = name != "pearson"
            each = (f"{100 * v:.1f}" if percent else f"{v:.4f}" for v in figure["values"])
            label = f"{_report.printable(part)} {name.replace('_', ' ') if percent else 'Pearson'}"
            yield f"  {label}: {show_spread(figure, percent=percent)} ({', '.join(each)})"
