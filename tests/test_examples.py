"""Every example in a docstring, in the README and in docs/ runs and prints what it shows."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import formulapi
import formulapi.r

ROOT = Path(__file__).parents[1]
MODULES = [module.name for module in pkgutil.walk_packages(formulapi.__path__, "formulapi.")]
WRAPPERS = "formulapi.r"  # its functions' examples run in the modules that define them
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def assert_examples_hold(tests):
    runner, report = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS), []
    for test in tests:
        runner.run(test, out=report.append)
    assert not report, "".join(report)


def docstring_examples(module):
    return [test for test in doctest.DocTestFinder().find(importlib.import_module(module)) if test.examples]


@pytest.mark.parametrize("module", [module for module in MODULES if module != WRAPPERS and docstring_examples(module)])
def test_docstrings(module):
    assert_examples_hold(docstring_examples(module))


@pytest.mark.parametrize("page", sorted(page for page, text in PAGES.items() if "```py" in text))
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    has_own_test = page == "docs/architecture.md"
    assert has_own_test or "```python" not in PAGES[page], "examples go in pycon blocks, which are run"
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGES[page], re.DOTALL))
    session = re.sub(r"\n\s*\n", "\n", session)  # so that pages can show blank lines as they print
    assert_examples_hold([doctest.DocTestParser().get_doctest(session, {"__name__": "__main__"}, page, page, 0)])


def is_alias(function):
    """Whether it is R's spelling of a function or method of formulapi, whose own example shows the work."""
    folders = function.__module__.split(".")
    return folders[:2] == ["formulapi", "r"] and not {"statements", "values", "graphics", "text"} & set(folders)


def lacks_example(function):
    return ">>>" not in (inspect.getdoc(function) or "")


@pytest.mark.parametrize("package", [formulapi, formulapi.r])
def test_every_public_function_has_an_example_unless_it_is_an_alias(package):
    public = {name: getattr(package, name) for name in package.__all__}
    assert [name for name, found in public.items() if not inspect.getdoc(found)] == []
    functions = {name: found for name, found in public.items() if inspect.isfunction(found)}
    assert [name for name, found in functions.items() if not is_alias(found) and lacks_example(found)] == []


def test_every_public_method_that_documents_parameters_has_an_example():
    classes = [found for name in formulapi.__all__ if inspect.isclass(found := getattr(formulapi, name))]
    methods = {
        method
        for owner in classes
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_") and "Parameters\n---" in (inspect.getdoc(method) or "")
    }
    assert methods
    assert sorted(method.__qualname__ for method in methods if lacks_example(method)) == []


@pytest.mark.parametrize("page", sorted(page for page in PAGES if page.startswith("docs/models/")))
def test_model_pages_follow_the_template(page):
    headings = re.findall(r"(?m)^## (.*)", PAGES[page])
    assert headings == ["Example", "What it takes", "What the fit gives", "Intervals", "Limits"]


def test_the_readme_links_exactly_the_manual_s_pages():
    linked = set(re.findall(r"\]\((docs/[^)#]+)", PAGES["README.md"]))
    site_only = ("docs/index.md", "docs/tutorials/")
    assert linked == {page for page in PAGES if page.startswith("docs/") and not page.startswith(site_only)}
