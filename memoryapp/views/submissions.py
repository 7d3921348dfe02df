"""Keeps a reload or a double click from doing again what a form did, and an old form from undoing a newer one."""

import json
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memoryapp.db.jobs import lock_store
from memoryapp.models.stores import Submission
from memoryapp.views.middleware import StoreRequest

View = Callable[..., HttpResponse]
# Django masks this afresh for each page that it renders, so it tells one showing of a form from the next.
SHOWING = "csrfmiddlewaretoken"


class StampedForm(forms.Form):
    """Refuses to overwrite a setting that changed after it was shown. Its page posts `stamp`, to a `locked` view."""

    def setting(self, name: str) -> object:
        return self.initial.get(name)

    def stamp(self) -> str:
        return " ".join(map(self._stamp_of, self.fields))

    def clean(self) -> None:
        seen = self.data.get("stamp", self.stamp())
        if stale := [name for name in self.changed_data if self._stamp_of(name) not in seen]:
            self.data = {field.name: field.initial if field.name in stale else field.data for field in self}
            for name in stale:
                self.add_error(name, "Someone changed this after the page was shown. This is how it stands now.")
            raise forms.ValidationError("Nothing was saved. Check what has changed, and save again.")

    def _stamp_of(self, name: str) -> str:
        return salted_hmac(name, str(self.setting(name)), algorithm="sha256").hexdigest()[:16]


def locked(view: View) -> View:
    """Holds the store's lock through a POST to a page under `store_page`, so that what the view reads stays true."""

    @wraps(view)
    def guarded(request: StoreRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with transaction.atomic():
            lock_store(request.store)
            return view(request, *args, **kwargs)

    return guarded


def sent_once(notice: str) -> Callable[[View], View]:
    """Guards a page under `store_page` whose form makes something. A repeat leads back to it, with the notice."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: StoreRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if SHOWING not in request.POST:
                return view(request, *args, **kwargs)
            # By then its sender has had to sign in again, after which the old form is refused anyway.
            Submission.objects.filter(at__lt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()
            submission, is_new = Submission.objects.get_or_create(digest=_digest(request))
            if not is_new:
                messages.info(request, notice)
                return redirect(request.path)
            response = None
            try:
                response = view(request, *args, **kwargs)
                return response
            finally:
                if response is None or response.status_code >= 400:  # nothing was made, so it may be sent again
                    submission.delete()

        return guarded

    return decorate


def _digest(request: StoreRequest) -> str:
    files = [(file.name, file.size) for _, sent in request.FILES.lists() for file in sent]
    content = json.dumps([request.path, sorted(request.POST.lists()), files])
    return salted_hmac("submission", content, algorithm="sha256").hexdigest()
