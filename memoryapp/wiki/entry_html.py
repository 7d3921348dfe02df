"""Memory text as HTML. Only code spans are Markdown here, so that `__init__` and `*.py` stay as they were typed."""

import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from html import unescape

from bleach.sanitizer import Cleaner
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from markdown import Markdown
from markdown.blockprocessors import ParagraphProcessor
from markdown.inlinepatterns import BACKTICK_RE, BacktickInlineProcessor
from markdown.treeprocessors import InlineProcessor
from markdown.util import Registry

AMPERSAND = "\ufdd0"  # a noncharacter; it stands in for & so that "&lt;" is not taken for an entity
CODE_OR_LINK = re.compile(r"<code>.*?</code>|\[\[([^\[\]<>]+)\]\]")
_converting = threading.Lock()  # both parsers keep state


@lru_cache(maxsize=4096)
def to_html(text: str) -> SafeString:
    if "`" not in text:
        return escape(text)
    with _converting:
        markdown, cleaner = _parsers()
        html = markdown.reset().convert(" ".join(text.split()).replace("&", AMPERSAND))
        return SafeString(cleaner.clean(html.replace(AMPERSAND, "&amp;")))


def with_links(text: str, address_of: Callable[[str], str]) -> SafeString:
    """Renders as `to_html` does, and makes a link of each [[name]] outside code that `address_of` knows."""

    def link(found: re.Match[str]) -> str:
        address = found[1] and address_of(name := unescape(found[1]))
        return format_html('<a class="wikilink" href="{}">{}</a>', address, name) if address else found[0]

    return SafeString(CODE_OR_LINK.sub(link, to_html(text)))


def linked_names(text: str) -> list[str]:
    """Returns the names in [[links]], outside code."""
    return [name for name in re.findall(r"(?:`+[^`]*`+)|\[\[([^\[\]]+)\]\]", text) if name]


@cache
def _parsers() -> tuple[Markdown, Cleaner]:
    markdown = Markdown()
    markdown.preprocessors.deregister("html_block")
    markdown.inlinePatterns, markdown.parser.blockprocessors = Registry(), Registry()
    markdown.inlinePatterns.register(BacktickInlineProcessor(BACKTICK_RE), "backtick", 1)
    markdown.parser.blockprocessors.register(ParagraphProcessor(markdown.parser), "paragraph", 1)
    markdown.treeprocessors.register(InlineProcessor(markdown), "inline", 20)  # the first one holds the old patterns
    return markdown, Cleaner(tags={"code"}, attributes={}, strip=True)
