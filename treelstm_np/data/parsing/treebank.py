"""The Penn Treebank's parts of speech, which both bracketed and CoNLL files may use."""

# Each Universal Dependencies tag, with the Penn tags and older universal tags that map to it.
_UNIVERSAL = {
    penn: universal
    for universal, tags in {
        "ADJ": "JJ JJR JJS",
        "ADP": "IN RP",
        "ADV": "RB RBR RBS WRB",
        "AUX": "MD",
        "CCONJ": "CC CONJ",
        "DET": "DT PDT WDT",
        "INTJ": "UH",
        "NOUN": "NN NNS",
        "NUM": "CD",
        "PART": "POS TO PRT",
        "PRON": "EX PRP PRP$ WP WP$",
        "PROPN": "NNP NNPS",
        "PUNCT": ". , : `` '' -LRB- -RRB- ( ) HYPH",
        "SCONJ": "",
        "SYM": "$ # SYM",
        "VERB": "VB VBD VBG VBN VBP VBZ",
    }.items()
    for penn in (universal, *tags.split())
}


def universal_tag(tag: str) -> str:
    """The Universal part of speech for a Penn or Universal tag, or X."""
    return _UNIVERSAL.get(tag.upper(), "X")
