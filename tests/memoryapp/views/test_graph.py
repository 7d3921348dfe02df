import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.enums import Kind
from memoryapp.editing.by_hand import add_entries
from memoryapp.rows.revisions import list_entries
from memoryapp.views.graph_layout import BY_HAND, MOST_NODES, Focus, Key, graph
from tests.support.large_stores import build_store


@pytest.fixture
def large(store):
    return build_store("default", entries=700, versions=3, pending=0)


def test_a_small_store_shows_each_page_link_and_source(store):
    add_entries(store, ["Staging is on 8443.", "It has two nodes."], actor=OPERATOR, page="Hosts")
    add_entries(store, ["Deploy to [[Hosts]] weekly."], actor=OPERATOR, page="Deploys")
    found = graph(store, Focus(), actor=OPERATOR)
    hosts, deploys = Key("page", "knowledge/hosts.md"), Key("page", "knowledge/deploys.md")
    assert (found.pages, found.sources, found.links) == ([hosts, deploys], [BY_HAND], {(deploys, hosts): 1})
    assert found.cites == {(BY_HAND, hosts): 2, (BY_HAND, deploys): 1}


def test_a_large_store_is_grouped_and_every_page_can_be_reached(large):
    top, reached = graph(large, Focus(), actor=OPERATOR), set()
    entries = [entry for entry in list_entries(large) if entry.kind != Kind.SESSION]
    assert {key.sort for key in top.pages} == {"project"}
    assert sum(top.sizes[key] for key in top.pages) == len(entries)
    for project in top.pages:
        count = graph(large, Focus(project=project.value), actor=OPERATOR).all_pages
        for part in range(1, count // MOST_NODES + 2):
            found = graph(large, Focus(project=project.value, part=part), actor=OPERATOR)
            assert max(len(found.pages), len(found.sources)) <= MOST_NODES
            reached |= {key.value for key in found.pages}
    assert reached == {entry.page for entry in entries}


def test_a_page_is_shown_with_its_own_sources_and_its_links_first(large):
    entries = {entry.id: entry for entry in list_entries(large)}
    entry = next(each for each in entries.values() if each.links and entries[each.links[0].entry].page != each.page)
    found = graph(large, Focus(page=entry.page), actor=OPERATOR)
    own = {str(source) for each in entries.values() if each.page == entry.page for source in each.sources}
    assert own >= {key.value for key in found.sources} != set()
    assert tuple(sorted((found.centre, found.pages[0]))) in found.links


def test_a_member_sees_only_their_own_sources(large, user_with):
    member = user_with("member")
    entry = next(entry for entry in list_entries(large) if entry.kind != Kind.SESSION)
    large.sources.filter(pk=entry.sources[0]).update(handed_in_by=member)
    found = graph(large, Focus(page=entry.page), actor=Actor.of(member))
    assert found.sources == [Key("source", str(entry.sources[0]))]


@pytest.mark.parametrize("query", ["page=nothing.md", "source=9999", "source=x", "month=13", "part=-1"])
def test_what_is_not_there_is_not_found(client, user_with, query):
    client.force_login(user_with("owner"))
    assert client.get(f"/s/default/graph/?{query}").status_code == 404
