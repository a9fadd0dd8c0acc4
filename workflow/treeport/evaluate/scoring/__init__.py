"""One model's scores, curves and faults."""
