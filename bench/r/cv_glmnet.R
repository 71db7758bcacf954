# cv.glmnet on one workload, at its default tolerance, with the folds in parallel on every core.
# usage: Rscript cv_glmnet.R WORKLOAD PATH_FILE. The output is that of peers.py.
suppressMessages({library(glmnet); library(jsonlite); library(doParallel)})
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "read_npy.R"))

read_csr <- function(path) {
  parts <- tempfile()
  unzip(path, exdir = parts)
  part <- function(name) read_npy(file.path(parts, paste0(name, ".npy")))
  Matrix::sparseMatrix(j = part("indices"), p = part("indptr"), x = part("data"),
                       dims = part("shape"), index1 = FALSE)
}

arguments <- commandArgs(TRUE)
is_sparse <- file.exists(file.path(arguments[1], "X.npz"))
x <- if (is_sparse) read_csr(file.path(arguments[1], "X.npz")) else read_npy(file.path(arguments[1], "X.npy"))
y <- read_npy(file.path(arguments[1], "y.npy"))
has_offset <- file.exists(file.path(arguments[1], "offset.npy"))
offset <- if (has_offset) read_npy(file.path(arguments[1], "offset.npy"))
folds <- read_npy(file.path(arguments[1], "folds.npy")) + 1
grid <- fromJSON(file.path(arguments[1], "grid.json"), simplifyDataFrame = FALSE)
if (grid$family == "cox") y <- survival::Surv(y[, 1], y[, 2])
registerDoParallel(parallel::detectCores())

# glmnet divides a gaussian L2 penalty by sd(y), which this undoes.
unit <- if (grid$family == "gaussian") sqrt(mean((y - mean(y))^2)) else 1
fits <- list()
seconds <- system.time(for (path in grid$paths) {
  total <- path$l1_ratio + (1 - path$l1_ratio) * unit
  fit <- cv.glmnet(x, y, family = grid$family, alpha = path$l1_ratio / total,
                   lambda = path$lambdas * total, foldid = folds, parallel = TRUE,
                   standardize = !is_sparse || has_offset, offset = offset,
                   type.gaussian = if (nrow(x) > ncol(x)) "covariance" else "naive")
  fits <- c(fits, list(fit$glmnet.fit))
})[["elapsed"]]

# A column for each point, with one output after another.
columns <- function(fit) {
  parts <- coef(fit)
  if (grid$family == "cox") parts <- rbind(0, parts)
  as.matrix(if (is.list(parts)) do.call(rbind, parts) else parts)
}
writeBin(as.vector(do.call(cbind, lapply(fits, columns))), arguments[2])
cat(toJSON(list(version = paste("glmnet", packageVersion("glmnet")), seconds = seconds),
           auto_unbox = TRUE))
