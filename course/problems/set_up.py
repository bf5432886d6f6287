"""Set 6: chapters 10 to 13."""

from itertools import product
from math import sqrt

from course.problems.draws import Draw, require
from course.problems.questions import (
    CALCULATION,
    JUDGEMENT,
    PROOF,
    Data,
    Mistake,
    Number,
    Part,
    ProblemSet,
    Question,
    Verdict,
)
from course.problems.sums import Z, dot
from course.problems.text import csv, dec, decs, num, plus, table, term


def pay_to_find_out(draw: Draw) -> Question:
    gain, loss, fee = (
        draw.integer(100, 300, 10),
        draw.integer(300, 800, 10),
        draw.integer(40, 130, 5),
    )
    chances = [draw.number(low, low + 0.08) for low in (0.2, 0.42, 0.62, 0.88)]
    people = {group: [draw.integer(100, 900, 100) for _ in chances] for group in "AB"}
    even, low, high = loss / (gain + loss), fee / gain, 1 - fee / loss
    require(all(abs(p - cut) > 0.015 for p in chances for cut in (even, low, high)))
    require(
        chances[0] < low < even - 0.05, high < chances[-1], any(low < p < even for p in chances)
    )
    good = {g: [n * p for n, p in zip(people[g], chances, strict=True)] for g in "AB"}
    totals = {g: dot(people[g], chances) for g in "AB"}
    require(totals["B"] / sum(people["B"]) < totals["A"] / sum(people["A"]))

    def tpr_gap(cut: float) -> tuple[float, str]:
        b, a = (dot(good[g], [p > cut for p in chances]) for g in "BA")
        written = f"{num(b)}/{num(totals['B'])} − {num(a)}/{num(totals['A'])}"
        return b / totals["B"] - a / totals["A"], written

    (before, before_sum), (after, after_sum) = tpr_gap(even), tpr_gap(low)
    require(abs(abs(after) - abs(before)) > 0.015, min(abs(before), abs(after)) > 0.01)
    narrows = abs(after) < abs(before)
    require(narrows == draw.aim([True, False]))

    def effect(old: float, new: float) -> str:
        if new == old:
            return "leaves the gap as it was"
        return "narrows the gap" if new < old else "widens the gap"

    verdict = effect(abs(before), abs(after))
    loan_rate = {g: dot(people[g], [p > even for p in chances]) / sum(people[g]) for g in "AB"}
    unchecked, _ = tpr_gap(high)

    plain = Part(
        CALCULATION,
        """Find the lender's break-even point. Then suppose that the lender follows the rule of
        maximum profit, and find the gap in true positive rate (TPR). Here a group's TPR is the
        share who get a loan among its applicants who would repay. Use the expected numbers of
        applicants who would repay.""",
        f"""The break-even point is the loss divided by the gain plus the loss, which is
        {loss} / ({gain} + {loss}) = {dec(even)}. The rule of maximum profit lends to everyone
        whose chance is above this point.

        To find how many applicants would repay, multiply each count by its chance. Going down the
        table, this gives {decs(good["A"], 0)} in Group A, whose total is {num(totals["A"])}. In
        Group B it gives {decs(good["B"], 0)}, whose total is {num(totals["B"])}.

        For a group's TPR, add up these numbers in the rows above the break-even point, and divide
        by the group's total. Group B's TPR minus Group A's is {before_sum} = {dec(before)}.""",
        [
            Number("Break-even point", even, slip=("Swapping the gain and the loss", 1 - even)),
            Number("TPR gap", before),
        ],
        ["The break-even point.", "The TPR gap."],
        [
            Mistake(
                "Counting all applicants, and so comparing loan rates in place of TPRs.",
                {"TPR gap": loan_rate["B"] - loan_rate["A"]},
            )
        ],
    )
    proof = Part(
        PROOF,
        f"""The lender now has a third choice, besides refusing and lending. It can pay a fee of
        {fee} to check an applicant. The check shows for certain whether the applicant would repay,
        and the lender then decides whether to lend.

        Prove that the rule of maximum profit now has two thresholds. It refuses applicants whose
        chance is below the lower threshold, lends without a check above the upper threshold, and
        checks everyone in between. Find both thresholds.""",
        f"""Take an applicant whose chance of repaying is $p$. The expected profit from refusing is
        zero, and from lending it is ${gain} p - {loss} (1 - p)$. After a check, the lender lends
        only if the applicant would repay, so there is never a default. It pays the fee either way,
        so the expected profit from checking is ${gain} p - {fee}$.

        Checking beats refusing exactly when ${gain} p > {fee}$, that is, when $p$ is above
        {fee}/{gain} = {dec(low)}. Checking beats lending exactly when the expected loss that it
        avoids is more than the fee, so when ${loss} (1 - p) > {fee}$. That holds when $p$ is below
        1 − {fee}/{loss} = {dec(high)}.

        Since {dec(low)} is less than {dec(high)}, there are three ranges. Below {dec(low)},
        refusing beats checking, and checking beats lending. Between the thresholds, checking beats
        both other choices. Above {dec(high)}, lending beats checking, and checking beats refusing.
        The total profit is a sum over applicants, so making the best choice for each applicant
        gives the maximum profit.""",
        [Number("Lower threshold", low), Number("Upper threshold", high)],
        [
            "Gives the expected profit of all three choices.",
            "Finds both thresholds.",
            "Shows that the stated choice beats both others in each of the three ranges.",
        ],
        [
            Mistake(
                "Charging the fee only when a loan follows the check.",
                {"Lower threshold": 0, "Upper threshold": loss / (loss + fee)},
            ),
            Mistake(
                "Keeping the loss from a default after a check, so that checking never pays.",
                {"Lower threshold": even, "Upper threshold": even},
            ),
        ],
    )
    turned = " The gap also changes sign, so the other group is now ahead." * (before * after < 0)
    checked = Part(
        CALCULATION,
        """Find the TPR gap under the rule in (b). Then compare its size with the size of the gap
        in (a), ignoring their signs. Does the check narrow the gap or widen it?""",
        f"""An applicant who is checked, and who would repay, gets a loan. So everyone who would
        repay now gets a loan, unless their chance is below the lower threshold of {dec(low)}. We
        repeat the calculation in (a) with this threshold, and the gap is {after_sum} =
        {dec(after)}.

        Both groups' TPRs have risen. The size of the gap has gone from {dec(abs(before))} to
        {dec(abs(after))}, so the check {verdict}.{turned}""",
        [Number("New TPR gap", after), Verdict("Effect of the check", verdict)],
        ["The new gap.", "The comparison of the two gaps' sizes."],
        [
            Mistake(
                "Counting the applicants who are checked as refused.",
                {
                    "New TPR gap": unchecked,
                    "Effect of the check": effect(abs(before), abs(unchecked)),
                },
            ),
            Mistake(
                "Comparing the gaps with their signs, and calling the lower one narrower.",
                {"Effect of the check": effect(before, after)},
            ),
        ],
    )
    applicants = table(
        ["Chance of repaying", "Group A", "Group B"],
        zip((dec(p, 2) for p in chances), *people.values(), strict=True),
    )
    text = f"""A made-up lender gains {gain} from a loan that is repaid, and loses {loss} from a
    default. A refusal gains and loses nothing. The lender knows each applicant's true chance of
    repaying. The table shows how many applicants in each group have each chance.

    {applicants}"""
    return Question("Paying to find out", 10, text, [plain, proof, checked])


