"""What every page of the console shares."""

from playwright.sync_api import expect

from reviewapp.changes.diffs import file_diffs
from tests.support.browser import check
from tests.support.helpers import RULE, session


def test_the_frame_shows_each_role_its_own_sections(console, dream_over):
    dream_over(session(RULE))
    page = console.open("reviewer", "/s/default/review/")
    sections = page.get_by_role("navigation", name="Store")
    expect(sections.locator("[aria-current]")).to_have_text("Review 2")
    assert page.evaluate("htmx.config.allowEval") is False
    check(page, "frame")
    page.get_by_text("Store: default").click()
    page.get_by_role("link", name="All stores").click()
    expect(page.get_by_role("main")).to_contain_text("default")

    page = console.open("member", "/s/default/")
    expect(page.get_by_role("navigation", name="Store")).not_to_contain_text("Review")


def test_a_diff_marks_whole_words_escapes_them_and_folds_the_rest():
    same = "".join(f"- line {number}\n" for number in range(50))
    edits = {"_index.md": ("", "x\n"), "a.md": (f"{same}- Use <b> on port 80.\n", f"{same}- Use <b> on port 8080.\n")}
    page, index = file_diffs(edits)
    assert (index.is_folded, index.fate, page.added, page.removed) == (True, "new", 1, 1)
    assert page.html == (
        "<div>- line 48</div><div>- line 49</div>"
        "<del>- Use &lt;b&gt; on port <b>80</b>.</del><ins>- Use &lt;b&gt; on port <b>8080</b>.</ins>"
    )
