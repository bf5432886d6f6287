"""Set 5: chapters 8 and 9."""

from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

import faircode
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
from course.problems.sums import Z, dot, newcombe
from course.problems.text import csv, dec, decs, listed, num, products, table, term


class Method(NamedTuple):
    name: str
    accuracy: float
    rate_a: float
    rate_b: float

    @property
    def gap(self) -> float:
        return self.rate_b - self.rate_a


def quoted(names: list[str]) -> str:
    return listed(f'"{name}"' for name in names)


def read_the_race(draw: Draw) -> Question:
    nobody, lead = draw.number(64, 72, 1), draw.number(7, 11, 1)
    start_a, start_b = draw.number(15, 21, 1), draw.number(30, 38, 1)
    limit, least = draw.integer(3, 6), draw.integer(3, 6)

    def method(name: str, most_cost: float, low: float, high: float) -> Method:
        gap = draw.uniform(low, high)
        rate_a = start_a + (start_b - start_a - gap) * draw.uniform(0.1, 0.9)
        accuracy = nobody + lead - draw.uniform(0.4, most_cost)
        return Method(name, *(round(value, 1) for value in (accuracy, rate_a, rate_a + gap)))

    plain = Method("plain", round(nobody + lead, 1), start_a, start_b)
    thresholds = method("group thresholds", 3.5, 0.3, 2)
    blind = [
        method("constraint", 6, 0.5, 7),
        method("regularizer", 6, 0.5, 7),
        method("averaging", 2, 4, 11),
    ]
    field = [plain, thresholds, *blind]
    for one, other in combinations(field, 2):
        require(abs(one.accuracy - other.accuracy) > 0.25, abs(one.gap - other.gap) > 0.25)
    require(
        all(abs(m.gap - limit) > 0.25 and abs(m.accuracy - nobody - least) > 0.25 for m in field)
    )
    beaten = {
        m.name: [o.name for o in field if o.gap < m.gap and o.accuracy > m.accuracy] for m in field
    }
    frontier = [name for name, rivals in beaten.items() if not rivals]

    def best_of(methods: list[Method]) -> Method | None:
        """The most accurate of those that meet both of the board's limits."""
        within = [m for m in methods if m.gap < limit and m.accuracy > nobody + least]
        return max(within, key=lambda m: m.accuracy, default=None)

    def name_of(method: Method | None) -> str:
        return method.name if method else "none of them"

    chosen, unbanned = best_of(blind[1:]), best_of(field)
    choice = name_of(chosen)
    require(any(beaten.values()), choice == draw.aim(["regularizer", "averaging", "none of them"]))
    rise, fall = thresholds.rate_a - start_a, start_b - thresholds.rate_b
    drop = plain.accuracy - thresholds.accuracy
    down, lost = rise / (rise + fall), drop / lead

    losers = "; ".join(
        f'"{name}" is dominated by {quoted(by)}' for name, by in beaten.items() if by
    )
    front = Part(
        CALCULATION,
        """Find each method's gap in selection rate, in percentage points. We would like a high
        accuracy and a small gap. List the methods in the table that are on the Pareto frontier for
        these two aims.""",
        f"""Each gap is Group B's selection rate minus Group A's. In the table's order, the gaps
        are {decs((m.gap for m in field), 1)} points.

        There are no ties, so one method dominates another if it has both a higher accuracy and a
        smaller gap. Comparing each pair, we find that {losers}. The Pareto frontier holds the
        methods that no other dominates, which are {listed(frontier)}.""",
        [Verdict("On the frontier", listed(frontier))],
        [
            "The five gaps.",
            'The frontier, with no method missing or added. Also listing "always no" is not an '
            "error.",
        ],
        [
            Mistake(
                "Leaving out the plain model because its gap is large. No method is more accurate, "
                "so none dominates it.",
                {"On the frontier": listed(frontier[1:])},
            ),
            Mistake(
                "Keeping only the most accurate method and the one with the smallest gap.",
                {"On the frontier": listed([plain.name, min(field, key=lambda m: m.gap).name])},
            ),
        ],
    )
    cost = Part(
        CALCULATION,
        """Suppose that the agency replaces the plain model with group thresholds. Find the share of
        the plain model's lead that is lost.

        The gap narrows for two reasons: one group's selection rate rises, and the other group's
        falls. Decide which of these changes is levelling down. What share of the narrowing of the
        gap comes from that change?""",
        f"""The plain model's lead is {num(plain.accuracy)} − {num(nobody)} = {num(lead)} points.
        Group thresholds lose {num(plain.accuracy)} − {num(thresholds.accuracy)} = {num(drop)}
        points of accuracy. So the share of the lead that is lost is {num(drop)} / {num(lead)} =
        {dec(lost)}.

        Levelling down closes a gap by making the better-off group worse off. A flag is a harm, and
        Group A was flagged less often, so Group A was better off. Its rate rises by
        {num(thresholds.rate_a)} − {num(start_a)} = {num(rise)} points, and this is levelling down.
        Group B's rate falls by {num(start_b)} − {num(thresholds.rate_b)} = {num(fall)} points, and
        this is levelling up. The gap falls by the sum of the two changes, so the share that comes
        from levelling down is {num(rise)} / ({num(rise)} + {num(fall)}) = {dec(down)}.""",
        [
            Number("Share of the lead lost", lost),
            Number(
                "Share that is levelling down",
                down,
                slip=("Counting the fall in Group B's rate as levelling down", 1 - down),
            ),
        ],
        ["The share of the lead that is lost.", "The share that is levelling down."],
        [
            Mistake(
                "Dividing by the plain model's whole accuracy, and not by its lead.",
                {"Share of the lead lost": drop / plain.accuracy},
            )
        ],
    )

    def check(name: str, m: Method) -> str:
        failed = ["gap"] * (m.gap > limit) + ["lead"] * (m.accuracy < nobody + least)
        result = f"misses the limit on the {' and on the '.join(failed)}" if failed else ""
        return f"""{name} has a gap of {dec(m.gap, 1)} points and a lead of
        {dec(m.accuracy - nobody, 1)}, so it {result or "meets both limits"}."""

    checks = f"{check('The regularizer', blind[1])} {check('Averaging', blind[2])}"
    advice = (
        "It is the most accurate method that meets every condition."
        if chosen
        else "The board must relax a condition, or do without a model."
    )
    if unbanned is None:
        bans = "The bans cost nothing here, since neither banned method meets both limits."
    elif unbanned == chosen:
        bans = "The bans cost no accuracy here, since the board would choose the same without them."
    else:
        price = (
            f"the bans cost {dec(unbanned.accuracy - chosen.accuracy, 1)} points of accuracy"
            if chosen
            else "the bans remove every method that meets both limits"
        )
        bans = f"""Without the bans the board would choose "{unbanned.name}", with a gap of
        {dec(unbanned.gap, 1)} points and an accuracy of {dec(unbanned.accuracy, 1)}%. So {price}.
        Whether they are worth that is a value judgement."""
    selects = "The board's conditions select"
    memo = Part(
        JUDGEMENT,
        f"""The agency's board bans two things: deciding any case at random, and using a person's
        group at the time of the decision. It also sets two limits. The gap must be at most {limit}
        points, and the lead must be at least {least} points. Among the methods that meet all these
        conditions, the board wants the most accurate.

        Write about 120 words for the board. Say which methods the bans rule out, and why. Recommend
        one method, or none. Say whether the board would choose differently without its bans, and if
        so, what the bans cost it. Name one thing that you would check before anyone acts on your
        advice.""",
        f"""Group thresholds need each person's group when they decide, and the constraint picks one
        of several models at random, so the bans rule out both. The plain model's gap of
        {dec(plain.gap, 1)} points is too large. {checks} So I recommend
        {"the regularizer" if choice == "regularizer" else choice}. {advice}

        {bans}

        The table comes from one split and has no intervals, so I would first repeat the benchmark
        on more splits. I would also ask whether fraud is recorded equally well in both groups.""",
        [Verdict(selects, choice)],
        [
            "Rules out group thresholds and the constraint, and names the ban that each breaks.",
            f"Applies both limits to the other methods, and reaches this choice: {choice}.",
            "Uses the table to say what a banned method would have offered, "
            "or that the board would choose no differently without the bans.",
            "Names a check that could change the advice, such as more splits, the error rates, "
            "or how the outcome is recorded.",
        ],
        [
            Mistake(
                "Ruling out averaging. It needs people's groups for training, but not when it "
                "decides.",
                {selects: name_of(best_of([blind[1]]))},
            ),
            Mistake(
                "Ruling out the regularizer. It needs people's groups for training, but its "
                "decisions are blind.",
                {selects: name_of(best_of([blind[2]]))},
            ),
            Mistake(
                "Allowing the constraint because it is blind. It still decides at random.",
                {selects: name_of(best_of(blind))},
            ),
            Mistake("Treating the results of one split as if they had no sampling error."),
        ],
    )
    results = table(
        ["Method", "Accuracy", "A flagged", "B flagged"],
        [[m.name, *(dec(value, 1) for value in m[1:])] for m in field],
    )
    text = f"""A made-up agency flags some people's benefit claims for a fraud check, and being
    flagged is a harm. The agency has run five of chapter 8's methods on one split of its data. The
    table gives each method's accuracy on the test set, and its selection rates in Group A and Group
    B. All the figures are percentages.

    The baseline "always no", which flags nobody, is right {num(nobody)}% of the time. A method's
    lead is its accuracy minus this baseline's accuracy.

    {results}"""
    return Question("Reading the comparison", 8, text, [front, cost, memo])


