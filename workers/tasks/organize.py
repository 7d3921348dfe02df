from workers.organizer.job import give_up
from workers.organizer.job import publish as run

__all__ = ["give_up", "run"]
