"""Set 3: chapters 4 and 5."""

import numpy as np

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
from course.problems.sums import dot, sigmoid
from course.problems.text import csv, dec, decs, num, plus, products, table, term


def least_squares(target: np.ndarray, *columns: np.ndarray) -> list[float]:
    """The columns' coefficients, in a fit that has an intercept too."""
    design = np.column_stack([np.ones(len(target)), *columns])
    return np.linalg.lstsq(design, target)[0][1:].tolist()


def where_the_penalty_goes(draw: Draw) -> Question:
    penalty, worth, lag = draw.uniform(3, 8), draw.uniform(0.4, 1.2), draw.uniform(1.5, 4)
    share, rows = draw.uniform(0.35, 0.55), []
    for _ in range(draw.integer(240, 360)):
        is_woman, score = draw.binomial(1, share), round(draw.normal(6, 1.3), 1)
        away = round(abs(draw.normal(7 - lag * is_woman, 2)), 1)
        paid = draw.normal(25 + 2 * score + worth * away - penalty * is_woman, 2)
        rows.append((is_woman, score, away, round(paid, 1)))
    woman, skill, travel, pay = np.array(rows).T
    aware_skill, aware, gamma = least_squares(pay, skill, travel, woman)
    unaware_skill, unaware = least_squares(pay, skill, travel)
    _, delta = least_squares(woman, skill, travel)
    skill_gap, travel_gap = (
        float(c[woman == 1].mean() - c[woman == 0].mean()) for c in (skill, travel)
    )
    unaware_gap = unaware_skill * skill_gap + unaware * travel_gap
    averaged_gap = aware_skill * skill_gap + aware * travel_gap
    require(unaware - aware > 0.15, skill.min() > 0)
    data = Data("3_made_up_staff.csv", csv("woman,skill,travel,pay", rows))

    _, origin_aware, origin_gamma = np.linalg.lstsq(np.c_[skill, travel, woman], pay)[0]
    _, origin_unaware = np.linalg.lstsq(np.c_[skill, travel], pay)[0]
    fits = Part(
        CALCULATION,
        """Fit the aware model, by regressing `pay` on the other three columns. Give its
        coefficients of `travel` and `woman`. Then fit the unaware model, which leaves out `woman`,
        and give its coefficient of `travel`.""",
        f"""We add a column of ones for the intercept, and use a least-squares routine such as
        `np.linalg.lstsq`. In the aware model, the coefficients are {dec(aware_skill)} for `skill`,
        {dec(aware)} for `travel` and {dec(gamma)} for `woman`. In the unaware model, they are
        {dec(unaware_skill)} for `skill` and {dec(unaware)} for `travel`.""",
        [
            Number("Aware model, travel", aware),
            Number("Aware model, woman", gamma),
            Number("Unaware model, travel", unaware),
        ],
        ["The aware model's two coefficients.", "The unaware model's coefficient."],
        [
            Mistake(
                "Leaving out the intercept.",
                {
                    "Aware model, travel": origin_aware,
                    "Aware model, woman": origin_gamma,
                    "Unaware model, travel": origin_unaware,
                },
            )
        ],
    )
    identity = Part(
        CALCULATION,
        """The change in the coefficient of `travel` between the two models is omitted-variable
        bias. Run the auxiliary regression that explains this change, and say which column it
        predicts and which columns are its features. Give its coefficient of `travel`, which we call
        $\\delta$. Then use $\\delta$ and the aware model's coefficients to reproduce the unaware
        model's coefficient of `travel`.""",
        f"""The auxiliary regression predicts the dropped column from all the remaining features.
        So we regress `woman` on `skill` and `travel`. The coefficient of `travel`, $\\delta$, is
        {dec(delta)}.

        Write $\\beta$ and $\\gamma$ for the aware model's coefficients of `travel` and `woman`.
        The formula for omitted-variable bias says that the unaware coefficient is
        $\\beta + \\delta\\gamma$. Here that is {dec(aware, 4)} + {term(delta, 5)} ×
        {term(gamma, 4)} = {dec(unaware)}, which agrees with (a). Women travel less in this data, so
        the unaware model uses travel as a proxy for sex.""",
        [
            Number(
                "$\\delta$",
                delta,
                within=0.001,
                slip=("Regressing `travel` on `woman`", travel_gap),
            )
        ],
        [
            "The regression of `woman` on both features, and its coefficient of `travel`.",
            "Checks that $\\beta + \\delta\\gamma$ equals the unaware coefficient.",
        ],
        [
            Mistake(
                "Including `pay` as a feature in the auxiliary regression.",
                {"$\\delta$": least_squares(woman, travel, skill, pay)[0]},
            )
        ],
    )
    offers = Part(
        CALCULATION,
        """Find the gap in mean predicted pay, women minus men, under the unaware model. Next, use
        the aware model to predict each person's pay once as a woman and once as a man, and average
        the two predictions with equal weights. Find the same gap for these averaged predictions.
        Would other weights change the averaged gap? Explain why or why not.""",
        f"""In a linear model, the gap in mean predictions is the sum of each coefficient times the
        gap in that feature's mean. The women's mean minus the men's is {dec(skill_gap, 4)} for
        `skill`, and {dec(travel_gap, 4)} for `travel`. So the unaware gap is
        {dec(unaware_skill, 4)} × {term(skill_gap, 4)} + {dec(unaware, 4)} × {term(travel_gap, 4)} =
        {dec(unaware_gap)}.

        Averaging gives everyone half of the coefficient of `woman`, so that term cancels in the
        gap. With the aware model's other two coefficients, the averaged gap is
        {dec(aware_skill, 4)} × {term(skill_gap, 4)} + {dec(aware, 4)} × {term(travel_gap, 4)} =
        {dec(averaged_gap)}.

        Other weights would not change this gap. The model has no interaction, so a change of
        weights moves everyone's prediction by the same amount.""",
        [
            Number("Unaware gap", unaware_gap, within=0.01),
            Number(
                "Averaged gap",
                averaged_gap,
                within=0.01,
                slip=("Predicting with each person's own sex", averaged_gap + gamma),
            ),
        ],
        [
            "The unaware gap.",
            "The averaged gap.",
            "Says no, because a change of weights moves every prediction by the same amount.",
        ],
        [
            Mistake(
                "Assuming that averaging closes the gap, although the groups' features differ.",
                {"Averaged gap": 0},
            )
        ],
    )
    text = f"""The file `{data.name}` has a row for each of {len(rows)} made-up employees. The
    column `woman` is 1 for a woman and 0 for a man. The column `skill` is a rating of the
    employee's skill, `travel` is the number of days in a month that they travel for work, and
    `pay` is in thousands a year. The rule that set this pay included a penalty on women. Fit every
    regression by least squares, with an intercept, on all the rows."""
    return Question("Where the penalty goes", 4, text, [fits, identity, offers], data)


