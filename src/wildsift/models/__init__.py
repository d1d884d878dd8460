"""Weights as data, saved models, the compile cache and the engines that run them."""
