"""The walk over the syntax tree: one file for each kind of construct. What a type does is left to `rules`."""
