"""Data frames of pandas, Polars and Arrow, against the command on the same table."""

import datetime
import pickle
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import glmsweep
from glmsweep import SweepClassifier, SweepCox, SweepRegressor

ONE = {"lambdas": 0.01, "cv": 0}
ONE_OPTIONS = ("--lambdas", "0.01", "--folds", "0")
LIBRARIES = pytest.mark.parametrize(
    "convert", [lambda x: x, pl.from_pandas, pa.table], ids=["pandas", "polars", "arrow"]
)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    random = np.random.default_rng(5)
    x = pd.DataFrame(
        {
            "age": random.normal(size=60),
            "town": random.choice(["Zug", "bern", " Évian"], 60),
            "size": pd.Categorical(random.choice(["S", "M", "L"], 60), ["S", "M", "L", "XL"]),
            "rooms": pd.array(random.integers(1, 5, 60), "Int16"),
            "price": [Decimal(int(cents)) / 100 for cents in random.integers(1, 999, 60)],
        }
    )
    return x, x.age + (x.town == "Zug") + random.normal(size=60)


@LIBRARIES
@pytest.mark.parametrize("intercept", [True, False])
def test_a_frame_is_encoded_as_its_csv_file_is(table, command, convert, intercept):
    x, y = table
    x.assign(y=y).to_csv("t.csv")
    more = () if intercept else ("--no-intercept",)
    command("fit", "t.csv", "--target", "y", *ONE_OPTIONS, *more, "--out", "run")
    theirs = glmsweep.load("run")
    ours = glmsweep.sweep(convert(x), convert(y.to_frame("y"))["y"], fit_intercept=intercept, **ONE)
    towns = ["town=Zug", "town=bern", "town=Évian"][intercept:]
    assert ours.terms == theirs.terms == ["age", *towns, "size=M", "size=S", "rooms", "price"]
    assert_allclose(ours.coef, theirs.coef, rtol=1e-10)
    shuffled = convert(x.iloc[:, ::-1].assign(day=datetime.date(2020, 1, 1)))
    assert_allclose(theirs.predict(shuffled), ours.predict(x))


@pytest.mark.parametrize("names", [["flag", "code", "band", " v"], [3, 2019, 0, 1], None])
@pytest.mark.parametrize("is_numeric", [True, False])
def test_the_command_predicts_the_table_from_a_csv_file(data, command, names, is_numeric):
    v, y = data[0][:, 0], data[1]
    x = pd.DataFrame({0: v > 1, 1: np.resize([10, 2, 1], 120), 2: np.resize([0.5, 2], 120), 3: v})
    x = x if is_numeric else x.astype({1: "category", 2: "category"})
    x.columns = names or x.columns
    result = glmsweep.sweep(x, y, **ONE)
    result.save("run")
    x.iloc[:, ::-1].to_csv("indexed.csv")
    plain = {str(name): np.asarray(column) for name, column in x.items()}
    pl.DataFrame(plain).cast({pl.Int64: pl.Float64}).write_csv("polars.csv")
    for file in ("indexed.csv", "polars.csv"):
        command("predict", "run", file, "--out", "found.npy")
        assert_allclose(np.load("found.npy").ravel(), result.predict(x))
        assert_allclose(result.predict(pd.read_csv(file)), result.predict(x))


def test_python_predicts_and_scores_a_run_without_names(data, command):
    x, y = data
    whole = pd.DataFrame({0: y > 0, 1: np.resize([1, 2, 3], 120), 2: x[:, 0]})
    whole.to_csv("t.csv", index=False, header=False)
    command("fit", "t.csv", "--target", "1", "--categorical", "2", *ONE_OPTIONS, "--out", "run")
    command("predict", "run", "t.csv", "--out", "found.npy")
    result = glmsweep.load("run")
    for frame in (whole, whole[[1, 2]]):
        assert_allclose(result.predict_proba(frame)[:, 1], np.load("found.npy").ravel())
    assert_allclose(result.score(whole, whole[0]), result.best["train_mean"])


@pytest.mark.parametrize("names", [[2019, 2020], [0, 1], [("a", 1), ("a", 2)], ["a", 1.5]], ids=str)
def test_columns_are_matched_by_names_of_any_type(data, names):
    x, y = pd.DataFrame(data[0][:, :2], columns=pd.Index(names)), data[1]
    options = ONE | {"upper": {names[0]: 0.25}}
    for model in (glmsweep.sweep(x, y, **options), SweepRegressor(**options).fit(x, y)):
        assert_array_equal(model.predict(x.iloc[:, ::-1]), model.predict(x.to_numpy()))
        with pytest.raises(ValueError, match="there is no column"):
            model.predict(x.set_axis([names[1], 7], axis=1))
    assert model.coef_[0] == pytest.approx(0.25)


