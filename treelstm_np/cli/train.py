"""`treelstm train`."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from treelstm_np.cli import _report
from treelstm_np.cli._options import json_option, parsing_options, runtime_options, settings_options
from treelstm_np.cli._reading import reading_options


@click.command()
@click.argument("data", nargs=-1)
@click.option("--dev", metavar="FILE", help="Validation pairs.  [default: held out of DATA]")
@click.option("--test", metavar="FILE", help="Test pairs, scored once at the end.")
@click.option("--dev-years", metavar="Y[,Y...]", default="", help="COLIEE years to validate on.")
@click.option("--test-years", metavar="Y[,Y...]", default="", help="COLIEE years to test on.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Where to save the model.  [default: model.safetensors, or the next free name]",
)
@click.option("--resume", is_flag=True, help="Carry on an interrupted run of the same command.")
@click.option("--overwrite", is_flag=True, help="Replace the model at --out.")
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
    data: tuple[str, ...],
    dev: str | None,
    test: str | None,
    dev_years: str,
    test_years: str,
    out: Path | None,
    changes: dict[str, Any],
    reading: Any,
    as_json: bool,
    **options: Any,
) -> None:
    """Train a model and save it.

    DATA is files or folders of pairs, or the name of a corpus (rte1, rte2, rte3, sick, snli).
    With none, the built-in synthetic corpus is used.
    """
    from treelstm_np.data.corpora import load_splits
    from treelstm_np.model.outputs import Outputs, default_path
    from treelstm_np.model.run import train

    splits = load_splits(
        data,
        dev,
        test,
        reading,
        dev_years=dev_years.replace(",", " ").split(),
        test_years=test_years.replace(",", " ").split(),
    )
    outputs = Outputs(out or default_path(resume=options["resume"]))
    try:
        model = train(splits, out=outputs.model, progress=True, **options, **changes)
    except KeyboardInterrupt:
        instead = " in place of --overwrite" * options["overwrite"]
        click.echo(f"\nStopped. To carry on, repeat the command with --resume{instead}.", err=True)
        raise SystemExit(130) from None
    report = {"model": str(outputs.model), "curve": str(outputs.curve), **model.report}
    report["settings"] = dataclasses.asdict(model.settings)
    del report["run"]
    click.echo(json.dumps(report) if as_json else "\n".join(summary(report)))


def summary(report: dict[str, Any]) -> Iterator[str]:
    """The end of a run, for a person to read."""
    kept = ", ".join(map(str, report["best_epochs"]))
    yield (
        f"Trained {report['settings']['preset']} on {report['corpus']}: {report['epochs_run']} "
        f"epochs in {report['seconds']:.0f} s ({report['backend']} back end); kept epoch {kept}."
    )
    splits = [name for name in ("training", "validation", "test") if name in report]
    for name in splits:
        yield f"{name.capitalize()} accuracy: {_report.accuracy(report[name])}"
    baselines = report["baselines"]
    yield (
        f"Baselines on the {splits[-1]} pairs: majority {baselines['majority']:.1%}, "
        f"word overlap {baselines['overlap']:.1%}"
    )
    yield from _report.details(report[splits[-1]])
    yield ""
    yield f"Saved the model as {report['model']} and its learning curve as {report['curve']}."
