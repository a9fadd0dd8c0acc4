"""How many cores there are to use."""


def usable_cores() -> int:
    """Those that this process may run on, within any quota of its container."""
    import joblib

    return joblib.cpu_count()
