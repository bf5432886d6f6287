"""Set 2: chapters 2 and 3."""

from math import log

from course.problems.draws import Draw, require
from course.problems.questions import (
    CALCULATION,
    JUDGEMENT,
    PROOF,
    Mistake,
    Number,
    Part,
    ProblemSet,
    Question,
    Verdict,
)
from course.problems.sums import dot, sigmoid
from course.problems.text import dec, decs, num, table, term


def one_step(draw: Draw) -> Question:
    groups, shares = "AAABB", [-1 / 3] * 3 + [1 / 2] * 2
    x = [draw.number(-1, 2.5, 1) for _ in range(3)] + [draw.number(-2, 1, 1) for _ in range(2)]
    y = [draw.binomial(1, sigmoid(value)) for value in x]
    w, weight, step = draw.number(0.5, 1.4, 1), draw.integer(2, 9), draw.pick([0.5, 1, 1.5, 2])
    p = [sigmoid(w * value) for value in x]
    soft, decision = dot(shares, p), dot(shares, [value > 0 for value in x])
    pulls = [(chance - outcome) * value for chance, outcome, value in zip(p, y, x, strict=True)]
    slopes = [chance * (1 - chance) * value for chance, value in zip(p, x, strict=True)]
    loss_slope, gap_slope = dot(pulls, [1 / 5] * 5), dot(shares, slopes)
    slope = loss_slope + 2 * weight * soft * gap_slope
    new_w = w - step * slope

    def soft_gap(coefficient: float) -> float:
        return dot(shares, [sigmoid(coefficient * value) for value in x])

    new_soft = soft_gap(new_w)
    require(min(map(abs, x)) > 0.15, len(set(x)) == 5, 0 < sum(y) < 5, soft < -0.1)
    require(new_w > 0.1, abs(new_soft - soft) > 0.02, abs(decision) > 0.1)

    flagged_a, flagged_b = sum(value > 0 for value in x[:3]), sum(value > 0 for value in x[3:])
    gaps = Part(
        CALCULATION,
        "Find the soft gap $G$. Then find the decision gap, also as Group B minus Group A.",
        f"""We put each person's $x$ into $p = \\sigma(wx)$. In the table's order, the
        probabilities are {decs(p, 4)}. The soft gap is Group B's mean probability minus Group A's,
        which is
        ({dec(p[3], 4)} + {dec(p[4], 4)})/2 − ({" + ".join(dec(value, 4) for value in p[:3])})/3
        = {dec(soft)}.

        The decision gap compares the shares who are flagged. Counting the probabilities above one
        half in each group gives {flagged_b}/2 − {flagged_a}/3 = {dec(decision)}.""",
        [Number("Soft gap", soft), Number("Decision gap", decision)],
        ["The soft gap.", "The decision gap."],
        [
            Mistake(
                "Dividing each group's sum by five, and not by the size of that group.",
                {
                    "Soft gap": (sum(p[3:]) - sum(p[:3])) / 5,
                    "Decision gap": (flagged_b - flagged_a) / 5,
                },
            )
        ],
    )
    half = loss_slope + weight * soft * gap_slope
    gradient = Part(
        CALCULATION,
        """Find three slopes (derivatives) with respect to $w$, all at the current value of $w$:
        the slope of the mean log-loss, the slope of $G$, and the slope of $L$.""",
        f"""By the chain rule, person $i$'s log-loss has the slope $(p_i - y_i) x_i$. For our five
        people, these slopes are {decs(pulls, 4)}. Their mean, {dec(loss_slope)}, is the slope of
        the mean log-loss.

        Person $i$'s probability has the slope $p_i (1 - p_i) x_i$. These slopes are
        {decs(slopes, 4)}. The soft gap is a difference of two mean probabilities, so its slope is
        the mean of these numbers in Group B minus their mean in Group A. That is {dec(gap_slope)}.

        By the chain rule again, the slope of the penalty $\\lambda G^2$ is $2 \\lambda G$ times
        the slope of $G$. We add this to the slope of the mean log-loss, so the slope of $L$ is
        {dec(loss_slope, 4)} + 2 × {weight} × {term(soft, 4)} × {term(gap_slope, 4)}
        = {dec(slope)}.""",
        [
            Number("Slope of the mean log-loss", loss_slope),
            Number("Slope of $G$", gap_slope),
            Number("Slope of $L$", slope, within=0.005, slip=("Dropping the factor of two", half)),
        ],
        ["The slope of the mean log-loss.", "The slope of $G$.", "The slope of $L$."],
        [
            Mistake(
                "Leaving the sigmoid's slope, $p(1 - p)$, out of the slope of $G$.",
                {
                    "Slope of $G$": dot(shares, x),
                    "Slope of $L$": loss_slope + 2 * weight * soft * dot(shares, x),
                },
            )
        ],
    )
    unpenalised_w = w - step * loss_slope
    moved = Part(
        CALCULATION,
        f"""Take one step of gradient descent on $L$, with a step size of {num(step)}. Find the new
        $w$ and the new soft gap. Say what has happened to the decision gap, and explain why.""",
        f"""Gradient descent subtracts the step size times the slope of $L$. So the new $w$ is
        {num(w)} − {num(step)} × {term(slope, 4)} = {dec(new_w)}. The probabilities become
        {decs((sigmoid(new_w * value) for value in x), 4)}. Taking the two groups' means as in (a)
        gives a new soft gap of {dec(new_soft)}.

        The decision gap has not changed. As long as $w$ is positive, a person's probability is
        above one half exactly when their $x$ is positive. So the same people are flagged.""",
        [
            Number(
                "New $w$",
                new_w,
                within=0.01,
                slip=("Adding the step to $w$, in place of subtracting it", w + step * slope),
            ),
            Number("New soft gap", new_soft, within=0.004),
        ],
        [
            "The new $w$ and the new soft gap.",
            "Says that the decision gap is the same, because no probability has crossed one half.",
        ],
        [
            Mistake(
                "Using the slope of the mean log-loss for the step, and not the slope of $L$.",
                {"New $w$": unpenalised_w, "New soft gap": soft_gap(unpenalised_w)},
            )
        ],
    )
    people = table(["Group", "$x$", "$y$"], zip(groups, (dec(v, 1) for v in x), y, strict=True))
    text = f"""The table shows five made-up people, each with one feature $x$ and an outcome $y$.
    A logistic regression with one coefficient $w$ and no intercept gives each person the
    probability $p = \\sigma(wx)$, where $\\sigma$ is the sigmoid. A person is flagged when $p$ is
    above one half.

    The soft gap $G$ is Group B's mean probability minus Group A's. The objective $L$ is the mean
    log-loss (with natural logarithms) plus the penalty $\\lambda G^2$. The coefficient is now
    $w = {num(w)}$, and the penalty weight is $\\lambda = {weight}$.

    {people}"""
    return Question("One step by hand", 2, text, [gaps, gradient, moved])


