"""Cuts a failing case down to a small one that fails in the same way."""

import ast
import math

import numpy as np

from tests.differential import edge_table, oracle
from tests.differential.draft import Case, names_in


@oracle.quietly
def values_of(case):
    """Every variable's value, up to a statement that NumPy refuses."""
    scope = oracle.new_scope() | {name: oracle.as_argument(array) for name, array in case.inputs.items()}
    values = {}
    for name, text in case.statements.items():
        try:
            exec(text, scope)
        except oracle.REFUSALS:
            break
        values[name] = scope[name]
    return values


def fewer_statements(case):
    for name in case.statements:
        if [name] != case.outputs:
            yield Case(case.inputs, case.statements, [name])
    for name in case.outputs[:] if len(case.outputs) > 2 else []:
        yield Case(case.inputs, case.statements, [other for other in case.outputs if other != name])
    for name, value in reversed(values_of(case).items()):
        if name not in case.outputs:
            rest = {other: text for other, text in case.statements.items() if other != name}
            yield Case(case.inputs | {name: np.array(value, order="C")}, rest, case.outputs)


def simpler_statements(case):
    """Each statement with a line dropped, or with a part in place of a whole expression."""
    for name, text in case.statements.items():
        lines = text.split("\n")
        shorter = ["\n".join(lines[:i] + lines[i + 1 :]) for i in range(1, len(lines))]
        for part in ast.walk(ast.parse(lines[0]).body[0].value):
            if isinstance(part, ast.Name | ast.BinOp | ast.Subscript | ast.Call | ast.Compare):
                line = f"{name} = {ast.get_source_segment(lines[0], part)}"
                if len(line) < len(lines[0]) and names_in(line) != {name} and ".shape" not in line:
                    shorter.append(line)
        for candidate in shorter:
            yield Case(case.inputs, case.statements | {name: candidate}, case.outputs)


def smaller_inputs(case):
    for name, array in case.inputs.items():
        if not array.flags.c_contiguous:
            yield Case(case.inputs | {name: array.copy()}, case.statements, case.outputs)
    # Equal extents shrink together, since they may have to stay equal.
    for extent in sorted({n for array in case.inputs.values() for n in array.shape if n > 1}, reverse=True):
        for smaller in sorted({1, math.isqrt(extent), extent // 2, extent * 7 // 8, extent - 1}):
            inputs = {name: cut(array, extent, smaller) for name, array in case.inputs.items()}
            yield Case(inputs, case.statements, case.outputs)


def cut(array, extent, smaller):
    part = array[(*(slice(smaller if n == extent else n) for n in array.shape), ...)]
    return part.copy() if array.flags.c_contiguous else part


def is_decided(case):
    """Whether every variable is an ordinary array, and NumPy says what the case must give."""
    edge_table.caveats.clear()
    try:
        values = values_of(case).values()
    except (NameError, AttributeError):
        return False
    arrays = all(isinstance(value, np.ndarray) and value.dtype.isnative for value in values)
    return arrays and edge_table.NAN_BITS not in edge_table.caveats


def shrink(case, still_fails, max_attempts=400):
    while True:
        for candidate in (
            c for way in (fewer_statements, simpler_statements, smaller_inputs) for c in way(case)
        ):
            max_attempts -= 1
            if max_attempts < 0:
                return case
            pruned = candidate.pruned()
            if is_decided(pruned) and still_fails(pruned):
                case = pruned
                break
        else:
            return case
