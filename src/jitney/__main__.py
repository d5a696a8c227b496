"""`python -m jitney`."""

import sys

from jitney.cli.main import main

sys.exit(main())
