"""Statutes: how they are read, and what is found when a hypothesis is tested against them."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelstm_np.aligned.analysis import analyse
from treelstm_np.aligned.content_heads import content_heads
from treelstm_np.aligned.features import NAMES, describe
from treelstm_np.aligned.logic.meaning import interpret
from treelstm_np.aligned.logic.syntax import syntax_of
from treelstm_np.aligned.matching import links
from treelstm_np.aligned.statutes.features import (
    STATUTE_FINDINGS,
    find,
    statute_features,
    without_captions,
)
from treelstm_np.aligned.statutes.generated import DOUBTED, statute_pairs
from treelstm_np.aligned.statutes.layout import sentences
from treelstm_np.cells import Inputs
from treelstm_np.pairs import ENTAILMENT
from treelstm_np.settings import settings_for
from treelstm_np.trees import Tree

ANNOTATED = ("lemmas", "tags", "relations")
LOAN = """\
(Loan of Tools) Article 40 (1) A borrower must return a tool within two weeks after the
lender demands it; provided, however, that this does not apply if the tool was destroyed
by a flood.
(2) A borrower may not lend the tool to a third party without the consent of the lender.
(3) The lender bears the cost of sharpening, unless otherwise agreed.
(4) A lender who knew of a defect is liable for injury that the defect causes."""
FIND = """\
(Finders) Article 7 (1) A finder who keeps a stray goat for six months acquires its
ownership.
(2) The period is two months if the finder has published a notice.
(3) The owner may demand the return of the goat within one year from the day it strayed.
(4) The right under the preceding paragraph is extinguished if the goat is sold to a
buyer in good faith.
(Sheep) Article 8 The preceding Article applies mutatis mutandis to sheep, but not to
horses."""
SALE = """\
Article 21 (1) A buyer may cancel a sale in the following cases:
(i) the seller refuses delivery;
(ii) the goods are counterfeit; or (iii) the seller is bankrupt.
(2) A cancellation is effective only if it is made in writing.
(3) A seller must obtain the approval of the court to resell the goods.
(4) A buyer who cancels must give thirty days' notice, even if the seller was negligent.
(5) A penalty may not exceed 50,000 yen.
(6) A claim for the price is extinguished if it is not exercised for three years."""
WARD = """\
Article 5 (1) A gift made by a ward without the consent of the guardian is void.
(2) The voidness may not be asserted against a third party in good faith and without
negligence.
(3) Notwithstanding paragraph (1), a gift of food is valid.
(4) A person who has reached the age of sixteen may open an account.
(5) The guardian or an heir may demand an inventory.
(6) The appointment of a deputy requires the permission of the court."""
FIELD = """\
Article 30 (1) A neighbour may cross the field after giving notice; provided, however, that no
notice is required if there is a fire.
(2) A person who tills the field for ten years acquires the field.
(3) The period is five years if that person was in good faith.
(4) The court may, at the request of the tenant, extend the lease.
(5) A neighbour may claim damages within one year from the time of the flood.
(6) The tenant bears the cost of fences, unless otherwise agreed.
Article 31 A tenant may fell a tree only if:
(i) the tree is diseased; or
(ii) the tree is dangerous.
Article 32 The provisions of the preceding Article apply mutatis mutandis to a keeper.
Article 33 The preceding three Articles do not apply to a public park."""


def read(text, hypothesis, annotations=ANNOTATED, wordnet=True):
    """The arguments of `find`."""
    chosen = settings_for(annotations=annotations, wordnet=wordnet)
    trees = [without_captions(content_heads(tree)) for tree in (text, hypothesis)]
    analyses = [analyse(tree, chosen) for tree in trees]
    sides = (syntax_of(*both, chosen) for both in zip(trees, analyses, strict=True))
    return *map(interpret, sides), links(*analyses)


def found(text, hypothesis, **options):
    return [finding.name for finding in find(*read(text, hypothesis, **options))]


CASES = {
    LOAN: """\
Y A borrower need not return a tool that a flood has destroyed.
N A borrower must return a tool even if it was destroyed by a flood.
N A borrower must return a tool within two months after the lender demands it.
N A borrower must return a tool within one week after the lender demands it.
Y A borrower is obliged to return a tool within fourteen days after the lender demands it.
Y A lent a saw to B. If A consents, B may lend the saw to C.
N A borrower may lend the tool to a third party regardless of whether the lender consents.
Y A borrower needs the consent of the lender in order to lend the tool to a third party.
Y A borrower may lend the tool to a third party only if the lender consents.
N In the absence of an agreement, the cost of sharpening is borne by the borrower.
Y A lent a saw to B, and they made no agreement on costs. A bears the cost of sharpening.
N A lent a saw to B, and they made no agreement on costs. B bears the cost of sharpening.
N B borrowed a saw from A. B must bear the cost of sharpening.
N A lender who was unaware of a defect is liable for injury that it causes.
N A lender is liable for injury caused by a defect whether or not the lender knew of it.
Y A lent a saw to B, knowing that it had a defect. B did not know of the defect and was \
injured. A is liable for the injury.
""",
    FIND: """\
