"""`treelstm download`."""

import click


@click.command()
@click.argument("names", nargs=-1)
@click.option("--list", "show", is_flag=True, help="List the names, with sizes and terms.")
def command(names: tuple[str, ...], show: bool) -> None:
    """Fetch corpora, a parser or vectors ahead of time.

    NAMES are corpora (rte3, sick, snli, sst), wordnet, spaCy pipelines, or gensim's vectors.
    With none, it fetches what `treelstm train rte3` and `treelstm train sick` need.
    """
    from treelstm_np.cli import _resources

    if show:
        for name, (megabytes, terms) in _resources.catalogue().items():
            click.echo(f"{name:<33}{megabytes:>7,.1f} MB  {terms}")
        return
    for name in [_resources.known_name(name) for name in names or _resources.USUAL]:
        click.echo(f"{name}: {_resources.provide(name)}")
