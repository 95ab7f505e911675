"""The course's pages, in a browser as narrow as a phone. The lessons are not run here."""

import subprocess
import sys

import pytest

from tests.viz.conftest import browser, open_page  # noqa: F401
from toolbox.exercises import TUTORIALS

TOO_WIDE = """selector => [...document.querySelectorAll(selector)]
    .filter(box => box.scrollWidth > box.clientWidth + 1)"""


def test_formulas_render_offline_and_fit_a_phone(open_page, tmp_path):  # noqa: F811
    pytest.importorskip("myst_nb")
    site = tmp_path / "site"
    command = [sys.executable, TUTORIALS.parent / "docs/build.py", "--no-run", "--out", site]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    page = open_page(site / "docs/index.html", width=360)
    page.set_default_timeout(120_000)
    rendered = 0
    for path in [*site.glob("tutorials/[0-9]*.html"), site / "docs/backward.html"]:
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        if formulas := page.locator(".math").count():
            page.evaluate("MathJax.startup.promise.then(() => true)")
            assert page.locator("mjx-container").count() == formulas, path.name
            assert not page.locator("mjx-merror, mjx-mtext[style*=red]").count(), path.name
            rendered += formulas
        cut_off = page.evaluate(f"({TOO_WIDE})('.math-wrapper').map(box => box.textContent)")
        assert cut_off == [], path.name
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path.name
    assert rendered > 100

    page.set_viewport_size({"width": 220, "height": 800})  # now some formula has to scroll
    page.wait_for_selector(".math-wrapper[tabindex='0']")
