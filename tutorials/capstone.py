"""Check, train and plot the model that you wrote in lesson 11: `python tutorials/capstone.py`.

Every forward pass, gradient and update below is the learner's. This file brings the data.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from toolbox import corpora, curves, experiment, guards, logic
from toolbox import exercises as course
from toolbox.batches import SHAPES, Corpus
from toolbox.pictures import STYLE, WIDTH
from treelstm_np import TreeLSTMError
from treelstm_np.arrays import Weights
from treelstm_np.data import formulas

Fit = Callable[[str], tuple[Weights, list[float]]]  # trains a new model on one shape


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.argument("data", type=click.Choice(["logic", "rte3"]), default="logic")
@click.option(
    "--pairs",
    type=click.IntRange(experiment.BATCH_SIZE, 200_000),
    default=experiment.PAIRS,
    help="How many to train on. RTE3 has only 800.",
)
@click.option(
    "--epochs",
    type=click.IntRange(1, 100),
    show_default="1 for logic, 4 for rte3",
    help="Passes through the pairs.",
)
@click.option(
    "--hidden",
    type=click.IntRange(1, 1000),
    default=experiment.HIDDEN,
    help="H, and the head's size.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0, min_open=True),
    default=experiment.RATE,
    help="Adam's learning rate at the start.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the weights and the order.")
@click.option(
    "--answers",
    type=click.Path(file_okay=False, path_type=Path),
    default=course.TUTORIALS / "answers",
    show_default="tutorials/answers",
    help="The folder of your answers. The plot is written there.",
)
def main(
    data: str, pairs: int, epochs: int | None, hidden: int, rate: float, seed: int, answers: Path
) -> None:
    """Train your own model on logic formulas, or on the English sentences of RTE3."""
    path = answers.resolve() / course.file_name(11)
    for number, task in course.exercises(11).items():
        verdict, reason = course.grade(task, path)
        if verdict != course.PASSED:
            click.echo(f"Exercise {number} does not pass yet. {reason}", err=True)
            sys.exit(f"Check it with: python tutorials/check.py {number}")
    try:
        corpus = logic.corpus(pairs) if data == "logic" else corpora.rte3(pairs)
    except TreeLSTMError as error:
        sys.exit(str(error))
    epochs = epochs or (1 if data == "logic" else 4)
    picture = path.with_name("curve.png" if data == "logic" else "rte3.png")

    try:
        with course.importing_from(path.parent), np.errstate(all="ignore"), rc_context(STYLE):
            model: Any = importlib.import_module(path.stem)
            for name in ("logits", "loss_and_gradients", "train"):
                setattr(model, name, guards.stays_finite(getattr(model, name)))
            fit = partial(
                experiment.fit, model, corpus, epochs=epochs, hidden=hidden, rate=rate, seed=seed
            )
            first_checks(model, corpus, hidden, np.random.default_rng(seed))
            click.echo(f"4. Train on {len(corpus.train):,} pairs. Epochs: {epochs}")
            figure = (on_logic if data == "logic" else on_rte3)(model, corpus, fit)
            figure.savefig(picture)
    except guards.NotFinite as error:
        advice = "If you raised --rate, lower it again."
        if broken := course.failing_imports(path):
            advice = f"These answers of yours fail their checks: {', '.join(broken)}."
        sys.exit(f"\nStopped: nothing can be learnt from here on.\n{error}\n{advice}")
    click.echo(f"\nThe plot is in {picture}")


def first_checks(model: Any, corpus: Corpus, hidden: int, rng: np.random.Generator) -> None:
    """The three cheap checks of lesson 11."""
    weights, C = experiment.new_weights(model, corpus, hidden, rng), len(corpus.labels)
    batch = corpus.batch(corpus.train[:8])
    loss = model.loss_and_gradients(weights, batch)[0]
    click.echo(f"1. The first loss is {loss:.3f}, and log {C} is {np.log(C):.3f}")

    forked = (e for e in corpus.train if len(e.text) > 2 and e.text != e.hypothesis)
    shortest = min(forked, key=lambda e: len(e.text) + len(e.hypothesis))
    narrow = corpus._replace(embedding=lambda word: corpus.embedding(word)[:8])  # fewer weights
    one = narrow.batch([shortest])
    errors = model.model_errors(model.loss_and_gradients, model.new_model(rng, 8, 2, 3, C), one)
    worst = max(errors.values())
    click.echo(f"2. On a small copy of the model, the gradient's relative error is {worst:.0e}")

    _, losses = model.train(weights, [corpus.batch(corpus.train[:4])] * 50, experiment.RATE)
    click.echo(f"3. After 50 steps on one small batch, its loss is {losses[-1]:.3f}")


def on_logic(model: Any, corpus: Corpus, fit: Fit) -> Figure:
    """Train the model on each shape in turn, and test it on formulas of growing size."""
    groups = logic.by_size(corpus.test)

    def row(name: str, numbers: Any) -> None:
        click.echo(f"   {name:16}" + "".join(f"{number:5.0f}" for number in numbers))

    click.echo(
        f"\n   Percent right on new pairs. No training formula has over {max(logic.TRAIN_SIZES)} "
        "operators.\n   Each row is a model of its own, and takes some seconds to train.\n"
    )
    row("operators", groups)
    weights, losses, scores = {}, {}, {}
    for shape in SHAPES:
        weights[shape], losses[shape] = fit(shape)
        scores[shape] = experiment.scores_by_size(model, weights[shape], corpus, shape)
        row(shape, scores[shape])
    row("commonest label", [100 * corpus.majority(group) for group in groups.values()])

    click.echo("\nSome of the tree's answers:")
    shown = groups[6][:3]
    for pair, z in zip(shown, model.logits(weights["tree"], corpus.batch(shown)), strict=True):
        verdict = "right" if z.argmax() == pair.y else f"wrong: it is {corpus.labels[pair.y]}"
        click.echo(f"\n   {formulas.show(pair.text)}\n   {formulas.show(pair.hypothesis)}")
        click.echo(f"   -> {corpus.labels[z.argmax()]} ({verdict})")

    figure = Figure(figsize=(2 * WIDTH, 3.8))
    curves.plot_losses(figure.add_subplot(1, 2, 1), losses, corpus)
    curves.plot_sizes(figure.add_subplot(1, 2, 2), scores, corpus)
    return figure


def on_rte3(model: Any, corpus: Corpus, fit: Fit) -> Figure:
    """Train the tree, and set its test score beside its training score and the baselines."""
    weights, losses = fit("tree")
    scores = {
        "your tree, on its training pairs": model.accuracy(weights, corpus.batch(corpus.train)),
        "your tree, on the test pairs": model.accuracy(weights, corpus.batch(corpus.test)),
        "the commonest label": corpus.majority(corpus.test),
        "counting shared words": corpora.rte3_overlap(),
    }
    for name, score in scores.items():
        click.echo(f"   {name:34}{score:6.1%}")
    click.echo("\nLesson 12 explains why English is so much harder than logic.")
    figure = Figure()
    curves.plot_losses(figure.add_subplot(), {"tree": losses}, corpus)
    return figure


if __name__ == "__main__":
    main()
