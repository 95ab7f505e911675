"""Each check refuses the mistakes that its exercise is about."""

import copy
import re
import runpy
import sys
from functools import wraps

import numpy as np
import pytest

from toolbox import exercises as course
from toolbox.expectations import expect

BY_COPIES = "dx[index] = (f(x + delta) - f(x - delta)) / (2 * step)"
THROUGH_RAVEL = (
    "flat = x.ravel(); flat += delta.ravel(); above = f(x); flat -= 2 * delta.ravel(); "
    "dx[index] = (above - f(x)) / (2 * step); flat += delta.ravel()"
)
# The exercise, a piece of its solution, and a slip in its place.
SLIPS = [
    ("1.1", "dy * (1 - y**2)", "dy * y * (1 - y)"),
    ("1.2", "dy * s + ds", "ds"),
    ("1.3", "step = 1e-5", "step = 1e-2"),
    ("1.3", "step = 1e-5", "step = 1e-11"),
    ("1.3", "    return dx", "    x += step\n    return dx"),
    ("1.3", "delta[index] = step", "delta.ravel()[np.ravel_multi_index(index, x.shape)] = step"),
    ("1.3", BY_COPIES, THROUGH_RAVEL),
    ("1.4", "np.sign(z.real) * z", "np.abs(z)"),
    ("1.4", "np.sign(z.real) * z", "z"),
    ("1.5", " - targets) / len(xs)", " - targets)"),
    ("2.2", "dc + dh * o", "dh * o"),
    ("2.2", "dc + dh * o * (1 - np.tanh(c) ** 2)", "dc.__iadd__(dh * o * (1 - np.tanh(c) ** 2))"),
    ("2.3", "da @ U", "U @ da"),
    ("2.4", "(1 - u**2)\n    dx", "(1 - np.tanh(u) ** 2)\n    dx"),
    ("2.7", "dc * u - dc * c_k", "dc * u"),
    ("2.5", "/ size if size", "if size"),
    ("2.1", "a_i, a_o, a_u, a_f = ", "a_i, a_f, a_u, a_o = "),
    ("2.6", 'da @ weights["U"], dc_total * f', 'da @ weights["U"], dc * f'),
    ("3.1", "np.log(f / (1 - f))", "f"),
    ("3.2", "if t > 0:", "if True:"),
    ("3.2", "reversed(range(len(xs)))", "range(len(xs))[::-1][:10]"),
    ("3.2", "reversed(range(len(xs)))", "range(len(xs))[::-1][:100]"),
    ("3.4", "norms[::-1]", "norms"),
    ("3.3", "dxs[::-1]", "dxs"),
    ("3.3", "dh + direct[t]", "direct[t]"),
    ("4.2", "da_f.T @ h_k", "np.outer(da_f.sum(axis=0), h_k.sum(axis=0))"),
    ("4.2", "da_f.T @ h_k", "sum(map(np.outer, da_f, h_k))"),
    ("4.3", " + dh_k_by_f", " + 0 * dh_k_by_f"),
    ("4.4", "h_k == h_k.max(axis=0)", "h_k == h_k.min(axis=0)"),
    ("4.1", "h_k @ U[3 * H :].T", "h_k @ U[3 * H :]"),
    ("5.1", "return order[::-1]", "return order"),
    ("5.1", "return order[::-1]", "return list(range(len(parents)))"),
    ("5.3", "np.add.at(dtable, rows, dx)", "dtable[rows] += dx"),
    ("5.4", "dh[k] +=", "dh[k] ="),
    ("5.4", "dweights[name] +=", "dweights[name] ="),
    ("5.4", "len(table)), dh, dc)", "len(table)), direct, dc)"),
    ("5.4", "len(table)), dh, dc)", "len(table)), dh, dc + dh * o * (1 - np.tanh(c) ** 2))"),
    ("5.4", "direct.copy()", "direct"),
    ("5.2", "for j in forest.order:", "for j in range(len(rows)):"),
    ("6.1", "(1 - np.tanh(c) ** 2)\n    da_i", "(1 - np.tanh(c)) ** 2\n    da_i"),
    ("6.1", "da_f @ U_f", "da_f @ U_f.T"),
    ("6.1", "da_f.sum(axis=0)", "da_f.sum(axis=0) / max(len(f), 1)"),
    ("6.2", "return False", "return True"),
    ("6.2", "    return True\n", "    return False\n"),
    ("6.2", "in trees:", "in trees[:1]:"),
    ("6.3", " and np.allclose(c, c_again)", ""),
    ("6.3", "c_k[::-1]", "c_k"),
    ("6.4", "[-1, 0, 1, 1]", "[-1, 0, 0, 1]"),
    ("6.4", "[-1, 0, 1, 1]", "[-1, 0, 1, 1, 1]"),
    ("6.5", "all(error", "any(error"),
    ("7.2", "    z = z - z.max()\n", ""),
    ("7.3", "dh_plus - ddifference", "dh_plus + ddifference"),
    ("7.5", "(m / (1 - 0.9**t))", "m"),
    ("7.5", " + 1e-8)", ")"),
    ("7.5", "0.999**t)) + 1e-8)", "0.999**t) + 1e-8))"),
    ("7.1", "safe_abs(h_txt - h_hyp), h_txt - h_hyp", "safe_abs(h_txt - h_hyp), h_hyp - h_txt"),
    ("7.4", " * h_s * (1 - h_s)", " * h_s"),
    ("7.6", "dy * kept / (1 - rate)", "dy * kept"),
    ("8.1", "if not waiting[j]:", "if j not in ready:"),
    ("8.2", " + da_f @ U[3 * H :]", ""),
    ("8.3", "np.add.at(h_sum, parents[k], h[k])", "h_sum[parents[k]] += h[k]"),
    ("8.3", "np.add.at(h_sum, parents[k], h[k])", "np.add.at(h_sum, parents, h)"),
    ("8.4", "dh[k] += dh_k", "dh[k] = dh_k"),
    ("9.1", "math.ceil", "math.floor"),
    ("9.2", "return test[best]", "return max(test)"),
    ("9.2", "> validation[best]", ">= validation[best]"),
    ("9.3", "text in held for", "rng.random() < fraction for"),
    ("9.4", "int(np.sum(right_a != right_b))", "len(right_a)"),
    ("9.5", "0.1, 50)", "0.1, 49)"),
    ("10.3", "dh[roots] +=", "dh[roots] ="),
    ("10.4", "t @ np.array(dzs)", "dzs[round(score) - 1]"),
    ("11.1", "zip(h_txt, h_hyp,", "zip(h_hyp, h_txt,"),
    ("11.2", "dz / B", "dz"),
    ("11.2", "dhead[name] +=", "dhead[name] ="),
    ("11.4", "batches[len(losses)]", "batches[0]"),
    ("11.5", "np.mean(", "np.sum("),
    ("12.1", 'tree.lemmas[subject] == "that"', 'tree.relations[j] == "relcl"'),
    ("12.2", 'not in ("root", "relcl")', '!= "root"'),
    ("12.3", '"settled" if', '"in scope" if'),
    ("13.1", "(r * m) + w", "m * r + w"),
    ("13.2", " + np.outer(dscores, q)", ""),
    ("12.4", 'all if word == "and" else any', 'any if word == "and" else all'),
    ("13.3", "lambda dz: -dz", "lambda dz: dz"),
    ("13.3", "z * (dz - z @ dz)", "dz * z * (1 - z)"),
    ("13.3", "np.outer(p.value, dz)", "np.outer(dz, p.value)"),
    ("13.4", "p.grad = p.grad + contribution", "p.grad = contribution"),
    ("13.4", "reversed(list(TopologicalSorter(graph).static_order()))", "graph"),
    ("13.5", '@ (r * m) + w["b_u"]).tanh()', '@ Tensor(r.value * m.value) + w["b_u"]).tanh()'),
    ("13.6", "abs(by_hand[name] - tensors[name].grad)", "(by_hand[name] - tensors[name].grad)"),
    ("13.6", "= step(w,", "= node_backward(w,"),
]
IN_PLACE = (
    "x[index] += {0}; above = f(x); x[index] -= 2 * {0}; "
    "dx[index] = (above - f(x)) / (2 * {0}); x[index] += {0}"
)
SIGN = "np.sign(h_txt - h_hyp)"
# Answers that are right on ordinary numbers, and some words of the reason why each fails.
ALMOST_RIGHT = [
    ("1.2", "ds * s * (1 - s)", "ds * np.exp(-a) / (1 + np.exp(-a)) ** 2", "huge"),
    ("1.3", BY_COPIES, IN_PLACE.format("step"), "changed x"),
    ("1.3", BY_COPIES, IN_PLACE.format("2**-17"), "change is tiny"),
    (
        "1.3",
        "        delta = np",
        "        step = 1e-5 * (abs(x[index]) > 0)\n        delta = np",
        "NaN",
    ),
    ("1.4", "np.sign(z.real) * z", "z.real / abs(z.real) * z", "NaN"),
    ("1.5", "    return w, b", "    targets *= 0\n    return w, b", "changed targets"),
    ("2.2", "dh * np.tanh(c),", "dh * (o * np.tanh(c)) / o,", "NaN"),
    ("2.3", "da = dgate * gate", "dgate *= gate; da = dgate", "changed dgate"),
    ("2.5", "/ size if size else 0.0", "/ max(1, size)", "0.001"),
    ("2.5", "/ size if size else 0.0", "/ max(1e-8, size)", "1e-12"),
    ("2.5", "/ size if size else 0.0", "/ size", "NaN"),
    ("2.5", "abs(true - claimed[name]).max()", "np.nanmax(abs(true - claimed[name]))", "holds NaN"),
    ("2.6", "    da = np.conc", "    c *= 0\n    da = np.conc", "changed cache[7]"),
    ("3.3", "    return dweights,", "    caches.reverse()\n    return dweights,", "changed caches"),
    ("4.1", "sigmoid(a_i), s", "np.exp(a_i) / (1 + np.exp(a_i)), s", "NaN"),
    ("4.3", "da_i = dc_total * u *", "da_i = dc_total * (i * u) / i *", "NaN"),
    ("4.4", " / winners.sum(axis=0)", "", "tied children"),
    ("5.1", "    return order[", "    parents.clear()\n    return order[", "changed parents"),
    ("5.2", "    return Trace(", "    weights['b'] += 1\n    return Trace(", 'weights["b"]'),
    ("6.3", "np.allclose(h, h_again)", "not abs(h - h_again).max() > 1e-8", "NaN"),
    ("6.5", "all(error < 1e-6 for", "not any(error > 1e-6 for", "NaN"),
    ("7.2", "z = z - z.max()", "z -= z.max()", "changed z"),
    ("7.2", "z = z - z.max()", "z = z - max(z.max(), 0)", "huge"),
    ("7.2", "return -log_p[y]", "return -np.log(np.exp(log_p[y]) + 1e-30)", "huge"),
    ("7.3", SIGN, "(h_txt - h_hyp) / abs(h_txt - h_hyp)", "all 0"),
    ("7.3", SIGN, "(h_txt - h_hyp) / (abs(h_txt - h_hyp) + 1e-12)", "tiny"),
    ("7.5", "w = w - rate", "w -= rate", "changed w"),
    ("7.6", "return dy * kept", "dy *= kept; return dy", "changed dy"),
    ("8.2", "dc_total[up] * f\n", "np.multiply(dc_total[up], f, out=f)\n", "changed f"),
    ("9.1", "math.ceil(p", "1 + math.floor(p", "0.06125"),
    ("9.4", "/ 2**n", "/ 2**n if n else 0", "A wins 0"),
    (
        "10.2",
        "p = softmax(logits)\n    s =",
        "p = np.exp(logits) / np.exp(logits).sum(); s =",
        "huge",
    ),
    ("10.3", "dh = lam * dh_nodes", "dh = dh_nodes if lam == 1 else lam * dh_nodes", "changed"),
    (
        "11.4",
        "    return unflatten(w, weights), l",
        "    batches.clear()\n    return unflatten(w, weights), l",
        "changed batches",
    ),
    ("12.3", 'below = [*below, ("in scope", True)]', 'below.append(("in scope", True))', "changed"),
    ("13.1", "softmax(h_k @ q)", "np.exp(h_k @ q) / np.exp(h_k @ q).sum()", "huge"),
    ("3.2", "dh = da @ U", "dh = np.clip(da @ U, -50, 50)", "gradient is huge"),
    ("2.7", "    di = dc", "    dc = dc / abs(dc) * abs(dc)\n    di = dc", "gradient is 0"),
    ("5.4", "    return Grads(", "    forest.children.reverse()\n    return Grads(", "children"),
    ("6.3", "h_k[::-1], c_k[::-1]", "h_k[::-1] + 0 * h_k[0], c_k[::-1]", "IndexError"),
    ("7.5", "dw = gradient(w)", "dw = np.clip(gradient(w), -500, 500)", "huge"),
    ("9.3", "round(fraction * len(different))", "round(fraction * len(different)) or 1", "0%"),
    ("11.1", "strict=True)])", "strict=True)]).squeeze()", "one pair"),
    ("11.2", "+= pair_loss /", "-= np.log(np.exp(-pair_loss) + 1e-99) /", "thousands"),
    (
        "13.4",
        "    result.grad = dresult",
        "    result.grad = dresult; result.value *= 0",
        "changed",
    ),
    (
        "13.5",
        "    return z * m + u - z * u",
        "    x.value *= 2\n    return z * m + u - z * u",
        "changed",
    ),
    ("13.3", "lambda dz: dz * (1 - z**2)", "lambda dz: dz.__imul__(1 - z**2)", "changed dz"),
]
# Other ways to be right, which the edge values must not refuse.
ALSO_RIGHT = [
    ("1.1", "(1 - y**2)", "np.cosh(w @ x + b) ** -2.0"),
    ("1.3", BY_COPIES, "old = x[index]; " + IN_PLACE.format("step") + "; x[index] = old"),
    ("2.2", "(1 - np.tanh(c) ** 2)", "np.cosh(c) ** -2.0"),
    ("2.5", "/ size if size else 0.0", "/ max(size, 1e-300)"),
    ("4.4", "h_k == h_k.max(axis=0)", "np.arange(len(h_k))[:, None] == h_k.argmax(axis=0)"),
    ("7.2", "z - np.log(np.exp(z).sum())", "z - np.logaddexp.reduce(z)"),
    ("7.5", "    m = v =", "    w = w.copy()\n    m = v ="),
    ("9.1", "(1.96 / margin) ** 2", "1.96**2 / margin**2"),
    ("13.4", "p.grad = p.grad + contribution", "p.grad += contribution"),
]


