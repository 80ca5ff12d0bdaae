"""Helpers as a library would have them, for test_tracing.py."""

import functools
from typing import ClassVar

import numpy
from numpy import empty

DOSAGES = numpy.array([2, -127, 1, 0], numpy.int8)


def two_bit_codes(packed):
    codes = empty((*packed.shape, 4), numpy.uint8)
    for i in range(4):
        codes[..., i] = (packed >> 2 * i) & 3
    return codes


@functools.cache
def gamma_table():
    return numpy.rint(255 * numpy.linspace(0, 1, 256) ** 0.45).astype(numpy.uint8)


class Codec:
    table: ClassVar = None

    @classmethod
    def decode(cls, codes):
        if cls.table is None:
            cls.table = numpy.zeros(256, numpy.float32)
            for i in range(256):
                cls.table[i] = numpy.exp(-i / 64)
        return cls.table[codes]


class Doubled(Codec):
    @classmethod
    def decode(cls, codes):
        return super().decode(codes) * 2


class Frame:
    def __init__(self, shape):
        self.pixels = numpy.zeros(shape, numpy.uint16)

    def __call__(self, packed, *, shift=4):
        self.pixels[:, ::2] = numpy.uint16(packed[:, ::2]) << shift
        return self.pixels
