"""Natural logic: the features that each construction leaves on the nodes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelstm_np.aligned.content_heads import content_heads
from treelstm_np.aligned.examples import Examples
from treelstm_np.aligned.features import NAMES
from treelstm_np.aligned.inference.proof import MISMATCHES
from treelstm_np.aligned.repairs import share_parse
from treelstm_np.cells import Inputs
from treelstm_np.check.strategies import parent_lists, seeds
from treelstm_np.errors import InputError
from treelstm_np.settings import settings_for
from treelstm_np.trees import Tree

ANNOTATIONS = ("lemmas", "tags", "relations")


def features(text, hypothesis, **changes):
    """(N, F) for the text's nodes and then the hypothesis's."""
    inputs = Inputs(np.ones((1, 2)), np.zeros(len(text) + len(hypothesis), np.intp))
    chosen = settings_for(**{"annotations": ANNOTATIONS, "wordnet": True} | changes)
    return Examples([(text, hypothesis)], inputs, chosen).batch(np.zeros(1, np.intp)).features


def mismatches(text, hypothesis, **changes):
    found = features(text, hypothesis, **changes).any(axis=0)
    return {name for name in MISMATCHES if found[NAMES.index(name)]}


def verdict(text, hypothesis):
    flags = features(text, hypothesis)[0]
    return next((name for name in ("proved", "refuted") if flags[NAMES.index(name)]), "open")


def having(name, tree):
    column = features(tree, tree)[: len(tree), NAMES.index(name)]
    terms = features(tree, tree)[: len(tree), NAMES.index("term")]
    return " ".join(word for word, holds in zip(tree.words, column * terms, strict=True) if holds)


@pytest.mark.parametrize(
    ("sentence", "downward"),
    [
        ("A farmer owns a goat.", ""),
        ("No farmer owns a goat.", "farmer owns goat"),
        ("Every old farmer owns a goat.", "old farmer"),
        ("Not every farmer owns a goat.", "owns goat"),
        ("The farmer does not own a goat.", "own goat"),
        ("The farmer left without a coat.", "coat"),
        ("At most three farmers own a goat.", "farmers own goat"),
        ("The farmer refused to sell a goat.", "sell goat"),
        ("If a farmer sings, the goat leaves.", "farmer sings"),
        ("No farmer who owns no goat is happy.", "farmer happy"),
        ("A tenant who pays the rent may stay.", "tenant pays rent"),
    ],
)
def test_polarity(english, sentence, downward):
    assert having("downward", english(sentence)) == downward


def test_most_is_neither_upward_nor_downward(english):
    assert having("non_monotone", english("Most old farmers own a goat.")) == "old farmers"


FOLLOW = """\
No tree grows on the hill. | No oak grows on the hill.
Each guest received a key. | Each foreign guest received a key.
Few pupils read books. | Few pupils read long books.
Omar does not drink tea or coffee. | Omar does not drink coffee.
Omar bought apples. | Omar bought apples or pears.
All nurses passed the test. | Most nurses passed the test.
Not all nurses passed the test. | Some nurses did not pass the test.
The vet examined the pony. | The pony was examined by the vet.
Lena gave the porter a coin. | Lena gave a coin to the porter.
The singer who hired the driver smiled. | The singer hired the driver.
The chef and the waiter left. | The waiter left.
Lena sold a bike to Omar. | Omar bought a bike from Lena.
There is a lamp under the desk. | A lamp is under the desk.
The bridge is longer than the tunnel. | The tunnel is shorter than the bridge.
Ann is taller than Bo. Bo is taller than Cy. | Ann is taller than Cy.
Lena knows that the shop closed. | The shop closed.
Lena managed to fix the pump. | Lena fixed the pump.
Lena failed to fix the pump. | Lena did not fix the pump.
Omar stayed because the bus left. | The bus left.
Drivers have to stop. | Drivers must stop.
Guests must not smoke. | Guests are not allowed to smoke.
The ticket is not invalid. | The ticket is valid.
The farm has 250 sheep. | The farm has more than 100 sheep.
The farm has twenty five sheep. | The farm has 25 sheep.
The trip took two hours. | The trip took 120 minutes.
The mill opened on 4 June 1921. | The mill opened in 1921.
The mill opened in 1921. | The mill opened before 1950.
The train leaves at 15:00. | The train leaves at 3 pm.
If the alarm rings, the gate closes. The alarm rings. | The gate closes.
A member may not vote unless the fee is paid. | A member may vote only if the fee is paid.
The plot belongs to C, the heir. | The plot belongs to C.
Lena visited the mill. So did Omar. | Omar visited the mill.
Lena visited the mill, but Omar didn't. | Omar did not visit the mill.
Omar blamed himself. | Omar blamed Omar.
The bus is not as fast as the tram. | The tram is faster than the bus.
Lena earns more than Omar. | Omar earns less than Lena.
The pony is bigger than the goat. | The goat is smaller than the pony.
Omar no longer smokes. | Omar used to smoke.
Omar almost fell. | Omar did not fall.
We ordered rice instead of bread. | We did not order bread.
The fox killed the hen. | The hen died.
It was Lena who rang the bell. | Lena rang the bell.
Either Lena or Omar rang. Lena did not ring. | Omar rang.
Everyone except Omar passed the test. | Omar did not pass the test.
Not a single guest complained. | Not a single guest complained loudly.
There is little hope of rain. | There is little hope of heavy rain.
Half of the pupils walk to school. | Some pupils walk to school.
Lena speaks both Greek and Polish. | Lena speaks Polish.
Fewer than five workers sang or danced. | Fewer than five workers sang.
The cook is not making food. | The cook is not making lasagna.
Lena took first place. | Lena took 1st place.
A member who is 18 years of age or older may vote. | A member who is 30 years of age may vote.
A member may not sell the plot without consent. | A member must obtain consent to sell the plot.
THE CLUB DIDN'T HIRE THE COACH. | the club didnt hire the coach
"""
RULE = "A keeper is liable for the damage; provided, however, that this does not apply if "
RULE += "a thief opened the gate."
NUMBERED = "(1) A member may use the pool.\\n(2) A member must wear a badge.\\n"
NUMBERED += "(3) Paragraph (1) does not apply if the water is dirty."
FOLLOW += f"""\
{RULE} | A keeper is not liable for the damage if a thief opened the gate.
{NUMBERED} | A member may not use the pool if the water is dirty.
{NUMBERED} | A member must wear a badge if the water is dirty.
"""


@pytest.mark.parametrize("pair", FOLLOW.splitlines())
def test_a_valid_inference_meets_no_mismatch(english, pair):
    assert not mismatches(*map(english, pair.replace("\\n", "\n").split(" | ")))


BLOCKED = f"""\
invalid_edit | No oak grows on the hill. | No tree grows on the hill.
invalid_edit | Each foreign guest received a key. | Each guest received a key.
invalid_edit | Omar bought apples or pears. | Omar bought apples.
invalid_edit | Lena is a former judge. | Lena is a judge.
invalid_edit | The soup is not hot. | The soup is cold.
invalid_edit | Ann is taller than Bo. | Ann is shorter than Bo.
invalid_edit | The deed is dated 05/04/2011. | The deed is dated 05/09/1987.
invalid_edit | The bus leaves at 8:15. | The bus leaves at 8:50.
invalid_edit | The dam cost 3 million euros. | The dam cost 3 billion euros.
invalid_edit | Chapter 300 protects the tenants. | The law protects more than 200 tenants.
invalid_edit | Norway praised the plan. | WHO praised the plan.
invalid_edit | Norway praised the plan. | US praised the plan.
invalid_edit | Brown praised the plan. | May praised the plan.
invalid_edit | C lent the van to B. | A lent the van to B.
wrong_argument | The vet examined the pony. | The vet was examined by the pony.
wrong_argument | Spain sells oil to Mali. | Mali sells oil to Spain.
wrong_argument | The clerk behind the judge coughed. | The judge coughed.
wrong_argument | The bridge is longer than the tunnel. | The tunnel is longer than the bridge.
wrong_argument | The pipe burst because the wall fell. | The wall fell because the pipe burst.
opposite_preposition | Omar left before the storm. | Omar left after the storm.
other_sign | Lena failed to fix the pump. | Lena fixed the pump.
other_sign | THE CLUB DIDN'T HIRE THE COACH. | THE CLUB HIRED THE COACH.
other_sign | the club didnt hire the coach | the club hired the coach
other_sign | {RULE} | A keeper is liable for the damage if a thief opened the gate.
unasserted | Lena denied that she broke the pump. | Lena broke the pump.
unasserted | If the alarm rings, the gate closes. | The alarm rings.
unasserted | Omar sang, or Lena danced. | Lena danced.
only_reported | Omar said that the shop closed. | The shop closed.
dropped_condition | If the alarm rings, the gate closes. | The gate closes.
stronger_quantifier | Some nurses passed the test. | All nurses passed the test.
other_modality | Guests may sign the book. | Guests must sign the book.
other_modality | Guests need not pay. | Guests must not pay.
other_modality | The shop probably closed. | The shop closed.
other_time | Lena will sell the boat. | Lena sold the boat.
other_time | Lena used to own a boat. | Lena owns a boat.
other_sign | We ordered rice instead of bread. | We ordered bread.
other_sign | Lena visited the mill, but Omar didn't. | Omar visited the mill.
wrong_argument | Lena is Omar's boss. | Omar is Lena's boss.
wrong_argument | While the judge read the baby slept. | The judge read the baby.
wrong_argument | Every pilot has a badge. Lena has a badge. | Lena is a pilot.
stronger_quantifier | Guests may take tea or coffee. | Guests may take tea and coffee.
dropped_condition | In case the baker slept, the nurse ran. | The nurse ran.
other_degree | Ann is taller than Bo. | Ann is tall.
"""


@pytest.mark.parametrize("case", BLOCKED.splitlines())
def test_an_invalid_inference_meets_its_mismatch(english, case):
    name, *pair = case.split(" | ")
    assert name in mismatches(*map(english, pair))


def tree(spelt):
    """From `word/lemma/TAG/arc/head` for each word, with heads counted from 1."""
    words, lemmas, tags, arcs, heads = zip(*(w.split("/") for w in spelt.split()), strict=True)
    return Tree(words, [int(head) - 1 for head in heads], lemmas, tags, arcs)


# Each sentence as spaCy parses it, and as Universal Dependencies does.
SCHEMES = {
    "passive": (
        "cats/cat/NOUN/nsubjpass/3 were/be/AUX/auxpass/3 fed/feed/VERB/ROOT/0 "
        "by/by/ADP/agent/3 Ann/Ann/PROPN/compound/6 Lee/Lee/PROPN/pobj/4",
        "cats/cat/NOUN/nsubj:pass/3 were/be/AUX/aux:pass/3 fed/feed/VERB/root/0 "
        "by/by/ADP/case/5 Ann/Ann/PROPN/obl/3 Lee/Lee/PROPN/flat/5",
    ),
    "copula": (
        "cats/cat/NOUN/nsubj/2 are/be/AUX/ROOT/0 not/not/PART/neg/2 safe/safe/ADJ/acomp/2 "
        "without/without/ADP/prep/2 bells/bell/NOUN/pobj/5",
        "cats/cat/NOUN/nsubj/4 are/be/AUX/cop/4 not/not/PART/advmod/4 safe/safe/ADJ/root/0 "
        "without/without/ADP/case/6 bells/bell/NOUN/obl/4",
    ),
    "conjuncts": (
        "none/none/NOUN/nsubj/4 of/of/ADP/prep/1 us/we/PRON/pobj/2 saw/see/VERB/ROOT/0 "
        "cats/cat/NOUN/dobj/4 dogs/dog/NOUN/conj/5 or/or/CCONJ/cc/6 hens/hen/NOUN/conj/6",
        "none/none/NOUN/nsubj/4 of/of/ADP/case/3 us/we/PRON/nmod/1 saw/see/VERB/root/0 "
        "cats/cat/NOUN/obj/4 dogs/dog/NOUN/conj/5 or/or/CCONJ/cc/8 hens/hen/NOUN/conj/5",
    ),
}


@pytest.mark.parametrize("name", SCHEMES)
def test_both_schemes_give_one_tree_and_the_same_features(name):
    spacy, ud = map(tree, SCHEMES[name])
    assert content_heads(spacy) == content_heads(ud) == content_heads(content_heads(ud))
    other = tree("cats/cat/NOUN/nsubj/2 fed/feed/VERB/root/0 Lee/Lee/PROPN/obj/2")
    assert (features(spacy, other, wordnet=False) == features(ud, other, wordnet=False)).all()


def test_near_copies_share_one_parse():
    good = tree("cooks/cook/NOUN/nsubj/2 make/make/VERB/root/0 food/food/NOUN/obj/2")
    bad = tree("cooks/cook/NOUN/compound/2 make/make/NOUN/root/0 dal/dal/ADV/advmod/2")
    for mended in (share_parse(good, bad)[1], share_parse(bad, good)[0]):
        assert (mended.words, mended.relations) == (bad.words, good.relations)
    # The shorter text lacks a head of the longer, so it is no part of that tree.
    longer = tree("say/say/VERB/root/0 cooks/cook/NOUN/nsubj/1 make/make/VERB/ccomp/1")
    shorter = tree("cooks/cook/NOUN/nsubj/2 make/make/VERB/root/0")
    assert share_parse(longer, shorter) == (longer, shorter)


WORDS = """did as almost instead used little half absence
    dog cat runs is not no every if unless only or and 5 more than at most 10:30 may apply
    provided that to failed who there than older A ( ) . of all without even"""
ARCS = """nsubj nsubjpass dobj amod prep pobj pcomp aux conj cc nummod det neg mark advcl ccomp
    xcomp relcl acl attr acomp expl case obl nmod flat appos cop advmod agent ROOT"""


def random_tree(parents, rng):
    words = rng.choice([*WORDS.split(), ""], len(parents)).tolist()
    tags = rng.choice(["NOUN", "VERB", "ADJ", "PROPN", ""], len(parents)).tolist()
    return Tree(words, parents, words, tags, rng.choice(ARCS.split(), len(parents)).tolist())


@settings(max_examples=300)
@given(parent_lists(9), parent_lists(9), seeds, st.sampled_from(["tree", "tree", "chain", "bag"]))
def test_no_tree_is_too_odd_and_each_follows_from_itself(one, two, seed, structure):
    rng = np.random.default_rng(seed)
    a, b = random_tree(one, rng), random_tree(two, rng)
    assert np.isfinite(features(a, b, wordnet=False, structure=structure)).all()
    assert not mismatches(a, a, wordnet=False, structure=structure)


def test_a_statute_follows_from_itself(english):
    statute = english(f"Article 9\n{NUMBERED}\n(4) {RULE}".replace("\\n", "\n"))
    assert not mismatches(statute, statute)


def test_the_product_of_the_lengths_is_limited():
    long = Tree.chain(["word"] * 6000)
    with pytest.raises(InputError, match="6,000 tokens and its hypothesis 6,000"):
        features(long, long)


def test_a_sentence_vector_is_the_state_at_the_top_of_the_converted_tree(quick):
    copular = tree("dog/dog/NOUN/nsubj/2 is/be/AUX/ROOT/0 small/small/ADJ/acomp/2")
    encoding = quick().encode(copular)
    assert encoding.tree.parents == (2, 2, -1)
    assert (encoding.sentence == encoding.nodes[2]).all()


def test_a_clause_that_modifies_a_clause_can_be_relative():
    spelt = "it/it/PRON/nsubj/2 fell/fall/VERB/root/0 which/which/PRON/nsubj/4 "
    assert content_heads(tree(spelt + "hurt/hurt/VERB/advcl:relcl/2")).relations[3] == "acl:relcl"
