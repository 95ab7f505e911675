"""Kinds of pair that word matching gets wrong, and changes of wording that must change nothing."""

import pytest

from tests.aligned.test_logic import features, verdict
from treelstm_np.aligned.features import NAMES

# `proved`, `refuted`, `unblocked` (only a guess stands in for the proof) or `blocked`.
CASES = """\
blocked | The clerk is an organist. | The clerk is an organiser.
blocked | The firm hired a consultant. | The firm hired a consul.
blocked | Lena sang loudly. | Lena sang well.
blocked | The lake was rough. | The lake was still.
blocked | Omar wrote a letter. | Omar wrote a will.
blocked | The keys are in the drawer. | The keys are on the drawer.
blocked | Omar is a so-called expert. | Omar is an expert.
blocked | The road is partly closed. | The road is closed.
blocked | The guard purportedly slept. | The guard slept.
blocked | Rents fell. | Rents went up.
refuted | The home side lost 3-1. | The home side lost 3-2.
refuted | The van costs £30k. | The van costs £30.
refuted | The firm lost €4m. | The firm lost €4bn.
refuted | The fund holds $5,000,000,002. | The fund holds $5,000,000,001.
blocked | Lena lives in flat 4B. | Lena lives in flat 4C.
blocked | The dose is ≤ 5 mg. | The dose is ≥ 5 mg.
proved | The firm lost two and a half billion euros. | The firm lost 2.5 billion euros.
proved | The school has three hundred and six pupils. | The school has 306 pupils.
proved | Lena was born on 3 May 1970. | Lena was born in May 1970.
proved | The film lasts 90 minutes. | The film lasts an hour and a half.
proved | A quarter of the voters stayed home. | 25% of the voters stayed home.
proved | One in five nurses resigned. | 20% of the nurses resigned.
proved | Four of the six boats sank. | Most of the boats sank.
blocked | Two of the six boats sank. | Most of the boats sank.
blocked | Members may borrow books. | Only members may borrow books.
blocked | The shop opens on Sundays. | The shop opens only on Sundays.
blocked | The bus is not always full. | The bus is never full.
proved | The bus is never full. | The bus is not always full.
proved | Every student passed. | Most students passed.
blocked | All the guests left. | At least three guests left.
proved | Only adults may enter. | People who are not adults may not enter.
blocked | Lena painted every room but the attic. | Lena painted the attic.
blocked | Lena is the first woman to win the race. | Lena is the first person to win the race.
proved | The lift did not work, but the guests laughed. | The guests laughed.
proved | The boy did not eat his lunch or drink water. | The boy did not drink water.
proved | The clerk did not sign the form or return letters. | The clerk did not return letters.
proved | The guest refused to pay the bill and left the inn. | The guest did not pay the bill.
blocked | Should the tenant leave, the lease ends. | The lease ends.
blocked | Assuming the bus comes, we leave at noon. | We leave at noon.
proved | If Lena had caught the bus, she would have come. | Lena did not catch the bus.
proved | If the lamp is lit, the shop is open. The shop is not open. | The lamp is not lit.
blocked | If the lamp is lit, the shop is open. The lamp is not lit. | The shop is not open.
blocked | Omar has three sons and two daughters. | Omar has three daughters.
blocked | Omar hoped for a prize. | There was a prize.
blocked | Nobody may enter the yard without a pass. | Nobody may enter the yard with a pass.
proved | A clerk may not leave unless the judge agrees or there is a fire. \
| A clerk may leave if there is a fire.
refuted | The shop isn´t open. | The shop is open.
refuted | Omar can’t swim. | Omar can swim.
proved | The room was small but clean | The room was clean
proved | No worker signed a contract. | No part-time worker signed a new contract.
blocked | Owls hunt mice in these woods. | Owls are hunted by mice in these woods.
unblocked | The king was murdered. | The king is dead.
blocked | The wolf killed the sheep. | The wolf died.
unblocked | Omar is Lena's husband. | Lena is married.
unblocked | The baby is snoring. | The baby is sleeping.
unblocked | Lena founded the firm. | Lena is the founder of the firm.
proved | Omar was born in Paris. | Omar was born in France.
refuted | The van is red. | The van is blue.
refuted | Omar lives in Spain. | Omar lives in Italy.
unblocked | The lid did not fit the jar because it was too small. | The lid was too small.
"""


@pytest.mark.parametrize("case", CASES.splitlines())
def test_the_verdict(english, case):
    expected, *texts = case.split(" | ")
    trees = list(map(english, texts))
    if expected in ("proved", "refuted"):
        assert verdict(*trees) == expected
    else:
        assert verdict(*trees) != "proved"
        assert features(*trees)[0, NAMES.index("unblocked")] == (expected == "unblocked")


PAIRS = (
    ("Lena didn't sell Omar's \"old\" boat.", "Lena sold a boat."),
    ("Lena's dog wasn't fed by Omar.", "Omar didn't feed Lena's dog."),
    ("Omar isn't as tall as Lena.", "Lena is taller than Omar."),
    ("The inn was cheap but damp.", "The inn was damp."),
    ("Lena thanked Omar.", "Omar thanked Lena."),
)


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("'", "’").replace('"old"', "“old”"),
        lambda text: text.replace("'", "´"),
        lambda text: text.replace("'", "`"),
        lambda text: text.removesuffix("."),
        lambda text: f" {text.replace(' ', '  ')} ",
    ],
)
def test_typing_changes_no_feature(english, pair, retype):
    assert (features(*map(english, pair)) == features(*map(english, map(retype, pair)))).all()


@pytest.mark.parametrize("pair", PAIRS)
def test_other_names_and_an_unrelated_sentence_keep_the_verdict(english, pair):
    text, hypothesis = pair
    renamed = (side.replace("Lena", "Maria").replace("Omar", "Mark") for side in pair)
    others = [renamed, (f"{text} It snowed in Oslo.", hypothesis)]
    others.append((f"No trains ran that week. {text}", hypothesis))
    assert {verdict(*map(english, other)) for other in others} == {verdict(*map(english, pair))}
