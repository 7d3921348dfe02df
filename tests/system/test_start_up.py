"""What a command loads before it does anything. import-linter cannot tell a handler's own imports from these."""

import subprocess
import sys

from tests.support.helpers import ROOT

HELP = """
import sys
from reviewapp.project.arguments import build_parser
build_parser().format_help()
print(*sys.modules)
"""


def test_help_loads_no_django_or_heavy_library():
    done = subprocess.run([sys.executable, "-c", HELP], cwd=ROOT, capture_output=True, text=True, check=True)
    loaded = {name.partition(".")[0] for name in done.stdout.split()}
    assert "reviewapp" in loaded
    assert loaded.isdisjoint({"django", "numpy", "pydantic", "celery", "workers"})
