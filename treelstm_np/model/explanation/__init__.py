"""Look inside a model as it answers one example.

`words.py` explains entailment between two texts, and `nodes.py` every other task.
"""

from typing import Any

from treelstm_np.errors import InputError, option
from treelstm_np.model.explanation import nodes


def explain(model: Any, example: Any, label: str | None = None) -> Any:
    """The `Explanation` or `TreeExplanation` of a parsed example."""
    (answer,) = model.answer([example])
    if model.task.name == "entailment":
        from treelstm_np.model.explanation import words  # this loads the aligner and the logic

        return words.explain(model, example, answer, _describe(model), label)
    if label is not None:
        raise InputError(
            f"{option('label')} is for models of textual entailment. This model's explanation has "
            "every label's probability at every node"
        )
    return nodes.explain(model, example, answer, _describe(model))


def _describe(model: Any) -> str:
    settings, members = model.settings, len(model.networks)
    cell = {"child_sum": "Child-Sum Tree-LSTM", "nary": "binary Tree-LSTM"}.get(settings.cell)
    shape = settings.trees if settings.structure == "tree" else settings.structure
    shapes = {"chain": "chains of words", "bag": "a bag of words", "given": "the given trees"}
    description = (
        f"Preset {settings.preset}: a {cell or 'custom cell'} of "
        f"{' + '.join(map(str, settings.hidden))} units over {shapes.get(shape, f'{shape} trees')}"
        f"{'' if settings.recurrence else ', with the children hidden'}."
    )
    return description + f" All figures are for its ensemble of {members} networks." * (members > 1)
