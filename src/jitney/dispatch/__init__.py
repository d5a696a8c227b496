"""The `@jit` decorator and its kin: which code serves a call, and when it is compiled."""
