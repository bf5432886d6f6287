"""The student's check and the grader agree: on a bank of answers, and on slips of one symbol."""

import ast
import copy
import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pytest

from scripts.grading.lab_sources import LABS, tasks
from tests.course.labs.bank import answers, right, wrong
from tests.course.labs.solved_labs import check, run, run_lab, solved

pytestmark = pytest.mark.usefixtures("feedback")

TASKS = [pytest.param(lab, q, id=f"{lab}-{q}") for lab in LABS for q in tasks(lab)]


def changed(function, change):
    def wrapper(*arguments, **options):
        result = function(*arguments, **options)
        return change(np.asarray(list(result) if isinstance(result, Iterator) else result, float))

    return wrapper


def tried(built, who, lab, question, source):
    """The outcome of a task's checks, with ``source`` typed into the solved lab."""
    names = vars(solved(lab)) | {"changed": changed}
    run(source, names)
    return check(built, who, lab, question, names)


def verdicts(built, lab, question, source):
    """What the student reads, whether that is a pass, and the grader's mark."""
    graded = tried(built, "solutions", lab, question, source)
    for result in graded.test_case_results:  # any other error means that the check itself broke
        assert result.passed or "AssertionError:" in result.message, f"{source}\n{result.message}"
    (shown,) = (result for result in graded.test_case_results if not result.test_case.hidden)
    return " ".join(shown.message.split("AssertionError:")[-1].split()), shown.passed, graded.score


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_the_students_check_is_the_graders_without_its_hidden_part(built, lab, question):
    """So ``verdicts`` need not run both."""
    students, graders = (
        (built / who / lab / "tests" / f"{question}.py").read_text("utf-8")
        for who in ("students", "solutions")
    )
    assert students.strip() == graders.partition("@test_case(points=None, hidden=True)")[0].strip()


def function_of(source):
    return re.match(r"def (\w+)", source)[1]


def rounded(source):
    name = function_of(source)
    return f"{source}\n{name} = changed({name}, lambda numbers: numbers.round(4))"


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_a_right_answer_passes_and_gets_both_marks(built, lab, question):
    solution = tasks(lab)[question]
    others = [a.written_into(solution) for a in answers(lab)[question] if a.advice is None]
    assert len(others) >= 4
    earlier = list(tasks(lab).values())[: list(tasks(lab)).index(question)]
    on_rounded = [
        "\n".join([*map(rounded, earlier), answer])
        for answer in [solution, *others]
        if any(f"{function_of(task)}(" in answer for task in earlier)
    ]
    for source in [solution, rounded(solution), *others, *on_rounded]:
        said, passed, mark = verdicts(built, lab, question, source)
        assert (passed, mark) == (True, 2), f"{source}\n{said}"


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_a_wrong_answer_is_told_why_and_gets_no_mark(built, lab, question):
    mistakes = [a for a in answers(lab)[question] if a.advice is not None]
    assert len(mistakes) >= 5 and all(mistake.advice for mistake in mistakes)
    mistakes += [
        wrong("return undefined_name", says="at: return undefined_name"),
        wrong("print(0.5)", says="returns nothing"),
        wrong("return 'yes'", says=""),
    ]
    for mistake in mistakes:
        source = mistake.written_into(tasks(lab)[question])
        said, passed, mark = verdicts(built, lab, question, source)
        assert mistake.advice in said, f"{source}\n{said}"
        assert (passed, mark) == (False, 0), f"{source}\n{said}"


ODD_RESULTS = [
    *("True", "0.5", "float('nan')", "float('inf')", "10**400", "[]", "[[]]", "[[1], [2, 3]]"),
    *("np.ones((2, 2, 2))", "np.ones(3, bool)", "{'a': 1}", "{1, 2}", "['a']", "[None]", "len"),
    *("pd.DataFrame({'a': [1, 2]})", "pd.Series([], dtype=float)", "(1 / 0 for _ in 'a')"),
]


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_no_wrong_result_breaks_a_check_visible_or_hidden(built, lab, question):
    solution = tasks(lab)[question]
    name = function_of(solution)
    nearly = ["lambda r: r + 0.37", "lambda r: r[::-1] - 1", "lambda r: 0 * r - 1", "lambda r: [r]"]
    sources = [f"{solution}\n{name} = changed({name}, {change})" for change in nearly]
    sources += [right(f"return {result}").written_into(solution) for result in ODD_RESULTS]
    marks = [verdicts(built, lab, question, source)[2] for source in sources]
    assert set(marks[len(nearly) :]) == {0}


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_a_percentage_is_never_an_unknown_mistake(built, lab, question):
    solution = tasks(lab)[question]
    name = function_of(solution)
    source = f"{solution}\n{name} = changed({name}, lambda shares: 100 * shares)"
    said, passed, _ = verdicts(built, lab, question, source)
    assert not passed and "do not know" not in said, said


