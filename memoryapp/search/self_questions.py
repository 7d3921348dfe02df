"""Tells "what do you know about me?", in any wording, from a question about one thing."""

import re
from functools import lru_cache
from itertools import pairwise

import numpy as np

from memoryapp.core.languages import ENGLISH, FUNCTION_WORDS, stem
from memoryapp.search.embeddings import Embedder, Vectors
from memoryapp.search.lexicon import WORD
from memoryapp.search.ranking import Question

# The asker is the topic, whatever else is said.
ABOUT_SELF = re.compile(
    r"\b(?:(?:about|abt|concerning|regarding) (?:me|myself)|who (?:do you think )?i am|über mich|over mij"
    r"|(?:de|sur) moi|à mon sujet|(?:de|sobre) (?:mí|mim)|обо мне)\b(?!-)"
    r"|^what\b.*\b(?:you|your|u)\b.*\b(?:on|of) (?:me|the user)\W*$|\bdu\b.*\bom (?:mig|meg)\b"
    r"|\b(?:about (?:the|this) user|om (?:mig|meg|användaren)|(?:di|su) me|who am i|vem är jag|wer bin ich|wie ben ik"
    r"|qui suis-je|quién soy|chi sono|quem sou eu|кто я)\W*$"
    r"|(?:关于|对)(?:我|用户)\W?[你有都]*(?:了解|知道|记得)|关于(?:我|用户)的(?:哪些|什么|信息|事)|我是谁|[私僕]について"
    r"|(?:了解|记得|认识|介绍一下)(?:我|用户)(?:什么|多少|吗)?\W*$"
)
# The asker may be the topic: so they are if no word is left but those of asking for what is known.
SELF = re.compile(
    r"(?!\W*(?:where|when|why|how (?!well|much))).*"
    r"\b(?:(?:of|on|know|remember|describe) me|myself|my \w+|(?:what|person) am i|(?:the|this) user|user profile)\b"
)
_ASKING = """know known remember recall memory memories learn tell told describe summarize summarise summary overview
    profile information info details facts data store save everything all preferences person personal kind myself user
    list show give get got far well much u"""
ASKING = frozenset(map(stem, _ASKING.split()))
ANY_SELF = re.compile(r"\b(?:i|me|my|myself|user)\b")

EXAMPLES = (
    "What do you know about me?",
    "What do you remember about me?",
    "Tell me about myself.",
    "Who am I?",
    "What information do you have stored about me?",
    "Summarize what you know about the user.",
    "What have you learned about me from our conversations?",
    "Describe me as a person.",
    "What is in your memory about the user?",
    "My personal profile, background and preferences",
)
LIKE_EXAMPLES = 0.55  # the closeness to their mean that is enough, whatever the words
WORTH_COMPARING = 0.3  # the closeness to the first, below which a cold recall need not embed the rest


def asks_about_self(question: Question, model: Embedder | None) -> bool:
    text = question.text.casefold()
    if ABOUT_SELF.search(text):
        return True
    words = set(WORD.findall(text))
    if SELF.match(text) and ASKING.issuperset(map(stem, words - FUNCTION_WORDS[ENGLISH])):
        return True
    may_name_self = ANY_SELF.search(text) or not question.is_english or words.isdisjoint(FUNCTION_WORDS[ENGLISH])
    if model is None or not may_name_self or (vector := question.vector) is None:
        return False
    if model.closeness(_mean(model, EXAMPLES[:1]), vector)[0] < WORTH_COMPARING:
        return False
    return bool(model.closeness(_mean(model, EXAMPLES), vector)[0] >= LIKE_EXAMPLES)


def names_in(text: str) -> set[tuple[str, str]]:
    """Returns the pairs of words that may name a thing, such as "user profile" or the end of "About Me page"."""
    idle = FUNCTION_WORDS[ENGLISH]
    pairs = pairwise(WORD.findall(text.casefold()))
    return {(first, second) for first, second in pairs if second not in idle and (first == "me" or first not in idle)}


@lru_cache(maxsize=8)
def _mean(model: Embedder, texts: tuple[str, ...]) -> Vectors:
    total = model(texts).sum(axis=0, keepdims=True)
    return np.asarray(total / np.linalg.norm(total), np.float32)
