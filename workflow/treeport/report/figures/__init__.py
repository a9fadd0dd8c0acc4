"""The PNG figures, drawn with matplotlib."""