_SWAPS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
}
_WORDS = {"mean": "sum", "sum": "mean", "max": "min", "min": "max", "all": "any", "any": "all"}


def _slips_of(node, arguments):
    match node:
        case ast.BinOp(left, op, right):
            yield from [
                left,
                right,
                *(ast.BinOp(left, s(), right) for s in _SWAPS.get(type(op), [])),
            ]
        case ast.Compare(left, [op], others):
            yield from (ast.Compare(left, [swap()], others) for swap in _SWAPS.get(type(op), []))
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Constant(int() | float() as number):
            yield ast.Constant(number + 1)
        case ast.Attribute(value, word) if word in _WORDS:
            yield ast.Attribute(value, _WORDS[word])
        case ast.Subscript(value, _, ast.Load()):
            yield value
        case ast.Name(name, ast.Load()) if name in arguments:
            yield from (ast.Name(other) for other in arguments if other != name)


def slips(source):
    """The solution with one operator, number, index or argument changed, in every way."""
    (function,) = ast.parse(source).body
    arguments = [argument.arg for argument in function.args.args]
    for node in (node for statement in function.body for node in ast.walk(statement)):
        for slip in _slips_of(node, arguments):
            # A copy takes whatever its memo holds for an object, so this one takes the slip.
            yield ast.unparse(copy.deepcopy(function, {id(node): slip}))


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_no_slip_passes_the_students_check_and_then_loses_a_mark(built, lab, question):
    every = list(slips(tasks(lab)[question]))
    unnoticed = [s for s in every if tried(built, "students", lab, question, s).passed_all]
    assert len(unnoticed) < len(every)
    assert [s for s in unnoticed if tried(built, "solutions", lab, question, s).score < 2] == []


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_no_two_results_of_a_case_can_be_taken_for_each_other(built, lab, question, feedback):
    """Or a mistake would get another's advice. One case alone could be passed by copying."""
    cases = []

    def note(function, given, wanted, mistakes=None, tolerance=feedback.TOLERANCE, **_):
        cases.append(([wanted, *(mistakes or {}).values()], tolerance))

    feedback.expect = note
    assert check(built, "students", lab, question, {}).passed_all
    assert len(cases) >= 2
    for results, tolerance in cases:
        for one, other in combinations(results, 2):
            apart = np.shape(one) != np.shape(other) or not np.allclose(
                one, other, 0, 2 * tolerance
            )
            assert apart, (one, other)


@pytest.mark.parametrize("lab", LABS)
def test_the_rest_of_the_lab_runs_with_any_right_answer(lab):
    banks = {q: [a for a in answers(lab)[q] if a.advice is None] for q in tasks(lab)}
    for turn in range(max(map(len, banks.values()))):
        typed = {
            question: bank[turn].written_into(tasks(lab)[question])
            for question, bank in banks.items()
            if turn < len(bank)
        }
        assert run_lab(lab, typed).keys() >= vars(solved(lab)).keys()


@pytest.mark.parametrize(("lab", "question"), TASKS)
def test_a_result_that_can_be_read_only_once_passes_only_if_the_lab_then_runs(built, lab, question):
    solution = tasks(lab)[question]
    name = function_of(solution)
    source = f"{solution}\n{name} = lambda *a, _whole={name}, **k: iter(_whole(*a, **k))"
    said, passed, _ = verdicts(built, lab, question, source)
    if passed:
        assert run_lab(lab, {question: source}).keys() >= vars(solved(lab)).keys()
    else:
        assert said


def test_a_failure_shows_the_case_and_two_results_that_differ(built):
    lab, question = "lab1_regularization", "q6_cost"
    solution = tasks(lab)[question]
    said, *_ = verdicts(built, lab, question, right("return 1 / 0").written_into(solution))
    assert "ZeroDivisionError" in said and "refused: [" in said and "y: [" in said
    exact = "np.mean(5 * bad_loans + lost_customers)"
    coarse = right(exact, f"round({exact}, 2)")
    said, *_ = verdicts(built, lab, question, coarse.written_into(solution))
    expected, returned = re.search(r"expected: (\S+) you returned: (\S+)", said).groups()
    assert "rounded too far" in said and expected != returned
