"""The words that natural logic needs, as data.

A named work gives the idea of a class and its first examples. The lists themselves were written
for this project, and none is copied from a published one.

Words are in lower case. Verbs, nouns and adjectives are lemmas.
"""

from typing import NamedTuple

from treelstm_np.aligned.english import word_set

UP, DOWN, NEITHER = 1, -1, 0  # polarities, which combine by multiplication

# Quantifiers, modals and adverbs lie on scales of strength (Horn 1972), here from 1 to 5.
# Negation turns a scale over: "not all" is as weak as "some", and "not any" as strong as "all".
WEAKEST, PLAIN, STRONGEST = 1, 3, 5


def negate_strength(strength: int) -> int:
    """The strength of an operator, once a negation above it has been moved inside it."""
    return WEAKEST + STRONGEST - strength


class Quantifier(NamedTuple):
    """In "every dog barks", `dog` is the restrictor and `barks` the scope."""

    restrictor: int
    scope: int
    strength: int
    negative: bool = False  # `no` is a negated `some`, and `few` a negated `many`


# Monotonicity of determiners: Barwise and Cooper (1981).
_QUANTIFIERS = {
    "all every each both everyone everybody everything everywhere whoever whatever": Quantifier(
        DOWN, UP, 5
    ),
    "most majority": Quantifier(NEITHER, UP, 4),
    "many much numerous lot lots plenty": Quantifier(UP, UP, 3),
    "several various multiple couple": Quantifier(UP, UP, 2),
    "some someone somebody something somewhere": Quantifier(UP, UP, 1),
    "any either anyone anybody anything anywhere": Quantifier(UP, UP, 1),
    "no neither none nobody nothing nowhere": Quantifier(DOWN, DOWN, 1, negative=True),
    "few": Quantifier(DOWN, DOWN, 3, negative=True),
}
QUANTIFIERS = {word: value for words, value in _QUANTIFIERS.items() for word in words.split()}
GENERIC = Quantifier(DOWN, UP, STRONGEST)  # the unspoken `every` of a rule
# Outside a downward context these mean `every` (free choice: Vendler 1967).
FREE_CHOICE = word_set("any anyone anybody anything anywhere")
_FREQUENCIES = {
    "always invariably": 5,
    "usually normally generally typically mostly": 4,
    "often frequently rarely seldom hardly scarcely": 3,  # the last four negate as well
    "sometimes occasionally": 1,
}
FREQUENCIES = {word: n for words, n in _FREQUENCIES.items() for word in words.split()}
EXCLUSIVES = word_set("only solely exclusively alone")

# Downward-entailing words, and the negative polarity items that only they allow: Ladusaw (1979).
POLARITY_ITEMS = FREE_CHOICE | {"ever"}
NEGATORS = word_set("not n't n’t nt never cannot hardly scarcely rarely seldom")
CONDITION_MARKERS = word_set("if provided providing supposing assuming case long event condition")
TEMPORAL_MARKERS = word_set("when whenever where wherever once")  # conditions, but not of the past
EXCEPTION_MARKERS = word_set("unless except excluding save")
DOWNWARD_PREDICATES = word_set(
    """refuse fail deny doubt forbid prohibit prevent preclude ban bar avoid lack neglect decline
    refrain impossible unable unlikely false untrue illegal unlawful doubtful"""
)
# These head a clause that the sentence does not assert.
OPEN_MARKERS = CONDITION_MARKERS | EXCEPTION_MARKERS | word_set("whether until lest to order")


class Signature(NamedTuple):
    """What a predicate says of its complement: true (1), false (-1) or neither (0)."""

    affirmed: int
    negated: int


