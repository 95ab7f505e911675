"""Numbers, measures, dates and times, read by value.

The arithmetic is exact. What cannot be read whole, such as `5A` or the score 2-0, is kept as text,
and equals only the same text.
"""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.lexicon import DOWN, NEITHER, UP
from treelstm_np.aligned.logic.syntax import Syntax

Number = Fraction | float  # only an infinite end of an interval is inexact
Interval = tuple[Number, Number]
Value = dict[str, Interval]  # what is known of each dimension, such as `number` or `month`

_MONTH_NAMES = """january february march april may june july august september october november
    december"""
_MONTHS = {
    spelling: n
    for n, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:3] + ".", name[:4] + ".")
}
_MEASURES = {
    "seconds": "second:1 minute:60 hour:3600 day:86400 week:604800 fortnight:1209600",
    "months": "month:1 year:12 decade:120 century:1200",
    "metres": "millimetre:.001 millimeter:.001 mm:.001 centimetre:.01 centimeter:.01 cm:.01 m:1 "
    "metre:1 meter:1 kilometre:1000 kilometer:1000 km:1000 mile:1609.344 yard:.9144 foot:.3048 "
    "ft:.3048 inch:.0254",
    "grams": "milligram:.001 mg:.001 g:1 gram:1 kilogram:1000 kilo:1000 kg:1000 tonne:1000000",
    "litres": "millilitre:.001 milliliter:.001 ml:.001 litre:1 liter:1",
    "dollars": "$:1 us$:1 dollar:1 cent:.01",
    "euros": "€:1 euro:1",
    "pounds": "£:1 pound:1 pence:.01 penny:.01",
    "yen": "¥:1 yen:1",
    "percent": "%:1 percent:1",
}
_UNITS = {
    unit.split(":")[0]: (dimension, Fraction(unit.split(":")[1]))
    for dimension, units in _MEASURES.items()
    for unit in units.split()
}
_CURRENCIES = ("$", "us$", "£", "€", "¥")
# "An hour" is one hour, whereas "a foot" and "a second" need be no measures.
_COUNTED_BY_A = english.word_set(
    """minute hour day week fortnight month year decade century metre meter kilometre kilometer mile
    gram kilogram kilo tonne litre liter"""
)
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_NUMERAL = re.compile(rf"(-?(?:\d{{1,30}}|(?=\.))(?:\.\d{{1,30}})?)({'|'.join(_SUFFIXES)})?")
_DAYS_IN_MONTH = (28, 31)
_BOUNDS = {
    "above": "more than,over,above,greater than,longer than,older than,later than,after,"
    ">,exceed,exceeds,exceeded,exceeding",
    "from": "> =,>=,at least,a minimum of,no less than,no fewer than,not less than,not fewer than,"
    "no earlier than",
    "below": "<,less than,fewer than,under,below,shorter than,younger than,earlier than,before",
    "up to": "< =,<=,at most,no more than,not more than,up to,within,no later than,not exceeding,"
    "a maximum of",
    "about": "about,around,approximately,roughly,some,~",
    "nearly": "nearly,almost,just under",
    "exactly": "exactly,precisely,just,only",
}
_BOUND_OF = {tuple(p.split()): bound for bound, all_ in _BOUNDS.items() for p in all_.split(",")}
_MONOTONICITY = {"below": DOWN, "up to": DOWN, "exactly": NEITHER}
_BOUND_AFTER = dict.fromkeys(("more", "older", "over", "above", "longer", "later"), "from")
_BOUND_AFTER |= dict.fromkeys(("less", "fewer", "younger", "under", "below", "earlier"), "up to")
_ORDINAL_WORDS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth
    twentieth"""
_ORDINALS = {word: n for n, word in enumerate(_ORDINAL_WORDS.split(), 1)}
_DENOMINATORS = {"half": 2, "quarter": 4} | {w: n for w, n in _ORDINALS.items() if n > 2}
_STARTS = {*_MONTHS, *_ORDINALS, *_COUNTED_BY_A, "noon", "midnight", "half", "quarter", "twice"}
_ROUGHLY = Fraction(1, 10)  # "about 100" covers 90 to 110
_GAP = Fraction(1, 10**40)  # between a strict bound and the nearest number that meets it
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
        if j < end or not (word.lower() in _STARTS or english.number_in(word)):
            continue
        if quantity := next(filter(None, (read(syntax, j) for read in _READERS)), None):
            nodes, _, _ = quantity = _bounded(syntax, quantity, end)
            tops = [k for k in nodes if syntax.heads[k] not in nodes]
            found[max(tops, key=lambda k: (k >= j, len(syntax.children[k])))] = quantity
            end = nodes.stop
    return found


def _exact(**numbers: Number) -> Value:
    return {dimension: (number, number) for dimension, number in numbers.items()}


def _joined(syntax: Syntax, j: int) -> range:
    """Node j, and the numbers that signs join to it, as in "2 - 0"."""
    stop = j + 1
    while syntax.word(stop) in ("-", "/", ":") and syntax.word(stop + 1)[:1].isdigit():
        stop += 2
    return range(j, stop)


def _as_text(syntax: Syntax, j: int) -> Quantity | None:
    """Digits that are no number. Their bytes stand in for a value."""
    if not syntax.words[j].lstrip("-.")[:1].isdigit():
        return None
    nodes = _joined(syntax, j)
    written = "".join(syntax.words[j : nodes.stop]).encode(errors="replace")
    return Quantity(nodes, _exact(text=int.from_bytes(written)))


def _label(syntax: Syntax, j: int) -> Quantity | None:
    """The 12 of "Article 12" is a name, and the 2 of "(2) A tenant" is not even that."""
    word = syntax.words[j]
    bracketed = syntax.word(j - 1) == "(" and syntax.word(j + 1) == ")"
    if syntax.word(j - 1 - bracketed) in LABELLED:
        plain = word.isdecimal() and len(word) < 16 and len(_joined(syntax, j)) == 1
        return Quantity(range(j, j + 1), _exact(label=int(word))) if plain else _as_text(syntax, j)
    return Quantity(range(j, j + 1), {}) if bracketed and len(word) < 3 else None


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
    if decade := re.fullmatch(r"(\d{3}0)s", syntax.words[j]):
        years = 100 if decade[1].endswith("00") else 10
        return Quantity(range(j, j + 1), {"number": (int(decade[1]), int(decade[1]) + years - 1)})
    fields: dict[str, int] = {}
    end = j
    for k in range(j, min(j + 6, len(syntax.words))):
        word = syntax.words[k].lower()
        digits = english.number_in(word) if word[:1].isdigit() else str(_ORDINALS.get(word, ""))
        if word in _MONTHS and "month" not in fields and _is_month(syntax, k):
            fields["month"], end = _MONTHS[word], k + 1
        elif digits.isdecimal() and len(digits) == 4 and "month" in fields:
            fields["number"], end = int(digits), k + 1
            break
        elif digits.isdecimal() and len(digits) < 3 and "day" not in fields:
            fields["day"], end = int(digits), k + 1
        elif word not in (",", "of", "the") or k == j:
            break
    return Quantity(range(j, end), _exact(**fields)) if "month" in fields else None


def _is_month(syntax: Syntax, j: int) -> bool:
    """`may` and `march` are verbs too, and `May` and `Jan` are names."""
    if len(syntax.words[j].rstrip(".")) > 3 and syntax.words[j] != "march":
        return True
    beside_number = any(syntax.word(k)[:1].isdigit() for k in (j - 1, j + 1))
    dating = syntax.word(j - 1) in ("in", "of", "since", "until", "last", "next", "early", "late")
    return dating or (beside_number and syntax.arcs[j] != "aux")


def _time(syntax: Syntax, j: int) -> Quantity | None:
    """10:30, "9 pm" or "noon", in minutes after midnight."""
    word, suffix = syntax.words[j], syntax.word(j + 1).replace(".", "")
    if word in ("noon", "midnight"):
        return Quantity(range(j, j + 1), _exact(time=720 if word == "noon" else 1440))
    parts = re.fullmatch(r"(\d\d?)(?:[:.](\d\d))?([ap]m)?", english.number_in(word))
    named = suffix in ("am", "pm", "o'clock")
    if not parts or not (":" in word or parts[3] or named):
        return None
    suffix = parts[3] or suffix
    hour, minute = int(parts[1]), int(parts[2] or 0)
    if suffix in ("am", "pm"):
        hour = hour % 12 + 12 * (suffix == "pm")
    return Quantity(range(j, j + 1 + named), _exact(time=60 * hour + minute))


def _amount(syntax: Syntax, j: int) -> Quantity | None:
    """ "Twenty five", "minus 4", "$ 2.5 m", "three weeks", "an hour" or "twenty first"."""
    word, start = syntax.words[j], j - (syntax.word(j - 1) in _CURRENCIES)
    if word in _COUNTED_BY_A:
        rate = syntax.word(j - 2) in ("once", "twice", "times") or syntax.word(j + 1) == "-"
        if syntax.word(j - 1) not in ("a", "an") or rate:
            return None
        number, end = Fraction(1), j
    else:
        number, end = _number(syntax, j, money=start < j)
        pronoun = word == "one" and syntax.arcs[j] != "nummod" and end == j + 1  # "the red one"
        if end == j or pronoun or (word[:1].isdigit() and len(_joined(syntax, end - 1)) > 1):
            return None
    last = syntax.word(end - 1) if end > j else ""
    if (last in _ORDINALS and number >= 1) or re.fullmatch(r"\d+(st|nd|rd|th)", last):
        period = last == "second" and syntax.tags[j] == "NOUN"
        return None if period else Quantity(range(j, end), _exact(label=number))
    after = end + (syntax.word(end) == "-" or (number < 1 and syntax.word(end) in ("an", "a")))
    unit = (
        syntax.word(start) if start < j else "".join(syntax.lemmas[after : after + 1]).rstrip(".")
    )
    if (unit, syntax.word(after + 1)) == ("per", "cent"):
        unit, after = "percent", after + 1
    if unit in _UNITS and start == j:
        end = after + 1
        if syntax.words[end : end + 3] == ["and", "a", "half"]:
            number, end = number + Fraction(1, 2), end + 3
    if syntax.word(start - 1) in ("minus", "negative"):
        number, start = -number, start - 1
    value = _exact(number=number)
    if unit in _UNITS:
        dimension, factor = _UNITS[unit]
        value |= _exact(**{dimension: number * factor})
    elif whole := _whole(syntax, number, end):
        value, end = value | _exact(percent=100 * number / whole[0]), whole[1]
    return Quantity(range(start, end), value)


def _whole(syntax: Syntax, part: Fraction, j: int) -> tuple[Fraction, int] | None:
    """The whole in "three of the five", "one in four" or "a third of", and the node after it."""
    for link in (["of", "the"], ["out", "of"], ["in"]):
        if syntax.words[j : j + len(link)] == link:
            whole, end = _number(syntax, j + len(link), money=False)
            if 0 < part <= whole <= 1000:  # more is a year, as in "won three in 1990"
                return whole, end
    return (Fraction(1), j) if 0 < part < 1 and syntax.word(j) == "of" else None


def _number(syntax: Syntax, j: int, *, money: bool) -> tuple[Fraction, int]:
    """The longest number that starts at node j, and the node after it."""
    total, group, scale = Fraction(0), Fraction(0), 1  # "two million and five" has 2,000,000 and 5
    end = k = j
    while k < j + 20 and (word := syntax.word(k).rstrip(".")):  # a parser keeps "m." whole
        spelt = str(_ORDINALS.get(word, "")) or english.number_in({"twice": "2"}.get(word, word))
        numeral = _NUMERAL.fullmatch(spelt) if spelt else None
        # "5 m people" are millions, and "5 m long" is metres.
        counts = money or syntax.tags[k + 1 : k + 2] == ("NOUN",) or word in ("k", "bn", "mn")
        if k > j and word in ("-", "and", "a", "of") and k < end + 2:
            k += 1
            continue
        if (part := _fraction(syntax, k)) and (k == j or syntax.word(end) == "and" or "/" in word):
            group, k = group + part[0] * (1 if group else scale), part[1]
        elif (
            word in english.SCALES and (k == end or 0 < group < 1 or syntax.word(end) == "-")
        ) or (k == end > j and word in _SUFFIXES and counts):
            scale = english.SCALES.get(word) or _SUFFIXES[word]
            group = (group or Fraction(1)) * scale
            total, group = (total + group, Fraction(0)) if scale >= 1000 else (total, group)
        elif not numeral:
            break
        elif k == j:
            if numeral[2] in ("m", "b") and not counts:
                break
            group = Fraction(numeral[1]) * _SUFFIXES.get(numeral[2], 1)
        elif k == end and re.fullmatch(r"\d{1,3} \d{3}", f"{syntax.word(k - 1)} {word}"):
            group = group * 1000 + int(word)
        elif word.isalpha() and syntax.word(j).isalpha() and _continues(syntax, k, group or total):
            group += int(spelt)
        else:
            break
        end = k = k + 1
        if word in _ORDINALS:
            break
    return total + group, end


def _fraction(syntax: Syntax, j: int) -> tuple[Fraction, int] | None:
    """ "3/4", "half", "two thirds" or "a third of", and its last node."""
    word, last = syntax.words[j], j + 1 + (syntax.word(j + 1) == "-")
    if written := re.fullmatch(r"(\d\d?)/([1-9]\d?)", word):
        return Fraction(int(written[1]), int(written[2])), j
    parted = syntax.word(j - 1) == "a" and (syntax.word(j + 1) == "of" or word == "quarter")
    if word == "half" or (word in _DENOMINATORS and parted):
        return Fraction(1, _DENOMINATORS[word]), j
    above, below = english.NUMBER_WORDS[1:10], _DENOMINATORS.get(syntax.word(last).rstrip("s"))
    if word in above and below and (word == "one" or syntax.word(last).endswith("s")):
        return Fraction(above.index(word) + 1, below), last
    return None


def _continues(syntax: Syntax, k: int, so_far: Fraction) -> bool:
    """ "Twenty five" and "a hundred and five" are one number. "Twenty and five" is two."""
    if syntax.word(k - 1) in ("a", "of") or syntax.words[k] in (*english.SCALES, "second"):
        return syntax.words[k - 1 : k + 1] == ["-", "second"]
    return so_far % 100 == 0 or (so_far % 10 == 0 and so_far > 10 and syntax.word(k - 1) != "and")


_READERS = (_label, _date, _time, _amount, _as_text)


def _bounded(syntax: Syntax, quantity: Quantity, first: int) -> Quantity:
    """Take in a bound such as "or more" after the quantity, or "at least" after node `first`."""
    nodes, value, _ = quantity
    start = nodes.start - (syntax.word(nodes.start - 1) in ("a", "an"))  # "over a million"
    phrases = (tuple(syntax.words[k:start]) for k in range(max(start - 3, first), start))
    phrase = next((p for p in phrases if p in _BOUND_OF), ())
    bound, stop = _BOUND_OF.get(phrase), nodes.stop
    after = stop + 2 * (syntax.word(stop + 1) == "age") + (syntax.word(stop) == "old")
    if not bound and syntax.word(after) == "or" and syntax.word(after + 1) in _BOUND_AFTER:
        bound, start, stop = _BOUND_AFTER[syntax.word(after + 1)], nodes.start, after + 2
    if not bound or "label" in value or "text" in value or ("month" in value and len(value) > 1):
        return quantity
    if phrase in (("before",), ("after",)) and len(value) > 1:  # "after two years" is no bound
        return quantity
    value = {dimension: _interval(bound, *ends) for dimension, ends in value.items()}
    counts = syntax.arcs[nodes[-1]] == "nummod"
    monotonicity = _MONOTONICITY.get(bound, UP) if counts else UP
    return Quantity(range(start - len(phrase), stop), value, monotonicity)


def _interval(bound: str, low: Number, high: Number) -> Interval:
    slack = max(low, -low) * _ROUGHLY
    return {
        "above": (high + _GAP, math.inf),
        "from": (low, math.inf),
        "below": (-math.inf, low - _GAP),
        "up to": (-math.inf, high),
        "about": (low - slack, high + slack),
        "nearly": (low - slack, low - _GAP),
        "exactly": (low, high),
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
    if any(max(old[d][0], new[d][0]) > min(old[d][1], new[d][1]) for d in shared):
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
        d in inner and low <= inner[d][0] and inner[d][1] <= high
        for d, (low, high) in outer.items()
    )
