"""Notes and documents, in plain text or Markdown: a turn for each heading, paragraph, list item or fenced block."""

import re
from collections.abc import Iterator

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.contract import located
from memoryapp.readers.dates import parse_time
from memoryapp.readers.front_matter import FrontMatter

HEADING = re.compile(r"#{1,6}[^\S\n](.*)|(.+)\n(?:={3,}|-{3,})")
ITEM = re.compile(r"([-*+•]|\d{1,3}[.)])\s")
FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
RULE = re.compile(r"([-=*_] ?){3,}")
NOT_PROSE = re.compile(r"\s*(<!doctype|<html|<\?xml|<svg|#!/|\{\\rtf|-----BEGIN )", re.I)


def recognises(text: str) -> bool:
    return not NOT_PROSE.match(text)


def read(front: FrontMatter) -> Iterator[Transcript]:
    fields = front.fields
    with located("front matter"):
        builder = Builder("document", title=fields.get("title"), started_at=parse_time(fields.get("date")))
    transcript = builder.transcript
    transcript.project = label(fields.get("project"))
    transcript.incognito = front.is_incognito
    for paragraph in paragraphs(front.body):
        if not transcript.title and (heading := HEADING.fullmatch(paragraph)):
            transcript.title = label(heading[1] or heading[2])
        if not RULE.fullmatch(paragraph):
            builder.add(Role.DOCUMENT, paragraph)
    yield builder.finish()


def paragraphs(text: str) -> Iterator[str]:
    lines: list[str] = []
    fence, is_finished = "", False
    for line in map(str.rstrip, text.split("\n")):
        if fence:
            lines.append(line)
            if line.lstrip().startswith(fence):
                fence, is_finished = "", True
            continue
        opening, is_heading = FENCE.match(line), HEADING.match(line)
        # What is indented under a list item belongs to it, across blank lines too.
        continues_item = line[:1].isspace() and lines and ITEM.match(lines[0])
        if line and not continues_item and (is_finished or opening or is_heading or ITEM.match(line)):
            yield "\n".join(lines).strip("\n")
            lines = []
        lines.append(line)
        fence = opening[1] if opening else ""
        is_finished = bool(not line or is_heading or RULE.fullmatch(line))
    yield "\n".join(lines).strip("\n")
