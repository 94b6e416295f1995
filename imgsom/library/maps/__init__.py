"""Building, publishing, searching and drawing the maps."""
