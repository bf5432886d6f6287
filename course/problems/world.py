"""Set 7: chapters 14 to 16."""

from math import sqrt
from statistics import fmean, variance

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
from course.problems.text import csv, dec, decs, num, products, table

NAMES = 12
T_POINT = 2.07  # the 97.5% point of Student's t, with 2 × 12 − 2 degrees of freedom


def count_the_names(draw: Draw) -> Question:
    replies = {
        "no gap is shown": """Both intervals include zero, so the lists may differ only because of
        the particular names that were chosen. They also include gaps well away from zero, so they
        do not show that the screener is fair.""",
        "there is a gap, but rare names may explain it": """The interval against list A excludes
        zero, but the interval against the control list includes it. So we have not shown that the
        screener responds to the group itself, nor that the group plays no part. Applicants with
        names like those in list B get lower scores, whatever the reason.""",
        "there is a gap, even against rare names": """Both intervals exclude zero. The control names
        are rare too, so the rarity of the names does not explain the whole gap. This still does not
        prove that the screener responds to the group, because the names may also suggest an age or
        a social class.""",
    }
    aim, each = list(replies).index(draw.aim(replies)), draw.integer(15, 25)
    tau = draw.uniform(2, 3)
    drop = tau * draw.uniform(1.4, 2.2)
    shifts = {"A": 0, "B": -drop if aim else -drop / 4, "control": -drop if aim == 1 else 0}
    scores = {}
    for kind, shift in shifts.items():
        centres = [draw.normal(60 + shift, tau) for _ in range(NAMES)]
        scores[kind] = [[round(draw.normal(c, 3), 1) for _ in range(each)] for c in centres]
    means = {kind: [fmean(name) for name in names] for kind, names in scores.items()}
    mean, spread = ({kind: f(values) for kind, values in means.items()} for f in (fmean, variance))
    resumes = {kind: [s for name in names for s in name] for kind, names in scores.items()}
    by_row = {kind: variance(resumes[kind]) for kind in "AB"}
    naive = sqrt((by_row["A"] + by_row["B"]) / (NAMES * each))
    gap, other_gap = (mean["B"] - mean[kind] for kind in ("A", "control"))
    error, other_error = (sqrt((spread["B"] + spread[kind]) / NAMES) for kind in ("A", "control"))
    # Far enough from the line that mean_gaps, with its own degrees of freedom, agrees.
    require(gap / naive < -2.5, gap / error < -2.9 if aim else gap / error > -1.6)
    require(other_gap / other_error < -2.9 if aim == 2 else abs(other_gap / other_error) < 1.3)
    verdict = list(replies)[aim]
    low, high = gap - T_POINT * error, gap + T_POINT * error
    other_low, other_high = other_gap - T_POINT * other_error, other_gap + T_POINT * other_error
    rows = draw.shuffled(
        (kind, f"{kind[0].upper()}{number:02}", score)
        for kind, names in scores.items()
        for number, name in enumerate(names, 1)
        for score in name
    )
    data = Data("7_made_up_resumes.csv", csv("list,name,score", rows))

    merged = resumes["A"] + resumes["control"]
    merged_error = sqrt(by_row["B"] / (NAMES * each) + variance(merged) / len(merged))
    other_naive = sqrt((by_row["B"] + variance(resumes["control"])) / (NAMES * each))
    small, other_small = error / sqrt(each), other_error / sqrt(each)

    by_resume = Part(
        CALCULATION,
        """Find the gap in mean score, list B minus list A. Then find the standard error of this
        gap, with the résumé as the unit of analysis.""",
        f"""The gap is list B's mean score minus list A's, which is {dec(mean["B"], 4)} −
        {dec(mean["A"], 4)} = {dec(gap)}.

        Each list has {NAMES * each} résumés. The variance of their scores is {dec(by_row["B"], 4)}
        in list B and {dec(by_row["A"], 4)} in list A. So the standard error is
        √(({dec(by_row["B"], 4)} + {dec(by_row["A"], 4)}) / {NAMES * each}) = {dec(naive)}.""",
        [Number("Gap", gap), Number("Standard error by résumé", naive)],
        ["The gap and its standard error."],
        [
            Mistake(
                "Including the control names in list A.",
                {"Gap": mean["B"] - fmean(merged), "Standard error by résumé": merged_error},
            )
        ],
    )
    by_name = Part(
        CALCULATION,
        f"""Now make the name the unit of analysis, by treating each name's mean score as one
        observation. Find the standard error of the gap in (a) again. Give the gap's 95% interval,
        which reaches {T_POINT} standard errors to each side of the gap. (With so few names, this
        multiplier comes from the t distribution.) Then find the same kind of interval for list B
        minus the control list. Give the limits to two decimal places.""",
        f"""First find each name's mean score, which leaves {NAMES} observations in each list. Every
        name has the same number of résumés, so the gap is still {dec(gap)}. The variances of the
        names' means are {decs(spread.values(), 4)}, in lists A, B and control.

        Against list A, the standard error is √(({dec(spread["B"], 4)} + {dec(spread["A"], 4)}) /
        {NAMES}) = {dec(error)}. Going {T_POINT} standard errors to each side of the gap gives the
        interval from {dec(low, 2)} to {dec(high, 2)}.

        Against the control list, the gap is {dec(mean["B"], 4)} − {dec(mean["control"], 4)} =
        {dec(other_gap)}. Its standard error is √(({dec(spread["B"], 4)} +
        {dec(spread["control"], 4)}) / {NAMES}) = {dec(other_error)}, so the interval runs from
        {dec(other_low, 2)} to {dec(other_high, 2)}.

        A student who calls `fc.mean_gaps` with the names as `clusters` gets slightly different
        limits, but the same answer to whether each interval includes zero.""",
        [
            Number(
                "Standard error by name",
                error,
                slip=(
                    "Computing the variances with the divisor $n$, in place of $n - 1$",
                    error * sqrt(1 - 1 / NAMES),
                ),
            ),
            Number("Against A, lower limit", low, 2),
            Number("Against A, upper limit", high, 2),
            Number("Against the control, lower limit", other_low, 2),
            Number("Against the control, upper limit", other_high, 2),
        ],
        [
            "The standard error with the name as the unit.",
            "The interval against list A.",
            "The interval against the control list.",
        ],
        [
            Mistake(
                "Dividing the variance of the names' means by the number of résumés.",
                {
                    "Standard error by name": small,
                    "Against A, lower limit": gap - T_POINT * small,
                    "Against A, upper limit": gap + T_POINT * small,
                    "Against the control, lower limit": other_gap - T_POINT * other_small,
                    "Against the control, upper limit": other_gap + T_POINT * other_small,
                },
            )
        ],
    )
    judge = Part(
        JUDGEMENT,
        """A reporter has seen only your answer to (a), and writes that "the screener is proved to
        give people lower scores for belonging to Group B". Write about 120 words in reply. Say
        which unit of analysis is right for this claim, and why. Say what your two intervals from
        (b) show, and what they leave open. Say what you would test next.""",
        f"""The claim is about names like these in general, so the unit of analysis is the name.
        Résumés with one name share that name's effect, so counting them as independent is
        pseudoreplication. The right standard error is {dec(error, 2)}, and not {dec(naive, 2)}. The
        intervals are {dec(low, 2)} to {dec(high, 2)} against list A, and {dec(other_low, 2)} to
        {dec(other_high, 2)} against the control list. So {verdict}. {replies[verdict]} Next I would
        test more names, matched for rarity, and more posts. More résumés under the same names would
        add little.""",
        [Verdict("Conclusion", verdict)],
        [
            "Chooses the name as the unit, because résumés with one name share its effect.",
            f"Reads both intervals correctly: {verdict}.",
            "Says what is still not known, and does not claim proof that the screener responds to "
            "the group, or that it is fair.",
            "Proposes more names, better controls or more posts, and not just more résumés.",
        ],
        [
            Mistake(
                "Making the résumé the unit in both comparisons, because it gives more rows.",
                {"Conclusion": list(replies)[1 + (other_gap / other_naive < -T_POINT)]},
            ),
            Mistake(
                "Proposing only more résumés under the same names. They would not reduce the "
                "uncertainty that comes from having few names."
            ),
        ],
    )
    text = f"""A made-up screener gives each résumé a score, and a higher score is better. The file
    `{data.name}` holds the `score` for each of {len(rows)} made-up résumés, which were all sent for
    one post. Each résumé was given a `name` at random, which the file shows as a code.

    The column `list` says which of three lists the name comes from, and there are {NAMES} names in
    each list. The names in list `A` are common and suggest Group A. Those in list `B` are rare and
    suggest Group B. Those in the `control` list are rare and suggest Group A.

    For the standard error of the gap between two lists, use $\\sqrt{{s_1^2/n_1 + s_2^2/n_2}}$,
    which has one term for each list. Here $n$ is the number of units in the list, and $s^2$ is the
    variance of those units' scores, computed with the divisor $n - 1$."""
    return Question("Count the names", 14, text, [by_resume, by_name, judge], data)


