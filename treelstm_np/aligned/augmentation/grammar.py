"""Grammatical changes to a clause. Each gives `None` if the clause does not allow it."""

from treelstm_np.aligned.augmentation.phrases import Phrase, word
from treelstm_np.aligned.english import BE
from treelstm_np.aligned.logic.lexicon import MODALS
from treelstm_np.aligned.logic.syntax import AUXILIARIES

NOT = word("not", "PART", "advmod")
COMMA = word(",", "PUNCT", "punct")


def ending(phrase: Phrase) -> str:
    """The word's inflection: "" if it has none, `s`, `ing`, `ed` or `irregular`."""
    spelling = phrase.word.lower()
    if spelling == phrase.lemma:
        return ""
    return next((end for end in ("s", "ing", "ed") if spelling.endswith(end)), "irregular")


def is_plural(noun: Phrase) -> bool:
    """Does the noun phrase take `are`?"""
    return bool(ending(noun) or noun.find("conj")) or noun.word in ("people", "police")


def subject_of(clause: Phrase) -> Phrase | None:
    """The clause's subject, active or passive."""
    return clause.find("nsubj", "nsubj:pass")


def _after_subject(clause: Phrase, *new: Phrase) -> Phrase:
    at = next(n for n, child in enumerate(clause.left) if child is subject_of(clause)) + 1
    return clause._replace(left=(*clause.left[:at], *new, *clause.left[at:]))


def negate(clause: Phrase) -> Phrase | None:
    """ "A dog is not running", or "a dog does not run"."""
    if clause.find("conj"):
        return None
    for n, child in enumerate(clause.left, 1):
        if child.arc in AUXILIARIES:
            return clause._replace(left=(*clause.left[:n], NOT, *clause.left[n:]))
    do = word({"": "do", "s": "does"}.get(ending(clause), "did"), "AUX", "aux", "do")
    return _after_subject(clause._replace(word=clause.lemma), do, NOT)


def _infinitive(clause: Phrase) -> Phrase | None:
    """The clause with its first verb in the base form, as after `must` or `to`."""
    first = clause.find(*AUXILIARIES)
    if clause.find("conj"):
        return None
    if first is None:
        return clause._replace(word=clause.lemma)
    if first.word in BE:
        return clause.swap((first, first._replace(word="be")))
    return clause.swap((first, None)) if first.word in MODALS or first.word == "will" else None


def with_modal(clause: Phrase, modal: str) -> Phrase | None:
    """ "A dog must run"."""
    bare = _infinitive(clause)
    return bare and _after_subject(bare, word(modal, "AUX", "aux"))


def under_verb(clause: Phrase, past: str, lemma: str) -> Phrase | None:
    """ "A dog failed to run"."""
    bare = _infinitive(clause)
    if not bare or not bare.left or bare.left[0] is not subject_of(bare):
        return None
    rest = bare._replace(left=(word("to", "PART", "mark"), *bare.left[1:]))
    return word(past, "VERB", "", lemma).after(bare.left[0].on("nsubj")).before(rest.on("xcomp"))


def under_participle(clause: Phrase, participle: str, lemma: str) -> Phrase | None:
    """ "A dog is allowed to run"."""
    if not (active := under_verb(clause, participle, lemma)):
        return None
    be = word("are" if is_plural(active.left[0]) else "is", "AUX", "aux:pass", "be")
    return active._replace(left=(active.left[0].on("nsubj:pass"), be))


def under_that(clause: Phrase, past: str, lemma: str) -> Phrase:
    """ "They hoped that a dog runs"."""
    matrix = word(past, "VERB", "", lemma).after(word("they", "PRON", "nsubj"))
    return matrix.before(marked(clause, "that").on("ccomp"))


def marked(clause: Phrase, marker: str) -> Phrase:
    """ "If a dog runs", ready to join another clause."""
    *adverbs, last = marker.split()
    words = (*(word(adverb, "ADV", "advmod") for adverb in adverbs), word(last, "SCONJ", "mark"))
    return clause.after(*words).on("advcl")


def conjoin(first: Phrase, conjunction: str, second: Phrase) -> Phrase:
    """ "A dog or a cat", or two clauses."""
    return first.before(second.after(word(conjunction, "CCONJ", "cc")).on("conj"))


def bounded(number: Phrase, bound: str) -> Phrase:
    """ "More than five"."""
    return number.after(*(word(part, "ADV", "advmod") for part in bound.split()))


def quantify(clause: Phrase, singular: str, plural: str) -> Phrase | None:
    """ "Every dog runs" or "all dogs run". A determiner may be a bound, as "at most" is."""
    subject = subject_of(clause)
    if not subject or subject.tag not in ("NOUN", "") or subject.find("conj", "nmod:poss", "appos"):
        return None
    if not (determiner := plural if is_plural(subject) else singular):
        return None
    if determiner.endswith(("most", "least", "than", "exactly")) and determiner != "most":
        new = bounded(word("five", "NUM", "nummod"), determiner)
    else:
        new = word(determiner, "DET", "det")
    return clause.swap((subject, subject.without("det", "nummod").after(new)))


def passive(clause: Phrase, participle: str) -> Phrase | None:
    """ "A cat was chased by a dog", or "a cat is being chased by a dog"."""
    agent, patient, auxiliary = clause.find("nsubj"), clause.find("obj"), clause.find("aux")
    progressive = auxiliary is not None and auxiliary.word in BE and ending(clause) == "ing"
    if not (agent and patient) or len(clause.left) != 1 + progressive or clause.find("conj"):
        return None
    if "PRON" in (agent.tag, patient.tag) or clause.right[0] is not patient:
        return None
    past = auxiliary.word in ("was", "were") if auxiliary else ending(clause) not in ("", "s")
    be = (("is", "are"), ("was", "were"))[past][is_plural(patient)]
    verbs = [word(be, "AUX", "aux" if progressive else "aux:pass", "be")]
    verbs += [word("being", "AUX", "aux:pass", "be")] * progressive
    by = agent.after(word("by", "ADP", "case")).on("obl:agent")
    left, right = (patient.on("nsubj:pass"), *verbs), (by, *clause.right[1:])
    return clause._replace(word=participle, left=left, right=right)


def compare(first: Phrase, adjective: Phrase, second: Phrase, *, equal: bool = False) -> Phrase:
    """ "A dog is older than a cat", or "as old as a cat"."""
    if equal:
        adjective = adjective._replace(word=adjective.lemma).after(word("as", "ADV", "advmod"))
    be = word("are" if is_plural(first) else "is", "AUX", "cop", "be")
    standard = second.after(word("as" if equal else "than", "ADP", "case")).on("obl")
    return adjective.after(first.on("nsubj"), be).before(standard)
