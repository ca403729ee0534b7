"""Proposals for one stage, from a Glow model or from Sobol samples, and the models' data."""
