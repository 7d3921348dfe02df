"""An installed copy runs the demo, away from the checkout."""

import http.cookiejar
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support.helpers import ROOT, Desk


def test_the_wheel_runs_the_demo(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [packages] = (tmp_path / "venv").glob("lib/python*/site-packages")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, packages], check=True)
    # The dependencies are borrowed, so that no test needs the network. The checkout's own .pth file is not run.
    Path(packages, "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    entry_point = "from importlib.metadata import entry_points as e; exit(e(name='dreamdesk')['dreamdesk'].load()())"
    desk = Desk(tmp_path, [tmp_path / "venv/bin/python", "-c", entry_point])

    with desk.up("--demo") as up:
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()))
        with browser.open(up.link) as landing, browser.open(f"{up.address}/static/console.css") as style:
            assert (landing.url, style.status) == (f"{up.address}/s/demo/review/", 200)
            assert "changes to review" in landing.read().decode()
    changes = desk.json("changes", "--store", "demo")
    assert len([change for change in changes if change["op"] != "record"]) >= 8
    assert {"supersede", "conflict"} <= {change["op"] for change in changes}
    assert "incognito" in [source["state"] for source in desk.json("sources", "--store", "demo")]
    with desk.up("--demo"):
        assert desk.json("changes", "--store", "demo") == changes
