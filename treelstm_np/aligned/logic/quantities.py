"""Numbers, measures, dates and times, read by value."""

import math
import re
from typing import NamedTuple

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, UP
from treelstm_np.aligned.logic.syntax import Syntax

Interval = tuple[float, float]
Value = dict[str, Interval]  # what is known of each dimension, such as `number` or `month`

_MONTH_NAMES = """january february march april may june july august september october november
    december"""
_MONTHS = {
    spelling: n
    for n, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:3] + ".")
}
_MEASURES = {
    "seconds": "second:1 minute:60 hour:3600 day:86400 week:604800 fortnight:1209600",
    "months": "month:1 year:12 decade:120 century:1200",
    "metres": "millimetre:.001 mm:.001 centimetre:.01 cm:.01 metre:1 meter:1 kilometre:1000 "
    "kilometer:1000 km:1000 mile:1609.344 foot:.3048 inch:.0254",
    "grams": "gram:1 kilogram:1000 kilo:1000 kg:1000 tonne:1000000",
    "litres": "millilitre:.001 ml:.001 litre:1 liter:1",
    "dollars": "$:1 dollar:1 cent:.01",
    "euros": "€:1 euro:1",
    "pounds": "£:1 pound:1",
    "percent": "%:1 percent:1",
}
_UNITS = {
    unit.split(":")[0]: (dimension, float(unit.split(":")[1]))
    for dimension, units in _MEASURES.items()
    for unit in units.split()
}
_DAYS_IN_MONTH = (28, 31)
_BOUNDS = {
    "above": "more than,over,above,greater than,longer than,older than,later than,after,"
    "exceed,exceeds,exceeded,exceeding",
    "from": "at least,no less than,no fewer than,not less than,not fewer than,no earlier than",
    "below": "less than,fewer than,under,below,shorter than,younger than,earlier than,before",
    "up to": "at most,no more than,not more than,up to,within,no later than,not exceeding",
    "about": "about,around,approximately,roughly,nearly,almost,some",
    "exactly": "exactly,precisely,just,only",
}
_BOUND_OF = {tuple(p.split()): bound for bound, all_ in _BOUNDS.items() for p in all_.split(",")}
_MONOTONICITY = {"below": DOWN, "up to": DOWN, "exactly": NEITHER}
_BOUND_AFTER = dict.fromkeys(("more", "older", "over", "above", "longer", "later"), "from")
_BOUND_AFTER |= dict.fromkeys(("less", "fewer", "younger", "under", "below", "earlier"), "up to")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_ROUGHLY = 0.1  # "about 100" covers 90 to 110
LABELLED = english.word_set("article articles section paragraph paragraphs item clause chapter")


class Quantity(NamedTuple):
    """A phrase such as "more than 5 million dollars"."""

    nodes: range
    value: Value  # empty for the number of a paragraph, which says nothing
    monotonicity: int = UP  # "at most five" makes its noun and its verb downward


def quantities(syntax: Syntax) -> dict[int, Quantity]:
    """Each quantity in a text, under the highest of its nodes."""
    found, end = {}, 0
    for j, word in enumerate(syntax.words):
        if j < end or not (word in _STARTS or english.number_in(word)):
            continue
        quantity = _label(syntax, j) or _date(syntax, j) or _time(syntax, j) or _amount(syntax, j)
        if quantity:
            nodes, _, _ = quantity = _bounded(syntax, quantity, end)
            tops = [k for k in nodes if syntax.heads[k] not in nodes]
            found[max(tops, key=lambda k: (k >= j, len(syntax.children[k])))] = quantity
            end = nodes.stop
    return found


_STARTS = {*_MONTHS, "noon", "midnight", "half", "twice", *_ORDINALS}


def _exact(**numbers: float) -> Value:
    return {dimension: (number, number) for dimension, number in numbers.items()}


def _label(syntax: Syntax, j: int) -> Quantity | None:
    """The 12 of "Article 12" is a name, and the 2 of "(2) A tenant" is not even that."""
    if syntax.words[j] in _ORDINALS and syntax.arcs[j] == "amod":
        return Quantity(range(j, j + 1), _exact(label=_ORDINALS.index(syntax.words[j]) + 1))
    bracketed = syntax.word(j - 1) == "(" and syntax.word(j + 1) == ")"
    digits = re.match(r"\d+", syntax.words[j])
    if digits and syntax.word(j - 1 - bracketed) in LABELLED:
        return Quantity(range(j, j + 1), _exact(label=int(digits[0][:15])))
    return Quantity(range(j, j + 1), {}) if bracketed and len(syntax.words[j]) < 3 else None


