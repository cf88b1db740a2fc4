import sys

from pytest_investigate.cli import main

sys.exit(main())