def what_a_price_buys(draw: Draw) -> Question:
    plain, start = draw.number(0.36, 0.46, 3), -draw.uniform(0.15, 0.25)
    curve = draw.uniform(2, 4)
    constant = round(plain + curve * start**2 + draw.uniform(0.03, 0.06), 3)
    weights = [draw.integer(1, 2), draw.integer(4, 6), draw.integer(12, 25)]
    target, stuck = draw.number(0.01, 0.04, 3), draw.aim(range(3))
    gaps = [round(curve * start / (curve + weight), 3) for weight in weights]
    gaps[stuck] = round(gaps[stuck] * draw.uniform(0.6, 1.6), 3)
    losses = [round(plain + curve * (gap - start) ** 2, 3) for gap in gaps]
    losses[stuck] = round(losses[stuck] + draw.uniform(0.003, 0.03), 3)
    totals = [
        [loss + weight * gap**2 for loss, gap in zip(losses, gaps, strict=True)]
        for weight in weights
    ]
    for run, row in enumerate(totals):
        lead = min(row[:run] + row[run + 1 :]) - row[run]
        require(lead < -0.002 if run == stuck else lead > 0.002)
    # The runs fall in the order that (a) predicts, so that a glance does not find the bad one.
    require(losses[0] < losses[1] < losses[2] < constant < 0.69, gaps[0] < gaps[1] < gaps[2])
    enough = (constant - plain) / target**2
    better = totals[stuck].index(min(totals[stuck]))

    order = Part(
        PROOF,
        r"""Take two penalty weights with $0 \le \lambda_1 < \lambda_2$, and take a minimiser for
        each. Prove that the minimiser for the larger weight has a soft gap that is no further from
        zero than the other minimiser's. Then prove that its mean log-loss is no smaller.""",
        r"""Write $\ell_1$ and $G_1$ for the mean log-loss and the soft gap of the minimiser for
        $\lambda_1$, and $\ell_2$ and $G_2$ for those of the minimiser for $\lambda_2$. At its own
        penalty weight, a minimiser's objective is no higher than that of any other model. So

        $$\ell_1 + \lambda_1 G_1^2 \le \ell_2 + \lambda_1 G_2^2,$$

        $$\ell_2 + \lambda_2 G_2^2 \le \ell_1 + \lambda_2 G_1^2.$$

        When we add these two inequalities, the log-losses cancel. Moving the other terms to the
        left gives $(\lambda_2 - \lambda_1)(G_2^2 - G_1^2) \le 0$. The first bracket is positive,
        so $G_2^2 \le G_1^2$, which is the claim about the soft gap.

        Now we rearrange the first inequality as $\ell_2 - \ell_1 \ge \lambda_1 (G_1^2 - G_2^2)$.
        Neither factor on the right is negative, so $\ell_2 \ge \ell_1$, which is the claim about
        the log-loss.""",
        [],
        [
            "Compares the two minimisers' objectives at both penalty weights.",
            "Deduces the claim about the soft gap.",
            "Deduces the claim about the mean log-loss.",
        ],
        [
            Mistake("Saying only that a larger weight pushes harder on the gap, with no proof."),
            Mistake("Assuming that the objective has only one valley. It can have several."),
        ],
    )
    bound = Part(
        PROOF,
        f"""Prove that for any penalty weight, a minimiser has
        $\\lambda G^2 \\le {num(constant - plain)}$. Then find the smallest penalty weight for which
        this inequality guarantees a soft gap of size at most {num(target)}.""",
        f"""The constant model gives everyone the same probability, so its soft gap is zero and its
        objective is {num(constant)} at every penalty weight. A minimiser's objective is no higher,
        so $\\ell + \\lambda G^2 \\le {num(constant)}$. We also know that $\\ell$ is at least
        {num(plain)}. So the penalty $\\lambda G^2$ is at most
        {num(constant)} − {num(plain)} = {num(constant - plain)}.

        Dividing by $\\lambda$ gives $G^2 \\le {num(constant - plain)} / \\lambda$. We need the
        right side to be at most the square of {num(target)}. So $\\lambda$ must be at least
        {num(constant - plain)} / {num(target)}² = {dec(enough, 1)}.""",
        [Number("Penalty weight", enough, 1, within=1)],
        [
            "Compares the minimiser with the constant model, whose soft gap is zero.",
            "Uses the lowest possible mean log-loss to finish the proof.",
            "The penalty weight.",
        ],
        [
            Mistake(
                "Forgetting to square the limit on the soft gap.",
                {"Penalty weight": (constant - plain) / target},
            ),
            Mistake("Claiming that the inequality also limits the decision gap."),
        ],
    )
    compared = table(
        ["Penalty weight", "$L$ of run 1", "$L$ of run 2", "$L$ of run 3"],
        [
            [weight, *(dec(total, 4) for total in row)]
            for weight, row in zip(weights, totals, strict=True)
        ],
    )
    highest = max(range(3), key=lambda run: totals[run][run])
    culprit = Part(
        PROOF,
        """One of the three runs did not find a minimiser for its own penalty weight. Say which run
        it is. Prove your answer from the table, and give the values of $L$ that you compare.""",
        f"""A run has not found a minimiser if some other coefficients give a lower objective at
        that run's penalty weight. A model's $\\ell$ and $G$ depend only on its coefficients, so we
        can work out $L = \\ell + \\lambda G^2$ for every run's model at every penalty weight.

        {compared}

        We compare along each row, where the penalty weight is the same. At its own weight of
        {weights[stuck]}, run {stuck + 1} has an objective of {dec(totals[stuck][stuck])}. The
        coefficients from run {better + 1} give {dec(totals[stuck][better])} at that weight, which
        is lower. So run {stuck + 1} did not find a minimiser. Each of the other two runs has the
        lowest objective in its own row.""",
        [
            Verdict("Not a minimiser", f"run {stuck + 1}"),
            Number("That run's $L$", totals[stuck][stuck], within=0.001),
            Number("The lowest $L$ at that weight", totals[stuck][better], within=0.001),
        ],
        [
            "Works out the objectives of different runs at the same penalty weight.",
            "Names the run, with two values of $L$ that prove it. Any model with a lower $L$ at "
            "that run's weight will do, even if it is not the lowest.",
        ],
        [
            Mistake(
                "Working out each run's $L$ only at its own weight, and picking the highest, "
                "although objectives with different penalty weights cannot be compared.",
                {"Not a minimiser": f"run {highest + 1}"},
            ),
            Mistake(
                "Arguing from (a) alone. The log-losses and the soft gaps are in the order that "
                "(a) predicts, so it rules out none of the runs."
            ),
        ],
    )
    runs = table(
        ["Run", "Penalty weight", "Mean log-loss", "Soft gap"],
        zip("123", weights, (dec(v) for v in losses), (dec(v) for v in gaps), strict=True),
    )
    text = f"""A made-up office fits a logistic regression with an intercept, by minimising the
    objective $L = \\ell + \\lambda G^2$. Here $\\lambda$ is the penalty weight, $\\ell$ is the mean
    log-loss and $G$ is the soft gap. Both $\\ell$ and $G$ are measured on the training set. We
    call a model a *minimiser* for a penalty weight if no other coefficients give a lower $L$ at
    that weight.

    The lowest possible mean log-loss is {num(plain)}. A constant model uses only the intercept, so
    it gives everyone the same probability. The best constant model has a mean log-loss of
    {num(constant)}. The office ran gradient descent three times, with different penalty weights.
    The table shows where each run ended.

    {runs}"""
    return Question("What a penalty weight can promise", 2, text, [order, bound, culprit])