def a_yes_or_no_proxy(draw: Draw) -> Question:
    women_home, men_home = draw.integer(50, 140), draw.integer(15, 60)
    women_office, men_office = draw.integer(25, 90), draw.integer(90, 200)
    start, beta, gamma = draw.integer(34, 48), draw.number(-2.5, 4, 1), -draw.number(3, 8, 1)
    home, office = women_home + men_home, women_office + men_office
    q_home, q_office = women_home / home, women_office / office
    share = (women_home + women_office) / (home + office)
    unaware = beta + gamma * (q_home - q_office)
    at_home, in_office = gamma * (q_home - share), gamma * (q_office - share)
    replies = {
        "exaggerates a real deduction": "is paid less, but not by as much as the manager thinks",
        "has the wrong sign": "is paid more, and not less as the manager thinks",
        "hides part of a real bonus": "is paid more, and by more than the manager thinks",
    }
    verdict = list(replies)[(beta > 0) + (unaware > 0)]
    require(verdict == draw.aim(replies), min(abs(beta), abs(unaware)) > 0.35)
    require(q_home - q_office > 0.2)

    women = women_home + women_office
    slope = Part(
        PROOF,
        r"""The unaware model is the least-squares regression of pay on $x$ alone, with an
        intercept. Let $q_1$ and $q_0$ be the shares of women among the staff at home ($x = 1$) and
        among the staff in the office ($x = 0$). Prove that the unaware model's coefficient of $x$
        is $\beta + \gamma (q_1 - q_0)$. Do not quote the formula for omitted-variable bias in your
        proof. Then find the value of this coefficient for the firm.""",
        f"""The feature $x$ has only two values, so the model makes one prediction for the office
        and one for home. A straight line can pass through any two such predictions, so least
        squares can choose each one separately. For a set of people, the single prediction with the
        smallest sum of squared residuals is their mean. So the line passes through the mean pay in
        each place.

        The mean of $s$ in a place is the share of its staff who are women. So the mean pay is
        $\\alpha + \\gamma q_0$ in the office, and $\\alpha + \\beta + \\gamma q_1$ at home. The
        coefficient of $x$ is the rise from $x = 0$ to $x = 1$, which is
        $\\beta + \\gamma (q_1 - q_0)$.

        The firm has {home} staff at home and {office} in the office. So the coefficient is
        {num(beta)} + {term(gamma)} × ({women_home}/{home} − {women_office}/{office}) =
        {dec(unaware)}.""",
        [Number("Unaware coefficient", unaware, within=0.005)],
        [
            "Shows that the line passes through the two means, or solves the normal equations.",
            "Finds the mean pay in each place, and subtracts.",
            "The value of the coefficient.",
        ],
        [
            Mistake(
                "Dividing the women in each place by all the women, and not by that place's staff.",
                {"Unaware coefficient": beta + gamma * (women_home - women_office) / women},
            )
        ],
    )
    shift = Part(
        CALCULATION,
        """The averaged model uses the firm's true rule to predict each person's pay once as a woman
        and once as a man. It then takes a weighted mean of the two predictions. The weights are the
        shares of the whole staff who are women and who are men. For someone who works from home,
        find the unaware model's prediction minus the averaged model's. Then do the same for someone
        who works in the office.""",
        f"""By (a), the unaware model predicts $\\alpha + \\beta x$ plus $\\gamma$ times the share
        of women in the person's own place of work. The true rule gives $\\alpha + \\beta x$ as a
        man, and adds $\\gamma$ as a woman. So the averaged model predicts $\\alpha + \\beta x$ plus
        $\\gamma$ times the weight on the prediction as a woman. That weight is the share of women
        in the whole firm, which is {women}/{home + office}.

        When we subtract, $\\alpha + \\beta x$ cancels, and leaves
        $\\gamma$ times the difference between the two shares.

        At home, this is {term(gamma)} × ({women_home}/{home} − {women}/{home + office}) =
        {dec(at_home)}. In the office, it is {term(gamma)} × ({women_office}/{office} −
        {women}/{home + office}) = {dec(in_office)}.""",
        [
            Number("At home", at_home, within=0.005),
            Number("In the office", in_office, within=0.005),
        ],
        ["The difference at home.", "The difference in the office."],
        [
            Mistake(
                "Using equal weights, and not the firm's shares of women and men.",
                {"At home": gamma * (q_home - 0.5), "In the office": gamma * (q_office - 0.5)},
            )
        ],
    )
    reply = Part(
        JUDGEMENT,
        """A manager says, "The unaware coefficient is the effect of working from home on our pay.
        It has nothing to do with sex, so we can use the unaware model to set salary offers." Write
        a reply of about 100 words. Compare the unaware coefficient with the true effect of working
        from home. Say who would be offered less by the unaware model than by the averaged model,
        and why. Say whether this affects only women. Name one question about fair pay that
        averaging does not settle.""",
        f"""The unaware coefficient of {dec(unaware, 2)} {verdict}. Among people of the same sex,
        the effect is {num(beta)}, so a home worker {replies[verdict]}. The two coefficients
        differ because of omitted-variable bias. Women are a larger share of the staff at home than
        in the office, so working from home is a proxy for sex, and it carries part of the penalty
        on women. The unaware model offers every home worker {dec(-at_home, 2)} thousand less than
        the averaged model does. This affects {men_home} men as well as {women_home} women.
        Averaging removes the proxy effect, but it keeps $\\beta$. Whether the place of work should
        affect pay at all is a value judgement.""",
        [Verdict("The unaware coefficient", verdict)],
        [
            f"Compares the two coefficients, and sees that the unaware one {verdict}.",
            "Says that home workers of both sexes lose, because working from home is a proxy for "
            "sex.",
            "Names a question that averaging leaves open, such as whether $\\beta$ is fair, why "
            "women more often work from home, or which weights should set the level of pay.",
        ],
        [
            Mistake(
                "Saying that only women lose. The unaware model makes the same offer to a man and "
                "a woman who both work from home."
            )
        ],
    )
    staff = table(
        ["", "Women", "Men"],
        [["At home", women_home, men_home], ["In the office", women_office, men_office]],
    )
    text = f"""At a made-up firm, each person's pay, in thousands a year, is exactly
    $\\alpha + \\beta x + \\gamma s$. The feature $x$ is 1 for someone who works from home, and
    zero for someone who works in the office. The protected attribute $s$ is 1 for a woman and 0
    for a man. The coefficients are $\\alpha = {start}$, $\\beta = {num(beta)}$ and
    $\\gamma = {num(gamma)}$, so the firm's rule includes a penalty on women. The table gives the
    numbers of staff.

    {staff}"""
    return Question("A yes-or-no proxy", 4, text, [slope, shift, reply])


