"""World files. `read` tells the format, `formats` and `grid` parse it, and `write` saves one."""
