#!/usr/bin/env python3
"""The same commands as the `evalplatform` console script."""

from evalplatform.cli import main

if __name__ == "__main__":
    main()
