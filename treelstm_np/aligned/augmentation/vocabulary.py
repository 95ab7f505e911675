"""Replacement words, taken from the training data so that they are common and rightly inflected."""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

from treelstm_np.aligned.augmentation.grammar import ending
from treelstm_np.aligned.augmentation.phrases import Phrase
from treelstm_np.aligned.english import is_content, number_in, word_set
from treelstm_np.aligned.inference.relations import taxonomies
from treelstm_np.aligned.matching import Link, link_between
from treelstm_np.data.lexical import look_up, relatives

OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "PROPN", "")
# How often a synonym or hypernym is sought by a rare sense. The logic leaves such a pair open.
RARE_SENSES = 0.5
_VAGUE = word_set("object thing entity activity act whole unit part group state event individual")


def _word_class(phrase: Phrase) -> tuple[str, str, bool]:
    """Words can replace each other if they have the same tag, inflection and transitivity."""
    return phrase.tag, ending(phrase), bool(phrase.find("obj", "nsubj:pass"))


def is_replaceable(phrase: Phrase) -> bool:
    """Is the head a content word, and not a number?"""
    spelling = phrase.word.lower()
    return phrase.tag in OPEN_CLASSES and is_content(spelling) and not number_in(spelling)


def _rivals(old: Phrase, lemmas: Iterable[str]) -> list[str]:
    """The lemmas that exclude this word, as two colours or two countries do each other."""
    if not (classes := taxonomies(old.lemma, old.tag)):
        return []
    own = look_up(old.lemma, "", old.tag, wordnet=True)
    return [
        lemma
        for lemma in lemmas
        if classes & taxonomies(lemma, old.tag)
        and link_between(own, look_up(lemma, "", old.tag, wordnet=True)) > Link.FAMILY
    ]


class Vocabulary:
    """The words of some clauses, by the places that they can fill and then by lemma."""

    def __init__(self, clauses: Iterable[Phrase], rng: Random, *, wordnet: bool) -> None:
        self.rng, self.wordnet = rng, wordnet
        self.forms: dict[tuple[str, str, bool], dict[str, str]] = defaultdict(dict)
        for clause in clauses:
            for node in filter(is_replaceable, clause.walk()):
                if node.word.isalpha():
                    self.forms[_word_class(node)].setdefault(node.lemma, node.word)

    def participle(self, verb: Phrase) -> str | None:
        """The verb's past participle, if it is regular and the data has it."""
        return self.forms["VERB", "ed", True].get(verb.lemma) if verb.lemma != "have" else None

    def replace(self, old: Phrase, relation: str) -> Phrase | None:
        """The phrase with a new head: one of its `lexical.relatives` or `rivals`, or `any` word."""
        if not is_replaceable(old) or ending(old) == "irregular" or old.find("compound:prt"):
            return None
        forms = self.forms[_word_class(old)]
        if relation == "any":
            lemmas = list(forms)
        elif relation == "rivals":
            lemmas = _rivals(old, forms) if self.wordnet and old.entity != "PERSON" else []
        elif not self.wordnet or old.tag == "PROPN" or (relation, old.tag) == ("sisters", "ADJ"):
            return None
        else:
            usual = relation == "sisters" or self.rng.random() > RARE_SENSES
            related = relatives(old.lemma, old.tag or "NOUN", relation, usual=usual)
            lemmas = [lemma for lemma in related if lemma in forms and lemma not in _VAGUE][:2]
        lemma = self.rng.choice(lemmas) if lemmas else old.lemma
        return old._replace(word=forms[lemma], lemma=lemma) if lemma != old.lemma else None