# Factives: Kiparsky and Kiparsky (1970). Implicatives: Karttunen (1971), in the notation of
# Nairn, Condoravdi and Karttunen (2006).
FACTIVE = Signature(1, 1)
_SIGNATURES = {
    """know realize realise regret remember forget learn discover notice recognize recognise
    understand recall resent aware unaware glad happy sad sorry surprised surprising pleased proud
    angry upset odd strange pity shame fact mind love hate amazed annoyed ashamed delighted
    disappointed grateful relieved shocked thankful lucky fortunate unfortunate
    appreciate""": FACTIVE,
    "manage bother dare happen succeed true case": Signature(1, -1),
    "fail neglect avoid refrain false untrue": Signature(-1, 1),
    """force cause make compel prove show confirm admit confess acknowledge reveal demonstrate find
    see watch ensure begin start continue keep finish resume help persuade convince enjoy get let
    turn go come clear obvious certain evident become remain stay name call elect appoint leave
    render spend end establish verify""": Signature(1, 0),
    "refuse decline prevent stop cease quit pretend wish": Signature(-1, 0),
    "hesitate": Signature(0, 1),
}
SIGNATURES = {word: value for words, value in _SIGNATURES.items() for word in words.split()}
# "Remembered to lock" differs from "remembered that she locked".
BEFORE_INFINITIVE = {"remember": Signature(1, -1), "forget": Signature(-1, 1)} | dict.fromkeys(
    ("know", "learn", "love", "hate", "go", "certain", "stop", "wish"), Signature(0, 0)
)
REPORTING = word_set(
    """say tell report announce state add note write explain declare indicate point disclose
    conclude estimate argue warn insist testify rule"""
)

# Modals by force: Kratzer (1981). A negative strength is a negated modal, as in `forbid`.
MODALS = {"must": 5, "shall": 5, "need": 5, "should": 4, "ought": 4} | dict.fromkeys(
    ("may", "might", "can", "ca", "cannot", "could"), 1
)
NEGATION_OUTSIDE = word_set("may can ca cannot could need")  # "may not" is "not may"
_MODAL_PREDICATES = {
    "have need require oblige obligate bind bound necessary obligation duty mandatory": 5,
    "allow permit entitle authorize authorise able free possible entitled": 1,
    "right permission power authority": 1,
    "likely seem appear probable expect suppose": 2,
    "forbid prohibit preclude ban bar unable impossible illegal unlawful": -1,
    "unlikely": -2,
}
MODAL_PREDICATES = {word: n for words, n in _MODAL_PREDICATES.items() for word in words.split()}
MODAL_ADVERBS = dict.fromkeys(("perhaps", "maybe", "possibly", "conceivably"), 1) | dict.fromkeys(
    word_set(
        """probably likely presumably supposedly allegedly reportedly apparently seemingly hopefully
        purportedly arguably ostensibly reputedly putatively nominally notionally theoretically
        hypothetically potentially outwardly superficially professedly evidently plausibly"""
    ),
    2,
)
FUTURE = word_set("will wo 'll ’ll would")
# With these, "a carrier" means every carrier.
RULE_PREDICATES = word_set(
    """liable responsible void valid invalid entitle deem presume exempt allow permit prohibit
    forbid"""
)

