"""Asks a model for a reply of a given schema: under the caps, with retries and a fallback, and paid for once."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import sleep
from typing import Generic

from django.conf import settings
from django.db import transaction
from pydantic import ValidationError

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import shorten
from memoryapp.db.jobs import lock_store
from memoryapp.db.outages import outlast
from memoryapp.privacy.blocklist import masker
from memoryapp.privacy.typed_text import clean
from reviewapp.models import Reading
from reviewapp.models.spending import ModelCall, SavedReply
from reviewapp.spending.caps import Account
from reviewapp.spending.night_caps import UsedUp, limit_reached
from reviewapp.spending.prices import Usage
from reviewapp.spending.programs import why_not
from reviewapp.spending.providers import (
    BYTES_PER_TOKEN,
    CLAUDE_CODE,
    CODEX,
    HANDOFF,
    PROGRAMS,
    ModelRole,
    NotNow,
    NotSetUp,
    Provider,
    configured_provider,
)
from workers.llm.clients import sender_for
from workers.llm.handoff import hand_off
from workers.llm.pausing import Paused
from workers.llm.wire import Answer, Ending, Request
from workers.prompts import Prompt, R

# How often one model is tried, by the way in which it failed. Once, for all others.
TRIES = {
    Ending.BUSY: 4,
    Ending.UNREACHABLE: 3,
    Ending.CUT_OFF: 3,
    Ending.TIMED_OUT: 2,
    Ending.INVALID: 2,
    Ending.TRUNCATED: 2,
}
FIRST_WAIT, LONGEST_WAIT = 1.0, 120.0  # seconds
PASSING = (Ending.BUSY, Ending.UNREACHABLE, Ending.CUT_OFF, Ending.TIMED_OUT)
SET_UP_FAULTS = (Ending.NO_WORKSPACE, Ending.SIGNED_OUT, Ending.BROKEN)  # any other request would end the same way
PROVIDER_FAULTS = (*PASSING, *SET_UP_FAULTS, Ending.DENIED, Ending.NOT_FOUND)
DOWN_AFTER = 5  # requests in a row that the provider failed
UNCOUNTED_TOKENS = 1_000  # what a provider wraps around a request
PATIENCE = 900  # seconds for which a reply waits for the database
RAN_OUT = ""  # saved for a reply that was cut short, so that a later try asks for less at once

CAUSES = {
    Ending.INVALID: "{model} did not reply in the form that was asked for{said}. Try another {setting}.",
    Ending.TRUNCATED: "{model} did not finish its reply within {reply_tokens:,} tokens. Try another {setting}.",
    Ending.TOO_LONG: "The request was too long for {model}. Set model_context_tokens to the context that it runs with.",
    Ending.REFUSED: "{model} refused to answer. Try another {setting}.",
    Ending.REJECTED: "{host} turned the request to {model} down (HTTP {status}{said}). Check model_base_url and"
    " {setting}.",
    Ending.DENIED: "{host} did not accept the key (HTTP {status}{said}). Check model_api_key and its account.",
    Ending.NOT_FOUND: "{host} does not know {model} (HTTP 404{said}). Check {setting} and model_base_url.",
    Ending.BUSY: "{model} is overloaded or rate-limited (HTTP {status}{said}). Try again later.",
    Ending.TIMED_OUT: "{model} timed out after {seconds:g} seconds. Try again later, or raise model_timeout_seconds.",
    Ending.UNREACHABLE: "{host} cannot be reached. Check model_base_url, and that the server is running.",
    Ending.CUT_OFF: "The reply from {host} broke off, or was not a stream of {provider}'s kind. Check model_base_url"
    " and model_provider.",
    Ending.NO_WORKSPACE: "{host} needs to be told the key's workspace (HTTP 400{said}). Set model_workspace_id.",
}
PROGRAM_CAUSES = CAUSES | {
    Ending.REJECTED: "{host}'s request to {model} was turned down (HTTP {status}{said}). Check {setting}.",
    Ending.DENIED: "The account of {host} may not use {model} (HTTP {status}{said}). Check {setting}.",
    Ending.NOT_FOUND: "{host} does not know {model} (HTTP 404{said}). Check {setting}.",
    Ending.CUT_OFF: "{host} stopped without a reply{said}. Check that `{command}` works in a terminal.",
    Ending.USED_TOOL: "{host} tried to use a tool, so it was stopped and its reply was not used.",
    Ending.SIGNED_OUT: "{host} is not signed in{said}. Run `{sign_in}`.",
    Ending.BROKEN: "`{command}` could not be run as a model{said}. Update it, and try `dreamdesk models --check`.",
}
SIGN_IN = {CLAUDE_CODE: "claude auth login", CODEX: "codex login -c cli_auth_credentials_store=file"}


class ModelFailed(DreamdeskError):
    """Neither the model nor its fallback gave a usable reply."""

    def __init__(self, message: str, ending: Ending) -> None:
        super().__init__(message)
        self.ending = ending  # of the last attempt


class ProviderDown(NotNow):
    """Nothing was sent, since the provider has just failed several other requests."""


class TooMuch(Exception):
    """The request or its reply did not fit, and the caller has said that it can ask for less."""


@dataclass(frozen=True)
class Replied(Generic[R]):
    reply: R
    model: str


class Asker:
    """Sends requests on one account. Make it before reading the text that it will send, so that it sees erasures."""

    def __init__(
        self, account: Account, before_sending: Callable[[], None] = lambda: None, provider: Provider | None = None
    ) -> None:
        self.account, self.before_sending = account, before_sending  # which raises if the work is no longer wanted
        if account.dream and account.dream.analyzer == HANDOFF:
            # Whoever answers a dream's requests need not have the settings with which it was started.
            provider = configured_provider(replace(settings.CONFIG, model_provider=HANDOFF))
        self.provider = provider or configured_provider()
        self._erasures = self._count_erasures()

    def ask(
        self,
        role: ModelRole,
        prompt: Prompt[R],
        data: str,
        *,
        key: str = "",
        reply_tokens: int = 0,
        can_split: bool = False,
        objection: Callable[[R], str] = lambda reply: "",
    ) -> Replied[R]:
        """Returns a saved reply, or else asks the role's model and then its fallback.

        `key` is what makes a saved reply good for this request, if that is less than all of `data`.
        `objection` names a fault that the schema cannot see, in words that quote nothing.
        """
        store, models = self.account.store, self.provider.models[role]
        asked_for = str(self.account.source and self.account.source.pk)
        digest = store.digest("reply", asked_for, models[0], prompt.version, prompt.text, key or data)
        if saved := store.saved_replies.filter(digest=digest).first():
            if saved.text == RAN_OUT and can_split:
                raise TooMuch
            reply, _ = _read(saved.text, prompt, objection)
            if reply is not None:
                return Replied(reply, saved.model)

        limit = min(reply_tokens or self.provider.reply_tokens, self.provider.reply_tokens)
        if self.provider.name == HANDOFF:
            handed_in = hand_off(
                self.account,
                Request(HANDOFF, prompt.text, data, prompt.schema, limit),
                prompt.version,
                digest,
                read=lambda text: _read(text, prompt, objection),
                save=lambda reply: self._save(digest, HANDOFF, reply.model_dump_json()),
            )
            return Replied(handed_in, HANDOFF)
        if reason := why_not(store, self.provider):
            raise NotSetUp(reason)
        self._stop_if_down()
        request = Request(models[0], prompt.text, data, prompt.schema, limit)
        try:
            return self._send(role, request, prompt, objection, digest, can_split)
        except UsedUp as reason:
            if self.account.dream:
                raise Paused(str(reason)) from None
            raise

    def _send(
        self,
        role: ModelRole,
        first: Request,
        prompt: Prompt[R],
        objection: Callable[[R], str],
        digest: str,
        can_split: bool,
    ) -> Replied[R]:
        causes = []
        for model in self.provider.models[role]:
            request = replace(first, model=model)
            for tries in range(1, max(TRIES.values()) + 1):
                answer, reply = self._attempt(request, prompt, objection, digest)
                if reply is not None:
                    return Replied(reply, self.provider.ledger_name(model))
                if answer.ending == Ending.LIMITED:
                    raise limit_reached(self.provider, self._said(answer, request))
                if answer.ending in SET_UP_FAULTS:
                    raise NotSetUp(self._cause(answer, request, role))
                if answer.ending == Ending.TRUNCATED and request.reply_tokens < self.provider.reply_tokens:
                    # Thinking counts toward the limit, and a smaller question need not take less of it.
                    request = replace(request, reply_tokens=self.provider.reply_tokens)
                elif can_split and answer.ending in (Ending.TRUNCATED, Ending.TOO_LONG):
                    raise TooMuch
                if tries >= TRIES.get(answer.ending, 1) or not _wait(answer, tries):
                    break
                if answer.ending not in PASSING:
                    request = replace(request, data=f"{first.data}\n\n{_correction(answer)}")
            causes.append(self._cause(answer, request, role))
            if answer.status == 401 or answer.ending == Ending.UNREACHABLE:
                break  # the fallback has the same key and address
        raise ModelFailed(" Its fallback failed too: ".join(causes), answer.ending)

    def _attempt(
        self, request: Request, prompt: Prompt[R], objection: Callable[[R], str], digest: str
    ) -> tuple[Answer, R | None]:
        account, price = self.account, self.provider.price(request.model)
        most_input = request.size + UNCOUNTED_TOKENS
        bounds = Usage(most_input, request.reply_tokens), Usage(0, request.reply_tokens, cache_write=most_input)
        self.before_sending()
        call = account.book(request.model, prompt.version, max(map(price.of, bounds)), bounds[0], self.provider)
        try:
            self.before_sending()  # booking may have waited
            # Under a legal hold, erased words still stand in the rows.
            instructions, data = masker(account.store).mask_all([request.instructions, request.data])
        except Exception:
            call.delete()
            raise
        send = sender_for(self.provider)
        answer = send(self.provider, replace(request, instructions=instructions, data=data))
        reply = None
        if answer.ending == Ending.ANSWERED:
            reply, answer.detail = _read(answer.text, prompt, objection)
            answer.ending = Ending.INVALID if reply is None else Ending.ANSWERED
        usage = _billed(request, answer)

        @transaction.atomic
        def keep() -> None:
            lock_store(account.store)
            if ModelCall.objects.filter(pk=call.pk, outcome="").exists():  # a commit can succeed unheard
                account.settle(call, answer.ending, usage, price.of(usage))
            if reply is not None:
                self._save(digest, call.model, reply.model_dump_json())
            elif answer.ending == Ending.TRUNCATED:
                self._save(digest, call.model, RAN_OUT)

        outlast(keep, PATIENCE, "A model's reply is paid for, and waits to be saved.")
        return answer, reply

    def _save(self, digest: str, model: str, text: str) -> None:
        if self._count_erasures() == self._erasures:  # or the reply may hold what has just been erased
            fields = {"source": self.account.source, "model": model, "text": text}
            SavedReply.objects.update_or_create(store=self.account.store, digest=digest, defaults=fields)

    def _count_erasures(self) -> tuple[int, int]:
        store = self.account.store
        return store.erasures.count(), store.sources.filter(is_incognito=True).count()

    def _stop_if_down(self) -> None:
        """Raises once the provider has failed several requests in a row, or each would sit through every retry."""
        if not (self.account.dream and self.account.source):
            return
        calls = ModelCall.objects.filter(run=self.account.run).exclude(outcome="").order_by("-pk")
        last_good = calls.exclude(outcome__in=PROVIDER_FAULTS).values_list("pk", flat=True).first() or 0
        # Only the sources that have given up count: the others may be waiting out a rate limit.
        given_up = self.account.dream.readings.filter(state__in=(Reading.State.FAILED, Reading.State.SKIPPED))
        if given_up.filter(source__in=calls.filter(pk__gt=last_good).values("source")).count() >= DOWN_AFTER:
            raise ProviderDown(f"It was not tried: {self.provider.host} had failed {DOWN_AFTER} requests in a row.")

    def _said(self, answer: Answer, request: Request) -> str:
        """The provider's own words, if they are fit for a log."""
        provider = self.provider
        said = answer.detail.replace(provider.api_key, "…") if len(provider.api_key) > 3 else answer.detail
        said = shorten(clean(self.account.store, said), 160).rstrip(".")
        # Messages are logged, and a server may quote the request in its error.
        sent = " ".join(request.data.split())
        if answer.ending != Ending.INVALID and any(said[at : at + 16] in sent for at in range(len(said) - 15)):
            return ""
        return said

    def _cause(self, answer: Answer, request: Request, role: ModelRole) -> str:
        provider, said = self.provider, self._said(answer, request)
        return (PROGRAM_CAUSES if provider.name in PROGRAMS else CAUSES)[answer.ending].format(
            command=PROGRAMS.get(provider.name),
            sign_in=SIGN_IN.get(provider.name),
            model=request.model,
            host=provider.host,
            provider=provider.name,
            status=answer.status,
            said=said and f": {said}",
            setting=f"{role}_model",
            seconds=provider.timeout_seconds,
            reply_tokens=request.reply_tokens,
        )


