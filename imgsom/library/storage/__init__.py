"""The library's folder: the catalogue, and the data derived from the photos."""
