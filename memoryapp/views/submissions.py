"""Keeps a reload or a double click from doing again what a form did."""

import json
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memoryapp.models.stores import Submission
from memoryapp.views.middleware import StoreRequest

View = Callable[..., HttpResponse]
# Django masks this afresh for each page that it renders, so it tells one showing of a form from the next.
SHOWING = "csrfmiddlewaretoken"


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
