from importlib import import_module

from reviewapp.project.cli import serve_steadily
from reviewapp.project.routing import build_application

application = build_application()
import_module("workers.celery")  # hands the jobs that pages request to the broker
serve_steadily()
