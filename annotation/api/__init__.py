"""Studies, raters and uploaded ratings over HTTP."""
