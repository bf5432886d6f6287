"""Set 1: chapter 1."""

from math import ceil, hypot, sqrt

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
from course.problems.sums import Z, newcombe, wilson
from course.problems.text import csv, dec, num, table


def four_criteria(draw: Draw) -> Question:
    n_a, n_b = draw.integer(180, 320), draw.integer(90, 170)
    qualified_a, qualified_b = draw.part_of(n_a, 0.35, 0.6), draw.part_of(n_b, 0.35, 0.6)
    tp_a, tp_b = draw.part_of(qualified_a, 0.68, 0.88), draw.part_of(qualified_b, 0.45, 0.7)
    fp_a, fp_b = (
        draw.part_of(n_a - qualified_a, 0.08, 0.3),
        draw.part_of(n_b - qualified_b, 0.08, 0.3),
    )
    yes_a, yes_b = tp_a + fp_a, tp_b + fp_b
    fractions = {
        "Selection": (yes_b, n_b, yes_a, n_a),
        "TPR": (tp_b, qualified_b, tp_a, qualified_a),
        "FPR": (fp_b, n_b - qualified_b, fp_a, n_a - qualified_a),
        "PPV": (tp_b, yes_b, tp_a, yes_a),
    }
    gaps = {name: b / of_b - a / of_a for name, (b, of_b, a, of_a) in fractions.items()}
    ratio = (yes_b / n_b) / (yes_a / n_a)
    rejections = (1 - yes_a / n_a) / (1 - yes_b / n_b)
    needed = qualified_b * tp_a / qualified_a
    extra = ceil(needed) - tp_b
    new_gap = (tp_b + extra) / (yes_b + extra) - tp_a / yes_a
    below = "below four-fifths" if ratio < 0.8 else "above four-fifths"
    require(min(map(abs, gaps.values())) > 0.01, ratio < 0.95, abs(ratio - 0.8) > 0.015)
    require(extra >= 2, 0.15 < needed % 1 < 0.85, (ratio < 0.8) == draw.aim([True, False]))

    counts = table(
        ["", "Group A", "Group B"],
        [
            ["Applicants", n_a, n_b],
            ["Qualified", qualified_a, qualified_b],
            ["Invited", yes_a, yes_b],
            ["Qualified but not invited", qualified_a - tp_a, qualified_b - tp_b],
        ],
    )
    cells = table(
        ["Group", "TP", "FN", "FP", "TN"],
        [
            ["A", tp_a, qualified_a - tp_a, fp_a, n_a - qualified_a - fp_a],
            ["B", tp_b, qualified_b - tp_b, fp_b, n_b - qualified_b - fp_b],
        ],
    )
    meanings = {
        "Selection": "The selection rate is the share of all applicants who are invited",
        "TPR": "The TPR is the share of the qualified applicants who are invited",
        "FPR": "The FPR is the share of the unqualified applicants who are invited",
        "PPV": "The PPV is the share of the invited applicants who are qualified",
    }
    lines = "\n\n".join(
        f"{meanings[name]}, so its gap is {b}/{of_b} − {a}/{of_a} = {dec(gaps[name])}."
        for name, (b, of_b, a, of_a) in fractions.items()
    )
    rates = Part(
        CALCULATION,
        """Write down each group's confusion matrix. Then find the gap, Group B minus Group A, in
        each of four rates: the selection rate, the true positive rate (TPR), the false positive
        rate (FPR) and the positive predictive value (PPV).""",
        f"""The people who are qualified but not invited are the false negatives (FN). The other
        qualified people are the true positives (TP). The invited people who are not true positives
        are the false positives (FP), and everyone who is left is a true negative (TN).

        {cells}

        {lines}""",
        [Number(f"{name} gap", gap) for name, gap in gaps.items()],
        ["Both confusion matrices.", "The selection and TPR gaps.", "The FPR and PPV gaps."],
        [
            Mistake(
                "Dividing the false positives by all applicants, and not by the unqualified ones.",
                {"FPR gap": fp_b / n_b - fp_a / n_a},
            ),
            Mistake(
                "Swapping the denominators of the TPR and the PPV.",
                {"TPR gap": gaps["PPV"], "PPV gap": gaps["TPR"]},
            ),
        ],
    )
    ratios = Part(
        CALCULATION,
        """Divide Group B's selection rate by Group A's. Is this ratio above or below four-fifths?
        A group's rejection rate is the share of its applicants who are not invited. Now divide
        Group A's rejection rate by Group B's, so that you again divide the smaller rate by the
        larger.""",
        f"""The ratio of selection rates is ({yes_b}/{n_b}) / ({yes_a}/{n_a}) = {dec(ratio)}, which
        is {below}. The four-fifths rule is only a rule of thumb, so this does not settle whether
        the model is fair or lawful.

        The firm rejected {n_a - yes_a} applicants from Group A and {n_b - yes_b} from Group B. So
        the ratio of rejection rates is ({n_a - yes_a}/{n_a}) / ({n_b - yes_b}/{n_b}) =
        {dec(rejections)}. The two ratios describe the same decisions, and they differ because a
        ratio depends on which decision we count.""",
        [
            Number(
                "Selection ratio",
                ratio,
                slip=("Dividing the numbers invited, and not the rates", yes_b / yes_a),
            ),
            Verdict("The selection ratio is", below),
            Number("Rejection ratio", rejections, slip=("Reusing the selection ratio", ratio)),
        ],
        ["The selection ratio, and its side of four-fifths.", "The rejection ratio."],
        [
            Mistake(
                "Dividing Group A's selection rate by Group B's.",
                {"Selection ratio": 1 / ratio, "The selection ratio is": "above four-fifths"},
            )
        ],
    )
    appeal = Part(
        CALCULATION,
        """An appeal panel will now invite some of the qualified applicants in Group B whom the
        model did not invite. What is the smallest number of extra invitations that makes Group
        B's TPR at least as high as Group A's? Find the PPV gap after those invitations.""",
        f"""Group A's TPR is {tp_a}/{qualified_a}. To match it, Group B needs at least
        {qualified_b} × {tp_a}/{qualified_a} = {dec(needed, 2)} true positives. We cannot invite
        part of a person, so we round up to {tp_b + extra}. Group B already has {tp_b}, so the
        number of extra invitations is {tp_b + extra} − {tp_b} = {extra}.

        Each of these people is both qualified and invited, so they add to the numerator of Group
        B's PPV and also to its denominator. The PPV gap becomes
        {tp_b + extra}/{yes_b + extra} − {tp_a}/{yes_a} = {dec(new_gap)}.""",
        [
            Number("Extra invitations", extra, 0, slip=("Rounding down", extra - 1)),
            Number("New PPV gap", new_gap),
        ],
        ["The number of extra invitations.", "The new PPV gap."],
        [
            Mistake(
                "Adding the extra invitations to the PPV's numerator, but not to its denominator.",
                {"New PPV gap": (tp_b + extra) / yes_b - tp_a / yes_a},
            )
        ],
    )
    text = f"""A made-up firm uses a model to decide which applicants are invited to an interview.
    For one round of hiring, the firm also found out which applicants were qualified, meaning that
    they could do the job. The table gives the numbers of people in that round.

    {counts}"""
    return Question("Four criteria from four counts", 1, text, [rates, ratios, appeal])


