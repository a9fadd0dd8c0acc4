"""The page's "Try a row" form, and the model that answers it in the browser."""
