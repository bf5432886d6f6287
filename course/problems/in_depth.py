"""Set 8: chapters 17 and 18. Each has two questions and 15 marks."""

from math import ceil
from statistics import fmean

from course.problems.draws import Draw, require
from course.problems.generative import an_audit_with_a_plan, first_on_the_list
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
from course.problems.sums import Z, dot
from course.problems.text import dec, listed, num, products, table


def three_teams(draw: Draw) -> Question:
    replies = {
        "reverses the gap": """Within a team, Group B is ahead on average. Group A leads overall
        because its members are more often sent to the teams with higher offer rates.""",
        "removes more than half of the gap": """Group A is still ahead on average within a team,
        but most of its lead comes from being sent to the teams with higher offer rates.""",
        "leaves more than half of the gap": """Most of Group A's lead arises within the teams, so
        it remains even if we accept the team as a control.""",
    }
    sources = [
        "from how people are sent to the teams, since the adjusted gap favours Group B",
        "mostly from how people are sent to the teams",
        "mostly within the teams",
    ]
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
        ["The raw gap.", "The adjusted gap and the verdict."],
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
        r"""Let $y$ be 1 for an offer and $s$ be 1 for Group A, and let each be 0 otherwise.
        Regression adjustment regresses $y$ on $s$ and the controls, which here are 0/1 columns for
        the teams. Prove that the coefficient of $s$ equals the adjusted gap with Mantel-Haenszel
        weights, for any table in which every team has both groups.

        You may use two facts. First, the coefficient of $s$ is $\sum u y / \sum u^2$, where $u$ is
        a person's residual when $s$ is regressed on the controls. Second, when $s$ is regressed on
        these controls, each person's prediction is the share of Group A in their team.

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
    check_next = (
        "audit the teams' own decisions, and also the recruiter's choices"
        if aim == 2
        else "audit the recruiter's choices, and also the teams' own decisions"
    )
    judge = Part(
        JUDGEMENT,
        """The firm says: "Only the adjusted gap matters, because it compares like with like." Write
        a reply of about 120 words. Say what your two gaps show about where Group A's lead arises.
        Chapter 17 asks two questions of any control, so ask them of the team to which a person is
        sent. Say what you would report, and what you would check next.""",
        f"""The raw gap is {dec(raw, 2)} points, and the adjusted gap is {dec(adjusted, 2)}.
        {replies[verdict]}

        The team was not settled before the firm could influence it, because the firm's recruiter
        chose it. If the recruiter sends equally qualified people to different teams according to
        their group, adjusting hides that, and causes included-variable bias. But the team may
        reflect skills that the work needs. I would accept those as a reason, which is a value
        judgement, and leaving them out would cause omitted-variable bias. This table cannot tell us
        which is true. I would report both gaps, with intervals. Then I would {check_next},
        adjusting for the qualifications that people had when they applied.""",
        [],
        [
            f"Says that Group A's lead arises {sources[aim]}.",
            "Notes that the firm chose the team, and asks whether it is an acceptable reason.",
            "Reports both gaps, and proposes a check that follows from them, such as an audit of "
            "the recruiter's choices or of the teams' own decisions.",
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
            "Says that more searches would not remove the weakness, and proposes other evidence, "
            "such as the search rates or a threshold test.",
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


SET = ProblemSet(
    8,
    "in_depth",
    "Audit in depth",
    [three_teams, searches_at_the_border, an_audit_with_a_plan, first_on_the_list],
)
