"""The one command that checks the exercises: `python tutorials/check.py --help`."""

import json
import re
import shutil
import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from toolbox import exercises as course

COLOURS = {course.PASSED: "green", course.FAILED: "red", course.NOT_STARTED: "yellow"}
Tasks = dict[str, course.Exercise]


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("which", required=False)
@click.option("--hint", count=True, help="Show a hint. Give it twice for a stronger one.")
@click.option(
    "--answers",
    type=click.Path(file_okay=False, path_type=Path),
    default=course.TUTORIALS / "answers",
    help="The folder of your answers.  [default: tutorials/answers]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the marks as JSON. Writes no file.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=course.TIME_LIMIT,
    show_default=True,
    help="Seconds after which one exercise is stopped, and fails.",
)
def main(which: str | None, hint: int, answers: Path, as_json: bool, timeout: float) -> None:
    """Check your answers to a lesson (WHICH is 3) or to one exercise (3.2).

    The first check of a lesson gives you a file to fill in. With no WHICH, show your progress.
    The exit status is 0 once all that was checked has passed.
    """
    if which is None and hint:
        raise click.UsageError("say which exercise the hint is for, as in: 1.2 --hint")
    chosen = choose(which) if which else {n: course.exercises(n) for n in course.lessons()}
    if as_json:
        if not answers.is_dir():
            raise click.UsageError(f"there is no folder {answers}")
        with redirect_stdout(sys.stderr):  # an answer's own prints must not enter the JSON
            marks = mark(chosen, answers, timeout)
        click.echo(json.dumps(marks, indent=2))
        done = marks["passed"] == marks["total"]
    elif which is None:
        done = show_progress(chosen, answers, timeout)
    else:
        [(lesson, tasks)] = chosen.items()
        done = check_lesson(lesson, tasks, answers, hint, timeout)
    sys.exit(0 if done else 1)


def choose(which: str) -> dict[int, Tasks]:
    """The lesson that `3`, `3.2` or a path such as `lesson03.py` names, and its exercises."""
    match = re.fullmatch(r"(?:lesson ?)?(\d+)(?:\.(\d+)|\w*\.py)?", Path(which).name.lower())
    if not match or (lesson := int(match[1])) not in course.lessons():
        known = course.lessons()
        raise click.UsageError(f"there is no lesson {which}: choose {known[0]} to {known[-1]}")
    tasks = course.exercises(lesson)
    if match[2] is None:
        return {lesson: tasks}
    if (number := f"{lesson}.{int(match[2])}") not in tasks:
        raise click.UsageError(f"there is no exercise {number}: choose {', '.join(tasks)}")
    return {lesson: {number: tasks[number]}}


def check_lesson(lesson: int, tasks: Tasks, answers: Path, hint: int, timeout: float) -> bool:
    """Print a verdict for each exercise, and help with the first that fails or is unsolved."""
    path = short(answers / course.file_name(lesson))
    if path.exists():
        click.echo(f"Lesson {lesson}: checking {path}\n")
    else:
        click.echo(f"Lesson {lesson}: open {path}, which is new, and fill it in.\n")
    answers.mkdir(parents=True, exist_ok=True)
    for name in map(course.file_name, range(1, lesson + 1)):  # a lesson imports earlier ones
        if not (answers / name).exists():
            shutil.copyfile(course.TUTORIALS / "blanks" / name, answers / name)

    verdicts = {}
    for number, task in tasks.items():
        verdict, reason = course.grade(task, path, timeout)
        click.echo(f"{number:6}{task.name:28}{click.style(verdict, fg=COLOURS[verdict])}")
        if reason:
            click.echo(f"\n{textwrap.indent(reason, ' ' * 6)}\n")
        verdicts[number] = verdict
    unsolved = [number for number in verdicts if verdicts[number] != course.PASSED]
    if not unsolved:
        click.echo("\nAll passed.")
        return True
    if course.FAILED in verdicts.values() and (broken := course.failing_imports(path, timeout)):
        click.echo(f"\nMend these first, since this lesson builds on them: {', '.join(broken)}.")
    number = min(unsolved, key=lambda number: verdicts[number] != course.FAILED)
    hints, solution = tasks[number].hints, course.TUTORIALS / "solutions" / path.name
    for text in hints[:hint]:
        click.echo("\n" + textwrap.fill(f"Hint for {number}: {text}", 88))
    if hint < len(hints):
        click.echo(f"\nStuck? python {short(Path(__file__))} {number}{' --hint' * (hint + 1)}")
    elif solution.exists():
        click.echo(f"\nStill stuck? See {short(solution)}")
    return False


def mark(chosen: dict[int, Tasks], answers: Path, timeout: float) -> dict[str, Any]:
    """The marks, as `--json` prints them."""
    rows = []
    for lesson, tasks in chosen.items():
        for number, task in tasks.items():
            verdict, reason = course.grade(task, answers / course.file_name(lesson), timeout)
            row = {"lesson": lesson, "number": number, "name": task.name}
            rows.append(row | {"verdict": verdict.lower(), "reason": reason})
    passed = sum(row["verdict"] == course.PASSED for row in rows)
    return {"answers": str(answers), "passed": passed, "total": len(rows), "exercises": rows}


def show_progress(chosen: dict[int, Tasks], answers: Path, timeout: float) -> bool:
    """Print one line for each lesson. Return whether every exercise has passed."""
    unfinished = []
    for lesson, tasks in chosen.items():
        marks = mark({lesson: tasks}, answers, timeout)
        boxes = ["[x]" if row["verdict"] == course.PASSED else "[ ]" for row in marks["exercises"]]
        click.echo(f"Lesson {lesson:2}  {marks['passed']} of {marks['total']}  {''.join(boxes)}")
        if marks["passed"] < marks["total"]:
            unfinished.append(lesson)
    if unfinished:
        click.echo(f"\nNext: python {short(Path(__file__))} {unfinished[0]}")
    return not unfinished


def short(path: Path) -> Path:
    """The path from the current folder, if it lies below."""
    path, here = path.resolve(), Path.cwd().resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path


if __name__ == "__main__":
    main()