def more_than_noise(draw: Draw) -> Question:
    n_a, n_b = draw.integer(90, 200), draw.integer(18, 45)
    yes_a, yes_b = draw.part_of(n_a, 0.35, 0.65), draw.part_of(n_b, 0.12, 0.4)
    matters = draw.number(0.08, 0.15)
    rate_a, rate_b = yes_a / n_a, yes_b / n_b
    (low_a, high_a), (low_b, high_b) = wilson(yes_a, n_a), wilson(yes_b, n_b)
    gap, (low, high) = rate_b - rate_a, newcombe(yes_b, n_b, yes_a, n_a)
    replies = {
        "we cannot tell whether there is a gap": """The interval contains zero, so the campaigner
        has not shown that there is a gap. It also contains gaps that are large enough to matter,
        so the director has not shown that there is none. The firm should collect more rounds of
        data before it makes either claim.""",
        "there is a gap, which may or may not matter": """The interval excludes zero, so the
        director is wrong to put the gap down to chance. But the interval contains gaps on both
        sides of the firm's tolerance, so the campaigner claims too much. The firm should look for
        the cause, and collect more rounds of data to learn the size of the gap.""",
        "there is a gap, and it is large enough to matter": """Every gap in the interval is beyond
        the firm's tolerance, so the campaigner's claim stands. The director is wrong, because the
        interval already allows for the small size of Group B. The firm should look for the cause
        now.""",
    }
    verdict = list(replies)[(high < 0) + (high < -matters)]
    require(verdict == draw.aim(replies), gap < -matters - 0.01)
    require(abs(high) > 0.015, abs(high + matters) > 0.015)

    def written(yes: int, n: int) -> str:
        root = sqrt(yes * (1 - yes / n) + Z**2 / 4)
        return f"({yes} + 1.9208 ± 1.96 × {dec(root, 4)}) / ({n} + 3.8416)"

    wald = rate_b - Z * sqrt(rate_b * (1 - rate_b) / n_b)
    half_a, half_b = (high_a - low_a) / 2, (high_b - low_b) / 2
    each = Part(
        CALCULATION,
        "Find the 95% Wilson interval for each group's selection rate. Use $z = 1.96$.",
        f"""For a group of $n$ people with the observed rate $\\hat p$, the Wilson limits are

        $$\\frac{{n \\hat p + z^2/2 \\pm z \\sqrt{{n \\hat p (1 - \\hat p) + z^2/4}}}}{{n + z^2}}.$$

        Here $n \\hat p$ is the number invited, and $z^2$ is 3.8416. For Group A, the formula gives
        {written(yes_a, n_a)}, so the interval runs from {dec(low_a)} to {dec(high_a)}. For Group
        B, it gives {written(yes_b, n_b)}, so the interval runs from {dec(low_b)} to
        {dec(high_b)}.""",
        [
            Number("A, lower limit", low_a),
            Number("A, upper limit", high_a),
            Number("B, lower limit", low_b, slip=("Using the Wald interval", wald)),
            Number("B, upper limit", high_b),
        ],
        ["Group A's interval.", "Group B's interval."],
        [
            Mistake(
                "Centring the interval on the observed rate, and not on the Wilson centre.",
                {
                    "A, lower limit": rate_a - half_a,
                    "A, upper limit": rate_a + half_a,
                    "B, lower limit": rate_b - half_b,
                    "B, upper limit": rate_b + half_b,
                },
            )
        ],
    )
    down_b, up_a, up_b, down_a = rate_b - low_b, high_a - rate_a, high_b - rate_b, rate_a - low_a
    both = Part(
        CALCULATION,
        r"""Find the gap in selection rates, Group B minus Group A. Then find the Newcombe interval
        for that gap, as follows. Write $\hat p$ for a group's observed rate, and $l$ and $u$ for
        the lower and upper limits of its Wilson interval. The Newcombe interval reaches below the
        gap by $\sqrt{(\hat p_B - l_B)^2 + (u_A - \hat p_A)^2}$, and above it by
        $\sqrt{(u_B - \hat p_B)^2 + (\hat p_A - l_A)^2}$.""",
        f"""The gap is {yes_b}/{n_b} − {yes_a}/{n_a} = {dec(gap)}.

        The true gap would be lower than this if Group B's true rate were lower and Group A's were
        higher. So we combine the distance down to B's lower limit with the distance up to A's
        upper limit, which gives √({dec(down_b, 4)}² + {dec(up_a, 4)}²) = {dec(gap - low, 4)}.
        Subtracting this from the gap gives the lower limit, {dec(low)}.

        For the upper limit we go the other way, up for B and down for A, which gives
        √({dec(up_b, 4)}² + {dec(down_a, 4)}²) = {dec(high - gap, 4)}. Adding this to the gap gives
        the upper limit, {dec(high)}.""",
        [
            Number("Gap", gap),
            Number(
                "Lower limit",
                low,
                slip=("Subtracting A's upper limit from B's lower limit", low_b - high_a),
            ),
            Number("Upper limit", high),
        ],
        ["The gap and its lower limit.", "The upper limit."],
        [
            Mistake(
                "Pairing the two groups' lower limits, and then their upper limits.",
                {
                    "Lower limit": gap - hypot(down_b, down_a),
                    "Upper limit": gap + hypot(up_b, up_a),
                },
            )
        ],
    )
    reply = Part(
        JUDGEMENT,
        """A campaigner says, "This shows a gap that is large enough to matter." The firm's
        director says, "With so few people in Group B it is just chance, and there is no gap."
        Write a reply of about 120 words. Compare your interval from (b) with zero and with the
        firm's tolerance, and say what it shows. Answer each of the two speakers. Tell the firm what
        to do next. Finally, name one doubt that no confidence interval could settle.""",
        f"""The interval runs from {dec(low)} to {dec(high)}. We compare it with zero, and with
        {num(-matters)}, where a gap against Group B reaches the firm's tolerance. The data show
        that {verdict}. {replies[verdict]} The interval allows only for sampling error. It cannot
        tell us why the rates might differ, or whether the two groups' applicants were equally
        qualified.""",
        [Verdict("The data show that", verdict)],
        [
            f"Reaches the verdict by comparing the interval with both zero and {num(-matters)}.",
            "Answers both speakers in line with that verdict.",
            "Gives a next step that follows from the verdict.",
            "Names a doubt other than sampling error, such as the cause of a gap, who was "
            "qualified, or a change in who applies.",
        ],
        [
            Mistake(
                "Comparing only the estimate with the firm's tolerance, and ignoring the interval.",
                {"The data show that": "there is a gap, and it is large enough to matter"},
            ),
            Mistake(
                "Reading an interval that contains zero as proof that there is no gap.",
                {"The data show that": "there is no gap" if high > 0 else verdict},
            ),
            Mistake("Giving the small size of Group B as the doubt. The interval allows for that."),
        ],
    )
    text = f"""In one round of hiring, a made-up firm invited {yes_a} of {n_a} applicants from
    Group A to an interview, and {yes_b} of {n_b} from Group B. Before the round, the firm set a
    tolerance: a gap in selection rates matters if its size (ignoring its sign) is more than
    {num(matters)}."""
    return Question("Is it more than noise?", 1, text, [each, both, reply])


