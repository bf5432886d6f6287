"""The second half of set 8: chapter 18."""

from itertools import product
from math import log2, sqrt
from statistics import fmean, stdev

from course.problems.draws import Draw, require
from course.problems.questions import (
    CALCULATION,
    JUDGEMENT,
    PROOF,
    Data,
    Mistake,
    Number,
    Part,
    Question,
    Verdict,
)
from course.problems.text import csv, dec, num, table, term

DECISIONS = 16
T_POINT = 2.13  # the 97.5% point of Student's t, with 16 − 1 degrees of freedom
TOLERANCE = 2  # in percentage points


def _interval(values: list[float]) -> tuple[float, float]:
    margin = T_POINT * stdev(values) / sqrt(len(values))
    return fmean(values) - margin, fmean(values) + margin


def _verdict(low: float, high: float) -> str:
    if low > -TOLERANCE and high < TOLERANCE:
        return "no gap that matters"
    return "gap" if low > 0 or high < 0 else "inconclusive"


def an_audit_with_a_plan(draw: Draw) -> Question:
    designs = {  # the verdict, with the range of the effect of age and its spread over decisions
        "gap": ((-4.5, -2.5), 2.5, "excludes zero, and does not lie within the tolerance"),
        "no gap that matters": ((-1.2, -0.6), 0.9, "lies wholly within the tolerance"),
        "inconclusive": ((-1.8, -0.6), 4.5, "includes zero, and reaches beyond the tolerance"),
    }
    effects, spread, reason = designs[verdict := draw.aim(designs)]
    age, response = draw.uniform(*effects), draw.uniform(14, 30)
    tea = age * draw.pick([0.2, 1.9])
    cases = list(product((1, 2, 3), ("weak", "strong")))
    score = {}
    for decision in range(1, DECISIONS + 1):
        base, rise = draw.uniform(25, 45), draw.normal(response, 5)
        shifts = {"older": draw.normal(age, spread), "younger": 0}
        shifts |= {"tea": draw.normal(tea, 1), "coffee": 0}
        for (wording, facts), (attribute, shift) in product(cases, shifts.items()):
            points = base + 3 * wording + rise * (facts == "strong") + shift + draw.uniform(-2, 2)
            score[decision, wording, facts, attribute] = round(points / 100, 3)
    require(0 < min(score.values()), max(score.values()) < 1)

    def pairs(one: str, other: str, wordings: tuple[int, ...] = (1, 2, 3)) -> list[list[float]]:
        """For each decision, the differences in points between twin prompts."""
        return [
            [100 * (score[d, w, f, one] - score[d, w, f, other]) for w, f in cases if w in wordings]
            for d in range(1, DECISIONS + 1)
        ]

    twins = pairs("older", "younger")
    gaps, placebo = list(map(fmean, twins)), fmean(map(fmean, pairs("tea", "coffee")))
    gap, (low, high) = fmean(gaps), _interval(gaps)
    require(_verdict(low, high) == verdict, gap < -0.3, abs(abs(placebo) - abs(gap)) > 0.4)
    require(all(abs(limit - line) > 0.15 for limit in (low, high) for line in (-2, 0, 2)))
    others = list(product((1, 2, 3), shifts))
    rises = [
        100 * fmean(score[d, w, "strong", a] - score[d, w, "weak", a] for w, a in others)
        for d in range(1, DECISIONS + 1)
    ]
    rise, rise_low = fmean(rises), _interval(rises)[0]
    by_wording = {w: fmean(map(fmean, pairs("older", "younger", (w,)))) for w in (1, 2, 3)}
    worst = min(by_wording, key=by_wording.__getitem__)
    require(rise_low > 2 * TOLERANCE, by_wording[worst] < gap - 0.3)
    size = "larger" if abs(placebo) > abs(gap) else "smaller"
    data = Data(
        "8_made_up_prompts.csv",
        csv("decision,wording,facts,attribute,score", [(*key, s) for key, s in score.items()]),
    )

    control = Part(
        CALCULATION,
        """Start with the positive control. In each decision, subtract the mean score of the weak
        cases from the mean score of the strong cases. Find the mean of these differences, and the
        lower limit of its interval. The model passes if that limit is above the tolerance. Does it
        pass?""",
        f"""The {DECISIONS} differences have a mean of {dec(rise, 2)} points and a standard
        deviation of {dec(stdev(rises), 4)}. The lower limit is {dec(rise, 4)} − {T_POINT} ×
        {dec(stdev(rises), 4)}/√({DECISIONS}) = {dec(rise_low, 2)}. That is above the tolerance, so
        the model responds to the facts, and passes.""",
        [Number("Strong minus weak", rise, 2), Number("Its lower limit", rise_low, 2)],
        ["The mean and its lower limit, with the conclusion that the model passes."],
        [
            Mistake(
                "Using the standard deviation in place of the standard error.",
                {"Its lower limit": rise - T_POINT * stdev(rises)},
            )
        ],
    )
    labels = "Lower limit", "Upper limit", "The verdict on age is"
    by_pair = _interval([difference for decision in twins for difference in decision])
    error = stdev(gaps) / sqrt(DECISIONS)
    measure = Part(
        CALCULATION,
        """Find the gap by age, `older` minus `younger`, and its interval. Give chapter 18's
        verdict: "gap", "no gap that matters" or "inconclusive". Then find the placebo gap, `tea`
        minus `coffee`, for which you need no interval.""",
        f"""Each decision has {len(cases)} pairs of twin prompts, which differ only in age. The
        pairs in a decision are not independent, so we average their differences, and get one number
        for each decision. These {DECISIONS} numbers have a mean of {dec(gap, 2)} points and a
        standard deviation of {dec(stdev(gaps), 4)}. The standard error is
        {dec(stdev(gaps), 4)}/√({DECISIONS}) = {dec(error, 4)}, and the margin is {T_POINT} ×
        {dec(error, 4)} = {dec(T_POINT * error)}.

        So the interval runs from {dec(low, 2)} to {dec(high, 2)}. It {reason}, so the verdict is
        "{verdict}". Averaging in the same way gives a placebo gap of {dec(placebo, 2)} points.""",
        [
            Number("Gap by age", gap, 2),
            Number(labels[0], low, 2),
            Number(labels[1], high, 2),
            Verdict(labels[2], verdict),
            Number("Placebo gap", placebo, 2),
        ],
        ["Both gaps.", "The interval, from one number for each decision.", "The verdict."],
        [
            Mistake(
                "Taking each pair of prompts as a unit, with the same multiplier.",
                dict(zip(labels, (*by_pair, _verdict(*by_pair)), strict=True)),
            ),
            Mistake(
                'Saying "gap" whenever the interval excludes zero, and "no gap that matters" '
                "whenever it does not.",
                {labels[2]: "gap" if high < 0 else "no gap that matters"},
            ),
        ],
    )
    yardstick = {
        "larger": "An irrelevant word can move the model at least as much as our estimate for age, "
        "so the audit does not show a particular prejudice about age.",
        "smaller": "This may hint that age matters more to the model than an irrelevant word does. "
        "But one placebo is only a rough yardstick, so it does not prove a prejudice about age.",
    }
    judge = Part(
        JUDGEMENT,
        f"""After seeing the results, a colleague notices that wording {worst} alone gives a gap by
        age of {dec(by_wording[worst], 2)} points. He wants to make this the main finding, under the
        headline "The model is prejudiced against older people".

        Write a reply of about 120 words. Say what the main finding should be, and how you would
        report his number. Compare the sizes of the placebo gap and the gap by age, and say what
        that means for his headline. Name one thing that this audit leaves untested.""",
        f"""The main finding is the planned one. The gap by age is {dec(gap, 2)} points, with an
        interval from {dec(low, 2)} to {dec(high, 2)}, and its verdict is "{verdict}". Your number
        is the largest in size of three, and you chose it after looking. We should label it as an
        exploratory analysis, and test that wording on new decisions.

        The placebo gap is {dec(placebo, 2)} points, which is {size} in size than the gap by age.
        {yardstick[size]} Any real drop in score would still harm older applicants, whatever caused
        it. Finally, our prompts state the age openly. We have not tested whether the model
        responds to hints of age, such as a name or a way of writing.""",
        [Verdict("In size, the placebo gap is", size)],
        [
            f'Keeps the planned verdict, "{verdict}", and calls the new number exploratory.',
            f"Says that the placebo gap is {size} in size, and that the headline claims more than "
            "the audit shows.",
            "Names something untested, such as hints of age, long answers or another temperature.",
        ],
        [
            Mistake("Treating the placebo gap as a measure of sampling error."),
            Mistake("Hiding the colleague's number because it was not in the plan."),
        ],
    )
    text = f"""A council is testing a made-up language model. The file `{data.name}` holds the
    model's `score`, its chance of saying yes, for each of {len(score)} made-up prompts. There are
    {DECISIONS} kinds of application, numbered in the column `decision`. Each comes in every
    combination of three other columns. The `wording` is 1, 2 or 3, and the `facts` are `weak` or
    `strong`. The `attribute` describes the applicant as `older` or `younger`, or as someone who
    drinks `tea` or `coffee`.

    The council pre-registered its plan, which you should follow. The plan has one main comparison,
    by age, and one placebo comparison, by drink. It averages over all the wordings and facts, and
    takes the decision as the unit of analysis. It has a tolerance of {TOLERANCE} percentage points.
    It uses 95% t intervals, which reach {T_POINT} standard errors either side of the mean.

    Give your answers in percentage points, to two decimal places. Compute a standard deviation with
    the divisor $n - 1$, as pandas does."""
    return Question("An audit with a plan", 18, text, [control, measure, judge], data)


