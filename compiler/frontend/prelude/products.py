"""Products"""

import core
import numpy as np


def _sum_of_products(factors, axes):
    """The factors broadcast. For floats, each total's products make one row, which is summed pairwise."""
    dtype = np.result_type(*factors)
    wide = np.promote_types(dtype, np.float32) if dtype.kind == "f" else dtype
    products = factors[0].astype(wide)
    for factor in factors[1:]:
        products = products * factor.astype(wide)
    if dtype.kind != "f":
        return np.sum(products, axes, dtype)
    result = np.empty_like(products.any(axes), dtype)
    result[...] = np.sum(
        np.moveaxis(products, axes, range(-len(axes), 0)).copy(), tuple(range(-len(axes), 0))
    )
    return result if result.ndim else result[()]


def _check_extents(first, second):
    if first != second:
        raise ValueError(f"cannot sum over axes of {first} and {second} elements together")


def _as_axes(axes, rank):
    listed = np.atleast_1d(axes).tolist()
    if any(not -rank <= axis < rank for axis in listed):
        raise ValueError(f"an axis is out of bounds for rank {rank}")
    return [axis % rank for axis in listed]


def tensordot(a: array, b: array, axes: any = 2):
    """np.tensordot

    Integers wrap in the result's type. Floats add in [an order of our own](#float-products).
    """
    if not isinstance(axes, (tuple, list)):
        axes = range(-int(axes), 0), range(int(axes))
    of_a, of_b = axes
    of_a, of_b = _as_axes(of_a, a.ndim), _as_axes(of_b, b.ndim)
    if len(of_a) != len(of_b):
        raise ValueError("it needs as many axes of one array as of the other")
    for i, j in zip(of_a, of_b, strict=True):
        _check_extents(a.shape[i], b.shape[j])
    summed = tuple(range(a.ndim - len(of_a), a.ndim))
    rows = np.moveaxis(a, of_a, summed)[(..., *[None] * (b.ndim - len(of_b)))]
    return np.array(_sum_of_products((rows, np.moveaxis(b, of_b, range(len(of_b)))), summed), order="C")


def dot(a: array, b: array):
    """np.dot .dot

    Likewise.
    """
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    result = np.tensordot(a, b, (-1, max(b.ndim - 2, 0)))
    return result if result.ndim else result[()]


def matmul(x1: array, x2: array, out: out = None):
    """np.matmul

    `@`. Likewise.
    """
    if out is not None:
        product = np.matmul(x1, x2)
        if product.shape != out.shape:
            raise ValueError("out= must have the result's shape")
        np.copyto(out, product)
        return out
    if x1.ndim == 0 or x2.ndim == 0:
        raise ValueError("a scalar has no axis to sum over: use `*`")
    if x1.ndim <= 2 and x2.ndim <= 2:
        return np.dot(x1, x2)
    rows, columns = np.atleast_2d(x1), x2[:, None] if x2.ndim == 1 else x2
    _check_extents(rows.shape[-1], columns.shape[-2])
    product = _sum_of_products((rows[..., None], columns[..., None, :, :]), (-2,))
    # The matrices are row-major, and lie in memory in the order of the operands' own.
    batch = rows.any((-2, -1), keepdims=True) | columns.any((-2, -1), keepdims=True)
    result = np.empty_like(batch | np.zeros(product.shape[-2:], bool), product.dtype)
    result[...] = product
    if x1.ndim == 1 or x2.ndim == 1:
        return result.squeeze(-2 if x1.ndim == 1 else -1)
    return result


def inner(a: array, b: array):
    """np.inner

    Likewise, over the last axis of each.
    """
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    result = np.tensordot(a, b, (-1, -1))
    return result if result.ndim else result[()]


def vdot(a: array, b: array):
    """np.vdot

    Likewise, of the flattened arrays.
    """
    return np.dot(a.ravel(), b.ravel())


def vecdot(x1: array, x2: array, axis: int = -1):
    """np.vecdot

    Likewise, along one axis. The others broadcast.
    """
    first, second = np.moveaxis(x1, axis, -1), np.moveaxis(x2, axis, -1)
    _check_extents(first.shape[-1], second.shape[-1])
    return _sum_of_products((first, second), (-1,))


_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def _split_subscripts(subscripts):
    """A list of labels for each operand, and one for the result if it is given. An ellipsis is one label."""
    terms, has_arrow = [[]], False
    rest = [letter for letter in core.letters(subscripts) if letter != " "]
    while rest:
        if rest[:3] == [".", ".", "."] and ... not in terms[-1]:
            terms[-1].append(...)
            rest = rest[3:]
        elif not has_arrow and (rest[0] == "," or rest[:2] == ["-", ">"]):
            has_arrow = rest[0] == "-"
            terms.append([])
            rest = rest[1 + has_arrow :]
        elif rest[0] in _LETTERS:
            terms[-1].append(rest.pop(0))
        else:
            raise ValueError(f"the subscripts '{subscripts}' are malformed")
    return (terms[:-1], terms[-1]) if has_arrow else (terms, None)


