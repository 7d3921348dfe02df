"""What a worker calls every few seconds, in order, to request the jobs that have fallen due."""

from collections.abc import Callable

from workers.tasks import digest, erase, index, mirror, night

# None relies on another, but one that raises leaves those after it for the next tick.
TICKS: tuple[Callable[[], None], ...] = (digest.tick, erase.tick, index.tick, mirror.tick, night.tick)
