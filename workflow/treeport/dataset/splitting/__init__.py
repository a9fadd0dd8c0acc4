"""Sets the test rows aside, keeping related rows together."""