def choose_a_price(draw: Draw) -> Question:
    weights = [0, 10, 30, 100, 300]
    nobody, lead = draw.number(72, 78, 1), draw.number(5, 8, 1)
    start_a, start_b = draw.number(18, 25, 1), draw.number(8.5, 11, 1)
    limit, keep = draw.pick([2, 2.5, 3, 3.5, 4]), draw.integer(50, 80, 5)
    from_b, cost = draw.uniform(0.15, 0.85), draw.uniform(0.2, 0.75)
    closed = [0, *(draw.uniform(low, low + 0.12) for low in (0.25, 0.5, 0.68, 0.84))]
    apart = start_a - start_b
    rate_a = [round(start_a - apart * (1 - from_b) * part, 1) for part in closed]
    rate_b = [round(start_b + apart * from_b * part, 1) for part in closed]
    accuracy = [round(nobody + lead * (1 - cost * part**2), 1) for part in closed]
    soft = [round(-0.9 * apart * (1 - part) ** 2, 1) for part in closed]
    gaps = [b - a for a, b in zip(rate_a, rate_b, strict=True)]
    require(-gaps[-1] < limit, all(abs(abs(gap) - limit) > 0.15 for gap in gaps + soft))
    row, soft_row = ([abs(gap) < limit for gap in kind].index(True) for kind in (gaps, soft))
    kept = (accuracy[row] - nobody) / lead
    rise, fall = rate_b[row] - start_b, start_a - rate_a[row]
    share = rise / (rise + fall)
    passes = kept > keep / 100
    require(soft_row < row, len(set(accuracy)) == 5, abs(kept - keep / 100) > 0.03)
    require(abs(share - 0.5) > 0.1, passes == draw.aim([True, False]))
    verdict = f"{'a' if passes else 'no'} listed weight meets both"
    how = "flagging more of Group B" if share > 0.5 else "flagging fewer of Group A"
    # Rounded, because a weight that is not the answer can land exactly on the condition.
    percent_kept = [round(100 * (value - nobody) / lead, 6) for value in accuracy]
    if passes:
        advice = f"I would choose {weights[row]}, the most accurate weight that meets both."
    elif percent_kept[row - 1] > keep:
        advice = f"""I would try weights between {weights[row - 1]} and {weights[row]}. If none
        meets both, the office must relax a condition or find better features."""
    else:
        advice = f"""Even a weight of {weights[row - 1]} has no accuracy to spare, so the office
        must relax a condition or find better features."""

    read = Part(
        CALCULATION,
        """Find the smallest penalty weight in the table that meets the first condition. At that
        weight, what share of the unpenalised model's advantage is kept? The decision gap at that
        weight is narrower than with no penalty, partly because Group B is flagged more often
        and partly because Group A is flagged less often. What share of the narrowing comes from
        the change in Group B?""",
        f"""The decision gap is the share of Group B who are flagged minus the share of Group A.
        Going down the table, the decision gaps are {decs(gaps, 1)} percentage points. The first
        whose size is at most {num(limit)} is at a penalty weight of {weights[row]}.

        We subtract the accuracy of flagging nobody to get each model's advantage. So the share of
        the advantage that is kept is ({num(accuracy[row])} − {num(nobody)}) /
        ({num(accuracy[0])} − {num(nobody)}) = {dec(kept)}.

        Compared with no penalty, Group B's rate has risen by {num(rise)} points and Group A's has
        fallen by {num(fall)}. Both changes narrow the gap, so Group B's share of the narrowing is
        {num(rise)} / ({num(rise)} + {num(fall)}) = {dec(share)}.""",
        [
            Number(
                "Penalty weight",
                weights[row],
                0,
                slip=("Using the soft gap in place of the decision gap", weights[soft_row]),
            ),
            Number(
                "Share of the advantage kept",
                kept,
                slip=("Dividing one accuracy by the other", accuracy[row] / accuracy[0]),
            ),
            Number("Share from Group B", share),
        ],
        [
            "The penalty weight.",
            "The share of the advantage that is kept.",
            "The share of the narrowing that comes from Group B.",
        ],
        [
            Mistake(
                "Measuring the advantage from 50%, and not from the accuracy of flagging nobody.",
                {"Share of the advantage kept": (accuracy[row] - 50) / (accuracy[0] - 50)},
            )
        ],
    )
    by_soft_gap = f"{'a' if percent_kept[soft_row] >= keep else 'no'} listed weight meets both"
    larger = "" if passes else " Accuracy only falls as the weight rises."
    advise = Part(
        JUDGEMENT,
        """A colleague wants to choose the smallest penalty weight whose soft gap is within the
        limit in the first condition. Write about 120 words of advice for the office. Say whether
        her rule is a good one. Say whether any weight in the table meets both conditions. Say which
        group's share flagged changes more between no penalty and the weight from (a). Say which
        group is worse off as the weight rises. Finally, say what else you would measure before
        deciding.""",
        f"""Her rule picks {weights[soft_row]}, where the decision gap is still
        {dec(gaps[soft_row], 1)} percentage points. The soft gap is only a surrogate, and the
        office's limit is on the decision gap. The smallest weight that meets the limit keeps
        {dec(100 * kept, 0)}% of the advantage, and the office requires {keep}%.{larger} So
        {verdict} conditions. {advice} The gap narrows mostly by {how}. A flag delays payment, so as
        the weight rises, Group B as a whole loses and Group A gains. Before deciding, I would
        measure each group's false positive rate, and put a confidence interval on the decision
        gap.""",
        [Verdict("On the two conditions", verdict), Verdict("The gap narrows mostly by", how)],
        [
            "Rejects her rule, because the decision gap at her weight is beyond the limit.",
            f"Finds that {verdict} conditions.",
            f"Says that the gap narrows mostly by {how}, and that Group B is worse off, because "
            "more of its claims are flagged.",
            "Asks for something that could change the advice, such as error rates or intervals. "
            "The advice may be against demographic parity itself, which is a value judgement.",
        ],
        [
            Mistake(
                "Following the colleague, and checking the first condition on the soft gap.",
                {"On the two conditions": by_soft_gap},
            ),
            Mistake("Assuming that a narrower gap must help Group B. Here a flag is a harm."),
        ],
    )
    columns = (soft, rate_a, rate_b, accuracy)
    path = table(
        ["Penalty weight", "Soft gap", "Group A flagged", "Group B flagged", "Accuracy"],
        [[weight, *(dec(column[i], 1) for column in columns)] for i, weight in enumerate(weights)],
    )
    text = f"""A made-up benefits office uses a model to flag claims for investigation, and a flag
    delays payment. The office trains the model with a penalty on the soft gap, and has to choose
    the penalty weight. A model's *advantage* is its accuracy minus the accuracy of flagging
    nobody.

    The office sets two conditions. First, the size of the decision gap must be at most
    {num(limit)} percentage points. Second, the model must keep at least {keep}% of the advantage
    of the unpenalised model, whose penalty weight is zero. Flagging nobody is right
    {num(nobody)}% of the time.

    The table gives results on a validation set, which is a set of rows that are not used in
    training and are kept for making such choices. The soft gap is in percentage points. The last
    three columns are percentages.

    {path}"""
    return Question("Choosing the penalty weight", 2, text, [read, advise])


