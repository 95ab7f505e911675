"""The lab, used as a learner would use it: opened from disk, with no network."""

import base64
import io
import json
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.site.conftest import PROJECT
from treelstm_np.check import bugs, practice

SOLUTIONS = PROJECT / "tutorials/solutions"
PATIENCE = 300_000  # milliseconds, for a machine that is busy with other tests


@pytest.fixture(scope="module")
def lab(site):
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    return site / "lab/index.html"


def press(page, button):
    """Press a button that runs Python, and return the output once that has ended."""
    page.locator(button).click()
    page.locator("#stop").wait_for(state="hidden", timeout=PATIENCE)
    return page.locator("#output").inner_text()


def paste(page, code):
    page.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(code)


def load(page, name, content):
    page.set_input_files("#chosen", {"name": name, "mimeType": "", "buffer": content})


def download(page, folder):
    page.click("#files")
    with page.expect_download() as started:
        page.click("#download")
    shutil.unpack_archive(started.value.path(), folder, "zip")
    return folder / "answers"


def marked(page):
    return "".join(page.locator(".cm-lintRange-error").all_inner_texts())


def marks_of_check_py(*arguments):
    command = [sys.executable, PROJECT / "tutorials/check.py", "--json", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, text=True).stdout)["exercises"]


def test_every_solution_passes(open_page, lab, tmp_path):
    page = open_page(lab)
    zipped = shutil.make_archive(tmp_path / "all", "zip", SOLUTIONS.parent, SOLUTIONS.name)
    page.set_input_files("#chosen", zipped)
    page.get_by_role("heading", name="Loaded").wait_for()
    for path in sorted(SOLUTIONS.glob("lesson*.py")):
        page.select_option("#file", path.name)
        output = press(page, "#check-all")
        exercises = (SOLUTIONS.parent / "checks" / path.name).read_text("utf-8").count("@exercise(")
        assert page.locator("#exercises .passed").count() == exercises > 0, output

    page.select_option("#file", "lesson11.py")  # the whole run takes minutes, so see it start
    page.click("#train")
    page.get_by_text(re.compile(r"^child-blind \d+%")).wait_for(timeout=PATIENCE)
    assert "Stopped" in press(page, "#stop")
    assert page.is_visible(".curve")


def test_answers_are_marked_as_by_check_py_and_outlive_a_stop_and_a_reload(
    open_page, lab, tmp_path
):
    page = open_page(lab)
    first, second = [
        page.locator("#exercises button").nth(n).get_attribute("title") for n in (0, 1)
    ]
    code = (SOLUTIONS / "lesson01.py").read_text("utf-8")
    code += f"\n\ndef {second}(*arguments):\n    raise ValueError('<b>naïve</b>')\n"
    paste(page, code)
    output = press(page, "#check-all")
    assert marked(page) == "raise ValueError('<b>naïve</b>')"
    assert "ValueError: <b>naïve</b>" in output
    verdicts = re.findall(r"^\S (\S+) \w+: (.+)$", output, re.MULTILINE)
    assert verdicts[:2] == [("1.1", "passed"), ("1.2", "failed")]

    endless = f"{code}\n\ndef {first}(*arguments):\n    while True:\n        print('<i>')\n"
    paste(page, endless)
    assert page.locator("#exercises button").first.inner_text() == "1.1"  # no longer ticked
    page.keyboard.press("ControlOrMeta+Enter")
    page.get_by_text("the rest is not shown").wait_for(timeout=PATIENCE)
    assert "Stopped" in press(page, "#stop")
    assert not page.locator("#output :is(b, i)").count()
    page.locator(".cm-content").press("ControlOrMeta+z")
    assert ": passed" in press(page, "#check-all")

    page.reload()
    assert page.locator("#exercises button").first.inner_text() == "1.1 ✓"
    answers = download(page, tmp_path)
    assert (answers / "lesson01.py").read_text("utf-8") == code
    rows = marks_of_check_py("1", "--answers", answers)
    assert [(row["number"], row["verdict"]) for row in rows] == verdicts


def test_a_pasted_cell_is_marked_mended_and_trained(open_page, lab):
    page = open_page(lab, width=320, height=640)
    page.select_option("#file", "my_cell.py")
    [(right, wrong)] = bugs.BUGS["sign-flipped"].edits.items()
    paste(page, bugs.source("sign-flipped"))
    assert "FAILED" in press(page, "#check")
    assert wrong in marked(page)
    paste(page, bugs.source("sign-flipped").replace(wrong, right))
    assert "PASSED" in press(page, "#check")
    assert not marked(page)

    output = press(page, "#train")
    tree, blind = (int(re.search(rf"{n} (\d+)%", output)[1]) for n in ("tree", "child-blind"))
    assert tree > 85
    assert blind < 45
    assert "node by node" not in output
    assert page.get_attribute("polyline[data-series=tree]", "points").count(",") > 20
    assert page.evaluate("output.scrollWidth <= 320 && document.body.scrollWidth <= 320")

    page.fill("#practice", "17")
    press(page, "text=Practice cell")
    assert page.input_value("#file") == "practice_17.py"
    assert practice.source(17).splitlines()[0] in page.inner_text(".cm-content")


