import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.data.parsing.brackets import parse_brackets
from treelstm_np.data.parsing.conllu import read_conllu
from treelstm_np.data.parsing.parsers import TreeSource, as_tree, binarise, choose_source
from treelstm_np.data.parsing.tree_files import TreeFile
from treelstm_np.errors import InputError
from treelstm_np.pairs import Pair
from treelstm_np.trees import Tree


def conllu(text, *words):
    """Words are (id, form, head)."""
    rows = [f"{n}\t{form}\t_\t_\t_\t_\t{head}\tdep\t_\t_\n" for n, form, head in words]
    return (f"# text = {text}\n" if text else "") + "".join(rows) + "\n"


HENS = conllu("Hens sit.", (1, "Hens", 2), (2, "sit", 0), (3, ".", 2))
OWLS = conllu("Owls fly.", (1, "Owls", 2), (2, "fly", 0), (3, ".", 2))
BOTH = ("Hens", "sit", ".", "Owls", "fly", ".", ""), (1, 6, 1, 4, 6, 4, -1)


def shape(tree):
    return tree.words, tree.parents


def test_multiword_tokens_empty_nodes_and_spaces(save):
    words = [(1, "New York", 4), ("2-3", "won't", "_"), (2, "will", 4), (3, "not", 4)]
    path = save(conllu("", *words, ("3.1", "ever", "_"), (4, "sleep", 0)))
    tree = TreeFile(path).find("New York won't sleep")
    assert shape(tree) == (("New York", "will", "not", "sleep"), (3, 3, 3, -1))
    assert (tree.lemmas, tree.tags) == (None, None)


@pytest.mark.parametrize(
    "content",
    [
        OWLS + HENS,
        HENS.replace("Hens sit.", "Hens sit. Owls fly.") + OWLS.partition("\n")[2],
        (HENS + OWLS)
        .replace("= Hens sit.", "= Hens sit. Owls fly.")
        .replace("= Owls", "= Hens sit. Owls"),
        conllu("", *zip(range(1, 7), BOTH[0], (2, 0, 2, 5, 0, 5), strict=False)),
        ("\ufeff" + HENS + OWLS).replace("\n", "\r\n").replace("\t", "  ").rstrip(),
    ],
    ids=["one by one", "one comment", "repeated comment", "two roots", "edited on Windows"],
)
def test_a_text_of_several_sentences_keeps_them_all(save, content):
    assert shape(TreeFile(save(content)).find("Hens  sit.\nOwls fly.")) == BOTH


def test_a_text_does_not_take_another_texts_tree(save):
    file = TreeFile(save("(S (X now) (X here))\n(S (X a) (X part))\n(X nowhere)\n(X apart)"))
    assert file.find("nowhere").words == ("nowhere",)
    assert file.find("a part").words == ("a", "part", "")
    assert file.find("no where") is None
    assert file.find("nowhere else") is None
    assert file.find("nowhereapart") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (conllu("a b", (1, "a", 0), (2, "b", "_")), ":3: the word 'b' has no head"),
        (conllu("a b", (1, "a", 0), (2, "b", 2)), ":3: 'b' is its own head"),
        (conllu("a b", (1, "a", 0), (2, "b", 3)), ":3: 'b' has a head out of range"),
        (conllu("", (1, "a", 0), (2, "b", 0), (3, "c", 4)), ":3: 'c' has a head out of range"),
        (conllu("a b", (1, "a", 2), (2, "b", 1)), ":2: 'a' is part of a cycle"),
        (conllu("a b", (1, "a", 0), (3, "b", 1)), ":3: word 2 is due"),
        (conllu("a b", (1, "a", 0)) + HENS, ":1: the parse stops short of the end of 'a b'"),
        (HENS + conllu("Lost."), ":6: the sentence 'Lost.' has no parse"),
        ("1\ta\t0\n", ":1: CoNLL-U has 10"),
        ("# nothing\n", ":1: the file has no trees"),
        ("(X a)\n(S (X a)\n", ":2: the tree's brackets are never closed"),
        ("(X a))\n", ":1: not a bracketed tree"),
        ("(X " * 100_001 + "a" + ")" * 100_001, ":1: the tree is over the limit"),
    ],
    ids=range(13),
)
def test_faults_are_named(save, content, message):
    with pytest.raises(InputError, match=r"pairs\.txt" + message):
        TreeFile(save(content))


@pytest.mark.parametrize(
    "written",
    [
        "(NP (NN Article) (CD 3) (-LRB- -LRB-) (CD 1) (-RRB- -RRB-))",
        "(NP (NN Article) (CD 3) (-LRB- () (CD 1) (-RRB- )))",
        "(NP (NN Article) (CD 3-LRB-1-RRB-))",
        "(NP (NN Article) (CD 3(1)))",
        "(NP (NN Article) (CD 3) (LS (1)))",
        "( (NP (NN Article)\n  (-NONE- *T*)\n  (CD 3(1))) )",
        "( Article ( 3 ( -LRB- ( 1 -RRB- ) ) ) )",
    ],
)
def test_bracket_tokens_survive(save, written):
    assert "".join(TreeFile(save(written)).find("Article 3(1)").words) == "Article3(1)"


