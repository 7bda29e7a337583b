"""The examples and links in the README and the docs."""

import doctest
import re
import textwrap

import pytest

from tests.support import ROOT

ALL_PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
WITH_EXAMPLES = [page for page in ALL_PAGES if ">>>" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples(here, page):
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    parsed = doctest.DocTestParser().get_doctest(examples, {}, page.name, str(page), 0)
    result = doctest.DocTestRunner().run(parsed)
    assert result.attempted and not result.failed


def test_the_readmes_commands(cli):
    commands = re.findall(
        r"^fastlife (.*?)(?: +#.*)?$", (ROOT / "README.md").read_text("utf-8"), re.M
    )
    assert commands
    for command in commands:
        assert cli(command)


def test_the_readme_quotes_the_classic_as_it_is():
    (quoted,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL
    )
    source = (ROOT / "fastlife" / "_twopass.py").read_text("utf-8")
    assert textwrap.indent(quoted, " " * 8) in source


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
