"""Every way to ask, and the one ranking that answers them."""
