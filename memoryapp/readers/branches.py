"""Finds the lines of a Claude Code log that were rewound.

A rewind writes nothing: the next prompt names an earlier line as its parent. The chain also forks at parallel tool
calls and hooks, and breaks at compactions, so a branch is abandoned only where one prompt takes another's place.
"""

from dataclasses import dataclass, field

from memoryapp.core.transcripts import Role

ROOT = "root"


@dataclass
class Line:
    number: int
    parent: "Line | None"
    follows: str  # the uuid of the last message up to it, or ROOT; empty where the chain is broken
    last_below: int
    is_message: bool
    is_rewound: bool = False


@dataclass
class Branches:
    lines: dict[str, Line] = field(default_factory=dict)
    _prompts: dict[str, list[Line]] = field(default_factory=dict)  # by the message that they answer
    _rivals: list[tuple[Line, Line]] = field(default_factory=list)

    def add(self, uuid: str, parent_uuid: str, *, is_message: bool, typed: Role | None) -> Line:
        """Adds a line to the chain. `parent_uuid` is ROOT if it opens the conversation; `typed` is a prompt's role."""
        parent, number = self.lines.get(parent_uuid), len(self.lines)
        follows = parent.follows if parent else ROOT if parent_uuid == ROOT else ""
        line = self.lines[uuid] = Line(number, parent, uuid if is_message else follows, number, is_message)
        if typed and follows:
            earlier = self._prompts.setdefault(follows, [])
            # Local commands all hang from one caveat that the harness wrote, and take nothing back.
            if not (typed is Role.COMMAND and parent and not parent.is_message):
                self._rivals += [(prompt, line) for prompt in earlier]
                earlier.clear()
            earlier.append(line)
        return line

    def mark_rewound(self) -> None:
        for line in reversed(self.lines.values()):
            if line.parent:
                line.parent.last_below = max(line.parent.last_below, line.last_below)
        for earlier, later in self._rivals:
            # A branch that goes on afterwards is the same session in a second terminal. And where no line has a
            # parent, the log has no chain to go by.
            is_chained = earlier.parent is not None or earlier.last_below > earlier.number
            earlier.is_rewound = is_chained and earlier.last_below < later.number
        for line in self.lines.values():
            line.is_rewound |= bool(line.parent and line.parent.is_rewound)