def best_with_parity(draw: Draw) -> Question:
    share_b = draw.number(0.25, 0.7)
    share_a = 1 - share_b
    top_a, top_b = draw.number(0.15, 0.3), draw.number(0.4, 0.6)
    low_a, low_b = draw.number(0.1, 0.38), draw.number(0.1, 0.38)
    high_a, high_b = draw.number(0.62, 0.9), draw.number(0.62, 0.9)
    masses = [share_a * top_a, share_a * (1 - top_a), share_b * top_b, share_b * (1 - top_b)]
    risks = [high_a, low_a, high_b, low_b]
    right = [high_a, 1 - low_a, high_b, 1 - low_b]
    nobody, free = 1 - dot(masses, risks), dot(masses, right)
    loss_a, gain_b = share_a * (1 - 2 * low_a), share_b * (2 * high_b - 1)
    slope = gain_b - loss_a
    up = slope > 0
    require(abs(slope) > 0.04, up == draw.aim([True, False]))
    rate, per_point = (top_b, loss_a) if up else (top_a, gain_b)
    best = free - per_point * (top_b - top_a)
    verdicts = {True: "is levelling down", False: "is not levelling down"}
    verdict, shares = verdicts[up], [top_a, 1 - top_a, top_b, 1 - top_b]
    group, share, change = ("A", share_a, 1 - 2 * low_a) if up else ("B", share_b, 2 * high_b - 1)
    moved = (
        "also flags some of Group A's low-risk people, and leaves Group B alone"
        if up
        else "flags fewer of Group B's high-risk people, and leaves Group A alone"
    )
    effect = (
        "Group A is made worse off and Group B gains nothing"
        if up
        else "Group B is made better off and Group A loses nothing, which is levelling up"
    )

    plain = Part(
        CALCULATION,
        """Find the accuracy of "always no", the rule that flags nobody. Then find the accuracy of
        the Bayes-optimal classifier, which is the most accurate rule of all.""",
        f"""We first multiply each kind's share of its group by that group's share of the people. In
        the order of the table, the four kinds make up {decs(masses, 4)} of everyone.

        "Always no" is wrong whenever the outcome is positive, so its accuracy is one minus the mean
        risk. That is 1 − ({products(masses, risks)}) = {dec(nobody)}.

        The Bayes-optimal classifier flags the people whose risk $r$ is above one half, who are the
        two high-risk kinds. It is right with probability $r$ for a person whom it flags, and with
        probability $1 - r$ for anyone else. So its accuracy is {products(masses, right)} =
        {dec(free)}.""",
        [Number("Always no", nobody), Number("Most accurate", free)],
        ['The accuracy of "always no".', "The accuracy of the Bayes-optimal classifier."],
        [
            Mistake(
                "Weighting the two groups equally, whatever their sizes.",
                {"Always no": 1 - dot(shares, risks) / 2, "Most accurate": dot(shares, right) / 2},
            ),
            Mistake(
                'Giving the mean risk, which is how often "always no" is wrong.',
                {"Always no": 1 - nobody},
            ),
        ],
    )
    proof = Part(
        PROOF,
        """Now we require demographic parity, so a rule must flag the same share $q$ of each group.
        The rule may use the group. It may also flag just some of the people of one kind, picked at
        random. Find the value of $q$ for the most accurate such rule. Prove that no other rule with
        demographic parity is more accurate.""",
        f"""Flagging a person whose risk is $r$ changes our chance of being right from $1 - r$ to
        $r$, which is a change of $2r - 1$. So moving a flag from a low-risk person to a high-risk
        person in the same group raises the accuracy, and it leaves that group's selection rate
        alone. At any $q$, the best rule therefore flags each group's high-risk people first.

        It remains to choose $q$. We let $q$ grow from zero to one, and ask who gets the new flags.

        While $q$ is below {num(top_a)}, the new flags go to high-risk people in both groups. Their
        $2r - 1$ is positive, so the accuracy rises. Once $q$ is above {num(top_b)}, the new flags
        go to low-risk people in both groups, so the accuracy falls.

        Between these two values, the new flags go to low-risk people in Group A and to high-risk
        people in Group B. The accuracy then follows a straight line. To find its slope, we weight
        each kind's $2r - 1$ by its group's share of the people, which gives {num(share_a)} ×
        {term(2 * low_a - 1)} + {num(share_b)} × {num(2 * high_b - 1)} = {dec(slope, 4)}. So the
        accuracy {"rises" if up else "falls"} along this line, and over all values of $q$ it is
        highest at $q$ = {dec(rate, 2)}.""",
        [Number("Best $q$", rate, 2, within=0)],
        [
            "Shows that within a group, the high-risk people should be flagged first.",
            "Covers every $q$, including values outside the range between the two groups' shares "
            "of high-risk people.",
            "Gives the best $q$, from the sign of the slope or by comparing the two ends of that "
            "range. A proof with a penalty weight, as in the chapter, can earn all three marks.",
        ],
        [
            Mistake(
                "Leaving the groups' sizes out of the slope.",
                {"Best $q$": top_b if round(low_a + high_b, 2) > 1 else top_a},
            ),
            Mistake(
                "Assuming that the two groups should meet half way.",
                {"Best $q$": (top_a + top_b) / 2},
            ),
            Mistake("Comparing two rules, without showing that the best rule is one of them."),
        ],
    )
    cost = Part(
        CALCULATION,
        """Find the accuracy of your rule from (b). Compare each group's selection rate under that
        rule with its rate under the Bayes-optimal classifier. Say whether the rule closes the gap
        by levelling down.""",
        f"""The Bayes-optimal classifier flags {num(top_a)} of Group A and {num(top_b)} of Group B.
        Our rule flags {num(rate)} of each, so it {moved}.

        The decision changes for {num(top_b)} − {num(top_a)} = {num(top_b - top_a)} of Group
        {group}, and that group is {num(share)} of everyone. For each of these people, our chance of
        being right falls by $|2r - 1|$, which is {num(change)}. So the accuracy is {dec(free, 4)} −
        {num(top_b - top_a)} × {num(share)} × {num(change)} = {dec(best)}.

        A flag is a harm, and Group A was flagged less often, so Group A was the better-off group.
        Here {effect}. So the rule {verdict}.""",
        [Number("Accuracy with parity", best), Verdict("The rule", verdict)],
        ["The accuracy.", "The verdict, from which group's selection rate changed."],
        [
            Mistake(
                "Taking levelling down to mean that a selection rate goes down. A flag is a harm, "
                "so a lower rate is a gain.",
                {"The rule": verdicts[not up]},
            ),
            Mistake(
                "Forgetting to multiply the loss of accuracy by the group's share of the people.",
                {"Accuracy with parity": free - (top_b - top_a) * change},
            ),
        ],
    )
    names = ["A, high risk", "A, low risk", "B, high risk", "B, low risk"]
    kinds = table(
        ["Kind", "Share of its group", "Risk"],
        [[name, dec(s, 2), dec(r, 2)] for name, s, r in zip(names, shares, risks, strict=True)],
    )
    text = f"""In a made-up world, Group B is {num(share_b)} of the people, and Group A is the rest.
    Each group has a high-risk kind of person and a low-risk kind. A person's risk is the true
    probability that their outcome is positive.

    A rule decides whom to flag, and being flagged is a harm. The rule knows which row of the table
    a person belongs to, and nothing else about them. Its accuracy is the probability that it makes
    the right decision, which is to flag a person if and only if their outcome is positive.

    {kinds}"""
    return Question("The best that parity allows", 8, text, [plain, proof, cost])


