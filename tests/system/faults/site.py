"""An installation whose processes can be stopped at a chosen step of their work, for a fault to strike there."""

import json
import multiprocessing
import os
import re
import shutil
import signal
import socket
import threading
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import count

import psycopg
import requests

from tests.support.helpers import Desk, wait_for
from tests.support.servers import free_port, new_database
from tests.system.faults import inside

FORKS = multiprocessing.get_context("forkserver")  # most of a short command's time goes on loading libraries
FORKS.set_forkserver_preload(inside.LIBRARIES)
PATIENCE = 120  # seconds; only a test that fails waits so long


class Gate:
    """Lets one step through at a time. While a fault is being made, every process waits at its next step."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.ticks = self.listener.getsockname()[1], 0
        self.hearing = threading.Lock()
        self.plan()
        threading.Thread(target=self._serve, daemon=True).start()

    def plan(self, role=None, at=(), fault=None, only=""):
        """Counts afresh the steps that hold `only`, and calls `fault(pid, let_through)` at these of that role's."""
        with self.hearing:  # a fault that is being made is finished first
            self.steps, self.struck, self.role, self.at, self.fault, self.only = Counter(), [], role, at, fault, only

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _serve(self):
        while True:
            try:
                asker, _ = self.listener.accept()
            except OSError:
                return
            with asker, self.hearing, suppress(ConnectionError):
                if line := asker.recv(1000).decode():
                    self._hear(*line.strip().split(" ", 2), asker.close)

    def _hear(self, role, pid, what, let_through):
        if what == "tick":
            self.ticks += 1
        elif self.only in what:
            self.steps[role] += 1
            if role == self.role and self.steps[role] in self.at:
                self.struck.append(what)
                self.fault(int(pid), let_through)


class Process:
    def __init__(self, site, arguments):
        self.arguments, self.output = [*map(str, arguments)], site.folder / f"{next(site.numbers)}-{arguments[0]}"
        self.fork = FORKS.Process(target=inside.run, args=(self.arguments, site.env, self.output, site.gate.port))
        self.fork.start()
        self.pid = self.fork.pid

    @property
    def status(self):
        return self.fork.exitcode

    def said(self, stream="err"):
        file = self.output.with_suffix(f".{stream}")
        return file.read_text() if file.exists() else ""

    def wait(self):
        self.fork.join(PATIENCE)
        assert self.status is not None, f"{self.arguments} hangs: {self.said()}"
        return self

    def signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        """With its children."""
        if self.status is None:
            for kill in (os.killpg, os.kill):  # the second for one that has no group yet
                with suppress(ProcessLookupError):
                    kill(self.pid, signal.SIGKILL)
        self.wait()


class Site(Desk, ExitStack):
    """`database` and `broker` are the URLs of servers, or None for the embedded ones. `like` is a site to copy."""

    def __init__(self, folder, database=None, broker=None, *, like=None, home=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        Desk.__init__(self, folder, embedded=True)
        ExitStack.__init__(self)
        self.home, self.database, self.port = home or self.home, database, free_port()
        self.env["DREAMDESK_HOME"] = str(self.home)
        self.configure(**settings)
        if database:
            template = like.env["DREAMDESK_DATABASE_URL"].rpartition("/")[2] if like else "template1"
            self.env["DREAMDESK_DATABASE_URL"] = new_database(database, template)
        if broker:
            self.env["DREAMDESK_REDIS_URL"] = broker
        if like:
            shutil.copytree(like.home, self.home, dirs_exist_ok=True)
        self.numbers, self.processes, self.services = count(), [], []
        self.gate = self.enter_context(closing(Gate()))

    def configure(self, **settings):
        self.env |= {f"DREAMDESK_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self, *arguments):
        self.processes.append(process := Process(self, arguments))
        self.callback(process.kill)
        return process

    def run(self, *arguments):
        return self.start(*arguments).wait()

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.status == 0, done.said() + done.said("out")
        return json.loads(done.said("out"))

    def serve(self, *commands):
        for command in commands:
            self.services.append(self.start(command, *(("--port", self.port) if command in ("web", "up") else ())))

    def service(self, command):
        return next(each for each in self.services if each.arguments[0] == command)

    def until(self, condition):
        """Meanwhile it starts killed services again, as a container's runtime would. No other may end."""

        def check():
            for service in [each for each in self.services if each.status is not None]:
                assert service.status == -signal.SIGKILL, f"{service.arguments} ended: {service.said()}"
                self.services.remove(service)
                self.serve(service.arguments[0])
            with suppress(psycopg.OperationalError):  # a test has stopped the server
                return condition()
            return False

        try:
            return wait_for(check, PATIENCE)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log()[-4000:]}") from None

    def log(self):
        return "".join(process.said() for process in self.processes)

    def ticked(self):
        """Waits for a tick that began after this call."""
        enough = self.gate.ticks + 3  # a worker has two threads
        self.until(lambda: self.gate.ticks >= enough)

    def sign_in(self):
        self.browser = self.enter_context(requests.Session())
        self.browser.trust_env = False
        link = re.search(r"/sign-in/\S+", self.run("login-link").said("out"))[0]
        self.until(lambda: self.request("GET", "/healthz") is not None)
        assert self.request("GET", link).status_code == 302
        self.request("GET", "/s/default/sources/")  # for the CSRF cookie

    def request(self, method, path, **options):
        """None if the server does not answer."""
        headers = {"X-CSRFToken": self.browser.cookies.get("dreamdesk_csrf", ""), "Connection": "close"}
        with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            url = f"http://127.0.0.1:{self.port}{path}"
            return self.browser.request(
                method, url, headers=headers, allow_redirects=False, timeout=PATIENCE, **options
            )
        return None

    def post(self, path, data=None, store="default", refusable=False, **options):
        """Again and again, as a person would, until it is done."""

        def is_done():
            response = self.request("POST", f"/s/{store}/{path}", data=data, **options)
            assert response is None or response.status_code in (200, 302, 503, 400 * refusable), response.text
            return response is not None and response.status_code != 503

        self.until(is_done)
