from django.urls import URLPattern, path

from memoryapp.views import editing, graph, members, pages, settings, signin, speakers, uploads
from reviewapp.views import entries, sources

in_store: list[URLPattern] = [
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
]
at_top = [
    path("sign-in/", signin.sign_in, name="sign-in"),
    path("sign-in/<str:token>/", signin.redeem, name="redeem-link"),
    path("sign-out/", signin.sign_out, name="sign-out"),
    path("join/<str:token>/", signin.join, name="join"),
    path("account/", signin.account, name="account"),
    path("stores/new/", settings.new_store, name="new-store"),
]