def cooling(draw: Draw) -> Question:
    shares = [-1 / 5] * 5 + [1 / 3] * 3
    z = [draw.number(-3.5, -0.2, 1) for _ in shares]
    budget, cold = draw.integer(2, 4), draw.pick([0.2, 0.25, 0.4])
    error, limit = draw.number(0.01, 0.05), draw.pick([0.15, 0.25, 0.3])
    last_in, first_out = sorted(z, reverse=True)[budget - 1 : budget + 1]
    cut, margin = (last_in + first_out) / 2, (last_in - first_out) / 2
    require(len(set(z)) == 8, margin > 0.14)
    declined = [value > cut for value in z]
    decision = dot(shares, declined)
    warm_p, cold_p = ([sigmoid((value - cut) / t) for value in z] for t in (1, cold))
    warm_gap, cold_gap = dot(shares, warm_p), dot(shares, cold_p)
    enough = margin / log(2 / error)
    kept = abs(decision) < limit
    require(abs(abs(decision) - limit) > 0.04, kept == draw.aim([True, False]))
    require(abs(warm_gap) < limit - 0.02, abs(warm_gap - cold_gap) > 0.02)
    verdict = "the promise is kept" if kept else "the promise is broken"

    lowest_cut = sum(sorted(z)[budget - 1 : budget + 1]) / 2
    real = Part(
        CALCULATION,
        """Find $c$. Then find the decision gap, which is the share of Group B who are declined
        minus the share of Group A.""",
        f"""We sort all eight applicants by their log-odds, and decline the highest {budget}. The
        lowest log-odds that is declined is {num(last_in)}, and the highest that is not is
        {num(first_out)}. So $c$ is ({num(last_in)} + {term(first_out)})/2 = {dec(cut, 2)}.

        The lender declines {sum(declined[5:])} of the three applicants in Group B, and
        {sum(declined[:5])} of the five in Group A. So the decision gap is
        {sum(declined[5:])}/3 − {sum(declined[:5])}/5 = {dec(decision)}.""",
        [Number("Threshold $c$", cut, 2, within=0), Number("Decision gap", decision)],
        ["The threshold $c$ and the decision gap."],
        [
            Mistake(
                "Declining the applicants with the lowest log-odds, who are the safest.",
                {
                    "Threshold $c$": lowest_cut,
                    "Decision gap": dot(shares, [value < lowest_cut for value in z]),
                },
            )
        ],
    )
    uncentred = dot(shares, [sigmoid(value / cold) for value in z])
    multiplied = dot(shares, [sigmoid((value - cut) * cold) for value in z])
    cold_label = "Soft gap at the lower temperature"
    soft = Part(
        CALCULATION,
        f"""At a temperature $T$, an applicant's soft decision is $\\sigma((z - c)/T)$, where
        $\\sigma$ is the sigmoid. The soft gap is Group B's mean soft decision minus Group A's.
        Find the soft gap at $T = 1$, and at $T = {num(cold)}$.""",
        f"""For each applicant, we subtract $c$ from the log-odds, divide by $T$, and apply the
        sigmoid. At $T = 1$, the soft decisions are {decs(warm_p[:5], 4)} in Group A, and
        {decs(warm_p[5:], 4)} in Group B. Subtracting Group A's mean from Group B's gives
        {dec(sum(warm_p[5:]) / 3, 4)} − {dec(sum(warm_p[:5]) / 5, 4)} = {dec(warm_gap)}.

        At $T = {num(cold)}$, they are {decs(cold_p[:5], 4)} in Group A, and {decs(cold_p[5:], 4)}
        in Group B. Each has moved closer to the real decision, which is zero or one. The soft gap
        is now {dec(sum(cold_p[5:]) / 3, 4)} − {dec(sum(cold_p[:5]) / 5, 4)} = {dec(cold_gap)}.""",
        [
            Number("Soft gap at $T = 1$", warm_gap),
            Number(cold_label, cold_gap, slip=("Leaving out $c$", uncentred)),
        ],
        ["The soft gap at $T = 1$.", "The soft gap at the lower temperature."],
        [Mistake("Multiplying by $T$, in place of dividing by it.", {cold_label: multiplied})],
    )
    bound = Part(
        PROOF,
        f"""Now take two groups of any size. Suppose that everyone's log-odds is at least a
        distance $m$ from $c$, where $m > 0$. Prove that the soft gap at temperature $T$ differs
        from the decision gap by at most $2e^{{-m/T}}$. Then return to the eight applicants, and
        find the largest value of $m$ that their log-odds allow. With that $m$, what is the highest
        $T$ for which the bound is at most {num(error)}?""",
        f"""We start with one person, and call the distance between their soft decision and their
        real decision their error. Let $u = |z - c|/T$, which is at least $m/T$. Above the
        threshold, the real decision is one and the soft decision is $\\sigma(u)$, so the error is
        $1 - \\sigma(u)$. This equals $\\sigma(-u)$, because both simplify to $1/(1 + e^u)$. Below
        the threshold, the real decision is zero and the soft decision is $\\sigma(-u)$, so the
        error is the same. In both cases,

        $$\\sigma(-u) = \\frac{{1}}{{1 + e^u}} < e^{{-u}} \\le e^{{-m/T}}.$$

        A mean of errors is no larger than the largest of them. So each group's mean soft decision
        is within $e^{{-m/T}}$ of its share declined. A gap subtracts one group's mean from the
        other's, and at worst the two groups' errors add. So the two gaps differ by at most
        $2e^{{-m/T}}$.

        The two applicants nearest to $c$ are each {num(margin)} away from it, so this is $m$.
        Taking logarithms of $2e^{{-m/T}} \\le {num(error)}$ gives $m/T \\ge \\ln(2/{num(error)})$.
        So $T$ can be at most {num(margin)} / ln(2/{num(error)}) = {dec(enough)}.""",
        [Number("Highest temperature", enough, within=0.001)],
        [
            "Bounds one person's error, both above the threshold and below it.",
            "Extends the bound to each group's mean, and then to the gap.",
            "The temperature, with $m$ taken from the table.",
        ],
        [
            Mistake("Showing only that the error tends to zero as $T$ falls."),
            Mistake(
                "Taking $m$ as the whole distance between the two applicants nearest to $c$.",
                {"Highest temperature": 2 * enough},
            ),
        ],
    )
    promise = Part(
        JUDGEMENT,
        f"""The lender promised that among these eight applicants, the shares of the two groups
        who are declined would differ by at most {num(limit)}. The company that sold the model
        gives two arguments that the promise is kept. The first is that there is no decision gap
        when the threshold is a probability of one half. The second is that the soft gap at
        $T = 1$, from (b), is within the limit. In about 80 words, say whether each argument is
        sound, and whether the promise is kept.""",
        f"""Neither argument is sound. Every log-odds is negative, so a threshold of one half would
        decline nobody. That gap of zero says nothing about the threshold that the lender really
        uses. The soft gap of {dec(warm_gap)} is only a surrogate, which counts everyone as partly
        declined. The promise is about the decision gap under the budget. That gap is
        {dec(decision)}, and the limit on its size is {num(limit)}, so {verdict}. Eight people tell
        us almost nothing about future applicants.""",
        [Verdict("Among these applicants", verdict)],
        [
            "Rejects both arguments, with a reason for each.",
            f"Judges by the decision gap under the budget: {verdict}.",
        ],
        [
            Mistake(
                "Judging the promise by the soft gap, or by the gap at a threshold of one half.",
                {"Among these applicants": "the promise is kept"},
            ),
            Mistake("Extending the verdict to future applicants. Eight people are far too few."),
        ],
    )
    scores = table(["Group", "Log-odds of default"], [["A", decs(z[:5], 1)], ["B", decs(z[5:], 1)]])
    text = f"""A made-up lender has eight applicants. A model gives each of them a log-odds $z$ of
    default (failing to repay), and the table lists these by group. The lender has a budget for
    declines: it will decline the {budget} applicants with the highest $z$, whichever group they are
    in. Write $c$ for the log-odds of its decision threshold. Put $c$ halfway between the lowest $z$
    that is declined and the highest $z$ that is not.

    {scores}"""
    return Question("A budget and a temperature", 3, text, [real, soft, bound, promise])


SET = ProblemSet(
    2, "regularization", "Regularization", [one_step, what_a_price_buys, choose_a_price, cooling]
)
