"""Taking values apart by byte offset must agree with their image in memory."""

import pytest

import pyopt
from pyopt.ir import I8, I16, I32, ConstantInt
from pyopt.transforms.aggregates import extract_bytes, insert_bytes, join_bytes


@pytest.mark.parametrize(("layout", "order"), [("e", "little"), ("E", "big")])
def test_offsets_follow_the_byte_order(layout, order):
    module = pyopt.parse(f'target datalayout = "{layout}"\ndefine void @f() {{\nret void\n}}')
    builder = pyopt.Builder(module.functions[0].entry.terminator)

    def number(type, data):
        return ConstantInt(type, int.from_bytes(data, order))

    whole = number(I32, b"abcd")
    assert extract_bytes(builder, whole, 1, I8) is number(I8, b"b")
    assert insert_bytes(builder, whole, 2, number(I16, b"xy")) is number(I32, b"abxy")
    parts = [(0, number(I8, b"a")), (1, number(I8, b"b")), (2, number(I16, b"cd"))]
    assert join_bytes(builder, parts, I32) is whole
