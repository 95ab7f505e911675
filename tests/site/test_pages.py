"""The site's pages, opened from disk."""

TOO_WIDE = """selector => [...document.querySelectorAll(selector)]
    .filter(box => box.scrollWidth > box.clientWidth + 1)"""


def test_formulas_render_offline_and_fit_a_phone(open_page, site):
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


def test_search_results_have_excerpts(open_page, site):
    page = open_page(site / "search.html")
    page.goto(page.url + "?q=stepper")
    page.get_by_text("Search finished").wait_for()
    page.wait_for_selector("ul.search li.kind-text:not(:has(p.context))", state="detached")
    excerpts = page.locator("ul.search li.kind-text p.context").all_inner_texts()
    assert len(excerpts) == page.locator("ul.search li.kind-text").count() > 1
    assert all("stepper" in excerpt.lower() for excerpt in excerpts)
