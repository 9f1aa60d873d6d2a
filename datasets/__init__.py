"""The databases, their side information and their downloads. Start at `catalog.load`."""
