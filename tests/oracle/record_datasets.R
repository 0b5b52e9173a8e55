# Records a checksum of each bundled data set as R holds it. Usage: Rscript tests/oracle/record_datasets.R
# The sums are of the doubles' bytes, so they share no step with the export.
names <- jsonlite::read_json("formulapi/datasets/catalogue.json", simplifyVector = TRUE)$name
md5 <- function(bytes) unname(tools::md5sum(bytes = bytes))

checksums <- function(x) {
  if (is.table(x)) return(list(values = md5(writeBin(as.double(aperm(x)), raw(), endian = "little")),
                               labels = md5(charToRaw(paste(unlist(Map(c, names(dimnames(x)), dimnames(x))), collapse = "|")))))
  if (is.character(x) || is.factor(x)) return(list(text = md5(charToRaw(paste(c(levels(x), as.character(x)), collapse = "|")))))
  table <- as.data.frame(if (is.null(dim(x))) as.vector(x) else x)
  values <- unlist(lapply(table, as.double), use.names = FALSE)
  labels <- unlist(Map(function(name, v) c(name, levels(v), if (is.ordered(v)) "ordered"), names(table), table))
  rows <- if (is.null(dim(x))) names(x) else rownames(x)
  list(values = md5(writeBin(replace(values, is.na(values), -Inf), raw(), endian = "little")),
       has_row_names = !is.null(rows),
       labels = md5(charToRaw(paste(c(if (!is.null(dim(x))) labels, rows), collapse = "|"))))
}
jsonlite::write_json(lapply(mget(names, as.environment("package:datasets")), checksums),
                     "tests/oracle/dataset_checksums.json", auto_unbox = TRUE, pretty = TRUE)
