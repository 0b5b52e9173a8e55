# Runs programs of single statements, and writes what each statement leaves in its variable. See record.py.
paths <- commandArgs(trailingOnly = TRUE)
given <- jsonlite::read_json(paths[1])
invisible(icuSetCollate(locale = "en_US")); options(warn = -1); pdf(NULL)

described <- function(v) {
  if (inherits(v, c("lm", "nls"))) v <- coef(v)
  if (is.null(v)) return(list(values = list()))
  if (is.list(v)) {
    stopifnot(is.data.frame(v) || is.null(dim(v)), !is.data.frame(v) || !any(sapply(v, is.matrix)))
    return(list(parts = unname(lapply(v, described)), names = as.list(names(v))))
  }
  stopifnot(is.atomic(v), length(dim(v)) < 3, length(v) < 200)
  values <- if (is.factor(v) || is.character(v)) as.character(v) else pmin(pmax(as.numeric(v), -1e300), 1e300)
  list(values = I(values), dim = if (is.matrix(v)) I(dim(v)), levels = if (is.factor(v)) I(levels(v)),
       is_logical = is.logical(v) && !all(is.na(v)))
}

recorded <- lapply(given$programs, function(statements) {
  env <- new.env(); eval(parse(text = given$prelude), env)
  Filter(Negate(is.null), lapply(statements, function(statement) {
    trial <- list2env(as.list(env))
    tryCatch({
      eval(parse(text = statement[[2]]), trial)
      value <- described(get(statement[[1]], trial))
      env <<- trial
      list(statement[[1]], statement[[2]], value)
    }, error = function(e) NULL)
  }))
})
jsonlite::write_json(recorded, paths[2], digits = I(12), na = "null", null = "null", auto_unbox = TRUE)
