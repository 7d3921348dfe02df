"""Every route: those under a store, and then the rest."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter
from django.views.defaults import bad_request, server_error

from memoryapp.core.errors import outage
from memoryapp.views import (
    editing,
    erasing,
    graph,
    incognito,
    members,
    oidc,
    pages,
    privacy,
    sessions,
    settings,
    signin,
    speakers,
    uploads,
)
from reviewapp.agents import api
from reviewapp.views import (
    agents,
    audit,
    cases,
    deciding,
    dreams,
    entries,
    history,
    holds,
    home,
    insights,
    model_choice,
    monitoring,
    previews,
    queue,
    review_settings,
    sources,
    trials,
)
from reviewapp.views.api_docs import api_docs


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # what the database can hold


def handler500(request: HttpRequest) -> HttpResponse:
    return _outage_page() or server_error(request)


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Shows an outage too, since Django takes a session that it could not save for one that was signed out."""
    return _outage_page() or bad_request(request, exception)


def _outage_page() -> HttpResponse | None:
    if cause := outage(sys.exception()):  # rendered without the request, whose user is in the database
        return HttpResponse(render_to_string("400.html", {"exception": f"{cause} Try again later."}), status=503)
    return None


register_converter(IdConverter, "id")

in_store = [
    # Memory, sources and the store's settings
    path("", pages.memory, name="memory"),
    path("pages/", pages.page_index, name="page-index"),
    path("pages/<path:path>/", pages.memory, name="page"),
    path("entries/<id:entry_id>/", entries.entry, name="entry"),
    path("entries/add/", editing.add, name="add-entries"),
    path("entries/edit/", editing.edit, name="edit-entries"),
    path("entries/pin/", editing.pin, {"pinned": True}, name="pin-entries"),
    path("entries/unpin/", editing.pin, {"pinned": False}, name="unpin-entries"),
    path("entries/confirm-forget/", editing.confirm_forget, name="confirm-forget"),
    path("sources/", sources.sources, name="sources"),
    path("sources/upload/", uploads.upload, name="upload"),
    path("sources/<id:source_id>/", sources.transcript, name="source"),
    path("graph/", graph.show, name="graph"),
    path("settings/", settings.dreaming, name="settings"),
    path("settings/folders/", settings.folders, name="folders"),
    path("settings/folders/<id:folder_id>/remove/", settings.unwatch, name="unwatch"),
    path("settings/members/", members.members, name="members"),
    path("settings/members/<id:member_id>/", members.member, name="member"),
    path("settings/speakers/", speakers.link, name="link-speaker"),
    path("settings/invitations/<id:invitation_id>/withdraw/", members.withdraw, name="withdraw-invitation"),
    # Review and dreams
    path("review/", queue.review, name="review"),
    path("review/decided/", queue.decided, name="decided"),
    path("review/bulk/", deciding.bulk, name="bulk"),
    path("review/undo/", deciding.undo, name="undo"),
    path("review/disputes/", queue.disputes, name="disputes"),
    path("review/disputes/<id:entry_id>/settle/", deciding.settle, name="settle-dispute"),
    path("review/disputes/reopen/", deciding.reopen, name="reopen-dispute"),
    path("changes/<id:change_id>/", queue.change, name="change"),
    path("changes/<id:change_id>/approve/", deciding.approve, name="approve"),
    path("changes/<id:change_id>/reject/", deciding.reject, name="reject"),
    path("changes/<id:change_id>/resolve/", deciding.resolve, name="resolve"),
    path("changes/<id:change_id>/preview/", deciding.preview, name="preview"),
    path("dream/", dreams.dream_now, name="dream-now"),
    path("dreams/", dreams.dreams, name="dreams"),
    path("dreams/<id:dream_id>/", dreams.dream, name="dream"),
    path("settings/review/", review_settings.review_settings, name="review-settings"),
    path("settings/model/", model_choice.model_choice, name="model"),
    path("settings/model/test/", model_choice.test_model, name="test-model"),
    path("settings/model/dream/", model_choice.dream_with_model, name="dream-with-model"),
    # History
    path("history/", history.history, name="history"),
    path("history/compare/", history.compare, name="compare"),
    path("history/as-of/", history.as_of, name="as-of"),
    path("history/dreams/<id:dream_id>/revert/", history.revert, name="revert-dream"),
    path("history/changes/<id:change_id>/revert/", history.revert, name="revert-change"),
    path("versions/<id:number>/", history.version, name="version"),
    path("versions/<id:number>/memory/", history.version_memory, name="version-memory"),
    path("versions/<id:number>/rollback/", history.roll_back, name="rollback"),
    # Incognito
    path("settings/privacy/", incognito.privacy_settings, name="privacy-settings"),
    path("settings/privacy/pause/", incognito.pause, name="pause"),
    path("settings/privacy/rules/", incognito.add_rule, name="add-rule"),
    path("settings/privacy/rules/<id:rule_id>/remove/", incognito.remove_rule, name="remove-rule"),
    # Forgetting, erasure, sharing and holds
    path("forget/", privacy.forget, name="forget"),
    path("settings/forgotten/", privacy.forgotten, name="forgotten"),
    path("entries/<id:entry_id>/restore/", privacy.restore, name="restore-entry"),
    path("erase/", erasing.erase, name="erase"),
    path("settings/erase/", erasing.erase_words, name="erase-words"),
    path("sources/<id:source_id>/exclude/", erasing.exclude, name="exclude"),
    path("sources/<id:source_id>/share/", sessions.share, {"is_shared": True}, name="share-source"),
    path("sources/<id:source_id>/unshare/", sessions.share, {"is_shared": False}, name="unshare-source"),
    path("sources/<id:source_id>/reopen/", sessions.reopen, name="reopen-source"),
    path("settings/blocks/", privacy.blocks, name="blocks"),
    path("settings/blocks/<id:block_id>/lift/", privacy.lift_block, name="lift-block"),
    path("audit/holds/", privacy.holds, name="holds"),
    path("audit/holds/<id:hold_id>/release/", holds.release, name="release-hold"),
    path("audit/receipts/", privacy.receipts, name="receipts"),
    path("audit/receipts/<id:erasure_id>/", privacy.receipt, name="receipt"),
    # Audit
    path("audit/", audit.log, name="audit"),
    path("audit/checks/", audit.checks, name="checks"),
    path("audit/verify/", audit.verify, name="verify"),
    path("audit/pack/", audit.period_pack, name="period-pack"),
    path("audit/entries/<id:entry_id>/", audit.entry, name="entry-audit"),
    path("audit/sources/<id:source_id>/", audit.source, name="source-audit"),
    path("my-data/", audit.my_data, name="my-data"),
    # Agents
    path("settings/agents/", agents.agent_settings, name="agent-settings"),
    path("settings/agents/tokens/<id:token_id>/revoke/", agents.revoke_token, name="revoke-token"),
    path("settings/agents/profiles/new/", agents.edit_profile, name="new-profile"),
    path("settings/agents/profiles/<id:profile_id>/", agents.edit_profile, name="edit-profile"),
    path("entries/<id:entry_id>/feedback/", agents.entry_feedback, name="entry-feedback"),
    # Cases
    path("evaluation/", cases.start, name="evaluation"),
    path("evaluation/cases/", cases.listing, name="cases"),
    path("evaluation/cases/add/", cases.add, name="add-case"),
    path("evaluation/cases/from-entry/", cases.from_entry, name="case-from-entry"),
    path("evaluation/cases/import/", cases.upload, name="import-cases"),
    path("evaluation/cases/export/", cases.download, name="export-cases"),
    path("evaluation/cases/<id:case_id>/", cases.case, name="case"),
    path("evaluation/cases/<id:case_id>/delete/", cases.delete, name="delete-case"),
    path("evaluation/preview/", previews.preview, name="case-preview"),
    path("evaluation/preview/cases/", previews.effects, name="case-effects"),
    # Trials
    path("evaluation/trials/", trials.trials, name="trials"),
    path("evaluation/trials/new/", trials.start, name="trial-start"),
    path("evaluation/trials/<id:trial_id>/", trials.trial, name="trial"),
    path("evaluation/trials/<id:trial_id>/stop/", trials.stop, name="trial-stop"),
    path("evaluation/trials/<id:trial_id>/resume/", trials.resume, name="trial-resume"),
    path("evaluation/trials/<id:trial_id>/cases/", trials.save_failures, name="trial-cases"),
    # Insights
    path("evaluation/insights/", insights.insights, name="insights"),
    path("evaluation/insights/never-recalled/", insights.never_recalled, name="never-recalled"),
]
urlpatterns = [
    path("sign-in/", signin.sign_in, name="sign-in"),
    path("sign-in/<str:token>/", signin.redeem, name="redeem-link"),
    path("sign-out/", signin.sign_out, name="sign-out"),
    path("join/<str:token>/", signin.join, name="join"),
    path("account/", signin.account, name="account"),
    path("stores/new/", settings.new_store, name="new-store"),
    path("", home.home, name="home"),
    path("inbox/", home.inbox, name="inbox"),
    path("api/v1/docs", api_docs, name="api-docs"),
    path("api/v1/", api.routes()),
    path("healthz", monitoring.healthz, name="healthz"),
    path("health", monitoring.nights, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("oidc/", oidc.start, name="oidc"),
    path("oidc/callback/", oidc.callback, name="oidc-callback"),
    path("s/<str:store>/", include(in_store)),
]
