"""What a server runs."""

from reviewapp.installation.tuning import serve_steadily
from reviewapp.project.routing import build_application

application = build_application()

import workers.celery  # noqa: E402, F401  (once Django is set up, it hands requested jobs to the broker)

serve_steadily()
