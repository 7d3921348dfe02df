"""What search knows of languages: their function words, and the English forms that a stemmer misses."""

import re
from collections.abc import Sequence

ENGLISH = "english"
# By the stemmer's name. Words that are telling in English, such as "die" or "var", count only beside others.
_FUNCTION_WORDS = {
    ENGLISH: """a about am an and any anything are aren as at be been being but by can could d did didn do does doesn
        doing don for from had has have having he her here hers him his how i if in into is isn it its just ll m me
        might my of on or our ours please re s shall she should so some something such t than that the their them then
        there these they this those to too us ve very was wasn we were what when where whether which who whom whose why
        will with would you your""",
    "swedish": """aldrig alla alltid att av bara de dem den denna det detta du där efter eller en ett finns från för
        före gör har hur här i innan inte jag kan man med men min måste när och om på sig ska skall som så till under
        ut vad var varför varje vem vi vid vilka vilken vilket vår våra vårt är över""",
    "norwegian": "aldri alltid at av den det er etter fra før har hva hvor hvordan hvorfor ikke jeg med og på skal til",
    "german": """aber auf aus bei das dem den der des die ein eine einem einen einer für ich im immer ist mit muss nach
        nicht nie oder sind soll und vom von vor wann warum welche welcher wer werden wie wir wird wo zu zum zur""",
    "dutch": "aan altijd dat de een en het hoe ik is met moet naar niet nooit van voor waar wat welke wij worden zijn",
    "french": """au aux avant avec ce comment dans de des du en est et faut il jamais je la le les ne nous où pas pour
        pourquoi quand que quel quelle qui sont sur toujours un une""",
    "spanish": """al antes con cuál cuándo cómo de del dónde el en es está la las los nunca para por que qué se siempre
        son un una y""",
    "portuguese": "antes ao com como da das de em está na nos nunca não o onde os para por qual que sempre são um uma",
    "italian": "che come con da del della di dove gli il la le mai non per prima quale sempre si sono un una è",
    "russian": "в всегда где для и из к как какой когда мы на не о от перед по почему с у что это я",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
OTHERS = tuple(language for language in FUNCTION_WORDS if language != ENGLISH)
COMPOUNDING = ("swedish", "norwegian", "german", "dutch")
_LETTERS = {
    "swedish": "åäö",
    "norwegian": "æø",
    "german": "üßäö",
    "french": "èêç",
    "spanish": "ñ",
    "portuguese": "ãõ",
    "russian": "".join(map(chr, range(0x430, 0x450))),
}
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


def language_of(words: Sequence[str]) -> str:
    """A guess from case-folded words. English wins a tie, and one shared word proves nothing."""
    present = set(words)
    letters = set("".join(word for word in present if not word.isascii()))
    best, most = ENGLISH, max(1.0, len(present & FUNCTION_WORDS[ENGLISH]))
    for language in OTHERS:
        signs = len(present & FUNCTION_WORDS[language]) + 1.5 * (not letters.isdisjoint(_LETTERS.get(language, "")))
        if signs > most:
            best, most = language, signs
    return best
