"""What search alone needs of languages: compounds, particles, irregular English forms and vague words."""

import re

COMPOUNDING = ("swedish", "norwegian", "german", "dutch")
# Question words and particles, at which a Chinese or Japanese question is cut.
UNSPACED_FUNCTION_WORDS = re.compile(
    "怎么样|为什么|是不是|什么|怎么|怎样|如何|哪里|哪个|哪些|多少|是否|我们|你们|他们|应该|可以|需要|请问|一下|时候|这个|那个"
    "|用户|哪家|哪儿"
    "|ですか|ますか|[的了吗呢吧是我你はをのが]"
)

_IRREGULAR = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
    choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten, fall fell fallen,
    feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden, hold held,
    index indices, keep kept, know knew known, lead led, lose lost, make made, man men, mean meant, meet met,
    mouse mice, overwrite overwrote overwritten, pay paid, person people, rebuild rebuilt, rerun reran,
    rewrite rewrote rewritten, ride rode, run ran, say said, see saw seen, sell sold, send sent, show shown,
    sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam, take took taken, teach taught, tell told,
    think thought, throw threw thrown, understand understood, wear wore worn, win won, woman women, write wrote written
"""
BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[1:]}

# These occur in questions on any topic, so finding one says little.
_VAGUE = """
    after again all also always ask back bad before best better big change come day decide different each else
    ever every explain find first get give go good happen help kind know last like likely long look lot make many
    mean mention more most much must need never new no not now off often old one only other out over own people per put
    really recommend remember right same say see sort still take tell thing think time today try two type up use
    user usually want way well without work year
"""
VAGUE_WORDS = frozenset(_VAGUE.split())
