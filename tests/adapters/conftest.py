import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def payments():
    """Text, missing values and three classes, of which one is rare. The label is `outcome`."""
    random, rows = np.random.default_rng(0), 1500
    amount = random.gamma(2, 40, rows).round(2)
    country = random.choice(["SE", "DE", 'it\'s "far"'], rows, p=[0.6, 0.3, 0.1])
    age = np.where(random.random(rows) < 0.2, np.nan, random.integers(18, 80, rows))
    outcome = np.where(np.isnan(age), "review", "ok")
    outcome = np.where((country != "SE") & (amount > 150), "fraud", outcome)
    columns = {"id": range(rows), "country": country, "amount": amount, "age": age}
    return pd.DataFrame(columns | {"outcome": outcome})


@pytest.fixture
def X(payments):
    return payments.drop(columns="outcome")


@pytest.fixture
def y(payments):
    return payments["outcome"].copy()
