"""The boosting grower: leaf by leaf, on histograms of binned columns."""