def _date(syntax: Syntax, j: int) -> Quantity | None:
    """12/03/2020, 2020-03-12, "12 March 2020", "March 12, 2020" or "March"."""
    for length in (1, 5):  # a parser may split at the hyphens
        written = "".join(syntax.words[j : j + length])
        if parts := re.fullmatch(r"(\d{1,4})([/.-])(\d\d?)\2(\d{1,4})", written):
            a, b, c = int(parts[1]), int(parts[3]), int(parts[4])
            if a > 31:
                return Quantity(range(j, j + length), _exact(number=a, month=b, day=c))
            # 12/03 is in March or in December, as the writer's country has it.
            known = _exact(month=min(a, b), day=max(a, b)) if max(a, b) > 12 or a == b else {}
            return Quantity(
                range(j, j + length), _exact(number=c) | (known or _exact(written=100 * a + b))
            )
    fields: dict[str, float] = {}
    end = k = j
    while k < min(j + 6, len(syntax.words)):
        word, digits = syntax.words[k], english.number_in(syntax.words[k])
        if word.lower() in _MONTHS and "month" not in fields and _is_month(syntax, k):
            fields["month"], end = _MONTHS[word.lower()], k + 1
        elif digits.isdecimal() and len(digits) == 4 and "month" in fields:
            fields["number"], end = int(digits), k + 1
            break
        elif word[:1].isdigit() and digits.isdecimal() and len(digits) < 3 and "day" not in fields:
            fields["day"], end = int(digits), k + 1
        elif word not in (",", "of"):
            break
        k += 1
    return Quantity(range(j, end), _exact(**fields)) if "month" in fields else None


def _is_month(syntax: Syntax, j: int) -> bool:
    """`may` and `march` are verbs too, and `May` and `Jan` are names."""
    beside_number = any(syntax.word(k)[:1].isdigit() for k in (j - 1, j + 1))
    if syntax.words[j] == "may":
        return False
    if len(syntax.words[j].rstrip(".")) == 3 or syntax.words[j] == "march":
        return beside_number or syntax.word(j - 1) in ("in", "of", "since", "until", "last")
    return True


def _time(syntax: Syntax, j: int) -> Quantity | None:
    """10:30, "9 pm" or "noon", in minutes after midnight."""
    word, suffix = syntax.words[j], syntax.word(j + 1).replace(".", "")
    if word in ("noon", "midnight"):
        return Quantity(range(j, j + 1), _exact(time=720 if word == "noon" else 1440))
    parts = re.fullmatch(r"(\d\d?)(?::(\d\d))?", word if ":" in word else english.number_in(word))
    named = suffix in ("am", "pm", "o'clock")
    if not parts or not (parts[2] or named):
        return None
    hour, minute = int(parts[1]), int(parts[2] or 0)
    if suffix in ("am", "pm"):
        hour = hour % 12 + 12 * (suffix == "pm")
    return Quantity(range(j, j + 1 + named), _exact(time=60 * hour + minute))


def _amount(syntax: Syntax, j: int) -> Quantity | None:
    """ "Twenty five", "2.5 million", "$ 40" or "three weeks"."""
    total, group, end = 0.0, 0.0, j
    for k in range(j, min(j + 12, len(syntax.words))):
        word = syntax.words[k]
        spelt = {"half": "0.5", "twice": "2"}.get(word) or english.number_in(word)
        if k > j and word in ("-", "and", "a") and end == k:
            continue
        if not re.fullmatch(r"\d{1,30}(\.\d+)?", spelt):
            break
        number, scale = float(spelt), english.SCALES.get(word, 0)
        if k > j and word in ("m", "bn"):
            break
        if scale >= 1000:
            total, group = total + (group or 1) * scale, 0
        elif scale:
            group = (group or 1) * scale
        elif k == j or (word.isalpha() and number < 100 and _continues(syntax, k, group or total)):
            group += number
        else:
            break
        end = k + 1
    if end == j or (syntax.words[j] == "one" and syntax.arcs[j] != "nummod" and end == j + 1):
        return None  # `one` is a pronoun in "the red one"
    number = total + group
    if syntax.word(end) in ("m", "bn") and syntax.word(j - 1) in _UNITS:
        number, end = number * (1e6 if syntax.words[end] == "m" else 1e9), end + 1
    ordinal = re.fullmatch(r"\d+(st|nd|rd|th)", syntax.words[j])
    value = _exact(label=number) if ordinal else _exact(number=number)
    start = j - (syntax.word(j - 1) in ("$", "£", "€"))
    after = end + (syntax.word(end) in ("-", "an", "a"))
    unit = syntax.word(start) if start < j else "".join(syntax.lemmas[after : after + 1])
    if unit in _UNITS and not ordinal:
        dimension, factor = _UNITS[unit]
        value |= _exact(**{dimension: number * factor})
        end = end if start < j else after + 1
    return Quantity(range(start, end), value)


