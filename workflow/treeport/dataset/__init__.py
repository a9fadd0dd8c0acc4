"""From a table and a config to a Dataset: target, roles, leak checks, related rows and split."""