def a_year_later(draw: Draw) -> Question:
    chances = [draw.number(low, low + 0.06) for low in (0.88, 0.72, 0.5, 0.25)]
    shares = [draw.number(0.08, 0.16), draw.number(0.12, 0.22), draw.number(0.2, 0.3)]
    shares.append(round(1 - dot(shares, [1] * 3), 2))
    up, down = draw.integer(40, 80, 5), draw.integer(90, 160, 5)
    even, rate = draw.number(0.81, 0.86), draw.number(0.25, 0.85)
    own = down / (up + down)
    changes = [p * up - (1 - p) * down for p in chances]
    starts = [dot(shares[:band], [1] * band) for band in range(4)]
    lent = [min(max(rate - start, 0), share) for start, share in zip(starts, shares, strict=True)]
    profit, parity = shares[0] * changes[0], dot(lent, changes)
    replies = {
        "lowers the group's mean score": """This is active harm, and relative harm too. Judging by
        Group B's credit scores alone, I would not adopt the rule.""",
        "raises the mean score, but by less than maximum profit does": """This is relative harm. The
        group still gains, but a lower selection rate would do more for its scores.""",
        "raises the mean score by more than maximum profit does": """There is neither active nor
        relative harm, so judging by Group B's credit scores alone I would adopt the rule.""",
    }
    outcome = (parity > 0) + (parity > profit)
    verdict = list(replies)[outcome]
    harm = ["active harm", "relative harm", "neither kind of harm"][outcome]
    require(verdict == draw.aim(replies), abs(parity) > 0.5, abs(parity - profit) > 0.5)
    require(changes[1] > 2, changes[2] < -2, rate > starts[2] + 0.015)
    require(all(abs(rate - start) > 0.015 for start in starts))
    peak, defaults = starts[2], dot(lent, [1 - p for p in chances]) / rate

    whole_bands = dot(
        [share * (part > 0) for share, part in zip(shares, lent, strict=True)], changes
    )

    curve = Part(
        CALCULATION,
        """For each band, find the expected change in the credit score of a person who gets a loan.
        Then find the selection rate at which Group B's outcome curve reaches its peak.""",
        f"""A borrower whose chance of repaying is $p$ gains {up} points with chance $p$, and loses
        {down} with chance $1 - p$. So the expected change is ${up} p - {down} (1 - p)$. For the
        four bands in order, this gives {decs(changes, 2)}.

        The outcome curve shows the whole group's mean change at each selection rate. It rises for
        as long as each new borrower's expected change is positive, which needs a chance above
        {down} / ({up} + {down}) = {dec(own)}. Only the top two bands have such a chance. So the
        peak is at a selection rate of {num(shares[0])} + {num(shares[1])} = {dec(peak, 2)}.""",
        [
            *(Number(f"Band {band}", change, 2) for band, change in enumerate(changes, 1)),
            Number("Selection rate at the peak", peak, 2, within=0),
        ],
        ["The four expected changes.", "The selection rate at the peak."],
        [
            Mistake(
                "Stopping at the bank's break-even point, although further loans help borrowers.",
                {"Selection rate at the peak": shares[0]},
            )
        ],
    )
    rules = Part(
        CALCULATION,
        f"""Find the mean change in credit score over the whole of Group B, including those who are
        refused, under each of two rules. The first is the rule of maximum profit, which lends to
        everyone above the bank's break-even point. The second is demographic parity, which at this
        bank means a selection rate of {num(rate)} for Group B. If that rate covers only part of a
        band, the bank chooses that band's borrowers at random.""",
        f"""A refusal changes nothing. So for each band, we multiply its expected change by the
        share of the whole group who are in that band and get a loan. Then we add up the bands.

        Only the top band is above the bank's break-even point of {num(even)}. So under maximum
        profit, the mean change is {num(shares[0])} × {num(changes[0])} = {dec(profit, 2)}.

        Under demographic parity, the bank works down the bands until it has lent to {num(rate)} of
        the group. The four bands supply {decs(lent, 2)} of that total. So the mean change is
        {products(lent, changes)} = {dec(parity, 2)}.""",
        [
            Number("Under maximum profit", profit, 2),
            Number(
                "Under demographic parity",
                parity,
                2,
                slip=("Averaging over the borrowers only", parity / rate),
            ),
        ],
        ["The mean change under maximum profit.", "The mean change under demographic parity."],
        [
            Mistake(
                "Lending to the whole of the last band that the bank reaches.",
                {"Under demographic parity": whole_bands},
            )
        ],
    )
    judge = Part(
        JUDGEMENT,
        """A director says that demographic parity must help Group B, because more of its members
        get loans. Write about 100 words in reply. Say whether the rule causes active harm, relative
        harm or neither. Some people get a loan under demographic parity but not under maximum
        profit. Say which of these extra borrowers gain on average, and which lose. Say whether
        these figures should settle the bank's choice, and why.""",
        f"""The mean score changes by {dec(parity, 2)} points under demographic parity, and by
        {dec(profit, 2)} under maximum profit. So demographic parity {verdict}. {replies[verdict]}
        An extra loan does not always help. The extra borrowers in band 2 gain on average, but those
        with a lower chance of repaying lose. Of all who borrow under demographic parity, we expect
        {dec(100 * defaults, 0)}% to default. These figures should not settle the choice, because a
        credit score measures only part of a person's well-being. A loan may be worth its risk to
        the borrower, and the bank could lend smaller sums. Weighing these things is a value
        judgement.""",
        [Verdict("Effect of demographic parity", verdict)],
        [
            f"Says that the rule causes {harm}, because it {verdict}.",
            "Says which of the extra borrowers gain on average, and which lose.",
            "Takes a position and gives a reason, such as how well a mean credit score measures "
            "well-being, or what the rule costs the bank or other applicants.",
        ],
        [
            Mistake(
                "Assuming that more loans must mean a larger gain for the group.",
                {"Effect of demographic parity": list(replies)[2]},
            ),
            Mistake(
                "Concluding from this one bank that demographic parity always harms, or always "
                "helps. The result depends on where the rule lands on the outcome curve."
            ),
        ],
    )
    bands = table(
        ["Band", "Share of Group B", "Chance of repaying"],
        [[band + 1, dec(shares[band], 2), dec(chances[band], 2)] for band in range(4)],
    )
    text = f"""At a made-up bank, repaying a loan adds {up} points to a person's credit score, and a
    default takes away {down}. A refusal changes nothing, and the scores have no upper or lower
    limit. The bank's break-even point is a chance of repaying of {num(even)}.

    The table divides Group B's applicants into four bands, by their chance of repaying. The bank
    always lends from the top band downwards. The selection rate is the share of the group who get
    a loan.

    {bands}"""
    return Question("A year later", 15, text, [curve, rules, judge])