def test_phrase_trees_have_words_as_leaves():
    tree = parse_brackets("(ROOT (S (NP (DT The) (JJ old) (NN hen)) (VP (VBZ sits))))", "here")
    assert shape(tree) == (("The", "old", "hen", "", "sits", "", ""), (3, 3, 3, 6, 5, 6, -1))
    assert tree.relations == ("DT", "JJ", "NN", "NP", "VBZ", "VP", "S")
    assert tree.tags == ("DET", "ADJ", "NOUN", "", "VERB", "", "")
    binary = (("The", "old", "hen", "", "", "sits", ""), (4, 3, 3, 4, 6, 6, -1))
    assert shape(binarise(tree)) == binary
    with pytest.raises(InputError, match="only a constituency tree"):
        binarise(Tree.chain(["a", "b"]))


def test_a_deep_tree_and_a_chunkers_tree():
    assert max(parse_brackets("(P " * 5000 + "(T a)" + " b)" * 5000, "here").heights) == 5000
    tree = as_tree(nltk.Tree("S", [nltk.Tree("NP", [("Hens", "NNS")]), ("sit", "VBP")]))
    assert (tree.words, tree.relations) == (("Hens", "", "sit", ""), ("NNS", "NP", "VBP", "S"))


def spans(tree):
    """The leaves under each node, for a tree whose children stand before their parents."""
    leaves = [[j] if word else [] for j, word in enumerate(tree.words)]
    ranks = {j: n for n, j in enumerate(j for j, word in enumerate(tree.words) if word)}
    for j, parent in enumerate(tree.parents[:-1]):
        leaves[parent] += leaves[j]
    return {tuple(ranks[j] for j in below) for below in leaves}


phrases = st.recursive(
    st.sampled_from(["hen", "-LRB-", "é", "."]).map(lambda word: nltk.Tree("T", [word])),
    lambda below: st.lists(below, min_size=1, max_size=4).map(lambda kids: nltk.Tree("P", kids)),
    max_leaves=12,
)


@given(phrases)
def test_brackets_round_trip_and_binarise(phrase):
    tree = parse_brackets(phrase.pformat(margin=30), "here")
    assert tree == as_tree(phrase)
    assert len(tree) == len(list(phrase.subtrees()))
    assert tree.text == " ".join(phrase.leaves()).replace("-LRB-", "(")
    binary = binarise(tree)
    assert binary.text == tree.text
    assert {len(children) for children in binary.children()} <= {0, 2}
    assert spans(tree) <= spans(binary)


@given(st.lists(st.sampled_from(["a", "#", "_", "b c", "犬"]), min_size=1), st.data())
def test_conllu_round_trip(words, data):
    order = data.draw(st.permutations(range(len(words))))
    parents = [-1] * len(words)
    for n, node in enumerate(order[1:], 1):
        parents[node] = data.draw(st.sampled_from(order[:n]))
    rows = [(j + 1, word, parents[j] + 1) for j, word in enumerate(words)]
    (sentence,) = read_conllu(conllu("", *rows).split("\n"), "here")
    assert shape(sentence.tree) == (tuple(words), tuple(parents))


def test_dependency_graph():
    tree = as_tree(nltk.DependencyGraph("Hens NNS 2 nsubj\nsit VBP 0 ROOT"))
    assert tree == Tree(["Hens", "sit"], [1, -1], None, ["NOUN", "VERB"], ["nsubj", "ROOT"])
    with pytest.raises(InputError, match="not list"):
        as_tree(["Hens", "sit"])


def test_a_model_trained_on_parses_needs_them_again(save):
    path, pairs = (
        save(HENS + OWLS),
        [Pair("Hens sit.", "Owls fly."), Pair("Owls fly.", "Hens sit.")],
    )
    source = choose_source("dependency", parses=path)
    first, second = source.parse(pairs, parses=path)
    assert first.text_tree is second.hypothesis_tree
    assert source.parse([first]) == [first]
    with pytest.raises(InputError, match=r"give parses=\.\.\., or name a spaCy pipeline"):
        source.parse(pairs)
    with pytest.raises(InputError, match=r"f:9: .* has no parse of 'Cats nap\.'"):
        source.parse([Pair("Hens sit.", "Cats nap.", place="f:9")], parses=path)
    with pytest.raises(InputError, match="has dependency trees, and the model takes constituency"):
        TreeSource("constituency", "given").parse(pairs, parses=path)


