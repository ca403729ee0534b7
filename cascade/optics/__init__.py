"""Sources, surfaces, materials, the ray tracer and beam metrics.

Lengths are millimetres and angles degrees. z is the optical axis, x is horizontal and y vertical.
(L, M, N) are a ray's direction cosines along (x, y, z).
"""
