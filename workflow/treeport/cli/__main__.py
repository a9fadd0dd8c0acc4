"""`python -m treeport.cli` is the `treeport` command, in an environment that is not on the PATH."""

from treeport.cli.main import main

if __name__ == "__main__":
    main()