def three_weightings(draw: Draw) -> Question:
    combinations = [(0, 0), (0, 1), (1, 0), (1, 1)]
    names = ["Younger men", "Older men", "Younger women", "Older women"]
    counts = [draw.integer(60, 480, 10) for _ in names]
    base, hours = -draw.number(0.5, 2, 1), draw.number(0.3, 0.8, 1)
    sex, age, both = -draw.number(0.8, 2.2, 1), draw.number(0.6, 2, 1), -draw.number(0.4, 1.5, 1)
    x = draw.integer(2, 6)

    def log_odds(woman: float, older: float) -> float:
        return base + hours * x + sex * woman + age * older + both * woman * older

    z = [log_odds(*combination) for combination in combinations]
    scores, total = [sigmoid(value) for value in z], sum(counts)
    women, older = counts[2] + counts[3], counts[1] + counts[3]
    uniform, population = dot(scores, [1 / 4] * 4), dot(scores, counts) / total
    custom = dot(scores[2:], [total - older, older]) / total
    mean_z = log_odds(women / total, older / total)
    shortcut = sigmoid(mean_z)
    margins = [w * a for w in (total - women, women) for a in (total - older, older)]
    cut = round(population + draw.uniform(-0.08, 0.08), 2)
    require(all(abs(score - cut) > 0.006 for score in (population, shortcut)), 0.1 < cut < 0.9)
    same = (population > cut) == (shortcut > cut)
    require(abs(shortcut - population) > 0.012, same == draw.aim([True, False]))
    verdict = "keeps the same decision" if same else "changes the decision"

    each = Part(
        CALCULATION,
        """Find the applicant's four counterfactual predictions. These are the model's scores for
        four copies of the applicant's row, one for each combination of sex and age.""",
        f"""We keep $x = {x}$ in every copy, and set $s$ and $a$ to each combination in turn. The
        last term of $z$ is an interaction, which counts only when both $s$ and $a$ are one. In the
        table's order, the log-odds are {decs(z, 1)}. Applying the sigmoid to each gives the scores
        {decs(scores)}.""",
        [Number(name, score) for name, score in zip(names, scores, strict=True)],
        ["The two scores as a man.", "The two scores as a woman."],
        [
            Mistake(
                "Leaving out the interaction, which is the last term of $z$.",
                {"Older women": sigmoid(z[3] - both)},
            )
        ],
    )
    averages = Part(
        CALCULATION,
        """Find the applicant's averaged score with uniform weights. Find it again with population
        weights, which are the four combinations' shares of the training set. Then find it with
        custom weights that score everyone as a woman. The two copies as a man then have a weight of
        zero. The weight on the younger woman's copy is the share of the whole training set who are
        younger, counting both sexes. The rest of the weight goes to the older woman's copy.""",
        f"""Uniform weights give each copy one quarter. So the averaged score is
        ({" + ".join(dec(score, 4) for score in scores)}) / 4 = {dec(uniform)}.

        For population weights, we multiply each score by its combination's number of rows, and
        divide by the total. This gives ({products(counts, scores, 4)}) / {total} =
        {dec(population)}.

        The custom weights use only the two scores as a woman. Counting both sexes, the training
        set has {total - older} younger people and {older} older people. So the averaged score is
        ({products([total - older, older], scores[2:], 4)}) / {total} = {dec(custom)}.""",
        [
            Number("Uniform", uniform),
            Number(
                "Population",
                population,
                slip=(
                    "Multiplying a sex's share by an age's share to get a combination's weight",
                    dot(scores, margins) / total**2,
                ),
            ),
            Number(
                "Custom",
                custom,
                slip=(
                    "Taking the shares of the two ages among the women only",
                    dot(scores[2:], counts[2:]) / women,
                ),
            ),
        ],
        [
            "The score with uniform weights.",
            "The score with population weights.",
            "The score with custom weights.",
        ],
        [
            Mistake(
                "Averaging the log-odds, and applying the sigmoid afterwards.",
                {
                    "Uniform": sigmoid(sum(z) / 4),
                    "Population": sigmoid(dot(z, counts) / total),
                    "Custom": sigmoid(log_odds(1, older / total)),
                },
            )
        ],
    )
    once = Part(
        CALCULATION,
        f"""To save time, a colleague averages the inputs. He replaces $s$ and $a$ with their means
        in the training set, so that $sa$ becomes the product of the two means. He then uses the
        formula for $z$ once. What score does this shortcut give the applicant? An applicant with a
        score above {num(cut)} is flagged. Does the shortcut give the same decision as the averaged
        score with population weights?""",
        f"""The mean of $s$ is the share who are women, which is {women}/{total} =
        {dec(women / total, 4)}. The mean of $a$ is the share who are older, which is
        {older}/{total} = {dec(older / total, 4)}. We put these into the formula, with their
        product in place of $sa$. The log-odds is then {dec(mean_z, 4)}, and its sigmoid is
        {dec(shortcut)}.

        The averaged score with population weights is {dec(population)}. The two scores differ
        because the model is not a straight line in $s$ and $a$. They are on
        {"the same side" if same else "opposite sides"} of the threshold of {num(cut)}, so the
        shortcut {verdict}.""",
        [Number("Shortcut's score", shortcut), Verdict("The shortcut", verdict)],
        ["The shortcut's score.", "Compares both scores with the threshold."],
        [
            Mistake(
                "Assuming that averaging the inputs is the same as averaging the predictions.",
                {"Shortcut's score": population, "The shortcut": "keeps the same decision"},
            )
        ],
    )
    text = f"""A made-up benefits office has a model that gives each applicant the score
    $\\sigma(z)$. Here $\\sigma$ is the sigmoid, and the log-odds $z$ is

    $$z = {num(base)} {plus(hours)} x {plus(sex)} s {plus(age)} a {plus(both)} sa.$$

    The feature $x$ is the number of years in work. There are two protected attributes: $s$ is 1
    for a woman and 0 for a man, and $a$ is 1 for an older person and 0 for a younger one. We will
    score one applicant, who has $x = {x}$. The table gives the number of rows in the training set
    for each combination of sex and age.

    {table(["Combination", "Rows"], zip(names, counts, strict=True))}"""
    return Question("Three weightings and a shortcut", 5, text, [each, averages, once])


