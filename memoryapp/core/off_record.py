"""Requests such as "don't save this to memory", and the turns that they keep out.

A missed request leaks, and a false one loses a few turns of a copy, so a request whose reach is unclear takes both the
exchange before it and the one after. Where an agent works with tools, "save", "memory" and "forget" are everyday words,
so there only the unmistakable forms count.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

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
NOT = (
    r"(?:do ?n[o']?t(?: ever)?|never|no need to|you (?:must|should|need) ?n[o']?t"
    r"|(?:can|could|would) you(?: please)? not"
    r"|i(?:'d| would)? (?:rather|prefer)(?: that| if)? you (?:did ?n[o']?t|do ?n[o']?t|not)"
    r"|i do ?n[o']?t want you to)"
)
KEEP = r"(?:save|store|keep|add|put|record|write|commit|note|log|include|remember|memori[sz]e|retain)"
TALK = r"(?:conversation|chat|session|discussion|thread)"
SAID = r"what i(?:'m| am|'ve| have)? (?:just |about to |going to )?(?:said|say|tell|told|wrote|written|typed?|shared?)"
THIS = (
    rf"(?:(?:any|all|none) of )?(?:(?:this|that|our)(?: whole| entire| last| next)?"
    rf"(?: {TALK}|(?: (?:part|bit|one|message|detail|info|information)))?|it|these|the following"
    rf"|{SAID}(?: you)?(?: next| here| now| earlier| before)?)"
)
TOPIC = rf"(?:{THIS}|anything(?: \w+){{0,6}}?|my(?: \w+){{1,3}}?)(?: about(?: \w+){{1,4}}?)?"
MEMORY = r"(?:(?:your|long[- ]term|persistent|any) ){1,2}(?:memory|memories|notes)\b"
FILLER = r"(?: (?:please|anywhere|at all|though|down|for (?:later|next time|the future)))*"
END = rf"{FILLER}\s*(?:[.!?,;:)\n—–]| - | but | and |$)"
START = r"(?:^|[.!?,;:(\n—–]\s*| - |\b(?:but|and|so|just|please|pls|also|oh|actually) )"
UNMISTAKABLE = (
    rf"{NOT} (?:remember|memori[sz]e) (?:{THIS}{END}|that (?:i|my|we)\b|anything (?:about|from|in|of|i|we)\b)",
    rf"(?:please {NOT}|{NOT} ever) (?:remember|memori[sz]e) {TOPIC}{END}",
    rf"{NOT} {KEEP} {TOPIC} (?:down )?(?:(?:to|in|into) {MEMORY}|(?:to|as a) memory{END}|(?:to|in) memories\b)",
    rf"{NOT} {KEEP} (?:this|our)(?: whole| entire)? (?:conversation|discussion){END}",
    rf"(?:keep|leave|delete|remove|erase|wipe) {TOPIC} (?:out of|from) {MEMORY}",
    rf"(?:keep|leave) {THIS} out of memory{END}",
    r"(?:(?:this|that|it|the following)(?:'s| is| was| stays)? |keep (?:this|that|it) )?"
    rf"(?:all |strictly )?off[- ]the[- ]record{END}",
    rf"{THIS} (?:should|must|is) ?n[o']?t(?: to)? "
    r"(?:be (?:remembered|memori[sz]ed)|(?:go|be \w+) (?:to|into) (?:your )?memory)",
    rf"i do ?n[o']?t want {THIS} (?:to be )?(?:remembered|memori[sz]ed|(?:\w+ )?(?:to|in) {MEMORY}|\w+ to memory)",
    r"(?:snälla )?(?:kom inte ihåg det(?: här|ta)?|(?:spara|lagra) inte det(?: här|ta)? i (?:ditt minne|minnet))",
    r"(?:bitte )?merke? dir (?:das|dies) (?:bitte )?nicht",
    r"(?:bitte )?speichere? (?:das|dies) (?:bitte )?nicht i\w+ (?:\w+ )?gedächtnis",
    r"ne (?:retiens|retenez|mémorisez?) pas (?:ça|ceci|cela)",
    r"n'enregistrez? pas (?:ça|ceci|cela) dans (?:ta|votre) mémoire",
    r"(?:por favor )?no (?:(?:recuerdes|memorices) est?o|guardes est?o en (?:tu|la) memoria)",
    r"[^，。！？\n]{0,8}?(?:不要|别|请勿|不用)(?:记住|(?:把[^，。！？\n]{1,12})?(?:保存|存|记|写)[到进入在](?:你的)?记忆)",
)
IN_TALK = (
    rf"{NOT} (?:remember|memori[sz]e) {TOPIC}{END}",
    rf"{NOT} (?:save|store|record|retain|note|write) (?!it){THIS}{END}",
    rf"{NOT} {KEEP} {TOPIC} in memory{END}",
    rf"forget (?:(?:that )?i (?:ever |just )?(?:said|told you|mentioned)|{SAID}|(?:this|our) {TALK})\b",
    rf"i do ?n[o']?t want {THIS} (?:to be )?(?:saved|stored|recorded){END}",
    r"(?:snälla )?(?:spara inte det(?: här|ta)|glöm att jag sa)|(?:bitte )?speichere? (?:das|dies) (?:bitte )?nicht",
    r"n'enregistrez? pas (?:ça|ceci|cela)|(?:por favor )?no guardes est?o\b",
)
WITH_TOOLS = re.compile(f"{START}({'|'.join(UNMISTAKABLE)})")
WITHOUT_TOOLS = re.compile(f"{START}({'|'.join((*UNMISTAKABLE, *IN_TALK))})")
# One of these is in every request. Most turns have none, and a plain search for them is many times faster.
CUES = re.compile(
    "remember|memor|mémo|record|save|store|retain|forget|note|write|conversation|discussion"
    "|ihåg|spara|lagra|glöm|merk|speicher|retien|retene|enregistr|recuerd|guarde|记"
)
NOT_SAID = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|^ *>[^\n]*", re.DOTALL | re.MULTILINE)
OF_THE_WHOLE = re.compile(rf"\b(?:{TALK}|anything|(?:any|all|none) of)\b")
AHEAD = re.compile(r"\b(?:following|next|about to|going to)\b|:\s*$")
BEHIND = re.compile(r"\b(?:that(?! (?:i|my|we)\b)|said|told|wrote|mentioned|last|was|my|forget|delete|remove|erase)\b")
OF_TOPIC = re.compile(r"\b(?:my|about) ([\w ]+)")
FEWEST_WORDS = 2  # telling ones, for the rest of a turn to be what its request refers to


def covered_turns(turns: Sequence[Turn]) -> dict[int, Note]:
    """Returns the turns that someone asked to keep out, by number, each with the note that takes its place."""
    typed = [number for number, turn in enumerate(turns) if turn.role == Role.HUMAN and not turn.thread]
    pattern = WITH_TOOLS if any(turn.role == Role.TOOL_CALL for turn in turns) else WITHOUT_TOOLS
    notes: dict[int, Note] = {}
    opening: set[int] = set()  # the typed turns whose exchanges are covered
    for place, number in enumerate(typed):
        for note, is_ahead, topic in _requests(turns[number].text, pattern):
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


def _requests(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[Note, bool, set[str]]]:
    """Yields each request's note, whether it also takes the next exchange, and the words of any topic that it names."""
    if text in NOTES:
        yield Note(text), False, set()
        return
    plain = text.casefold().replace("’", "'")
    if not CUES.search(plain):
        return
    plain = NOT_SAID.sub("█", plain)
    for found in pattern.finditer(plain):
        request = found[1]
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


def _tells(text: str) -> bool:
    return "█" in text or len(set(terms(text)) - set(terms("please thanks actually oh ok sorry wait"))) >= FEWEST_WORDS