Y A found a stray goat and kept it for eight months. A acquires its ownership.
N A found a stray goat and kept it for four months. A acquires its ownership.
Y A finder who keeps a stray goat for three weeks does not acquire its ownership.
Y The owner may not demand the return of the goat after one year has passed since it strayed.
N The owner may demand the return of the goat even after two years have passed since it \
strayed.
N The owner may no longer demand the return of the goat once six months have passed since it \
strayed.
Y The owner may demand the return of the goat until one year has passed since it strayed.
N The owner may demand the return of a goat that was sold to a buyer in good faith.
Y The right of the owner is not extinguished if the goat is sold to a buyer who knew that it \
had strayed.
Y A finder who keeps a stray sheep for six months acquires its ownership.
N A finder who keeps a stray horse for six months acquires its ownership.
""",
    SALE: """\
Y A buyer may cancel a sale if the goods are counterfeit, even if the seller is solvent.
N A buyer may cancel a sale only if the seller is bankrupt.
N A buyer must cancel a sale if the seller refuses delivery.
N A cancellation made orally is effective.
Y A cancellation that is not made in writing has no effect.
N A seller may resell the goods without the approval of the court.
Y A seller may not resell the goods unless the court approves.
N A buyer who cancels need not give notice if the seller was negligent.
N A buyer who cancels must give sixty days' notice.
Y A penalty of 80,000 yen is not permitted.
N A penalty may not exceed 30,000 yen.
N A claim for the price is extinguished if it is not exercised for two years.
Y A sold goods to B and has not exercised the claim for the price for four years. A can no \
longer claim the price.
Y A sold goods to B and has not exercised the claim for the price for two years. The claim is \
not extinguished.
""",
    FIELD: """\
Y A neighbour may cross the field without notice if there is a fire.
N A neighbour may cross the field without notice.
Y A tilled the field in good faith for six years. A acquires the field.
N A tilled the field in good faith for three years. A acquires the field.
N The court must extend the lease if the tenant requests it.
N A neighbour may claim damages within one year from the time when the harvest is sold.
N A neighbour may claim all damages within one year from the time of the flood.
Y The parties may agree that the owner bears the cost of fences.
Y A tenant may fell a tree that is diseased.
N A tenant may fell a tree that is not diseased and not dangerous.
Y A keeper may fell a tree that is dangerous.
N A tenant may fell a diseased tree in a public park.
N A neighbour may bake bread.
""",
    WARD: """\
