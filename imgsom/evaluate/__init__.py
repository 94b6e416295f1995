"""Retrieval scores, and the comparison of extractors that is built on them."""

from imgsom.evaluate.comparison import compare
from imgsom.evaluate.results import ClassScore, Comparison, Retrieval, Score

__all__ = ["ClassScore", "Comparison", "Retrieval", "Score", "compare"]