def grade(number, folder, edit):
    lesson = int(number.partition(".")[0])
    path = folder / course.file_name(lesson)
    solution = path.read_text("utf-8")
    assert edit(solution) != solution
    path.write_text(edit(solution), "utf-8")
    return course.grade(course.exercises(lesson)[number], path)


@pytest.mark.parametrize(("number", "right", "wrong"), SLIPS)
def test_a_slip_fails_with_a_reason(number, right, wrong, solved):
    verdict, reason = grade(number, solved, lambda text: text.replace(right, wrong))
    assert verdict == course.FAILED
    assert reason
    assert "Error" not in reason  # the numbers were compared, and nothing crashed


@pytest.mark.parametrize(("number", "right", "wrong", "said"), ALMOST_RIGHT)
def test_an_answer_that_is_almost_right_fails(number, right, wrong, said, solved):
    verdict, reason = grade(number, solved, lambda text: text.replace(right, wrong))
    assert verdict == course.FAILED
    assert said in reason


@pytest.mark.parametrize(("number", "ours", "theirs"), ALSO_RIGHT)
def test_another_right_answer_passes(number, ours, theirs, solved):
    assert grade(number, solved, lambda text: text.replace(ours, theirs)) == (course.PASSED, "")


def last_part(value, wanted):
    """The last thing inside a value for which `wanted` holds, or None."""
    if isinstance(value, dict | list | tuple):
        parts = list(value.values() if isinstance(value, dict) else value)
        for part in reversed(parts):
            if (found := last_part(part, wanted)) is not None:
                return found
    return value if wanted(value) else None


