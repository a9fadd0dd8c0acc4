"""The tree engine: encodes, grows, prunes, predicts and explains, on plain arrays."""
