"""Pieces that several methods share. Those that import torch are imported by name, not here."""
