"""A plain interpreter of the IR, over the real memory of the process. It is the reference for compiled code.

Values are bits, as in the `aux` of a constant. In strict mode poison is None, in a scalar or in a lane.
"""
