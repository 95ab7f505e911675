"""`treelstm vectors`."""

import json
from typing import Any

import click

from treelstm_np.cli._options import json_option
from treelstm_np.cli._reading import reading_options


@click.command(context_settings={"show_default": True})
@click.argument("data", nargs=-1)
@click.option("--text", multiple=True, metavar="FILE", help="Plain text; may be repeated.")
@click.option("--out", default="vectors.txt", metavar="FILE", help="Binary if it ends in .bin.")
@click.option("--overwrite", is_flag=True, help="Replace the file at --out.")
@click.option("--include-test", is_flag=True, help="Learn from test sentences too.")
@click.option("--lemmas/--no-lemmas", default=True, help="Reduce each word to its base form.")
@click.option("--skip-gram/--cbow", default=True, help="Which of word2vec's two models.")
@click.option("--dim", default=300, metavar="N", help="The size of a vector.")
@click.option("--window", default=10, metavar="N", help="The most words of context on each side.")
@click.option("--min-count", default=5, metavar="N", help="Rarer words get no vector.")
@click.option("--epochs", type=int, metavar="N", help="[default: 5, or up to 50 for a small text]")
@click.option("--seed", default=0, metavar="N", help="The same seed gives the same file.")
@reading_options
@json_option
def command(data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Train word2vec vectors, with the first paper's settings.

    DATA is any mix of corpus names (rte1, rte2, rte3, sick, snli) and files or folders of pairs.
    Test splits are left out.
    """
    from treelstm_np.data.vectors.word2vec import train_vectors

    report = train_vectors(data, progress=True, **options)
    kind = "lemmas" if report["lemmatised"] else "words"
    click.echo(
        json.dumps(report)
        if as_json
        else f"Saved vectors of {report['dim']} numbers for {report['words']:,} {kind} as "
        f"{report['vectors']}. Give that to `treelstm train` with --vectors."
    )
