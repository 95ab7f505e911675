"""What the Python side can tell the page. `page/main.js` shows each kind of event."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any


class Page:
    """Sends events to the page, as JSON."""

    def __init__(self, post: Callable[[str], None]) -> None:
        self.post = post

    def send(self, **event: Any) -> None:
        sys.stdout.flush()  # so that what the learner's code printed comes first
        self.post(json.dumps(event))

    def start_curve(self, names: Sequence[str], steps: int, commonest: float) -> None:
        """Draw the axes for each named model's accuracy, and the commonest label's as a line."""
        self.send(curve={"names": names, "steps": steps, "commonest": commonest})

    def add_point(self, name: str, step: int, accuracy: float) -> None:
        """Extend one model's curve. The accuracy is in percent."""
        self.send(point={"name": name, "step": step, "accuracy": accuracy})

    def show_scores(self, sizes: Sequence[str], scores: Mapping[str, Sequence[float]]) -> None:
        """Show each model's accuracy in percent, for each size of formula."""
        self.send(scores={"sizes": sizes, "rows": scores})
