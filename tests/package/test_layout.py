"""The shape of the package: which part may import which, and what its signatures say."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import faircode as fc
from faircode import keras_loss

PACKAGE = Path(fc.__file__).parent
METHODS = {"regularization", "counterfactual", "calibration"}
MAY_IMPORT = {
    "_checks": set(),
    "datasets": {"_checks"},
    "plots": {"_checks"},
    "metrics": {"_checks"},
    "_base": {"_checks", "metrics"},
    **{method: {"_checks", "metrics", "_base"} for method in METHODS},
    **{
        top: {"_checks", "metrics", "_base", "datasets", "plots", *METHODS}
        for top in ("audit", "benchmark")
    },
}


def imports_of(part):
    for path in (PACKAGE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                start = [node.module] if isinstance(node, ast.ImportFrom) else []
                yield from (".".join([*start, name.name]).split(".") for name in node.names)


@pytest.mark.parametrize("part", sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")))
def test_imports_run_one_way_and_only_plots_draws(part):
    imports = list(imports_of(part))
    assert {name[1] for name in imports if name[0] == "faircode"} <= MAY_IMPORT[part] | {part}
    assert any(name[0] == "matplotlib" for name in imports) == (part == "plots")


def public_functions():
    for module in fc, fc.audit, fc.benchmark, fc.datasets, fc.plots, keras_loss:
        for found in (getattr(module, name) for name in module.__all__):
            members = vars(found).values() if inspect.isclass(found) else [found]
            for member in filter(inspect.isfunction, members):
                ours = member.__module__.startswith("faircode")
                if ours and re.fullmatch("[a-z].*|__init__|__call__", member.__name__):
                    yield member


def test_no_public_argument_is_typed_as_anything():
    functions = list(public_functions())
    assert {fc.group_rates, fc.FairLogisticRegression.fit} <= set(functions)
    vague = [
        f"{function.__qualname__}: {argument}"
        for function in functions
        for argument in inspect.signature(function).parameters.values()
        if re.match(r"(typing\.)?Any\b", str(argument.annotation))
        and argument.kind != argument.VAR_KEYWORD  # passed on to someone else's estimator
    ]
    assert vague == []
