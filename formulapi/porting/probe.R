# The R side of a check: writes the numbers of the script's variables among its output, as probe.py does for Python.
local({
  numbers <- function(value) {
    if (inherits(value, c("lm", "nls")) && !inherits(value, c("aov", "gam", "Gam"))) value <- stats::coef(value)
    if (is.data.frame(value) || (is.list(value) && !is.object(value) && !length(dim(value)))) {
      parts <- lapply(value, numbers)
      return(if (!any(vapply(parts, is.null, NA))) as.numeric(unlist(parts)))
    }
    if (is.character(value) || is.factor(value)) numeric()
    else if ((is.numeric(value) || is.logical(value)) && length(dim(value)) < 3) as.numeric(value)
  }
  probe <- function(...) {
    cat(MARK)
    for (place in seq_along(c(...))) {
      found <- numbers(get0(c(...)[place], globalenv(), inherits = FALSE))
      if (length(found)) cat(place, sub("NA", "NaN", sprintf("%.17g", found)), "\n")
    }
    cat(MARK)
  }
  assign(".formulapi_probe", probe, as.environment("Autoloads"))
}, new.env(parent = baseenv()))
grDevices::pdf(NULL)
if (capabilities("ICU")) invisible(icuSetCollate(locale = "en_US"))
set.seed(1)