def price_of_exploring(draw: Draw) -> Question:
    refused, most = draw.integer(1500, 6000, 100), draw.number(0.5, 0.7)
    target, cost = draw.number(0.03, 0.06, 3), draw.integer(40, 150, 5)
    chance = most / (most + refused * target**2)
    bill = chance * refused * cost
    budget = int(round(bill * draw.uniform(0.6, 1.5), -3))
    enough = budget > bill
    require(0.04 < chance < 0.25, abs(budget / bill - 1) > 0.08, enough == draw.aim([True, False]))

    def judged(its_bill: float) -> str:
        return "the budget is enough" if budget > its_bill else "the budget is not enough"

    def planning(share: float, its_variance: float) -> dict[str, float | str]:
        """The answers that follow from allowing this variance when this share would repay."""
        least = share / (share + refused * its_variance)
        its_bill = least * refused * cost
        return {"Least $q$": least, "Expected cost": its_bill, "For this plan": judged(its_bill)}

    proof = Part(
        PROOF,
        r"""Prove that the expected value of $\hat r$ is $r$, and that its variance is
        $r(1 - q)/(Nq)$. Say where your proof uses positivity, which is the condition $q > 0$. Say
        where it uses the independence of the lender's random choices.

        Begin by writing $\hat r$ as a sum, with one term for each applicant. You may use the fact
        that dividing a random quantity by a constant divides its variance by the square of that
        constant.""",
        r"""Let $y_i$ be one if applicant $i$ would repay, and zero otherwise. These values are
        fixed, and they add up to $Nr$. Let $I_i$ be one if applicant $i$ is chosen for a loan, and
        zero otherwise. Only the $I_i$ are random. The lender sees a repaid loan exactly when
        $I_i y_i = 1$, so

        $$\hat r = \frac{1}{Nq} \sum_i I_i y_i.$$

        Dividing by $q$ needs positivity. Each $I_i$ has the expected value $q$, so the sum has the
        expected value $q \sum_i y_i = qNr$. Dividing by $Nq$ shows that the expected value of
        $\hat r$ is $r$.

        Each $I_i$ has the variance $q(1 - q)$. So the term $I_i y_i$ has that variance for each of
        the $Nr$ applicants who would repay, and is always zero for the others. The choices are
        independent, so the variances add, and the sum has the variance $Nr \, q(1 - q)$. Dividing
        the sum by $Nq$ divides its variance by $(Nq)^2$, which leaves $r(1 - q)/(Nq)$.""",
        [],
        [
            "Writes the estimate as a sum over applicants, "
            "or the number of repaid loans as binomial with $Nr$ trials.",
            "Proves the expected value, and notes that the weight needs $q > 0$.",
            "Proves the variance, and says where independence is used.",
        ],
        [
            Mistake(
                "Quoting the variance $r(1 - r)/n$. That formula is for a share of a sample of "
                "fixed size $n$, but here the number of loans is random."
            )
        ],
    )
    plan = Part(
        CALCULATION,
        f"""The lender is sure that $r$ is at most {num(most)}. It wants the standard deviation of
        $\\hat r$ to be at or below {num(target)}, for every such $r$. Find the least $q$ that
        achieves this.

        The loans that are given at random lose money. Each costs the lender {cost} on average, and
        its budget for them is {budget}. Find the expected total cost at your value of $q$, to the
        nearest whole number. Is the budget enough to cover that cost?""",
        f"""The variance in (a) rises with $r$, so the worst case is the largest possible $r$, which
        is {num(most)}. The standard deviation may be at most {num(target)}, so the variance may be
        at most the square of that limit. We need

        $$\\frac{{{num(most)} (1 - q)}}{{{refused} q}} \\le {num(target)}^2.$$

        Multiply both sides by ${refused} q$. Since {refused} × {num(target)}² =
        {num(refused * target**2)}, this gives
        ${num(most)} (1 - q) \\le {num(refused * target**2)} q$. Collecting the terms in $q$ gives
        ${num(most)} \\le ({num(most)} + {num(refused * target**2)}) q$. So the least $q$ is
        {num(most)} / ({num(most)} + {num(refused * target**2)}) = {dec(chance)}.

        The lender expects to make $qN$ loans, so the expected cost is {dec(chance, 6)} × {refused}
        × {cost} = {dec(bill, 0)}. The lender has {budget}, so {judged(bill)}.""",
        [
            Number(
                "Least $q$",
                chance,
                within=0.001,
                slip=("Dropping the factor $1 - q$", most / (refused * target**2)),
            ),
            Number("Expected cost", bill, 0, within=round(refused * cost / 1000)),
            Verdict("For this plan", judged(bill)),
        ],
        [
            "Takes the largest possible $r$ as the worst case.",
            "The least $q$.",
            "The expected cost.",
            "Says whether the budget is enough.",
        ],
        [
            Mistake(
                "Taking one half as the worst case, as for an ordinary share.",
                planning(0.5, target**2),
            ),
            Mistake(
                "Using the limit on the standard deviation as the limit on the variance, "
                "without squaring it.",
                planning(most, target),
            ),
        ],
    )
    text = f"""A made-up lender's usual rule would refuse $N = {refused}$ applicants. Whether each
    of them would repay is fixed, but the lender does not know it. Write $r$ for the share of them
    who would repay.

    To learn $r$, the lender uses exploration. It gives each of these applicants a loan at random,
    with chance $q$, independently of the others. It then estimates $r$ by inverse probability
    weighting: it counts each repaid loan as $1/q$, adds up these counts, and divides the total by
    $N$. Call this estimate $\\hat r$."""
    return Question("The price of exploring", 15, text, [proof, plan])


