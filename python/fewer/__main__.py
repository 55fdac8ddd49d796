"""``python -m fewer`` is the ``fewer`` command."""

from fewer._cli import main

raise SystemExit(main())