def who_comes_first(draw: Draw) -> Question:
    # Each pair is a score as a woman, and then as a man.
    pia = draw.number(0.7, 0.92), draw.number(0.3, 0.55)
    quin = draw.number(0.3, 0.55), draw.number(0.7, 0.92)
    ros = draw.number(0.5, 0.78), draw.number(0.5, 0.78)
    people, share = {"Pia": pia, "Quin": quin, "Ros": ros}, draw.number(0.2, 0.8)
    require(quin[0] + 0.04 < ros[0] < pia[0] - 0.04, pia[1] + 0.04 < ros[1] < quin[1] - 0.04)

    def crossing(one: tuple[float, float], other: tuple[float, float]) -> float:
        return (other[1] - one[1]) / (one[0] - other[0] + other[1] - one[1])

    def line(pair: tuple[float, float]) -> str:
        return f"${num(pair[1])} {plus(pair[0] - pair[1])} w$"

    above, below = crossing(ros, quin), crossing(pia, ros)
    can = above < below
    require(abs(above - below) > 0.05, can == draw.aim([True, False]), abs(share - 0.5) > 0.07)
    averaged = [
        {name: dot(pair, [w, 1 - w]) for name, pair in people.items()} for w in (0.5, share)
    ]
    for scores in averaged:
        _, second, first = sorted(scores.values())
        require(first - second > 0.008)
    equal, population = (max(scores, key=scores.__getitem__) for scores in averaged)
    verdict = "can come first" if can else "can never come first"

    def against_uniform(winner: str) -> str:
        return "does not change the winner" if winner == equal else "changes the winner"

    matters = against_uniform(population)

    always = Part(
        PROOF,
        """This part is about any two people, and any number of groups. Each person has a
        counterfactual prediction for every group. Both people's predictions are averaged with the
        same weights, which are never negative and add up to one. Prove that the following two
        statements are equivalent, so that each implies the other.

        (i) For every choice of weights, the first person's averaged score is at least as high as
        the second person's.

        (ii) For every group, the first person's counterfactual prediction is at least as high as
        the second person's.""",
        r"""Let $d_v$ be the first person's counterfactual prediction for group $v$ minus the
        second person's. Both people get the same weights $w_v$, so the difference between their
        averaged scores is $\sum_v w_v d_v$.

        Suppose that (ii) holds, so that no $d_v$ is negative. No weight is negative either, so the
        sum cannot be negative, whatever the weights are. This proves (i).

        Now suppose that (i) holds, and take any group $v$. We may put all the weight on that
        group, and the sum is then just $d_v$. By (i), this is not negative. The same argument
        works for every group, which proves (ii).""",
        [],
        [
            "Proves that (ii) implies (i), using the fact that no weight is negative.",
            "Proves that (i) implies (ii), by choosing suitable weights.",
        ],
        [Mistake("Proving only one of the two directions.")],
    )
    middle = Part(
        PROOF,
        """Now return to the three finalists. Ros is ahead of Quin in one column of the table, and
        ahead of Pia in the other. Find the values of $w$ for which Ros has a higher averaged score
        than Quin. Find the values for which Ros has a higher averaged score than Pia. Is there a
        value of $w$ that puts Ros ahead of both? Prove your answer.""",
        f"""Each averaged score is the score as a man, plus $w$ times the difference between the
        two columns. This gives {line(pia)} for Pia, {line(quin)} for Quin, and {line(ros)} for
        Ros.

        At $w = 0$, Ros is {num(quin[1] - ros[1])} behind Quin, and the difference between their
        slopes is {num(ros[0] - quin[0] + quin[1] - ros[1])} in her favour. So she is ahead of Quin
        exactly when $w$ is above {num(quin[1] - ros[1])} /
        {num(ros[0] - quin[0] + quin[1] - ros[1])} = {dec(above)}.

        At $w = 0$, Ros is {num(ros[1] - pia[1])} ahead of Pia, and the difference between their
        slopes is {num(pia[0] - ros[0] + ros[1] - pia[1])} in Pia's favour. So Ros is ahead of Pia
        exactly when $w$ is below {num(ros[1] - pia[1])} /
        {num(pia[0] - ros[0] + ros[1] - pia[1])} = {dec(below)}.

        To come first, Ros needs one value of $w$ that meets both conditions.
        {"Any $w$ between these two numbers does so" if can else "No $w$ does so"}, which means
        that she {verdict}.""",
        [
            Number("Ahead of Quin when $w$ is above", above),
            Number("Ahead of Pia when $w$ is below", below),
            Verdict("Ros", verdict),
        ],
        [
            "The range of $w$ in which Ros is ahead of Quin.",
            "The range of $w$ in which Ros is ahead of Pia.",
            "The conclusion, from whether the two ranges overlap.",
        ],
        [
            Mistake(
                "Arguing from (a) that Ros can beat each rival, and so can win, without "
                "checking that she beats both at the same value of $w$.",
                {"Ros": "can come first"},
            ),
            Mistake(
                "Checking only the two columns of the table, and not the weights in between.",
                {"Ros": "can never come first"},
            ),
        ],
    )
    # Rounded, so that an exact tie goes to the first name on every computer.
    swapped = max(people, key=lambda name: round(dot(people[name], [1 - share, share]), 8))
    award = Part(
        JUDGEMENT,
        f"""Women make up {num(share)} of the model's training set. The trustees will use either
        uniform weights or population weights. Find who wins the scholarship under each choice.

        The trustees say, "No averaged score depends on the person's own sex, so the choice of
        weights is only a technical detail." In about 80 words, say whether they are right, and how
        they should choose the weights.""",
        f"""Uniform weights have $w = 0.5$. They give Pia, Quin and Ros the scores
        {decs(averaged[0].values())}, so {equal} wins. Population weights have $w = {num(share)}$.
        They give {decs(averaged[1].values())}, so {population} wins. For these finalists, the
        choice between the two {matters}.

        The trustees are right that every averaged score passes the flip test. But the effect of
        sex differs from one finalist to another, so the model has an interaction, and the weights
        can change the order. For example, Pia wins at $w = 1$ and Quin wins at $w = 0$. The data
        cannot tell us which weights are right, so the choice is a value judgement, and the trustees
        are wrong to call it a detail. They should choose the weights before they see the
        applicants, and publish them with their reasons.""",
        [
            Verdict("Winner with uniform weights", equal),
            Verdict("Winner with population weights", population),
            Verdict("The choice between them", matters),
        ],
        [
            "Both winners.",
            "Says that weights can change the order, so choosing them is more than a detail, "
            "whether or not the winner changes here.",
            "Proposes a way to choose, with a reason, such as setting the weights in advance, "
            "publishing them, or matching the people who are expected to apply.",
        ],
        [
            Mistake(
                "Putting the share of women on the score as a man.",
                {
                    "Winner with population weights": swapped,
                    "The choice between them": against_uniform(swapped),
                },
            ),
            Mistake("Calling population weights neutral because they come from the data."),
        ],
    )
    shown = table(
        ["", "As a woman", "As a man"],
        [[name, dec(w, 2), dec(m, 2)] for name, (w, m) in people.items()],
    )
    text = f"""A made-up trust gives one scholarship. Its model takes sex as an input, so the trust
    uses counterfactual averaging. It scores each finalist once as a woman and once as a man. The
    averaged score puts a weight $w$ on the score as a woman, and $1 - w$ on the score as a man,
    where $w$ is between zero and one. The finalist with the highest averaged score wins. The table
    gives the counterfactual predictions for the three finalists.

    {shown}"""
    return Question("Who comes first?", 5, text, [always, middle, award])


SET = ProblemSet(
    3,
    "counterfactual",
    "Counterfactual mitigation",
    [where_the_penalty_goes, a_yes_or_no_proxy, three_weightings, who_comes_first],
)
