# Runs R scripts, ports each statement to Python by the four rules of docs/from-r/porting-by-hand.md, and records R's answers.
# Usage: Rscript tests/oracle/record.R tests/oracle [NAME ...]   (reads scripts/, writes expected/ and data/)
#
# In a script, an assignment is set-up and every other statement is a case. Directives:
#   given(name, value)      data made in R and handed to Python as it is
#   tolerance(rtol)         for the cases that follow
#   verbatim(expr)          the printed Call is compared too
#   python("code", expr)    hand-written Python that must give expr's value
#   printed("code", expr)   hand-written Python whose str() must be what expr prints
#   python("code")          hand-written Python set-up
#   r_only(expr)            R set-up
#   refused("code", "word") Python that must raise a ValueError whose message holds the word
options(warn = -1, width = 80)
icuSetCollate(locale = "en_US")
stopifnot(identical(sort(c("B", "a", "A")), c("a", "A", "B")), l10n_info()$`UTF-8`)

args <- commandArgs(trailingOnly = TRUE)
suite <- args[1]
PRINTED <- c("lm", "summary.lm", "summary.glm", "summary.aov", "anova", "TukeyHSD", "htest",
             "coeftest", "nls", "summary.nls", "chisqTest", "summary.merMod", "VarCorr.merMod", "outlierTest",
             "pairwise.htest", "power.htest", "infl", "durbinWatsonTest", "acf")
source(file.path(suite, "port.R"))

write_json <- function(x, folder, name) {
  dir.create(file.path(suite, folder), showWarnings = FALSE)
  jsonlite::write_json(x, file.path(suite, folder, paste0(name, ".json")),
                       auto_unbox = TRUE, digits = I(17), na = "null", null = "null")
}

export_data <- function(name, x) {
  column <- function(v, n) list(name = n, type = if (is.ordered(v)) "ordered" else if (is.factor(v)) "factor" else typeof(v),
                                levels = I(levels(v) %||% character()), values = I(as.vector(v)))
  write_json(if (is.data.frame(x)) list(rows = I(attr(x, "row.names")), columns = unname(Map(column, x, names(x))))
             else list(vector = column(x, name)), "data", py_name(name))
}

numbers <- function(v) I(ifelse(is.infinite(v), ifelse(v > 0, 1e308, -1e308), as.numeric(v)))
answer <- function(v, labelled) {
  if (inherits(v, PRINTED)) return(list(text = paste(capture.output(print(v)), collapse = "\n")))
  if (inherits(v, "formula")) return(list(text = one_line(v)))
  if (is.data.frame(v)) v <- as.matrix(v)
  labels <- function(x) if (labelled && !is.null(x)) I(x)
  if (is.matrix(v)) list(values = numbers(c(t(v))), rows = labels(rownames(v)), columns = if (!is.null(colnames(v))) I(colnames(v)))
  else list(values = numbers(c(unclass(v))), rows = labels(names(v)))
}

record <- function(path) {
  env <- globalenv()  # step() and update() look for their data here
  before <- ls(env)
  on.exit(rm(list = setdiff(ls(env), before), envir = env))
  statements <- parse(path, keep.source = TRUE, encoding = "UTF-8")
  lines <- vapply(attr(statements, "srcref"), `[`, 0L, 1)
  steps <- list(); data <- character(); rtol <- 1e-8
  run <- function(e) { capture.output(v <- eval(e, env)); v }
  for (i in seq_along(statements)) {
    e <- statements[[i]]
    f <- if (is.call(e)) as.character(e[[1]]) else ""
    if (f == "tolerance") { rtol <- e[[2]]; next }
    if (f %in% c("library", "r_only")) { suppressMessages(run(if (f == "library") e else e[[2]])); next }
    if (f == "given") {
      name <- as.character(e[[2]])
      assign(name, run(e[[3]]), env); export_data(name, get(name, env)); data <- union(data, name)
      next
    }
    step <- if (f == "refused") list(python = e[[2]], refused = e[[3]])
      else if (f == "printed") list(python = e[[2]], text = paste(capture.output(eval(e[[3]], env)), collapse = "\n"))
      else if (f == "python" && length(e) == 2) list(python = e[[2]])
      else if (f == "python") c(list(python = e[[2]]), answer(run(e[[3]]), FALSE))
      else if (f %in% c("<-", "set.seed")) { run(e); list(python = port(e)) }
      else {
        shown <- if (f == "verbatim") e[[2]] else e
        c(list(python = port(shown), verbatim = f == "verbatim"), answer(run(shown), !"data.frame" %in% all.names(shown)))
      }
    words <- regmatches(step$python, gregexpr("[A-Za-z][A-Za-z0-9_]*", step$python))[[1]]
    for (name in setdiff(union(all.vars(e), words), c(data, ls(env))))
      if (exists(name) && is.data.frame(get(name))) { export_data(name, get(name)); data <- c(data, name) }
    steps[[length(steps) + 1]] <- c(list(line = lines[i], rtol = rtol), step)
  }
  write_json(list(r = R.version.string, data = I(py_name(data)), steps = steps), "expected", sub("[.]R$", "", basename(path)))
  cat(basename(path), length(steps), "statements\n")
}

paths <- if (length(args) > 1) file.path(suite, "scripts", paste0(args[-1], ".R")) else Sys.glob(file.path(suite, "scripts", "*.R"))
invisible(lapply(paths, record))
