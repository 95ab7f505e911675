"""The `treelstm` program, which `python -m treelstm_np` runs too."""

import atexit
import gc


def run() -> None:
    """Run a command in a process of its own."""
    # Imports, trees and WordNet entries are many long-lived objects. Scanning them less often,
    # and not at all on exit, saves a tenth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from treelstm_np.cli import main

    main()


if __name__ == "__main__":
    run()
