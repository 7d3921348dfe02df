"""Linking members to the names that they speak under."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from memoryapp.access.permissions import Right
from memoryapp.accounts.speakers import link_speaker, unlink_speaker
from memoryapp.views.middleware import StoreRequest, refusal_shown, store_page


@store_page(Right.MANAGE, "POST")
def link(request: StoreRequest) -> HttpResponse:
    change = unlink_speaker if "unlink" in request.POST else link_speaker
    with refusal_shown(request):
        done = change(request.store, request.POST.get("member", ""), request.POST.get("name", ""), actor=request.actor)
        messages.success(request, done)
    return redirect(reverse("members", args=[request.store.name]))
