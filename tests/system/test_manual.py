"""The manual names what the product has, and its links lead somewhere."""

import re

import pytest

from reviewapp.installation.config import PARSERS
from reviewapp.project.arguments import build_parser
from tests.support.helpers import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
[COMMANDS] = [action.choices for action in build_parser()._actions if action.dest == "command"]


def test_every_setting_and_command_is_listed():
    settings, commands = ((ROOT / "docs" / name).read_text() for name in ("configuration.md", "commands.md"))
    assert [name for name in PARSERS if f"`{name}`" not in settings] == []
    assert [name for name in COMMANDS if not re.search(f"`{name}[ `]", commands)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_their_flags(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for name, rest in re.findall(r"(?m)(?:^|`)dreamdesk ([a-z][a-z-]+)([^`#|&;\n]*)", text):
        if name != "check":  # Django's own
            flags = set(re.findall(r"(?<= )--[a-z][a-z-]+", rest))
            assert flags <= set(COMMANDS[name]._option_string_actions), name
