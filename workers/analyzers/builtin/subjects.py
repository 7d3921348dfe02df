"""Names the thing that a statement is about, and the attribute where that can have one value only."""

import re

from memoryapp.core.enums import Kind
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.cues import cue

# A channel, an identifier, or a capital in mid-sentence.
NAME = re.compile(
    r"(?<![\w`./-])(?:[#@][a-z][\w-]+|[A-Za-z]\w*(?:[_./-]\w+)+"
    r"|(?<=[a-zà-ÿ,] )(?!I\b)[A-ZÅÄÖ]\w+(?: [A-ZÅÄÖ][a-zà-ÿ]+)*)"
)
CALENDAR = cue(rf"{cues.DAY}s?|january|february|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber")
# Broad pages, since a page for each entry helps nobody. The rest goes on the project's own page.
TOPICS = {
    "Dependencies": cue(r"dependenc(?:y|ies)|third-party|lock ?files?|package manager"),
    "Releases": cue(r"(?<!press )releases?|deploy\w*|roll ?(?:back|out)s?|changelog|staging|production|prod"),
    "Testing": cue(r"tests?|testing|fixtures?|coverage|ci"),
    "Data": cue(r"databases?|db|migrations?|schemas?|backups?|warehouse|datasets?|sql|columns?"),
    "Version control": cue(r"git|commits?|branch(?:es)?|rebase|pull requests?|prs?"),
    "Money": cue(r"budgets?|invoices?|payments?|rent|salar(?:y|ies)|expenses?|tax(?:es)?(?!-)|vat"),
    "Schedule": cue(r"deadlines?|due|meetings?|stand-?ups?|appointments?"),
}
OF_SPEAKER = {
    "home, where they live": re.compile(
        r"\b(?:i|we)(?:['’]?ve| have| just| now)* (?:live in|(?:moved|relocated)(?: house)?(?: to (?-i:[A-Z])|[!.,]))"
        r"|\bi['’]?m based in|我们?(?:现在)?(?:住在|搬到|搬家)|\b(?:jag|vi) (?:bor i|har flyttat)"
        r"|ich wohne|j'habite|vivo en",
        re.IGNORECASE,
    ),
    "employer, where they work": re.compile(
        r"\bi (?:now )?work (?:as [\w ]+ )?(?:at|for)\b|\b(?:my|day|new) job\b"
        r"|(?:^|\bi |, )(?:started at|joined) (?-i:[A-Z])"
        r"|我在\w{1,12}(?:工作|上班)|换工作|\bjag (?:jobbar|arbetar) (?:på|som)|bytt jobb",
        re.IGNORECASE,
    ),
}
LAYOUT = cue(r"bullets?|bullet points|prose|paragraphs|punktlist\w+|löpande text")


def names_in(text: str) -> list[str]:
    return [name for name in NAME.findall(text.replace("`", " ")) if not CALENDAR.fullmatch(name)]


def place(sentence: str, kind: Kind, speaker: str) -> tuple[str, str]:
    """The subject and the attribute."""
    if kind == Kind.READING_STYLE:
        return speaker, "layout of answers" if LAYOUT.search(sentence) else ""
    for attribute, pattern in OF_SPEAKER.items():
        if pattern.search(sentence):
            return speaker or "People", attribute if speaker else ""
    if value := cues.VALUE.match(sentence):
        # Both come from the noun phrase alone, so that a later value gets the same pair.
        what = value["what"].strip().casefold()
        is_single = kind == Kind.FACT and " " in what and _says_one_thing(sentence)
        return _topic(what), what if is_single else ""
    if cues.ABOUT_SPEAKER.search(sentence) or re.search(rf"\bmy (?:\w+ )?{cues.RELATION}\b", sentence, re.IGNORECASE):
        return speaker or "People", ""
    return "People" if cues.RESPONSIBLE.search(sentence) else _topic(sentence), ""


def _topic(text: str) -> str:
    found = [(match.start(), name) for name, pattern in TOPICS.items() if (match := pattern.search(text))]
    return min(found)[1] if found else ""


def _says_one_thing(sentence: str) -> bool:
    """A condition narrows the value, and a second statement would be retired along with the first."""
    rest = sentence.partition(" is ")[2] or sentence
    return not re.search(r"\b(?:and|but|so|for|when|if|on|during|except)\b|[;,] |\. \w", rest)
