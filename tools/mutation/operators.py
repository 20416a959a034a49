"""The ways to change one node. Each keeps the node's type, so that both forms can be compiled side by side."""

import ast
from typing import Any

from .device_code import callee

FAULTS = ("sign", "index", "comparison", "constant", "drop")
HARMLESS = "reorder"

_OPPOSITE: dict[type, Any] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
_BOUNDARY: dict[type, Any] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_ACCUMULATIONS = {"wp.atomic_add": "wp.atomic_sub", "wp.atomic_sub": "wp.atomic_add"}
_EXTREMES = {"wp.min": "wp.max", "wp.max": "wp.min"}

Changes = dict[str, ast.expr | ast.stmt]


def _call(name: str, like: ast.Call) -> ast.Call:
    return ast.Call(ast.parse(name, mode="eval").body, like.args, like.keywords)


def _faults(node: ast.expr | ast.stmt) -> Changes:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            return {
                "sign/swap": ast.BinOp(left, _OPPOSITE[type(op)](), right),
                "drop/right": left,
                "drop/left": right if isinstance(op, ast.Add) else ast.UnaryOp(ast.USub(), right),
            }
        case ast.UnaryOp(ast.USub(), operand):
            return {"sign/remove": operand}
        case ast.AugAssign(target, ast.Add() | ast.Sub() as op, value):
            return {"sign/swap": ast.AugAssign(target, _OPPOSITE[type(op)](), value), "drop/update": ast.Pass()}
        case ast.Expr(ast.Call() as call) if callee(call) in _ACCUMULATIONS:
            return {"sign/swap": ast.Expr(_call(_ACCUMULATIONS[callee(call)], call)), "drop/update": ast.Pass()}
        case ast.Call() if callee(node) in _EXTREMES:
            return {"comparison/extreme": _call(_EXTREMES[callee(node)], node)}
        case ast.Compare(left, [relation], right):
            tables = {"comparison/negate": _OPPOSITE, "comparison/boundary": _BOUNDARY}
            kind = type(relation)
            return {name: ast.Compare(left, [table[kind]()], right) for name, table in tables.items() if kind in table}
        case ast.Constant(float(value)):
            return {"constant/double": ast.Constant(2 * value)} if value else {"constant/one": ast.Constant(1.0)}
        case ast.Constant(int(value)) if not isinstance(value, bool) and value < 2**31 - 1:
            return {"constant/increment": ast.Constant(value + 1)}
    return {}


def _reorderings(node: ast.expr | ast.stmt) -> Changes:
    """Each is an identity of real numbers."""
    match node:
        case ast.BinOp(ast.BinOp(a, ast.Add() | ast.Sub() as first, b), ast.Add() | ast.Sub() as second, c):
            inner = ast.Add() if type(first) is type(second) else ast.Sub()
            return {"reorder/sum": ast.BinOp(a, first, ast.BinOp(b, inner, c))}
        case ast.BinOp(ast.BinOp(a, ast.Mult(), b), ast.Mult(), c):
            return {"reorder/product": ast.BinOp(a, ast.Mult(), ast.BinOp(b, ast.Mult(), c))}
        case ast.BinOp(a, ast.Div(), b):
            return {"reorder/reciprocal": ast.BinOp(a, ast.Mult(), ast.BinOp(ast.Constant(1.0), ast.Div(), b))}
    return {}


def changes(node: ast.expr | ast.stmt, is_index: bool) -> Changes:
    """What may take the node's place, by the operator's name, which is `kind/variant`."""
    # Warp counts -1 from the end, so a step down stays inside the array where a step up would leave it.
    if is_index and isinstance(node, ast.Constant) and isinstance(node.value, int):
        return {"index/neighbour": ast.Constant(abs(node.value - 1))}
    found = _faults(node) | _reorderings(node)
    if is_index and isinstance(node, ast.expr):
        found["index/neighbour"] = ast.BinOp(node, ast.Sub(), ast.Constant(1))
    return found