def hidden_cases(draw: Draw) -> Question:
    tpr_a, found, missed = draw.number(0.62, 0.8), draw.integer(70, 150), draw.integer(60, 120)
    picked, passed = draw.integer(200, 400, 20), draw.integer(1000, 1600, 100)
    sample_picked, sample_passed = picked // 2, passed // 4
    new_picked, new_passed = draw.integer(2, 60), draw.integer(1, 8)
    hidden_picked, hidden_passed = 2 * new_picked, 4 * new_passed
    most, cases = draw.integer(20, 180, 5), found + missed
    recorded = found / cases - tpr_a
    low, high = found / (cases + most) - tpr_a, (found + most) / (cases + most) - tpr_a
    estimate = (found + hidden_picked) / (cases + hidden_picked + hidden_passed) - tpr_a
    replies = {
        "holds wherever the hidden cases are": """Both bounds are below zero, and so is the
        estimate. The clinic should find out now why the model misses more of Group B's cases.""",
        "depends on the second label, which supports it": """Zero lies between the bounds, so the
        records alone cannot settle the question. The estimate is below zero, so the clinic should
        investigate the model, and give the test to a larger sample.""",
        "depends on the second label, which reverses it": """Zero lies between the bounds, so the
        records alone cannot settle the question. The estimate is above zero, because the model
        was picking many cases that the records missed. The clinic should correct its records
        before it changes the model.""",
    }
    verdict = list(replies)[(high > 0) + (estimate > 0)]
    require(verdict == draw.aim(replies), recorded < -0.04, min(abs(high), abs(estimate)) > 0.025)
    require(0.3 * most < hidden_picked + hidden_passed < most, new_picked < 0.4 * sample_picked)

    bounds = Part(
        CALCULATION,
        f"""Find the TPR gap that the records show. A doctor is sure that at most {most} of the
        Group B patients who are recorded as healthy are hidden cases. She does not know whether
        the model picked them. Assuming that she is right, find the lower bound and the upper bound
        of the true TPR gap.""",
        f"""The records show {cases} cases in Group B, of whom the model picked {found}. So the
        recorded gap is {found}/{cases} − {num(tpr_a)} = {dec(recorded)}.

        Every hidden case adds one to the denominator of Group B's TPR. A hidden case who was picked
        adds one to the numerator too, and so raises the TPR. A hidden case who was not picked
        lowers it. The bounds therefore come from having all {most} hidden cases in one column of
        the table. Each column has enough patients who are recorded as healthy to allow this.

        If none was picked, we get the lower bound, {found}/{cases + most} − {num(tpr_a)} =
        {dec(low)}. If all were picked, we get the upper bound, {found + most}/{cases + most} −
        {num(tpr_a)} = {dec(high)}.""",
        [
            Number("Recorded gap", recorded),
            Number("Lower bound", low),
            Number(
                "Upper bound",
                high,
                slip=(
                    "Adding the hidden cases to the numerator only",
                    (found + most) / cases - tpr_a,
                ),
            ),
        ],
        ["The recorded gap.", "The lower bound.", "The upper bound."],
        [
            Mistake(
                "Saying that hidden cases leave the TPR unchanged. "
                "That is guaranteed only if cases are missed at random.",
                {"Lower bound": recorded, "Upper bound": recorded},
            )
        ],
    )
    unscaled = (found + new_picked) / (cases + new_picked + new_passed) - tpr_a
    share = (new_picked + new_passed) / (sample_picked + sample_passed)
    pooled = (found + share * picked) / (cases + share * (picked + passed)) - tpr_a
    second = Part(
        CALCULATION,
        f"""The clinic now gets a second label, from a blood test that is never wrong. Among the
        Group B patients who are recorded as healthy, it tests a random sample of those who were
        picked, and a separate random sample of those who were not. It finds the illness in
        {new_picked} of {sample_picked} who were picked, and in {new_passed} of {sample_passed} who
        were not.

        Use each sample to estimate the number of hidden cases among the patients from whom it was
        drawn. Then estimate the true TPR gap.""",
        f"""Each sample is random, so its share of ill patients estimates the share among the
        patients from whom it was drawn. Among those who were picked, the number of hidden cases is
        about {picked} × {new_picked}/{sample_picked} = {hidden_picked}. Among those who were not,
        it is about {passed} × {new_passed}/{sample_passed} = {hidden_passed}.

        All of these cases join the denominator of Group B's TPR, but only those who were picked
        join the numerator. So the estimated gap is ({found} + {hidden_picked}) / ({cases} +
        {hidden_picked} + {hidden_passed}) − {num(tpr_a)} = {dec(estimate)}.""",
        [
            Number(
                "Estimated gap",
                estimate,
                slip=("Counting only the hidden cases that the samples found", unscaled),
            )
        ],
        ["Both numbers of hidden cases.", "The estimated gap."],
        [
            Mistake(
                "Pooling the two samples, and using one share of hidden cases for both columns.",
                {"Estimated gap": pooled},
            )
        ],
    )
    judge = Part(
        JUDGEMENT,
        """An audit that used only the records found that "the model picks a smaller share of the
        ill patients in Group B than in Group A". Write about 100 words for the clinic. Say whether
        your bounds from (a) are enough to show that this finding holds. Say whether your estimate
        from (b) agrees with the finding. Say what the clinic should do next. Name something that
        your answer assumes.""",
        f"""The bounds on the true gap are {dec(low)} and {dec(high)}, and the second label gives an
        estimate of {dec(estimate)}. So the finding {verdict}. {replies[verdict]} I have assumed
        that the doctor's limit, the blood test and Group A's records are correct. None of these
        figures allows for sampling error, and the estimate rests on the {new_picked + new_passed}
        hidden cases that the samples found.""",
        [Verdict("The finding", verdict)],
        [
            f"Says that the bounds {'do not settle' if high > 0 else 'establish'} the finding, "
            f"and that the estimate {'goes against' if estimate > 0 else 'agrees with'} it. "
            "An answer may add that the estimate is uncertain.",
            "Gives an action that follows. Gathering more evidence counts, if the answer says "
            "what evidence.",
            "Names an assumption, or the sampling error in the estimate.",
        ],
        [
            Mistake(
                "Reading the bounds as a confidence interval. They come from not knowing who the "
                "hidden cases are, and more records of the same kind would not narrow them."
            )
        ],
    )
    records = table(
        ["Group B", "Picked", "Not picked"],
        [["Recorded as ill", found, missed], ["Recorded as healthy", picked, passed]],
    )
    text = f"""A made-up clinic uses a model to pick patients for a visit from a nurse. A group's
    true positive rate (TPR) is the share of its ill patients whom the model picks. Group A's
    records have no errors, and its TPR is {num(tpr_a)}.

    The table counts the patients in Group B. Everyone who is recorded as ill really is ill. But
    some patients who are recorded as healthy are ill too, and we call them hidden cases.

    {records}"""
    return Question("Cases that nobody recorded", 11, text, [bounds, second, judge])


