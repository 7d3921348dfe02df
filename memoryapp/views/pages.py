"""The wiki: its entries, searched and filtered, its pages and their index."""

from collections import Counter
from datetime import date
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryapp.access.permissions import Right, sources_of
from memoryapp.core.entry_state import Page
from memoryapp.core.enums import KIND_LABELS, SHOWN, Status
from memoryapp.core.errors import NotFound
from memoryapp.core.text import shorten
from memoryapp.entries.page_links import ties
from memoryapp.entries.page_names import Directory
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK
from memoryapp.recall import notice, suggestion
from memoryapp.views import entry_search
from memoryapp.views.middleware import Day, StoreRequest, number_in, page_of, store_page
from memoryapp.wiki.render import DOMAINS, INDEX

PER_PAGE, PAGES_PER_INDEX = 50, 150
MOST_BESIDE = 10  # pages of one domain in the side bar; the index has the rest
MOST_LINKS = 30
MOST_SOURCES = 100  # in the filter; an older one is reached from its own page
DAYS = date(2, 1, 1), date(9998, 1, 1)  # a transcript may bear any date
STATUSES = [(status.value, status.capitalize()) for status in (*SHOWN, Status.EXPIRED)]


class FilterForm(forms.Form):
    q = forms.CharField(required=False, max_length=500, label="Search")
    kind = forms.ChoiceField(required=False, choices=[("", "Any"), *KIND_LABELS.items()])
    status = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Current"),
            (entry_search.PINNED, "Pinned"),
            *STATUSES,
            (entry_search.PAST_TOO, "Current and past"),
        ],
    )
    project = forms.ChoiceField(required=False)
    source = forms.ChoiceField(required=False)
    since, until = Day(*DAYS, required=False), Day(*DAYS, required=False)

    def __init__(self, request: StoreRequest, directory: Directory) -> None:
        super().__init__(request.GET)
        known = sources_of(request.actor, request.store).filter(is_incognito=False).only("title", "path")
        recent = known.exclude(format__in=(CONSOLE, FEEDBACK)).order_by("-started_at", "-pk")[:MOST_SOURCES]
        chosen = Q(pk=number_in(request.GET, "source"))
        offered = known.filter(chosen | Q(pk__in=recent.values("pk"))).order_by("-started_at", "-pk")
        fields: dict[str, Any] = self.fields
        projects = entry_search.projects(request.store, directory)
        fields["project"].choices = [("", "Any"), *((name, name) for name in projects)]
        fields["source"].choices = [("", "Any"), (CONSOLE, "Written by hand")] + [
            (source.pk, shorten(source.label, 50)) for source in offered
        ]


@store_page(Right.READ, "GET")
def memory(request: StoreRequest, path: str = "") -> HttpResponse:
    """Shows all current entries by page, or one page with its history and links, searched and filtered."""
    store, directory = request.store, entry_search.directory_for(request.store, actor=request.actor)
    page = directory.get(f"{path}.md")
    if path and page is None:
        if f"{path}.md" == INDEX:
            return redirect("page-index", store.name)
        raise NotFound
    form, counts = FilterForm(request, directory), entry_search.entries_by_page(store, directory)
    found = []
    if form.is_valid():
        found = entry_search.matching(
            store, entry_search.Filters(**form.cleaned_data), directory, page, actor=request.actor
        )
    paged = page_of(request, found, PER_PAGE)
    rows = entry_search.listed(store, list(paged), directory, actor=request.actor)
    question = form.cleaned_data.get("q", "")
    context = {
        "directory": directory,
        "page": page,
        "moved_to": page and directory.get(page.moved_to),
        "form": form,
        "question": question,
        "search_notice": (question and notice()) or suggestion(store, question),
        "is_filtered": form.has_changed(),
        "total": counts.get(page.path, 0) if page else sum(counts.values()),
        "paged": paged,
        "rows": rows,
        "any_changeable": any(row.is_changeable for row in rows),
        "beside": _links_of(request, page, directory) if page else _largest(directory, counts),
    }
    return render(request, "memory/memory.html", context)


@store_page(Right.READ, "GET")
def page_index(request: StoreRequest) -> HttpResponse:
    directory = entry_search.directory_for(request.store, actor=request.actor)
    counts = entry_search.entries_by_page(request.store, directory)
    domain, words = request.GET.get("domain", ""), request.GET.get("q", "").casefold().split()
    rows = [
        {"domain": title, "page": page, "count": counts.get(page.path, 0), "moved_to": directory.get(page.moved_to)}
        for name, title in DOMAINS.items()
        if domain in ("", name)
        for page in sorted(_in_domain(directory, name), key=lambda page: page.name.casefold())
        if all(word in f"{page.name} {page.description}".casefold() for word in words)
    ]
    paged = page_of(request, rows, PAGES_PER_INDEX)
    return render(request, "memory/index.html", {"paged": paged, "domains": DOMAINS.items(), "domain": domain})


def _in_domain(directory: Directory, domain: str) -> list[Page]:
    return [page for path, page in directory.items() if path.startswith(f"{domain}/")]


def _largest(directory: Directory, counts: dict[str, int]) -> list[dict[str, object]]:
    groups = []
    for domain, title in DOMAINS.items():
        # Summaries have one entry each, so there the newest come first.
        filled = [page for page in _in_domain(directory, domain) if page.path in counts]
        ranked = sorted(filled[::-1] if domain == "sessions" else filled, key=lambda page: -counts[page.path])
        shown = [(page, counts[page.path]) for page in ranked[:MOST_BESIDE]]
        groups.append({"title": title, "pages": shown, "more": len(ranked[MOST_BESIDE:]), "domain": domain})
    return groups


def _links_of(request: StoreRequest, page: Page, directory: Directory) -> list[dict[str, object]]:
    between = [(tie.page, tie.to_page) for tie in ties(request.store, directory) if tie.page != tie.to_page]
    groups = {
        "Links to": Counter(end for start, end in between if start == page.path),
        "Linked from": Counter(start for start, end in between if end == page.path),
        "Merged into this page": Counter({path: 0 for path, other in directory.items() if other.moved_to == page.path}),
    }
    return [
        {
            "title": title,
            "pages": [(directory[path], count) for path, count in ends.most_common(MOST_LINKS) if path in directory],
            "more": max(0, len(ends) - MOST_LINKS),
        }
        for title, ends in groups.items()
    ]
