"""Write the untidy file that lab 7 cleans: `python -m scripts.data.mortgage_export`.

Every applicant's facts are those of ``load_mortgages``. The application numbers, the spellings,
the blanks and the code 99 are made up. The code 666 is the one that the original file uses.
"""

import pandas as pd

import faircode as fc
from scripts import ROOT

TARGET = ROOT / "course/labs/lab7_mortgages/applications.csv"

DECISIONS = {
    1: ["Approved", "Approved", "Approved", "approved", "APPROVED"],
    0: ["Denied", "Denied", "Denied", "denied", "Denied "],
}
RACES = {
    "white": ["White", "White", "White", "White", "white", "White ", "W"],
    "black": ["Black", "Black", "Black", "BLACK", " Black", "African American", "B"],
    "hispan": ["Hispanic", "Hispanic", "Hispanic", "Hispanic", "hispanic", "Hisp.", "H"],
}
YES_NO = {1: "Y", 0: "N"}


def _in_turn(
    values: pd.Series, spellings: dict[int, list[str]] | dict[str, list[str]]
) -> list[str]:
    """The row's number picks the spelling, so a spelling says nothing more about the applicant."""
    return [options[row % len(options)] for row, options in enumerate(values.map(spellings))]


def mortgage_export() -> pd.DataFrame:
    loans = fc.datasets.load_mortgages()
    return pd.DataFrame(
        {
            "application": range(1, len(loans) + 1),
            "decision": _in_turn(loans["approve"], DECISIONS),
            "race": _in_turn(loans[list(RACES)].idxmax(axis=1), RACES),
            "cosigner": loans["cosign"].map(YES_NO),
            "debt_payments": loans["obrat"],
            "dependants": loans["dep"].fillna(99).astype(int),
            "empty_homes": loans["vr"].map(YES_NO),
            "good_history": loans["chist"].map(YES_NO),
            "housing_cost": loans["hrat"],
            "late_1_or_2": loans["mortlat1"].map(YES_NO),
            "late_3_plus": loans["mortlat2"].map(YES_NO),
            "loan_to_price": loans["loanprc"],
            "married": loans["married"].map(YES_NO),
            "meets_guidelines": loans["gdlin"].fillna(666).astype(int),
            "over_12_school": loans["sch"].map(YES_NO),
            "public_record": loans["pubrec"].map(YES_NO),
            "sex": loans["male"].map({1: "M", 0: "F"}),
            "unemployment": loans["unem"],
        }
    )


def main() -> None:
    TARGET.parent.mkdir(exist_ok=True)
    mortgage_export().to_csv(TARGET, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
