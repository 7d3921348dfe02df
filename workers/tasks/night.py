from workers.tasks.nights import give_up
from workers.tasks.nights import run_night as run
from workers.tasks.nights import start_due_nights as tick

__all__ = ["give_up", "run", "tick"]
