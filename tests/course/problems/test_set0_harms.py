import re
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import bisect
from sklearn.metrics import precision_score, recall_score

from course.problems import harms
from tests.course.problems.printed_paper import above, papers, solves


@solves(harms.a_journalist_and_a_company)
def test_a_journalist_and_a_company(paper):
    burden, meaning, of_everyone, turned_round = [], [], [], []
    for counts in paper.table().astype(int):
        flagged, faulty = (np.repeat(column, counts) for column in ([1, 1, 0, 0], [1, 0, 1, 0]))
        burden.append(flagged[faulty == 0].mean())
        meaning.append(precision_score(faulty, flagged))
        of_everyone.append(np.mean(flagged > faulty))
        turned_round.append(recall_score(faulty, flagged))
    paper.mistake("Dividing the correct forms", *of_everyone)
    paper.mistake("Finding the share of faulty", *turned_round)
    alike = paper.given("less than #.")
    journalist = above(burden[1] - burden[0], alike, by=0.01)
    company = not above(abs(meaning[1] - meaning[0]), alike, by=0.01)
    paper.says("share is clearly higher", when=journalist)
    paper.says("the shares are about the same", when=abs(burden[1] - burden[0]) < alike)
    paper.says("wrong more often in Group B", when=meaning[0] - meaning[1] > alike)
    if journalist == company:
        verdict = "both claims" if company else "neither claim"
    else:
        verdict = f"only the {'company' if company else 'journalist'}'s claim"
    return [*burden, *meaning, verdict]


def test_the_claims_about_flags_hold_for_every_small_table():
    groups = []
    for caught, wronged, missed, cleared in product(range(1, 5), repeat=4):
        n = caught + wronged + missed + cleared
        f, e = Fraction(caught + wronged, n), Fraction(caught + missed, n)
        m, burden = Fraction(caught, caught + wronged), Fraction(wronged, wronged + cleared)
        assert burden == f * (1 - m) / (1 - e)
        groups.append((m, f, e, burden))
    pairs = [(a, b) for a, b in product(groups, repeat=2) if a[0] == b[0]]
    higher = [b[3] > a[3] for a, b in pairs if b[1] > a[1] and b[2] > a[2]]
    assert higher and all(higher)


@solves(harms.the_cold_homes)
def test_the_cold_homes(paper):
    costs, a, b = paper.table().T
    homes = np.r_[a, b].astype(int)
    need, kind = np.repeat(np.tile(costs, 2), homes), np.repeat(np.tile([1, 2, 3, 4], 2), homes)
    in_b, cold = np.arange(homes.sum()) >= a.sum(), kind >= 3
    places, bought = int(paper.given("insulate # homes")), paper.given("only a share # of")
    assert places == cold.sum()

    def reached(share):
        chosen = np.argsort(-need * np.where(in_b, share, 1))[:places]
        return cold[chosen].sum(), (cold & in_b)[chosen].sum()

    (total, of_b), cold_b = reached(bought), (cold & in_b).sum()
    assert total - of_b == (cold & ~in_b).sum()  # as the key says, all of Group A's are reached
    enough = bisect(lambda share: reached(share)[0] - places + 0.5, bought, 1, xtol=1e-6)
    paper.mistake("Ranking by the cost", reached(1)[1], reached(1)[1] / cold_b)
    paper.mistake("Dividing by all", of_b / in_b.sum())
    paper.mistake("Assuming that the two", 1)
    paper.mistake("Using Group B's type 4", need[~cold].max() / need.max())
    old_a, old_b = paper.given("reach # cold homes in Group A and # in")
    assert old_a < total - of_b  # every model answer says that Group A gains
    verdict = {
        (True, True): "more in total, and more in Group B",
        (True, False): "more in total, but fewer in Group B",
        (False, False): "fewer in total, and fewer in Group B",
    }[above(total, old_a + old_b, by=10), above(of_b, old_b, by=10)]
    return [of_b, of_b / cold_b, enough, verdict]


@pytest.mark.parametrize("writer", harms.SET.writers)
def test_a_student_needs_no_term_from_chapter_1(writer):
    later = r"(?i)\b(gap|interval|parity|base rate|selection rate|positive rate|significant)"
    for paper in papers(writer):
        assert not re.search(later, paper.sheet + paper.key)
