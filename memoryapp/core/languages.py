"""Detects a text's language and stems its words. The stored search index rests on both: see `indexing.RECIPE`."""

import re
import threading
from collections.abc import Sequence
from functools import cache, lru_cache

import Stemmer

ENGLISH = "english"
RARE = 500  # once in 100,000 words, in centibels below certainty, as wordfreq counts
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
_LETTERS = {
    "swedish": "åäö",
    "norwegian": "æø",
    "german": "üßäö",
    "french": "èêç",
    "spanish": "ñ",
    "portuguese": "ãõ",
    "russian": "".join(map(chr, range(0x430, 0x450))),
}

_stemming = threading.Lock()  # a stemmer keeps state


def language_of(words: Sequence[str]) -> str:
    """Guesses the language of case-folded words. English wins a tie, and one shared word proves nothing."""
    present = set(words)
    letters = set("".join(word for word in present if not word.isascii()))
    best, most = ENGLISH, max(1.0, len(present & FUNCTION_WORDS[ENGLISH]))
    for language in OTHERS:
        signs = len(present & FUNCTION_WORDS[language]) + 1.5 * (not letters.isdisjoint(_LETTERS.get(language, "")))
        if signs > most:
            best, most = language, signs
    return best


def nearest_word_list(text: str) -> str:
    """Picks the list in which the words are commonest. It knows far more languages than `language_of`, but is slow."""
    words = [word.casefold() for word in re.findall(r"\w+", text)]
    ranks = common_words()
    return min(ranks, key=lambda language: (sum(ranks[language].get(word, RARE) for word in words), language != "en"))


@cache
def common_words() -> dict[str, dict[str, int]]:
    """Returns, by language, how far below certainty each word lies that is not rare."""
    import wordfreq  # slow to load

    files = wordfreq.available_languages("small")
    bands = {language: wordfreq.read_cBpack(path)[:RARE] for language, path in sorted(files.items())}
    return {name: {word: rank for rank, band in enumerate(own) for word in band} for name, own in bands.items()}


@lru_cache(maxsize=200_000)
def stem(word: str, language: str = ENGLISH) -> str:
    with _stemming:
        return str(_stemmer(language).stemWord(word))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
