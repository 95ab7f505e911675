"""The lemmatiser behind `treelstm vectors`.

It ignores context. A tagger would do better on `saw` or `building`, but its answers would depend
on the parser, and a word must get the same lemma in training and in look-up.
"""

import functools

from treelstm_np.data.wordnet import load_wordnet

# A vector file that has a row under this key holds lemmas, so words are lemmatised for look-up.
MARK = "<treelstm:wordnet-lemmas>"

# WordNet has no pronouns, so it takes these for plurals; and it lists `men` as a noun of its own.
EXCEPTIONS = {"his": "his", "its": "its", "men": "man"}


@functools.lru_cache(maxsize=2**17)
def lemmatise(word: str) -> str:
    """The word's base form, in lower case. Verbs come first, or `was` would be a plural of `wa`."""
    word = word.lower()
    if word in EXCEPTIONS:
        return EXCEPTIONS[word]
    wordnet = load_wordnet()
    return (wordnet.base_forms(word, "v") or wordnet.base_forms(word, "n") or [word])[0]
