# Writes files/NAME.json for each set in catalogue.json, and fills in the catalogue's sizes.
# To add a set, give it a name, title and source there. Usage: Rscript formulapi/datasets/export.R
folder <- "formulapi/datasets"
catalogue <- jsonlite::read_json(file.path(folder, "catalogue.json"), simplifyVector = TRUE)

# The fewest digits that give the same double. R's own reader can be a bit out, so jsonlite's is the judge.
exact_doubles <- function(x) {
  as_json <- function(text) structure(paste0("[", paste(text, collapse = ","), "]"), class = "json")
  text <- rep("null", length(x))
  for (digits in 17:15) {
    shorter <- ifelse(is.na(x), "null", sprintf("%.*g", digits, x))
    same <- which(jsonlite::fromJSON(as_json(shorter)) == x)
    text[same] <- shorter[same]
  }
  as_json(text)
}

column <- function(x) {
  if (is.factor(x)) list(levels = I(levels(x)), ordered = is.ordered(x), codes = I(replace(as.integer(x) - 1L, is.na(x), -1L)))
  else if (is.character(x)) list(dtype = "object", values = I(x))
  else if (is.integer(x) && !anyNA(x)) list(dtype = "int64", values = I(as.vector(x)))
  else list(dtype = "float64", values = exact_doubles(as.double(x)))
}

index <- function(x) {
  if (is.ts(x)) {
    if (start(x)[1] == 1) return(list())
    if (frequency(x) < 1) return(list(labels = I(as.integer(round(time(x))))))
    if (frequency(x) == 1) return(list(start = as.character(start(x)[1]), freq = "Y"))
    if (frequency(x) == 4) return(list(start = paste(start(x), collapse = "Q"), freq = "Q"))
    if (frequency(x) == 12) return(list(start = paste(start(x), collapse = "-"), freq = "M"))
    return(list())
  }
  labels <- if (is.null(dim(x))) names(x) else rownames(x)
  if (is.null(labels) || identical(labels, as.character(seq_len(NROW(x))))) list()
  else list(labels = I(if (all(grepl("^[1-9][0-9]*$", labels))) as.integer(labels) else labels))
}

sets <- mget(catalogue$name, as.environment("package:datasets"))
for (name in names(sets)) {
  x <- sets[[name]]
  columns <- if (is.null(dim(x))) setNames(list(x), name) else as.list(as.data.frame(x))
  stored <- if (is.table(x)) list(axes = dimnames(x), counts = column(as.vector(aperm(x))))
            else list(rows = NROW(x), index = index(x), columns = lapply(columns, column))
  if (is.matrix(x) && !is.table(x)) stored$is_matrix <- TRUE
  stem <- if (name == "co2") "co2_series" else name # some file systems would take it for CO2
  jsonlite::write_json(stored, file.path(folder, "files", paste0(stem, ".json")), auto_unbox = TRUE, json_verbatim = TRUE)
}
sizes <- unname(lapply(sets, function(x) if (length(dim(x)) > 2) as.vector(x) else x))
catalogue$rows <- sapply(sizes, NROW)
catalogue$columns <- sapply(sizes, NCOL)
jsonlite::write_json(catalogue[c("name", "title", "rows", "columns", "source")], file.path(folder, "catalogue.json"), pretty = TRUE)
