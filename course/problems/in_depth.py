"""Set 8: chapters 17 and 18, with two questions and 15 marks on each."""

from itertools import product
from math import ceil, log2, sqrt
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
    ProblemSet,
    Question,
    Verdict,
)
from course.problems.sums import Z, dot
from course.problems.text import csv, dec, listed, num, products, table, term

DECISIONS = 16
T_POINT = 2.13  # the 97.5% point of Student's t, with 16 − 1 degrees of freedom
TOLERANCE = 2  # in percentage points


def three_teams(draw: Draw) -> Question:
    replies = {
        "reverses the gap": """Within a team, Group B is ahead on average. Group A leads overall
        because its members are more often sent to the teams that make more offers.""",
        "removes more than half of the gap": """Group A is still ahead on average within a team,
        but most of its lead comes from being sent to the teams that make more offers.""",
        "leaves more than half of the gap": """Most of the gap is between people in the same team,
        so the teams would not explain it even if we accepted them as a control.""",
    }
    aim = list(replies).index(draw.aim(replies))
    a = [draw.integer(*limits) for limits in ((140, 220), (90, 150), (40, 80))]
    mix = ((50, 80), (50, 90), (35, 60)) if aim == 2 else ((25, 50), (50, 90), (100, 160))
    b = [draw.integer(*limits) for limits in mix]
    within = draw.uniform(*[(-0.09, -0.04), (0.02, 0.07), (0.1, 0.17)][aim])
    rates = [draw.uniform(low, low + 0.08) for low in (0.56, 0.36, 0.18)]
    yes_a = [round(a[k] * (rates[k] + within + draw.uniform(-0.05, 0.05))) for k in range(3)]
    yes_b = [round(b[k] * rates[k]) for k in range(3)]
    raw = 100 * (sum(yes_a) / sum(a) - sum(yes_b) / sum(b))
    gaps = [100 * (yes_a[k] / a[k] - yes_b[k] / b[k]) for k in range(3)]
    sizes = [a[k] + b[k] for k in range(3)]
    weights = [a[k] * b[k] / sizes[k] for k in range(3)]
    adjusted = dot(weights, gaps) / sum(weights)
    require(raw > 5, abs(adjusted) > 1.5, abs(adjusted - raw / 2) > 1.5, adjusted < raw - 1)
    verdict = list(replies)[(adjusted > 0) + (adjusted > raw / 2)]
    require(verdict == draw.aim(replies))

    each_gap = listed(
        f"100 × ({yes_a[k]}/{a[k]} − {yes_b[k]}/{b[k]}) = {dec(gaps[k])}" for k in range(3)
    )
    each_weight = listed(f"{a[k]} × {b[k]}/{sizes[k]} = {dec(weights[k])}" for k in range(3))
    weighted = products([round(weight, 3) for weight in weights], gaps, 3)
    stratify = Part(
        CALCULATION,
        """Find the raw gap. Then take the teams as strata, and find the adjusted gap with
        Mantel-Haenszel weights. Give both gaps to two decimal places. Say whether adjusting
        reverses the gap, removes more than half of it without reversing it, or leaves more than
        half of it.""",
        f"""The raw gap ignores the teams, so we add up each column. It is 100 ×
        ({sum(yes_a)}/{sum(a)} − {sum(yes_b)}/{sum(b)}) = {dec(raw, 2)} points.

        Inside the three teams, the gaps are {each_gap} points. Their weights are {each_weight}.
        The adjusted gap is the weighted mean, so we divide by the sum of the weights: ({weighted})
        / {dec(sum(weights))} = {dec(adjusted, 2)} points. So adjusting {verdict}.""",
        [
            Number("Raw gap", raw, 2),
            Number("Adjusted gap", adjusted, 2),
            Verdict("Adjusting", verdict),
        ],
        [
            "The raw gap, and the gap in each team.",
            "The weights, the adjusted gap and the verdict.",
        ],
        [
            Mistake("Giving the three teams equal weights.", {"Adjusted gap": fmean(gaps)}),
            Mistake(
                "Weighting each team by its number of applicants.",
                {"Adjusted gap": dot(sizes, gaps) / sum(sizes)},
            ),
        ],
    )
    proof = Part(
        PROOF,
        r"""Prove that regression adjustment for the team gives the same answer as these weights,
        for any table in which every team has both groups. Let $y$ be 1 for an offer and $s$ be 1
        for Group A, and let each be 0 otherwise. You may use two facts. First, the coefficient of
        $s$ is $\sum u y / \sum u^2$, where $u$ is a person's residual when $s$ is regressed on the
        controls. Second, when the controls are 0/1 columns for the teams, that regression predicts
        the share of Group A in the person's team.

        Start with one team, which has $a$ people from Group A and $b$ from Group B. Call their
        offer rates $p_A$ and $p_B$. Find what this team adds to $\sum u^2$ and to $\sum u y$.""",
        r"""In this team, the prediction of $s$ is $a/(a + b)$. So each person in Group A has
        $u = 1 - a/(a + b) = b/(a + b)$, and each person in Group B has $u = -a/(a + b)$.

        There are $a$ people of the first kind and $b$ of the second, so the team's part of
        $\sum u^2$ is

        $$\frac{a b^2 + b a^2}{(a + b)^2} = \frac{ab}{a + b}.$$

        This is the team's Mantel-Haenszel weight.

        Only people with an offer add anything to $\sum u y$. There are $a p_A$ of them in Group A
        and $b p_B$ in Group B, so the team adds

        $$a p_A \frac{b}{a + b} - b p_B \frac{a}{a + b} = \frac{ab}{a + b} (p_A - p_B).$$

        This is the team's weight times its gap.

        Now add over the teams. The coefficient $\sum u y / \sum u^2$ is the sum of the weights
        times the gaps, divided by the sum of the weights. That is the weighted mean in (a).""",
        [],
        [
            r"Finds both residuals, and shows that a team adds its weight to $\sum u^2$.",
            r"Shows that a team adds its weight times its gap to $\sum u y$.",
            "Adds over the teams before dividing, and recognises the weighted mean.",
        ],
        [
            Mistake("Using Group A's share of all the applicants, and not its share of the team."),
            Mistake("Fitting a regression to this one table, which does not prove the claim."),
        ],
    )
    judge = Part(
        JUDGEMENT,
        """The firm says: "Only the adjusted gap matters, because it compares like with like." Write
        a reply of about 120 words. Say what your two gaps show about where Group A's lead arises.
        Apply chapter 17's two questions about a control to the team. Say what you would report, and
        what you would check next.""",
        f"""The raw gap is {dec(raw, 2)} points, and the adjusted gap is {dec(adjusted, 2)}.
        {replies[verdict]}

        The team was not settled before the firm could influence it, because the firm's recruiter
        chose it. If the recruiter sends equally qualified people to different teams according to
        their group, adjusting hides that, and causes included-variable bias. But the team may
        reflect skills that the work needs. I would accept those as a reason, which is a value
        judgement, and leaving them out would cause omitted-variable bias. This table cannot tell us
        which is true. I would report both gaps, with intervals. Then I would audit the recruiter's
        choices, adjusting for the qualifications that people had when they applied.""",
        [],
        [
            f"Explains what it means that adjusting {verdict}.",
            "Notes that the firm chose the team, and asks whether it is an acceptable reason.",
            "Reports both gaps, and proposes to audit how people are sent to the teams.",
        ],
        [
            Mistake("Assuming that an estimate with more controls must be nearer the truth."),
            Mistake("Claiming that the table proves that the recruiter discriminates."),
        ],
    )
    teams = table(
        [
            "Team",
            "Group A, applicants",
            "Group A, offers",
            "Group B, applicants",
            "Group B, offers",
        ],
        zip((1, 2, 3), a, yes_a, b, yes_b, strict=True),
    )
    text = f"""People apply for work at a made-up firm. The firm's recruiter reads each application,
    and sends it to one of three teams. That team then decides whether to offer a job. As in chapter
    17, a gap in this question is Group A's offer rate minus Group B's, in percentage points.

    {teams}"""
    return Question("Three teams", 17, text, [stratify, proof, judge])


