# Records what R prints for each statement of cases.R, beside the statement's port to Python.
# Usage, from the repository's root: Rscript tests/r/base/text/record.R
options(warn = -1, width = 80)
source("tests/oracle/port.R")
here <- "tests/r/base/text"
cc <- c  # ports to formulapi's `c`, where `c` itself ports to a list
format_ <- format
str_ <- str
show <- print
column <- function(table, name) table[[name]]

statements <- parse(file.path(here, "cases.R"), encoding = "UTF-8")
cases <- lapply(statements, function(e) {
  if (!as.character(e[[1]]) %in% c("cat", "show", "str_", "writeLines")) e <- call("show", e)
  path <- tempfile()
  sink(path)
  on.exit(sink())
  eval(e)
  list(python = port(e), output = readChar(path, 1e6) |> paste(collapse = ""))
})
jsonlite::write_json(cases, file.path(here, "cases.json"), auto_unbox = TRUE, pretty = TRUE)
