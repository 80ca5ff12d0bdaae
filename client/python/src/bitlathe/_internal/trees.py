"""Values nested in tuples, lists and dicts."""

import operator
from collections.abc import Callable, Iterator
from typing import Any


def is_sequence(value: Any) -> bool:
    """Whether it is a plain list or tuple, or a named tuple."""
    kind = type(value)
    return kind is tuple or kind is list or (issubclass(kind, tuple) and hasattr(kind, "_make"))


def leaves(tree: Any) -> Iterator[Any]:
    if type(tree) is dict or is_sequence(tree):
        for item in tree.values() if type(tree) is dict else tree:
            yield from leaves(item)
    else:
        yield tree


def members(tree: Any) -> list[Any]:
    """Its containers, keys and leaves, in an order that also tells its structure."""
    if type(tree) is dict:
        inner = [member for key, item in tree.items() for member in (key, *members(item))]
    elif is_sequence(tree):
        inner = [member for item in tree for member in members(item)]
    else:
        return [tree]
    return [tree, *inner, tree]


def are_identical(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    if type(tree) is dict:
        return {key: map_leaves(function, item) for key, item in tree.items()}
    if is_sequence(tree):
        return getattr(tree, "_make", type(tree))([map_leaves(function, item) for item in tree])
    return function(tree)
