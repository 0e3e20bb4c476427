"""Slow, obvious references and toy games that the tests compare the product with."""
