"""Where a solution goes: behind the browser's own fold on the site, and at the back in print."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_design.shared import create_component
from sphinx_exercise.nodes import is_exercise_node, solution_node, solution_start_node
from sphinx_exercise.post_transforms import ResolveLinkTextToSolutions
from sphinx_exercise.transforms import MergeGatedSolutions
from sphinx_jupyterbook_latex.transforms import LatexRootDocPostTransforms


class KeepSolutionText(SphinxTransform):
    """sphinx-exercise silently drops the text inside a solution-start directive."""

    default_priority = MergeGatedSolutions.default_priority - 1

    def apply(self, **kwargs: Any) -> None:
        for start in list(self.document.findall(solution_start_node)):
            body = start.next_node(nodes.section)
            text, body.children = body.children, []
            after = start.parent.index(start) + 1
            start.parent[after:after] = text


class FoldSolutions(SphinxPostTransform):
    """sphinx-togglebutton's bar fails on a click inside any link or search highlight in it."""

    default_priority = ResolveLinkTextToSolutions.default_priority + 1
    formats = ("html",)

    def run(self, **kwargs: Any) -> None:
        for solution in list(self.document.findall(solution_node)):
            title, body = solution.children
            # sphinx-exercise's id holds a slash, and the theme uses ids as CSS selectors.
            anchor = nodes.make_id(f"solution-{solution['target_label']}")
            children = [nodes.rubric("", title.astext(), ids=[anchor]), *body.children]
            fold = create_component("dropdown", children=children, container_classes=["solution"])
            fold.attributes.update(opened=False, has_title=True, icon=None, chevron="down-up")
            fold.attributes.update(title_classes=[], body_classes=[])
            solution.parent.replace(solution, fold)


class SolutionsAtTheBack(SphinxPostTransform):
    default_priority = LatexRootDocPostTransforms.default_priority + 1  # which orders the parts
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        exercises = {node["label"]: node for node in self.document.findall(is_exercise_node)}
        solutions = list(self.document.findall(solution_node))
        if not solutions:
            return
        back = nodes.container("", _latex(r"\solutionschapter"))
        for solution in solutions:
            label, (title, body) = solution["target_label"], solution.children
            solution.parent.remove(solution)
            exercises[label] += _latex(rf"\solutionpage{{{label}}}")
            heading = nodes.paragraph("", "", _latex(rf"\solutionheading{{{label}}}{{"))
            heading += [nodes.Text(title.astext()), _latex("}")]
            back += [heading, *body.children]
        self.document += back


def _latex(command: str) -> nodes.raw:
    """The commands are defined in book/_latex/fairness.sty."""
    return nodes.raw("", command, format="latex")


def setup(app: Sphinx) -> None:
    app.add_transform(KeepSolutionText)
    app.add_post_transform(FoldSolutions)
    app.add_post_transform(SolutionsAtTheBack)
