"""Find the logical words, and tie each to the node that it acts on."""

from dataclasses import dataclass, field

from treelstm_np.aligned.logic import lexicon
from treelstm_np.aligned.logic.lexicon import NEITHER, QUANTIFIERS, UP, Quantifier, negate_strength
from treelstm_np.aligned.logic.quantities import Quantity
from treelstm_np.aligned.logic.syntax import AUXILIARIES, SUBJECTS, Syntax

_UNIQUE = Quantifier(NEITHER, UP, 1)  # the tallest or first boy need not be the tallest child
_DEGREES = ("more", "less", "fewer", "most", "least")
_NEGATE_QUANTIFIERS = ("not", "hardly", "scarcely")


@dataclass(slots=True)
class Operators:
    """The dictionaries are keyed by the node that is acted on.

    Attributes:
        words: The nodes of the logical words themselves.
        negators: Where each `not` or `never` of a node stands.
        quantifiers: A noun's quantifier.
        frequencies: The strength of a predicate's `always`, `often` or `sometimes`.
        modals: A predicate's modal auxiliary or adverb.
        degrees: `more`, `less`, `as`, `most` or `least`, for an adjective, adverb or noun.
        only: Nodes in the focus of `only`.
    """

    words: set[int] = field(default_factory=set)
    negators: dict[int, list[int]] = field(default_factory=dict)
    quantifiers: dict[int, Quantifier] = field(default_factory=dict)
    frequencies: dict[int, int] = field(default_factory=dict)
    modals: dict[int, str] = field(default_factory=dict)
    degrees: dict[int, str] = field(default_factory=dict)
    only: set[int] = field(default_factory=set)


def find_operators(syntax: Syntax, quantities: dict[int, Quantity]) -> Operators:
    """Go through the words once. Those inside a quantity, as in "no more than 5", are left out."""
    found = Operators()
    counted = {j for quantity in quantities.values() for j in quantity.nodes}
    for j, word in enumerate(syntax.words):
        head, arc = syntax.heads[j], syntax.arcs[j]
        if word in ("first", "last", "only") and arc == "amod" and syntax.word(j - 1) == "the":
            found.quantifiers[head] = _UNIQUE
        if j in counted:
            continue
        if word == "longer" and syntax.word(j - 1) in ("no", "any"):
            found.words.add(j)
        elif _degree(syntax, j, found) or head < 0:
            continue
        elif word in lexicon.NEGATORS or _acts_as_negator(syntax, j):
            _negator(syntax, j, found)
        elif word in ("neither", "nor") and arc in ("cc", "cc:preconj"):
            _neither(syntax, j, found)
        elif word in QUANTIFIERS:
            _quantifier(syntax, j, found)
        elif word == "little" and _is_bare_mass_noun(syntax, head):
            found.quantifiers[head] = QUANTIFIERS["few"]
            found.words.add(j)
        elif word in lexicon.EXCLUSIVES:
            found.only.add(head)
        if word in lexicon.FREQUENCIES and syntax.word(j + 1) not in lexicon.POLARITY_ITEMS:
            found.frequencies[syntax.clause_of(head)] = lexicon.FREQUENCIES[word]
            found.words.add(j)
        if (word in lexicon.MODALS and arc in ("aux", "dep")) or (
            word in lexicon.MODAL_ADVERBS and arc == "advmod"
        ):
            found.modals[head] = word
            found.words.add(j)
    for j, quantity in quantities.items():
        if syntax.arcs[j] == "nummod" and "number" in quantity.value:
            strength = 2 if quantity.value["number"][0] > 2 else 1
            restrictor = scope = quantity.monotonicity
            if quantity.value.get("percent", (0, 0))[0] > 50:
                restrictor, _, strength, _ = QUANTIFIERS["most"]
            found.quantifiers.setdefault(syntax.heads[j], Quantifier(restrictor, scope, strength))
    _generic_subjects(syntax, found)
    return found


def _is_bare_mass_noun(syntax: Syntax, j: int) -> bool:
    """As in "has little hope" and "there is little hope", unlike "a little girl"."""
    bare = syntax.words[j] == syntax.lemmas[j] and not syntax.find(j, "det", "nmod:poss")
    return bare and (syntax.arcs[j] == "obj" or bool(syntax.find(syntax.heads[j], "expl")))


def _acts_as_negator(syntax: Syntax, j: int) -> bool:
    """ "No longer", "instead of", "rather than", and the `almost` of "almost fell"."""
    if syntax.words[j] in ("almost", "nearly"):
        return syntax.heads[j] == j + 1 and syntax.tags[j + 1] == "VERB"
    phrase = syntax.words[j], syntax.word(j + 1)
    return phrase in (("no", "longer"), ("instead", "of"), ("rather", "than"))


