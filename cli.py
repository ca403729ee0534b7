"""`python cli.py` in a checkout is the same program as `cascade` once installed."""

from cascade.cli import main

if __name__ == "__main__":
    main()
