"""The Python interface: the scikit-learn classes and `load`."""