def _negator(syntax: Syntax, j: int, found: Operators) -> None:
    """`not` negates its head, or the quantifier after it."""
    found.words.add(j)
    following, head = syntax.word(j + 1), syntax.heads[j]
    if following in ("only", "just") or syntax.word(j - 1) == "or":  # "whether or not"
        return
    if following in ("a", "one") and head > j and syntax.arcs[head] in SUBJECTS:
        found.quantifiers[head] = QUANTIFIERS["no"]  # "not a single guest"
        return
    if syntax.words[j] in _NEGATE_QUANTIFIERS and following in QUANTIFIERS and head > j:
        quantified = syntax.heads[j + 1] if syntax.arcs[j + 1] in ("det", "amod") else j + 1
        if syntax.arcs[quantified] in SUBJECTS:
            return  # `_quantifier` sees to "not every"
    if (
        following in ("as", "so")
        and syntax.word(j + 3) == "as"
        and syntax.tags[j + 2] in ("ADJ", "ADV")
    ):
        found.degrees[j + 2] = "less"  # "not as old as" is "less old than"
        return
    if syntax.word(j - 1) == "," and head < j and not syntax.is_clause(head):  # "tea, not coffee"
        head = next((k for k in syntax.find(head, "appos", "conj") if k > j), head)
    passes = syntax.words[head] in ("longer", "of", "than", *lexicon.FREQUENCIES)
    if passes or syntax.arcs[head] in ("det", *AUXILIARIES):
        head = max(syntax.heads[head], 0)
    if head in found.frequencies:  # "sometimes not" is "not always"
        found.frequencies[head] = negate_strength(found.frequencies[head])
    found.negators.setdefault(head, []).append(j)


def _neither(syntax: Syntax, j: int, found: Operators) -> None:
    """ "Neither a nor b" is "no a or b", and for verbs "not a or b"."""
    found.words.add(j)
    head = syntax.heads[j]
    if syntax.words[j] == "nor" and not syntax.find(head, *SUBJECTS):
        return
    if syntax.is_clause(head):
        found.negators.setdefault(head, []).append(j)
    else:
        found.quantifiers[head] = QUANTIFIERS["no"]


def _quantifier(syntax: Syntax, j: int, found: Operators) -> None:
    word, before, head, arc = syntax.words[j], syntax.word(j - 1), syntax.heads[j], syntax.arcs[j]
    paired = word in ("both", "either") and syntax.find(head, "conj")  # "both tea and coffee"
    if (before, word) == ("at", "all") or arc in ("cc:preconj", "discourse") or paired:
        found.words.add(j)
        return
    if word in ("lot", "couple", "majority") and arc != "det":
        return
    quantifier = QUANTIFIERS["some" if word == "few" and before in ("a", "the") else word]
    modifies = arc in ("det", "amod", "advmod", "nummod", "appos", "dep", "compound")
    noun = head if arc == "det" or (modifies and word not in lexicon.GENERIC_NOUNS) else j
    if noun != j:
        found.words.add(j)
        noun = syntax.heads[noun] if syntax.arcs[noun] == "amod" and word != "much" else noun
        if subjects := arc in ("advmod", "dep") and syntax.find(head, *SUBJECTS):
            noun = subjects[0] if word in ("all", "both", "each") else -1  # "they all left"
    if noun < 0:
        return
    if before in _NEGATE_QUANTIFIERS and syntax.arcs[noun] in SUBJECTS and syntax.heads[j - 1] >= j:
        restrictor, scope, strength, negative = quantifier
        quantifier = Quantifier(-restrictor, -scope, strength, not negative)
    found.quantifiers[noun] = quantifier


def _degree(syntax: Syntax, j: int, found: Operators) -> bool:
    """Note a comparative or superlative. Return whether node j is only a word of degree."""
    word, head = syntax.words[j], syntax.heads[j]
    if word in ("more", "less") and 0 <= head < j and syntax.word(j + 1) == "than":
        found.degrees[head] = word  # "earns more than"
        found.words.add(j)
        return True
    if word in _DEGREES and head > j:
        opens = syntax.arcs[head] == "amod" and j == min(syntax.subtree(syntax.heads[head]))
        if word == "most" and (opens or syntax.tags[head] not in ("ADJ", "ADV")):
            return False  # "most old farmers", unlike "the most famous farmers"
        found.degrees[head] = "less" if word == "fewer" else word
        found.words.add(j)
        return True
    if syntax.word(j - 1) == "as" == syntax.word(j + 1) and syntax.tags[j] == "ADJ":
        found.degrees.setdefault(j, "as")
    elif syntax.tags[j] in ("ADJ", "ADV") and word != syntax.lemmas[j]:
        if word.endswith("er") or word == "worse":
            found.degrees[j] = "more"
        elif word.endswith("st") and word not in _DEGREES:
            found.degrees[j] = "most"
            if syntax.arcs[j] == "amod":
                found.quantifiers[head] = _UNIQUE
    return False


def _generic_subjects(syntax: Syntax, found: Operators) -> None:
    """In a rule, "a tenant who pays may stay" speaks of every such tenant."""
    for j, arc in enumerate(syntax.arcs):
        if arc in SUBJECTS[:2] and j not in found.quantifiers and syntax.tags[j] == "NOUN":
            head = syntax.heads[j]
            modal = found.modals.get(head) in ("shall", "must", "may")
            # "People who run live longer" is a rule, although it has no modal.
            present = syntax.words[head] == syntax.lemmas[head] and not syntax.find(
                head, "aux", "cop"
            )
            general = present and syntax.find(j, "acl:relcl")
            if modal or general or syntax.lemmas[head] in lexicon.RULE_PREDICATES:
                determiners = [syntax.words[k] for k in syntax.find(j, "det", "nmod:poss")]
                if determiners in ([], ["a"], ["an"]) and j not in found.only:
                    found.quantifiers[j] = lexicon.GENERIC
