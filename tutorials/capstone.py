"""Check, train and plot the model that you wrote in lesson 11: `python tutorials/capstone.py`.

Every forward pass, gradient and update below is the learner's. This file brings the data.
"""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from toolbox import exercises as course
from toolbox.batches import LABELS, epoch, make_batch
from toolbox.pictures import BLUE, GREY, STYLE
from treelstm_np.data import synthetic
from treelstm_np.tasks.entailment import baselines

BATCH_SIZE = 16


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("--epochs", type=click.IntRange(1), default=4, help="Passes through the pairs.")
@click.option("--pairs", type=click.IntRange(BATCH_SIZE), help="Train on only this many.")
@click.option("--hidden", type=click.IntRange(1, 1000), default=32, help="H, and the head's size.")
@click.option("--rate", type=click.FloatRange(0, min_open=True), default=0.01, help="For Adam.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For the weights and the order.")
@click.option(
    "--answers",
    type=click.Path(file_okay=False, path_type=Path),
    default=course.TUTORIALS / "answers",
    show_default="tutorials/answers",
    help="The folder of your answers. The plot is written there, as curve.png.",
)
def main(
    epochs: int, pairs: int | None, hidden: int, rate: float, seed: int, answers: Path
) -> None:
    """Train your own model on the built-in synthetic corpus."""
    answers = answers.resolve()
    for number, task in course.exercises(11).items():
        if course.grade(task, answers / course.file_name(11))[0] != course.PASSED:
            sys.exit(f"Exercise {number} does not pass yet: python tutorials/check.py {number}")
    with course.importing_from(answers):
        model: Any = importlib.import_module("lesson11")
        rng = np.random.default_rng(seed)
        train, validation, test = synthetic.splits()
        train = train[:pairs]

        click.echo("1. Gradient check, on a small copy of the model")
        small = model.new_model(rng, synthetic.DIM, 2, 3, len(LABELS))
        errors = model.model_errors(model.loss_and_gradients, small, make_batch(train[:1]))
        click.echo(f"   largest relative error {max(errors.values()):.0e}")

        click.echo("2. Overfit one batch of 8 pairs")
        weights = model.new_model(rng, synthetic.DIM, hidden, hidden, len(LABELS))
        _, one_batch = model.train(weights, [make_batch(train[:8])] * 80, rate)
        click.echo(f"   loss {one_batch[0]:.3f} at first, and {one_batch[-1]:.3f} at step 80")

        click.echo(f"3. Train on {len(train):,} pairs. Epochs: {epochs}, at under a minute each")
        batches = [batch for _ in range(epochs) for batch in epoch(train, BATCH_SIZE, rng)]
        weights, losses = model.train(weights, batches, rate)
        for n, part in enumerate(np.split(np.array(losses), epochs), 1):
            click.echo(f"   epoch {n}: loss {part.mean():.3f}")
        plot(one_batch, losses, answers / "curve.png")

        click.echo("4. Accuracy on pairs that it has not seen")
        click.echo(f"   validation      {model.accuracy(weights, make_batch(validation)):.1%}")
        click.echo(f"   test            {model.accuracy(weights, make_batch(test)):.1%}")
        for name, score in baselines(train, test).items():
            click.echo(f"   {name.replace('_', ' '):16}{score:.1%}  (a baseline, on test)")
        for pair, z in zip(test[:4], model.logits(weights, make_batch(test[:4])), strict=True):
            said = LABELS[z.argmax()]
            verdict = "right" if said == pair.label else f"wrong: it is {pair.label}"
            click.echo(f"\n   {pair.text}\n   {pair.hypothesis}\n   -> {said} ({verdict})")
    click.echo(f"\nThe learning curves are in {answers / 'curve.png'}")


def plot(one_batch: Sequence[float], losses: Sequence[float], path: Path) -> None:
    """Save both learning curves, with the loss of a uniform guess for comparison."""
    with rc_context(STYLE):
        figure = Figure(figsize=(9, 3.4))
        curves = {"One batch, over and over": one_batch, "The whole corpus": losses}
        for n, (title, curve) in enumerate(curves.items(), 1):
            axes = figure.add_subplot(1, 2, n, title=title, xlabel="step", ylabel="training loss")
            axes.plot(curve, color=BLUE, linewidth=0.8)
            axes.axhline(np.log(len(LABELS)), color=GREY, linestyle=":", label="guessing: log 3")
            axes.set_ylim(bottom=0)
            axes.legend()
        figure.savefig(path)


if __name__ == "__main__":
    main()