def is_floats(value):
    return isinstance(value, np.ndarray) and value.dtype == float and value.size > 0


def change_an_argument(arguments, result):
    """Move one number of an argument by one bit, or else lengthen a list."""
    if (array := last_part(arguments, is_floats)) is not None:
        array.flat[-1] = np.nextafter(array.flat[-1], np.inf)
    elif (items := last_part(arguments, lambda value: isinstance(value, list))) is not None:
        items.append(0)
    return result


def return_nan(arguments, result):
    """Put NaN in the result's last array, or else in place of the result."""
    result = copy.deepcopy(result)
    if (array := last_part(result, is_floats)) is None:
        return np.nan
    array.flat[-1] = np.nan
    return result


NUMBERS = [number for lesson in course.lessons() for number in course.exercises(lesson)]
# These are given nothing that could be changed, or have cases of their own in ALMOST_RIGHT.
NOTHING_TO_CHANGE = ("3.1", "6.4", "9.1", "9.4", "12.1", "12.2", "13.5")


@pytest.mark.parametrize(
    ("number", "spoil", "said"),
    [(n, change_an_argument, "changed") for n in NUMBERS if n not in NOTHING_TO_CHANGE]
    + [(n, return_nan, "returned NaN") for n in NUMBERS],
)
def test_every_exercise_holds_an_answer_to_the_rules(number, spoil, said, solved, monkeypatch):
    lesson = int(number.partition(".")[0])
    task, run_path = course.exercises(lesson)[number], runpy.run_path

    def with_a_spoilt_answer(path):
        names = run_path(path)
        right = names[task.name]
        spoilt = wraps(right, updated=())(lambda *given: spoil(given, right(*given)))
        return names | {task.name: spoilt}

    monkeypatch.setattr(runpy, "run_path", with_a_spoilt_answer)
    verdict, reason = course.grade(task, solved / course.file_name(lesson))
    assert verdict == course.FAILED
    assert said in reason


