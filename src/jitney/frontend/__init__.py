"""The languages that jitney reads, each turned into the one IR."""
