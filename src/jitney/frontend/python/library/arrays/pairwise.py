# mypy: allow-untyped-defs, allow-untyped-calls
"""Float sums in NumPy's order: halve until a piece is short, then keep eight real sums going side by side."""

from __future__ import annotations

from jitney.frontend.python.registry import compiled, shared


@shared
@compiled(boundscheck=False, wrap=True)
def real_sum(a, start, count):
    if count > 128:
        half = (count >> 1) & ~7
        return real_sum(a, start, half) + real_sum(a, start + half, count - half)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = a.dtype.type(-0.0)
    a = a[start : start + count]
    whole = len(a) & ~7
    for i in range(0, whole, 8):
        s0, s1, s2, s3 = s0 + a[i], s1 + a[i + 1], s2 + a[i + 2], s3 + a[i + 3]
        s4, s5, s6, s7 = s4 + a[i + 4], s5 + a[i + 5], s6 + a[i + 6], s7 + a[i + 7]
    total = ((s0 + s1) + (s2 + s3)) + ((s4 + s5) + (s6 + s7))
    for i in range(whole, len(a)):
        total += a[i]
    return total


@shared
@compiled(boundscheck=False, wrap=True)
def complex_sum(a, start, count):
    if count > 64:
        half = (count & ~7) >> 1
        return complex_sum(a, start, half) + complex_sum(a, start + half, count - half)
    s0 = s1 = s2 = s3 = a.dtype.type(complex(-0.0, -0.0))
    a = a[start : start + count]
    whole = len(a) & ~3
    for i in range(0, whole, 4):
        s0, s1, s2, s3 = s0 + a[i], s1 + a[i + 1], s2 + a[i + 2], s3 + a[i + 3]
    total = (s0 + s1) + (s2 + s3)
    for i in range(whole, len(a)):
        total += a[i]
    return total
