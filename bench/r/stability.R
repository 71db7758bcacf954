# Stability selection as a loop over glmnet, on every core. It prints the seconds that the loop takes.
# usage: Rscript stability.R FOLDER HALF_SAMPLES. The folder has X.npy, y.npy and lambdas.npy.
suppressMessages({library(glmnet); library(doParallel)})
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "read_npy.R"))

arguments <- commandArgs(TRUE)
x <- read_npy(file.path(arguments[1], "X.npy"))
y <- read_npy(file.path(arguments[1], "y.npy"))
lambdas <- read_npy(file.path(arguments[1], "lambdas.npy"))
registerDoParallel(parallel::detectCores())

selects <- function(rows) glmnet(x[rows, ], y[rows], lambda = lambdas)$beta != 0
cat(system.time(foreach(pair = seq_len(as.integer(arguments[2]) / 2), .combine = `+`) %dopar% {
  half <- sample(nrow(x), nrow(x) %/% 2)
  selects(half) + selects(-half)
})[["elapsed"]])
