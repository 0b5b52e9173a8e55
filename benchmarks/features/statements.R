# Lists the statements of the calls' files as JSON, each with its Python and the R packages of its functions.
# Usage: Rscript statements.R PORT.R CALLS.R ...
arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[1])

# A function belongs to the first of these that documents it. `package::name` settles it for the whole call.
PACKAGES <- c("splines", "MASS", "nnet", "survival", "nlme", "mgcv", "lmerTest", "lme4", "lmtest", "sandwich", "car",
              "quantreg", "emmeans", "multcomp", "leaps", "glmnet", "broom", "rpart", "forecast", "fGarch", "boot",
              "class", "pls", "pscl", "fixest", "ivreg", "plm")
documented <- function(package) names(readRDS(system.file("help", "aliases.rds", package = package, mustWork = TRUE)))
topics <- sapply(PACKAGES, documented)
installed <- .packages(all.available = TRUE)
in_base_r <- unlist(lapply(search()[-1], ls))

is_call_of <- function(e, name) is.call(e) && identical(e[[1]], as.symbol(name))
functions_of <- function(e) if (is.call(e)) c(deparse(e[[1]])[1], unlist(lapply(as.list(e)[-1], functions_of)))
packages_of <- function(e) {
  functions <- setdiff(functions_of(e), in_base_r)
  named <- sub("::.*", "", grep("::", functions, value = TRUE))
  if (length(named)) return(unique(named))
  unique(unlist(lapply(functions, function(name) head(names(Filter(function(each) name %in% each, topics)), 1))))
}

read_statement <- function(e, group) {
  small <- is_call_of(e, "small")
  if (small) e <- e[[2]]
  name <- if (is_call_of(e, "<-")) as.character(e[[2]])
  if (!is.null(name)) e <- e[[3]]
  by_hand <- if (is_call_of(e, "python")) as.list(match.call(function(r, call, formulapi) NULL, e))
  if (!is.null(by_hand)) e <- by_hand[["call"]]
  python <- by_hand[["r"]] %||% port(str2lang(gsub("\\w+::", "", deparse1(e, "\n"))))
  list(group = group, name = name, r = one_line(e), code = deparse1(e, "\n"), packages = as.list(packages_of(e)),
       installed = all(packages_of(e) %in% installed), small = small,
       python = list(formulapi.r = python, formulapi = by_hand[["formulapi"]] %||% python))
}
read_file <- function(file) lapply(parse(file), read_statement, sub("[.]R$", "", basename(file)))
writeLines(jsonlite::toJSON(do.call(c, lapply(arguments[-1], read_file)), auto_unbox = TRUE, null = "null"))
