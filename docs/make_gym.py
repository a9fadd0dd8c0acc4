"""Writes the made-up tables of the analyst's tutorial: `./run python docs/make_gym.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

FEES = {"Off-peak": 24.0, "Standard": 36.0, "Premium": 55.0}
REASONS = ["Too expensive", "Not using it", "Moved away", "Joined another gym"]


def renewals(seed: int, first_id: int, rows: int, has_rival: bool = False) -> pd.DataFrame:
    """Members a month before their contracts end, and whether they then left."""
    rng = np.random.default_rng(seed)
    club = rng.choice(["Central", "Harbour", "Northgate", "Parkside"], rows, p=[0.3, 0.3, 0.2, 0.2])
    plan = rng.choice(list(FEES), rows, p=[0.25, 0.55, 0.2])
    age = (18 + rng.gamma(2.5, 8, rows)).clip(max=84).astype(int)
    years = rng.geometric(0.35, rows)
    keenness = rng.gamma(1.5, 1 / 1.5, rows)
    visits = rng.poisson(14 * keenness)
    classes = rng.binomial(visits, 0.4) * (rng.random(rows) < 0.4)
    payment = rng.choice(["Direct debit", "Card", "Employer"], rows, p=[0.55, 0.33, 0.12])
    late = rng.poisson(np.select([payment == "Card", payment == "Direct debit"], [0.7, 0.2]))
    distance = rng.lognormal(1.0, 0.7, rows).round(1)
    log_odds = (
        -2.9
        + 2.9 * np.exp(-visits / 6)
        + 1.0 * (years == 1)
        - 0.6 * (years >= 5)
        - 0.7 * (classes > 0)
        + 0.6 * late.clip(max=3)
        - 1.0 * (payment == "Employer")
        + 0.9 * expit(distance - 6)
        + 2.2 * has_rival * (club == "Harbour")
    )
    left = rng.random(rows) < expit(log_odds)
    return pd.DataFrame(
        {
            "MemberId": [f"M{first_id + row}" for row in range(rows)],
            "Club": club,
            "Plan": plan,
            "Fee": pd.Series(plan).map(FEES) * np.where(age < 25, 0.75, 1),
            "Age": age,
            "Years": years,
            "Visits": visits,
            "Classes": classes,
            "Payment": payment,
            "LatePayments": late,
            "DistanceKm": np.where(rng.random(rows) < 0.06, np.nan, distance),
            "ExitSurvey": np.where(left, rng.choice(REASONS, rows), None),
            "Left": np.where(left, "Yes", "No"),
        }
    )


def tables() -> dict[str, pd.DataFrame]:
    spring = renewals(1, 10_001, 3000)
    july = renewals(2, 13_001, 1000, has_rival=True)
    return {
        "members.xlsx": spring,
        "july.csv": july.drop(columns=["ExitSurvey", "Left"]),
        "july_outcomes.csv": july,
        "members_to_july.xlsx": pd.concat([spring, july]),
        "august_outcomes.csv": renewals(3, 14_001, 1000, has_rival=True),
    }


if __name__ == "__main__":
    for name, table in tables().items():
        path = Path(__file__).parent / "gym" / name
        if path.suffix == ".xlsx":
            table.to_excel(path, sheet_name="Renewals", index=False, freeze_panes=(1, 0))
        else:
            table.to_csv(path, index=False, lineterminator="\n")