def ratios_and_alternatives(draw: Draw) -> Question:
    scale = draw.pick([1, 1, 8])
    sizes = {
        g: draw.integer(*limits) * scale
        for g, limits in (("A", (180, 300)), ("B", (50, 130)), ("C", (90, 160)))
    }
    top = draw.uniform(0.36, 0.5)
    ratios = {"A": (0.98, 1.0), "B": (0.55, 0.9), "C": (0.9, 0.97)}
    chosen = {g: draw.part_of(sizes[g], top * low, top * high) for g, (low, high) in ratios.items()}
    sizes["D"], sizes["Unknown"] = draw.integer(4, 6) * scale, draw.integer(15, 40) * scale
    chosen |= {
        "D": draw.part_of(sizes["D"], 0.55, 0.8),
        "Unknown": draw.part_of(sizes["Unknown"], 0.25, 0.45),
    }
    rate, everyone = {g: chosen[g] / sizes[g] for g in sizes}, sum(sizes.values())
    ratio = {g: rate[g] / rate["A"] for g in "BCD"}
    pooled = (chosen["A"] + chosen["B"]) / (sizes["A"] + sizes["B"])
    error = sqrt(pooled * (1 - pooled) * (1 / sizes["A"] + 1 / sizes["B"]))
    z = (rate["B"] - rate["A"]) / error
    replies = {
        "under four-fifths, and significant": """The observed gap is large, and chance is a poor
        explanation for it.""",
        "under four-fifths, but not significant": """The observed gap is large, but with so few
        applicants it could be due to chance.""",
        "above four-fifths, but significant": """The observed gap is modest, but chance is a poor
        explanation for it.""",
    }
    under, significant = ratio["B"] < 0.8, z < -Z
    require(under or significant, abs(ratio["B"] - 0.8) > 0.015, abs(z + Z) > 0.25)
    verdict = list(replies)[(not significant) + 2 * (not under)]
    require(verdict == draw.aim(replies), ratio["B"] + 0.02 < ratio["C"] < 0.985, ratio["D"] > 1.05)
    require(sizes["D"] / (everyone - sizes["Unknown"]) < 0.018)

    accuracy, start = draw.number(78, 85, 1), round(ratio["B"] + draw.uniform(-0.02, 0.02), 2)
    costs = [draw.number(0.1, 0.4, 1), draw.number(0.1, 0.4, 1), draw.number(0.7, 1.4, 1)]
    gains = [draw.number(0.02, 0.04), draw.number(0.05, 0.08), draw.number(0.09, 0.12)]
    fresh = [round(gain * draw.uniform(0, 1.1), 2) for gain in gains]
    margin, order = draw.number(0.02, 0.04), draw.shuffled(range(3))
    require(abs(fresh[1] - margin) > 0.005, start + gains[2] < 1)

    def choosing(candidate: int) -> dict[str, str]:
        """The candidate's name on the sheet, and what the test set says about it."""
        found = "holds up" if fresh[candidate] > margin else "is not confirmed"
        return {
            "Model chosen": f"model {order.index(candidate) + 1}",
            "Its gain": f"{found} on the test set",
        }

    model, gain = choosing(1).values()
    advice = (
        "The interval excludes zero, so we should consider adopting this model."
        if fresh[1] > margin
        else "The interval includes zero, so we have not shown a gain. A further search might "
        "still find a less discriminatory alternative."
    )

    audit = Part(
        CALCULATION,
        """A group's impact ratio is its selection rate divided by the rate of the reference group.
        As in chapter 16, the reference is the group with the highest rate, except that a group with
        under 2% of all the applicants is never the reference. The row marked Unknown counts towards
        all the applicants, but it is never the reference either. Say which group is the reference,
        and why. Then find the impact ratios of Groups B, C and D.""",
        f"""A selection rate is the number selected divided by the number of applicants. Group A's
        rate is {chosen["A"]}/{sizes["A"]} = {dec(rate["A"], 4)}, and the rates of Groups B, C and D
        are {decs((rate[g] for g in ratio), 4)}.

        Group D has the highest rate, but it has only {sizes["D"]} of the {everyone} applicants,
        which is under 2%. So the reference is Group A, which has the highest rate of the other
        groups. Dividing by Group A's rate gives impact ratios of {decs(ratio.values())}. Group D's
        ratio is above one because its rate is higher than the reference group's.""",
        [
            Number(
                "Ratio, B",
                ratio["B"],
                slip=("Making Group D the reference", rate["B"] / rate["D"]),
            ),
            Number("Ratio, C", ratio["C"]),
            Number("Ratio, D", ratio["D"]),
        ],
        ["The reference group, with the reason.", "The three impact ratios."],
        [Mistake("Assuming that an impact ratio cannot be above one.", {"Ratio, D": 1})],
    )
    by_ratio_alone = next(iter(replies)) if under else "above four-fifths, and not significant"
    test = Part(
        CALCULATION,
        r"""Compare Group B with the reference group by the two-proportion z-test. The gap is Group
        B's selection rate minus the reference group's. For groups of different sizes, its standard
        error is $\sqrt{r(1 - r)(1/n_1 + 1/n_2)}$. Here $r$ is the selection rate of the two groups
        taken together, and $n_1$ and $n_2$ are their numbers of applicants.

        Find $z$, which is the gap divided by its standard error, to two decimal places. The gap is
        significant if $z$ is further than 1.96 from zero. Is it significant? Does Group B's impact
        ratio pass the four-fifths rule?""",
        f"""Taken together, Groups A and B have a selection rate of
        {chosen["A"] + chosen["B"]}/{sizes["A"] + sizes["B"]} = {dec(pooled, 4)}. The standard error
        is √({dec(pooled, 4)} × (1 − {dec(pooled, 4)}) × (1/{sizes["B"]} + 1/{sizes["A"]})) =
        {dec(error, 5)}. So $z$ is ({dec(rate["B"], 5)} − {dec(rate["A"], 5)}) / {dec(error, 5)} =
        {dec(z, 2)}.

        The size of $z$ is {"above" if significant else "below"} 1.96, so the gap is
        {"significant" if significant else "not significant"}. Group B's impact ratio,
        {dec(ratio["B"])}, is {"below" if under else "above"} 0.8, so it
        {"fails" if under else "passes"} the four-fifths rule. In short, the result is
        {verdict}.""",
        [Number("$z$", z, 2), Verdict("Group B's result", verdict)],
        ["The value of $z$.", "The results of both the test and the four-fifths rule."],
        [
            Mistake("Subtracting Group B's rate from the reference group's.", {"$z$": -z}),
            Mistake(
                "Calling the gap significant exactly when the ratio is under four-fifths.",
                {"Group B's result": by_ratio_alone},
            ),
        ],
    )
    search = table(
        ["Model", "Validation accuracy, %", "Validation ratio", "Gain in ratio, test set"],
        [
            ["in use", dec(accuracy, 1), dec(start, 2), ""],
            *(
                [
                    str(place),
                    dec(accuracy - costs[i], 1),
                    dec(start + gains[i], 2),
                    f"{dec(fresh[i], 2)} ± {num(margin)}",
                ]
                for place, i in enumerate(order, 1)
            ),
        ],
    )
    judge = Part(
        JUDGEMENT,
        f"""The tool in (a) is the firm's model in use. The firm searched for a less discriminatory
        alternative among three candidate models. It fixed its rule for choosing before it saw any
        results. A candidate is accurate enough if it loses at most half a percentage point of
        accuracy on the validation set, compared with the model in use. Among the candidates that
        are accurate enough, the firm chooses the one that gives Group B the highest impact ratio on
        the validation set.

        The last column below comes from a separate test set. It shows how much each candidate
        raises Group B's impact ratio above that of the model in use, with a 95% interval. We say
        that a gain holds up if its whole interval is above zero.

        {search}

        Write about 150 words for the firm's lawyer. Explain what the impact ratio in (a) and the
        z-test in (b) each tell you about Group B. Say which model the firm's rule chooses, and
        whether its gain holds up on the test set. Say what these calculations cannot decide, and
        what other evidence the lawyer would need.""",
        f"""The impact ratio says how large a gap is, and the z-test says whether chance could
        explain it. Group B's ratio is {dec(ratio["B"], 2)}, and the result is {verdict}.
        {replies[verdict]}

        Model {order.index(2) + 1} has the highest ratio on the validation set, but it loses
        {dec(costs[2], 1)} percentage points of accuracy, which is more than our limit. Of the other
        two candidates, {model} has the higher ratio, so our rule chooses it. Its gain of
        {dec(fresh[1], 2)} ± {num(margin)} {gain}. {advice}

        We do not know the group of {sizes["Unknown"]} applicants, and they could change the ratios.
        These figures cannot establish business necessity, which needs evidence that the tool
        measures something that the job needs. Nor can they say whether using the tool is lawful.
        We leave those questions to you.""",
        [Verdict("Model chosen", model), Verdict("Its gain", gain)],
        [
            "Explains that the ratio is about size and the z-test about chance, and gives Group "
            "B's result.",
            f"Chooses {model}, from the validation set alone.",
            f"Reads that model's interval correctly: the gain {gain}.",
            "Leaves the legal conclusion open, and names something that it needs, "
            "such as evidence of business necessity.",
        ],
        [
            Mistake(
                "Choosing between the accurate-enough candidates by their gains on the test set.",
                choosing(0 if fresh[0] > fresh[1] else 1),
            ),
            Mistake("Ignoring the limit on the loss of accuracy.", choosing(2)),
            Mistake("Calling the tool lawful or unlawful on the strength of these figures."),
        ],
    )
    text = f"""A made-up firm audits a tool that selects applicants for interview. The table counts
    the applicants in each of four groups, and how many of them the tool selected. The row marked
    Unknown counts those who did not state their group. This is an exercise in arithmetic and
    reporting, and is not legal advice.

    {table(["Group", "Applicants", "Selected"], [[g, sizes[g], chosen[g]] for g in sizes])}"""
    return Question("Ratios, a test and an alternative", 16, text, [audit, test, judge])


SET = ProblemSet(
    7,
    "world",
    "In the world",
    [count_the_names, a_year_later, price_of_exploring, ratios_and_alternatives],
)
