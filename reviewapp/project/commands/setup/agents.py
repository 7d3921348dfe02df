"""The fourth step: connecting the agents that the user has."""

import glob

from django.conf import settings

from memoryapp.core.errors import DreamdeskError, describe
from memoryapp.ingest.filters import NO_PROJECT
from memoryapp.ingest.incognito_rules import Rules, add_rule
from memoryapp.ingest.log_places import PLACES, Place
from memoryapp.models import IncognitoRule, Store
from reviewapp.agents.connection import FILE, Connection
from reviewapp.agents.dream_skill import skill_edits
from reviewapp.project.commands import connecting
from reviewapp.project.commands.setup.dialogue import Dialogue, short_path
from reviewapp.project.commands.setup.sessions import HandedIn
from reviewapp.project.commands.shared import store_flag, warn
from reviewapp.spending.providers import HANDOFF, installed_programs

RULES, RECALL, ALL = "rules", "recall", "all"
WAYS = {
    RULES: "Keep those projects' sessions out for good, by incognito rules",
    RECALL: "Only recall, and hand in no session",
    ALL: "Hand in every new session",
}


def connect(dialogue: Dialogue, store: Store, handed_in: HandedIn) -> list[str]:
    """Returns the tools that it has connected."""
    found, installed = {logs.agent for logs in handed_in.logs}, installed_programs()
    places = [place for place in PLACES if place.tool and (place.agent in found or place.tool in installed)]
    if not places:
        dialogue.say("No agent was found that it can connect. `dreamdesk connect --help` tells how to do it later.")
        return []
    dialogue.say("A connected agent recalls what you have approved, and hands in each session as it ends.")
    connections = [Connection.load(file.parent) for file in sorted(settings.HOME.glob(f"connections/*/{FILE}"))]
    connected = []
    for place in places:
        try:
            if own := [connection for connection in connections if connection.tool == place.tool]:
                _keep(dialogue, place, own, handed_in)
            elif _connect(dialogue, store, place, handed_in):
                connected.append(place.tool)
        except (DreamdeskError, OSError) as error:
            dialogue.fail(describe(error))
    return connected


def _connect(dialogue: Dialogue, store: Store, place: Place, handed_in: HandedIn) -> bool:
    words = [place.tool, *["--dream-skill"] * _needs_skill()]
    if dialogue.confirm(f"Connect {place.agent}? You see the changes to its settings first.", default=True):
        rules = Rules.of(store)
        left_out = [name for name in handed_in.left_out if not rules.match([name], [])]
        way = _way(dialogue, left_out)

        def confirm() -> bool:
            is_agreed = dialogue.confirm("Make these changes?", default=False)
            for name in left_out if is_agreed and way == RULES else ():  # before any hook can run
                add_rule(store, IncognitoRule.Kind.PROJECT, glob.escape(name), actor=dialogue.args.operator)
            return is_agreed

        words += ["--no-capture"] * (way == RECALL)
        if connecting.connect_tool(connecting.connect.called_from(dialogue.args, *words), confirm):
            return True
    dialogue.say(f"`dreamdesk connect {' '.join(words)}{store_flag(dialogue.args)}` does it later.")
    return False


def _way(dialogue: Dialogue, left_out: list[str]) -> str:
    """Asks what the agent is to hand in, since what was left out must not come in by its hook unasked."""
    if not (left_out or dialogue.args.only):
        return ALL
    dialogue.say(f"You left out {', '.join(left_out) or 'all other projects'}, but it would hand in any new session.")
    if dialogue.args.yes:
        dialogue.say("So it will only recall.")
        return RECALL
    # A rule needs a project's name.
    ways = [way for way in WAYS if way != RULES or not (NO_PROJECT in left_out or dialogue.args.only)]
    numbered = {str(number): way for number, way in enumerate(ways, 1)}
    for number, way in numbered.items():
        warn(f"  {number}  {WAYS[way]}")

    def parse(answer: str) -> str:
        if answer and answer not in numbered:
            raise DreamdeskError(f"Give a number from 1 to {len(ways)}.")
        return numbered.get(answer, RECALL)

    return dialogue.ask("Which one? (Enter only recalls)", parse)


def _keep(dialogue: Dialogue, place: Place, connections: list[Connection], handed_in: HandedIn) -> None:
    """Leaves a connection as its user made it, and adds only the skill that handoff needs."""
    dialogue.say(f"{place.agent} is connected already. `dreamdesk connect` lists the connections, and changes one.")
    if handed_in.left_out:
        dialogue.say("If it hands in sessions, `dreamdesk incognito --project NAME` keeps a project's out.")
    local = [found for found in connections if not found.url and found.store == dialogue.args.store]
    wanted = [edit for found in local if _needs_skill() for edit in skill_edits(found, is_wanted=True)]
    if edits := [edit for edit in wanted if edit.diff()]:
        warn("\n".join(f"  {short_path(edit.path)}" for edit in edits))
        if dialogue.confirm("Write these, so that it can answer a dream's prompts?", default=False):
            for edit in edits:
                edit.apply()
            dialogue.say(f"{connecting.SKILL[place.tool]} there runs a dream.")


def _needs_skill() -> bool:
    return bool(settings.CONFIG.model_provider == HANDOFF)
