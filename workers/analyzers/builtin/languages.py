"""Explicit cues for languages other than English, and a test of whether a sentence is English."""

import re
from functools import lru_cache

from memoryapp.core.enums import Kind
from workers.analyzers.builtin.cues import cue


def _cues(unspaced: str, *spaced: str) -> re.Pattern[str]:
    return re.compile(f"{unspaced}|{cue(*spaced).pattern}", re.IGNORECASE)


# In each: Chinese and Japanese; then Swedish, German, French, and Spanish with Portuguese.
LEAVE_OUT = _cues(
    r"[吗呢]\W*$|是不是|能不能|怎么|如果|要是|假如|也许|可能|说不定|哈哈|开玩笑|这次|这回|今天|今晚|明天|暂时|先别"
    r"|今回|今日|かもしれ|ですか",
    r"kanske|tänk om|funderar|den här gången|i ?dag|i ?kväll|i ?morgon|just nu|tills vidare",
    r"vielleicht|was wäre|diesmal|dieses mal|heute|vorerst|im moment",
    r"peut-être|et si|cette fois|aujourd'hui|demain|pour l'instant",
    r"quizás?|tal ?vez|y si|d?esta vez|hoy|hoje|por ahora|por enquanto",
)
THIS_ONCE = _cues(
    r"这次|这回|这一次|暂时|今回",
    r"den här gången|denna gång|just nu|diesmal|dieses mal|vorerst|cette fois|pour l'instant|d?esta vez|por ahora",
)
PASSING = _cues(r"^(?:今天|今晚|刚才)|等会儿|^今日は", r"^(?:i ?dag|i ?kväll|heute|aujourd'hui|hoy|hoje)")
HEARSAY = _cues(r"听说|据说|好像", r"säger att|påstår|sägs|tydligen|angeblich|il paraît|dicen que")
REQUEST = _cues(r"^(?:顺便|麻烦|请)?(?:帮我|看下|查下|查一下)", r"^(?:kan du|hjälp mig|kannst du|peux-tu|puedes)")
KINDS = {
    Kind.TRUSTED_SOURCE: _cues(
        r"我[只不最]?信任?(?![息号])|不?可信|不?靠谱|信頼でき",
        r"litar (?:\w+ )?på|o?pålitliga?",
        r"ich vertraue|(?:un)?zuverlässige quelle",
        r"fais (?:pas )?confiance",
        r"conf[ií]o (?:en|em|n[oa])",
    ),
    Kind.DECISION: _cues(
        r"决定|定下来|商定|敲定|ことにし|に決め",
        r"vi (?:har )?(?:bestämt|bestämde|beslutat|beslutade|valde)|(?:bestämde|beslutade) vi",
        r"wir haben (?:\w+ ){0,3}(?:entschieden|beschlossen)",
        r"(?:avons|on a) (?:décidé|choisi)",
        r"decidimos|hemos decidido|elegimos",
    ),
    Kind.PREFERENCE: _cues(
        r"(?:^|[\s，,]|我们?)(?:以后|今后)|从现在[起开]|每次都|一律|永远|千万[别不]|记住"
        r"|我[更最不]?(?:喜欢|讨厌)|今後|これからは|必ず",
        r"alltid|aldrig|från och med nu|i fortsättningen|framöver|hädanefter|jag (?:föredrar|hatar|gillar)",
        r"(?:bitte|wir \w+|^\w+e) (?:immer|nie)|niemals|ab (?:jetzt|sofort)|in zukunft|künftig|ich (?:bevorzuge|hasse)",
        r"(?:\w+ez|utilise|on \w+) (?:toujours|jamais)|désormais|dorénavant|à partir de maintenant",
        r"je (?:préfère|déteste)",
        r"siempre|sempre|nunca|a partir de (?:ahora|agora)|de ahora en adelante|prefiero|prefiro",
    ),
    Kind.FACT: _cues(
        r"我们?(?:住在|搬到)|我在\w{1,12}(?:工作|上班)|我们(?:用|使用)|我叫|生日是|过敏|负责"
        r"|每(?:周|个?月)|改[成为]\w+了|に住んで|担当",
        r"jag (?:bor|jobbar|arbetar|heter)|vi (?:använder|kör)|ansvarar för|allergisk|varje (?:\w+dag|vecka|månad)",
        r"ich (?:wohne|arbeite|heiße)|wir (?:nutzen|verwenden|benutzen)|zuständig|allergisch|jeden \w+tag",
        r"j'habite|je travaille|nous utilisons|on utilise|est responsable|allergique",
        r"vivo en|moro em|trabajo en|trabalho n[ao]|usamos|es responsable|alérgic[oa]",
    ),
}
# Small words that English lacks, and that few sentences of Swedish, German, French, Spanish and their kin are without.
_GRAMMAR = """
    jag vi och att det är inte på för av med som har ska ett den om till från nu alltid aldrig varje bara min mig när
    eller så här vill måste kan hon han jeg ikke og ich wir und ist nicht das der dem ein eine für mit zu bitte immer
    sind auf bei je nous les des est une pas pour dans avec le la du que el los las es una por para con del de en mi se
    y não uma em il che di het een ik niet
"""
GRAMMAR = frozenset(_GRAMMAR.split())
ENGLISH = cue(r"the|to|and|is|are|it|its|you|that|this|my|not|with|what|when|we|of|for|on|in|at|be|from|now|a|I'm")
LETTERS = re.compile(r"[^\W\d_]+")
OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\u3040-\ud7af]")


@lru_cache(maxsize=2048)
def is_english(sentence: str) -> bool:
    if len(OTHER_SCRIPT.findall(sentence)) > len(sentence) / 8:
        return False
    words = LETTERS.findall(sentence)
    foreign: int = sum(word.lower() in GRAMMAR or (word.islower() and not word.isascii()) for word in words)
    return foreign <= len(ENGLISH.findall(sentence)) + ("min" in words)
