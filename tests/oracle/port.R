# Ports an R expression to Python by the four rules of docs/from-r/porting-by-hand.md.
FITTERS <- c("lmer", "glmer", "rlm", "polr", "multinom", "glm.nb", "lm", "glm", "gam", "bam", "aov", "nls", "rq", "update")
KEYWORDS <- c("lambda", "from", "class", "in", "or")

one_line <- function(e) gsub(" +", " ", paste(deparse(e, width.cutoff = 500), collapse = " "))
quoted <- function(s) as.character(jsonlite::toJSON(s, auto_unbox = TRUE))
py_name <- function(s) ifelse(s %in% KEYWORDS, paste0(s, "_"), gsub(".", "_", s, fixed = TRUE))

port <- function(e) {
  if (is.null(e)) return("None")
  if (is.symbol(e)) return(py_name(as.character(e)))
  if (!is.call(e)) {
    if (is.na(e)) return("np.nan")
    if (is.character(e)) return(quoted(e))
    if (is.logical(e)) return(if (e) "True" else "False")
    return(format(e, digits = 15))
  }
  f <- as.character(e[[1]])
  a <- as.list(e)[-1]
  keys <- if (is.null(names(a))) rep("", length(a)) else names(a)
  if (f == "~") return(quoted(one_line(e)))
  if (f == "<-") return(paste(port(a[[1]]), "=", port(a[[2]])))
  if (f == "$") return(paste0(port(a[[1]]), ".", port(a[[2]])))
  if (f == "(") return(paste0("(", port(a[[1]]), ")"))
  if (f == "-" && length(a) == 1) return(paste0("-", port(a[[1]])))
  if (f %in% c("+", "-", "*", "/", "^")) return(paste(port(a[[1]]), sub("^", "**", f, fixed = TRUE), port(a[[2]])))
  if (f == ":") return(sprintf("list(range(%s, %s))", port(a[[1]]), eval(a[[2]]) + 1))
  on_data <- f %in% FITTERS & keys %in% c("weights", "subset", "offset")
  values <- vapply(seq_along(a), function(i) {
    if (on_data[i]) quoted(one_line(a[[i]]))
    else if (keys[i] == "na.action") quoted(one_line(a[[i]]))
    else port(a[[i]])
  }, "")
  if (f %in% c("c", "list", "data.frame")) {
    if (all(keys == "")) return(paste0("[", toString(values), "]"))
    return(paste0("{", toString(paste0(vapply(keys, quoted, ""), ": ", values)), "}"))
  }
  paste0(py_name(f), "(", toString(paste0(ifelse(keys == "", "", paste0(py_name(keys), "=")), values)), ")")
}
