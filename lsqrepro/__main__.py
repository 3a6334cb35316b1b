import sys

from lsqrepro.cli.main import main

sys.exit(main())
