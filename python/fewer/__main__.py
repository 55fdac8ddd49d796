"""``python -m fewer`` is the ``fewer`` command."""

from fewer._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
