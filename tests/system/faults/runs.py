"""Tells the story undisturbed, and then with faults, which must not change how any phase ends."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import count

from redis import Redis

from tests.system.faults.site import Site
from tests.system.faults.story import ERASED, PHASES, memory, prepare

LEASE_SECONDS = 3
SURE = 0.8  # of a worker's steps; it may take fewer another time, since it joins jobs that are alike


class Stage:
    """A prepared home on one kind of database, and copies of it."""

    def __init__(self, folder, database=None, broker=None):
        self.folder, self.database, self.broker, self.numbers = folder, database, broker, count()
        self.undisturbed = cache(self._undisturbed)

    @cached_property
    def prepared(self):
        return prepare(self.folder / "prepared", self.database)

    def site(self, **options):
        if self.broker:
            with Redis.from_url(self.broker) as redis:
                redis.flushall()
        options = {"broker": self.broker, "lease_seconds": LEASE_SECONDS, **options}
        return Site(self.folder / str(next(self.numbers)), self.database, like=self.prepared, **options)

    @contextmanager
    def run(self, teller, **options):
        expected = self.undisturbed(teller)
        with self.site(**options) as site:
            yield Run(site, teller(site, self.prepared.folder), expected)

    def _undisturbed(self, teller):
        """For each phase, the steps that each role took and the memory that it left."""
        ends = {}
        with self.site() as site:
            story = teller(site, self.prepared.folder)
            for phase in PHASES:
                site.gate.plan()
                story.do(phase)
                ends[phase] = site.gate.steps, memory(site)
        return ends


class Run:
    def __init__(self, site, story, expected):
        self.site, self.story, self.expected = site, story, expected

    def moments(self, phase, role, chance, times=1, share=SURE):
        steps = range(1, int(self.expected[phase][0][role] * (share if role == "worker" else 1)) + 1)
        return sorted(chance.sample(steps, min(times, len(steps))))

    def do(self, phase, role=None, at=(), fault=None, then=lambda: None):
        """Returns the steps at which the fault struck."""
        self.site.gate.plan(role, at, fault)
        self.struck = self.site.gate.struck
        try:
            self.story.do(phase)
        finally:
            self.site.gate.plan()
            then()
        self.check(phase, f"{phase}, at the steps {at} of {role}: {self.struck}")
        return self.struck

    def check(self, phase, note=""):
        found, expected = memory(self.site), self.expected[phase][1]  # first, since `verify` finishes erasures
        for name in expected:
            assert found[name] == expected[name], f"The {name} differ after {note}\n{self.site.log()[-4000:]}"
        assert self.site.json("verify") == {"findings": []}, note
        assert "has a bug" not in self.site.log(), self.site.log()
        if phase == "erasure":
            stored = self.site.stored_bytes()
            assert [name for name in ERASED if name.lower().encode() in stored] == [], note

    def kill(self, victim, phase, chance, times=1, share=SURE):
        """`kill -9` at random steps. Beat takes none, so it dies at one of the worker's."""
        role = "worker" if victim == "beat" else victim

        def kill(pid, let_through):
            if chance.random() < 0.5:  # within the step, such as a commit or a run of Git, and not before it
                let_through()
                time.sleep(chance.uniform(0, 0.002))
            with suppress(ProcessLookupError):
                os.kill(self.site.service("beat").pid if victim == "beat" else pid, signal.SIGKILL)

        return self.do(phase, role, self.moments(phase, role, chance, times, share), kill)