def had_she_been_a_man(draw: Draw) -> Question:
    on_projects, on_rating = -draw.number(0.6, 1.8, 1), -draw.number(0.5, 1.5, 1)
    carried, direct = draw.number(0.3, 0.8, 1), -draw.number(0.8, 2.5, 1)
    for_projects, for_rating = draw.integer(2, 4), draw.integer(2, 5)
    projects, rating = draw.number(3, 7, 1), draw.number(4, 8, 1)
    own_projects, own_rating = projects - on_projects, rating - carried * projects - on_rating
    his_rating = carried * own_projects + own_rating
    score = for_projects * projects + for_rating * rating + direct
    column = score - direct
    path = column - for_rating * on_rating
    total = for_projects * own_projects + for_rating * his_rating
    bar = round(draw.uniform(column, total + 4))
    replies = {
        "she was refused through the paths that the firm rejects": """By its own standard, the firm
        should reopen her case.""",
        "sex decided her case, but only with the paths that the firm accepts": """Removing the
        rejected paths would not get her promoted, so her complaint is about the firm's choice of
        paths.""",
        "she would have been refused as a man too": """Sex lowered her score, but did not decide
        her case. The rejected paths lower every woman's score, so they may decide other cases.""",
    }
    verdict = list(replies)[(path < bar) + (total < bar)]
    require(
        verdict == draw.aim(replies),
        bar > column + 0.3,
        min(abs(bar - path), abs(bar - total)) > 0.3,
    )
    fair = total - column

    steps = Part(
        CALCULATION,
        """Use abduction to find Mina's background, $U_P$ and $U_R$. Then find three scores: her
        real score, her score in the flip test (which changes $A$ but keeps her $P$ and $R$), and
        her counterfactual score had she been a man.""",
        f"""*Abduction.* Put Mina's values and $A = 1$ into the first two equations, and solve for
        her background. Her $U_P$ is {num(projects)} + {num(-on_projects)} = {dec(own_projects, 2)}.
        Her $U_R$ is {num(rating)} − {num(carried)} × {num(projects)} + {num(-on_rating)} =
        {dec(own_rating, 2)}.

        Her real score is {for_projects} × {num(projects)} + {for_rating} × {num(rating)} −
        {num(-direct)} = {dec(score, 2)}. The flip test sets $A = 0$ in the score's equation only.
        That removes the last term, and gives {dec(column, 2)}.

        *Action and prediction.* For the counterfactual, keep her background, and set $A = 0$ in all
        three equations. Her $P$ becomes {num(own_projects)}. The rating depends on this new $P$, so
        her $R$ becomes {num(carried)} × {num(own_projects)} + {term(own_rating)} =
        {num(his_rating)}. Her score as a man is {for_projects} × {num(own_projects)} +
        {for_rating} × {num(his_rating)} = {dec(total, 2)}.""",
        [
            Number("$U_P$", own_projects, 2),
            Number("$U_R$", own_rating, 2),
            Number("Real score", score, 2),
            Number("Score in the flip test", column, 2),
            Number(
                "Score as a man",
                total,
                2,
                slip=("Not passing the change in $P$ on to $R$", path - for_projects * on_projects),
            ),
        ],
        [
            "Both parts of her background.",
            "Her real score, and her score in the flip test.",
            "Her score as a man.",
        ],
        [
            Mistake(
                "Setting the background to zero, in place of keeping Mina's own.",
                {"Score as a man": 0},
            )
        ],
    )
    proof = Part(
        PROOF,
        f"""The firm considers a new score, ${for_projects} P + {for_rating} R + k A$, where $k$ is
        a constant. Prove that exactly one value of $k$ makes this score counterfactually fair. Your
        proof must cover every member of staff. Find that value. With that value of $k$, does the
        score pass the flip test?""",
        f"""We write the score in terms of any person's background and $A$. First put the equation
        for $P$ into the equation for $R$, which gives

        $$R = {num(carried)} U_P + U_R {plus(on_rating + carried * on_projects)} A.$$

        Now put both equations into the score. The coefficient of $U_P$ is {for_projects} +
        {for_rating} × {num(carried)} = {num(for_projects + for_rating * carried)}. Through $P$ and
        $R$, being a woman lowers the score by {for_projects} × {num(-on_projects)} + {for_rating} ×
        {num(-on_rating - carried * on_projects)} = {dec(fair, 2)}. So the new score is

        $${num(for_projects + for_rating * carried)} U_P + {for_rating} U_R
        + (k - {num(fair)}) A.$$

        A counterfactual keeps $U_P$ and $U_R$, and changes only $A$. Whatever a person's
        background, the size of the change in their score is therefore the size of the coefficient
        of $A$. That coefficient is zero if and only if $k$ is {dec(fair, 2)}.

        The flip test keeps $P$ and $R$, so it changes the score by $k$, which is not zero. The
        counterfactually fair score therefore fails the flip test.""",
        [Number("$k$", fair, 2)],
        [
            "Writes the score in terms of any person's background and $A$.",
            "Finds the only $k$, and says that this score fails the flip test.",
        ],
        [
            Mistake("Checking only Mina's score, which proves nothing about the other staff."),
            Mistake("Choosing the $k$ that passes the flip test.", {"$k$": 0}),
        ],
    )
    judge = Part(
        JUDGEMENT,
        f"""Promotion needs a score of {bar}. With the firm's original score, Mina is refused. The
        firm aims at path-specific fairness. It accepts every path from sex to the score that passes
        through $P$, including the path that goes on from $P$ to $R$. It rejects the other paths.

        Using the original equations, find the score that Mina would get if she were treated as a
        man along the rejected paths only. Then write about 100 words. Say whether that score would
        get her promoted, and whether her counterfactual score from (a) would. Say what this shows
        about whether sex decided her case. Argue for or against accepting the paths through
        $P$.""",
        f"""The rejected paths are $A \\to \\text{{score}}$ and $A \\to R \\to \\text{{score}}$. So
        keep Mina's real $P$, and set $A = 0$ in the other two equations. Compared with the flip
        test, her rating rises by {num(-on_rating)}, so her score is {dec(column, 2)} + {for_rating}
        × {num(-on_rating)} = {dec(path, 2)}.

        Promotion needs {bar}. Mina scores {dec(path, 2)} as a man along the rejected paths, and
        {dec(total, 2)} as a man along every path. So {verdict}. {replies[verdict]} I would not
        accept the paths through $P$ if the firm hands out the projects, because it would then be
        holding its own bias against women. If staff choose their projects freely, there is a case
        for accepting them. The equations do not say how projects are assigned, and the choice of
        paths is a value judgement.""",
        [Number("Score without the rejected paths", path, 2), Verdict("Conclusion", verdict)],
        [
            "Finds her score as a man along the rejected paths only.",
            f"Compares that score and her counterfactual score with {bar}, and concludes, in any "
            f"words, that {verdict}.",
            "Gives a reason for either side, such as who assigns the projects, or whether they are "
            "a real qualification. Does not claim that the equations settle the choice.",
        ],
        [
            Mistake(
                "Answering from the flip test alone, which sees only the direct path.",
                {"Score without the rejected paths": column, "Conclusion": list(replies)[2]},
            )
        ],
    )
    text = f"""A made-up firm scores its staff for promotion. The score uses the size $P$ of the
    projects that a person works on, a manager's rating $R$, and the person's sex $A$. Here $A$ is 1
    for a woman and 0 for a man. Each person's background is a pair of exogenous variables, $U_P$
    and $U_R$, which sex does not affect. The true structural causal model is

    $$P = U_P {plus(on_projects)} A,$$

    $$R = {num(carried)} P + U_R {plus(on_rating)} A,$$

    $$\\text{{score}} = {for_projects} P + {for_rating} R {plus(direct)} A.$$

    Mina is a woman, with $P = {num(projects)}$ and $R = {num(rating)}$."""
    return Question("Had she been a man", 12, text, [steps, proof, judge])


