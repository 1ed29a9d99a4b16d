"""Programs as expressions, which explanations and exports are written from."""
