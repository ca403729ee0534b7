"""Glow invertible networks on tables of numbers: build, train, score and store.

Notation: X are a design's features, Y its labels, C the conditions that it was made under and Z
the latent variables. A model is an invertible map X <-> [Y, Z] given C, with Z standard normal.

Only `lens_models.network`, `model`, `training` and `paper` import torch.
"""
