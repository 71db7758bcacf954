# Reads a NumPy vector or row-major matrix of float64, int32 or int64.
read_npy <- function(path) {
  f <- file(path, "rb")
  on.exit(close(f))
  readBin(f, "raw", 8)
  header <- rawToChar(readBin(f, "raw", readBin(f, "integer", size = 2, signed = FALSE)))
  shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ", ?")[[1]])
  values <- readBin(f, if (grepl("<i", header)) "integer" else "double", prod(shape),
                    size = if (grepl("<i4", header)) 4 else 8)
  if (length(shape) == 2) matrix(values, shape[1], byrow = TRUE) else values
}
