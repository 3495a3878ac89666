"""The manual's links lead somewhere, and its command lines are ones that perch takes."""

import re

import pytest
from harness import ROOT
from interface import complaint_about, perch_calls

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("tests/**/README.md")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
FENCED = re.compile(r"^```.*?^```", re.M | re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())


def command_lines_in(page):
    """Those in blocks, less the output that a block may show, and those in running text."""
    text = page.read_text().replace("\\\n", "")
    start = r"(?:sudo |kubectl |\./|perf .*\| )?perch [a-z-]"
    for block in FENCED.findall(text) + re.findall(r"\n\n((?:    .*\n+)+)", FENCED.sub("", text)):
        prompt = r"[$>] +" if re.search(r"^ *\$ ", block, re.M) else ""
        yield from re.findall(rf"^ *{prompt}({start}.*)", block, re.M)
    # A flag alone, or with a value in capitals, is only being spoken of.
    for line in re.findall(rf"`({start}[^`]*)`", FENCED.sub("", text)):
        if not re.search(r" [A-Z]{2}|--\S+$", line):
            yield line


@each_page
def test_links_resolve(page):
    for name, anchor in links_in(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {ROOT / name for name, _ in links_in(ROOT / "README.md")}


@pytest.mark.slow
def test_command_lines_parse():
    lines = {line for page in PAGES for line in command_lines_in(page)}
    calls = {tuple(call) for line in lines for call in perch_calls(line)}
    assert len(calls) > 50
    shown = "".join(page.read_text() for page in PAGES)  # some pages show a mistake on purpose
    assert [text for text in map(complaint_about, calls) if text not in shown] == []


def test_troubleshooting_quotes_what_perch_prints():
    sources = "".join(path.read_text() for path in ROOT.glob("[sp]*/**/*.c"))
    sources = re.sub(r'"\s+"', "", sources)
    page = (ROOT / "docs/troubleshooting.md").read_text()
    quoted = re.findall(r"^\| `([\w.]+ \w+ [^`\d]+)`", page, re.M)
    assert len(quoted) > 5
    assert [text for text in quoted if text not in sources] == []
