"""Runs each recipe in docs/agents.md as it is written, but for the server's port."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from string import Template

from mcp import StdioServerParameters

from tests.reviewapp.agents.hosted_server import said
from tests.reviewapp.agents.support import contents, over_mcp, text_of
from tests.support.helpers import OTHER_RULE, ROOT, RULE, program, session, write

RECIPES = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / "agents.md").read_text(), re.MULTILINE | re.DOTALL)


def test_every_recipe(anthropic_api, desk, tmp_path):
    program("curl")
    shop = tmp_path / "shop"
    write(shop / "CLAUDE.md", "- Prices are stored in cents.\n")
    write(shop / "session.json", session("Always squash before you merge.", id="by-rest"))
    anthropic_api.add_session("sesn_1", said("user", "Always sign your commits."))
    anthropic_api.write("/dreamt.md", "Refunds take three days.")
    anthropic_api.script = [{"command": "view", "path": "/memories/notes/preferences.md"}]
    desk.json("ingest", write(tmp_path / "first.json", session(RULE, OTHER_RULE)))
    desk.json("dream")
    desk.json("approve", next(change["id"] for change in desk.json("changes") if change["text"] == RULE))
    env = desk.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env.pop("CODEX_HOME", None)

    def run(*command):
        done = subprocess.run(command, env=env, cwd=shop, input="", capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr
        return done.stdout

    with desk.up() as server:
        blocks = {kind: [] for kind in ("sh", "json", "python")}
        for kind, text in RECIPES:
            blocks[kind].append(text.replace("http://127.0.0.1:8420", server.address))
        # One shell, as for someone who pastes them in turn and says yes to each question.
        script = "".join(["exec < <(yes)\n", *blocks["sh"], 'echo "$DREAMDESK_TOKEN"'])
        output = run("bash", "-e", "-o", "pipefail", "-c", script)
        env |= {"DREAMDESK_URL": server.address, "DREAMDESK_TOKEN": output.split()[-1]}
        assert [run(sys.executable, "-c", text) for text in blocks["python"]] == ["Done.\n"]

        stdio, http = (json.loads(Template(text).substitute(env))["mcpServers"]["dreamdesk"] for text in blocks["json"])
        ask, token = ("recall", {"query": "linter"}), http["headers"]["Authorization"].removeprefix("Bearer ")
        assert RULE in text_of(over_mcp(StdioServerParameters(**stdio, env=env), ask)[0])
        assert RULE in text_of(over_mcp(http["url"].removesuffix("/mcp"), ask, token=token)[0])

    assert (output.count("Connected."), output.count("Removed.")) == (3, 2)
    assert "dreamdesk" in json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]
    assert f'"text": "{RULE}"' in output
    assert OTHER_RULE in contents(tmp_path / "memory")["notes/preferences.md"]
    assert RULE in str(anthropic_api.tool_results)
    assert OTHER_RULE in anthropic_api.files()["/dreamdesk/default/notes/preferences.md"]
    proposed = str([change["text"] for change in desk.json("changes")])
    assert [word for word in ("squash", "sign your", "cents", "Refunds") if word not in proposed] == []
    assert "ops@1" in output
