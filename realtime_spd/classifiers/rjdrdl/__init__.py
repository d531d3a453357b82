"""Riemannian joint dimensionality reduction and dictionary learning (Kasai and Mishra, EUSIPCO 2018)."""

from .classifier import RJDRDL

__all__ = ["RJDRDL"]