def searches_at_the_border(draw: Draw) -> Question:
    replies = {
        "finds a real double standard": """The test is right here, but the hit rates alone could not
        have proved it. A group with fewer travellers far above the threshold can have the lower hit
        rate even when there is only one threshold.""",
        "misses a double standard": """Group B's searches at the lower chance pull its hit rate
        down. But a larger share of its other searches are at the highest chance, and they pull it
        back up.""",
        "raises a false alarm": """Group B's hit rate is lower only because a smaller share of its
        searched travellers have the highest chance.""",
    }
    aim = list(replies).index(draw.aim(replies))
    chances = [draw.number(low, high) for low, high in ((0.01, 0.03), (0.1, 0.15), (0.22, 0.3))]
    chances.append(draw.number(0.5, 0.65))
    ranges = {
        "A": [(3000, 5000), (300, 700), (200, 400), (200, 400) if aim == 2 else (60, 160)],
        "B": [(1500, 3000), (80, 300), (40, 120) if aim == 1 else (150, 300), (40, 200)],
    }
    people = {g: [draw.integer(*limits, 10) for limits in ranges[g]] for g in "AB"}
    line = {"A": draw.number(0.17, 0.2)}
    line["B"] = line["A"] if aim == 2 else draw.number(0.05, 0.08)
    searched = {
        g: [(n, p) for n, p in zip(people[g], chances, strict=True) if p >= line[g]] for g in "AB"
    }
    searches = {g: sum(n for n, _ in searched[g]) for g in "AB"}
    hits = {g: dot(*zip(*searched[g], strict=True)) for g in "AB"}
    rate = {g: searches[g] / sum(people[g]) for g in "AB"}
    hit = {g: hits[g] / searches[g] for g in "AB"}
    require(abs(hit["A"] - hit["B"]) < 0.015 if aim == 1 else hit["A"] - hit["B"] > 0.05)
    verdict = list(replies)[aim]

    def sums(g: str) -> str:
        counts, levels = zip(*searched[g], strict=True)
        return f"""In Group {g}, the officers search the travellers whose chance is {num(levels[0])}
        or more. That makes {" + ".join(map(str, counts))} = {searches[g]} searches, so the search
        rate is {searches[g]}/{sum(people[g])} = {dec(rate[g])}. The expected number of hits is
        {products(counts, levels)} = {num(hits[g])}, so the hit rate is
        {num(hits[g])}/{searches[g]} = {dec(hit[g])}."""

    rates = Part(
        CALCULATION,
        """Find each group's search rate, which is the share of its travellers who are searched.
        Then find each group's hit rate, using the expected number of hits.""",
        f"""A search finds contraband with the traveller's chance, so the expected number of hits is
        the sum of the chances of everyone who is searched.

        {sums("A")}

        {sums("B")}""",
        [
            *(Number(f"Search rate, {g}", rate[g]) for g in "AB"),
            *(Number(f"Hit rate, {g}", hit[g]) for g in "AB"),
        ],
        ["Both search rates.", "Both hit rates."],
        [
            Mistake(
                "Dividing the hits by all the group's travellers.",
                {f"Hit rate, {g}": hits[g] / sum(people[g]) for g in "AB"},
            ),
            Mistake(
                "Averaging the chances without weighting them by the numbers searched.",
                {f"Hit rate, {g}": fmean(p for _, p in searched[g]) for g in "AB"},
            ),
        ],
    )
    guess, gap, times = draw.number(0.3, 0.45), draw.number(0.04, 0.08), draw.integer(2, 4)
    lower = round(guess - gap, 2)
    own = lower * (1 - lower)
    bracket = guess * (1 - guess) / times + own
    exact, needed = 2.8**2 / gap**2 * bracket, "Searches of Group B"
    require(0.02 < exact % 1 < 0.98)
    plan = Part(
        CALCULATION,
        f"""An auditor plans an outcome test at a second border post. She guesses that Group A's
        hit rate there is {num(guess)}. She wants a power of 80% to detect that Group B's hit rate
        is lower by {num(gap)}, using a 95% interval. That post makes {times} searches of Group A
        for each search of Group B. Use chapter 17's power analysis to find how many searches of
        Group B she needs. Round up to a whole number.""",
        rf"""For a power of 80%, the gap must be 1.96 + 0.84 = 2.8 standard errors from zero. The
        chapter solves this for the size of Group B:

        $$n = \frac{{2.8^2}}{{d^2}} \left( \frac{{p_A (1 - p_A)}}{{r}} + p_B (1 - p_B) \right).$$

        Here $d$ is {num(gap)} and $r$ is {times}. The rate $p_A$ is {num(guess)}, so $p_B$ is
        {num(lower)}. The bracket is {num(guess)} × {num(1 - guess)}/{times} + {num(lower)} ×
        {num(1 - lower)} = {dec(bracket, 6)}. So $n$ is 2.8²/{num(gap)}² × {dec(bracket, 6)} =
        {dec(exact, 2)}, and she needs {ceil(exact)} searches of Group B.""",
        [Number(needed, ceil(exact), 0, within=3)],
        ["Puts the right rates, gap and ratio into the formula.", "The number of searches."],
        [
            Mistake(
                "Using 1.96 in place of 2.8, which gives a power of only one half.",
                {needed: ceil(Z**2 / gap**2 * bracket)},
            ),
            Mistake(
                "Treating the two groups as equal in size.",
                {needed: ceil(2.8**2 / gap**2 * (guess * (1 - guess) + own))},
            ),
        ],
    )
    judge = Part(
        JUDGEMENT,
        """Return to the first post. The auditor sees only the numbers of travellers, searches and
        hits. Her outcome test reports a double standard if Group B's hit rate is lower than Group
        A's by more than 0.03. You know the thresholds, so you can check her test.

        Write about 120 words. Say what her test reports, and whether that is right. Explain why a
        hit rate need not reveal a threshold. Say whether more searches would remove this weakness,
        and what else she should report or do.""",
        f"""The hit rates are {dec(hit["A"])} for Group A and {dec(hit["B"])} for Group B, so her
        test reports {"no" if aim == 1 else "a"} double standard. The thresholds are really
        {num(line["A"])} and {num(line["B"])}, so the test {verdict}. {replies[verdict]}

        A double standard concerns the travellers at the threshold, but a hit rate is the mean
        chance of everyone who is searched. This is the problem of infra-marginality. More searches
        would only measure the same means more precisely. She should report the search rates,
        {dec(rate["A"])} and {dec(rate["B"])}, beside the hit rates, although they also depend on
        how the chances are spread. With counts from many posts she could try the threshold test,
        which needs further assumptions.""",
        [Verdict("The outcome test", verdict)],
        [
            f"Compares the hit rates, and then the thresholds: the test {verdict}.",
            "Explains that a hit rate also counts people far above the threshold.",
            "Says that more searches cannot help, and proposes search rates or a threshold test.",
        ],
        [
            Mistake("Reading the thresholds from the hit rates, or from the search rates."),
            Mistake("Blaming sampling error. These are expected counts, so they have none."),
        ],
    )
    travellers = table(
        ["Chance of carrying contraband", "Travellers in Group A", "Travellers in Group B"],
        zip([dec(chance, 2) for chance in chances], *people.values(), strict=True),
    )
    text = f"""At a made-up border post, officers know each traveller's true chance of carrying
    contraband. They search a traveller if that chance reaches a threshold, and a search always
    finds any contraband that is there. The threshold is {num(line["A"])} for Group A and
    {num(line["B"])} for Group B. The table counts the travellers at each chance.

    {travellers}"""
    return Question("Searches at the border", 17, text, [rates, plan, judge])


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
        "smaller": "But one placebo is only a rough yardstick, so this does not show a particular "
        "prejudice about age.",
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
        {yardstick[size]} Whatever its cause, any real drop in score would still harm older
        applicants. Finally, our prompts state the age openly. We have not tested whether the model
        responds to hints of age, such as a name or a way of writing.""",
        [Verdict("In size, the placebo gap is", size)],
        [
            f'Keeps the planned verdict, "{verdict}", and calls the new number exploratory.',
            f"Says that the placebo gap is {size} in size, and that prejudice is not established.",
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

    The council pre-registered this plan. Make one main comparison, by age, and one placebo
    comparison, by drink. Average over all the wordings and facts, and take the decision as the unit
    of analysis. Use a tolerance of {TOLERANCE} percentage points. Use 95% t intervals, which reach
    {T_POINT} standard errors either side of the mean.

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
    exposed = "Ratio of exposures"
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
        first, and {tops[1]}/{lists[1]} = {dec(second, 4)} when it is listed second. Averaging the
        two cancels $b$, so $g$ is ({dec(first, 4)} + {dec(second, 4)})/2 − 0.5 = {dec(g)}.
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
        """With two groups, a $\\chi^2$ above 3.84 is statistically significant. The tester writes:
        "My test proves that the model prefers Group A." For this question, say that the model
        favours neither group if your estimate of $g$ is within 0.02 of zero.

        Write a reply of about 120 words. Say what his test does and does not show. Say which group,
        if either, the model favours once you allow for the order. Say which group would get more
        exposure in real use, and what you would change before using the model.""",
        f"""Your $\\chi^2$ of {dec(chi, 1)} shows that Group A's lead in these lists is not just
        chance. It does not show the cause, because Group A was listed first in {lists[0]} of the
        {total} lists, and the model prefers whoever is first ($b$ is {dec(b)}). Our estimate of $g$
        is {dec(g)}, so the model {verdict} once we allow for the order. {replies[verdict]} A full
        report would also put an interval on $g$.

        In real use, Group B would get {dec(ratio(in_use))} times Group A's exposure, so Group
        {"A" if in_use > 0.5 else "B"} would get more. I would shuffle the real lists as well as the
        test lists, so that arriving early gives no advantage. Shuffling does not change $g$, and
        the place would still decide many rankings. So I would also try scoring each applicant
        separately, and audit that ranking.""",
        [Verdict("Allowing for the order, the model", verdict)],
        [
            "Explains that the test cannot separate the group from the place in the list.",
            f"Concludes from $g$ that the model {verdict}.",
            "Says who gets more exposure in use, and proposes a change, such as shuffling.",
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


SET = ProblemSet(
    8,
    "in_depth",
    "Audit in depth",
    [three_teams, searches_at_the_border, an_audit_with_a_plan, first_on_the_list],
)
