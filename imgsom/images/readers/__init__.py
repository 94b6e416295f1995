"""One reader for each format: `read(data, budget)` gives a `Source`."""