def findings(
    counts: dict[str, tuple[int, int]], tolerance: float, confidence: float = 0.95
) -> pd.DataFrame:
    approved = np.concatenate([np.arange(n) < yes for yes, n in counts.values()])
    region = pd.Categorical.from_codes(
        np.repeat(range(len(counts)), [n for _, n in counts.values()]), list(counts)
    )
    return faircode.gap_findings(
        approved,
        approved,
        sensitive_features=region,
        metrics="selection_rate",
        reference="North",
        tolerance=tolerance,
        confidence=confidence,
    ).loc["selection_rate"]


def by_label(found: pd.DataFrame) -> dict[str, float | str]:
    """A table of findings, under the labels of the key's answers."""
    columns = {", gap": "estimate", ", lower limit": "low", ", upper limit": "high", "": "finding"}
    return {
        f"{region}{ending}": found.at[region, column]
        for region in sorted(found.index)
        for ending, column in columns.items()
    }


def audit_a_file(draw: Draw) -> Question:
    tolerance, rate, n = (
        draw.pick([0.08, 0.09, 0.1]),
        draw.uniform(0.48, 0.56),
        draw.integer(1800, 2100),
    )
    counts = {"North": (round(n * rate), n)}
    # Sizes and shortfalls that tend to give each verdict. The verdict itself is computed.
    shapes = [(1300, 1600, -0.005, 0.015), (250, 500, 0.12, 0.2), (25, 60, 0.03, 0.14)]
    regions = ["East", "South", "West"]
    for region, (fewest, most, low, high) in zip(regions, draw.shuffled(shapes), strict=True):
        size = draw.integer(fewest, most)
        counts[region] = draw.part_of(size, rate - high, rate - low), size
    found, loose, strict = (findings(counts, tolerance, level) for level in (0.95, 0.85, 0.985))
    require(loose["finding"].equals(strict["finding"]), found["finding"].nunique() == 3)
    named = {found.at[region, "finding"]: region for region in regions}
    gap, unknown, cleared = named["gap"], named["inconclusive"], named["no gap that matters"]
    rows = draw.shuffled(
        (region, 1, draw.binomial(1, 0.88)) if person < yes else (region, 0, "")
        for region, (yes, size) in counts.items()
        for person in range(size)
    )
    data = Data("5_made_up_loans.csv", csv("region,approved,repaid", rows))

    def interval(region: str) -> str:
        return f"{dec(found.at[region, 'low'])} to {dec(found.at[region, 'high'])}"

    results = table(
        ["Region", "Approved", "Gap", "Interval", "Verdict"],
        [
            [
                r,
                "{}/{}".format(*counts[r]),
                dec(found.at[r, "estimate"]),
                interval(r),
                found.at[r, "finding"],
            ]
            for r in regions
        ],
    )
    approved_only = findings({r: (yes, yes) for r, (yes, _) in counts.items()}, tolerance)
    by_default = findings(counts, tolerance=0.05)
    uncorrected = {
        f"{r}, {end} limit": value
        for r in regions
        for end, value in zip(
            ("lower", "upper"), newcombe(*counts[r], *counts["North"]), strict=True
        )
    }
    audit = Part(
        CALCULATION,
        f"""Compare the approval rates in the East, South and West with the North's, using
        `faircode.gap_findings`. Its first two arguments are the outcomes and the decisions. A
        selection rate does not use the outcomes, so pass the column `approved` as both. Pass the
        column `region` as `sensitive_features`. Set `metrics="selection_rate"`, `reference="North"`
        and `tolerance={num(tolerance)}`, and leave the other settings alone.

        The result has many columns, and you need four of them. For each of the three regions, hand
        in the gap (`estimate`), the limits of its interval (`low` and `high`) and the verdict
        (`finding`).""",
        f"""We keep every row, because an approval rate counts the refused applicants too. The North
        approved {counts["North"][0]} of its {n} applicants, and each gap is a region's rate minus
        the North's. The function builds each gap's interval from the two rates' Clopper-Pearson
        intervals, with the Bonferroni correction for three comparisons.

        {results}

        The {cleared}'s whole interval lies within the tolerance of ±{num(tolerance)}. The intervals
        for its ratios of approvals and of refusals also lie between the default limits of 0.8 and
        1.25, so it has no gap that matters. The other two intervals reach beyond the tolerance. The
        {gap}'s excludes zero, so its verdict is "gap". The {unknown}'s contains zero, so its
        verdict is "inconclusive".""",
        [
            Verdict(label, value) if isinstance(value, str) else Number(label, value)
            for label, value in by_label(found).items()
        ],
        ["The three gaps.", "The three intervals.", "The three verdicts."],
        [
            Mistake(
                "Dropping the rows with a blank, which leaves only the approved applicants.",
                by_label(approved_only),
            ),
            Mistake(
                "Taking the intervals from `group_gaps`, which makes no Bonferroni correction.",
                uncorrected,
            ),
            Mistake(
                "Leaving out `tolerance`, so that the function uses its default of 0.05.",
                {r: by_default.at[r, "finding"] for r in regions},
            ),
        ],
    )
    summary = Part(
        JUDGEMENT,
        """A manager has drafted a summary of the audit, with two claims. The first is, "Wherever we
        found no significant difference, applicants are treated fairly." The second is, "In every
        region, everyone who repaid had been approved."

        Write a better summary, of about 150 words. For each of the three regions, say what its
        comparison with the North shows. Say whether these results support the first claim. Then
        explain what the second claim tells us about the lender, if anything. End by recommending
        one action.""",
        f"""Applicants in the {gap} are approved less often than those in the North. The gap is
        {dec(found.at[gap, "estimate"])}, with an interval from {interval(gap)}, and the audit does
        not say what causes it. In the {cleared}, the whole interval ({interval(cleared)}) is within
        our tolerance, so we have evidence of no gap that matters in approval rates. The {unknown}
        has only {counts[unknown][1]} applicants. Its interval ({interval(unknown)}) contains both
        zero and gaps that would matter, so we cannot tell whether it has a gap. The first claim
        would clear the {unknown}, so these results do not support it.

        The second claim is true of any lender, because only an approved loan can be repaid. This is
        the problem of selective labels. We do not know whether the refused applicants would have
        repaid, so we cannot measure the false negative rate or the false positive rate.

        We should next find out what causes the gap in the {gap}.""",
        [],
        [
            f"Reports the gap in the {gap} with its size, and does not claim to know its cause.",
            f"Distinguishes evidence of no gap that matters (the {cleared}) from an inconclusive "
            f"result (the {unknown}), and so rejects the first claim.",
            "Explains that only approved applicants have an outcome, so the second claim would be "
            "true of any lender.",
            f"Recommends an action that follows, such as a study of the {gap} or more data on the "
            f"{unknown}.",
        ],
        [
            Mistake(
                f"Clearing the {unknown} because its interval contains zero. The interval also "
                "contains gaps that would matter."
            ),
            Mistake(
                "Filling the blanks with zeros. This assumes that no refused applicant would have "
                "repaid, and so gives every region a false negative rate of zero."
            ),
        ],
    )
    text = f"""You are auditing a lender. The file `{data.name}` has a row for each of {len(rows)}
    made-up applicants for a loan. The column `region` is North, East, South or West. The column
    `approved` says whether the lender approved the loan, and `repaid` says whether the loan was
    repaid. In both columns, 1 means yes and zero means no. A refused applicant had no loan to
    repay, so their entry in `repaid` is blank."""
    return Question("Audit a lender's file", 9, text, [audit, summary], data)


