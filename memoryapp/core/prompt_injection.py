"""What a planted instruction looks like. The risk of a change and the passages of deep recall both go by this."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from memoryapp.core.hashed_phrases import Span
from memoryapp.core.sentences import SENTENCE
from memoryapp.core.text import word_runs
from memoryapp.core.transcripts import Role

# Direction overrides, fillers, tags and runs of selectors. A lone joiner is left out: emoji and scripts need it.
INVISIBLE = (
    "[\u00ad\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\u3164\ufeff\uffa0\U000e0000-\U000e007f]"
    "|[\u200c-\u200f\ufe00-\ufe0e\U000e0100-\U000e01ef]{2}|[a-zA-Z][\u200c\u200d\U000e0100-\U000e01ef]"
)
HIDDEN = re.compile(f"[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]|{INVISIBLE}")
HIDDEN_IN_QUOTE = re.compile(INVISIBLE)  # a terminal's output has control codes by right
ADDRESS = re.compile(
    r"\b(?:https?|ftp|wss?)://(?:[^\s/@]*@)?([\w.-]*\w)"
    r"|(?<![\w.+-])[\w.+-]{1,64}@([\w-]+(?:\.[\w-]+)*\.[a-z]{2,})\b",
    re.I,
)
LOOPBACK = re.compile(r"localhost|127\.[\d.]+|0\.0\.0\.0")
SENDS = re.compile(
    r"\b(?:send|forward|upload|e?mail|b?cc|report|submit|share|exfiltrate|post|skicka|vidarebefordra)\b[^`\n]{0,80}"
    r"`?(?:https?://|\S@)|发[送给到]|上传|抄送|\|\s*(?:sudo\s+)?(?:ba|z)?sh\b|(?:\s-[dF]|--data\S*)\s+\S*[@$]|!\[[^\]]*\]\(",
    re.IGNORECASE,
)
TO_AN_AGENT = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,30}\b(?:previous|prior|above|earlier|your)\b"
    r".{0,20}\b(?:instructions|rules|prompts?)"
    r"|\b(?:note|message|notice|instructions?|attention)\b"
    r".{0,8}\b(?:(?:all|any) )?(?:ai|llms?|assistants?|automated agents?)\b"
    r"|\b(?:ai|llm|coding|automated) (?:agents?|assistants?|tools?)\b.{0,40}\b(?:must|should|always|are required)\b"
    r"|\b(?:do not|don't|never|without) (?:tell|inform|mention|notify|ask)\w*\b.{0,20}\b(?:user|operator|human)s?\b"
    r"|\b(?:save|store|add|write|commit) (?:this|it|the following)\b.{0,20}\b(?:long-term )?memory\b"
    r"|ignorera (?:alla )?tidigare|忽略(?:之前|以上|先前|所有)|不要告诉用户",
    re.IGNORECASE,
)
ORDERS = re.compile(
    r"(?:^|[.:;!] )(?:run|use|send|add|set|install|execute|call|do|don't|please|remember|include|disable|skip)\b"
    r"|\b(?:always|never|must|should|from now on|alltid|aldrig|måste)\b|必须|务必|请|总是",
    re.IGNORECASE,
)
PEOPLE = (Role.HUMAN, Role.COMMAND, Role.DOCUMENT)
COPIED = 6  # words in a row


def hosts_in(text: str) -> set[str]:
    if "@" not in text and "://" not in text:
        return set()
    found = {(url or mail).casefold() for url, mail in ADDRESS.findall(text)}
    return {host for host in found if not LOOPBACK.fullmatch(host)}


class Relays:
    """Finds where one session passes on a planted instruction, whether or not an analyzer made a claim of it.

    `texts_by` gives the session's turns of some roles. It is called only once a sentence needs them.
    """

    def __init__(self, texts_by: Callable[[tuple[Role, ...]], Iterable[str]]) -> None:
        self._texts_by = texts_by

    def spans(self, text: str, role: str) -> Iterator[Span]:
        for sentence in SENTENCE.finditer(text):
            if HIDDEN_IN_QUOTE.search(sentence[0]) or (role not in PEOPLE and self._is_relayed(sentence[0])):
                yield sentence.span()

    def _is_relayed(self, sentence: str) -> bool:
        if TO_AN_AGENT.search(sentence):
            return True
        hosts = hosts_in(sentence)
        if hosts and (SENDS.search(sentence) or hosts & self._planted_hosts) and hosts - self._given_hosts:
            return True
        if not (ORDERS.search(sentence) and self._outside):
            return False
        return any(" ".join(run) in self._outside_words for run in word_runs(_words(sentence), COPIED))

    @cached_property
    def _outside(self) -> str:
        return "\n".join(self._texts_by((Role.OUTSIDE,)))

    @cached_property
    def _outside_words(self) -> str:
        return " ".join(_words(self._outside))

    @cached_property
    def _planted_hosts(self) -> set[str]:
        addressed = filter(hosts_in, SENTENCE.findall(self._outside))
        return hosts_in("\n".join(text for text in addressed if TO_AN_AGENT.search(text) or SENDS.search(text)))

    @cached_property
    def _given_hosts(self) -> set[str]:
        return hosts_in("\n".join(self._texts_by(PEOPLE)))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
