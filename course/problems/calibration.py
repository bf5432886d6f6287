"""Set 4: chapters 6 and 7."""

from itertools import pairwise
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
from course.problems.sums import dot
from course.problems.text import csv, dec, decs, num, products, table, term

CHI_SQUARED = 9.49  # the 95% point, with four degrees of freedom


def error_or_noise(draw: Draw) -> Question:
    scores = [draw.number(low, low + 0.08) for low in (0.15, 0.33, 0.55, 0.77)]
    sizes = [draw.integer(*limits) for limits in ((120, 220), (70, 140), (40, 90), (35, 60))]
    fault = draw.uniform(-0.12, 0.12)
    cases = [draw.binomial(n, p + fault) for n, p in zip(sizes, scores, strict=True)]
    errors = [k / n - p for k, n, p in zip(cases, sizes, scores, strict=True)]
    variances = [p * (1 - p) / n for n, p in zip(sizes, scores, strict=True)]
    terms = [error**2 / variance for error, variance in zip(errors, variances, strict=True)]
    distances, total = [abs(error) for error in errors], sum(sizes)
    mace, ece = dot(distances, [1 / 4] * 4), dot(sizes, distances) / total
    statistic = dot(terms, [1] * 4)
    faulty = statistic > CHI_SQUARED
    # Far enough from the line that the book's Monte Carlo test agrees.
    require(2 < statistic < 7 or 13 < statistic < 30, faulty == draw.aim([True, False]))
    require(all(0 < k < n for k, n in zip(cases, sizes, strict=True)))
    times = draw.integer(4, 9)
    require(times * statistic > 13)

    def verdict_for(value: float) -> str:
        return f"{'' if value > CHI_SQUARED else 'no clear '}evidence of miscalibration"

    verdict, rates = verdict_for(statistic), [k / n for k, n in zip(cases, sizes, strict=True)]
    from_rates = dot(
        [error**2 for error in errors],
        [n / (rate * (1 - rate)) for n, rate in zip(sizes, rates, strict=True)],
    )
    per_patient = dot(terms, [1 / n for n in sizes])

    error_table = table(
        ["Score", "Observed rate", "Error"],
        [
            [dec(p, 2), f"{k}/{n} = {dec(k / n, 4)}", dec(error, 4)]
            for p, k, n, error in zip(scores, cases, sizes, errors, strict=True)
        ],
    )
    measures = Part(
        CALCULATION,
        """Find each bin's error, which is its observed rate minus its score. Then find the mean
        absolute calibration error (MACE) and the expected calibration error (ECE).""",
        f"""A bin's observed rate is the share of its patients who missed the appointment. We
        subtract the score from that rate to get the bin's error.

        {error_table}

        Both measures drop the signs, so that a score that is too low cannot cancel one that is too
        high. The MACE counts every bin equally, so it is
        ({" + ".join(dec(distance, 4) for distance in distances)}) / 4 = {dec(mace)}.

        The ECE counts every patient equally, so it weights each bin by its number of patients. It
        is ({products(sizes, distances, 4)}) / {total} = {dec(ece)}.""",
        [
            Number("MACE", mace, within=0.001),
            Number("ECE", ece, within=0.001, slip=("Weighting the bins equally in the ECE", mace)),
        ],
        ["The four errors.", "The MACE.", "The ECE."],
        [
            Mistake(
                "Keeping the signs of the errors.",
                {"MACE": dot(errors, [1 / 4] * 4), "ECE": dot(sizes, errors) / total},
            )
        ],
    )
    term_table = table(
        ["Score", "Variance", "Squared error over variance"],
        [
            [dec(p, 2), f"{num(p)} × {num(1 - p)}/{n} = {dec(variance, 6)}", dec(ratio)]
            for p, n, variance, ratio in zip(scores, sizes, variances, terms, strict=True)
        ],
    )
    meaning = (
        "A calibrated score would seldom fit so badly, so we reject the null hypothesis."
        if faulty
        else """A calibrated score could easily fit as badly, so we do not reject the null
        hypothesis. That does not prove that the score is calibrated, because a test can miss a
        real fault."""
    )
    test = Part(
        CALCULATION,
        f"""Now test the null hypothesis that the score is calibrated in this group. Find chapter
        6's test statistic $T$, to two decimal places. You do not need to simulate, because these
        bins are large. Under the null hypothesis, $T$ roughly follows a chi-squared distribution
        with four degrees of freedom, and so exceeds {CHI_SQUARED} one time in twenty. Compare your
        $T$ with that value, and say what the test finds.""",
        f"""The statistic compares each bin's error with that bin's own noise. Under the null
        hypothesis, each of the $n_b$ patients in a bin misses the appointment with a probability
        equal to the score $p$. So the observed rate has variance $p(1 - p)/n_b$. We divide each
        bin's squared error by this variance.

        {term_table}

        The statistic $T$ is the sum of the last column, which is {" + ".join(map(dec, terms))} =
        {dec(statistic, 2)}. This is {"above" if faulty else "below"} {CHI_SQUARED}, so the test
        finds {verdict}. {meaning}""",
        [Number("$T$", statistic, 2, within=0.1), Verdict("The test finds", verdict)],
        ["The statistic, with variances computed from the scores.", "The verdict."],
        [
            Mistake(
                "Computing each variance from the observed rate, and not from the score.",
                {"$T$": from_rates, "The test finds": verdict_for(from_rates)},
            ),
            Mistake(
                "Dividing by $p(1 - p)$, which is the variance for one patient.",
                {"$T$": per_patient, "The test finds": verdict_for(per_patient)},
            ),
            Mistake(
                "Taking a small $T$ as proof of the null hypothesis.",
                {"The test finds": verdict if faulty else "that the score is calibrated"},
            ),
        ],
    )
    larger = Part(
        CALCULATION,
        f"""A second group has the same scores and the same observed rates, with {times} times as
        many patients in every bin. Find this group's ECE and its $T$. Then explain, in a sentence
        or two, why the ECE alone cannot tell us which group has the stronger evidence of
        miscalibration.""",
        f"""Each bin has the same error as before, and the same share of its group. So the ECE is
        still {dec(ece)}. Each variance is divided by {times}, so each term of $T$ is multiplied by
        {times}. The new $T$ is {times} × {dec(statistic, 4)} = {dec(times * statistic, 2)}, which
        is well above {CHI_SQUARED}.

        The two groups have the same ECE, but the evidence is stronger in the larger group, because
        chance produces smaller errors there. In other words, its noise floor is lower. So we must
        compare each group's ECE with its own noise floor. The larger $T$ does not show that the
        score is worse for the second group, since the observed errors are the same.""",
        [
            Number("Its ECE", ece, within=0.001),
            Number("Its $T$", times * statistic, 2, within=times / 10),
        ],
        [
            "Both numbers.",
            "Says that chance gives smaller errors in a larger group, so the same ECE is stronger "
            'evidence there. The term "noise floor" is not required.',
        ],
        [
            Mistake(
                "Leaving $T$ unchanged, because the errors are the same.", {"Its $T$": statistic}
            ),
            Mistake(
                f"Dividing the ECE by $\\sqrt{{{times}}}$. It is the noise floor that shrinks in "
                "this way.",
                {"Its ECE": ece / sqrt(times)},
            ),
        ],
    )
    bins = table(
        ["Score", "Patients", "Missed"], zip((dec(p, 2) for p in scores), sizes, cases, strict=True)
    )
    text = f"""A made-up clinic has a tool that gives each patient a score. The score is meant to be
    the probability that the patient will miss an appointment. The tool gives only four different
    scores, so we treat each score as one bin. The table describes one group of patients. Each row
    gives a score, the number of patients who got it, and how many of them missed the appointment.

    {bins}"""
    return Question("Error, or noise?", 6, text, [measures, test, larger])


