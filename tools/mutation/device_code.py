"""The parts of a Python module that Warp compiles, and the places in them whose value may be chosen at run time."""

import ast
import re
from collections.abc import Iterator

#: A node's first line and column, and its last.
Span = tuple[int, int, int, int]

_DEVICE = re.compile(r"wp\.(kernel|func)(\(|$)")
# Warp needs the arguments of these when it compiles, or takes a literal in them at more than 32 bits.
_COMPILE_TIME = re.compile(r"wp\.(static|printf?|zeros|identity|types\..*|u?int64|uint32|float64|tile.*)$")


def span(node: ast.expr | ast.stmt) -> Span:
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0


def device_functions(node: ast.AST) -> Iterator[ast.FunctionDef]:
    """Also those that a factory defines."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef) and any(_DEVICE.match(ast.unparse(d)) for d in child.decorator_list):
            yield child
        elif not isinstance(child, ast.expr):
            yield from device_functions(child)


def blocks(body: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], list[ast.stmt]]]:
    """Each run of statements that execute together, with the body that holds it."""
    run: list[ast.stmt] = []
    for statement in list(body):
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        run.append(statement)
        if isinstance(statement, ast.If | ast.For | ast.While):
            yield run, body
            yield from blocks(statement.body)
            yield from blocks(statement.orelse)
            run = []
    if run:
        yield run, body


def callee(node: ast.AST) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""


class Scope:
    """What can be told of a device function's names without compiling it."""

    def __init__(self, function: ast.FunctionDef) -> None:
        arguments = function.args.args
        stored = (n.id for n in ast.walk(function) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        self._locals = {argument.arg for argument in arguments} | set(stored)
        self._tiles = {one.arg for one in arguments if one.annotation and "tile" in ast.unparse(one.annotation)}
        for node in sorted((n for n in ast.walk(function) if isinstance(n, ast.Assign)), key=span):
            if self._is_tile(node.value):
                self._tiles |= {target.id for target in node.targets if isinstance(target, ast.Name)}

    def _is_tile(self, node: ast.AST) -> bool:
        match node:
            case ast.Name():
                return node.id in self._tiles
            case ast.BinOp():
                return self._is_tile(node.left) or self._is_tile(node.right)
            case ast.UnaryOp():
                return self._is_tile(node.operand)
            case ast.AugAssign():
                return self._is_tile(node.target)
        return callee(node).startswith("wp.tile") and callee(node) != "wp.tile_extract"

    def _varies(self, node: ast.AST) -> bool:
        return any(isinstance(part, ast.Name) and part.id in self._locals for part in ast.walk(node))

    def places(self, statement: ast.stmt) -> Iterator[tuple[ast.expr | ast.stmt, bool]]:
        """The nodes of a statement outside its bodies, each with whether it is an index.

        Warp cannot choose between two tiles at run time, so an expression whose value is a tile is no place.
        """
        match statement:
            case ast.If() | ast.While():
                yield from self._within(statement.test)
            case ast.For():
                # A loop with a static expression in it has to be unrolled.
                is_static = any(callee(node) == "wp.static" for node in ast.walk(statement))
                if self._varies(statement.iter) and not is_static:
                    yield from self._within(statement.iter)
            case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.Return():
                if not self._is_tile(statement):
                    yield statement, False
                for child in ast.iter_child_nodes(statement):
                    yield from self._within(child)

    def _within(self, node: ast.AST, is_index: bool = False) -> Iterator[tuple[ast.expr, bool]]:
        if not isinstance(node, ast.expr) or isinstance(node, ast.Slice):
            return
        if not self._is_tile(node):
            yield node, is_index
        if isinstance(node, ast.Subscript):
            yield from self._within(node.value)
            is_shape = isinstance(node.value, ast.Attribute) and node.value.attr == "shape"
            if self._varies(node.value) and not is_shape:
                for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
                    yield from self._within(index, True)
        elif isinstance(node, ast.Call):
            is_fixed = _COMPILE_TIME.match(callee(node))
            for argument in [] if is_fixed else node.args:
                yield from self._within(argument)
            for keyword in node.keywords:
                if keyword.arg == "offset":
                    yield from self._within(keyword.value)
        else:
            for child in ast.iter_child_nodes(node):
                yield from self._within(child)
