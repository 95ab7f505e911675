"""Cut a sentence into its effects, and the conditions on each.

A parser often attaches the clauses of a long legal sentence wrongly. So we take only the tags and
subjects from the tree, and follow the conjunctions, commas and finite verbs from left to right.
"""

from dataclasses import dataclass, field

from treelstm_np.aligned import english
from treelstm_np.aligned.logic.syntax import AUXILIARIES, SUBJECTS, Syntax
from treelstm_np.aligned.statutes import wording

_MODALS = english.word_set("may must shall can ca cannot will would should could")
_FINITE = english.word_set("is are was were has have had does do did need")
_A = english.word_set("a A the 's")  # after one of these, `will` is a testament
_JOINERS = ("and", "or", "but", "while", "whereas")
_SHARED = 8  # conditions that the next main clause may inherit, which keeps the reading linear
_LOOK_AHEAD = 15  # words, for the verb of a clause that may have begun


@dataclass(slots=True)
class Condition:
    """A clause or phrase. `kind` is a group of `wording.CLAUSE_MARKERS`, or `waiver`.

    Where all its waivers are met, a rule holds whatever its other conditions say.
    """

    kind: str
    nodes: list[int] = field(default_factory=list)
    awaits_verb: bool = False


@dataclass(slots=True)
class Statement:
    """A main clause: who, with what effect, under what conditions."""

    subject: list[int] = field(default_factory=list)
    effect: list[int] = field(default_factory=list)  # from the finite verb on
    conditions: list[Condition] = field(default_factory=list)
    verb: list[int] = field(default_factory=list)  # the effect's first words, up to its predicate
    sign: int = 1  # of all those but the predicate itself
    modality: str = ""  # `must`, `may` or neither

    @property
    def cases(self) -> list[int]:
        """The nodes of its plain conditions."""
        return [j for c in self.conditions if c.kind == "condition" for j in c.nodes]

    @property
    def nodes(self) -> list[int]:
        """All its nodes."""
        return self.subject + self.effect + [j for c in self.conditions for j in c.nodes]


def statements(syntax: Syntax, nodes: range) -> list[Statement]:
    """One statement for each main clause of a sentence."""
    words, found = syntax.words, [Statement()]
    open_: list[Condition] = []  # the conditions that have begun and not ended, innermost last
    j = nodes.start
    while j < nodes.stop:
        last = found[-1]
        condition, length = _opening(syntax, j, nodes.stop)
        weak = length == 1 and words[j] in ("after", "before", "only")
        nested = not length or weak or words[j - 1] == "or"
        if condition and not open_ and _is_complement(syntax, j):
            open_.append(Condition("condition", last.effect or last.subject, awaits_verb=True))
        elif condition and open_ and nested:
            open_.append(Condition(open_[-1].kind, open_[-1].nodes, condition.awaits_verb))
        elif condition:
            last.conditions.append(condition)
            open_.append(condition)
            if length:
                j += length
                continue
        elif last.effect and _starts_main_clause(syntax, j, nodes.stop, inside=bool(open_)):
            found.append(_continuation(syntax, last, j))
            open_, j = [], j + 1
            continue
        elif words[j] in (",", ")") and syntax.word(j + 1) not in ("and", "or"):
            new_clause = j + 1 < _next_verb(syntax, j, nodes.stop) < nodes.stop
            while open_ and (new_clause or not open_[-1].awaits_verb):
                open_.pop()
        elif is_finite(syntax, j) and words[j - 1] not in _JOINERS:
            _take_verb(syntax, j, open_, last)
        if open_:
            open_[-1].nodes.append(j)
        else:
            (last.effect if last.effect or _is_main(syntax, j) else last.subject).append(j)
        j += 1
    return [_read_verb(syntax, statement) for statement in found]


def _take_verb(syntax: Syntax, j: int, open_: list[Condition], statement: Statement) -> None:
    """Give finite verb j to the innermost clause that lacks one, or else to the main clause."""
    waiting = [depth for depth, condition in enumerate(open_) if condition.awaits_verb]
    is_root = syntax.heads[_predicate(syntax, j)] < 0 and bool(statement.subject)
    if waiting and not (is_root and len(open_[-1].nodes) > 2 and not statement.effect):
        open_[waiting[-1]].awaits_verb = False
        del open_[waiting[-1] + 1 :]
    elif not statement.effect and (statement.subject or syntax.words[j] in _MODALS):
        open_.clear()
    elif statement.effect and not (open_ and statement.effect[1:]):
        # In "a sale made in jest is void", what we took for the main verb was a participle.
        first = statement.effect[0]
        surer = _is_auxiliary(syntax, j) or not syntax.words[first].endswith("s")
        if surer and not _is_auxiliary(syntax, first):
            statement.subject, statement.effect = statement.subject + statement.effect, []
            open_.clear()


