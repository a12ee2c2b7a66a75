"""The built manual, as a reader gets it: opened from disk, with no network."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from tests.browser import chromium_page
from tests.optional import needed

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def test_the_site_has_clean_tables_a_search_and_copy_buttons(tmp_path):
    needed(find_spec("mkdocs"), 'pip install ".[docs]"')
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", tmp_path], cwd=ROOT, check=True)
    for path in tmp_path.rglob("*.html"):
        cells = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").find_all("td")
        assert not [cell.text for cell in cells if "\\|" in cell.text], path.name

    with chromium_page() as page:
        outside = []
        page.route("http*://**", lambda route: (outside.append(route.request.url), route.abort()))
        page.goto((tmp_path / "tutorial.html").as_uri())
        page.get_by_title("Copy to clipboard").first.wait_for(state="attached")
        page.get_by_placeholder("Search").press_sequentially("gradebook", delay=30)
        page.locator(".md-search-result__link[href*='teacher/class.html']").first.wait_for()
        assert not outside
