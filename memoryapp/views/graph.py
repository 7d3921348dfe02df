"""The graph, drawn as SVG: sources on one arc and pages on another, so that no two labels can overlap."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from unicodedata import east_asian_width
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render

from memoryapp.access.permissions import Right
from memoryapp.views.graph_layout import MOST_NODES, Focus, Graph, Key, graph, month_label
from memoryapp.views.middleware import StoreRequest, ids_in, store_page

WIDTH, ROW, MARGIN = 1160, 29, 54
MIDDLE, GAP, BULGE = WIDTH // 2, 210, 60  # an arc's ends lie GAP from the middle, and it bows outward by BULGE
SWEEPS = 6
LONGEST_LABEL = 36  # in narrow characters


@dataclass
class Node:
    id: int
    key: Key
    name: str
    label: str
    size: int
    href: str
    x: int
    y: int
    radius: int
    side: int  # -1 for the left, 0 for the centre, 1 for the right
    sources: list["Node"] = field(default_factory=list)
    linked: list["Node"] = field(default_factory=list)

    @property
    def tone(self) -> str:
        return self.key.value.partition("/")[0] if self.key.sort == "page" else self.key.sort

    @property
    def label_x(self) -> int:
        return self.side * 18


@store_page(Right.READ, "GET")
def show(request: StoreRequest) -> HttpResponse:
    asked = {name: request.GET[name] for name in ("project", "month", "page", "source") if name in request.GET}
    focus = Focus(**asked, part=(ids_in(request.GET.getlist("part")) or [1])[0])
    month = focus.month is not None and month_label(focus.month)
    found = graph(request.store, focus, actor=request.actor)
    height = max(len(found.sources), len(found.pages), 6) * ROW + 2 * MARGIN - ROW
    nodes = _placed(found, height, {name: value for name, value in asked.items() if name in ("project", "month")})
    edges = []
    for sort, pairs in (("cite", found.cites), ("link", found.links)):
        for (first, second), count in pairs.items():
            start, end = nodes[first], nodes[second]
            is_aside = found.centre not in (None, first, second)
            width = round(1 + 2 * count / max(3, *pairs.values()), 1)
            style = f"{sort} aside" if is_aside else sort
            edges.append({"sort": style, "start": start.id, "end": end.id, "path": _curve(start, end), "width": width})
            if sort == "cite":
                end.sources.append(start)
            else:
                start.linked.append(end)
                end.linked.append(start)
    first_shown = (found.part - 1) * MOST_NODES
    context = {
        "focus": focus,
        "month": month,
        "graph": found,
        "centre": found.centre and nodes[found.centre],
        "nodes": list(nodes.values()),
        "rows": [node for node in nodes.values() if node.key.sort in ("page", "project")],
        "edges": edges,
        "width": WIDTH,
        "height": height,
        "of_projects": any(key.sort == "project" for key in found.pages),
        "of_months": any(key.sort == "month" for key in found.sources),
        "first": first_shown + 1,
        "last": first_shown + len(found.pages),
    }
    return render(request, "memory/graph.html", context)


def _placed(found: Graph, height: int, within: dict[str, str]) -> dict[Key, Node]:
    sources, pages = _untangled(found)
    sides = {0: [found.centre] if found.centre else [], 1: pages, -1: sources}
    nodes: dict[Key, Node] = {}
    for side, keys in sides.items():
        largest = max((found.sizes[key] for key in keys), default=0) or 1
        for row, key in enumerate(keys):
            offset = (row - (len(keys) - 1) / 2) * min(ROW * 1.6, (height - 2 * MARGIN) / max(1, len(keys) - 1))
            x = MIDDLE + side * (GAP + BULGE * math.cos(offset / height * math.pi))
            radius = 5 + 6 * math.sqrt(found.sizes[key] / largest) if side else 15
            # A group narrows the view further; a page or a source is seen with all that it touches.
            query = {**within, key.sort: key.value} if key.sort in ("project", "month") else {key.sort: key.value}
            name, place = found.labels[key], map(round, (x, height / 2 + offset, radius))
            shown = (name, _fitted(name), found.sizes[key], f"?{urlencode(query)}")
            nodes[key] = Node(len(nodes), key, *shown, next(place), next(place), next(place), side)
    return nodes


def _untangled(found: Graph) -> tuple[list[Key], list[Key]]:
    """Orders nodes level with those that they are tied to, so that few edges cross. Months keep their order."""
    sources, pages = found.sources, found.pages
    if any(key.sort == "month" for key in sources):
        return sources, pages
    tied = defaultdict(list)
    for source, page in found.cites:
        tied[source].append(page)
        tied[page].append(source)

    def level_with(keys: list[Key], others: list[Key]) -> list[Key]:
        rows = {key: row for row, key in enumerate(others)}
        return sorted(keys, key=lambda key: fmean([rows[other] for other in tied[key] if other in rows] or [len(rows)]))

    for _ in range(0 if found.centre else SWEEPS):
        pages = level_with(pages, sources := level_with(sources, pages))
    return level_with(sources, pages), pages


def _curve(start: Node, end: Node) -> str:
    # Two nodes of one arc are joined by a bow toward the middle, the deeper the further apart they are.
    bow = min(start.x, end.x) - 24 - abs(start.y - end.y) // 3
    x = bow if start.side == end.side else (start.x + end.x) // 2
    return f"M{start.x} {start.y}C{x} {start.y} {x} {end.y} {end.x} {end.y}"


def _fitted(label: str) -> str:
    width = 0.0
    for at, character in enumerate(label):
        width += 2 if east_asian_width(character) in "WF" else 1.3 if character.isupper() else 1
        if width > LONGEST_LABEL:
            return label[: at - 1].rstrip() + "…"
    return label
