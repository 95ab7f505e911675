"""Write the lab: its page, the exercises, and Python with this package as static files."""

import base64
import hashlib
import inspect
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from filelock import FileLock

from treelstm_np.cells import child_sum
from treelstm_np.check import bugs, practice

LAB = Path(__file__).resolve().parent
PROJECT = LAB.parents[1]
TUTORIALS = PROJECT / "tutorials"
FETCHED = PROJECT / "build" / "lab"
RECIPE = ("package.json", "package-lock.json", "requirements.txt", "precompile.cjs")
PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
PIECE = 2**20  # bytes of the archive in one script, and so one step of the progress bar


def assemble(out: Path) -> None:
    """Write the lab into the new folder `out`."""
    fetched = fetch()
    out.mkdir(parents=True)
    for name in ("index.html", "lab.css"):
        shutil.copyfile(LAB / "page" / name, out / name)
    (out / "lab.js").write_text(bundle("main.js", fetched), "utf-8")
    (out / "licences.txt").write_text(licences(fetched), "utf-8")

    # A page opened from disk may load scripts, but may not fetch. So all data goes into scripts.
    data, pieces = archive(fetched), []
    for start in range(0, len(data), PIECE):
        text = base64.b64encode(data[start : start + PIECE])
        pieces.append(f"python-{hashlib.sha256(text).hexdigest()[:12]}.js")
        (out / pieces[-1]).write_bytes(b'document.currentScript.piece = "%s";\n' % text)
    contents = course() | {"pieces": pieces, "worker": bundle("worker.js", fetched)}
    (out / "contents.js").write_text(f"const CONTENTS = {json.dumps(contents)};\n", "utf-8")


def fetch() -> Path:
    """Install the pinned npm packages and wheels, unless that is done, and return their folder."""
    recipe = b"".join((LAB / name).read_bytes() for name in RECIPE)
    folder = FETCHED / hashlib.sha256(recipe).hexdigest()[:12]
    FETCHED.mkdir(parents=True, exist_ok=True)
    with FileLock(FETCHED / "lock"):  # the tests and the site may be built side by side
        if (folder / "complete").exists():
            return folder
        click.echo(f"Fetching Pyodide, NumPy and the editor into {FETCHED}.", err=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name in RECIPE:
            shutil.copyfile(LAB / name, folder / name)
        run(folder, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
        lock = folder / "node_modules/pyodide/pyodide-lock.json"
        info = json.loads(lock.read_text("utf-8"))["info"]
        options = ["--requirement", "requirements.txt", "--no-deps"]
        options += ["--platform", f"pyemscripten_{info['abi_version']}_{info['arch']}"]
        options += ["--python-version", info["python"], "--only-binary", ":all:"]
        run(folder, sys.executable, "-m", "pip", "download", *options)
        for wheel in folder.glob("*.whl"):
            shutil.unpack_archive(wheel, folder / "wheels", "zip")
        run(folder, "node", "precompile.cjs")
        (folder / "complete").touch()
    return folder


def run(folder: Path, program: str, *arguments: str) -> str:
    """Run a program in the folder of fetched packages, and return its output."""
    advice = "To build the site without the lab, add --no-lab."
    if not (path := shutil.which(program)):
        raise click.ClickException(f"the lab needs {program}: install Node.js. {advice}")
    env = os.environ | {"NODE_PATH": str(folder / "node_modules")}
    result = subprocess.run(
        [path, *arguments], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        command = " ".join([program, *arguments])
        raise click.ClickException(f"`{command}` failed:\n\n{result.stderr}\n{advice}")
    return result.stdout


def bundle(name: str, fetched: Path) -> str:
    """One of the lab's scripts, joined with all that it imports."""
    esbuild = "node_modules/esbuild/bin/esbuild"
    return run(fetched, "node", esbuild, str(LAB / "page" / name), "--bundle", "--minify")


def licences(fetched: Path) -> str:
    """The notices of the npm packages. Those of the wheels are inside the archive."""
    modules = fetched / "node_modules"
    notices = ["pyodide\n\nMozilla Public License 2.0. Source: https://github.com/pyodide/pyodide"]
    for path in sorted(modules.rglob("LICENSE*")):
        notices.append(
            f"{path.parent.relative_to(modules).as_posix()}\n\n{path.read_text('utf-8')}"
        )
    return "\n\n\n".join(notices)


def archive(fetched: Path) -> bytes:
    """A zip of Pyodide, and of the files that the worker gives to Python."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, path in archived_files(fetched):
            # With no dates, the pieces of an unchanged Pyodide stay in the browser's cache.
            zipped.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def archived_files(fetched: Path) -> Iterator[tuple[str, Path]]:
    """Each file's name in the archive, and its path. The solutions are not among them."""
    for name in PYODIDE:
        yield name, fetched / "node_modules/pyodide" / name
    yield "python_stdlib.zip", fetched / "python_stdlib.zip"
    wheels = ["**/*.py", "**/*.pyc", "**/*.so", "**/*.txt", "*.dist-info/METADATA"]
    exercises = [f"{name}/**/*.py" for name in ("blanks", "checks", "toolbox")]
    for target, root, patterns in [
        ("site-packages", fetched / "wheels", wheels),
        ("site-packages/treelstm_np", PROJECT / "treelstm_np", ["**/*.py", "**/*.txt"]),
        ("tutorials", TUTORIALS, exercises),
        ("site-packages/lab", LAB, ["__init__.py", "backend/*.py"]),
    ]:
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            if "tests" not in (relative := path.relative_to(root)).parts:
                yield f"{target}/{relative.as_posix()}", path


def course() -> dict[str, Any]:
    """What the page shows before Python has started: the blanks, the hints and a first cell."""
    sys.path.insert(0, str(TUTORIALS))
    from toolbox import exercises

    lessons = []
    for number in exercises.lessons():
        [page] = TUTORIALS.glob(f"{number:02}_*.py")
        title = re.findall(r"^# # (.+)", page.read_text("utf-8"), re.MULTILINE)[0]
        file = exercises.file_name(number)
        lesson = {"number": number, "title": title, "page": page.stem, "file": file}
        tasks = [
            {"number": label, "name": task.name, "hints": task.hints}
            for label, task in exercises.exercises(number).items()
        ]
        blank = (TUTORIALS / "blanks" / file).read_text("utf-8")
        train = "train_cell" if "\ndef node_backward(" in blank else None
        train = "train_capstone" if page.stem.endswith("capstone") else train
        lessons.append(lesson | {"blank": blank, "exercises": tasks, "train": train})
    return {
        "lessons": lessons,
        "template": (PROJECT / "treelstm_np/check/template.txt").read_text("utf-8"),
        **starter_cells(),
        "practiceCells": practice.COUNT,
    }


def starter_cells() -> dict[str, Any]:
    """The reference cell's node functions: as they are, and with each bug that lies in them."""

    def node_functions(source: str) -> str:
        """Without the walk over a forest, and the imports that only the walk needs."""
        source = source.partition("\n\ndef forward(")[0]
        return re.sub(r"from \S+ import (Callable|Grads|Forest)\b.*\n", "", source)

    working = node_functions(inspect.getsource(child_sum))
    # That bug has a right gradient, so only a comparison with the reference cell finds it.
    planted = [node_functions(bugs.source(n)) for n in bugs.BUGS if n != "forget-ignores-word"]
    return {"working": working, "bugs": [source for source in planted if source != working]}
