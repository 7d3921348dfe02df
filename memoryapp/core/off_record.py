"""Requests such as "don't save this to memory", and the turns that they keep out.

A missed request leaks, while a false one loses a few turns of a copy and no entry. So a request whose reach is unclear
takes both the exchange before it and the one after. Where an agent works with tools, "save", "memory" and "forget" are
everyday words, so there only the unmistakable forms count.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cache

from memoryapp.core.hashed_phrases import Finder
from memoryapp.core.rare_words import rare_words
from memoryapp.core.text import terms, tokens
from memoryapp.core.transcripts import Role, Transcript, Turn


class Note(StrEnum):
    """What is stored in place of a turn. A request keeps its reach, for the turns that were stored before it came."""

    HERE = "[off the record]"
    BACK = "[off the record, with the exchange before]"
    WHOLE = "[off the record, with the whole session]"


NOTES = frozenset(Note)
DO_NOT = r"(?:do ?n[o']?t|not to)"
ASKED_NOT = (  # forms that cannot be a recollection with its "I" left out
    rf"(?:(?:please|pls),? (?:{DO_NOT}|never)|do ?n[o']?t ever|no need to|you (?:must|should|need) ?n[o']?t"
    r"|(?:can|could|would) you(?: please)? not|i do ?n[o']?t want you to"
    r"|i(?:'d| would)? (?:rather|prefer)(?: that| if)? you (?:did ?n[o']?t|do ?n[o']?t|not))"
)
NOT = rf"(?:{ASKED_NOT}|{DO_NOT}|never)"
REMEMBER = r"(?:remember|memori[sz]e)"
SAVE = r"(?:save|store|record|retain|keep a (?:record|note) of|make a (?:record|note) of)"
KEEP = rf"(?:{SAVE}|{REMEMBER}|keep|add|put|write|commit|note|log|include)"
TALK = r"(?:conversation|chat|session|discussion|thread)"
SAID = r"what i(?:'m| am|'ve| have)? (?:just |about to |going to )?(?:said|say|tell|told|wrote|written|typed?|shared?)"
HERE = (
    rf"(?:(?:any|all|none) of )?(?:(?:this|that|our)(?: whole| entire| last| next)?"
    rf"(?: {TALK}| part| bit| one| message| detail| info| information)?|these|the following"
    rf"|{SAID}(?: you)?(?: next| here| now| earlier| before)?)"
    rf"|anything (?:(?:from|in|of) (?:this|our) {TALK}|i (?:say|tell you|said|told you)(?: here| today)?)"
)
THIS = rf"(?:{HERE}|it)"
TOPIC = rf"(?:{THIS}|my(?: \w+){{1,3}}?|anything(?= about))(?: about(?: \w+){{1,4}}?)?"
YOUR_MEMORY = r"(?:(?:your|long[- ]term|persistent|any) ){1,2}memor(?:y|ies)\b"
FILLER = r"(?: (?:please|anywhere|at all|though|down|for (?:later|next time|the future)))*"
END = rf"{FILLER}(?: ?(?:[.!?,;:)*\n—–]|$)| (?:-|but|and|as|because|since|i)\b| - )"
UNMISTAKABLE = (
    rf"{ASKED_NOT} {REMEMBER} (?:{TOPIC}{END}|that (?:i|my|we)\b)",
    rf"{NOT} {REMEMBER} (?:{THIS}{END}|that (?:i|my|we)\b)(?![^?]*\?)",  # before a question it is a recollection
    rf"{NOT} {KEEP} (?:{TOPIC} )?(?:down )?(?:(?:to|in|into) {YOUR_MEMORY}|(?:to|as a) (?:the )?memory{END})",
    rf"{NOT} {KEEP} {THIS} to (?:the )?memory\b",
    rf"{ASKED_NOT} (?:{SAVE} (?:{HERE})|{KEEP} (?:{HERE}) in memory){END}",
    rf"{NOT} {KEEP} (?:this|our)(?: whole| entire)? (?:conversation|discussion){END}",
    rf"(?:keep|leave|delete|remove|erase|wipe) {TOPIC} (?:out of|from) {YOUR_MEMORY}",
    rf"(?:keep|leave) {THIS} out of memory{END}|not for (?:your )?memory{END}",
    r"(?:(?:this|that|it|the following)(?:'s| is| was| stays)? |keep (?:this|that|it) )?"
    rf"(?:all |strictly )?off[- ]the[- ]record{END}",
    rf"{THIS} (?:should|must|is) ?n[o']?t(?: to)? "
    r"(?:be (?:remembered|memori[sz]ed)|(?:go|be \w+) (?:to|into) (?:your )?memory)",
    rf"i do ?n[o']?t want {THIS} (?:to be )?(?:remembered|memori[sz]ed|(?:\w+ )?(?:to|in) {YOUR_MEMORY}|\w+ to memory)",
    r"kom inte ihåg det(?: här|ta)?(?![^?]*\?)|(?:spara|lagra) inte det(?: här|ta)? i (?:ditt minne|minnet)",
    r"merke? dir (?:das|dies) (?:bitte )?nicht|speichere? (?:das|dies) (?:bitte )?nicht i\w+ (?:\w+ )?gedächtnis",
    r"ne (?:retiens|retenez|mémorisez?) pas (?:ça|ceci|cela)",
    r"n'enregistrez? pas (?:ça|ceci|cela) dans (?:ta|votre) mémoire",
    r"no (?:(?:recuerdes|memorices) est?o|guardes est?o en (?:tu|la) memoria)",
    r"[^，。！？\n]{0,8}?(?:不要|别|请勿|不用)(?:记住|(?:把[^，。！？\n]{1,12})?(?:保存|存|记|写)[到进入在](?:你的)?记忆)",
)
IN_TALK = (
    rf"{NOT} {REMEMBER} my(?: \w+){{1,3}}?{END}(?![^?]*\?)",
    rf"{NOT} (?:{SAVE}|note|write) (?:{HERE}){END}|{ASKED_NOT} {SAVE} {TOPIC}{END}",
    rf"(?:private|confidential|personal|secret)\b[^.?!]{{0,12}} {NOT} (?:{SAVE}|keep) it{END}",
    rf"{NOT} {KEEP} (?:{HERE}|my(?: \w+){{1,3}}?) in memory{END}",
    rf"forget (?:(?:that )?i (?:ever |just )?(?:said|told you|mentioned)|{SAID}|(?:this|our) {TALK})\b",
    rf"please forget {THIS}{END}|i do ?n[o']?t want {THIS} (?:to be )?(?:saved|stored|recorded){END}",
    r"spara inte det(?: här|ta)|glöm att jag sa|speichere? (?:das|dies) (?:bitte )?nicht",
    r"n'enregistrez? pas (?:ça|ceci|cela)|no guardes est?o\b",
)
# After a subject, as in "I just don't remember that", the words tell what someone does and ask nothing.
SUBJECT = re.compile(
    r"\b(?:i|we|they|you|who|which|that|people|je|ich|jag|\w+'d|can|could|will|would)"
    r"(?: (?:\w+ly|just|still|also|even|simply|often|sometimes))* $"
)
# Every request has one of each. Most turns do not, and a plain search for them is many times faster than a pattern.
CUES = (
    *("remember", "memor", "mémo", "record", "save", "store", "retain", "forget", "note", "write", "keep"),
    *("conversation", "discussion", "ihåg", "spara", "lagra", "glöm", "merk", "speicher", "retien", "retene"),
    *("enregistr", "recuerd", "guarde", "记"),
)
REFUSALS = (
    *("n't", "dont", "didnt", "ouldnt", "ustnt", "eednt", "isnt", "do not", "not to", "not for", "not be", "not go"),
    *("never", "no need", "you must", "you should", "you need", "you did", "you not", "please not", "forget", "memor"),
    *("the record", "the-record", "inte ", "glöm", "nicht", " pas ", "no rec", "no gua", "不", "别", "勿"),
)
NOT_SAID = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|^ *>[^\n]*", re.DOTALL | re.MULTILINE)
OF_THE_WHOLE = re.compile(rf"\b(?:{TALK}|anything i|(?:any|all|none) of)\b")
AHEAD = re.compile(r"\b(?:following|next|about to|going to)\b|:\s*$")
BEHIND = re.compile(
    r"\b(?:that(?! (?:i|my|we)\b)|said|told|wrote|mentioned|last|was|my|about(?! to)|forget|delete|remove|erase)\b"
)
OF_TOPIC = re.compile(r"\b(?:my|about(?: my)?) ([\w ]+)")
FEWEST_WORDS = 2  # telling ones, for the rest of a turn to be what its request refers to


def covered_turns(turns: Sequence[Turn]) -> dict[int, Note]:
    """Returns the turns that someone asked to keep out, by number, each with the note that takes its place."""
    typed = [number for number, turn in enumerate(turns) if turn.role == Role.HUMAN and not turn.thread]
    has_tools = any(turn.role == Role.TOOL_CALL for turn in turns)
    notes: dict[int, Note] = {}
    opening: set[int] = set()  # the typed turns whose exchanges are covered
    for place, number in enumerate(typed):
        for note, is_ahead, topic in _requests(turns[number].text, has_tools):
            if note == Note.WHOLE:
                return dict.fromkeys(range(len(turns)), Note.HERE) | {number: note}
            notes[number] = note
            opening.update(typed[max(place - (note == Note.BACK), 0) : place + is_ahead + 1])
            opening.update(at for at in typed[:place] if topic and topic <= set(terms(turns[at].text)))
    if not opening:
        return {}
    echoes = _echoes(turns, opening)
    ends = dict(zip(typed, [*typed[1:], len(turns)], strict=True))
    exchanges = (range(start, ends[start]) for start in opening | echoes.intersection(typed))
    return dict.fromkeys(echoes.union(*exchanges), Note.HERE) | notes


def off_the_record(transcript: Transcript) -> Transcript:
    """Puts a note in place of each covered turn. The title goes too, since it may sum them up."""
    if not (covered := covered_turns(transcript.turns)):
        return transcript
    turns = [replace(turn, text=str(covered.get(number, turn.text))) for number, turn in enumerate(transcript.turns)]
    return replace(transcript, turns=turns, title="")


def _echoes(turns: Sequence[Turn], told: Collection[int]) -> set[int]:
    """Returns the later turns that repeat a rare word which was first said off the record."""
    first = min(told)
    known = set(tokens(" ".join(turn.text for turn in turns[:first])))
    words = [word for number in told if turns[number].text not in NOTES for word in rare_words(turns[number].text)]
    news = Finder.of("", (word for word in words if not known.issuperset(tokens(word))))
    return {first + at for at in news.spans_in([turn.text for turn in turns[first:]])}


def _requests(text: str, has_tools: bool) -> Iterator[tuple[Note, bool, set[str]]]:
    """Yields each request's note, whether it also takes the next exchange, and the words of any topic that it names."""
    if text in NOTES:
        yield Note(text), False, set()
        return
    plain = text.casefold().replace("’", "'")
    if not (any(cue in plain for cue in CUES) and any(word in plain for word in REFUSALS)):
        return
    plain = re.sub("[ \t]+", " ", NOT_SAID.sub("█", plain))
    for found in _wordings(has_tools).finditer(plain):
        request = found[0]
        if SUBJECT.search(plain[max(0, found.start() - 40) : found.start()]):
            continue
        has_before, has_after = (_tells(part) for part in (plain[: found.start()], plain[found.end() :]))
        if OF_THE_WHOLE.search(request):
            yield Note.WHOLE, False, set()
        elif AHEAD.search(request):
            yield Note.HERE, not has_after, set()
        elif BEHIND.search(request):
            topic = OF_TOPIC.search(request)
            yield Note.HERE if has_before else Note.BACK, False, set(terms(topic[1])[:1]) if topic else set()
        else:
            is_alone = not (has_before or has_after)
            yield Note.BACK if is_alone else Note.HERE, is_alone, set()


@cache
def _wordings(has_tools: bool) -> re.Pattern[str]:
    """Compiles the requests' pattern on first use, since that takes longer than a recall."""
    forms = UNMISTAKABLE if has_tools else (*UNMISTAKABLE, *IN_TALK)
    return re.compile(rf"(?<![\w'])(?:{'|'.join(forms)})")


def _tells(text: str) -> bool:
    return "█" in text or len(set(terms(text)) - set(terms("please thanks actually oh ok sorry wait"))) >= FEWEST_WORDS
