"""`design --watch`: designing again at each save."""
