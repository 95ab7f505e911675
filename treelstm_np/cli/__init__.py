"""The `treelstm` command: thin wrappers over the Python API.

Command modules import NumPy and the rest inside their functions, so that `--help` is instant.
"""

import contextvars
import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from treelstm_np.cli._terminal import quiet_option, safe_streams, show_notes
from treelstm_np.errors import TreeLSTMError, on_command_line


class Commands(click.Group):
    """Each module of this package is the command of that name, unless it starts with `_`."""

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would expand wildcards, `~` and `%NAME%` in every argument, sentences
        # included. The readers expand wildcards themselves, in data paths only.
        options["windows_expand_args"] = False
        context = contextvars.copy_context()
        context.run(on_command_line.set, True)
        with safe_streams():
            return context.run(super().main, *args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        for leaf in getattr(command, "commands", {"": command}).values():
            if quiet_option not in leaf.params:
                leaf.params.append(quiet_option)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TreeLSTMError as error:
            raise click.ClickException(str(error).replace("\r", " ")) from None
        except BrokenPipeError:  # a reader such as `head` has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            raise SystemExit(1) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("out of memory: try a smaller model or batch") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="treelstm-np")
def main() -> None:
    """Tree-LSTMs for entailment, logic and labelled trees, with gradients written by hand."""
    show_notes()
