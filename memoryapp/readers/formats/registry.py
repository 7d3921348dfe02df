"""The formats that detection tries, in order. The first reader that recognises a file reads it.

To add a format, write a module here with `recognises` and `read` (see `readers/contract.py`), and list it below. Its
`read` collects turns in a `Builder`; `cookbook_json.py` is a short example. Text that no reader recognises is read by
`document.py`, and `memory_folder.py` reads only what is imported.

A format also joins a list of names if its tool makes its ids (`sources/identity.py`), if its turns can be rewound
(`sources/rewound_turns.py`), or if its project shows only in paths (`ingest/project_detection.py`).
"""

from memoryapp.readers.contract import JsonReader, TextReader
from memoryapp.readers.formats import (
    aider,
    anthropic_messages,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    cookbook_json,
    cookbook_text,
    native,
    openai_chat,
    specstory,
)

# The more particular come first.
JSON_READERS: tuple[JsonReader, ...] = (
    chatgpt,
    claude_ai,
    cookbook_json,
    claude_code,
    codex,
    native,
    anthropic_messages,
    openai_chat,
)
TEXT_READERS: tuple[TextReader, ...] = (cookbook_text, specstory, aider)
