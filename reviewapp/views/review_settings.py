"""An owner's page for the store's policy and its morning digest."""

import re
from collections.abc import Callable
from typing import TypeVar

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryapp.access.permissions import Right
from memoryapp.core.errors import DreamdeskError
from memoryapp.views.middleware import StoreRequest, store_page
from memoryapp.views.submissions import StampedForm, locked
from reviewapp.models.policy import Digest, Policy
from reviewapp.monitoring.digests import (
    NO_MAIL,
    checked_recipients,
    checked_webhook,
    request_digest,
    set_digest,
    webhook_host,
)
from reviewapp.review.policy import CLASSES, LONGEST_WAIT, set_policy

T = TypeVar("T")


class PolicyForm(StampedForm):
    classes = forms.MultipleChoiceField(
        label="Approve without a person",
        choices=[(name, kind.label) for name, kind in CLASSES.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Only changes of low risk, from the next dream on. Each is audited as the policy, and can be undone.",
    )
    withholds = forms.BooleanField(
        label="Withhold an entry while its replacement waits",
        required=False,
        help_text="Agents are then told nothing, rather than what may be out of date.",
    )
    old_days = forms.IntegerField(
        label="Flag a change as old after so many days",
        min_value=1,
        max_value=LONGEST_WAIT,
        help_text="Nothing is ever approved for its age.",
    )


class DigestForm(StampedForm):
    at = forms.TimeField(label="Send it at", widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    recipients = forms.CharField(label="Email it to", required=False, help_text="Addresses, parted by commas.")
    webhook = forms.CharField(
        label="Post it to a webhook", required=False, widget=forms.URLInput({"autocomplete": "off"}), max_length=2000
    )
    no_webhook = forms.BooleanField(label="Stop posting to the webhook", required=False)
    with_text = forms.BooleanField(
        label="Include the text of the first five changes",
        required=False,
        help_text="Text that has been sent is beyond the reach of an erasure.",
    )

    def describe(self, digest: Digest) -> None:
        """The webhook's URL is a secret, so only its host is shown again."""
        self.saved_webhook = digest.webhook
        fields, hosts = self.fields, ", ".join(settings.CONFIG.webhook_hosts)
        fields["at"].help_text = f"Every day, in {digest.store.zone}."
        if not settings.CONFIG.smtp_url:
            fields["recipients"].help_text = NO_MAIL
        if digest.webhook:
            fields["webhook"].help_text = f"It goes to {webhook_host(digest.webhook)}. Leave this empty to keep that."
            return
        del fields["no_webhook"]
        fields["webhook"].help_text = (
            f"Slack, or any service that takes its format. The operator allows {hosts}."
            if hosts
            else "No host is allowed yet. The operator can name some as webhook_hosts in config.toml."
        )

    def setting(self, name: str) -> object:
        return self.saved_webhook if name in ("webhook", "no_webhook") else super().setting(name)

    def clean_recipients(self) -> list[str] | None:
        addresses = re.findall(r"[^\s,;]+", self.cleaned_data["recipients"])
        return _checked(checked_recipients, addresses) if "recipients" in self.changed_data else None

    def clean_webhook(self) -> str | None:
        return _checked(checked_webhook, self.cleaned_data["webhook"]) if self.cleaned_data["webhook"] else None


def _checked(check: Callable[[T], T], value: T) -> T:
    try:
        return check(value)
    except DreamdeskError as error:
        raise forms.ValidationError(str(error)) from None


@store_page(Right.MANAGE, "GET", "POST")
@locked
def review_settings(request: StoreRequest) -> HttpResponse:
    store, posted = request.store, request.POST.get("form")
    digest = Digest.of(store)
    policy_form = PolicyForm(request.POST if posted == "policy" else None, initial=vars(Policy.of(store)))
    initial = {"at": digest.at, "recipients": ", ".join(digest.recipients), "with_text": digest.with_text}
    digest_form = DigestForm(request.POST if posted in ("digest", "send") else None, initial=initial)
    digest_form.describe(digest)
    if policy_form.is_valid():
        set_policy(store, actor=request.actor, **policy_form.cleaned_data)
        messages.success(request, "The policy is saved.")
    elif digest_form.is_valid():
        _save_digest(request, digest_form, and_send=posted == "send")
    else:
        context = {"policy_form": policy_form, "digest_form": digest_form, "digest": digest}
        return render(request, "review/settings.html", context, status=400 if request.method == "POST" else 200)
    return redirect("review-settings", store.name)


def _save_digest(request: StoreRequest, form: DigestForm, *, and_send: bool) -> None:
    values = dict(form.cleaned_data)
    if values.pop("no_webhook", False):
        values["webhook"] = values["webhook"] or ""
    digest = set_digest(request.store, actor=request.actor, **values)
    if digest.next_at is None:
        messages.info(request, "Saved. The digest has nowhere to go, so none is sent.")
    elif and_send:
        request_digest(request.store, actor=request.actor)
        messages.success(request, "Saved, and a digest is on its way. Reload this page to see how it went.")
    else:
        messages.success(request, "The digest is saved.")
