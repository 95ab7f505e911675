"""The reports of `treelstm relatedness`, as text for a terminal."""

from collections.abc import Iterator
from typing import Any

from treelstm_np.cli._report import printable
from treelstm_np.tables import text_table

SYSTEMS = {
    "distributional": "first score alone",
    "structural": "Tree-LSTM alone",
    "cascade": "cascade, revised",
    "joint": "joint training",
}


def _figure(value: float | None, digits: int) -> str:
    return "undefined" if value is None else f"{value:.{digits}f}"


def agreement(report: dict[str, Any]) -> Iterator[str]:
    """Kappas, and then the pairs on which raters disagree."""
    weights = ("kappa", "linear", "quadratic")
    for key, title in (("between_raters", "Between raters"), ("against_gold", "Against gold")):
        rows = [
            [printable(f"{c['a']} / {c['b']}"), c["pairs"], *(_figure(c[w], 3) for w in weights)]
            for c in report[key]
        ]
        if rows:
            yield from text_table([[title, "pairs", *weights], *rows])
            yield ""
    for name in report["model_labelled"]:
        yield f"The scores in {printable(name)} are model-labelled."
    if ids := report["not_compared"]:
        yield f"Pairs with fewer than two scores ({len(ids):,}): {printable(', '.join(ids))}"
    disagreements = report["disagreements"]
    compared = report["pairs"] - len(ids)
    yield f"Pairs with scores more than one point apart: {len(disagreements):,} of {compared:,}"
    for pair in disagreements:
        scores = ", ".join(f"{score:g} in {name}" for name, score in pair["scores"].items())
        yield ""
        yield printable(f"Pair {pair['id']}: {scores}")
        yield from (f"  {printable(pair[side])}" for side in ("text", "hypothesis") if pair[side])


def analysis(report: dict[str, Any]) -> Iterator[str]:
    """One corpus."""
    labels, purity = list(report["labels"]), report["purity"]
    marked = ", with model-labelled scores" if report["model_labelled"] else ""
    yield f"{printable(report['name'])}: {report['pairs']:,} pairs{marked}"
    yield ""
    rows = [[k, report["labels"][k], f"{report['medians'][k]:.4g}"] for k in labels]
    yield from text_table([["label", "pairs", "median score"], *rows])
    yield ""
    yield from text_table([["width", *purity], ["purity", *(f"{p:.4f}" for p in purity.values())]])
    yield (
        f"Suggested width: {report['suggested_width']}, the widest with the highest purity. "
        f"One bin for all has {report['majority']:.4f}."
    )
    bins = report["bins"][report["width"]]
    for key, title in (
        ("label_given_bin", "P(label | bin)"),
        ("bin_given_label", "P(bin | label)"),
    ):
        rows = [
            [
                f"[{b['from']:.2f}, {b['to']:.2f}" + ("]" if b is bins[-1] else ")"),
                sum(b["counts"].values()),
                *(f"{b[key][label]:.3f}" if b[key] else "-" for label in labels),
            ]
            for b in bins
        ]
        yield ""
        yield from text_table([[title, "pairs", *labels], *rows])


def _band(low: float, high: float) -> str:
    """The band in words. A threshold outside 1 to 5 applies to no pair, and is left out."""
    ends = [f"above {low:.3f}"] * (low >= 1) + [f"below {high:.3f}"] * (high <= 5)
    return " and ".join(ends) or "anywhere"


def cascade(report: dict[str, Any]) -> Iterator[str]:
    """Each module alone and together, the gold class 2 to 3, and what skipping costs."""
    yield (
        f"{report['sent']:.1%} of the {report['pairs']:,} pairs went to the Tree-LSTM: "
        f"those with a first score {_band(*report['band'])}."
    )
    yield "Revision: " + ", ".join(f"{k} {a:+.2f}" for k, a in report["amounts"].items())
    seconds, saved = report["seconds"], report["time_saved"]
    yield (
        f"Time, after parsing: {seconds['cascade']:.2f} s, against {seconds['structural']:.2f} s "
        f"for the Tree-LSTM alone ({abs(saved):.0%} {'less' if saved >= 0 else 'more'})."
    )
    yield ""
    rows = [
        [
            SYSTEMS[name],
            f"{figures['accuracy']:.1%}",
            *(_figure(figures[key], 4) for key in ("pearson", "spearman", "mse")),
            figures["over_one_point"],
        ]
        for name, figures in report["systems"].items()
    ]
    yield from text_table([["", "accuracy", "Pearson", "Spearman", "MSE", "errors over 1"], *rows])
    yield ""
    chosen = report["gold_class"]
    rows = [
        [f"{name} revision", *chosen[name]["counts"], chosen[name]["within"]]
        for name in ("before", "after")
    ]
    starts = (f"{edge:g}-" for edge in chosen["edges"][:-1])
    yield from text_table(
        [[f"Gold 2 to 3 ({chosen['pairs']:,} pairs)", *starts, "in place"], *rows]
    )
    yield ""
    rows = [
        [
            f"{p['tolerance']:g}",
            _band(p["low"], p["high"]),
            f"{p['sent']:.1%}",
            f"{p['accuracy']:.1%}",
        ]
        for p in report["curve"]
    ]
    yield from text_table([["cascade_tolerance", "band", "sent", "accuracy"], *rows])
