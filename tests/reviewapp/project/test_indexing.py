"""A command that changes many entries indexes them, so that the next recall need not."""

import pytest

from reviewapp.project.commands import shared


@pytest.mark.parametrize(("entries", "is_indexed"), [(shared.FEW_ENTRIES, False), (shared.FEW_ENTRIES + 1, True)])
def test_only_the_command_that_made_a_large_version_indexes(cli, store, monkeypatch, entries, is_indexed):
    indexed = []
    monkeypatch.setattr(shared, "catch_up", lambda store, **_: indexed.append(store))
    assert cli("add", *(f"Service {number} is deployed on Tuesdays." for number in range(entries))).status == 0
    assert cli("versions").status == 0
    assert indexed == ([store] if is_indexed else [])