# Modifiers that cannot be dropped, since a former mayor is no mayor: Kamp and Partee (1995).
NON_SUBSECTIVE = word_set(
    """former ex erstwhile onetime previous past fake false bogus phony phoney sham pseudo quasi
    faux imitation ersatz spurious fraudulent counterfeit forged simulated feigned pretend pretended
    mock dummy toy replica artificial virtual alleged supposed suspected accused purported putative
    reputed rumoured rumored ostensible seeming apparent presumed assumed nominal so-called styled
    proclaimed professed imaginary imagined fictional fictitious mythical hypothetical nonexistent
    would-be wannabe aspiring future potential possible probable prospective likely unlikely
    proposed planned intended expected predicted attempted failed cancelled canceled called
    presumptive designate reported unconfirmed questionable dubious spoof partly partially half semi
    honorary vice deputy almost nearly virtually practically formerly falsely wrongly non"""
)
# As adverbs before the word that they modify, or as asides, these change no truth value.
EMPHATIC = word_set(
    """certainly definitely clearly obviously really actually indeed surely undoubtedly
    unfortunately fortunately just still even already then however ever well so quite rather"""
)
# These adverbs change none wherever they stand.
CONNECTIVES = word_set(
    """also too yet else please currently now already then however therefore thus nevertheless
    moreover hereby thereof anymore ever so indeed anyway either"""
)
PRONOUNS = word_set(
    "i me my we us our you your he him his she her it its they them their this that these those"
)
PRONOUN_LEMMAS = {
    form: forms.split("/")[0]
    for forms in ("i/me/my", "we/us/our", "you/your", "he/him/his", "she/her", "it/its")
    for form in forms.split("/")
} | dict.fromkeys(("they", "them", "their"), "they")
THIRD_PERSON = word_set("he she it they this that these those")
_GENDERED = {
    "he": """man boy father dad son brother husband uncle nephew grandfather grandson king prince
        boyfriend gentleman guy waiter widower groom mr mr. sir""",
    "she": """woman girl mother mum mom daughter sister wife aunt niece grandmother granddaughter
        queen princess girlfriend lady waitress actress widow bride mrs mrs. ms ms. miss""",
}
GENDERS = {word: pronoun for pronoun, words in _GENDERED.items() for word in words.split()}
RELATIVE_PRONOUNS = word_set("who whom whose which that where when")
GENERIC_NOUNS = word_set(
    """someone somebody something anyone anybody anything everyone everybody everything nobody
    entity nothing none one thing somewhere anywhere everywhere nowhere whoever whatever"""
)
PERSONS = word_set("person people")
# In "must obtain consent to sell", the condition is the consent.
VERBS_OF_GETTING = word_set("need require obtain get have receive")
LIGHT_VERBS = word_set(
    "have own possess wear contain include locate situate base lie color colour dress"
)
# A hypothesis may use these to tie together what the text mentions, and add little by it.
VAGUE_WORDS = word_set("use exist occur happen involve experience once before earlier previously")
# The object of these intensional predicates need not exist.
INTENSIONAL = word_set(
    """look hope want wish seek search need plan ask promise expect fear dream imagine propose
    demand threaten threat rumour rumor risk chance possibility proposal prevent avoid cancel"""
)
# "A group of boys runs" says that boys run.
TRANSPARENT_NOUNS = word_set(
    """group crowd pair couple bunch herd flock team number piece slice cup glass bottle bowl kind
    type sort set series total city town state country island top side edge middle part bit trace
    amount pile variety"""
)


def _both_ways(text: str) -> frozenset[tuple[str, str]]:
    pairs = [pair.split("/") for pair in text.split()]
    return frozenset([(a, b) for a, b in pairs] + [(b, a) for a, b in pairs])


