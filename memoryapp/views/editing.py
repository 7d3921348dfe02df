"""Adding, editing and pinning entries, and the question asked before forgetting them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from memoryapp.access.permissions import Right, acting_member, adds_about_self
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import KIND_LABELS, LONGEST_TEXT, PERSONAL, SHOWN, Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.editing import by_hand
from memoryapp.entries.page_names import Directory
from memoryapp.erasure.forget import GRACE
from memoryapp.models import Closure
from memoryapp.privacy.closures import closures_in_force
from memoryapp.rows.revisions import latest
from memoryapp.views.entry_search import directory_for, projects
from memoryapp.views.middleware import (
    StoreRequest,
    form_page,
    ids_in,
    next_url,
    number_in,
    posted,
    refusal_shown,
    store_page,
)

MOST_SUGGESTED = 500
SHARED = ("kind", "project", "page", "about")
PAGE_HELP = "An existing page, or the name of a new one."
CLOSED = " The sessions that had the old words are closed: their summaries and passages are not served until reopened."


def _kinds(request: StoreRequest, *also: Kind) -> list[tuple[str, str]]:
    offered = (*PERSONAL, *also) if acting_member(request.actor, request.store) else by_hand.WRITABLE_KINDS
    return [(kind.value, KIND_LABELS[kind]) for kind in dict.fromkeys(offered)]


def _suggesting(name: str, **options: Any) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.TextInput({"list": name, "autocomplete": "off"}), **options)


class AddForm(forms.Form):
    text = forms.CharField(
        label="What should agents remember?",
        help_text=f"One entry on each line, of up to {LONGEST_TEXT} characters. Write each so that it stands alone. "
        "`Backticks` mark code, and [[Page name]] links to a page.",
        widget=forms.Textarea({"rows": 4, "autofocus": True, "dir": "auto"}),
    )
    kind = forms.ChoiceField(initial=Kind.FACT)
    project = _suggesting("projects", help_text="Leave it empty for all projects.")
    page = _suggesting("pages", help_text=f"{PAGE_HELP} Leave it empty for the usual one.")
    person = forms.CharField(required=False, label="About", help_text="The person whom it concerns, if anyone.")
    pinned = forms.BooleanField(required=False, label="Pin, so that it never goes stale or expires")


class EditForm(forms.Form):
    """A text for each entry, and fields that they share. For several entries, an empty one leaves each its own."""

    seen = forms.IntegerField(min_value=0, max_value=2**31, widget=forms.HiddenInput)
    kind = forms.ChoiceField(required=False)
    project = _suggesting("projects")
    page = _suggesting("pages", help_text=PAGE_HELP)
    about = forms.CharField(required=False, help_text="The person whom it concerns, if its words do not name them.")

    def __init__(self, request: StoreRequest, entries: list[EntryState], directory: Directory) -> None:
        super().__init__(posted(request), initial={"seen": request.store.version})
        self.entries, first = entries, entries[0]
        fields: dict[str, Any] = self.fields
        if len(entries) > 1:
            fields["kind"].choices = [("", "Leave as they are"), *_kinds(request)]
            for name in ("project", "page", "about"):
                fields[name].widget.attrs["placeholder"] = "Leave as they are"
        else:
            fields["kind"].choices = _kinds(request, first.kind)
            fields["project"].help_text = "Leave it empty for all projects."
            page = directory.get(first.page)
            self.initial = {**self.initial, "kind": first.kind, "project": first.project, "page": page and page.name}
            self.initial["about"] = ", ".join(first.about)
        if all(entry.kind == Kind.SESSION for entry in entries):
            del fields["kind"], fields["project"], fields["page"], fields["about"]
        elif "manage" not in request.may:
            del fields["about"]
        for entry in entries:
            box = forms.Textarea({"rows": 2 + len(entry.text) // 120, "dir": "auto"})
            fields[f"text-{entry.id}"] = forms.CharField(label=f"Entry {entry.id}", initial=entry.text, widget=box)
            fields[f"drop-{entry.id}"] = forms.TypedMultipleChoiceField(
                choices=list(enumerate(entry.episodes)), coerce=int, required=False, widget=forms.CheckboxSelectMultiple
            )

    def rows(self) -> list[tuple[EntryState, forms.BoundField, forms.BoundField]]:
        return [(entry, self[f"text-{entry.id}"], self[f"drop-{entry.id}"]) for entry in self.entries]

    def shared(self) -> list[forms.BoundField]:
        return [self[name] for name in SHARED if name in self.fields]

    def edits(self) -> dict[int, by_hand.Edit]:
        # Only what was touched: two pages may share a name, and the entry must not hop to the other.
        data = self.cleaned_data
        kind, project, page, about = (data[name] if name in self.changed_data else None for name in SHARED)
        return {
            entry.id: by_hand.Edit(
                data[f"text-{entry.id}"], Kind(kind) if kind else None, project, page, data[f"drop-{entry.id}"], about
            )
            for entry in self.entries
        }


@store_page(Right.INGEST, "GET", "POST")
def add(request: StoreRequest) -> HttpResponse:
    store, directory = request.store, directory_for(request.store, actor=request.actor)
    page = directory.get(f"{request.GET.get('to')}.md")
    form = AddForm(posted(request), initial={"page": page and page.name})
    fields: dict[str, Any] = form.fields
    fields["kind"].choices = _kinds(request)
    if is_member := adds_about_self(request.actor, store):
        del fields["person"]
    if form.is_valid():
        data = form.cleaned_data
        texts = [line for line in data.pop("text").splitlines() if line.strip()]
        data |= {"kind": Kind(data["kind"]), "page": page.link if page and data["page"] == page.name else data["page"]}
        with refusal_shown(form):
            added = by_hand.add_entries(store, texts, actor=request.actor, **data)
            known = len(texts) - len(added)
            if not added:
                raise DreamdeskError("Memory says that already, so nothing was added.")
            _report(request, "Added", added, f" Memory had the other {known} already." if known else "")
            return redirect("page", store.name, added[0].page.removesuffix(".md"))
    return form_page(request, "memory/add.html", form, is_member=is_member, **_suggestions(request, directory))


@store_page(Right.READ, "GET", "POST")
def edit(request: StoreRequest) -> HttpResponse:
    store, back = request.store, _back(request)
    if not (entries := _selected(request)):
        return redirect(back)
    directory, is_stale = directory_for(store, actor=request.actor), False
    form = EditForm(request, entries, directory)
    if form.is_valid():
        with refusal_shown(form):
            try:
                edited = by_hand.edit_entries(store, form.edits(), actor=request.actor, seen=form.cleaned_data["seen"])
            except by_hand.Stale:
                is_stale = True
                raise
            closed = closures_in_force(store).filter(cause=Closure.Cause.CORRECTED, cause_id=store.version)
            _report(request, "Edited", edited, CLOSED if closed.exists() else "")
            return redirect(back)
    # Once told of the other's change, the person may save over it.
    seen = store.version if is_stale else form["seen"].value()
    context = {"back": back, "seen": seen, "is_stale": is_stale, **_suggestions(request, directory)}
    return form_page(request, "memory/edit.html", form, **context)


@store_page(Right.READ, "POST")
def pin(request: StoreRequest, pinned: bool) -> HttpResponse:
    with refusal_shown(request):
        wanted = ids_in(request.POST.getlist("entry"))
        changed = by_hand.pin_entries(
            request.store, wanted, actor=request.actor, pinned=pinned, seen=seen_version(request)
        )
        _report(request, "Pinned" if pinned else "Unpinned", changed)
    return redirect(_back(request))


@store_page(Right.READ, "GET")
def confirm_forget(request: StoreRequest) -> HttpResponse:
    if not (entries := _selected(request, to_correct=False)):
        return redirect(_back(request))
    # The entry's own page, or the wiki's page that it was last on, may be gone afterwards.
    back, root = _back(request), reverse("memory", args=[request.store.name])
    others = latest(request.store).filter(status__in=SHOWN).exclude(entry__in=[entry.id for entry in entries])
    page = entries[0].page
    is_lasting = back.partition("?")[0] == root or (
        back.startswith(reverse("page", args=[request.store.name, page.removesuffix(".md")]))
        and others.filter(page=page).exists()
    )
    member = acting_member(request.actor, request.store)
    may_restore = not member or all(member.may_restore(entry, request.actor.name) for entry in entries)
    context = {
        "entries": entries,
        "back": back,
        "after": back if is_lasting else root,
        "grace": GRACE,
        "may_restore": may_restore,
    }
    return render(request, "memory/forget.html", context)


def seen_version(request: StoreRequest) -> int | None:
    """Returns the version that the posting page showed, if it says."""
    return number_in(request.POST, "seen") if "seen" in request.POST else None


def _selected(request: StoreRequest, *, to_correct: bool = True) -> list[EntryState]:
    wanted = ids_in(request.POST.getlist("entry") or request.GET.getlist("entry"))
    with refusal_shown(request):
        return by_hand.changeable_entries(request.store, wanted, actor=request.actor, to_correct=to_correct)
    return []


def _back(request: StoreRequest) -> str:
    return next_url(request, reverse("memory", args=[request.store.name]))


def _suggestions(request: StoreRequest, directory: Directory) -> dict[str, object]:
    topics = (page.name for path, page in directory.items() if not (page.moved_to or path.startswith("sessions/")))
    return {"page_names": sorted(set(topics))[:MOST_SUGGESTED], "projects": projects(request.store, directory)}


def _report(request: StoreRequest, done: str, entries: list[EntryState], more: str = "") -> None:
    # Messages are kept in the session's row, so they hold no memory text.
    if entries:
        count = f"{len(entries)} entr{pluralize(len(entries), 'y,ies')}"
        messages.success(request, f"{done} {count}, as version {request.store.version}.{more}")
    else:
        messages.info(request, "There was nothing to change.")
