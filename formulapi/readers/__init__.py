"""R's readers of files, with R's defaults."""
