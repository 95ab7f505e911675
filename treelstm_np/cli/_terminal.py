"""Standard output and standard error, as every command uses them."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

import click

# Control characters start escape sequences, with which a file's text could command the terminal.
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class _SafeStream(io.TextIOWrapper):
    """Shows control characters as JSON spells them, so JSON output keeps its meaning."""

    buffer = None  # type: ignore[assignment]  # or click would write past this stream on Windows
    quiet = False

    def write(self, text: str) -> int:
        super().write(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))
        return len(text)

    def isatty(self) -> bool:
        return not self.quiet and super().isatty()

    def close(self) -> None:
        """Leave the underlying stream open."""


def _wrap(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper) or isinstance(stream, _SafeStream):
        return stream
    stream.flush()
    return _SafeStream(
        stream.buffer,
        stream.encoding,
        errors="backslashreplace",  # not every console is UTF-8
        line_buffering=stream.line_buffering,
        write_through=True,
    )


@contextmanager
def safe_streams() -> Iterator[None]:
    """Within the block, nothing that is printed can command the terminal or fail to encode."""
    with redirect_stdout(_wrap(sys.stdout)), redirect_stderr(_wrap(sys.stderr)):
        yield


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + record.getMessage().replace("\r", " "), err=True)


def show_notes() -> None:
    """Send the package's log to standard error, which keeps standard output for results."""
    log = logging.getLogger("treelstm_np")
    log.handlers = [_Notes()]
    log.setLevel(logging.INFO)


def _silence(_: click.Context, __: click.Parameter, quiet: bool) -> None:
    if quiet:
        logging.getLogger("treelstm_np").setLevel(logging.WARNING)
        if isinstance(sys.stderr, _SafeStream):
            sys.stderr.quiet = True  # progress bars are drawn only on a terminal


quiet_option = click.Option(
    ["-q", "--quiet"],
    is_flag=True,
    expose_value=False,
    callback=_silence,
    help="Show no notes or progress bars. Results, warnings and errors remain.",
)