def _is_auxiliary(syntax: Syntax, j: int) -> bool:
    return syntax.words[j] in _MODALS or syntax.words[j] in _FINITE


def _continuation(syntax: Syntax, last: Statement, j: int) -> Statement:
    """The statement that starts after word j. It shares the conditions that open the sentence."""
    shared = [c for c in last.conditions[:_SHARED] if c.nodes[:1] < last.effect[:1]]
    if syntax.words[j] == "who":
        return Statement(last.effect[-2:], conditions=shared)
    same_subject = is_finite(syntax, j + 1) or syntax.tags[j + 1] == "ADV"
    return Statement(last.subject * same_subject, conditions=shared)


def _opening(syntax: Syntax, j: int, stop: int) -> tuple[Condition | None, int]:
    """The condition that starts at j, if any, and how many words its marker has."""
    for end in range(min(j + 4, stop - (syntax.word(stop) != ":")), j, -1):
        marker = tuple(syntax.words[j:end])
        kind = wording.CLAUSE_MARKERS.get(marker) or wording.PHRASE_MARKERS.get(marker)
        if kind and syntax.words[j - 1 : j + 1] not in (["not", "only"], ["only", "once"]):
            clause = marker in wording.CLAUSE_MARKERS and _next_verb(syntax, end, stop) < stop
            return Condition(kind, awaits_verb=clause or marker[-1] == "if"), end - j
    relative = syntax.words[j] in wording.RELATIVES and syntax.arcs[j] != "det"
    if relative and not _adds_a_rule(syntax, j):
        return Condition("condition", awaits_verb=True), 0
    return None, 0


def _is_complement(syntax: Syntax, j: int) -> bool:
    """In "may demand that the buyer pay", the clause is part of the effect."""
    return syntax.words[j] == "that" and syntax.tags[j - 1] == "VERB"


def _adds_a_rule(syntax: Syntax, j: int) -> bool:
    """As in "the fruit belongs to the owner, who must pay for it"."""
    return syntax.words[j - 1 : j + 1] == [",", "who"] and syntax.word(j + 1) in _MODALS


def _starts_main_clause(syntax: Syntax, j: int, stop: int, *, inside: bool) -> bool:
    word, after_comma = syntax.words[j], syntax.words[j - 1] == ","
    if word not in _JOINERS or word == "or" or (word == "while" and not after_comma):
        return _adds_a_rule(syntax, j)
    verb = _next_verb(syntax, j, stop)
    return verb < stop and (after_comma or not inside or syntax.words[verb] in _MODALS)


def _next_verb(syntax: Syntax, j: int, stop: int) -> int:
    """The first finite verb after j, or `stop` if a comma or another clause comes sooner."""
    for k in range(j + 1, min(j + _LOOK_AHEAD, stop)):
        word = syntax.words[k]
        if is_finite(syntax, k):
            return k
        if word in (",", "who", "which") or (word,) in wording.CLAUSE_MARKERS:
            break
    return stop


def is_finite(syntax: Syntax, j: int) -> bool:
    """Is word j the first of a verb group that has a tense?"""
    word, before = syntax.words[j], syntax.word(j - 1)
    if word in _MODALS:
        return syntax.tags[j] not in ("NOUN", "PROPN") and (word != "will" or before not in _A)
    if before in _MODALS or before in ("to", "not", "n't", "the"):
        return False
    if word.startswith(("mutatis", "mutandis")) or syntax.word(j + 1) == "mutatis":
        return word.startswith("appl")  # a tagger takes all three words for nouns
    if word in _FINITE:
        return syntax.tags[j] != "NOUN"
    if word in wording.VERBS_LIKE_NOUNS and syntax.tags[j - 1] not in ("ADP", "DET", "ADJ", "PART"):
        return True
    if syntax.tags[j] != "VERB" or word.endswith("ing") or syntax.find(j, *AUXILIARIES):
        return False
    return word.endswith("s") or syntax.heads[j] < 0 or bool(syntax.find(j, *SUBJECTS))