def test_the_front_page_leads_to_a_live_curve(open_page, lab, site):
    page = open_page(site / "docs/index.html")
    page.get_by_role("link", name="Watch a tree learn logic").click()
    page.get_by_text(re.compile(r"^tree [6-9]\d%")).wait_for(timeout=PATIENCE)


def test_loading_loses_no_work_unasked(open_page, lab, tmp_path):
    page = open_page(lab)
    paste(page, "mine = 1\n")
    load(page, "answers.zip", b"not a zip")
    page.get_by_text("answers.zip is neither").wait_for()
    load(page, "lesson01.py", "é".encode("utf-16"))
    page.get_by_text("lesson01.py is not UTF-8").wait_for()
    for button, kept in [("Cancel", "mine = 1\n"), ("Replace", "theirs = 2\n")]:
        load(page, "lesson01.py", "theirs = 2\r\n".encode("utf-8-sig"))
        page.get_by_role("button", name=button).click()
        assert (download(page, tmp_path) / "lesson01.py").read_bytes() == kept.encode()


def test_beside_a_lesson_by_keyboard_on_a_dark_phone(open_page, lab, site):
    [lesson] = site.glob("tutorials/04_*.html")
    page = open_page(lesson, width=320, height=640, color_scheme="dark")
    page.get_by_role("button", name="Open the lab").press("Enter")
    frame = page.locator("#lab-dock iframe").element_handle().content_frame()
    frame.get_by_role("button", name="Check 4.1").wait_for()
    focused = "document.activeElement.id || document.activeElement.className"

    def tab_to(name):
        for _ in range(20):
            page.keyboard.press("Tab")
            if name in frame.evaluate(focused):
                return
        pytest.fail(f"Tab does not reach {name}")

    tab_to("hint")  # through the editor
    page.keyboard.press("Enter")
    assert frame.inner_text("#output h2").startswith("Hint 1 of")
    frame.focus(".cm-content")
    for key in ["#", "Tab", "Escape", "Tab"]:
        page.keyboard.press(key)
    assert frame.evaluate(focused) == "check"
    assert frame.locator(".cm-line").first.inner_text().startswith("    #")

    assert frame.evaluate("document.documentElement.scrollWidth") <= 320
    ground = "getComputedStyle(document.body).backgroundColor"
    assert frame.evaluate(ground) == page.evaluate(ground) != "rgb(255, 255, 255)"
    page.evaluate("localStorage.setItem('theme', 'light')")  # as the site's switch does
    frame.wait_for_function(f"{ground} == 'rgb(255, 255, 255)'")


def test_on_a_laptop_the_lesson_and_the_lab_are_side_by_side(open_page, lab, site):
    page = open_page(next(site.glob("tutorials/01_*.html")), width=1366)
    page.click("#lab-tab")
    page.reload()
    lesson, dock = (page.locator(part).bounding_box() for part in ("article", "#lab-dock"))
    assert 400 < lesson["x"] + lesson["width"] <= dock["x"]


def test_from_a_web_server_and_where_workers_or_storage_are_refused(browser, lab, site):
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_page() as page:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.add_init_script(
            """window.RealWorker = Worker;
            Worker = Storage.prototype.setItem = function () { throw new Error("refused"); };"""
        )
        page.goto(f"http://127.0.0.1:{server.server_port}/lab/")
        page.get_by_text("python -m http.server").wait_for()
        server.shutdown()
        page.evaluate("() => { Worker = RealWorker; }")
        paste(page, "print(6 * 7)")
        assert press(page, "#run").startswith("42")
        assert page.is_visible("#unsaved")


def test_the_site_holds_no_solutions(lab):
    pieces = re.findall(r"python-\w+\.js", lab.with_name("contents.js").read_text("utf-8"))
    texts = [lab.with_name(name).read_text("utf-8").split('"')[1] for name in pieces]
    names = zipfile.ZipFile(io.BytesIO(b"".join(map(base64.b64decode, texts)))).namelist()
    folders = {name.rpartition("/")[0] for name in names if re.search(r"lesson\d+\.py", name)}
    assert folders == {"tutorials/blanks", "tutorials/checks"}