def _continues(syntax: Syntax, k: int, so_far: float) -> bool:
    """ "Twenty five" and "a hundred and five" are one number. "Twenty and five" is two."""
    return so_far % 100 == 0 or (so_far % 10 == 0 and so_far > 10 and syntax.word(k - 1) != "and")


def _bounded(syntax: Syntax, quantity: Quantity, first: int) -> Quantity:
    """Take in a bound such as "or more" after the quantity, or "at least" after node `first`."""
    nodes, value, _ = quantity
    start = nodes.start - (syntax.word(nodes.start - 1) == "a")  # "over a million"
    phrases = (tuple(syntax.words[k:start]) for k in range(max(start - 3, first), start))
    phrase = next((p for p in phrases if p in _BOUND_OF), ())
    bound, stop = _BOUND_OF.get(phrase), nodes.stop
    after = stop + 2 * (syntax.word(stop + 1) == "age") + (syntax.word(stop) == "old")
    if not bound and syntax.word(after) == "or" and syntax.word(after + 1) in _BOUND_AFTER:
        bound, start, stop = _BOUND_AFTER[syntax.word(after + 1)], nodes.start, after + 2
    if not bound or "label" in value or ("month" in value and len(value) > 1):
        return quantity
    if phrase in (("before",), ("after",)) and len(value) > 1:  # "after two years" is no bound
        return quantity
    value = {dimension: _interval(bound, low) for dimension, (low, _) in value.items()}
    counts = syntax.arcs[nodes[-1]] == "nummod"
    monotonicity = _MONOTONICITY.get(bound, UP) if counts else UP
    return Quantity(range(start - len(phrase), stop), value, monotonicity)


def _interval(bound: str, number: float) -> Interval:
    return {
        "above": (number * (1 + 1e-6) + 1e-6, math.inf),
        "from": (number, math.inf),
        "below": (-math.inf, number * (1 - 1e-6) - 1e-6),
        "up to": (-math.inf, number),
        "about": (number * (1 - _ROUGHLY), number * (1 + _ROUGHLY)),
        "exactly": (number, number),
    }[bound]


def compare(old: Value, new: Value) -> str:
    """Is the new value `equal` to the old, `wider`, `narrower`, `opposite` or `unrelated`?"""
    measures = [side.keys() & _MEASURES.keys() for side in (old, new)]
    if all(measures):
        if measures[0] | measures[1] == {"seconds", "months"}:
            old, new = _in_seconds(old), _in_seconds(new)
        # Two hours are 120 minutes: only the converted numbers count.
        old, new = ({d: v for d, v in side.items() if d != "number"} for side in (old, new))
    shared = old.keys() & new.keys()
    if not shared:
        return "unrelated"
    if any(not _at_most(max(old[d][0], new[d][0]), min(old[d][1], new[d][1])) for d in shared):
        return "opposite"
    wider, narrower = _contains(new, old), _contains(old, new)
    return ("equal" if narrower else "wider") if wider else "narrower" if narrower else "unrelated"


def _in_seconds(value: Value) -> Value:
    if "months" not in value:
        return value
    day = _UNITS["day"][1]
    low, high = (n * days * day for n, days in zip(value["months"], _DAYS_IN_MONTH, strict=True))
    return {"seconds": (low, high)}


def _contains(outer: Value, inner: Value) -> bool:
    return all(
        d in inner and _at_most(low, inner[d][0]) and _at_most(inner[d][1], high)
        for d, (low, high) in outer.items()
    )


def _at_most(a: float, b: float) -> bool:
    return a <= b or math.isclose(a, b, rel_tol=1e-9)  # converted units carry rounding errors
