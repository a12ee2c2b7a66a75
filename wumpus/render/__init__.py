"""Pictures. `board` draws a `scene` as `shapes`, which become `svg` or `pixels`. `text` is for terminals."""
