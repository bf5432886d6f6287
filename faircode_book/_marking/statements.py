"""Cut a cell into statements, so that one which fails need not stop those below it."""

import ast
import linecache
import re

from IPython.core.inputtransformer2 import TransformerManager

_WRAPPER = re.compile(r"\A\s*%%(time|timeit|capture)\b.*")
_INSTALL = re.compile(r"get_ipython\(\)\.(?!run_cell_magic).*\b(pip3?|conda|mamba)\b")


class _WithoutInstalls(ast.NodeTransformer):
    """An install would change the marks of everyone who is graded later."""

    def visit_Call(self, call: ast.Call) -> ast.AST:
        return ast.Constant(None) if _INSTALL.match(ast.unparse(call)) else call


def statements(source: str, name: str) -> list[ast.stmt]:
    """The cell's text is kept under ``name``, where the checks find it to give their advice."""
    python = TransformerManager().transform_cell(_WRAPPER.sub("", source))
    linecache.cache[name] = (len(python), None, python.splitlines(keepends=True), name)
    cell: ast.Module = _WithoutInstalls().visit(ast.parse(python, name))
    return ast.fix_missing_locations(cell).body
