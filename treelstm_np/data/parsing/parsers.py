"""Where a model's trees come from, and how each pair gets its two."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from treelstm_np.data import synthetic as grammar
from treelstm_np.data.parsing.brackets import binarise, parse_brackets, phrase_tree
from treelstm_np.data.parsing.conllu import dependency_tree
from treelstm_np.data.parsing.pipelines import DEFAULT_PIPELINE, Pipeline, doc_sentences
from treelstm_np.data.parsing.spelling import respell
from treelstm_np.data.parsing.tree_files import TreeFile
from treelstm_np.data.parsing.treebank import universal_tag
from treelstm_np.data.readers.brackets import from_nltk
from treelstm_np.data.readers.sentences import (
    check_text,
    is_japanese_or_chinese,
    quoted,
    tidy,
    tokenise,
)
from treelstm_np.data.readers.textfiles import PathLike
from treelstm_np.errors import InputError, option
from treelstm_np.pairs import Pair
from treelstm_np.trees import NO_WORD, Tree

__all__ = ["TreeSource", "as_tree", "binarise", "choose_source", "tokenise"]

log = logging.getLogger(__name__)

GRAMMAR = "grammar"  # the synthetic corpus's own parser
GIVEN = "given"  # a file of trees, or trees that came with the pairs
TOKENISER = "nltk"  # for chains


@dataclass(frozen=True)
class TreeSource:
    """The kind of tree, and its maker: `grammar`, `given`, `nltk` or a spaCy pipeline."""

    trees: str = "dependency"
    parser: str = DEFAULT_PIPELINE
    version: str = ""  # the pipeline's, at training

    def parse(
        self, pairs: Sequence[Pair], *, parses: PathLike | None = None, parser: str | None = None
    ) -> list[Pair]:
        """Give each pair its trees. Equal texts share one `Tree`.

        Trees that a pair carries come first, if they are of the right kind; then the file
        `parses`; then `parser`. With neither, texts are parsed as they were in training.
        """
        own = parses is None and parser is None
        sides: list[Tree | str] = []
        places: dict[str, str] = {}  # the texts that need a tree, and where each first occurs
        bracketed: dict[str, Tree] = {}
        unfit = 0
        for n, pair in enumerate(pairs):
            place = pair.place or f"pair {n + 1}"
            for side, name in enumerate(("text", "hypothesis")):
                tree = getattr(pair, f"{name}_tree")
                if tree is None and pair.brackets and self.trees == "constituency" and own:
                    if (written := pair.brackets[side]) not in bracketed:
                        bracketed[written] = parse_brackets(written, place)
                    tree = bracketed[written]
                if tree is not None and is_kind(tree, self.trees):
                    sides.append(tree)
                    continue
                unfit += tree is not None
                if (text := getattr(pair, name)) not in places:
                    check_text(tidy(text), name, place)
                    places[text] = place
                sides.append(text)
        if unfit:
            log.warning(
                f"{unfit:,} given trees are not {self.trees} trees: only their words count."
            )
        made = self._make(places, parses, parser) if places else {}
        trees = [made[side] if isinstance(side, str) else side for side in sides]
        if self.trees == "chain":
            chains = {key: as_chain(tree) for key, tree in {id(t): t for t in trees}.items()}
            trees = [chains[id(tree)] for tree in trees]
        return [
            dataclasses.replace(pair, text_tree=trees[2 * n], hypothesis_tree=trees[2 * n + 1])
            for n, pair in enumerate(pairs)
        ]

    def _make(
        self, places: Mapping[str, str], parses: PathLike | None, parser: str | None
    ) -> dict[str, Tree]:
        made: dict[str, Tree] = {}
        if parses is not None and self.trees == "chain":
            log.info(f"Chains need no parses, so {parses} is not read.")
        elif parses is not None:
            file = TreeFile(parses)
            if file.kind != self.trees:
                raise InputError(
                    f"{parses} has {file.kind} trees, and the model takes {self.trees} trees "
                    f"(in training, {option('trees', file.kind)} changes that)"
                )
            made = {text: tree for text in places if (tree := file.find(text))}
        rest = {text: place for text, place in places.items() if text not in made}
        if rest and parses is not None and self.trees != "chain":
            if parser is None:
                text, place = next(iter(rest.items()))
                more = f", nor of {len(rest) - 1:,} more" if len(rest) > 1 else ""
                raise InputError(f"{place}: {parses} has no parse of {quoted(text)}{more}")
            log.info(f"{parses} lacks {len(rest):,} of the texts, which go to {parser}.")
        if rest:
            made |= zip(rest, self._run(parser or self.parser, rest), strict=True)
        return made

    def _run(self, parser: str, places: Mapping[str, str]) -> list[Tree]:
        if parser == GIVEN:
            text, place = next(iter(places.items()))
            way = f", or name a spaCy pipeline with {option('parser')}"
            raise InputError(
                f"{place}: {quoted(text)} has no {self.trees} tree. The model was trained on "
                f"trees that were given to it: give {option('parses')}"
                + way
                * (self.trees == "dependency")
            )
        if self.trees == "chain" and parser in (TOKENISER, GRAMMAR):
            _refuse_japanese(places, "NLTK's tokeniser")
            return [Tree.chain(tokenise(respell(text))) for text in places]
        if parser == GRAMMAR:
            return [_by_grammar(text, self.trees, place) for text, place in places.items()]
        if self.trees == "constituency":
            raise _no_phrases()
        if parser.startswith("en_"):  # before a download, if the name gives the language away
            _refuse_japanese(places, parser)
        pipeline = Pipeline(parser)
        if pipeline.language not in ("ja", "zh", "xx"):
            _refuse_japanese(places, parser)
        if parser == self.parser and self.version not in ("", pipeline.version):
            log.warning(
                f"The model was trained with {parser} {self.version}, "
                f"and this is {pipeline.version}: some trees will differ."
            )
        return pipeline.parse(list(places))


def _no_phrases() -> InputError:
    return InputError(
        f"spaCy gives no constituency trees: give {option('parses')} with a file of bracketed "
        "trees, or use data that has its own, as SNLI does"
    )


def _by_grammar(text: str, trees: str, place: str) -> Tree:
    try:
        return grammar.parse(text, trees)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _refuse_japanese(places: Mapping[str, str], parser: str) -> None:
    for text, place in places.items():
        if is_japanese_or_chinese(text):
            raise InputError(
                f"{place}: the text is Japanese or Chinese, which {parser} cannot parse. "
                f"Use the English files, or give that language's pipeline with {option('parser')}"
            )


def choose_source(
    trees: str,
    *,
    parser: str | None = None,
    parses: PathLike | None = None,
    pairs: Sequence[Pair] = (),
    synthetic: bool = False,
) -> TreeSource:
    """The source that a training run uses, and that its model records."""

    def has_trees(pair: Pair) -> bool:
        carried = (pair.text_tree, pair.hypothesis_tree)
        return all(tree is not None and is_kind(tree, trees) for tree in carried) or (
            trees == "constituency" and pair.brackets is not None
        )

    if parser is None:
        if trees != "chain" and (parses is not None or (pairs and all(map(has_trees, pairs)))):
            parser = GRAMMAR if synthetic and parses is None else GIVEN
        elif synthetic:
            parser = GRAMMAR
        else:
            parser = TOKENISER if trees == "chain" else DEFAULT_PIPELINE
    if parser in (GRAMMAR, GIVEN) or (parser, trees) == (TOKENISER, "chain"):
        return TreeSource(trees, parser)
    if trees == "constituency":
        raise _no_phrases()
    pipeline = Pipeline(parser)
    return TreeSource(trees, pipeline.name, pipeline.version)


def is_kind(tree: Tree, kind: str) -> bool:
    """Could this be a `dependency` or a `constituency` tree? Any tree's words make a `chain`."""
    if kind == "constituency":
        return all(parent < 0 or tree.words[parent] == NO_WORD for parent in tree.parents)
    if kind == "dependency":
        # Only sentences are joined by wordless nodes; in a phrase tree no word has a child.
        return (
            NO_WORD not in tree.words
            or not is_kind(tree, "constituency")
            or (
                tree.words.count(NO_WORD) == 1
                and not (tree.relations and tree.relations[tree.root])
            )
        )
    return True