def test_a_learners_own_sigmoid_passes_everywhere(solved):
    own = "sigmoid = lambda a: 1 / (1 + np.exp(-a))\n"
    for path in solved.glob("lesson*.py"):
        text = path.read_text("utf-8")
        path.write_text(re.sub(r"(import sigmoid.*\n)", rf"\1{own}", text), "utf-8")
    for lesson in (1, 2, 3, 4, 5, 7, 11, 13):
        for task in course.exercises(lesson).values():
            assert course.grade(task, solved / course.file_name(lesson)) == (course.PASSED, "")


@pytest.mark.parametrize(
    ("number", "line"),
    [
        ("1.3", "from treelstm_np.check.numerical import central_difference as numerical_gradient"),
        ("4.3", "from treelstm_np.cells.child_sum import node_backward"),
        ("5.4", "from treelstm_np.cells.child_sum import backward"),
        ("5.4", "from treelstm_np.cells.child_sum import node_backward"),
        ("5.4", "import treelstm_np.cells as c\nbackward = lambda *a: c.child_sum.backward(*a)"),
        ("5.4", "from solutions.lesson05 import backward"),
        ("11.2", "from treelstm_np.cells.child_sum import backward"),
    ],
)
def test_an_imported_answer_fails(number, line, solved, monkeypatch):
    monkeypatch.setitem(sys.modules, "solutions.lesson05", None)
    del sys.modules["solutions.lesson05"]  # the patch unloads it again afterwards
    verdict, reason = grade(number, solved, lambda text: f"{text}\n{line}\n")
    assert verdict == course.FAILED
    assert "not your work" in reason


@pytest.mark.parametrize("size", [3, 100])
@pytest.mark.parametrize("factor", [1 + 2e-7, 1 + 1e-5, 1.002])
def test_a_near_miss_is_shown_with_enough_digits(factor, size):
    right = np.linspace(1, 2, size)
    with pytest.raises(AssertionError) as failure:
        expect("dx", factor * right, right)
    yours, true = re.findall(r"(?:yours|right)  (.*)", str(failure.value))
    assert yours != true
    assert "is 1 times" not in str(failure.value)
