"""The same use cases over the REST API. It needs only the standard library, so that a hook starts at once."""

import json
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, BinaryIO
from urllib.parse import quote, urlencode, urlsplit

from memoryapp.core.errors import DreamdeskError
from reviewapp.agents.contract import DEFAULT_MATCHES, Json

NOTICE_HEADER = "Dreamdesk-Notice"
MOST_ITEMS = 500  # on one page of a list
CONNECT_SECONDS = 2
FINAL = (400, 404, 409, 413, 422)  # the request itself is at fault, and would fail again


class Unavailable(DreamdeskError):
    """Nothing is wrong with the request: it may work later."""


@dataclass(frozen=True)
class RemoteMemory:
    url: str
    token: str = field(repr=False)
    store: str = "default"
    timeout: float = 30

    def recall(
        self, query: str, *, top: int | None = None, budget: int | None = None, deep: bool = False, project: str = ""
    ) -> tuple[list[Json], str]:
        return self._send("recall", None, {"q": query, "top": top, "budget": budget, "deep": deep, "project": project})

    def list_pages(self, under: str = "", *, project: str = "") -> list[Json]:
        pages: list[Json] = []
        while True:
            part = self._get("pages", under=under, project=project, limit=MOST_ITEMS, offset=len(pages))
            pages += part["items"]
            if not part["items"] or len(pages) >= part["count"]:
                return pages

    def read_page(self, path: str, *, project: str = "") -> Json:
        return self._get("page", path=path, project=project)

    def grep(
        self, pattern: str, *, under: str = "", project: str = "", limit: int = DEFAULT_MATCHES, offset: int = 0
    ) -> Json:
        return self._get("grep", pattern=pattern, under=under, project=project, limit=limit, offset=offset)

    def trace(self, entry: int) -> Json:
        return self._get(f"entries/{entry}/trace")

    def opening_note(self, *, project: str = "") -> Json:
        return self._get("note", project=project)

    def suggest(self, text: str, *, kind: str = "", subject: str = "", project: str = "") -> Json:
        return self._post("suggestions", text=text, kind=kind, subject=subject, project=project)

    def feedback(self, entry: int, verdict: str, *, note: str = "") -> Json:
        return self._post(f"entries/{entry}/feedback", verdict=verdict, note=note)

    def hand_in(self, stream: BinaryIO, name: str, *, incognito: bool = False, project: str = "") -> Json:
        return dict(self._send("sources", stream.read(), {"name": name, "incognito": incognito, "project": project})[0])

    def _get(self, route: str, **query: object) -> Json:
        return dict(self._send(route, None, query)[0])

    def _post(self, route: str, **fields: str) -> Json:
        return dict(
            self._send(route, json.dumps({key: value for key, value in fields.items() if value}).encode(), {})[0]
        )

    def _send(self, route: str, body: bytes | None, query: Json) -> tuple[Any, str]:
        """Follows no redirect, which would take the token elsewhere."""
        url = urlsplit(self.url)
        given = urlencode({key: value for key, value in query.items() if value not in (None, "")}, errors="replace")
        target = f"{url.path.rstrip('/')}/api/v1/stores/{quote(self.store, safe='')}/{route}?{given}"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        connection = kind(url.netloc, timeout=min(self.timeout, CONNECT_SECONDS))
        try:
            connection.connect()
            connection.sock.settimeout(self.timeout)
            connection.request("GET" if body is None else "POST", target, body, headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise Unavailable(f"Dreamdesk at {self.url} cannot be reached ({cause}).") from None
        finally:
            connection.close()
        try:
            answer = json.loads(content)
        except ValueError:
            failure = DreamdeskError if response.status == 413 else Unavailable
            raise failure(f"{self.url} answered {response.status}, and not as Dreamdesk's API does.") from None
        if response.status >= 300 and "sources" not in answer:  # a transcript's faults are in its report
            failure = DreamdeskError if response.status in FINAL else Unavailable
            raise failure(str(answer.get("detail", response.status)))
        return answer, response.getheader(NOTICE_HEADER, "")
