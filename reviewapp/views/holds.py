"""Releasing a legal hold, after a preview of what that lets go."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryapp.access.permissions import Right
from memoryapp.views.middleware import StoreRequest, refusal_shown, store_page
from reviewapp.erasure.hold_release import preview_release, release_as_previewed


@store_page(Right.AUDIT, "GET", "POST")
def release(request: StoreRequest, hold_id: int) -> HttpResponse:
    store, actor = request.store, request.actor
    if store.holds.filter(pk=hold_id).exclude(released_at=None).exists():
        messages.warning(request, f"Hold {hold_id} had been released already.")
        return redirect("holds", store.name)
    if request.method != "POST":
        return render(request, "audit/release.html", {"seen": preview_release(store, hold_id, actor=actor)})
    with refusal_shown(request):
        _, receipts = release_as_previewed(store, hold_id, actor=actor, seen=request.POST.get("seen", ""))
        messages.success(request, f"Hold {hold_id} is released.")
        for receipt in receipts:
            level = messages.WARNING if receipt.has_failed else messages.INFO
            messages.add_message(request, level, f"Receipt {receipt.erasure.pk}: {receipt.subject}. {receipt.headline}")
        return redirect("holds", store.name)
    return redirect("release-hold", store.name, hold_id)
