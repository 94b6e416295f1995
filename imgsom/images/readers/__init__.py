"""One reader for each format: `read(data, budget)` gives a `Source`.

A reader takes the metadata out itself and shows its decoder the picture alone, so that broken
metadata cannot cost the picture. None of them changes a setting of Pillow's, or registers with it,
because a search by picture runs in the process of the program that uses imgsom.
"""