def search_and_confirm(draw: Draw) -> Question:
    attributes = [("younger", "older"), ("town", "country"), ("renter", "owner")]
    cells = list(product(*attributes))
    groups = [g for g in product(*((*values, "") for values in attributes)) if any(g)]
    real = draw.aim([True, False])
    planted = draw.pick([g for g in groups if g.count("") < 2])
    fault = draw.pick([-1, 1]) * draw.uniform(0.1, 0.14) * real
    scores = {cell: draw.number(0.22, 0.6) for cell in cells}

    def members(group: tuple[str, ...]) -> list[tuple[str, ...]]:
        return [cell for cell in cells if set(group) <= {*cell, ""}]

    sizes, cases = {}, {}

    def sample(use: str) -> None:
        for cell in cells:
            sizes[use, cell] = draw.integer(70, 130)
            cases[use, cell] = draw.binomial(
                sizes[use, cell], scores[cell] + fault * (cell in members(planted))
            )

    def totals(group: tuple[str, ...], *uses: str) -> tuple[int, int, float, float]:
        """The rows, the claims, and the mean and variance of the claims if the score is right."""
        keys = list(product(uses, members(group)))
        n, p = [sizes[key] for key in keys], [scores[cell] for _, cell in keys]
        variance = dot(n, [chance * (1 - chance) for chance in p])
        return sum(n), sum(cases[key] for key in keys), dot(n, p), variance

    def measure(group: tuple[str, ...], *uses: str) -> tuple[float, float]:
        """The z-score and the error."""
        n, seen, expected, variance = totals(group, *uses)
        return (seen - expected) / sqrt(variance), (seen - expected) / n

    def worked(group: tuple[str, ...], use: str) -> str:
        (n, seen, expected, variance), (z, error) = totals(group, use), measure(group, use)
        excess = f"({seen} − {num(expected)})"
        return f"""The subgroup has {n} `{use}` rows, with {seen} claims. Their scores add up to
        {num(expected)}, and their values of $s(1 - s)$ add up to {dec(variance)}. So the error is
        {excess} / {n} = {dec(error)}, and $z$ is {excess} / √({dec(variance)}) = {dec(z, 2)}."""

    def named(group: tuple[str, ...]) -> str:
        return f"({', '.join(filter(None, group))})"

    sample("search")
    *_, (next_z, _), (top_z, worst) = sorted((abs(measure(g, "search")[0]), g) for g in groups)
    # The first z is in one range whether or not the fault is real, so only the second can tell.
    require(2.3 < top_z < 3.6, top_z - next_z > 0.15)
    sample("confirm")
    (z, error), (new_z, new_error) = measure(worst, "search"), measure(worst, "confirm")
    require(new_z * z > 0 and abs(new_z) > 2.5 if real else abs(new_z) < 1.3)
    verdicts = {True: "the fault is confirmed", False: "the fault is not confirmed"}
    verdict = verdicts[real]
    advice = (
        f"""The score is too {"low" if new_error > 0 else "high"} for this subgroup. I would add the
        error from the fresh rows to its members' scores, and then measure the subgroups that
        overlap it again."""
        if real
        else """I would leave the scores alone, because a correction might only fit noise. A fault
        is still possible, so I would look again with more rows."""
    )
    larger = " Here the fresh error happens to be larger." * (abs(new_error) > abs(error))
    rows = draw.shuffled(
        (use, *cell, scores[cell], int(person < cases[use, cell]))
        for (use, cell), n in sizes.items()
        for person in range(n)
    )
    data = Data("6_made_up_members.csv", csv("use,age,place,home,score,claimed", rows))

    def picking(group: tuple[str, ...], *other_rows: str) -> dict[str, float | str]:
        its_z, its_error = measure(group, "search", *other_rows)
        return {"Worst subgroup": named(group), "Search, $z$": its_z, "Search, error": its_error}

    def confirming(its_z: float, its_error: float) -> dict[str, float]:
        return {"Confirm, $z$": its_z, "Confirm, error": its_error}

    searched = {group: measure(group, "search") for group in groups}
    again = max((measure(group, "confirm") for group in groups), key=lambda pair: abs(pair[0]))
    pooled = measure(worst, "search", "confirm")
    worst_in_file = max(groups, key=lambda g: abs(measure(g, "search", "confirm")[0]))

    search = Part(
        CALCULATION,
        """A subgroup is described by fixing the values of one, two or all three of the attributes.
        How many subgroups are there? Using only the `search` rows, find the worst subgroup, which
        is the one whose $z$ is furthest from zero. Give its $z$, to two decimal places, and its
        error.""",
        f"""For each attribute we can fix one of its two values or leave it out, which makes three
        choices. Leaving out all three attributes describes everyone, so we do not count that. The
        number of subgroups is 3 × 3 × 3 − 1 = 26.

        Computing $z$ for each of them shows that the worst is {named(worst)}.
        {worked(worst, "search")} The next worst subgroup has a $z$ of size {dec(next_z, 2)}.""",
        [
            Verdict("Worst subgroup", named(worst)),
            Number("Search, $z$", z, 2),
            Number("Search, error", error),
        ],
        ["Counts 26 subgroups.", "The worst subgroup.", "Its $z$ and its error."],
        [
            Mistake(
                "Searching only the eight subgroups that fix all three attributes.",
                picking(max(cells, key=lambda g: abs(searched[g][0]))),
            ),
            Mistake(
                "Ranking by the size of the error, which favours small subgroups.",
                picking(max(groups, key=lambda g: abs(searched[g][1]))),
            ),
            Mistake(
                "Taking the highest $z$, and so overlooking scores that are too high.",
                picking(max(groups, key=lambda g: searched[g][0])),
            ),
            Mistake(
                "Searching the whole file, which leaves no fresh rows for (b).",
                picking(worst_in_file, "confirm"),
            ),
        ],
    )
    confirm = Part(
        CALCULATION,
        """Keep the subgroup that you found in (a). Using only the `confirm` rows, find its $z$, to
        two decimal places, and its error.""",
        f"""We measure {named(worst)} alone, on rows that played no part in choosing it.
        {worked(worst, "confirm")}""",
        [Number("Confirm, $z$", new_z, 2), Number("Confirm, error", new_error)],
        ["Both numbers, for the subgroup chosen in (a)."],
        [
            Mistake("Searching again for the worst subgroup in these rows.", confirming(*again)),
            Mistake("Using the subgroup's rows from both parts of the file.", confirming(*pooled)),
        ],
    )
    judge = Part(
        JUDGEMENT,
        """A colleague wants to publish the error from (a), "since its $z$ is beyond 1.96", and to
        add that error to the subgroup's scores. Write about 100 words in reply. Explain why 1.96 is
        a suitable cut-off for only one of your two values of $z$. Say whether (b) confirms that the
        score has a fault in this subgroup, meaning that its true error is not zero. Say which error
        you would publish, and what you would do with the scores.""",
        f"""The $z$ in (a) is the most extreme of 26, so it would often be beyond 1.96 even for a
        perfect score. This is the problem of multiple comparisons. The error in (a) also tends to
        be exaggerated, which is the winner's curse.{larger} The $z$ in (b) is one test, chosen
        before we saw its rows, so the usual cut-off applies. That $z$ is {dec(new_z, 2)}, so
        {verdict}. I would publish the error from the fresh rows, {dec(new_error)}, and say how we
        found the subgroup. {advice}""",
        [Verdict("On fresh rows", verdict)],
        [
            "Explains why the cut-off suits one planned test, and not the worst of many.",
            f"Reports from the `confirm` rows that {verdict}.",
            "Gives an action that follows, and does not claim that the score is right for "
            "everyone.",
        ],
        [
            Mistake(
                "Judging by the $z$ of both parts together, which includes the luck of the search.",
                {"On fresh rows": verdicts[abs(pooled[0]) > Z]},
            ),
            Mistake("Publishing the error from (a) as the best estimate of the subgroup's error."),
        ],
    )
    text = f"""The file `{data.name}` has a row for each of {len(rows)} made-up customers of an
    insurer. The columns `age`, `place` and `home` are three attributes, each with two values. The
    column `score` is the insurer's estimate of the chance that the customer makes a claim, and
    `claimed` says whether they did (1 for yes, and zero for no). The column `use` splits the rows
    into two parts, `search` and `confirm`.

    Write $y$ for a customer's outcome, `claimed`, and $s$ for their score. A subgroup's error is
    the mean of $y - s$ over its members. Its z-score, with both sums taken over its members, is

    $$z = \\frac{{\\sum (y - s)}}{{\\sqrt{{\\sum s (1 - s)}}}}.$$"""
    return Question("Search, then confirm", 13, text, [search, confirm, judge], data)


SET = ProblemSet(
    6,
    "set_up",
    "Question the set-up",
    [pay_to_find_out, hidden_cases, had_she_been_a_man, search_and_confirm],
)