def as_chain(tree: Tree) -> Tree:
    """The same words, lemmas, tags and entities, each word the only child of the next."""
    kept = [j for j, word in enumerate(tree.words) if word != NO_WORD]
    columns = {
        name: [column[j] for j in kept]
        for name in ("words", "lemmas", "tags", "entities")
        if (column := getattr(tree, name)) is not None
    }
    return Tree(parents=Tree.chain(columns["words"]).parents, **columns)


def as_tree(given: Any) -> Tree:
    """Convert an `nltk.Tree`, a `DependencyGraph`, or a spaCy `Doc` or `Span`."""
    # Their shapes tell them apart, so that neither library has to be imported.
    if isinstance(given, Tree):
        return given
    if isinstance(given, list) and hasattr(given, "label"):
        return phrase_tree(from_nltk(given), "an nltk.Tree")
    if hasattr(given, "doc") and hasattr(given, "sents"):
        return Tree.join(doc_sentences(given))
    if hasattr(given, "nodes") and hasattr(given, "triples"):
        return _from_graph(given)
    raise InputError(
        "a text is a string, a Tree, an nltk.Tree, a DependencyGraph or a spaCy Doc, "
        f"not {type(given).__name__}"
    )


def _from_graph(graph: Any) -> Tree:
    nodes = [node for at, node in sorted(graph.nodes.items()) if at and node["word"] is not None]
    numbers = {0: -1} | {node["address"]: n for n, node in enumerate(nodes)}
    for node in nodes:
        if node["head"] not in numbers:
            raise InputError(f"the word {node['word']!r} has no head in its DependencyGraph")

    def column(name: str) -> list[str] | None:
        values = [node[name] or "_" for node in nodes]
        return None if "_" in values else values

    words, lemmas, tags = [node["word"] for node in nodes], column("lemma"), column("ctag")
    return dependency_tree(
        words,
        [numbers[node["head"]] for node in nodes],
        None if lemmas == words else lemmas,  # where it has no lemmas, NLTK repeats the words
        tags and [universal_tag(tag) for tag in tags],
        column("rel"),
    )
