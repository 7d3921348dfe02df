"""The console in Chromium, served from the test's own database. The `console` fixture opens pages."""

import os
import threading
from contextlib import contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, connections
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.support.helpers import program

MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 800}}
SCHEMES = ("light", "dark")


class Console:
    def __init__(self, browser, address, turn, user_with):
        self.browser, self.address, self._user_with = browser, address, user_with
        self._turn = turn
        self.complaints = []  # script errors, blocked styles and failed requests; any that is left fails the test

    def open(self, who, path="/", **options):
        """A page in a window of its own. `who` is a role in the default store, a user, or None to stay signed out."""
        context = self.browser.new_context(base_url=self.address, viewport=SIZES["desktop"], **options)
        if who is not None:
            client = Client()
            client.force_login(self._user_with(who) if isinstance(who, str) else who)
            cookies = [
                {"name": name, "value": each.value, "url": self.address} for name, each in client.cookies.items()
            ]
            context.add_cookies(cookies)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.goto(path)
        return page

    def pause(self):
        """Holds requests back, so that the test can write while a page polls."""
        return self._turn

    def forgive(self, words):
        """For a refusal that the test provoked, such as "status of 400"."""
        assert any(words in each for each in self.complaints)
        self.complaints[:] = [each for each in self.complaints if words not in each]


def check(page, name):
    """Fails on anything serious that axe-core finds, light or dark, and on a page that is wider than a phone.

    With SCREENSHOTS set to a folder, it also saves the page there at both widths and in both schemes.
    """
    page.evaluate(Axe().axe_script)
    for scheme, size in zip(SCHEMES, SIZES.values(), strict=True):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], [node["html"][:200] for node in each["nodes"][:3]]) for each in serious] == [], name
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], f"{name} scrolls sideways"
    if folder := os.environ.get("SCREENSHOTS"):
        screenshots(page, Path(folder) / name)
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(SIZES["desktop"])


def screenshots(page, stem, tallest=1800):
    for width, size in SIZES.items():
        page.set_viewport_size(size)
        for scheme in SCHEMES:
            page.emulate_media(color_scheme=scheme)
            clip = {"x": 0, "y": 0, "width": size["width"], "height": tallest}
            page.screenshot(path=f"{stem}-{width}-{scheme}.png", full_page=True, clip=clip, caret="initial")


@pytest.fixture
def console(user_with, monkeypatch):
    chromium = program("chromium", "chromium-browser", "google-chrome", MAC_CHROME)
    connection = connections["default"]
    # Playwright runs an event loop in this thread, where Django would refuse to query, or open another connection.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    turn = threading.Lock()
    with _serving(connection, turn) as address, sync_playwright() as playwright:
        connections["default"] = connection
        expect.set_options(timeout=30_000)
        console = Console(playwright.chromium.launch(executable_path=chromium), address, turn, user_with)
        yield console
        console.browser.close()
    assert console.complaints == []


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def _serving(connection, turn):
    """One request at a time, inside the test's transaction."""
    django = WSGIHandler()

    def application(environ, start_response):
        with turn:
            for signal in (request_started, request_finished):  # each time: Django's test client connects them again
                signal.disconnect(close_old_connections)
            connections["default"] = connection
            return django(environ, start_response)

    connection.inc_thread_sharing()
    with make_server("127.0.0.1", 0, application, _Server, _Quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            with turn:
                connection.dec_thread_sharing()
            for signal in (request_started, request_finished):
                signal.connect(close_old_connections)
