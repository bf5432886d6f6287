"""Set 0: the introduction. It is a half set, and uses nothing from chapter 1."""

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
from course.problems.text import dec, listed, num, table

ALIKE = 0.05  # two shares that are closer than this count as about the same
WHO_IS_RIGHT = {  # by whether the journalist's claim holds, and whether the company's does
    (True, True): "both claims",
    (True, False): "only the journalist's claim",
    (False, True): "only the company's claim",
    (False, False): "neither claim",
}


def a_journalist_and_a_company(draw: Draw) -> Question:
    journalist, company = draw.aim(WHO_IS_RIGHT)
    held, found = draw.uniform(0.07, 0.14), draw.uniform(0.45, 0.62)
    more_held = draw.uniform(0.08, 0.14) if journalist else draw.uniform(-0.02, 0.02)
    more_found = draw.uniform(-0.02, 0.02) if company else -draw.uniform(0.1, 0.2)
    counts = {}
    for group, extra in ("A", 0), ("B", 1):
        correct = draw.integer(900, 2400) if group == "A" else draw.integer(500, 1200)
        wronged = round(correct * (held + extra * more_held))
        share = found + extra * more_found
        caught = round(wronged * share / (1 - share))
        counts[group] = caught, wronged, draw.part_of(caught, 0.4, 0.9), correct - wronged
    caught_in, wronged_in, missed_in, cleared_in = (
        dict(zip("AB", column, strict=True)) for column in zip(*counts.values(), strict=True)
    )
    correct_in = {g: wronged_in[g] + cleared_in[g] for g in "AB"}
    flagged_in = {g: caught_in[g] + wronged_in[g] for g in "AB"}
    burden = {g: wronged_in[g] / correct_in[g] for g in "AB"}
    meaning = {g: caught_in[g] / flagged_in[g] for g in "AB"}
    apart = burden["B"] - burden["A"], abs(meaning["B"] - meaning["A"])
    require(all(abs(distance - ALIKE) > 0.015 for distance in apart))
    verdict = WHO_IS_RIGHT[apart[0] > ALIKE, apart[1] < ALIKE]
    require(verdict == WHO_IS_RIGHT[journalist, company])

    def sums(group: str) -> str:
        caught, wronged, _, cleared = counts[group]
        return f"""In Group {group}, the number of correct forms is {wronged} + {cleared} =
        {correct_in[group]}, and the share of them that were flagged is
        {wronged}/{correct_in[group]} = {dec(burden[group])}. The number of flagged forms is
        {caught} + {wronged} = {flagged_in[group]}, and the share of them that were faulty is
        {caught}/{flagged_in[group]} = {dec(meaning[group])}."""

    first, second = "Correct forms that were flagged, {}", "Flagged forms that were faulty, {}"
    shares = Part(
        CALCULATION,
        """Take the correct forms in each group, and find the share of them that were flagged. Then
        take the flagged forms in each group, and find the share of them that were faulty.""",
        f"""The two questions start from different sets of forms, so we divide by different
        totals. The first is like ProPublica's question about COMPAS, and the second is like
        Northpointe's.

        {sums("A")}

        {sums("B")}""",
        [
            *(Number(first.format(g), burden[g]) for g in "AB"),
            *(Number(second.format(g), meaning[g]) for g in "AB"),
        ],
        [
            "Both shares of correct forms that were flagged.",
            "Both shares of flagged forms that were faulty.",
        ],
        [
            Mistake(
                "Dividing the correct forms that were flagged by all the group's forms.",
                {first.format(g): wronged_in[g] / sum(counts[g]) for g in "AB"},
            ),
            Mistake(
                "Finding the share of faulty forms that were flagged, which turns the second "
                "question round.",
                {second.format(g): caught_in[g] / (caught_in[g] + missed_in[g]) for g in "AB"},
            ),
        ],
    )
    proof = Part(
        PROOF,
        r"""This part is about any model, so do not use the table. In one group, let $f$ be the
        share of all forms that are flagged, and let $e$ be the share of all forms that are faulty.
        Let $m$ be the share of the flagged forms that are faulty. All three are above 0 and below
        1. Prove that the share of correct forms that are flagged is

        $$\frac{f(1 - m)}{1 - e}.$$

        Now suppose that two groups have the same $m$, and that Group B has both the larger $f$ and
        the larger $e$. Prove that a larger share of correct forms is flagged in Group B.""",
        r"""Let the group have $n$ forms. Then $nf$ forms are flagged. A share $1 - m$ of these are
        correct, so $nf(1 - m)$ forms are both correct and flagged. The group has $n(1 - e)$ correct
        forms in all. We divide the first of these two counts by the second. The $n$ cancels, which
        leaves $f(1 - m)/(1 - e)$.

        Now compare the groups. The factor $1 - m$ is the same in both, and it is positive. Group B
        has the larger $f$, so its fraction has the larger numerator. Group B also has the larger
        $e$, so its denominator $1 - e$ is smaller, and is still positive. A larger positive number
        divided by a smaller positive number gives a larger result. So a larger share of correct
        forms is flagged in Group B, although a flag means the same in both groups.""",
        [],
        [
            "Counts the forms that are both correct and flagged, and divides by the correct forms.",
            "Shows that Group B's numerator is larger and its denominator smaller, and concludes.",
        ],
        [
            Mistake("Checking the formula on one table of numbers, which does not prove it."),
            Mistake("Taking $1 - m$ to be the share of correct forms that are flagged."),
        ],
    )
    judge = Part(
        JUDGEMENT,
        f"""A journalist claims that people in Group B who fill in the form correctly are flagged
        more often than such people in Group A. The company that made the model claims that a flag
        means about the same in both groups. For this question, count two shares as about the same
        if they differ by less than {ALIKE}. Use this rule for both claims, so that "more often"
        needs a difference of at least that much.

        Write about 150 words for the head of the office. Say whether your numbers support each
        claim. Name the kind of harm that a wrongly flagged person suffers. Suppose that each of the
        two shares in (a) were equal across the groups, and say whether that would be enough to make
        the system legitimate. Propose two changes that would help a person to contest a flag.""",
        f"""Among correct forms, the share flagged is {dec(burden["A"])} in Group A and
        {dec(burden["B"])} in Group B, so
        {"Group B's share is clearly higher" if journalist else "the shares are about the same"}.
        Among flagged forms, the share that are faulty is {dec(meaning["A"])} in Group A and
        {dec(meaning["B"])} in Group B, so a flag
        {"means about the same in both" if company else "is wrong more often in Group B"}. The
        numbers therefore support {verdict}. The claims answer different questions, so each needs
        its own check.

        A wrongly flagged person waits months for money that they are owed, which is an allocative
        harm. That happened to {wronged_in["A"]} + {wronged_in["B"]} = {sum(wronged_in.values())}
        people. Equal shares would not make the system legitimate, because people in both groups
        would still lose their income with no way to object. I would tell each person that a model
        flagged their form, and why. I would also let them reach an official who can restart the
        payments at once.""",
        [Verdict("The numbers support", verdict)],
        [
            f"Tests each claim with the right pair of shares, and finds support for {verdict}.",
            "Names the harm as allocative, because money is withheld.",
            "Explains that treating the groups alike is not enough for legitimacy.",
            "Proposes two of notice, reasons, correction, review and remedy, for this office.",
        ],
        [
            Mistake("Assuming that if one claim is true, the other must be false."),
            Mistake("Treating a faulty form as proof of fraud. It may be an honest mistake."),
        ],
    )
    kinds = ["Flagged, faulty", "Flagged, correct", "Not flagged, faulty", "Not flagged, correct"]
    text = f"""People send a form to a made-up office to ask for help with their rent. We call
    a form faulty if it contains an error, and correct if it does not. A model flags the forms that
    it predicts to be faulty. When a form is flagged, the person's payments stop for several months,
    until an official has checked the form. The person is given no reason, and cannot appeal.

    For a fairness audit, experts checked all of one year's forms, whether flagged or not. Take
    their findings as true. Each person sent one form, and the table counts the forms.

    {table(["Group", *kinds], [[g, *counts[g]] for g in "AB"])}"""
    return Question("A journalist and a company", 0, text, [shares, proof, judge])


