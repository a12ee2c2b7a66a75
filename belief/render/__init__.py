"""A belief as `heat_maps`, and as the `textbook_map`."""
