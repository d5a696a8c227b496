"""Rewrite a function so that it holds only the types and operations that a target can select.

`driver`, `walk` and `legalizer` find the instructions that `legality` does not allow, and hand each to a stage:

- by its operation: `calls`, `assembly`, `atomics`, `copies`, `intrinsics`;
- or else by its most awkward type: `scalars`, `odd`, `wide`, `carried`, `aggregates`, `vectors/`.

The stages share the expansions in `integers`, `floats` and `memory`, and the identities in `folding`.
"""
