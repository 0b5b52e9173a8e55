# Writes the X11 colours that R knows by name, and its palette. Usage: Rscript colours.R > colours.json
hex <- function(names) rgb(t(col2rgb(names)), maxColorValue = 255)
cat(jsonlite::toJSON(list(palette = hex(palette()), names = as.list(setNames(hex(colors()), colors()))), auto_unbox = TRUE), "\n", sep = "")