# Converses swap their arguments, and complementaries leave no middle ground: Cruse (1986).
CONVERSES = _both_ways(
    """buy/sell purchase/sell lend/borrow loan/borrow give/receive give/get send/receive pay/receive
    teach/learn precede/follow own/belong beat/lose defeat/lose win/lose export/import employ/work
    give/accept send/get hand/receive sell/acquire inherit/leave lead/follow parent/child
    mother/child father/child parent/son parent/daughter mother/son father/son mother/daughter
    father/daughter grandparent/grandchild grandfather/grandchild grandmother/grandchild
    husband/wife teacher/student teacher/pupil doctor/patient host/guest landlord/tenant
    employer/employee predecessor/successor ancestor/descendant before/after above/below over/under
    above/under behind/front north/south east/west left/right because/so"""
)
COMPLEMENTARIES = _both_ways(
    """alive/dead open/closed open/shut open/close true/false present/absent awake/asleep pass/fail
    guilty/innocent married/single valid/void remember/forget succeed/fail on/off accept/reject
    survive/die include/exclude right/wrong same/different similar/different guilty/acquit
    convict/acquit allow/ban permit/ban allow/forbid permit/forbid allow/prohibit permit/prohibit
    approve/reject accept/refuse accept/decline catch/miss hit/miss hurt/unharmed injure/unharmed
    hurt/unhurt work/break work/broken optional/compulsory optional/mandatory attend/miss stay/leave
    keep/lose punctual/late married/bachelor marry/bachelor"""
)
# Everyday words that stand for each other, and that WordNet keeps apart.
SYNONYMS = _both_ways(
    """dead/die asleep/sleep alive/live awake/wake man/guy man/gentleman woman/lady hat/cap
    acquire/buy acquire/purchase have/own have/contain include/contain say/tell say/speak talk/speak
    boss/manager quickly/fast outside/outdoors inside/indoors ill/sick job/work road/street
    shop/store dinner/supper effect/impact people/human person/human kid/child home/house ride/drive
    cut/slice cut/chop slice/chop hurt/injure begin/start end/finish like/enjoy cheap/inexpensive
    rich/wealthy ship/boat sea/ocean rock/stone big/large small/little afraid/fear steal/theft
    steal/rob burgle/rob fire/sack fire/dismiss resign/quit fix/mend hurt/harm injure/harm
    raise/increase cut/reduce lower/reduce cheap/affordable come/attend go/attend visit/go
    reach/arrive get/receive get/obtain become/turn trouble/problem take/last author/write
    writer/write cost/price pay/spend job/employment finish/complete hate/dislike arrive/come
    leave/depart leave/go build/make create/make produce/make suggest/recommend advise/recommend
    agreement/deal yearly/annual holiday/vacation gift/present garbage/trash rubbish/trash
    garbage/rubbish couch/sofa picture/photo picture/photograph look/watch look/stare see/watch
    found/establish rise/increase grow/increase fall/decrease fall/decline drop/fall"""
)
# Two words under one of these senses are sister terms, such as two colours or two countries.
TAXONOMIES = word_set(
    """color.n.01 inhabitant.n.01 natural_language.n.01 country.n.02 state.n.01 city.n.01
    continent.n.01 planet.n.01 day_of_the_week.n.01 season.n.02 conveyance.n.03 vertebrate.n.01
    invertebrate.n.01 musical_instrument.n.01 beverage.n.01 edible_fruit.n.01 vegetable.n.01
    room.n.01 metallic_element.n.01 sport.n.01"""
)
NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis")
SYMMETRIC = word_set(
    """marry meet resemble equal match date divorce border collide merge similar different married
    agree disagree argue fight compete collaborate near beside next with opposite while sibling
    cousin neighbour neighbor friend colleague partner engaged related equivalent identical same"""
)
# The object of these can be the subject of the same event: Levin (1993).
ERGATIVE = word_set(
    """break open close shut melt freeze sink burn boil cook dry crack shatter roll bounce move
    start begin end stop change increase decrease reduce grow improve collapse crash explode spill
    ring wake drop turn expand"""
)
# Prepositions of one class can stand for each other.
_MARKER_CLASSES = {
    "in": "in inside within into during throughout among amid",
    "on": "on onto upon atop",
    "to": "to toward towards",
    "near": "near beside next close by alongside around",
    "under": "under below beneath underneath",
    "over": "over above",
    "because": "because since due owing",
    "although": "although though despite",
    "while": "while when as whenever where if",
    "about": "about regarding concerning",
    "after": "after following",
    "before": "before prior until",
    "of": "of 's ’s ' ’",
}
MARKER_CLASSES = {word: name for name, words in _MARKER_CLASSES.items() for word in words.split()}
# The prepositions that follow from another, as "in the wood" does from "through the wood".
_IMPLIED_MARKERS = {
    "at": "in on near to",
    "in": "at while",
    "on": "at about",
    "through": "in on at across",
    "across": "in on at over through",
    "along": "in on at near down",
    "down": "on along",
    "up": "on along",
    "behind": "near",
    "against": "near on",
    "outside": "near at",
    "with": "near",
}
IMPLIED_MARKERS = {marker: words.split() for marker, words in _IMPLIED_MARKERS.items()}
PLACES = word_set("in on at near through across along down up over under behind outside")
OPPOSED_MARKERS = _both_ways(
    """near/far in/out in/outside on/off up/down over/under on/under before/after to/from
    for/against with/without"""
)
