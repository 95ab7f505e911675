"""From a meaning to an English sentence."""

from typing import NamedTuple

from treelstm_np.data.synthetic.lexicon import GROUP, PLACES, VERBS
from treelstm_np.data.synthetic.meaning import Meaning, Phrase


class Style(NamedTuple):
    """The choices that leave the meaning as it is."""

    articles: tuple[str, str, str]  # "a" or "the", for the agent, the patient and the place
    past: bool
    progressive: bool
    passive: bool
    no_object: bool  # "chases no cat" for "does not chase a cat"


def sentence(meaning: Meaning, style: Style) -> str:
    """The sentence for `meaning`, with a capital letter and no full stop."""
    roles = list(zip(meaning.phrases, style.articles, strict=False))
    passive = style.passive and len(roles) == 2
    (subject, article), *rest = roles[::-1] if passive else roles
    words = _phrase(subject, article if subject.named else "no")
    negated = meaning.denied and subject.named
    after_verb = ["by"] if passive else []
    for phrase, article in rest:
        if negated and not phrase.named and style.no_object:
            article, negated = "no", False
        elif meaning.denied:  # after "no" or "not", "a" means "any"
            article = "the" if phrase.named else "a"
        after_verb += _phrase(phrase, article)
    words += _verb_group(meaning.verb, style, passive, negated) + after_verb
    if meaning.place:
        words += [PLACES[meaning.place], *_phrase(Phrase(meaning.place), style.articles[2])]
    return " ".join(words).capitalize()


def _phrase(phrase: Phrase, article: str) -> list[str]:
    words = [*sorted(phrase.adjectives, key=list(GROUP).index), phrase.noun]
    return ["an" if article == "a" and words[0][0] in "aeiou" else article, *words]


def _verb_group(base: str, style: Style, passive: bool, negated: bool) -> list[str]:
    verb = VERBS[base]
    progressive = style.progressive and base != "see"  # a stative verb
    be = ["was" if style.past else "is", *(["not"] if negated else [])]
    if passive:
        return [*be, *(["being"] if progressive else []), verb.participle]
    if progressive:
        return [*be, verb.progressive]
    if negated:
        return ["did" if style.past else "does", "not", verb.base]
    return [verb.past if style.past else verb.present]