def test_columns_without_real_names_go_by_position(data):
    x, y = data
    plain, named = pd.DataFrame(x), pd.DataFrame(x, columns=list("abcde"))
    joined = plain.set_axis([0, 1, 0, 1, 2], axis=1)
    expected = glmsweep.sweep(x, y, **ONE).predict(x)
    for fitted, new in ((plain, named), (named, plain), (joined, named), (x, plain.astype(object))):
        assert_allclose(glmsweep.sweep(fitted, y, **ONE).predict(new), expected)


def test_options_name_the_columns_before_their_encoding(table):
    x, y = table[0].rename(columns={"town": "a=b"}).assign(same="one"), table[1]

    def options(**given):
        return glmsweep.sweep(x, y, l1_ratio=1, **ONE, **given).run["options"]

    by_name = options(penalty_factors={"a=b": 2, "size": 3, "size=S": 4, "same": 5})
    assert by_name["grid"]["paths"][0]["penalty_factors"] == [1, 2, 2, 3, 4, 1, 1]
    in_order = options(penalty_factors=range(6))
    assert in_order["grid"]["paths"][0]["penalty_factors"] == [0, 1, 1, 2, 2, 3, 4]
    assert options(feature_groups="categories")["feature_groups"] == [0, 1, 1, 2, 2, 3, 4]
    assert_allclose(glmsweep.sweep(x, y, lower={"a=b": 3}, **ONE).coef[0, 1:3], 3)
    bands = {name: "text" if name in ("a=b", "size") else "rest" for name in x}
    banded = glmsweep.sweep(x, y, bands=bands, band_samples=3, lambdas=1, cv=2)
    assert banded.run["options"]["bands"] == [0, 1, 1, 1, 1, 0, 0]


@LIBRARIES
def test_the_estimators_take_each_library(table, convert):
    x, y = table
    targets = convert(
        pd.DataFrame(
            {"time": np.exp(y), "up": y > 0, "label": pd.Categorical(np.where(y > 0, "u", "d"))}
        )
    )
    survival = convert(pd.DataFrame({"time": np.exp(y), "event": y > -1}))
    dummies = pd.get_dummies(x, columns=["town", "size"]).astype(float)
    dummies = dummies.drop(columns=["town_Zug", "size_L", "size_XL"])
    for model, target in (
        (SweepRegressor, targets["time"]),
        (SweepClassifier, targets["up"]),
        (SweepClassifier, targets["label"]),
        (SweepCox, survival),
    ):
        ours = model(tol=1e-9, **ONE).fit(convert(x), target, offset="price")
        theirs = model(tol=1e-9, **ONE).fit(dummies, target, offset="price")
        copy = pickle.loads(pickle.dumps(ours))
        assert copy.score(convert(x), target) == pytest.approx(theirs.score(dummies, target))
        assert ours.feature_names_in_.tolist() == list(x)
    assert not any(
        "size" in term
        for term in SweepCox(**ONE).fit(convert(x), survival, strata="size").result_.terms
    )


def test_many_levels_are_sparse_and_doubts_are_warnings():
    shops = np.arange(200) % 40
    x = pd.DataFrame({"id": range(200), "shop": [f"s{k}" for k in shops]}).replace("s1", "S0")
    with pytest.warns(glmsweep.SweepWarning) as caught:
        result = glmsweep.sweep(x, shops % 7, **ONE)
    assert '"S0" and "s0" look alike' in str(caught[0].message)
    assert '"id" seems to number the rows' in str(caught[1].message)
    assert len(result.terms) == 40
    assert result.run["plan"]["sparse"]


@LIBRARIES
@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (pd.date_range("2020", periods=60), "has the type Datetime"),
        ([datetime.date(2020, 1, 1)] * 60, "has the type [Dd]ate"),
        ([[1]] * 60, "has the type [Ll]ist"),
        ([1.5, None] * 30, "has 30 missing values, the first on row 2"),
        (pd.array([True, None] * 30), "has 30 missing values"),
        (["a", "b", None] * 20, "has 20 missing values, the first on row 3"),
        (pd.Categorical(["a", None] * 30), "has 30 missing values"),
        (["1", "?"] * 30, "has 30 missing values"),
        ([0, np.inf] * 30, "has inf on row 2"),
        (["1", "2", "many"] * 20, 'has 40 numbers, but "many" on row 3'),
        ([f"name{k}" for k in range(60)], "looks like an identifier"),
    ],
)
def test_a_column_that_cannot_be_used_is_named(table, convert, cells, words):
    x = pd.DataFrame({"age": table[0].age, "odd": cells})
    with pytest.raises(ValueError, match=rf'\("odd"\) {words}') as caught:
        glmsweep.sweep(convert(x), table[1], **ONE)
    assert "--" not in str(caught.value)