def the_cold_homes(draw: Draw) -> Question:
    replies = {
        "more in total, and more in Group B": """On these counts the model does better than the
        surveyors for both groups, so I would prefer it for now, although it serves the groups
        unequally.""",
        "more in total, but fewer in Group B": """The model's gain goes to Group A, while Group B
        loses. I would keep the surveyors, because households that cannot afford heat seem to me to
        have the stronger claim. That is a value judgement, and someone who cares most about the
        total could choose the model.""",
        "fewer in total, and fewer in Group B": """Only Group A gains from the model, and it gains
        less than Group B loses, so I would keep the surveyors.""",
    }
    needs = [draw.integer(low, low + 200, 20) for low in (500, 1200, 1700, 2600)]
    bought = draw.number(0.5, 0.75)
    ranges = (300, 500), (60, 170), (180, 280), (60, 120)
    a, b = ([draw.integer(*limits) for limits in ranges] for _ in "AB")
    bills = [round(bought * need, 1) for need in needs]
    # Only one boundary is crossed: Group A's type 2 overtakes Group B's type 3.
    require(needs[0] + 20 < bills[2] < needs[1] - 20, needs[1] + 20 < bills[3])
    require(abs(bills[3] - needs[2]) > 20)
    cold_a, cold_b = a[2] + a[3], b[2] + b[3]
    places, ahead = cold_a + cold_b, cold_a + b[3] + a[1]
    left = places - ahead
    reached_b = b[3] + left
    reached, enough = cold_a + reached_b, needs[1] / needs[2]
    old_a, old_b = draw.part_of(cold_a, 0.6, 0.95), draw.part_of(cold_b, 0.5, 0.95)
    old = old_a + old_b
    verdict = list(replies)[(reached_b < old_b) + (reached < old)]
    require(verdict == draw.aim(replies), abs(reached - old) > 15, abs(reached_b - old_b) > 15)
    top = [(needs[3], "A", 4), (needs[2], "A", 3), (bills[3], "B", 4), (needs[1], "A", 2)]
    order = listed(f"type {kind} in Group {g}" for _, g, kind in sorted(top, reverse=True))

    count, share = "Cold homes in Group B with a place", "Share of Group B's cold homes"
    who = Part(
        CALCULATION,
        """Find the heating bill for each type of home in Group B. Then work out which homes the
        model gives places to. How many of Group B's cold homes get a place? What share of Group B's
        cold homes is that?""",
        f"""We multiply each cost by {num(bought)}, so Group B's bills for types 1 to 4 are
        {listed(map(num, bills))} euros. Group A's bills are the costs in the table.

        Going down from the highest bill, the places go to {order}. These homes use {cold_a} +
        {b[3]} + {a[1]} = {ahead} places, where {cold_a} is the number of Group A's cold homes. That
        leaves {places} − {ahead} = {left} places. The next highest bill belongs to type 3 in Group
        B, so {left} of those {b[2]} homes get a place.

        So every cold home in Group A gets a place. In Group B, the number is {b[3]} + {left} =
        {reached_b}, and the share is {reached_b}/{cold_b} = {dec(reached_b / cold_b)}.""",
        [Number(count, reached_b, 0), Number(share, reached_b / cold_b)],
        ["Puts the homes in order of their bills.", "The number and the share."],
        [
            Mistake(
                "Ranking by the cost of keeping warm, which the model never sees.",
                {count: cold_b, share: 1},
            ),
            Mistake(
                "Dividing by all of Group B's homes, and not by its cold homes.",
                {share: reached_b / sum(b)},
            ),
        ],
    )
    least = "The share must be above"
    grant = Part(
        CALCULATION,
        f"""At present, Group B buys a share {num(bought)} of the heat that it needs. A grant for
        fuel could raise this share, and the model would then predict the new bills exactly. Above
        what share would every cold home get a place?""",
        f"""There are exactly as many places as cold homes. So every cold home must have a higher
        bill than every home that is not cold. The lowest bill of a cold home belongs to type 3 in
        Group B, and is the share times {needs[2]} euros. The highest bill of any other home belongs
        to type 2 in Group A, and is {needs[1]} euros. So the share must be above
        {needs[1]}/{needs[2]} = {dec(enough)}.""",
        [Number(least, enough)],
        ["The share, from comparing type 3 in Group B with type 2 in Group A."],
        [
            Mistake("Assuming that the two groups' bills must become equal.", {least: 1}),
            Mistake("Using Group B's type 4 in place of its type 3.", {least: needs[1] / needs[3]}),
        ],
    )
    judge = Part(
        JUDGEMENT,
        f"""At present, surveyors choose the homes after a quick look from the street. With the same
        number of places, they would reach {old_a} cold homes in Group A and {old_b} in Group B. A
        councillor says: "The model predicts every bill exactly, and is never told anyone's group.
        So it must be fair, and it must be better than the surveyors."

        Write a reply of about 150 words. Name the construct and the label. Say at which stages of
        the machine learning loop the harm to Group B gets in, and whether exact predictions make
        the model fair. Compare the number of cold homes that the model and the surveyors reach,
        both in total and in Group B. Say which of the two you would use, and what you would change.
        Assume that there is no grant for fuel yet.""",
        f"""The construct is how much a home needs insulation, and the label is its heating bill.
        The harm starts in the world, where Group B cannot afford enough heat. It enters the data at
        the stage of measurement, because a low bill is taken to mean a low need. Exact predictions
        only show that the model matches its label, so they do not make it fair. The bills already
        carry the difference between the groups, so the model does not need to be told anyone's
        group.

        The model reaches {cold_a} + {reached_b} = {reached} cold homes, and the surveyors reach
        {old_a} + {old_b} = {old}. In Group B, the model reaches {reached_b} and the surveyors reach
        {old_b}. So the model reaches {verdict}. {replies[verdict]} I would also measure the heat
        that a sample of homes lose, and train a model with that label and with facts about the
        buildings.""",
        [Verdict("Compared with the surveyors, the model reaches", verdict)],
        [
            "Names the need for insulation (or the cost of keeping warm) as the construct, and the "
            "bill as the label.",
            "Finds the harm in the world and in measurement, and says that exact predictions do "
            "not remove it. The answer may add that the model and the action pass the harm on.",
            f"Compares the counts correctly: the model reaches {verdict}.",
            "Makes a choice with a reason, and proposes a change, such as a better label.",
        ],
        [
            Mistake("Asking for more data or a more accurate model of the same bills."),
            Mistake("Rejecting or accepting the model without comparing it with the surveyors."),
        ],
    )
    homes = table(
        ["Type of home", "Cost of keeping warm, euros", "Homes in Group A", "Homes in Group B"],
        zip(range(1, 5), needs, a, b, strict=True),
    )
    text = f"""A made-up town will pay to insulate {places} homes, so that they lose less heat. We
    say that each of these homes gets a place in the programme. The town wants the places to go to
    the homes that cost most to keep warm. These are the homes of types 3 and 4 in the table, which
    we call the cold homes. There are exactly as many places as cold homes.

    {homes}

    The town does not know each home's type, but it does have the heating bills. Households in Group
    A buy all the heat that they need, so their yearly bill is the cost in the table. Households in
    Group B have lower incomes, and buy only a share {num(bought)} of the heat that they need. Their
    bill is that share of the cost in the table.

    A model predicts next year's bill for each home, and is exactly right. The places go to the
    highest predictions. If there are too few places left for all the homes with the same
    prediction, a lottery chooses among those homes."""
    return Question("The cold homes", 0, text, [who, grant, judge])


SET = ProblemSet(0, "harms", "Introduction", [a_journalist_and_a_company, the_cold_homes])