def three_promises(draw: Draw) -> Question:
    base_a, base_b = draw.number(0.45, 0.7), draw.number(0.22, 0.44)
    limit, promised = draw.number(0.03, 0.12), draw.number(0.68, 0.9)
    apart = base_a - base_b
    require(apart > 0.11)
    most = limit / apart
    best = 1 - base_b + base_b * most
    possible = best > promised
    require(most < 0.85, 0.015 < abs(best - promised) < 0.08, promised > 1.02 - base_b)
    require(possible == draw.aim([True, False]))
    verdict = "can keep all three" if possible else "cannot keep all three"

    identity = Part(
        PROOF,
        """Suppose that a model meets equalized odds, so that both groups have the same true
        positive rate $t$ and the same false positive rate $f$. Write $b_A$ and $b_B$ for the two
        base rates. Prove that the gap in selection rates, Group B minus Group A, is
        $(b_B - b_A)(t - f)$. Then find the largest value of $t - f$ that the second promise
        allows.""",
        f"""Take a group with the base rate $b$. A share $b$ of it is qualified, and the model
        invites a share $t$ of those people. The remaining share $1 - b$ is unqualified, and the
        model invites a share $f$ of them. So the group's selection rate is

        $$bt + (1 - b)f = f + b(t - f).$$

        Both groups have the same $t$ and $f$. When we subtract Group A's selection rate from Group
        B's, the first term, $f$, cancels and leaves $(b_B - b_A)(t - f)$.

        The second promise says that the size of this product is at most {num(limit)}. Group A has
        the higher base rate, so the size of the first bracket is $b_A - b_B$. Dividing by this, we
        find that $t - f$ can be at most
        {num(limit)} / ({num(base_a)} − {num(base_b)}) = {dec(most)}.""",
        [Number("Largest $t - f$", most)],
        [
            "Writes a group's selection rate in terms of $b$, $t$ and $f$.",
            "Subtracts the two selection rates, and reaches the formula for any base rates.",
            "The largest $t - f$.",
        ],
        [Mistake("Checking the formula on one example, which does not prove it for all values.")],
    )
    at_full_tpr = base_b + (1 - base_b) * most
    bound = Part(
        PROOF,
        """Write the accuracy in Group B in terms of $t$ and $f$. Find the highest value of this
        accuracy that the first two promises allow. Give values of $t$ and $f$ that reach it, and
        prove that no other allowed values give more. Suppose that the firm could build a model with
        any $t$ and $f$. Could it keep all three promises?""",
        f"""A decision is right when a qualified person is invited, or an unqualified person is
        not. So the accuracy in Group B is ${num(base_b)} t + {num(1 - base_b)} (1 - f)$. We know a
        limit on $t - f$, so we bring it into the formula by writing $t$ as $(t - f) + f$. The
        accuracy becomes

        $${num(1 - base_b)} + {num(base_b)} (t - f) - {num(1 - 2 * base_b)} f.$$

        By (a), $t - f$ is at most {dec(most, 4)}. The last term can only lower the accuracy,
        because $f$ is never negative. So the accuracy is at most
        {num(1 - base_b)} + {num(base_b)} × {dec(most, 4)} = {dec(best)}.

        A model with $f = 0$ and $t = {dec(most, 4)}$ reaches this accuracy, and keeps the first
        two promises. The firm promised an accuracy of {num(promised)}, so it {verdict}.""",
        [Number("Highest accuracy", best), Verdict("The firm", verdict)],
        [
            "Writes Group B's accuracy in terms of $t$ and $f$.",
            "Bounds the accuracy for every allowed $t$ and $f$, by algebra or by checking each "
            "corner of the allowed region.",
            "The highest accuracy, with a $t$ and $f$ that reach it.",
            "The verdict, from comparing that accuracy with the third promise.",
        ],
        [
            Mistake(
                "Setting $t = 1$ and then taking the lowest allowed $f$, although a low $f$ "
                "matters more when most of the group is unqualified.",
                {
                    "Highest accuracy": at_full_tpr,
                    "The firm": f"{'can' if at_full_tpr >= promised else 'cannot'} keep all three",
                },
            )
        ],
    )
    text = f"""A made-up firm uses a model to invite applicants to an interview. The base rate (the
    share of applicants who are qualified) is {num(base_a)} in Group A and {num(base_b)} in Group
    B. The firm makes three promises. First, its model will meet equalized odds. Second, the size
    of the gap in selection rates will be at most {num(limit)}. Third, the model's accuracy in
    Group B will be at least {num(promised)}. Accuracy is the share of decisions that are
    right."""
    return Question("Three promises", 1, text, [identity, bound])


