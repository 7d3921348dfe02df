"""The `dreamdesk` command as `python -m reviewapp.project`, for an agent whose PATH may lack it."""

import sys

from reviewapp.project.cli import main

sys.exit(main())