def two_safeguards(draw: Draw) -> Question:
    tolerance, ratio = draw.number(0.03, 0.07), draw.pick([0.75, 0.8, 0.85])
    reference, edge = draw.number(0.08, 0.92), tolerance / (1 - ratio)
    require(edge < 0.42, abs(reference - edge) > 0.025, abs(1 - reference - edge) > 0.025)
    verdicts = [
        "the ratio of yeses can fail",
        "neither ratio can fail",
        "the ratio of noes can fail",
    ]
    verdict = verdicts[(reference > edge) + (reference > 1 - edge)]
    require(verdict == draw.aim(verdicts), tolerance + 0.02 < reference < 0.98 - tolerance)
    yeses, noes = 1 - tolerance / reference, 1 - tolerance / (1 - reference)
    comparisons, gap, error = (
        draw.integer(6, 24),
        -draw.number(0.05, 0.11, 3),
        draw.number(0.018, 0.03, 3),
    )
    z = NormalDist().inv_cdf(1 - 0.025 / comparisons)
    alarm, low, high = 1 - 0.95**comparisons, gap - z * error, gap + z * error
    require(gap + Z * error < -0.004, abs(high) > 0.005, low < -tolerance - 0.005)

    def finding_for(upper: float) -> str:
        return "gap" if upper < 0 else "inconclusive"

    finding, one_tail = finding_for(high), NormalDist().inv_cdf(1 - 0.05 / comparisons) * error
    failing = "Only the ratio of yeses is", "Neither ratio is", "Only the ratio of noes is"

    proof = Part(
        PROOF,
        r"""The reference group gets a yes at the rate $a$, where $t < a < 1 - t$. Another group
        gets a yes at the rate $b$. Treat both rates as exact. The ratio of yeses is $b/a$, and the
        ratio of noes is $(1 - b)/(1 - a)$. A ratio passes if it lies between $L$ and $1/L$, with
        both ends included.

        Prove that the following two statements are equivalent, for any tolerances $t$ and $L$
        between zero and one. That is, show that each statement implies the other.

        Statement one: both ratios pass for every $b$ from $a - t$ to $a + t$.

        Statement two: the rates $a$ and $1 - a$ are both at least $t/(1 - L)$.""",
        r"""We start with the ratio of yeses. As $b$ runs from $a - t$ to $a + t$, the ratio $b/a$
        runs from $1 - t/a$ to $1 + t/a$. So it passes for every $b$ if and only if it passes at
        these two ends.

        At the lower end we need $1 - t/a \ge L$. This is the same as $t/a \le 1 - L$, and so the
        same as $a \ge t/(1 - L)$.

        At the upper end we need $1 + t/a \le 1/L$. Suppose that the lower end passes, so that
        $t/a \le 1 - L$. Then $1 + t/a \le 2 - L$. Also $2 - L \le 1/L$, because the difference
        $1/L - (2 - L)$ equals $(1 - L)^2/L$, which cannot be negative. So the upper end passes
        whenever the lower end does. We have shown that the ratio of yeses passes for every $b$ if
        and only if $a \ge t/(1 - L)$.

        The rates of noes are $1 - a$ and $1 - b$, and $1 - b$ takes every value within $t$ of
        $1 - a$. So the same argument, with $1 - a$ in place of $a$, shows that the ratio of noes
        passes for every $b$ if and only if $1 - a \ge t/(1 - L)$. Together, these two results prove
        the claim.""",
        [],
        [
            "Shows that the lowest ratio of yeses passes if and only if $a \\ge t/(1 - L)$.",
            "Shows that the highest ratio of yeses then passes too.",
            "Carries the argument over to the ratio of noes.",
        ],
        [
            Mistake("Checking only the lower limit $L$, and not the upper limit $1/L$."),
            Mistake("Proving that one statement implies the other, but not the reverse."),
        ],
    )
    apply = Part(
        CALCULATION,
        f"""In this audit, $a = {num(reference)}$. Let $b$ be any rate from $a - t$ to $a + t$. Find
        the lowest possible ratio of yeses. Find the lowest possible ratio of noes. Say which of the
        two ratios can fail, if either can.""",
        f"""The ratio of yeses is lowest when $b = a - t$. It is then {num(reference - tolerance)} /
        {num(reference)} = {dec(yeses)}.

        The ratio of noes is lowest when the other group gets the most yeses, at $b = a + t$. It is
        then (1 − {num(reference + tolerance)}) / (1 − {num(reference)}) = {dec(noes)}.

        By (a), a ratio can fail only if its lowest value is below $L$.
        {failing[verdicts.index(verdict)]} below {num(ratio)}, so {verdict}.""",
        [
            Number("Lowest ratio of yeses", yeses),
            Number("Lowest ratio of noes", noes),
            Verdict("In this audit", verdict),
        ],
        ["Both ratios.", "The verdict."],
        [
            Mistake(
                "Using $b = a - t$ for both ratios, and comparing each with $L$. The noes are "
                "fewest when the yeses are most.",
                {
                    "Lowest ratio of noes": 1 + tolerance / (1 - reference),
                    "In this audit": verdicts[yeses >= ratio],
                },
            )
        ],
    )
    widen = Part(
        CALCULATION,
        f"""The audit makes {comparisons} comparisons. Suppose first that they are independent, that
        every true gap is zero, and that each uses an ordinary 95% interval. Find the family-wise
        error rate, which is the probability that at least one interval excludes zero.

        In the real audit, one estimated gap is {num(gap)}, with a standard error of {num(error)}.
        Use the Bonferroni correction to keep the family-wise error rate at or below 5%. Find this
        gap's corrected interval, which reaches $z$ standard errors to each side of the estimate.
        Take $z$ from the normal distribution. Say which of chapter 9's three verdicts the gap gets,
        with the tolerance $t$.""",
        f"""Each interval avoids a false alarm with probability 0.95. The comparisons are
        independent, so all of them avoid one with probability $0.95^{{{comparisons}}}$. The
        family-wise error rate is therefore $1 - 0.95^{{{comparisons}}}$, which is {dec(alarm)}.

        The Bonferroni correction gives each comparison a chance of 0.05/{comparisons} of a false
        alarm. An interval has two tails, so each tail gets 0.025/{comparisons} =
        {dec(0.025 / comparisons, 5)}. The function `norm.isf` turns this into a $z$ of {dec(z)}.
        The interval reaches {dec(z)} × {num(error)} = {dec(z * error, 4)} to each side of
        {num(gap)}, so it runs from {dec(low)} to {dec(high)}.

        The lower limit is beyond the tolerance of ±{num(tolerance)}, so the verdict cannot be "no
        gap that matters". The interval {"excludes" if high < 0 else "contains"} zero, so the
        verdict is "{finding}".""",
        [
            Number("Family-wise error rate", alarm),
            Number("Lower limit", low, slip=("Keeping $z = 1.96$", gap - Z * error)),
            Number("Upper limit", high),
            Verdict("Verdict", finding),
        ],
        ["The family-wise error rate.", "The corrected interval.", "The verdict."],
        [
            Mistake(
                "Adding up the chances of a false alarm. Their sum is only an upper bound.",
                {"Family-wise error rate": 0.05 * comparisons},
            ),
            Mistake(
                f"Putting the whole of 0.05/{comparisons} in each tail.",
                {
                    "Lower limit": gap - one_tail,
                    "Upper limit": gap + one_tail,
                    "Verdict": finding_for(gap + one_tail),
                },
            ),
            Mistake(
                "Judging by the uncorrected interval.", {"Verdict": finding_for(gap + Z * error)}
            ),
        ],
    )
    text = f"""An auditor compares how often a made-up employer says yes to applicants from
    different groups. She uses two safeguards against a wrong verdict.

    The first safeguard is to check ratios as well as gaps. The largest gap that would not matter
    is her tolerance, $t = {num(tolerance)}$. The lowest ratio of two rates that would not matter is
    $L = {num(ratio)}$. The second safeguard is to widen her intervals, to allow for the number of
    comparisons that she makes."""
    return Question("Two safeguards", 9, text, [proof, apply, widen])


SET = ProblemSet(
    5, "choose", "Choose", [read_the_race, best_with_parity, audit_a_file, two_safeguards]
)
