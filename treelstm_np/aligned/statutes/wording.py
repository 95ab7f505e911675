"""The words and phrases by which statutes are drafted, and by which people restate them."""

import functools
import re

from treelstm_np.aligned.english import word_set


def _phrases(**groups: str) -> dict[tuple[str, ...], str]:
    return {tuple(p.split()): name for name, all_ in groups.items() for p in all_.split(",")}


# What opens a condition. A clause has a finite verb of its own, and a phrase has none.
CLAUSE_MARKERS = _phrases(
    condition="if, when, whenever, where, once, after, because, as long as, so long as, "
    "in cases where, in the case where, in a case where, in cases in which, in the event that, "
    "on condition that, provided that, to the extent that",
    exception="unless, until, before, except when, except where, except if, except in cases where",
    necessary="only if, only when, only where, only after",
    concession="even if, even when, even where, even though, although, though, even in cases where",
    indifferent="whether or not, whether, regardless of whether, irrespective of whether",
)
PHRASE_MARKERS = _phrases(
    condition="in the case of, in case of, in the event of, including",
    exception="except, excluding, other than, but not, and not, rather than, save for, apart from",
    necessary="only, solely, limited to",
    concession="even, notwithstanding, despite, in spite of",
    indifferent="regardless of, irrespective of, no matter, however long, with or without, "
    "whatever",
)
RELATIVES = word_set("who whom whose which that whoever")
NEGATORS = word_set("not n't no never neither nor none nothing nobody cannot non")
# These deny the words after them, as "failed to register" does.
DENYING = word_set("without fail failure neglect lack absence absent omit refuse unable before")
DENYING |= {"free from", "yet to"}
ABSOLUTES = word_set("always never")
TOTALS = word_set("all whole wholly entire entirely full fully")
PROVISIONS = word_set("article articles section paragraph provision rule foregoing")
# A tagger trained on news takes these for plural nouns.
VERBS_LIKE_NOUNS = word_set(
    "lapses vests bears ranks ends releases binds passes ceases forfeits remains remain belongs"
)

# The words between a subject and its predicate, by lemma, as in "is not entitled to rescind".
MODALITY = {
    **dict.fromkeys(word_set("must shall should need obligate oblige require duty"), "must"),
    **dict.fromkeys(word_set("obligation obliged obligated necessary"), "must"),
    **dict.fromkeys(word_set("may can ca could cannot entitle entitled right able allow"), "may"),
    **dict.fromkeys(word_set("permit free possible power empower unable impossible"), "may"),
    **dict.fromkeys(word_set("preclude prevent prohibit bar forbid"), "may"),
}
REVERSING = word_set(
    "preclude prevent prohibit bar forbid unable impossible refuse cease lose forfeit fail exempt"
)
AUXILIARY = REVERSING | word_set(
    "deem presume treat regard consider remain become continue get come take give make one law"
)
# These say nothing of the case, so a hypothesis need not repeat them.
EMPTY = word_set(
    """article paragraph item provision preceding precede case event thing relevant respect
    forth refer prescribe mutatis mutandis apply provide rule time make do have be person one
    deem treat regard consider"""
)

