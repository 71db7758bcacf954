"""Write peer_answers.json. It needs statsmodels, glum, adelie, and R's glmnet and jsonlite."""

import importlib.metadata
import json
import subprocess
from pathlib import Path

import adelie
import glum
import numpy as np
import statsmodels.api as sm
from peer_cases import CASES, FOLDS, LAMBDAS, draw

GLMNET = """
suppressMessages(library(glmnet))
o <- jsonlite::fromJSON(file("stdin"))
y <- if (o$family == "cox") stratifySurv(survival::Surv(o$y[, 1], o$y[, 2]), o$strata) else o$y
given <- list(o$x, y, family = o$family, weights = o$weights, alpha = o$l1_ratio,
              lambda = o$lambdas, foldid = o$folds + 1, type.measure = "deviance",
              control = list(thresh = 1e-18, maxit = 1e7))
given$lower.limits <- o$lower
given$upper.limits <- o$upper
given$cox.ties <- o$ties
if (o$family == "multinomial") given$type.multinomial <- "grouped" else given$offset <- o$offset
fit <- do.call(cv.glmnet, given)
if (identical(o$ties, "efron")) {
  # cv.glmnet scores every Cox model by Breslow's rule, so its formula is repeated with Efron's.
  fit$cvm <- Reduce(`+`, lapply(unique(o$folds), function(k) {
    trains <- o$folds != k
    own <- glmnet(o$x[trains, ], y[trains, ], "cox", o$weights[trains], o$offset[trains],
                  lambda = o$lambdas, cox.ties = "efron", control = given$control)
    on <- function(rows) coxnet.deviance(x = o$x[rows, ], y = y[rows, ], offset = o$offset[rows],
      weights = o$weights[rows], beta = coef(own), std.weights = FALSE, cox.ties = "efron")
    on(o$folds >= 0) - on(trains)
  })) / sum(o$weights)
}
parts <- coef(fit$glmnet.fit)
path <- as.matrix(if (is.list(parts)) do.call(rbind, parts) else parts)
if (o$family == "cox") path <- rbind(0, path)
answer <- list(path = t(path), cv_deviance = fit$cvm, version = format(packageVersion("glmnet")))
cat(jsonlite::toJSON(answer, digits = NA, auto_unbox = TRUE))
"""


def by_statsmodels(options, x, y, weights, offset, strata):
    if options["family"] == "cox":
        model = sm.PHReg(y[:, 0], x, y[:, 1], strata=strata, offset=offset, ties=options["ties"])
        return {"path": [[0, *model.fit(tol=1e-13).params]]}
    family = {
        "poisson": sm.families.Poisson(),
        "binomial": sm.families.Binomial(),
        "gamma": sm.families.Gamma(sm.families.links.Log()),
        "tweedie": sm.families.Tweedie(var_power=options.get("tweedie_power", 1)),
        "negative-binomial": sm.families.NegativeBinomial(alpha=1 / options.get("theta", 1)),
    }[options["family"]]
    model = sm.GLM(y, sm.add_constant(x), family, offset=offset, freq_weights=weights)
    fit = model.fit(tol=1e-13, tol_criterion="params")
    return {"path": [fit.params], "deviance": fit.deviance / weights.sum()}


def by_glmnet(options, x, y, weights, offset, strata):
    given = {"x": x, "y": y, "weights": weights, "offset": offset, "strata": strata}
    text = json.dumps(
        options | given | {"lambdas": LAMBDAS, "folds": FOLDS}, default=np.ndarray.tolist
    )
    done = subprocess.run(
        ["Rscript", "-e", GLMNET], input=text, text=True, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def by_glum(options, x, y, weights, offset, _strata):
    family = {
        "gamma": glum.GammaDistribution(),
        "tweedie": glum.TweedieDistribution(options.get("tweedie_power", 1)),
        "negative-binomial": glum.NegativeBinomialDistribution(1 / options.get("theta", 1)),
    }[options["family"]]
    bounds = {
        f"{side}_bounds": np.full(6, options[side])
        for side in ("lower", "upper")
        if side in options
    }
    path = []
    for value in LAMBDAS:
        model = glum.GeneralizedLinearRegressor(
            family=family,
            link="log",
            alpha=value,
            l1_ratio=options["l1_ratio"],
            gradient_tol=1e-11,
            max_iter=1000,
            **bounds,
        ).fit(x, y, sample_weight=weights, offset=offset)
        path.append([model.intercept_, *model.coef_])
    return {"path": path}


def by_adelie(options, x, y, weights, offset, _strata):
    """Its ridge part has each group's weight too, so the features are scaled to take that out."""
    _, starts, sizes = np.unique(options["feature_groups"], return_index=True, return_counts=True)
    scales = np.repeat(np.sqrt(sizes), sizes)
    state = adelie.grpnet(
        np.asfortranarray(x * scales),
        getattr(adelie.glm, options["family"])(y, weights=weights / weights.sum()),
        groups=starts,
        penalty=sizes * 1.0,
        offsets=offset,
        alpha=options["l1_ratio"],
        lmda_path=np.array(LAMBDAS),
        tol=1e-18,
        irls_tol=1e-16,
        newton_tol=1e-14,
        early_exit=False,
        progress_bar=False,
    )
    return {"path": np.c_[state.intercepts, state.betas.toarray() * scales]}


if __name__ == "__main__":
    solvers = {
        "statsmodels": by_statsmodels,
        "glmnet": by_glmnet,
        "glum": by_glum,
        "adelie": by_adelie,
    }
    lines = []
    for peer, cases in CASES.items():
        for name, options in cases.items():
            answer = solvers[peer](options, *draw(options["family"]))
            answer["path"] = np.round(answer["path"], 10).tolist()
            answer["version"] = answer.get("version") or importlib.metadata.version(peer)
            lines.append(f' "{peer} {name}": {json.dumps(answer)}')
    Path(__file__).with_name("peer_answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