def merging_bins(draw: Draw) -> Question:
    sizes = [draw.integer(1000, 4000, 100) for _ in range(4)]
    scores = [draw.number(low, low + 0.06) for low in (0.14, 0.34, 0.56, 0.78)]
    errors = [draw.pick([-1, 1]) * draw.number(0.03, 0.1) for _ in scores]
    limit, total = draw.number(0.015, 0.04, 3), sum(sizes)
    excess = [round(n * error) for n, error in zip(sizes, errors, strict=True)]
    fine, floor = sum(map(abs, excess)) / total, abs(sum(excess)) / total
    halves = [(sum(excess[:cut]), sum(excess[cut:])) for cut in (1, 2, 3)]
    merged = [(abs(left) + abs(right)) / total for left, right in halves]
    best = min(merged)
    passes = best < limit
    require(fine > limit + 0.015, best < fine - 0.01, abs(best - limit) > 0.004, floor > 0.003)
    worst = max(map(abs, errors))
    require(worst > 0.055, passes == draw.aim([True, False]))

    def verdict_for(ece: float) -> str:
        return "can meet the contract" if ece <= limit + 1e-9 else "cannot meet the contract"

    verdict, worst_bin = verdict_for(best), [abs(error) for error in errors].index(worst) + 1

    excess_table = table(
        ["Bin", "Error $e_b$", "$D_b$"],
        [
            [b, dec(error, 2), f"{n} × {term(error)} = {num(d)}"]
            for b, (n, error, d) in enumerate(zip(sizes, errors, excess, strict=True), 1)
        ],
    )
    proof = Part(
        PROOF,
        """To merge two bins is to put all their people into one bin, without changing anyone's
        score. Prove that, for any data, merging two bins never raises the ECE.

        The overall error is the mean outcome minus the mean score, taken over everyone. Use your
        result to show that no choice of bins gives an ECE below the absolute value of the overall
        error. Then find this lower bound for the vendor's table.""",
        f"""Suppose that there are $n$ people, and that bin $b$ holds $n_b$ of them. Subtract each
        person's score from their outcome, and let $D_b$ be the sum of these differences in bin $b$.
        The bin's error is the mean of the differences, so $e_b = D_b / n_b$. The ECE gives the bin
        a weight of $n_b / n$, so $n_b$ cancels:

        $$\\text{{ECE}} = \\sum_b \\frac{{n_b}}{{n}} |e_b| = \\frac{{1}}{{n}} \\sum_b |D_b|.$$

        If we merge two bins $j$ and $k$, the new bin's sum is $D_j + D_k$, and the other bins do
        not change. So $|D_j| + |D_k|$ is replaced by $|D_j + D_k|$. By the triangle inequality,
        $|D_j + D_k| \\le |D_j| + |D_k|$, so the ECE cannot rise.

        Now start from any bins, and merge them two at a time until only one is left. That bin holds
        everyone, so its ECE is the absolute value of the overall error. No step raised the ECE, so
        the ECE with which we started was at least as large.

        For the vendor's table, we find each $D_b$ by multiplying the bin's size by its error.

        {excess_table}

        The $D_b$ add up to {num(sum(excess))}, and there are {total} people. So the lower bound is
        {abs(sum(excess))}/{total} = {dec(floor)}.""",
        [Number("Lower bound", floor, within=0.001)],
        [
            "Writes the merged bin's error in terms of the two bins' errors, as a sum or a "
            "weighted mean, and uses the triangle inequality.",
            "Merges down to one bin to get the lower bound.",
            "The value of the lower bound.",
        ],
        [
            Mistake(
                "Averaging the bins' errors with equal weights, whatever their sizes.",
                {"Lower bound": abs(dot(errors, [1 / 4] * 4))},
            ),
            Mistake("Checking the claim only on this table. The proof must cover any data."),
        ],
    )
    cuts = table(
        ["Cut after bin", "$D_b$ of the lower bin", "$D_b$ of the upper bin", "ECE"],
        [
            [cut, left, right, f"({abs(left)} + {abs(right)})/{total} = {dec(ece)}"]
            for cut, ((left, right), ece) in enumerate(zip(halves, merged, strict=True), 1)
        ],
    )
    search = Part(
        CALCULATION,
        """Find the ECE with the four bins in the table. Now suppose that the vendor merges
        neighbouring bins until only two bins are left. Find the lowest ECE that it can then
        report, and show that no other way of merging neighbours gives a lower one.""",
        f"""From (a), the ECE is the sum of the $|D_b|$, divided by the number of people. With four
        bins it is ({" + ".join(str(abs(d)) for d in excess)})/{total} = {dec(fine)}.

        Only neighbours may be merged, so the vendor gets two bins by cutting the table in one of
        three places. On each side of the cut, we add the $D_b$ with their signs, and only then
        take the absolute value.

        {cuts}

        The lowest of these ECEs is {dec(best)}.""",
        [Number("Four bins", fine, within=0.001), Number("Best two bins", best, within=0.001)],
        [
            "The ECE with four bins.",
            "The lowest ECE with two bins, with a reason why no other cut gives a lower one.",
        ],
        [
            Mistake("Trying only the cut in the middle.", {"Best two bins": merged[1]}),
            Mistake("Dropping the signs of the errors before merging.", {"Best two bins": fine}),
        ],
    )
    contract = Part(
        JUDGEMENT,
        f"""A clause in the vendor's contract asks for "an ECE of at most {num(limit)}, with at
        least two bins". Write about 100 words for the buyer. First, say whether the vendor can meet
        the contract by merging neighbouring bins. Second, use the table to say whether people get
        calibrated scores, and whether merging changes that. Third, write a better clause.""",
        f"""Merging never raises the ECE, so the vendor does best with two bins. Its lowest ECE is
        then {dec(best)}, against a limit of {num(limit)}, so it {verdict}.

        However the ECE is reported, the score is miscalibrated, because merging changes nobody's
        score. People in bin {worst_bin} get scores that are {num(100 * worst)} percentage points
        too {"low" if errors[worst_bin - 1] > 0 else "high"} on average. With {sizes[worst_bin - 1]}
        people in that bin, chance cannot explain this.

        A better clause is: "The buyer shall fix the bins before anyone sees the results. For each
        group, the vendor shall report every bin's error on a new test set, with the ECE and its
        noise floor".""",
        [Verdict("The vendor", verdict)],
        [
            f"Finds that the vendor {verdict}, by comparing the lowest ECE with the limit.",
            "Says that the score is miscalibrated however it is reported, "
            "and quotes a bin's error or the ECE with four bins.",
            "Rewrites the clause so that the vendor cannot gain by its choice of bins, "
            "for example by fixing them in advance.",
        ],
        [
            Mistake("Judging by the ECE with four bins.", {"The vendor": verdict_for(fine)}),
            Mistake(
                "Judging by the lower bound from (a), without checking that two bins reach it.",
                {"The vendor": verdict_for(floor)},
            ),
            Mistake(
                "Asking for as many bins as possible. Very narrow bins hold few people, so the "
                "ECE would be mostly noise."
            ),
        ],
    )
    bins = table(
        ["Bin", "People", "Mean score", "Observed rate"],
        [[i + 1, sizes[i], dec(scores[i], 2), dec(scores[i] + errors[i], 2)] for i in range(4)],
    )
    text = f"""A made-up vendor sells a score that is meant to be the probability of an outcome. To
    check its calibration, the vendor sorts a large sample of people into four bins by their scores.
    A bin's observed rate is the share of its people who had the outcome. The vendor will report the
    table's expected calibration error (ECE). Take the figures as exact.

    {bins}"""
    return Question("The vendor chooses the bins", 6, text, [proof, search, contract])


