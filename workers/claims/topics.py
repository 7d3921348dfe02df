"""Which telling words two texts share, whatever the script, the inflection or the typing."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from math import ceil

from memoryapp.core.languages import ENGLISH, FUNCTION_WORDS, language_of, stem
from memoryapp.core.text import MARKS, STOP_WORDS

HAN = "\u3400-\u9fff"
HIRAGANA = "\u3040-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc"
HANGUL = "\uac00-\ud7af"
RUN_ON = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer: letters, but no spaces
PIECE = re.compile(
    rf"(?P<han>[{HAN}])|(?P<run>[{RUN_ON}]+)|(?P<kana>[{HIRAGANA}]+)|[{KATAKANA}]+|[{HANGUL}]+"
    rf"|(?:[^\W_{HAN}{HIRAGANA}{KATAKANA}{HANGUL}{RUN_ON}]|[{MARKS}])+"
)
IS_HAN, IS_FRAGMENT = re.compile(f"[{HAN}]"), re.compile(f"[{RUN_ON}{HIRAGANA}]")
IS_HANGUL, IS_SEMITIC = re.compile(f"[{HANGUL}]"), re.compile("[\u0590-\u06ff]")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
# Assent, temper and the frame of any rule. They say nothing of what a remark is about.
_FILLERS = """
    again ahead already also always cant continue dont ever fine go good great hey im instead lets like never no
    nope not now ok okay only please pls proceed really right said sounds still stop sure thank thanks thats told u ugh
    use used uses using wait want yeah yep yes
    ja nej nein oui non si да нет
"""
FILLERS = STOP_WORDS | FUNCTION_WORDS[ENGLISH] | frozenset(_FILLERS.split())
# The same, and the commonest function words, where no spaces set them apart.
UNSPACED_FILLERS = re.compile(
    "继续|繼續|可以|谢谢|以后|应该|[的了是在我你您他她它们們这這那个個不别別要也都就和与與把被吗呢吧啊请請好对對有没沒很一用]"
    "|ください|でした|ました|ません|します|しない|ないで|です|ます|する|して|から|こと|はい"
    "|ครับ|ค่ะ|ที่|และ|ของ|การ|ความ|ให้|ได้|ไม่|ต้อง|อย่าง|อย่า|ห้าม|เป็น|ใช้|แล้ว|ด้วย|เสมอ|ทุกครั้ง"
)
FRAGMENT = 3  # letters
SHORTEST_ROOT = 4
SAME_START = 0.65  # of the shorter word; the rest may be its ending
ALIKE = 0.8  # of two spellings' letters; "tests" and "texts" have just that, and are two words


def telling_words(text: str) -> set[str]:
    """Returns the words that tell what a text is about; where there are no spaces, characters or runs of letters."""
    text = unicodedata.normalize("NFKC", text).casefold()
    found, words = set[str](), list[str]()
    for piece in PIECE.finditer(text if text.isascii() else UNSPACED_FILLERS.sub(" ", text)):
        if piece["run"] or piece["kana"]:  # shorter runs of hiragana are particles and endings
            found.update(piece[0][at : at + FRAGMENT] for at in range(len(piece[0]) - FRAGMENT + 1))
        else:
            words.append(piece[0])
    idle = FUNCTION_WORDS[language_of(words)]
    return found | {_unaccented(word) for word in words if word not in FILLERS and word not in idle}


def weight(words: Iterable[str]) -> float:
    """Counts them in whole words: one has about two Chinese characters, or four runs of three Thai letters."""
    return sum(0.5 if IS_HAN.match(word) else 0.25 if IS_FRAGMENT.match(word) else 1 for word in words)


def shared(words: Collection[str], others: Collection[str]) -> set[str]:
    """Returns those of the words that the others have too, in some form or spelling."""
    stems = {stem(other) for other in others}
    found = {word for word in words if stem(word) in stems}
    spelled = [other for other in others if _is_spelled(other)]
    left = (word for word in words if word not in found and _is_spelled(word))
    return found | {word for word in left if any(_are_akin(word, other) for other in spelled)}


def _unaccented(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", word)))


@lru_cache(maxsize=20_000)
def _is_spelled(word: str) -> bool:
    """Tells a word of letters from a character, a fragment, a number or a hash, which only match whole."""
    return len(word) < 40 and not (IS_HAN.match(word) or IS_FRAGMENT.match(word) or re.search(r"\d", word))


def _are_akin(first: str, second: str) -> bool:
    """Tells whether two words differ only by an ending, a prefix, a compound's other part, or a slip of the finger."""
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    # Korean writes a syllable in one character, and Arabic and Hebrew leave the vowels out.
    root = 2 if IS_HANGUL.match(short) else 3 if IS_SEMITIC.match(short) else SHORTEST_ROOT
    if len(short) < root:
        return False
    # In English, four letters inside a longer word are mostly chance, as "port" is in "important".
    if short in long and (len(short) > root or not short.isascii()):
        return True
    if first[0] != second[0]:
        return False
    if long.startswith(short[: max(root, ceil(len(short) * SAME_START))]):
        return True
    return _is_slip(first, second) or _is_slip(stem(first), stem(second))


def _is_slip(first: str, second: str) -> bool:
    if abs(len(first) - len(second)) > 2 or min(len(first), len(second)) < SHORTEST_ROOT:
        return False
    return sorted(first) == sorted(second) or SequenceMatcher(None, first, second).ratio() > ALIKE