def test_faults_beside_the_features_and_in_new_rows_are_named(table):
    x, y = table
    result = glmsweep.sweep(x, y, offset="rooms", **ONE)
    for change, words in (
        ({"town": "Chur"}, r'"town"\): the category "Chur" .* drop its rows'),
        ({"age": "old"}, '"age"'),
        ({"age": np.nan}, '"age"'),
        ({"rooms": np.nan}, "the offset column 'rooms' has a missing value"),
    ):
        with pytest.raises(ValueError, match=words):
            result.predict(x.assign(**change))
    with pytest.raises(ValueError, match="the column 'day' of y"):
        glmsweep.sweep(x, pl.DataFrame({"y": y, "day": datetime.date(2020, 1, 1)}))
    with pytest.raises(ValueError, match="collect"):
        glmsweep.sweep(pl.from_pandas(x).lazy(), y)


def test_pandas_needs_no_pyarrow(monkeypatch):
    x = pd.DataFrame({"a": list("pqpq"), "b": [1, 1, 2, 2]})
    x = x.astype({"a": "string[python]", "b": "category"})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert glmsweep.sweep(x, [1, 2, 3, 5], **ONE).terms == ["a=q", "b=2"]


@pytest.mark.parametrize("levels", [[0, 1], ["f", "m"], [3, 5, 7]])
def test_an_array_holds_the_training_columns_or_else_the_features(levels):
    codes = np.arange(30) % len(levels)
    X = pd.DataFrame({"kind": pd.Categorical(np.array(levels)[codes]), "x": np.arange(30.0) ** 0.5})
    result = glmsweep.sweep(X, X.x + 5 * codes, lambdas=1e-9, cv=0)
    for rows in (X.to_numpy(), np.c_[np.eye(len(levels))[codes, 1:], X.x]):
        assert_allclose(result.predict(rows), X.x + 5 * codes, atol=1e-6)


def test_an_array_that_could_be_either_is_the_features_whatever_its_values():
    codes = np.arange(30) % 2
    X = pd.DataFrame({"kind": pd.Categorical(codes + 1), "x": np.arange(30.0) ** 0.5})
    y = (X.x + 5 * codes).to_numpy()
    result = glmsweep.sweep(X, y, lambdas=1e-9, cv=0)
    for rows in (codes >= 0, codes == 1):
        with pytest.warns(UserWarning, match="'kind' is 1 for 2"):
            assert_allclose(result.predict(np.c_[codes, X.x][rows]), y[rows], atol=1e-6)
    with pytest.warns(UserWarning, match="in the validation set, the array was taken as features"):
        glmsweep.sweep(X, y, validation=(np.c_[codes, X.x], y), lambdas=1)


def test_columns_that_were_renamed_or_have_lost_their_names_go_by_position(data):
    x, y = data[0][:, :2], data[1]
    expected = glmsweep.sweep(x, y, lambdas=1, cv=0).predict(x)
    years = pd.DataFrame(x, columns=[2019, 2020])
    renamed = glmsweep.sweep(years, y, feature_names=["a", "b"], lambdas=1, cv=0)
    assert_allclose(renamed.predict(years), expected)
    shifted = glmsweep.sweep(pd.DataFrame(x, columns=[1, 2]), y, lambdas=1, cv=0)
    with pytest.warns(UserWarning, match="matched by position"):
        assert_allclose(shifted.predict(pd.DataFrame(x)), expected)


def test_the_marks_of_a_commands_run_are_missing_values_here_too(command, tmp_path):
    (tmp_path / "a.csv").write_text("a,y\n1,1\n2,3\n4,4\n")
    command(
        "fit",
        tmp_path / "a.csv",
        "--target=y",
        "--na=-999",
        *ONE_OPTIONS,
        "--out",
        tmp_path / "run",
    )
    with pytest.raises(ValueError, match="missing"):
        glmsweep.load(tmp_path / "run").predict(pd.DataFrame({"a": [1, -999]}))


def test_labels_of_true_and_false_are_the_same_in_any_letter_case(data):
    x, is_high = data[0], data[1] > 0
    y = np.where(np.arange(120) % 2, is_high.astype(str), np.char.upper(is_high.astype(str)))
    model = SweepClassifier(class_weight={"True": 2}, **ONE).fit(x, y)
    plain = SweepClassifier(class_weight={True: 2}, **ONE).fit(x, is_high)
    assert model.classes_.tolist() == ["false", "true"]
    assert_allclose(model.coef_, plain.coef_)
    assert model.score(x, y) == plain.score(x, is_high)