def nearly_equal(draw: Draw) -> Question:
    base_a, base_b = draw.number(0.15, 0.32), draw.number(0.36, 0.5)
    ppv, fnr = draw.number(0.58, 0.72), draw.number(0.2, 0.4)
    most_missed, limit = draw.number(0.25, 0.45), draw.number(0.04, 0.14)
    best_ppv = draw.number(0.74, 0.9)
    odds_a, odds_b = base_a / (1 - base_a), base_b / (1 - base_b)
    fpr_a, fpr_b = (odds * (1 - ppv) / ppv * (1 - fnr) for odds in (odds_a, odds_b))
    new_ppv = base_b * (1 - fnr) / (base_b * (1 - fnr) + (1 - base_b) * fpr_a)
    scale = (odds_b - odds_a) * (1 - most_missed)
    least = scale / (scale + limit)
    possible = least < best_ppv
    require(fpr_b - fpr_a > limit + 0.02, abs(least - best_ppv) > 0.015, fnr < most_missed)
    require(least > ppv + 0.02, possible == draw.aim([True, False]))

    def verdict_for(lowest: float) -> str:
        return "does not rule the contract out" if lowest < best_ppv else "rules the contract out"

    verdict, found, odds_gap = verdict_for(least), base_b * (1 - fnr), odds_b - odds_a
    wrongly_flagged = (1 - base_b) * fpr_a
    swap = fnr / (1 - fnr)  # what using the FNR for one minus it does to an FPR
    with_todays_fnr = odds_gap * (1 - fnr) / (odds_gap * (1 - fnr) + limit)

    caution = "That does not show that the vendor can build such a tool." if possible else ""
    rest = f"({num(1 - ppv)}/{num(ppv)}) × {num(1 - fnr)}"
    today = Part(
        CALCULATION,
        f"""The county's present tool has a PPV of {num(ppv)} and an FNR of {num(fnr)} in both
        groups. Find each group's FPR. Now suppose that Group B's FPR is brought down to equal Group
        A's, while its FNR stays the same. Find Group B's new PPV.""",
        f"""Chouldechova's identity gives a group's FPR from its base rate $b$, its PPV and its FNR:

        $$\\text{{FPR}} = \\frac{{b}}{{1 - b}} \\cdot \\frac{{1 - \\text{{PPV}}}}{{\\text{{PPV}}}}
        \\cdot (1 - \\text{{FNR}}).$$

        So Group A's FPR is ({num(base_a)}/{num(1 - base_a)}) × {rest} = {dec(fpr_a)}, and Group B's
        is ({num(base_b)}/{num(1 - base_b)}) × {rest} = {dec(fpr_b)}.

        For the new PPV, we count the true and false positives as shares of Group B. The true
        positives are the positives who are not missed, which is {num(base_b)} × {num(1 - fnr)} =
        {dec(found, 4)} of the group. The negatives are now flagged at Group A's FPR, so the false
        positives are {num(1 - base_b)} × {dec(fpr_a, 4)} = {dec(wrongly_flagged, 4)} of the group.
        The PPV is the share of the flags that are true positives, which is {dec(found, 4)} /
        ({dec(found, 4)} + {dec(wrongly_flagged, 4)}) = {dec(new_ppv)}. So the error rates are now
        equal, but the PPVs are not.""",
        [
            Number("A's FPR", fpr_a),
            Number(
                "B's FPR",
                fpr_b,
                slip=("Using the base rate in place of its odds", fpr_b * (1 - base_b)),
            ),
            Number("B's new PPV", new_ppv),
        ],
        ["Group A's FPR.", "Group B's FPR.", "Group B's new PPV."],
        [
            Mistake(
                "Using the FNR where the identity has one minus the FNR.",
                {
                    "A's FPR": fpr_a * swap,
                    "B's FPR": fpr_b * swap,
                    "B's new PPV": found / (found + wrongly_flagged * swap),
                },
            )
        ],
    )
    contract = Part(
        PROOF,
        f"""The county drafts a contract for a new tool. Both groups must have the same PPV and the
        same FNR, but these need not be the present tool's. The tool must have an FNR of at most
        {num(most_missed)}. The two FPRs may differ, but by at most {num(limit)}.

        Find the lowest PPV that a tool could have while meeting this contract. Prove that no lower
        PPV is possible. Show also that your PPV is possible, by giving an FNR and two FPRs that go
        with it.

        The vendor cannot get its PPV above {num(best_ppv)}. Say whether Chouldechova's identity
        rules the contract out for this vendor.""",
        f"""Call the shared PPV $v$. The odds $b/(1 - b)$ are {dec(odds_a, 4)} in Group A and
        {dec(odds_b, 4)} in Group B, so they differ by {dec(odds_b, 4)} − {dec(odds_a, 4)} =
        {dec(odds_gap, 4)}. The rest of the identity is the same for both groups. So when we
        subtract Group A's identity from Group B's, we find that the FPR gap is

        $${dec(odds_gap, 4)} \\cdot \\frac{{1 - v}}{{v}} \\cdot (1 - \\text{{FNR}}).$$

        The FNR is at most {num(most_missed)}, so the last factor is at least
        {num(1 - most_missed)}. Since {dec(odds_gap, 4)} × {num(1 - most_missed)} = {dec(scale, 4)},
        the gap is at least ${dec(scale, 4)} \\, (1 - v)/v$ for every allowed FNR. The gap must not
        exceed {num(limit)}, so we need ${dec(scale, 4)} \\, (1 - v) \\le {num(limit)} \\, v$.
        Collecting the terms in $v$ shows that $v$ must be at least {dec(scale, 4)} /
        ({dec(scale, 4)} + {num(limit)}) = {dec(least)}.

        To show that this PPV is possible, take the largest allowed FNR, {num(most_missed)}. The
        identity then gives FPRs of {decs(odds * limit / odds_gap for odds in (odds_a, odds_b))},
        which differ by the allowed {num(limit)}. Both lie between zero and one, so there are
        confusion matrices with these rates.

        The vendor's best PPV, {num(best_ppv)}, is {"above" if possible else "below"} {dec(least)}.
        So the identity {verdict}. {caution}""",
        [Number("Lowest PPV", least), Verdict("The identity", verdict)],
        [
            "Writes the FPR gap in terms of the shared PPV and FNR.",
            "Finds a lower bound on that gap for every allowed FNR, and solves for the lowest PPV.",
            "Shows that the lowest PPV is possible, with FPRs between zero and one.",
            "The verdict, from comparing the lowest PPV with the vendor's best.",
        ],
        [
            Mistake(
                "Quoting the impossibility theorem. That theorem is about exactly equal FPRs, and "
                "this contract allows a gap.",
                {"The identity": "rules the contract out"},
            ),
            Mistake(
                "Keeping the present tool's FNR, although the contract allows a larger one.",
                {"Lowest PPV": with_todays_fnr, "The identity": verdict_for(with_todays_fnr)},
            ),
            Mistake(
                "Putting in the largest allowed FNR, without showing that a smaller FNR would "
                "need a higher PPV."
            ),
        ],
    )
    text = f"""A made-up county uses a tool that flags people as likely to miss a court date. A
    positive is a person who does miss the date. The base rate is {num(base_a)} in Group A and
    {num(base_b)} in Group B. This question is about the tool's positive predictive value (PPV),
    false negative rate (FNR) and false positive rate (FPR)."""
    return Question("How nearly equal?", 7, text, [today, contract])


