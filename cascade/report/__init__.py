"""Results for people to read: in a terminal, as plots, and as a web page."""
