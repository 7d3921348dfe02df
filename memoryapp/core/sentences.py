"""Where sentences and clauses end. Stored blocks and the pieces of imported memory rest on these patterns."""

import re

_STOP, _WIDE_STOP = "[.!?]", "[。！？]"  # only the first needs a space after it, or "3.11" would be two sentences
_END = rf"{_STOP}(?=\s|$)|{_WIDE_STOP}"

SENTENCE = re.compile(rf"\S.*?(?:{_END}|$)", re.MULTILINE)
SENTENCE_END = re.compile(rf"{_END}|\n")
CLAUSE_END = re.compile(rf"{_END}|;(?=\s|$)|；")
# A reason or a condition belongs to its statement, so a comma alone ends none.
STATEMENT_END = re.compile(rf"{_STOP}\s|;\s|{_WIDE_STOP}|；|,\s(?:and|but|then)\s")
BETWEEN_SENTENCES = re.compile(rf"(?<={_STOP})\s+(?=[^a-z])|(?<={_WIDE_STOP})")  # not after "e.g."
# For redaction, which would miss a secret if it lost the words around it: only a capital starts a sentence.
BETWEEN_SENTENCES_OR_CELLS = re.compile(rf"{_STOP}\s+(?=[A-Z])|\n\s*\n|[ ]\|[ ]")
