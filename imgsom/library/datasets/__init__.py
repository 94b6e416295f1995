"""Samples, outliers and exports for people who curate data sets."""
