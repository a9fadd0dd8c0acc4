"""model.npz: saving, opening, and migrating the files of earlier releases."""
