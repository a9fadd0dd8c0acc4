"""The `treeport` command, with one file for each of its actions."""
