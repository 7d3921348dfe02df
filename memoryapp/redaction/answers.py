"""Secrets that only a neighbouring turn gives away, such as the bare answer to "What's the password?"."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ahocorasick_rs import BytesAhoCorasick

from memoryapp.core.transcripts import Role, Turn
from memoryapp.redaction.recovery_phrases import first_phrase
from memoryapp.redaction.rules import PASSWORD, PASSWORD_CUES
from memoryapp.redaction.shapes import SHORTEST_PASSWORD, strongly_shaped
from memoryapp.redaction.spans import Span
from memoryapp.redaction.values import FLAGS, FUNCTION_WORDS, is_name, is_plausible, is_unusual_word

LONGEST_ANSWER, LONGEST_REMARK, QUESTION_TAIL = 400, 120, 300
_SPOKEN = (Role.HUMAN, Role.AGENT, Role.DOCUMENT)
_NOUN = rf"""(?:{PASSWORD}|\b(?:pass|token|secret|key|credentials?|creds|pin|otp|mnemonic|seed
    |(?:recovery|seed|backup)[ ](?:phrase|words)|(?:2fa|mfa|access|backup|recovery|security|verification)[ ]code))"""
_CUES = f"{PASSWORD_CUES} token secret key cred pin otp mnemonic seed phrase words code"
_CUE_FINDER = BytesAhoCorasick([cue.encode() for cue in _CUES.split()])
# In "the password policy", the question is about a policy.
_HEAD = rf"""{_NOUN}(?=[*`"']*(?:\s*(?:[?？:：.,!(]|$)
    |[ ](?:for|of|to|on|at|in|is|so|and|or|do|did|does|should|shall|you|that
        |here|again|please|now|below)\b))"""
_ASKS = re.compile(
    rf"""\b(?:what(?:['’]?s|[ ](?:is|was|are))|paste|enter|provide|send|give|share|supply|type|tell|remind|need|have
        |know|remember|confirm)(?:[ ][\w'’.*`-]++){{0,6}}?[ ][*`]*(?:\w*_)?{_HEAD}
    | \b(?:what|which)(?:[ ][\w-]++){{0,2}}?[ ]{_HEAD}
    | (?:^|[.!?]\s|\n)[\#*\[ ]*(?!where|when|why|how|who)(?:[\w'’\]-]++[ ]){{0,3}}{_NOUN}
        (?:[ ](?:for|of|to)(?:[ ][\w@.-]++){{1,4}})?(?:,?[ ]please)?[*\s]*[?:]?[*\s]*\Z
    | (?!pass(?:w(?:or)?d|phrase|code)|pw){PASSWORD}[^\n.?]{{0,40}}[?？:：]\s*\Z""",
    FLAGS,
)
_ASKS_FOR_AN_IDENTIFIER = re.compile(r"\b(?:id|hash|name|number|reference|commit|checksum)\b|_id\b", FLAGS)
_POINTS_BACK = re.compile(
    rf"\b(?:that|this|it|above)(?:['’]s|[ ](?:is|was))[ ](?:\w+[ ])?(?:the|my|our)(?:[ ][\w-]++){{0,3}}?[ ]{_HEAD}",
    FLAGS,
)
_BARE = re.compile(
    r"""\s*(?:(?:sure|ok(?:ay)?|yes|oh|here)\W{1,3})?(?:(?:it['’]?s|it[ ]is|that['’]s|try|use):?[ ])?
    (?:```\w*\n|["'`“*]{0,3})(?P<value>\S+?|\d{3}[ ]\d{3})(?:\n```|["'`”*]{0,3})\.?\s*""",
    FLAGS,
)
_REPLY = re.compile(
    r"""(?:yeah|yep|nope|nah|sure|done|thanks|sorry|wait|stop|skip|cancel|continue|proceed|later|dunno|idk|why|hmm+|huh
    |never|nevermind|maybe|forgot|help|retry|next|both|neither|again|oui|non|nein|nee|sim|não)[.!?]*|.*\?|/\w+""",
    FLAGS,
)
_TOKEN = re.compile(r"""[^\s"'`“”*(),;\u3000-\u9fff\uff00-\uffef]+(?<![.:?])""")


def answered_secrets(turns: Sequence[Turn]) -> Iterator[tuple[str, Span]]:
    """Yields each secret that answers a question, with its turn's text. Tool calls and reminders may come between."""
    previous = typed = ""  # what anyone said last, and what a person did
    for turn in turns:
        if turn.role not in _SPOKEN:
            continue
        text = turn.text
        # An agent's sentence would name the secret itself.
        if len(text) <= LONGEST_ANSWER and (turn.role != Role.AGENT or " " not in text):
            yield from ((text, span) for span in _secrets_in_reply(text, previous[-QUESTION_TAIL:]))
        if turn.role == Role.HUMAN:
            unusual = _unusual_word(typed) if _has_cue(text[:LONGEST_ANSWER]) else None
            if unusual and _POINTS_BACK.search(text, 0, LONGEST_ANSWER):
                yield typed, unusual
            typed = text
        previous = text


def _secrets_in_reply(text: str, question: str) -> Iterable[Span]:
    if _has_cue(question) and (answers := list(_answers(text, question))) and _ASKS.search(question):
        return answers
    if len(text) >= SHORTEST_PASSWORD and " " not in text and not _ASKS_FOR_AN_IDENTIFIER.search(question):
        return [span for span in strongly_shaped(text) if span.end - span.start == len(text)]
    return ()


def _has_cue(text: str) -> bool:
    """Looks for a literal cue, which is far cheaper than the patterns that it guards."""
    written = text.encode(errors="replace") + text.encode("ascii", "replace")
    return bool(_CUE_FINDER.find_matches_as_indexes(written.lower()))


def _answers(text: str, question: str) -> Iterator[Span]:
    """Finds what would be the secret, if the text answered a request for one."""
    if bare := _BARE.fullmatch(text):
        if is_plausible(value := bare["value"]) and not _REPLY.fullmatch(value) and value.lower() not in FUNCTION_WORDS:
            yield Span(*bare.span("value"), "password")
    elif re.search(r"(?i)phrase|mnemonic|seed", question) and (phrase := first_phrase(text, 0)):
        yield phrase
    elif re.fullmatch(r"[a-z]{3,}(?: [a-z]{3,}){3,}", text) and FUNCTION_WORDS.isdisjoint(text.split()):
        yield Span(0, len(text), "password")
    elif unusual := _unusual_word(text):
        yield unusual


def _unusual_word(text: str) -> Span | None:
    """Returns a short text's one unusual word. Where there are several, they are names and ids."""
    words = _TOKEN.finditer(text) if len(text) <= LONGEST_REMARK and re.search(r"\d", text) else ()
    unusual = [word for word in words if is_unusual_word(word[0]) and not is_name(word[0])]
    return Span(*unusual[0].span(), "password") if len(unusual) == 1 else None
