"""Rewrites a module's source so that one compilation holds all of its mutants, each behind a switch."""

import ast
import copy
import textwrap
from collections.abc import Callable, Iterator, Mapping

from .device_code import Scope, blocks, device_functions, span
from .operators import changes
from .sites import Block, Site

#: The name by which rewritten code calls `switch.is_on`.
SWITCH = "_mutant_is_on"

Node = ast.expr | ast.stmt


def _asks(number: int) -> ast.expr:
    return ast.Call(ast.Name(SWITCH), [ast.Constant(number)], [])


def _rewrite(source: str, edit: Callable[[ast.FunctionDef], bool]) -> str:
    """A function that `edit` leaves alone keeps its text, and so its place in Warp's cache."""
    lines = source.splitlines(keepends=True)
    for function in reversed(list(device_functions(ast.parse(source)))):
        if edit(function):
            text = textwrap.indent(ast.unparse(ast.fix_missing_locations(function)), " " * function.col_offset)
            lines[function.decorator_list[0].lineno - 1 : function.end_lineno] = [text + "\n"]
    return "".join(lines)


def with_probes(module: str, source: str, numbers: Mapping[Block, int]) -> str:
    """Each block asks its switch and ignores the answer, which records that it ran."""

    def edit(function: ast.FunctionDef) -> bool:
        for run, body in list(blocks(function.body)):
            body.insert(body.index(run[0]), ast.Expr(_asks(numbers[module, run[0].lineno])))
        return True

    return _rewrite(source, edit)


def _located(function: ast.FunctionDef, sites: Mapping[int, Site]) -> Iterator[tuple[int, Node, Node]]:
    """The number, the node and the replacement of each site in the function."""
    lines = range(function.lineno, span(function)[2] + 1)
    wanted = {(site.span, site.operator): number for number, site in sites.items() if site.span[0] in lines}
    if wanted:
        scope = Scope(function)
        statements = (statement for run, _ in blocks(function.body) for statement in run)
        for node, is_index in (place for statement in statements for place in scope.places(statement)):
            for operator, replacement in changes(node, is_index).items():
                if (span(node), operator) in wanted:
                    yield wanted[span(node), operator], node, copy.deepcopy(replacement)


class _Switched(ast.NodeTransformer):
    def __init__(self, located: list[tuple[int, Node, Node]]) -> None:
        self._located = located

    def visit(self, node: ast.AST) -> ast.AST:
        result = self.generic_visit(node)
        for number, original, replacement in self._located:
            if original is node and isinstance(result, ast.expr) and isinstance(replacement, ast.expr):
                result = ast.IfExp(_asks(number), replacement, result)
            elif original is node and isinstance(result, ast.stmt) and isinstance(replacement, ast.stmt):
                result = ast.If(_asks(number), [replacement], [result])
        return result


def with_mutants(source: str, sites: Mapping[int, Site]) -> str:
    """`sites` are those of this module, by the numbers of their switches."""

    def edit(function: ast.FunctionDef) -> bool:
        located = list(_located(function, sites))
        if located:
            _Switched(located).visit(function)
        return bool(located)

    return _rewrite(source, edit)


def describe(source: str, site: Site) -> str:
    found = [one for function in device_functions(ast.parse(source)) for one in _located(function, {0: site})]
    _, node, replacement = found[0]
    before, after = (ast.unparse(ast.fix_missing_locations(one)) for one in (node, replacement))
    return f"{source.splitlines()[site.span[0] - 1].strip()}\n{before}  ->  {after}"
