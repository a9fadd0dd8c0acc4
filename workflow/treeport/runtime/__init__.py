"""What serves the rules: workers, locks, the ledger of files, fingerprints and progress."""
