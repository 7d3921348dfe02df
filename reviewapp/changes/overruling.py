"""The rules by which code overrules a model's verdict. A change holds only their codes, and no memory text."""

from enum import StrEnum


class Rule(StrEnum):
    PROJECTS = "projects"
    PEOPLE = "people"
    QUESTION = "question"
    SUBJECTS = "subjects"
    TOGETHER = "together"
    SYMBOLS = "symbols"
    ATTRIBUTE = "attribute"
    WEAKER = "weaker"
    REPEAT = "repeat"
    ONE_RIVAL = "one_rival"
    SETTLED = "settled"
    TRUST = "trust"


FOUND = {
    "same": "says the same as",
    "part": "says a part of",
    "fuller": "says more than",
    "replaces": "replaces, or is replaced by,",
    "conflicts": "conflicts with",
    "related": "holds together with",
    "unrelated": "has no bearing on",
}
REASONS = {
    Rule.PROJECTS: "they do not hold for the same projects",
    Rule.PEOPLE: "they are two people's",
    Rule.QUESTION: "one is a question, and the other is not",
    Rule.SUBJECTS: "each names a subject that the other does not",
    Rule.TOGETHER: "both were said in one turn",
    Rule.SYMBOLS: "they differ in a sign, a unit or a symbol",
    Rule.ATTRIBUTE: "they give two values for one property of one subject",
    Rule.WEAKER: "the later is hearsay, is trusted less, or is no decision",
    Rule.REPEAT: "it repeats another entry, and a repeat disputes nothing",
    Rule.ONE_RIVAL: "a change disputes one entry, and another is the stronger",
    Rule.SETTLED: "an entry that is approved or in dispute keeps its words",
    Rule.TRUST: "the fuller wording is trusted less",
}


def told(verdict: str, entry: int, rule: str) -> str:
    return f"The model found that this {FOUND[verdict]} entry {entry}. Code overruled that: {REASONS[Rule(rule)]}."