def _expanded(term, count):
    """An ellipsis's axes are labelled by their places from its end, so that they broadcast."""
    return [label for item in term for label in (range(-count, 0) if item is ... else [item])]


def _aligned(array, term, labels):
    """With one axis for each label. A label that the term repeats takes the diagonal."""
    own = [label for label in labels if label in term]
    if len(own) == len(term):
        array = array.transpose([i for label in own for i in range(len(term)) if term[i] == label])
    else:
        extents = dict(zip(term, array.shape, strict=True))
        for label, extent in zip(term, array.shape, strict=True):
            _check_extents(extent, extents[label])
        grids = {a: np.arange(extents[a]).reshape([extents[a] if a == b else 1 for b in own]) for a in own}
        array = array[tuple(grids[label] for label in term)]
    return np.expand_dims(array, [i for i, label in enumerate(labels) if label not in term])


def einsum(subscripts: str, *operands: any, dtype: dtype = None, optimize: any = False):
    """np.einsum

    Likewise, with the subscripts as a string. All operands are multiplied at once, whatever `optimize` says.
    """
    arrays = [np.asarray(operand) for operand in operands]
    terms, result = _split_subscripts(subscripts)
    if len(terms) != len(arrays):
        raise ValueError("the subscripts must have one term for each operand")
    spare = [array.ndim - len(term) + (... in term) for term, array in zip(terms, arrays, strict=True)]
    if any(count < 0 or (count > 0 and ... not in term) for term, count in zip(terms, spare, strict=True)):
        raise ValueError("each term must have one subscript for each axis")
    terms = [_expanded(term, count) for term, count in zip(terms, spare, strict=True)]
    uses = {
        letter: sum(label == letter for term in terms for label in term) for letter in core.letters(_LETTERS)
    }
    if result is None:
        result = [..., *(letter for letter in uses if uses[letter] == 1)]
    if max(spare) > 0 and ... not in result:
        raise ValueError("the result's subscripts need the ellipsis too")
    if any(label is not ... and (uses[label] == 0 or label in result[:i]) for i, label in enumerate(result)):
        raise ValueError("each of the result's subscripts must be an operand's, and appear once")
    result = _expanded(result, max(spare))
    labels = result + [letter for letter in uses if uses[letter] > 0 and letter not in result]
    factors = [_aligned(array, term, labels) for array, term in zip(arrays, terms, strict=True)]
    if len(factors) == 1 and labels == result:
        if len(terms[0]) > len(labels):
            steps = list(zip(terms[0], arrays[0].strides, strict=True))
            strides = [sum(step for own, step in steps if own == label) for label in labels]
            return np.lib.stride_tricks.as_strided(arrays[0], factors[0].shape, strides)
        return factors[0] if labels else factors[0][()]
    if dtype is not None:
        factors = [factor.astype(dtype, casting="safe") for factor in factors]
    return _sum_of_products(factors, tuple(range(len(result), len(labels))))


def convolve(a: array, v: array, mode: str = "full"):
    """np.convolve

    Likewise. The modes are `full`, `same` and `valid`.
    """
    signal, taps = np.atleast_1d(a, v)
    if signal.ndim > 1 or taps.ndim > 1 or signal.size == 0 or taps.size == 0:
        raise ValueError("it needs two vectors that are not empty")
    if taps.size > signal.size:
        signal, taps = taps, signal
    reach = taps.size - 1
    padding = {"full": reach, "same": (reach - reach // 2, reach // 2), "valid": 0}
    if mode not in padding:
        raise ValueError(f"mode must be 'full', 'same' or 'valid', not '{mode}'")
    return np.lib.stride_tricks.sliding_window_view(np.pad(signal, padding[mode]), taps.size) @ taps[::-1]


def correlate(a: array, v: array, mode: str = "valid"):
    """np.correlate

    Likewise.
    """
    if a.ndim != 1 or v.ndim != 1:
        raise ValueError("it needs two vectors")
    return np.correlate(v, a, mode)[::-1].copy() if v.size > a.size else np.convolve(a, v[::-1], mode)


def outer(a: array, b: array, out: out = None):
    """np.outer

    Each element of `a` times each of `b`. Any type.
    """
    return np.multiply(a.reshape(-1, 1), b.reshape(1, -1), out, order="C")
