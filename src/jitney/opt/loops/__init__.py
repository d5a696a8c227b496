"""The passes that reshape loops, and the analyses that they share."""
