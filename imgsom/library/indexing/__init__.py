"""Bringing the catalogue in step with folders and uploads."""
