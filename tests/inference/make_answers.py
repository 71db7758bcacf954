"""Write answers.json: small data sets, and the tables that statsmodels and R give for them.

It needs statsmodels, and R's survival and jsonlite.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import statsmodels
import statsmodels.api as sm

ROWS = 60
CONFIDENCE = 0.9

# "with" lists the row extras that a case uses. MNLogit and PHReg take no weights.
BOTH = ["weights", "offset"]
CASES = {
    "ols": {"family": "gaussian", "with": []},
    "wls": {"family": "gaussian", "with": BOTH},
    "wls through 0": {"family": "gaussian", "with": ["weights"], "intercept": False},
    "logistic": {"family": "binomial", "with": BOTH},
    "poisson": {"family": "poisson", "with": BOTH},
    "poisson through 0": {"family": "poisson", "with": [], "intercept": False},
    "gamma": {"family": "gamma", "with": BOTH},
    "tweedie": {"family": "tweedie", "with": BOTH, "tweedie_power": 1.3},
    "tweedie near gamma": {"family": "tweedie", "with": ["weights"], "tweedie_power": 1.99},
    "quasi-poisson": {"family": "tweedie", "with": BOTH, "tweedie_power": 1.0},
    "negative binomial": {"family": "negative-binomial", "with": BOTH, "theta": 2.0},
    "mnlogit": {"family": "multinomial", "with": []},
    "phreg": {"family": "cox", "with": ["offset", "strata"], "ties": "efron"},
    "coxph efron": {"family": "cox", "with": [*BOTH, "strata"], "ties": "efron"},
    "coxph breslow": {"family": "cox", "with": ["weights"], "ties": "breslow"},
}

COXPH = """
library(survival)
o <- jsonlite::fromJSON(file("stdin"))
fit <- coxph(Surv(o$y[, 1], o$y[, 2]) ~ o$x + offset(o$offset) + strata(o$strata),
             weights = o$weights, ties = o$ties, robust = o$kind != "classical",
             cluster = if (o$kind == "clustered") o$groups else seq_along(o$groups),
             control = coxph.control(eps = 1e-14, toler.chol = 1e-15))
se <- sqrt(diag(if (o$kind == "classical" && !is.null(fit$naive.var)) fit$naive.var else fit$var))
b <- unname(coef(fit))
half <- qnorm((1 + o$confidence) / 2) * se
answer <- list(coef = b, se = se, statistic = b / se, p = 2 * pnorm(-abs(b / se)), low = b - half,
               high = b + half, log_likelihood = fit$loglik[2], aic = AIC(fit), bic = BIC(fit),
               dispersion = 1, by = paste("survival", packageVersion("survival")))
