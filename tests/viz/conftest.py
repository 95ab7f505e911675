"""A real browser for the pages. It opens local files, and nothing else."""

import shutil

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-pings"]


@pytest.fixture(scope="module")  # a process can hold only one Playwright at a time
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """`open_page(path, width=400, color_scheme="dark")` gives a Playwright page.

    The test fails if the page raises, logs an error, opens a dialog or asks for the network.
    """
    contexts, faults = [], []

    def only_files(route):
        if route.request.url.startswith("file:"):
            route.continue_()
        else:
            faults.append(f"asked for {route.request.url}")
            route.abort()

    def on_console(message):
        if message.type == "error":
            faults.append(f"logged {message.text}")

    def on_dialog(dialog):
        faults.append(f"opened a dialog: {dialog.message}")
        dialog.dismiss()

    def open_file(path, width=1200, height=800, **options):
        viewport = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        contexts[-1].route("**/*", only_files)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(f"raised {error}"))
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.goto(path.resolve().as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def show(open_page, tmp_path):
    def save_and_open(shown, **options):
        shown.save(tmp_path / "page.html")
        return open_page(tmp_path / "page.html", **options)

    return save_and_open