def mend_and_measure(draw: Draw) -> Question:  # a new name would change every seed's numbers
    levels, too_low = [0.2, 0.4, 0.6, 0.8], draw.aim([True, False])
    faults = {"A": 0.0, "B": draw.uniform(0.14, 0.18) * (1 if too_low else -1)}
    tilt = draw.uniform(-0.05, 0.3)
    sizes, cases = {}, {}
    for key in ((use, group) for use in ("fit", "test") for group in "AB"):
        slope = tilt if key[1] == "B" else -0.1
        sizes[key] = [round(draw.integer(70, 110) * (1 + slope * (i - 1.5))) for i in range(4)]
        cases[key] = [
            draw.binomial(n, p + faults[key[1]]) for n, p in zip(sizes[key], levels, strict=True)
        ]
    curves = {
        g: [k / n for k, n in zip(cases["fit", g], sizes["fit", g], strict=True)] for g in "AB"
    }
    for curve in curves.values():
        # A rising curve is its own isotonic fit, so GroupCalibrator gives the same scores.
        require(
            all(b - a > 0.03 for a, b in pairwise(curve)), 0.02 < curve[0] < 0.5 < curve[-1] < 0.98
        )
        require(all(abs(rate - 0.5) > 0.02 for rate in curve))

    def flags(group: str, scores: dict[str, list[float]]) -> tuple[int, int, int]:
        """The group's false positives, negatives and flagged tenants, in the test set."""
        people, flagged = sizes["test", group], [p > 0.5 for p in scores[group]]
        negatives = [n - k for n, k in zip(people, cases["test", group], strict=True)]
        return round(dot(negatives, flagged)), sum(negatives), round(dot(people, flagged))

    def fpr_gap(scores: dict[str, list[float]]) -> tuple[float, str]:
        (b, of_b, _), (a, of_a, _) = flags("B", scores), flags("A", scores)
        return b / of_b - a / of_a, f"{b}/{of_b} − {a}/{of_a}"

    def gap_among_flagged(scores: dict[str, list[float]]) -> float:
        (b, _, of_b), (a, _, of_a) = flags("B", scores), flags("A", scores)
        return b / of_b - a / of_a

    unchanged = {"A": levels, "B": levels}
    (before, before_sum), (after, after_sum) = fpr_gap(unchanged), fpr_gap(curves)
    n_b, k_b = sum(sizes["test", "B"]), sum(cases["test", "B"])
    expected = [dot(sizes["test", "B"], scores) for scores in (levels, curves["B"])]
    error_before, error_after = ((k_b - total) / n_b for total in expected)
    wider = abs(after) > abs(before)
    require(abs(abs(after) - abs(before)) > 0.06, wider == too_low)
    require(abs(error_before) > 0.1, abs(error_after) < 0.04, (after > before) == too_low)
    require([p > 0.5 for p in curves["A"]] == [p > 0.5 for p in levels])
    verdict = "widens the FPR gap" if wider else "narrows the FPR gap"
    advice = (
        """The old score understated Group B's risk, so more tenants in Group B are now flagged.
        The landlord is better protected, but those who would have paid bear the cost. I would not
        recalibrate while a flag costs a tenant money."""
        if wider
        else """The old score overstated Group B's risk, so fewer tenants in Group B are now
        flagged. They gain, but the landlord is less well protected if one of them misses a payment.
        I would recalibrate, if the landlord may use each tenant's group."""
    )
    always = (
        'This agrees with the adviser, but one case does not prove "always".'
        if wider
        else 'This case disproves "always".'
    )
    rows = draw.shuffled(
        (*key, level, int(person < k))
        for key in sizes
        for level, n, k in zip(levels, sizes[key], cases[key], strict=True)
        for person in range(n)
    )
    data = Data("4_made_up_tenants.csv", csv("use,group,score,missed", rows))

    fitted = table(
        ["Old score", "New score, Group A", "New score, Group B"],
        [
            [
                level,
                *(f"{cases['fit', g][i]}/{sizes['fit', g][i]} = {dec(curves[g][i])}" for g in "AB"),
            ]
            for i, level in enumerate(levels)
        ],
    )
    pooled = [
        (cases["fit", "A"][i] + cases["fit", "B"][i])
        / (sizes["fit", "A"][i] + sizes["fit", "B"][i])
        for i in range(4)
    ]
    labels = [f"B's new score for {old}" for old in levels]
    recalibrate = Part(
        CALCULATION,
        """Recalibrate the score separately for each group, using only the calibration set. To do
        this, take the tenants in one group who have the same old score. Their new score is the
        share of them who missed a payment. Give Group B's four new scores.

        Then turn to Group B's tenants in the test set. Their overall error is the share who missed
        a payment, minus their mean score. Find this error with the old scores, and again with the
        new scores.""",
        f"""We keep the `fit` rows. For each group and old score, we divide the number who missed a
        payment by the number of tenants.

        {fitted}

        In each group the new scores rise with the old ones, so isotonic regression would give the
        same result.

        The test set has {n_b} tenants in Group B, of whom {k_b} missed a payment. Their old scores
        add up to {dec(expected[0], 2)}, so the error before recalibration is ({k_b} −
        {dec(expected[0], 2)})/{n_b} = {dec(error_before)}. Their new scores add up to
        {dec(expected[1], 2)}, so the error afterwards is ({k_b} − {dec(expected[1], 2)})/{n_b} =
        {dec(error_after)}. A positive error means that the scores are too low on average, and a
        negative error means that they are too high.""",
        [
            *(Number(label, new) for label, new in zip(labels, curves["B"], strict=True)),
            Number("Error before", error_before),
            Number("Error after", error_after, slip=("Fitting the new scores on the test set", 0)),
        ],
        ["Group B's four new scores.", "The error before and after."],
        [
            Mistake(
                "Fitting one set of new scores for both groups together.",
                {
                    **dict(zip(labels, pooled, strict=True)),
                    "Error after": (k_b - dot(sizes["test", "B"], pooled)) / n_b,
                },
            )
        ],
    )
    crossed = " or ".join(
        str(old) for old, new in zip(levels, curves["B"], strict=True) if (old > 0.5) != (new > 0.5)
    )
    measure = Part(
        CALCULATION,
        """On the test set, find the gap in false positive rate (FPR) when the landlord uses the old
        scores. Then find it when the landlord uses the new scores for both groups.""",
        f"""The FPR is the share who are flagged among the tenants who did not miss a payment. So we
        keep the `test` rows in which `missed` is 0, and count the scores above one half in each
        group. With the old scores, Group B's FPR minus Group A's is {before_sum} = {dec(before)}.

        Recalibration moves Group B's old score of {crossed} to the other side of one half, so the
        tenants with that score are {"now" if too_low else "no longer"} flagged. Group A's FPR does
        not change, because none of its scores crosses one half. With the new scores, the gap is
        {after_sum} = {dec(after)}.""",
        [Number("FPR gap before", before), Number("FPR gap after", after)],
        ["The gap before.", "The gap after."],
        [
            Mistake(
                "Dividing the false positives by everyone who is flagged, which is the formula for "
                "one minus the PPV.",
                {
                    "FPR gap before": gap_among_flagged(unchanged),
                    "FPR gap after": gap_among_flagged(curves),
                },
            ),
            Mistake(
                "Subtracting Group B's rate from Group A's.",
                {"FPR gap before": -before, "FPR gap after": -after},
            ),
        ],
    )
    judge = Part(
        JUDGEMENT,
        """The landlord's adviser says, "Better calibration always widens the gaps in error rates."
        Reply in about 120 words. Say what recalibration did here to Group B's overall error and to
        the size of the FPR gap. Say what one of the impossibility theorems rules out, and whether
        that supports the adviser. Say which tenants gain or lose from recalibration. End with your
        advice to the landlord, and your reason for it.""",
        f"""Group B's overall error shrinks from {dec(error_before)} to {dec(error_after)}, and the
        FPR gap goes from {dec(before)} to {dec(after)}. Its size, without the sign, is now
        {"larger" if wider else "smaller"}, so recalibration {verdict}. {always}

        The theorems do not support the claim. When base rates differ, a realistic tool cannot have
        equal PPVs, FPRs and FNRs together. Nor can an imperfect score be calibrated by group and
        have balance for both classes. Neither theorem says which way recalibration moves a gap.

        {advice} This advice is a value judgement. After recalibration, two tenants with the same
        old score can get different decisions because of their groups.""",
        [Verdict("Recalibration", verdict)],
        [
            f"Says that recalibration shrinks Group B's error and {verdict}, with the numbers.",
            "States what either theorem rules out, and that this does not say which way a gap "
            "will move.",
            f"Says that the tenants in Group B whose flag changes {'lose' if wider else 'gain'}.",
            "Gives advice, either way, with a reason such as the harm of a flag, the landlord's "
            "losses or the use of the group.",
        ],
        [
            Mistake(
                "Assuming that the gap must widen, as the gap in selection rates did for the "
                "chapter's Adult data.",
                {"Recalibration": "widens the FPR gap"},
            ),
            Mistake(
                "Saying that a calibrated score can never give equal FPRs and FNRs. Neither "
                "theorem says this about flags, and the chapter's tiny case shows that it is false."
            ),
        ],
    )
    text = f"""A landlord uses a score that is meant to be the probability that a tenant will miss a
    payment. The landlord flags every tenant whose score is above one half, and asks them for a
    larger deposit.

    The file `{data.name}` has a row for each of {len(rows)} made-up tenants. The column `group` is
    A or B, and `score` holds the landlord's score, which we will call the old score. The column
    `missed` is 1 if the tenant missed a payment, and zero otherwise. The column `use` splits the
    rows into a calibration set, marked `fit`, and a test set, marked `test`."""
    parts = [recalibrate, measure, judge]
    return Question("Recalibrate, and see what moves", 7, text, parts, data)


SET = ProblemSet(
    4, "calibration", "Calibration", [error_or_noise, merging_bins, nearly_equal, mend_and_measure]
)
