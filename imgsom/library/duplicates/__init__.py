"""Groups of identical files and edited copies, and decisions on them."""