def _predicate(syntax: Syntax, j: int) -> int:
    return syntax.heads[j] if syntax.arcs[j] in AUXILIARIES else j


def _is_main(syntax: Syntax, j: int) -> bool:
    """Outside any condition, a finite verb is the main one unless the parser is sure it is not."""
    subordinate = syntax.arcs[_predicate(syntax, j)] in ("acl", "acl:relcl", "advcl", "csubj")
    return is_finite(syntax, j) and (_is_auxiliary(syntax, j) or not subordinate)


def _read_verb(syntax: Syntax, statement: Statement) -> Statement:
    """Read "is not precluded from claiming" up to its predicate, for the sign and the modality."""
    if not statement.effect:
        _guess_effect(syntax, statement)
    for j in _without_aside(syntax, statement.effect):
        lemma = syntax.lemmas[j]
        statement.verb.append(j)
        has_to = lemma == "have" and syntax.word(j + 1) == "to"
        demands = lemma == "require" and statement.modality == "may"  # "may require" is a right
        if not demands and (modality := "must" if has_to else wording.MODALITY.get(lemma)):
            statement.modality = modality
        elif _is_predicate(syntax, j):
            if syntax.word(j + 1) in ("no", "neither", "nothing"):  # "bears no interest"
                statement.verb.insert(-1, j + 1)
            break
    after_comma = [j for j in statement.subject if syntax.word(j - 1) == ","]
    adverbs = [j for j in statement.subject[-2:] if syntax.words[j] != "not"]  # "no longer has"
    edges = {*statement.subject[:1], *after_comma[-1:], *adverbs}
    statement.verb[:0] = [j for j in sorted(edges) if syntax.words[j] in wording.NEGATORS]
    for j in statement.verb:
        if syntax.words[j] in wording.NEGATORS or syntax.lemmas[j] in wording.REVERSING:
            statement.sign *= -1
    return _as_prohibition(syntax, statement)


def _without_aside(syntax: Syntax, effect: list[int]) -> list[int]:
    """Leave the words between the commas out of "may, at the buyer's request, grant"."""
    commas = [n for n, j in enumerate(effect) if syntax.words[j] == ","]
    if len(commas) > 1 and commas[0] <= 2 and _is_auxiliary(syntax, effect[0]):
        return effect[: commas[0]] + effect[commas[1] :]
    return effect


def _is_predicate(syntax: Syntax, j: int) -> bool:
    word, lemma = syntax.words[j], syntax.lemmas[j]
    modifier = syntax.tags[j] == "ADV" or syntax.arcs[j] == "amod" or english.number_in(word)
    hindered = syntax.word(j + 1) == "from" and syntax.word(j + 2).endswith("ing")
    passed_over = modifier or hindered or lemma in wording.AUXILIARY
    return english.is_content(word) and not passed_over


def _guess_effect(syntax: Syntax, statement: Statement) -> None:
    """No main verb was found, so take the last word that could be one, wherever it was put."""
    parts = [statement.subject, *(condition.nodes for condition in statement.conditions)]
    verbs = [
        (is_finite(syntax, j), syntax.words[j].endswith("s"), j, n, nodes)
        for nodes in parts
        for n, j in enumerate(nodes)
    ]
    if verbs:
        *_, n, nodes = max(verbs)
        statement.effect, nodes[n:] = nodes[n:], []


def _as_prohibition(syntax: Syntax, statement: Statement) -> Statement:
    """Turn "must obtain consent to sell" into "may not sell unless there is consent"."""
    effect, lemmas = statement.effect, syntax.lemmas
    needed = any(
        wording.notion(lemmas[j])[0] == "consent" for j in effect[: len(statement.verb) + 4]
    )
    infinitives = (
        n
        for n, j in enumerate(effect)
        if n >= len(statement.verb) and lemmas[j - 1] == "to" and syntax.tags[j] == "VERB"
    )
    needed |= statement.sign > 0 and any(lemmas[j : j + 3] == ["in", "order", "to"] for j in effect)
    if statement.modality != "must" or not needed:
        return statement
    purposes = (n for n, j in enumerate(effect) if lemmas[j] == "for")
    n = next(infinitives, None) or next(purposes, len(effect))
    conditions = [
        *statement.conditions,
        Condition("exception", effect[len(statement.verb) - 1 : n]),
    ]
    act = effect[n:]
    return Statement(statement.subject, act, conditions, act[:1], -statement.sign, "may")
