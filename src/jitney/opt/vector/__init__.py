"""The loop vectorizer."""