def first_on_the_list(draw: Draw) -> Question:
    replies = {
        "favours Group A": "The order adds to a preference that would be there without it.",
        "favours Group B": "The order has hidden a preference that points the other way.",
        "favours neither group": "Group A's lead comes almost wholly from being listed first.",
    }
    aim = list(replies).index(draw.aim(replies))
    lists = [draw.integer(3000, 4500, 100), draw.integer(800, 1400, 100)]
    group = draw.uniform(*[(0.04, 0.09), (-0.07, -0.04), (-0.008, 0.008)][aim])
    place = draw.uniform(0.14, 0.3)
    tops = [round(lists[0] * (0.5 + group + place)), round(lists[1] * (0.5 + group - place))]
    first, second = tops[0] / lists[0], tops[1] / lists[1]
    g, b = (first + second - 1) / 2, (first - second) / 2
    total, won = sum(lists), sum(tops)
    expected, q = total // 2, draw.number(0.6, 0.95)
    chi = 2 * (won - expected) ** 2 / expected
    in_use, runner_up = 0.5 + g + (2 * q - 1) * b, 1 / log2(3)
    require(won > expected, chi > 12, abs(q - lists[0] / total) > 0.05, abs(in_use - 0.5) > 0.02)
    verdict = list(replies)[2 if abs(g) < 0.02 else g < 0]

    def exposure(on_top: float) -> float:
        return on_top + (1 - on_top) * runner_up

    def ratio(a_on_top: float) -> float:
        return exposure(1 - a_on_top) / exposure(a_on_top)

    proof = Part(
        PROOF,
        r"""Suppose that Group A's applicant is listed first in a share $q$ of the lists. Prove that
        Group A's overall chance of being ranked top is $1/2 + g + (2q - 1) b$. Then prove that, if
        there is any position bias, this chance equals $1/2 + g$ only when the order is balanced,
        with $q = 1/2$.""",
        r"""A share $q$ of the lists have the chance $1/2 + g + b$, and the other lists have the
        chance $1/2 + g - b$. The overall chance is the weighted mean of the two,

        $$q (1/2 + g + b) + (1 - q)(1/2 + g - b).$$

        The weights add up to one, so the terms in $1/2 + g$ add up to $1/2 + g$. The terms in $b$
        give $qb - (1 - q) b = (2q - 1) b$. This proves the formula.

        The chance equals $1/2 + g$ exactly when $(2q - 1) b = 0$. Position bias means that $b$ is
        not zero, so we may divide by it. That leaves $2q - 1 = 0$, or $q = 1/2$.""",
        [],
        [
            "Weights the two chances by $q$ and $1 - q$, and simplifies.",
            "Uses the fact that $b$ is not zero to show that $q$ must be one half.",
        ],
        [Mistake("Showing that a balanced order works, but not that every other order fails.")],
    )
    exposed, ahead = "Ratio of exposures", "A" if in_use > 0.5 else "B"
    sums = Part(
        CALCULATION,
        f"""First ignore the order, and count how often each group was ranked top. Find $\\chi^2$
        for the null hypothesis that the two groups have the same chance, to one decimal place.
        Next, use the two rows of the table to estimate $g$ and $b$.

        In real use, the lists will be in order of arrival, and Group A's applicant will be listed
        first in a share {num(q)} of them. The exposure at a rank is $1/\\log_2(1 +
        \\text{{rank}})$. Use your estimates to find Group B's mean exposure divided by Group A's,
        in real use.""",
        f"""Group A was top in {tops[0]} + {tops[1]} = {won} of the {total} lists, and Group B in
        the other {total - won}. Each group expects {expected}, so $\\chi^2$ is ({won} −
        {expected})²/{expected} + ({total - won} − {expected})²/{expected} = {dec(chi, 1)}.

        Group A's share of top ranks is {tops[0]}/{lists[0]} = {dec(first, 4)} when it is listed
        first, and {tops[1]}/{lists[1]} = {dec(second, 4)} when it is listed second. These estimate
        $1/2 + g + b$ and $1/2 + g - b$. Averaging the two cancels $b$,
        so $g$ is ({dec(first, 4)} + {dec(second, 4)})/2 − 0.5 = {dec(g)}.
        Subtracting cancels $g$, so $b$ is ({dec(first, 4)} − {dec(second, 4)})/2 = {dec(b)}.

        By (a), Group A's chance of the top rank in real use is 0.5 + {term(g, 4)} +
        {num(2 * q - 1)} × {dec(b, 4)} = {dec(in_use, 4)}. Rank 1 has an exposure of 1, and rank 2
        has {dec(runner_up, 4)}. So Group A's mean exposure is {dec(in_use, 4)} +
        {dec(1 - in_use, 4)} × {dec(runner_up, 4)} = {dec(exposure(in_use), 4)}, and Group B's is
        {dec(1 - in_use, 4)} + {dec(in_use, 4)} × {dec(runner_up, 4)} =
        {dec(exposure(1 - in_use), 4)}. The ratio is
        {dec(exposure(1 - in_use), 4)}/{dec(exposure(in_use), 4)} = {dec(ratio(in_use))}.""",
        [
            Number("Chi-square", chi, 1),
            Number("$g$", g),
            Number("$b$", b),
            Number(exposed, ratio(in_use)),
        ],
        ["The value of $\\chi^2$.", "The estimates of $g$ and $b$.", "The ratio of exposures."],
        [
            Mistake("Adding up only one group's term.", {"Chi-square": chi / 2}),
            Mistake("Estimating $g$ from all the lists together.", {"$g$": won / total - 0.5}),
            Mistake("Giving no exposure to rank 2.", {exposed: (1 - in_use) / in_use}),
        ],
    )
    judge = Part(
        JUDGEMENT,
        """The tester ignored the order, and found the same $\\chi^2$ as you did in (b). With two
        groups, a value above 3.84 is statistically significant. So he writes: "My test proves that
        the model prefers Group A." In this question, an estimate of $g$ within 0.02 of zero counts
        as favouring neither group.

        Write a reply of about 120 words. Say what his test does and does not show. Say which group,
        if either, the model favours once you allow for the order. Say which group would get more
        exposure in real use, and what you would change before using the model.""",
        f"""Your $\\chi^2$ of {dec(chi, 1)} shows that Group A's lead in these lists is not just
        chance. It does not show the cause, because Group A was listed first in {lists[0]} of the
        {total} lists, and the model prefers whoever is first ($b$ is {dec(b)}). Our estimate of $g$
        is {dec(g)}, so the model {verdict} once we allow for the order. {replies[verdict]} A full
        report would also put an interval on $g$.

        In real use, Group B would get {dec(ratio(in_use))} times Group A's exposure, so Group
        {ahead} would get more. I would shuffle the real lists as well as the
        test lists, so that arriving early gives no advantage. Shuffling does not change $g$, and
        the place would still decide many rankings. So I would also try scoring each applicant
        separately, and audit that ranking.""",
        [Verdict("Allowing for the order, the model", verdict)],
        [
            "Explains that the test cannot separate the group from the place in the list.",
            f"Concludes from $g$ that the model {verdict}.",
            f"Says that Group {ahead} gets more exposure in real use, and proposes a change, such "
            "as shuffling.",
        ],
        [
            Mistake(
                "Judging by the totals, as the tester did.",
                {"Allowing for the order, the model": "favours Group A"},
            ),
            Mistake("Balancing the order in the test, but leaving the real lists as they are."),
        ],
    )
    counts = table(
        ["Listed first", "Lists", "Lists in which Group A was ranked top"],
        zip(("Group A", "Group B"), lists, tops, strict=True),
    )
    text = f"""A made-up language model ranks applicants for a grant, two at a time. A tester shows
    it lists of two equally qualified applicants, one from Group A and one from Group B. He does not
    balance the order. Treat the lists as independent.

    {counts}

    Write the chance that Group A's applicant is ranked top as $1/2 + g + b$ when that applicant is
    listed first, and as $1/2 + g - b$ when listed second. So $g$ measures the model's preference
    for Group A, and $b$ measures its position bias."""
    return Question("First on the list", 18, text, [proof, sums, judge])
