"""Running batches in processes that may crash, here or on a cluster."""