# Each line is one notion. The lemmas after a slash deny it.
_NOTIONS = """
    know knowledge aware knowingly learn discover discovery realize realise / unaware ignorant
    negligence negligent negligently fault careless carelessly attributable blame / blameless
    consent permission approval approve assent authorization authorize authorise / objection object
    agree agreement stipulate stipulation otherwise
    notify notice notification inform tell warn announce
    write writing written document letter / oral orally verbal verbally telephone
    register registration record / unregistered
    demand claim request ask seek recover reclaim
    compensate compensation reimburse reimbursement indemnify damages
    pay payment repay repayment settle / unpaid
    expense cost fee bill charge
    damage loss harm injury injure
    liable liability responsible responsibility answerable answer
    rescind rescission cancel cancellation revoke revocation terminate termination withdraw voidable
    effective effect valid bind binding bound force stand survive / void invalid ineffective null
    exist subsist / extinguish extinction lapse expire expiry expiration end release discharge
    include count cover extend / exclude
    acquire acquisition obtain gain
    belong own ownership vest
    assert invoke enforce
    deliver delivery hand
    return restore restoration restitution refund
    retain keep withhold hold
    transfer assign assignment convey
    waive waiver renounce renunciation abandon
    die death dead deceased / alive
    bankrupt bankruptcy insolvent insolvency / solvent
    urgent urgency emergency pressing imminent
    gratuitous gratuitously
    intentional intent intentionally deliberate deliberately willful willfully / accidental
    minor / adult
    gross grossly / slight slightly
    whole entire full entirety entirely wholly / part partial partly partially
    priority prevail precedence ahead
    repair mend
    complete completion finish
    receive receipt
    begin start commence commencement
    elapse pass
    retroactive retroactively / future
    buy purchase
    sell sale
    obligor debtor
    obligee creditor
    lessee tenant
    lessor landlord
    buyer purchaser
    seller vendor
    guarantor surety
    employee worker
"""
NOTIONS = {
    lemma: (line.split()[0], sign)
    for line in _NOTIONS.strip().splitlines()
    for sign, lemmas in zip((1, -1), line.split("/"), strict=False)
    for lemma in lemmas.split()
}
IDIOMS = {
    ("good", "faith"): ("know", -1),
    ("bad", "faith"): ("know", 1),
    ("due", "care"): ("negligence", -1),
    ("reasonable", "care"): ("negligence", -1),
    ("the", "contrary"): ("agree", 1),
    ("of", "charge"): ("gratuitous", 1),
}

# The roles that a verb gives to its subject, and to the party after `to`, `from` or `with`.
_DEALS = """sell:seller:buyer buy:buyer:seller purchase:buyer:seller lend:lender:borrower
    borrow:borrower:lender lease:lessor:lessee rent:lessor:lessee let:lessor:lessee
    pledge:pledgor:pledgee mortgage:mortgagor:mortgagee assign:assignor:assignee
    transfer:transferor:transferee deposit:depositor:depositary donate:donor:donee
    owe:obligor:obligee guarantee:guarantor:obligee employ:employer:employee own:owner:"""
DEALS = {verb: roles for verb, *roles in (deal.split(":") for deal in _DEALS.split())}

_SUFFIX = re.compile(r"(?<=\w{4})(?:ation|ment|ance|ence|ion|ity|al|ly|y)$|(?<=\w{3})(?:ing|ed|e)$")
_PREFIX = re.compile(r"un(?!der|i)(?=\w{3,}(?:ed|able|ful|en|wn|ly)$)|non-?(?=\w{4})")


@functools.lru_cache(maxsize=2**14)
def notion(lemma: str) -> tuple[str, int]:
    """A key that related words share, and -1 if this word denies it, as `unpaved` does `pave`."""
    if lemma in NOTIONS:
        return NOTIONS[lemma]
    if prefix := _PREFIX.match(lemma):
        key, sign = notion(lemma[prefix.end() :])
        return key, -sign
    return _SUFFIX.sub("", lemma), 1


# Most roles are known by an ending such as -or or -ee. These lists mend that guess.
ROLES = word_set(
    """principal agent court heir spouse custodian guardian ward finder minor parent child landlord
    surety customer client resident member lessor lessee obligor obligee pledgor pledgee
    mortgagor mortgagee"""
)
NOT_ROLES = word_set(
    """order matter manner water letter number transfer offer register counter guarantee error
    boundary remainder paper power favor labor floor timber"""
)
# A fact that has one of these notions speaks of any condition that has it, whatever else they say.
DECISIVE = word_set(
    """know negligence gross consent agree notify register write intentional gratuitous urgent
    bankrupt"""
)
