"""Tidies a person's words into an entry, without adding any of substance."""

import re
from functools import lru_cache

from memoryapp.core.text import terms
from workers.analyzers.builtin.cues import cue
from workers.analyzers.builtin.languages import is_english
from workers.analyzers.builtin.sentences import CJK

OPENER = re.compile(
    r"(?:(?:oh|ok|okay|also|and|but|so|btw|fyi|actually|anyway|hey|hi|yeah|yep|yes|nope|ugh|hmm+"
    r"|honestly|please|pls|ah|k|ya|ta|thx"
    r"|förresten"
    r"|by the way|heads[ -]up|one more thing|for the record|for future reference|just so you know|note that"
    r"|remember that|keep in mind that)\b[\s,:!—–]+(?:- )?"
    r"|(?:no|nah|well|right|wait|sorry|thanks|great|good|cool|nice|perfect|note|remember|reminder|correction)"
    r" ?[,:!—–]+\s+)+",
    re.IGNORECASE,
)
FILLER = re.compile(r"`[^`]*`|(?P<filler>,? (?:btw|by the way|fyi|please|pls|thanks)(?=,|[.!]*$))", re.IGNORECASE)
BOLD = re.compile(r"`[^`]*`|(?<!\S)\*\*(?P<bold>(?:[^*`]|`[^*`]+`)+)\*\*(?![^\s]*\w)")
_ARGUMENT = r"(?: (?:--?[a-zA-Z][\w-]*(?:=[\w./:-]*\w)?|[\w.-]*[/=][\w./:-]*\w|\d+(?![\w.])))"
_WORD = (
    r"(?!(?:and|or|not|to|for|in|on|with|the|a|it|is|instead|before|after|first|sure|here|only|when|if)\b)[a-z][\w:-]*"
)
# After a verb that introduces one: words that end in a flag, or a common task runner with its task. Or a lone option.
COMMAND = re.compile(
    rf"`[^`]*`|\b(?:[Rr]un|[Uu]se|with|via|is|not) (?P<command>(?:{_WORD} ){{0,3}}{_WORD}(?= --?[a-z]){_ARGUMENT}+"
    rf"|(?:make|git|npm|pnpm|yarn|cargo|uv|docker|poetry)(?: run)? {_WORD}{_ARGUMENT}*)(?![\w/=-]|\.\w)"
    r"|(?<!\S)(?P<option>--[a-z][\w-]*(?:=\w+| \d+)?|[A-Z]+_[A-Z_]+(?:=\w+)?)(?=[.,;]?(?:\s|$))"
)
PRONOUN = cue(r"it|it's|its|them|their|they|they're|he|she|he's|she's|him|his|her|those|these|there(?! (?:is|are))")
DEMONSTRATIVE = cue(
    r"^(?:that|this|that's|same|both|ditto)(?! (?:repo|repository|project|codebase|team)\b)",
    r"(?:that|this)(?=\W*$|,| (?:again|way|one|from|in|on|for|to|with|ever|every)\b)|the (?:first|second|other) one",
    r"(?:gets?|needs?|has) one(?=\W*$)",
)
SELF = cue(r"i|i'm|i've|me|my|mine|myself")
FOREIGN_SELF = re.compile(
    r"我(?!们)|私|\b(?:jag|mig|min|mitt|mina|ich|mich|mir|meine?|je|mon|mes|yo|mi|meu|minha)\b", re.I
)
IDLE = set(terms("always never again ever every time please dont don not no do use one all just now like want"))
FOREIGN_POINTER = re.compile(r"[他她它]|(?:han|hon|de|dem|er|sie|il|elle|ella)\b", re.IGNORECASE)
ANTECEDENT_WORDS = 4


@lru_cache(maxsize=2048)
def bare(sentence: str) -> str:
    """Without the words that only join it to the conversation."""
    sentence = BOLD.sub(lambda match: match["bold"] or match[0], sentence.replace("``", "`"))
    opener = OPENER.match(sentence)
    return FILLER.sub(lambda match: "" if match["filler"] else match[0], sentence[opener.end() if opener else 0 :])


def tidy(sentence: str) -> str:
    text = COMMAND.sub(lambda match: _as_code(match) if match[0] in sentence else match[0], bare(sentence)).rstrip(
        " ,;:!"
    )
    if is_english(text):  # elsewhere "i" is a preposition
        text = re.sub(r"`[^`]*`|(?<!\S)i(?=['’]| [a-z])", lambda match: "I" if match[0] == "i" else match[0], text)
    if re.match(r"[^\W\d_]+(?:['’][a-z]+)?[ ,:]", text) and text.split()[0].islower():
        text = text[0].upper() + text[1:]
    if re.search(r"[.?。！？…][\"”)]?$", text):
        return text
    return text + ("。" if re.search(f"[{CJK}]$", text) else ".")


def leans_back(sentence: str) -> bool:
    """Whether it points at something that it does not name. A late pronoun usually has its noun in the sentence."""
    text = bare(sentence)
    if not is_english(text):
        return bool(FOREIGN_POINTER.match(text))
    pointer = DEMONSTRATIVE.match(text) or PRONOUN.search(text) or DEMONSTRATIVE.search(text)
    if not pointer:
        return False
    before = text[: pointer.start()]
    return len(before.split()) < ANTECEDENT_WORDS or not re.search(r"[,;:]| (?:and|but|so|because|if|when) ", before)


def speaks_of_self(text: str) -> bool:
    said = re.sub(r'`[^`]*`|"[^"]*"|“[^”]*”', "", text)
    return bool((SELF if is_english(said) else FOREIGN_SELF).search(said))


def telling_words(text: str) -> set[str]:
    return set(terms(bare(text))) - IDLE


def shorten(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    cut = re.sub(r"[!-~]+$", "", text[: length - 1])  # half a name or number would be a different one
    return (cut.rpartition("`")[0] if cut.count("`") % 2 else cut).rstrip(" ,;:") + "…"


def _as_code(match: re.Match[str]) -> str:
    code = match["command"] or match["option"]
    return f"{match[0].removesuffix(code)}`{code}`" if code else match[0]
