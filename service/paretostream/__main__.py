"""`python -m paretostream`."""

from paretostream.cli import main

if __name__ == "__main__":
    main()
