import sys

from imgsom.cli import main

sys.exit(main())