def at_the_intersection(draw: Draw) -> Question:
    cells = [(sex, age) for sex in ("woman", "man") for age in ("younger", "older")]
    names = [f"{age} {sex.replace('man', 'men')}" for sex, age in cells]
    reference = 3
    able = [draw.integer(35, 110) for _ in range(3)] + [draw.integer(130, 170)]
    unable = [draw.part_of(count, 0.8, 1.1) for count in able]
    found = [draw.part_of(count, 0.45, 0.85) for count in able]
    wrong = [draw.part_of(count, 0.1, 0.25) for count in unable]
    tpr = [yes / n for yes, n in zip(found, able, strict=True)]
    worst = tpr.index(min(tpr))
    require(worst != reference, sorted(tpr)[1] - tpr[worst] > 0.04)
    gap = tpr[worst] - tpr[reference]
    low, high = newcombe(found[worst], able[worst], found[reference], able[reference])

    def pooled(
        members: list[int], others: list[int], yes: list[int], totals: list[int]
    ) -> tuple[float, str]:
        b, of_b, a, of_a = (
            sum(counts[i] for i in side) for side in (members, others) for counts in (yes, totals)
        )
        return b / of_b - a / of_a, f"{b}/{of_b} − {a}/{of_a}"

    sexes, ages = ([0, 1], [2, 3]), ([0, 2], [1, 3])
    by_sex, sex_sum = pooled(*sexes, found, able)
    by_age, age_sum = pooled(*ages, found, able)
    clear = high < 0
    # A clear gap must also survive an allowance for picking the lowest of three.
    require(max(abs(by_sex), abs(by_age)) < 0.07, gap < -0.09, high < -0.05 or high > 0.02)
    require(clear == draw.aim([True, False]))
    verdict = "there is evidence of a gap" if clear else "we cannot tell"
    advice = (
        "The interval is well below zero, so the firm should look for the cause."
        if clear
        else "The interval contains zero and also large gaps, so the firm needs more records."
    )
    rows = draw.shuffled(
        (*cell, outcome, int(person < invited))
        for outcome, totals, yeses in ((1, able, found), (0, unable, wrong))
        for cell, total, invited in zip(cells, totals, yeses, strict=True)
        for person in range(total)
    )
    data = Data("1_made_up_applicants.csv", csv("sex,age,able,invited", rows))

    all_invited = [tp + fp for tp, fp in zip(found, wrong, strict=True)]
    everyone = [yes + no for yes, no in zip(able, unable, strict=True)]
    singly = Part(
        CALCULATION,
        """Find the gap in true positive rate (TPR) by sex, as women minus men. Then find the gap
        in TPR by age, as younger minus older.""",
        f"""The TPR is the share of the qualified applicants who are invited. So we keep the rows
        in which `able` is 1, and take the mean of `invited` in each group. The gap by sex is
        {sex_sum} = {dec(by_sex)}. The gap by age is {age_sum} = {dec(by_age)}.""",
        [Number("Gap by sex", by_sex), Number("Gap by age", by_age)],
        ["The gap by sex.", "The gap by age."],
        [
            Mistake(
                "Using every row, and so comparing selection rates in place of TPRs.",
                {
                    "Gap by sex": pooled(*sexes, all_invited, everyone)[0],
                    "Gap by age": pooled(*ages, all_invited, everyone)[0],
                },
            )
        ],
    )
    rates = table(
        ["Intersection", "Qualified", "Qualified and invited", "TPR"],
        zip(names, able, found, map(dec, tpr), strict=True),
    )
    (worst_low, worst_high), (reference_low, reference_high) = (
        wilson(found[i], able[i]) for i in (worst, reference)
    )
    jointly = Part(
        CALCULATION,
        """Sex and age together make four intersections, such as younger women. Find the TPR of
        each, and say which is lowest. Older men are the reference group, so find the gap as the
        lowest TPR minus the TPR of older men. Give the 95% Newcombe interval for this gap. You may
        work it out yourself, or pass both `sex` and `age` to `fc.group_gaps`. That function takes
        the largest group as the reference, and here the largest group is older men.""",
        f"""We again keep the qualified applicants, and now group them by both sex and age.

        {rates}

        The lowest TPR is that of {names[worst]}. Their gap from older men is
        {found[worst]}/{able[worst]} − {found[reference]}/{able[reference]} = {dec(gap)}.

        The Wilson interval runs from {dec(worst_low, 4)} to {dec(worst_high, 4)} for
        {names[worst]}, and from {dec(reference_low, 4)} to {dec(reference_high, 4)} for older men.
        Combining them as in question 1.2 gives a Newcombe interval from {dec(low)} to {dec(high)}.
        `fc.group_gaps` gives the same limits if we pass both columns as `sensitive_features`.""",
        [
            Verdict("Lowest TPR", names[worst]),
            Number("Gap", gap),
            Number("Lower limit", low),
            Number("Upper limit", high),
        ],
        ["The four TPRs, and which is lowest.", "The gap.", "The gap's interval."],
        [
            Mistake(
                "Subtracting one Wilson limit from another, without squaring and adding margins.",
                {
                    "Lower limit": worst_low - reference_high,
                    "Upper limit": worst_high - reference_low,
                },
            )
        ],
    )
    reply = Part(
        JUDGEMENT,
        """The firm publishes only the two gaps from (a). It claims that qualified applicants have
        the same chance of an invitation, whatever their sex and age. Write a reply of about 100
        words. Say whether the gaps in (a) are enough to support the claim. Say what your interval
        in (b) shows. Say whether it matters that you chose the intersection after seeing the four
        TPRs.""",
        f"""The gaps of {dec(by_sex)} and {dec(by_age)} are not enough. Each side of those
        comparisons mixes two intersections, so a high TPR in one can hide a low TPR in the other.
        For {names[worst]}, the gap is {dec(gap)}, with an interval from {dec(low)} to {dec(high)},
        so {verdict}. {advice} The way that I chose this group does matter. I looked at several
        gaps and picked the worst, so it is likely to be overstated, and a false alarm is more
        likely than with one planned comparison. This is the problem of multiple comparisons. I
        would report all four TPRs, and check this gap again in the next round.""",
        [Verdict("At the intersection", verdict)],
        [
            "Says that (a) is not enough, because small gaps by sex and by age can hide a gap at "
            "an intersection.",
            f"Reads the interval for {names[worst]} correctly: {verdict}.",
            "Says that picking the lowest TPR tends to overstate the gap, or makes a false alarm "
            "more likely.",
        ],
        [
            Mistake(
                "Taking the lowest TPR as evidence of a gap, without looking at the interval.",
                {"At the intersection": "there is evidence of a gap"},
            ),
            Mistake("Accepting the firm's claim because both gaps in (a) are small."),
        ],
    )
    text = f"""The file `{data.name}` has a row for each of {len(rows)} made-up applicants to a
    firm. The column `sex` says woman or man, and `age` says younger or older. The column `able`
    says whether the applicant was qualified, meaning able to do the job. The column `invited` says
    whether the firm's model invited them to an interview. In those two columns, 1 means yes and
    zero means no."""
    return Question("A gap at the intersection", 1, text, [singly, jointly, reply], data)


SET = ProblemSet(
    1, "measure", "Measure", [four_criteria, more_than_noise, three_promises, at_the_intersection]
)
