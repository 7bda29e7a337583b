"""The examples in the README and the docs."""

import doctest
import re

import pytest

from tests.support import ROOT

PAGES = [
    page
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if ">>>" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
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