cat(jsonlite::toJSON(answer, digits = NA, auto_unbox = TRUE))
"""


def draw():
    """NumPy promises never to change RandomState's stream."""
    random = np.random.RandomState(18)
    x = (random.normal(size=(ROWS, 3)) + 0.6 * random.normal(size=(ROWS, 1))) * [1, 4, 0.3] + 1
    offset = random.uniform(-0.5, 0.5, ROWS)
    z = (x - 1) @ [0.5, -0.1, 0.3] + offset + 0.4
    costs = 0.01 + random.gamma(2, np.exp(z) / 2)
    y = {
        "gaussian": z + random.normal(size=ROWS) * np.abs(x[:, 0]),
        "binomial": z + random.logistic(size=ROWS) > 0,
        "multinomial": np.digitize(z + random.logistic(size=ROWS), [-0.5, 0.5, 1.5]),
        "poisson": random.poisson(np.exp(z)),
        "gamma": costs,
        "tweedie": costs * (random.random_sample(ROWS) < 0.7),
        "negative-binomial": random.poisson(2 * costs),
        "cox": np.c_[np.ceil(6 * random.exponential(np.exp(-z))), random.random_sample(ROWS) < 0.7],
    }
    columns = {"x": x, "weights": random.uniform(0.5, 4, ROWS), "offset": offset}
    columns |= {"strata": np.arange(ROWS) // 35, "groups": 7 * random.randint(0, 15, ROWS)}
    return {name: np.round(values + 0, 2) for name, values in (columns | y).items()}


def by_survival(case, kind, given):
    settings = {"ties": case["ties"], "kind": kind, "confidence": CONFIDENCE}
    text = json.dumps(given | settings, default=np.ndarray.tolist)
    done = subprocess.run(
        ["Rscript", "-e", COXPH], input=text, text=True, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def fit_statsmodels(case, kind, given):
    x, y, weights, offset = (given[name] for name in ("x", "y", "weights", "offset"))
    if case["family"] == "cox":
        model = sm.PHReg(y[:, 0], x, y[:, 1], None, given["strata"], offset, case["ties"])
        return model.fit(tol=1e-13)
    if case.get("intercept", True):
        x = sm.add_constant(x)
    plain_clusters = {"groups": given["groups"], "use_correction": False, "df_correction": False}
    covariance = {
        "classical": {},
        "robust": {"cov_type": "HC0"},
        "clustered": {"cov_type": "cluster", "cov_kwds": plain_clusters},
    }[kind]
    if case["family"] == "gaussian":
        return sm.WLS(y - offset, x, weights).fit(**covariance)
    if case["family"] == "multinomial":
        return sm.MNLogit(y, x).fit(tol=1e-13, disp=False, **covariance)
    family = {
        "binomial": sm.families.Binomial(),
        "poisson": sm.families.Poisson(),
        "gamma": sm.families.Gamma(sm.families.links.Log()),
        "tweedie": sm.families.Tweedie(var_power=case.get("tweedie_power", 1)),
        "negative-binomial": sm.families.NegativeBinomial(alpha=1 / case.get("theta", 1)),
    }[case["family"]]
    model = sm.GLM(y, x, family, offset=offset, var_weights=weights)
    return model.fit(tol=1e-13, tol_criterion="params", **covariance)


def by_statsmodels(case, kind, given):
    fit = fit_statsmodels(case, kind, given)
    columns = {"coef": fit.params, "se": fit.bse, "statistic": fit.tvalues, "p": fit.pvalues}
    # MNLogit has a column for each class.
    answer = {name: np.ravel(values, order="F") for name, values in columns.items()}
    answer["low"], answer["high"] = np.reshape(fit.conf_int(1 - CONFIDENCE), (-1, 2)).T
    answer |= {"log_likelihood": fit.llf, "dispersion": fit.scale}
    if case["family"] != "cox":
        answer |= {"aic": fit.aic, "bic": fit.bic_llf if hasattr(fit, "bic_llf") else fit.bic}
    return answer | {"by": f"statsmodels {statsmodels.__version__}"}


def to_text(value):
    """As JSON, with 12 digits."""
    text = json.dumps(value, default=np.ndarray.tolist)
    return json.dumps(json.loads(text, parse_float=lambda number: float(f"{float(number):.12g}")))


if __name__ == "__main__":
    data = draw()
    unused = {"weights": np.ones(ROWS), "offset": np.zeros(ROWS), "strata": np.zeros(ROWS)}
    lines = []
    for name, case in CASES.items():
        given = {"x": data["x"], "y": data[case["family"]], "groups": data["groups"]}
        given |= unused | {extra: data[extra] for extra in case["with"]}
        solve = by_survival if name.startswith("coxph") else by_statsmodels
        for kind in ["classical"] if name == "phreg" else ["classical", "robust", "clustered"]:
            lines.append(to_text({"name": name, "kind": kind} | case | solve(case, kind, given)))
    flat = to_text({name: values.ravel() for name, values in data.items()})
    cases = ",\n".join(lines)
    Path(__file__).with_name("answers.json").write_text(
        f'{{"confidence": {CONFIDENCE},\n"data": {flat},\n"cases": [\n{cases}\n]}}\n'
    )
