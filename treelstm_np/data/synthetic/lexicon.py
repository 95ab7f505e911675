"""The words of the synthetic grammar, and what is known about them."""

from functools import cache
from typing import NamedTuple

# Each word with its direct hyponyms. Two nouns exclude each other unless one is a hypernym of the
# other: nothing is both a dog and a cat.
NOUN_KINDS = {
    "person": "man woman child",
    "child": "boy girl",
    "animal": "dog cat horse bird rabbit",
    "dog": "puppy",
    "cat": "kitten",
    "instrument": "guitar piano flute",
    "toy": "ball doll",
    "vehicle": "car bike truck",
    "fruit": "apple banana",
    "meal": "pizza sandwich",
    "book": "novel",
}
VERB_KINDS = {"move": "run walk jump swim dance", "touch": "hug kick"}
ABOVE = {
    word: general for general, words in (NOUN_KINDS | VERB_KINDS).items() for word in words.split()
}
NOUNS = tuple(dict.fromkeys(" ".join([*NOUN_KINDS, *NOUN_KINDS.values()]).split()))

# The adjectives of one group exclude each other. The values are the nouns they can modify.
ADJECTIVE_GROUPS = {
    ("happy", "sad"): "person dog",
    ("big", "small"): "animal instrument toy vehicle fruit meal book",
    ("tall", "short"): "person",
    ("young", "old"): "man woman horse bird rabbit",
    ("wet", "dry"): "animal",
    ("black", "white", "brown"): "animal instrument",
    ("red", "blue", "green"): "toy vehicle book",
}
GROUP = {word: group for group in ADJECTIVE_GROUPS for word in group}
RELATIVE = frozenset(("big", "small", "tall", "short", "young", "old"))  # big for a rabbit

# Where an event may happen, with the preposition that goes before it.
PLACES = {
    "park": "in",
    "garden": "in",
    "street": "in",
    "field": "in",
    "beach": "on",
    "road": "on",
    "house": "near",
    "lake": "near",
    "station": "at",
    "tree": "under",
}
PREPOSITIONS = (*dict.fromkeys(PLACES.values()), "with")
DETERMINERS = ("a", "an", "the", "no")
AUXILIARIES = {"is": "be", "was": "be", "being": "be", "does": "do", "did": "do"}


class Verb(NamedTuple):
    """A verb's five forms, who can do it and, unless it is intransitive, to what."""

    base: str
    present: str
    progressive: str
    past: str
    participle: str
    agents: str
    patients: str = ""
    needs_object: bool = True

    @property
    def forms(self) -> tuple[str, ...]:
        return self.base, self.present, self.progressive, self.past, self.participle


def _verb(forms: str, agents: str, patients: str = "", *, optional: bool = False) -> Verb:
    base, present, progressive, past, *participle = forms.split()
    needs_object = bool(patients) and not optional
    return Verb(
        base, present, progressive, past, (participle or [past])[0], agents, patients, needs_object
    )


_BEINGS = "person animal"
VERBS = {
    verb.base: verb
    for verb in (
        _verb("move moves moving moved", _BEINGS),
        _verb("run runs running ran run", _BEINGS),
        _verb("walk walks walking walked", _BEINGS),
        _verb("jump jumps jumping jumped", _BEINGS),
        _verb("swim swims swimming swam swum", _BEINGS),
        _verb("dance dances dancing danced", "person"),
        _verb("sing sings singing sang sung", "person bird"),
        _verb("smile smiles smiling smiled", "person"),
        _verb("sleep sleeps sleeping slept", _BEINGS),
        _verb("sit sits sitting sat", _BEINGS),
        _verb("bark barks barking barked", "dog"),
        _verb("chase chases chasing chased", _BEINGS, _BEINGS + " ball"),
        _verb("follow follows following followed", _BEINGS, _BEINGS),
        _verb("watch watches watching watched", _BEINGS, _BEINGS),
        _verb("see sees seeing saw seen", _BEINGS, _BEINGS),
        _verb("bite bites biting bit bitten", "animal", _BEINGS),
        _verb("help helps helping helped", "person", "person"),
        _verb("touch touches touching touched", _BEINGS, _BEINGS + " toy"),
        _verb("hug hugs hugging hugged", "person", _BEINGS),
        _verb("kick kicks kicking kicked", "person", "toy"),
        _verb("feed feeds feeding fed", "person", "animal child"),
        _verb("hold holds holding held", "person", "toy instrument book fruit cat"),
        _verb("throw throws throwing threw thrown", "person", "toy fruit"),
        _verb("ride rides riding rode ridden", "person", "horse bike"),
        _verb("drive drives driving drove driven", "man woman", "vehicle", optional=True),
        _verb("play plays playing played", "person", "instrument", optional=True),
        _verb("eat eats eating ate eaten", _BEINGS, "fruit meal", optional=True),
        _verb("read reads reading read", "person", "book", optional=True),
    )
}


@cache
def lineage(word: str) -> tuple[str, ...]:
    """The word and all that are more general: puppy, dog, animal."""
    words = [word]
    while words[-1] in ABOVE:
        words.append(ABOVE[words[-1]])
    return tuple(words)


@cache
def nouns_under(kinds: str) -> tuple[str, ...]:
    """The nouns named in `kinds`, and all that are more specific."""
    return tuple(noun for noun in NOUNS if set(lineage(noun)) & set(kinds.split()))


# Every word of the grammar, with its lemma and its Universal POS tag.
WORDS = {
    **{word: ("a" if word == "an" else word, "DET") for word in DETERMINERS},
    **{word: (lemma, "AUX") for word, lemma in AUXILIARIES.items()},
    "not": ("not", "PART"),
    **{word: (word, "ADP") for word in (*PREPOSITIONS, "by")},
    **{word: (word, "ADJ") for word in GROUP},
    **{word: (word, "NOUN") for word in (*NOUNS, *PLACES)},
    **{form: (verb.base, "VERB") for verb in VERBS.values() for form in verb.forms},
}
