"""Every docstring example, snippet in the manual and example script runs."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import fewer

ROOT = Path(__file__).parents[1]
MODULES = [module.name for module in pkgutil.walk_packages(fewer.__path__, "fewer.")]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if SNIPPET.search(page.read_text())
]


def name(path):
    return path.name


def test_docstring_examples_give_what_they_show():
    modules = [importlib.import_module(name) for name in MODULES if "__main__" not in name]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", sorted(PAGES), ids=name)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "snippet"}
    for snippet in SNIPPET.findall(page.read_text()):
        exec(snippet, namespace)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=name)
def test_an_example_reports_a_held_out_score(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert "held-out" in capsys.readouterr().out.lower()