def _read(text: str, prompt: Prompt[R], objection: Callable[[R], str]) -> tuple[R | None, str]:
    """The reply, or else what is wrong with it."""
    # A server that does not enforce the schema lets a model think aloud first, or fence its reply.
    text = re.sub(r"\A\s*<think>.*?</think>", "", text, flags=re.DOTALL)
    try:
        reply = prompt.reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid" and "{" in text and "}" in text:
            return None, f"it is not a JSON object ({fault['ctx']['error']}, counted from its first brace)"
        place = ".".join(map(str, fault["loc"]))
        return None, f"{place} is missing or of the wrong type" if place else "it is not a JSON object"
    return (None, why) if (why := objection(reply)) else (reply, "")


def _billed(request: Request, answer: Answer) -> Usage:
    """The usage to pay for: as the provider counted it, or by size where it may have worked and did not say."""
    if answer.status != 200 and answer.ending != Ending.TIMED_OUT:
        return Usage()
    usage, written = answer.usage or Usage(), len(answer.text.encode(errors="replace")) // BYTES_PER_TOKEN
    if not usage.all_input:
        usage = replace(usage, input=request.size // BYTES_PER_TOKEN)
    return replace(usage, output=max(usage.output, written)) if answer.ending in PASSING or not usage.output else usage


def _wait(answer: Answer, tries: int) -> bool:
    """Sleeps before a retry. Returns False if the provider asks for too long a wait."""
    if answer.ending in PASSING:
        seconds = max(answer.retry_after or 0, FIRST_WAIT * 2 ** (tries - 1) * random.uniform(0.75, 1))
        if not seconds <= LONGEST_WAIT:
            return False
        sleep(seconds)
    return True


def _correction(answer: Answer) -> str:
    if answer.ending == Ending.TRUNCATED:
        return "An earlier reply to this ran out of room. Be brief, and repeat nothing."
    return f"An earlier reply to this could not be used: {answer.detail or 'it broke the schema'}. Reply in JSON only."
