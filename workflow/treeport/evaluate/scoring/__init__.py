"""One model's scores, curves and warnings."""
