"""Figures computed from stored trials: summaries, comparisons, ratings and causes of loss."""
