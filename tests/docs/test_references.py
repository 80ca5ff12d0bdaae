"""What the pages link to and the source files that they name exist."""

import re

import pytest

from bench.jobs import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCE_FOLDERS = "bench|client|cmake|compiler|deploy|docs|examples|proto|runtime|scripts|server|tests"

for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """Each relative link, as its file and its anchor."""
    without_code = re.sub(r"`[^`\n]*`|^    .*", "", prose(page), flags=re.MULTILINE)
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", without_code)
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@for_each_page
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no heading for #{anchor}"


@for_each_page
def test_named_paths_exist(page):
    """A path may have a wildcard. One with a placeholder in capitals is checked up to there."""
    paths = re.findall(rf"(?<![\w/.-])(?:\./)?((?:{SOURCE_FOLDERS})/[a-z0-9_./*-]*[\w*])", page.read_text())
    assert [path for path in paths if not any(ROOT.glob(re.sub(r"[A-Z]$", "*", path)))] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}
