"""Runs the `framescope` command, for `python -m framescope.app`."""

import sys

from .cli import main

sys.exit(main())