N A gift that a ward made with the consent of the guardian is void.
Y A gift made by a ward without the consent of the guardian has no effect.
Y The voidness may be asserted against a third party in bad faith.
N The voidness may not be asserted against a third party who was in good faith but negligent.
N A gift of food made by a ward without the consent of the guardian is void.
N A, who is fifteen years old, may open an account.
Y A person aged seventeen may open an account.
Y An heir may demand an inventory.
N Only the guardian may demand an inventory.
N A deputy may be appointed without the permission of the court.
Y A deputy may not be appointed unless the court permits it.
""",
}


@pytest.mark.parametrize(
    ("statute", "line"),
    [pytest.param(s, line, id=line) for s, lines in CASES.items() for line in lines.splitlines()],
)
def test_the_claimed_effect_follows_or_differs(english, statute, line):
    expected = "effect_follows" if line[0] == "Y" else "effect_differs"
    assert found(english(statute), english(line[2:]))[-1] == expected


@pytest.mark.parametrize(
    ("hypothesis", "name", "words"),
    [
        ("A borrower must return a tool that a flood destroyed.", "exception_met", "flood"),
        ("A lender who was unaware of a defect is liable.", "condition_fails", "knew"),
        ("A lender who was aware of a defect is liable.", "condition_met", "knew"),
        ("The borrower bears the cost of sharpening.", "other_party", "lender bears"),
        ("A borrower must return a tool within ten weeks.", "beyond_rule", "two weeks"),
    ],
)
def test_a_finding_marks_its_words_of_the_statute(english, hypothesis, name, words):
    text = english(LOAN)
    features = statute_features(*read(text, english(hypothesis)))
    marked = features[: len(text), list(STATUTE_FINDINGS).index(name)].nonzero()[0]
    assert words in " ".join(text.words[t] for t in marked)


def test_findings_replace_an_open_proof_unless_the_model_is_too_old_for_them(english):
    case = english("A lent a saw to B. If A consents, B may lend the saw to C.")
    pairs = [(LOAN, case), ("A borrower may keep a saw.", english("A borrower may keep a tool."))]
    trees = [(content_heads(english(text)), content_heads(h)) for text, h in pairs]
    sizes = [len(text) + len(h) for text, h in trees]
    inputs = Inputs(np.ones((1, 2), np.float32), np.zeros(sum(sizes), np.intp))

    def has_terms(node_features):
        settings = settings_for(annotations=ANNOTATED, wordnet=True, node_features=node_features)
        flags = describe(trees, inputs, settings).features[:, NAMES.index("term")]
        return [part.any() for part in np.split(flags, sizes[:1])]

    assert has_terms(len(NAMES)) == [False, True]
    assert has_terms(len(NAMES) - len(STATUTE_FINDINGS)) == [True, True]


def test_a_text_that_is_no_statute_has_no_findings(english):
    news = english("The minister (45) said in an article that voters may stay at home if it rains.")
    assert found(news, english("Voters may stay at home.")) == []
    assert found(english(LOAN), english(LOAN)) == []


@pytest.mark.parametrize(
    "text",
    [
        "The recipient may copy the files; provided, however, that each copy is marked.",
        "Article 19 said that reporters may be refused access.",
        "The duty does not extend to: (4) files that the recipient may lawfully hold.",
    ],
)
def test_a_contract_or_a_citation_is_no_statute(english, text):
    assert found(english(text), english("The recipient may copy the files.")) == []


@pytest.mark.parametrize(("role", "verdict"), [("seller", "follows"), ("farmer", "differs")])
def test_a_case_is_tested_against_a_rule_with_no_heading(english, role, verdict):
    case = english(f"B is a {role}. B must weigh the grain.")
    assert found(english("A seller must weigh the grain."), case)[-1] == f"effect_{verdict}"


@pytest.mark.parametrize(
    "opening",
    [
        "(Loan of Tools) Article 40 ",
        "(Loan of Tools)\nArticle 40-2\n(1)",
        "Article 40 (Loan of Tools) ",
        "Article 39 A gift is void.\n(Loan of Tools)Article 40 ",
    ],
)
def test_a_caption_is_hidden_and_other_brackets_are_not(english, opening):
    tree = english(opening + "A borrower (but no heir) must return a saw.")
    hidden = without_captions(tree)
    assert hidden.text == tree.text.replace("Loan of Tools", "- - -")
    assert hidden.parents == tree.parents


def test_items_need_no_stops_and_a_reference_is_no_heading():
    text = "article 3 ( 1 ) it ends if : ( i ) he dies ( ii ) he sells . ( 2 ) article 2 applies"
    words = text.split()
    assert [(" ".join(words[j] for j in s.nodes), *s[1:]) for s in sentences(words)] == [
        ("it ends if", "3", "1", "main"),
        ("he dies", "3", "1", "item"),
        ("he sells", "3", "1", "item"),
        ("article 2 applies", "3", "2", "main"),
    ]


def test_generated_pairs_are_read_as_they_were_built():
    pairs = list(statute_pairs(10 * (DOUBTED + 1), Random(0)))
    built = {}
    for text, hypothesis, label in pairs:
        built.setdefault((text, hypothesis), label)  # a doubted pair has its true label first
    assert len(pairs) - len(built) == 10
    assert sum(label == ENTAILMENT for *_, label in pairs) == len(pairs) / 2
    taught = set()
    for trees, label in built.items():
        taught.update(names := found(*trees, wordnet=False))
        assert (names[-1] == "effect_follows") == (label == ENTAILMENT)
    assert taught == set(STATUTE_FINDINGS)


WORDS = st.lists(
    st.sampled_from(
        """( ) 1 i , . ; : article paragraph preceding following provided this does not apply if
        only unless who and or but may must is buyer seller B sells two days consent to""".split()  # noqa: SIM905
    ),
    min_size=1,
    max_size=40,
)


@given(WORDS, WORDS)
def test_any_words_can_be_read(text, hypothesis):
    trees = Tree.chain(["Article", "1", "buyer", *text]), Tree.chain(hypothesis)
    features = statute_features(*read(*trees, annotations=(), wordnet=False))
    assert features.shape == (len(text) + 3 + len(hypothesis), len(STATUTE_FINDINGS))
    assert features[-1, -2:].sum() <= 1  # the effect never both follows and differs
