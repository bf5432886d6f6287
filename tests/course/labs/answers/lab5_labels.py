"""Right and wrong answers to lab 5."""

from tests.course.labs.bank import right, wrong

ANSWERS = {
    "q1_labels": [
        right("""
            recorded, fuller = [], []
            for answer, test in zip(told, hba1c):
                recorded.append({"yes": 1, "no": 0, "borderline": 0}.get(answer, np.nan))
                if answer == "yes" or test >= line:
                    fuller.append(1)
                elif answer == "unknown" or np.isnan(test):
                    fuller.append(np.nan)
                else:
                    fuller.append(0)
            return recorded, fuller
        """),
        right("""
            recorded = pd.Series(told).map({"yes": 1.0, "no": 0.0, "borderline": 0.0})
            fuller = recorded.mask(np.isnan(hba1c) & (recorded == 0))
            return recorded, fuller.mask(hba1c >= line, 1)
        """),
        right("""
            yes, no = told == "yes", np.isin(told, ["no", "borderline"])
            return np.array([
                np.select([yes, no], [1, 0], np.nan),
                np.select([yes | (hba1c >= line), no & (hba1c < line)], [1, 0], np.nan),
            ])
        """),
        right("""
            recorded = (told == "yes").astype(float)
            recorded[told == "unknown"] = np.nan
            high = np.where(np.isnan(hba1c), np.nan, hba1c >= line)
            fuller = recorded + high
            fuller[(recorded == 1) | (high == 1)] = 1
            return recorded, fuller
        """),
        right("""
            recorded = [None if t == "unknown" else t == "yes" for t in told]
            fuller = [
                True if r or h >= line else False if r is False and h < line else None
                for r, h in zip(recorded, hba1c)
            ]
            return recorded, fuller
        """),
        wrong("hba1c >= line", "hba1c > line", says="exactly at the cut-off"),
        wrong(
            """
            recorded = np.where(told == "unknown", np.nan, told == "yes")
            return recorded, np.where((told == "yes") | (hba1c > line), 1, recorded + 0 * hba1c)
            """,
            says="is not below it",
        ),
        wrong("line", "6.5", says="Use the argument `line`"),
        wrong('told == "yes"', 'told != "no"', says="Borderline counts as no"),
        wrong("return recorded, fuller", "return fuller, recorded", says="Return `recorded` first"),
        wrong("(recorded == 1) | (hba1c", "(recorded == 1) & (hba1c", says="Either is enough"),
        wrong(
            """
            recorded = np.where(told == "unknown", np.nan, told == "yes")
            return recorded, np.where(np.isnan(hba1c), np.nan, hba1c >= line)
            """,
            says="even if their test is low",
        ),
        wrong(
            'return told == "yes", (told == "yes") | (hba1c >= line)',
            says="Every missing value has become a 0",
        ),
        wrong("np.where(clear, 0, np.nan)", "0", says="Your fuller label is never nan"),
        wrong("(recorded == 0) & (hba1c < line)", "recorded == 0", says="the test is missing"),
        wrong("(recorded == 0) & (hba1c < line)", "hba1c < line", says="the answer is unknown"),
        wrong(
            "(recorded == 0) & (hba1c < line)",
            "(recorded == 0) | (hba1c < line)",
            says="0 needs both",
        ),
        wrong(
            """
            recorded = np.where(told == "unknown", np.nan, told == "yes")
            return recorded, np.maximum(recorded, np.where(np.isnan(hba1c), np.nan, hba1c >= line))
            """,
            says="even if the other is missing",
        ),
        wrong(
            'np.where(told == "unknown", np.nan, told == "yes")',
            '1.0 * (told == "yes")',
            says="An unknown answer is not a no",
        ),
        wrong(
            'told == "unknown"',
            '~np.isin(told, ["yes", "no"])',
            says="Borderline is a known answer",
        ),
        right("""
            rows = []
            for answer, test in zip(told, hba1c):
                said = {"yes": 1, "unknown": np.nan}.get(answer, 0)
                rows.append((said, 1 if said == 1 or test >= line else said + 0 * test))
            return zip(*rows)
        """),
        wrong("return recorded, fuller", "return list(zip(recorded, fuller))", says="swapped"),
        wrong("return recorded, fuller", "return fuller", says="2 arrays"),
        wrong("(recorded == 0) &", '(told == "no") &', says="borderline answer with a low test"),
        wrong(
            "(recorded == 1) | (hba1c >= line)", "recorded == 1 | hba1c >= line", says="brackets"
        ),
        wrong("(recorded == 1) | (hba1c", "(recorded == 1) or (hba1c", says="use & and |"),
        wrong("(hba1c < line)", "~(hba1c >= line)", says="the test is missing"),
        wrong(
            """
            fuller = recorded = np.where(told == "unknown", np.nan, told == "yes")
            fuller[hba1c >= line] = 1
            return recorded, fuller
            """,
            says="recorded.copy()",
        ),
    ],
    "q2_missed": [
        right("""
            cases = missed = 0
            for r, f in zip(recorded, fuller):
                if f == 1 and not np.isnan(r):
                    cases += 1
                    missed += r == 0
            return missed / cases
        """),
        right("""
            known = pd.DataFrame({"r": recorded, "f": fuller}).dropna()
            return 1 - known.query("f == 1")["r"].mean()
        """),
        right("return 1 - np.nanmean(recorded[fuller == 1])"),
        right("""
            from sklearn.metrics import recall_score
            known = ~np.isnan(recorded + fuller)
            return 1 - recall_score(fuller[known], recorded[known])
        """),
        right("""
            missed = np.sum((recorded == 0) & (fuller == 1))
            return round(missed / (missed + np.sum(recorded == 1)), 4)
        """),
        wrong("recorded[counted] == 0", "recorded[counted] == 1", says="cases with a diagnosis"),
        wrong("np.mean", "np.sum", says="That is a count"),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong("return np.mean((recorded == 0) & (fuller == 1))", says="not by everyone"),
        wrong("return np.nanmean(fuller[recorded == 0])", says="people with no diagnosis"),
        wrong(
            "return np.sum((recorded == 0) & (fuller == 1)) / np.sum(recorded == 1)",
            says="the missed ones included",
        ),
        wrong("return np.mean(recorded[fuller == 1] == 0)", says="still in your denominator"),
        wrong("~np.isnan(recorded)", "(recorded != np.nan)", says="still in your denominator"),
        wrong("return np.mean(recorded[fuller == 1] != 1)", says="`recorded` as missed"),
        wrong("fuller == 1", "fuller != 0", says="is not known to be a case"),
        wrong("return 1 - recorded[fuller == 1].mean()", says="holds nan"),
        wrong(
            "return 1 - recorded[~np.isnan(recorded)][fuller[~np.isnan(fuller)] == 1].mean()",
            says="same people from both arrays",
        ),
        wrong("return sum(recorded == 0 & fuller == 1) / sum(fuller == 1)", says="brackets"),
    ],
    "q3_scaled": [
        right("""
            tested = [f for r, f in zip(recorded, fuller) if r == 0 and not np.isnan(f)]
            missed = sum(tested) / len(tested) * list(recorded).count(0)
            return missed / (missed + list(recorded).count(1))
        """),
        right("""
            rows = pd.DataFrame({"r": recorded, "f": fuller}).dropna(subset="r")
            rows["f"] = rows["f"].fillna(rows.groupby("r")["f"].transform("mean"))
            return rows.loc[rows["r"] == 0, "f"].sum() / rows["f"].sum()
        """),
        right("""
            known = ~np.isnan(recorded) & ~np.isnan(fuller)
            weight = np.sum(recorded == 0) / np.sum(known & (recorded == 0))
            missed = recorded[known & (fuller == 1)] == 0
            return np.average(missed, weights=np.where(missed, weight, 1))
        """),
        right("""
            base = np.nanmean(recorded)
            return 1 - base / (base + (1 - base) * np.nanmean(fuller[recorded == 0]))
        """),
        wrong("return 1 - np.nanmean(recorded[fuller == 1])", says="the tested people only"),
        wrong(
            "np.nanmean(fuller[undiagnosed])",
            "np.mean(fuller[undiagnosed] == 1)",
            says="the tested people only",
        ),
        wrong("return np.nanmean(fuller[recorded == 0])", says="result of step 1"),
        wrong(
            "return np.nanmean(fuller[recorded == 0]) * sum(recorded == 0)", says="result of step 2"
        ),
        wrong("fuller[undiagnosed]", "fuller", says="only people whose `recorded` is 0"),
        wrong(
            "(estimate + np.sum(recorded == 1))", "np.sum(recorded == 1)", says="cases plus your"
        ),
        wrong("np.sum(recorded == 1)", "np.sum(fuller == 1)", says="counted twice"),
        wrong("undiagnosed.sum()", "len(recorded)", says="not by everyone"),
        wrong("undiagnosed.sum()", "np.isnan(fuller[undiagnosed]).sum()", says="tested or not"),
        wrong("recorded == 0", "recorded != 1", says="`recorded` is not a 0"),
        wrong("recorded == 1", "recorded != 0", says="`recorded` is not a 1"),
        wrong("return estimate / ", "return 1 - estimate / ", says="cases with a diagnosis"),
        wrong(
            "estimate = np.nanmean(fuller[undiagnosed]) * undiagnosed.sum()",
            "estimate = int(np.nanmean(fuller[undiagnosed]) * undiagnosed.sum())",
            says="Do not round the estimate",
        ),
        wrong("np.nanmean", "np.mean", says="holds nan"),
        wrong(
            "nanmean(fuller[undiagnosed])",
            "mean(fuller[undiagnosed & (fuller != np.nan)])",
            says="always True",
        ),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong(
            "nanmean(fuller[undiagnosed])",
            "mean(fuller[recorded == 0 & ~np.isnan(fuller)])",
            says="brackets",
        ),
        wrong("(estimate + np.sum(recorded == 1))", "len(recorded)", says="cases, not by everyone"),
        wrong("(estimate + np.sum(recorded == 1))", "sum(fuller == 1)", says="were not tested"),
        wrong(
            "(estimate + np.sum(recorded == 1))", "estimate + sum(recorded == 1)", says="brackets"
        ),
    ],
    "q4_invite": [
        right("""
            queue = sorted((i for i in range(len(score)) if eligible[i]), key=lambda i: -score[i])
            chosen = set(queue[:budget])
            return [int(i in chosen) for i in range(len(score))]
        """),
        right("""
            place = pd.Series(score).where(eligible).rank(ascending=False, method="first")
            return place <= budget
        """),
        right("""
            invited = np.zeros(len(score))
            invited[np.argsort(score * eligible)[-budget:]] = 1
            return invited
        """),
        right("""
            best = np.argpartition(np.where(eligible, -score, np.inf), budget - 1)[:budget]
            return np.isin(np.arange(len(score)), best)
        """),
        right("""
            left, invited = np.where(eligible, score, -1), np.zeros(len(score), bool)
            for _ in range(budget):
                best = left.argmax()
                invited[best], left[best] = True, -1
            return invited
        """),
        wrong("-score[candidates]", "score[candidates]", says="lowest scores"),
        wrong("np.flatnonzero(eligible)", "np.arange(len(score))", says="not eligible"),
        wrong(
            "return (np.argsort(np.argsort(-score)) < budget) & eligible",
            says="before you rank",
        ),
        wrong("candidates[np.argsort(-score[candidates])]", "candidates", says="first eligible"),
        wrong(
            "candidates[np.argsort(-score[candidates])]",
            "np.argsort(-score[candidates])",
            says="positions among the eligible",
        ),
        wrong(
            "return eligible & (score >= np.quantile(score[eligible], 1 - budget / sum(eligible)))",
            says="takes everyone who ties",
        ),
        wrong("[:budget]", "[: budget + 1]", says="one too many"),
        wrong("return np.argsort(-score * eligible)[:budget]", says="not their positions"),
        wrong(
            "return eligible & (score >= np.sort(score[eligible])[-budget])",
            says="takes everyone who ties",
        ),
        wrong(
            """
            above = np.flatnonzero(eligible & (score >= np.sort(score[eligible])[-budget]))
            return np.isin(np.arange(len(score)), above[:budget])
            """,
            says="dropped a higher score",
        ),
        wrong(
            "return eligible & (score > np.sort(np.r_[0, score[eligible]])[-budget - 1])",
            says="leaves out everyone who ties",
        ),
        wrong(
            """
            score[~eligible] = 0
            return np.argsort(np.argsort(-score)) < budget
            """,
            says="changed `score`",
        ),
        wrong(
            """
            chosen = set(pd.Series(score)[eligible].nlargest(budget).index)
            return (i in chosen for i in range(len(score)))
            """,
            says="read only once",
        ),
        wrong("return np.argsort(-score * eligible) < budget", says="positions, not ranks"),
        wrong("flatnonzero(eligible)", "flatnonzero(~eligible)", says="left out the rest"),
        wrong(
            "candidates[np.argsort(-score[candidates])]",
            "np.argsort(score * eligible)",
            says="lowest scores",
        ),
        wrong("return np.argsort(score * eligible) >= len(score) - budget", says="for ranks"),
        wrong("return np.isin", "return ~np.isin", says="wrong way round"),
        wrong("[:budget]", "[: budget - 1]", says="too few"),
        wrong("np.arange(len(score))", "candidates", says="eligible or not"),
    ],
    "q5_found": [
        right("""
            missed, found = dict.fromkeys(names, 0), dict.fromkeys(names, 0)
            for i, r, f, g in zip(invited, recorded, fuller, group):
                if r == 0 and f == 1:
                    missed[g] += 1
                    found[g] += int(i)
            return list(missed.values()), list(found.values())
        """),
        right("""
            missed = fuller > recorded
            rows = pd.DataFrame({"missed": missed, "found": invited & missed})
            counts = rows.groupby(group).sum().reindex(names, fill_value=0)
            return counts["missed"], counts["found"]
        """),
        right("""
            member = np.array(names)[:, None] == group
            return member @ (fuller - recorded), member @ ((fuller - recorded) * invited)
        """),
        right("""
            from collections import Counter
            missed = (fuller == 1) & (recorded == 0)
            tallies = Counter(group[missed]), Counter(group[missed & invited])
            return np.array([[tally[name] for name in names] for tally in tallies])
        """),
        wrong("(fuller == 1) & (recorded == 0)", "fuller == 1", says="already diagnosed"),
        wrong(
            "(fuller == 1) & (recorded == 0)", "recorded == 0", says="everyone without a diagnosis"
        ),
        wrong("rows & invited", "rows & ~invited", says="who are not invited"),
        wrong(
            """
            missed = [(fuller > recorded) & (group == name) for name in names]
            return [len(rows) for rows in missed], [len(rows & invited) for rows in missed]
            """,
            says="False entries too",
        ),
        wrong("in names", "in sorted(names)", says="order of `names`"),
        wrong("in names", "in np.unique(group)", says="order of `names`"),
        wrong("in names", "in names if name in group", says="even one with no people"),
        wrong("missed & (group == name)", "missed", says="each group separately"),
        wrong(
            """
            missed = [np.sum((fuller > recorded) & (group == name)) for name in names]
            return missed, [np.sum(invited & (group == name)) for name in names]
            """,
            says="everyone who is invited",
        ),
        wrong(
            """
            missed = [np.sum((fuller > recorded) & (group == name)) for name in names]
            return missed, [np.sum(invited & (fuller == 1) & (group == name)) for name in names]
            """,
            says="people who have a diagnosis",
        ),
        wrong(
            """
            rows = [(fuller > recorded) & (group == name) for name in names]
            return [invited[r].sum() for r in rows], [r.sum() for r in rows]
            """,
            says="missed cases first",
        ),
        wrong(
            """
            rows = [(fuller > recorded) & (group == name) for name in names]
            return [(r.sum(), invited[r].sum()) for r in rows]
            """,
            says="swapped",
        ),
        right("""
            rows = [(fuller > recorded) & (group == name) for name in names]
            return zip(*[(r.sum(), invited[r].sum()) for r in rows])
        """),
        wrong("(fuller == 1) & (recorded == 0)", "fuller == 1 & recorded == 0", says="brackets"),
        wrong("missed & (group == name)", "missed & group == name", says="brackets"),
        wrong("(fuller == 1) & (recorded", "(fuller == 1) | (recorded", says="both conditions"),
        wrong("np.sum(by_group, axis=1)", "np.sum(by_group & ~invited, 1)", says="invited or not"),
    ],
    "q6_false_alarms": [
        right("return max(0, np.ceil((missed - target * cases) / (1 - target)))"),
        right("return next(k for k in range(missed + 1) if (missed - k) / (cases - k) <= target)"),
        right("""
            k = np.arange(missed + 1)
            return np.argmax((missed - k) / (cases - k) <= target)
        """),
        right("""
            import math
            may_stay = math.floor((cases - missed) * target / (1 - target) + 1e-9)
            return missed - min(missed, may_stay)
        """),
        right("""
            left = pd.Series(range(missed, -1, -1))
            return (left / (left + cases - missed) > target).sum()
        """),
        wrong("(cases - alarms)", "cases", says="from the cases too"),
        wrong("return max(0, np.ceil(missed - target * cases))", says="from the cases too"),
        wrong("> target", ">= target", says="equal to the target is enough"),
        wrong("return alarms", "return missed - alarms", says="that remain"),
        wrong("return alarms", "return alarms / missed", says="not a share"),
        wrong("return max(0, (missed - target * cases) / (1 - target))", says="whole number"),
        wrong("return max(0, int((missed - target * cases) / (1 - target)))", says="one too few"),
        wrong("return max(0, round((missed - target * cases) / (1 - target)))", says="one too few"),
        wrong("return np.ceil((missed - target * cases) / (1 - target))", says="already low"),
        wrong("return abs(np.ceil((missed - target * cases) / (1 - target)))", says="already low"),
        wrong("alarms = 0", "alarms = 1", says="already low"),
        wrong(
            """
            for k in range(missed):
                if (missed - k) / (cases - k) <= target:
                    break
            return k
            """,
            says="every missed case",
        ),
        wrong(
            "(missed - alarms) / (cases - alarms)",
            "round((missed - alarms) / (cases - alarms), 2)",
            says="Do not round",
        ),
        wrong(
            """
            for alarms in range(missed):
                if (missed - alarms) / (cases - alarms) <= target:
                    return alarms
            """,
            says="reaches a return. missed: 3",
        ),
        wrong("while (missed", "while 100 * (missed", says="percentage"),
        wrong("> target", "< target", says="stopped at once"),
    ],
}