def test_snlis_own_trees():
    pair = Pair("Hens sit", "Sit", brackets=("(ROOT (S (NNS Hens) (VBP sit)))", "Sit"))
    (parsed,) = choose_source("constituency", pairs=[pair]).parse([pair])
    assert [tree.words for tree in parsed.trees] == [("Hens", "sit", ""), ("Sit",)]
    with pytest.raises(InputError, match="spaCy gives no constituency trees"):
        choose_source("constituency", pairs=[Pair("a", "b")])


def test_a_tree_of_the_wrong_kind_is_not_used(notes):
    source = TreeSource("constituency", "grammar")
    chain = Tree.chain(["a", "man", "is", "playing", "a", "guitar"])
    (pair,) = source.parse([Pair(chain.text, chain.text, text_tree=chain)])
    assert pair.text_tree == pair.hypothesis_tree != chain
    assert "not constituency trees" in notes.text


def test_chains():
    text = 'Dr. Ames didn’t say "go". See Article 3(1).'
    (pair,) = choose_source("chain").parse([Pair(text, "Go")])
    words = 'Dr. Ames did n\'t say " go " . See Article 3 ( 1 ) .'
    assert pair.trees == (Tree.chain(words.split()), Tree.chain(["Go"]))


@pytest.mark.parametrize("source", [TreeSource(), TreeSource("chain", "nltk")])
def test_japanese_is_not_parsed_as_english(source):
    with pytest.raises(InputError, match=r"jp\.xml:3: the text is Japanese"):
        source.parse([Pair("第一条 借主は道具を返す。", "Tools", place="jp.xml:3")])


@pytest.mark.parametrize(
    "row",
    [
        "{0}|{1}|_|{2}|{2}|_|{3}|dep|_|_",
        "{0}|{1}|_|_|{2}|_|{3}|dep|_|_",
        "{0}|{1}|_|{2}|_|_|{3}|dep",
        "{0}|{1}|_|{2}|O|{3}|dep",
    ],
    ids=["both columns", "fifth column", "eight columns", "CoreNLP"],
)
def test_penn_tags_and_escapes_are_read_as_from_brackets(save, row):
    words = [("Ducks", "NNS", 0), ("-LRB-", "-LRB-", 3), ("six", "CD", 1), ("-RRB-", "-RRB-", 3)]
    lines = [row.format(n, *word).replace("|", "\t") for n, word in enumerate(words, 1)]
    tree = TreeFile(save("\n".join(lines))).find("Ducks (six)")
    assert shape(tree) == (("Ducks", "(", "six", ")"), (-1, 2, 0, 2))
    assert tree.tags == ("NOUN", "PUNCT", "NUM", "PUNCT")


def test_brackets_as_their_own_tags(save):
    path = save("(NP (NNS Ducks) (PRN (( () (CD six) () ))))")
    assert TreeFile(path).find("Ducks (six)").text == "Ducks ( six )"
    with pytest.raises(InputError, match=":1: the tree has a phrase with no words"):
        TreeFile(save("(NP (NNS Ducks) (-LRB- ( ) (CD six) (-RRB- ) ))"))


@pytest.mark.parametrize("comment", ["", "Ducks, etc. Owls fly."])
def test_a_full_stop_that_the_tokeniser_repeated(save, comment):
    first = conllu(comment, (1, "Ducks", 0), (2, ",", 1), (3, "etc.", 1), (4, ".", 1))
    file = TreeFile(save(first + OWLS.partition("\n")[2]))
    assert file.find("Ducks, etc. Owls fly.").text == "Ducks , etc. . Owls fly ."


@pytest.mark.parametrize("heads", [(3, 1, 0), (2, 3, 0)], ids=["a leaf", "a head"])
def test_white_space_tokens_are_dropped(save, heads):
    path = save(conllu("Ducks  swim", *zip((1, 2, 3), ("Ducks", " ", "swim"), heads, strict=True)))
    assert shape(TreeFile(path).find("Ducks swim")) == (("Ducks", "swim"), (1, -1))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Ducks\tNNS\t2\tnsubj\n", "Malt-TAB"),
        ("1|Ducks|duck|duck|NNS|NNS|_|_|0|0|ROOT|ROOT|_|_".replace("|", "\t"), "CoNLL-2009"),
        (b"PAR1\x15\0", "Parquet"),
    ],
)
def test_other_formats_are_named(save, content, name):
    with pytest.raises(InputError, match=name):
        TreeFile(save(content))


def test_a_text_of_20_000_tokens_finds_its_trees(save):
    sentences = [[f"w{n}x{k}" for k in range(20)] for n in range(1000)]
    trees = [f"(S {' '.join(f'(NP (NN {word}))' for word in words)})" for words in sentences]
    text = " ".join(word for words in sentences for word in words)
    for content in ("\n".join(trees), f"(DOC {' '.join(trees)})"):
        assert TreeFile(save(content)).find(text).text == text
