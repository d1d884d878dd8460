"""`python -m wildsift`."""

from wildsift.cli.main import main

if __name__ == "__main__":
    main()
