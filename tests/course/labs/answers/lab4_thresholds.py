"""Right and wrong answers to lab 4."""

from tests.course.labs.bank import right, wrong

_PER_LOAN = "ppv * interest - (1 - ppv) * lost - handling"
_MOVED = "moved = share * (score >= new) - share * (score >= old)"
_CHANGES = "(moved * repaid).sum(), (moved * (1 - repaid)).sum()"

ANSWERS = {
    "q1_break_even": [
        right("""
            gain, loss = interest - handling, lost + handling
            return loss / (gain + loss)
        """),
        right("return 1 - (interest - handling) / (interest + lost)"),
        right("""
            from scipy.optimize import brentq
            return brentq(lambda p: p * interest - (1 - p) * lost - handling, 0, 1)
        """),
        right("""
            p = np.linspace(0, 1, 10_001)
            return p[np.abs(p * interest - (1 - p) * lost - handling).argmin()]
        """),
        right("return round((handling + lost) / (lost + interest), 4)"),
        right("return np.interp(0, [-lost - handling, interest - handling], [0, 1])"),
        wrong("return lost / (interest + lost)", says="left out the handling"),
        wrong("return lost / (interest - handling + lost)", says="that defaults costs"),
        wrong("return (lost + handling) / (interest + lost + handling)", says="is repaid costs"),
        wrong("lost + handling", "lost - handling", says="not income"),
        wrong("return (lost + handling - interest) / lost", says="earns no interest"),
        wrong("lost + handling", "interest + handling", says="swapped"),
        wrong("lost + handling", "interest - handling", says="chance of default"),
        wrong("interest + lost", "interest - handling", says="odds"),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong("return lost + handling / interest + lost", says="Put brackets"),
        wrong("lost + handling", "lost + HANDLING", says="own HANDLING"),
        wrong("(interest + lost)", "100", says="all three arguments"),
        wrong("return round((lost + handling) / (interest + lost), 2)", says="rounded too far"),
        wrong("(lost + handling)", "lost + handling", says="top of your fraction"),
    ],
    "q2_rates": [
        right("""
            loans = good_loans = good = 0
            for s, part, chance in zip(score, share, repaid):
                good += part * chance
                if s >= threshold:
                    loans += part
                    good_loans += part * chance
            return [loans, good_loans / good, good_loans / loans]
        """),
        right("""
            rows = pd.DataFrame({"share": share, "good": share * repaid}, index=score)
            lent = rows.loc[threshold:].sum()
            return pd.Series({
                "lent": lent["share"],
                "tpr": lent["good"] / rows["good"].sum(),
                "ppv": lent["good"] / lent["share"],
            })
        """),
        right("""
            lent = score >= threshold
            return (
                np.average(lent, weights=share),
                np.average(lent, weights=share * repaid),
                np.average(repaid[lent], weights=share[lent]),
            )
        """),
        right("""
            first = np.searchsorted(score, threshold)
            tp = share[first:] @ repaid[first:]
            fp = share[first:] @ (1 - repaid[first:])
            fn = share[:first] @ repaid[:first]
            return np.array([tp + fp, tp / (tp + fn), tp / (tp + fp)])
        """),
        right("share[lent].sum()", "1 - share[score < threshold].sum()"),
        right("good_loans / loan_rate", "good_loans / (loan_rate + 1e-7)"),
        right("""
            lent = share * (score >= threshold)
            found = lent.sum(), lent @ repaid / (share @ repaid), lent @ repaid / lent.sum()
            return tuple(round(rate, 4) for rate in found)
        """),
        wrong(
            """
            lent = share * (score >= threshold)
            good = lent @ repaid
            return (rate for rate in (lent.sum(), good / (share @ repaid), good / lent.sum()))
            """,
            says="read only once",
        ),
        wrong(".sum()", ".mean()", says="already weights"),
        wrong("share[lent].sum()", "share[lent].mean()", says="add up the shares"),
        wrong("good_loans / loan_rate", "would_repay[lent].mean()", says="already weighted"),
        wrong(
            "good_loans / loan_rate",
            "np.mean(would_repay[lent] / loan_rate)",
            says="already weighted",
        ),
        wrong("share * repaid", "100 * share * repaid", says="percentage"),
        wrong("return loan_rate,", "return 100 * loan_rate,", says="percentage"),
        wrong("score >= threshold", "score >= threshold & share > 0", says="brackets"),
        wrong(">=", ">", says="equal to the threshold"),
        wrong(">=", "==", says="above the threshold get"),
        wrong(">=", "<", says="people refused"),
        wrong(">=", "<=", says="low scores"),
        wrong(
            "good_loans / would_repay.sum(), good_loans / loan_rate",
            "good_loans / loan_rate, good_loans / would_repay.sum()",
            says="TPR second",
        ),
        wrong(
            """
            lent = score >= threshold
            return lent.mean(), repaid[lent].sum() / repaid.sum(), repaid[lent].mean()
            """,
            says="not a person",
        ),
        wrong(
            "good_loans / would_repay.sum()",
            "repaid[lent].sum() / repaid.sum()",
            says="For the TPR",
        ),
        wrong("good_loans / loan_rate", "repaid[lent].mean()", says="For the PPV"),
        wrong(" / would_repay.sum()", "", says="those who would repay, not"),
        wrong(" / loan_rate", "", says="those with a loan, not"),
        wrong("share * repaid", "share * (1 - repaid)", says="those who default"),
        wrong("score >= threshold", "repaid >= threshold / 100", says="not with `repaid`"),
        wrong(
            "score >= threshold",
            "score >= score[np.abs(score - threshold).argmin()]",
            says="between rows",
        ),
        wrong(
            "score >= threshold",
            "np.arange(len(score)) >= list(score).index(threshold)",
            says="between rows",
        ),
        wrong(
            "share[lent].sum()",
            "1 - share.cumsum()[np.searchsorted(score, threshold) - 1]",
            says="below them all",
        ),
        wrong("score >= threshold", "score >= int(threshold)", says="between rows"),
        wrong("/ would_repay.sum()", "/ repaid.sum()", says="denominator needs weights"),
    ],
    "q3_profit": [
        right("""
            good, bad = loan_rate * ppv, loan_rate * (1 - ppv)
            return good * (interest - handling) - bad * (lost + handling)
        """),
        right("""
            margin = ppv - break_even(interest, lost, handling)
            return loan_rate * margin * (interest + lost)
        """),
        right("""
            chances = [loan_rate * ppv, loan_rate * (1 - ppv), 1 - loan_rate]
            return np.dot(chances, [interest - handling, -lost - handling, 0])
        """),
        right("""
            total = 0
            for chance, worth in [(ppv, interest), (1 - ppv, -lost)]:
                total += 100 * loan_rate * chance * (worth - handling)
            return float(total / 100)
        """),
        right(f"return round(loan_rate * ({_PER_LOAN}), 4)"),
        wrong("loan_rate * ", "", says="on each loan"),
        wrong(" - handling", "", says="left out the handling"),
        wrong(" - handling)", ") - handling", says="refusal costs nothing"),
        wrong("- handling", "- ppv * handling", says="that defaults costs"),
        wrong("- handling", "- (1 - ppv) * handling", says="is repaid costs"),
        wrong("- handling", "+ handling", says="not income"),
        wrong("- (1 - ppv)", "+ (1 - ppv)", says="take it away"),
        wrong("ppv * interest", "interest", says="earns no interest"),
        wrong(_PER_LOAN, "(1 - ppv) * interest - ppv * lost - handling", says="not that default"),
        wrong(
            """
            good = loan_rate * ppv
            return good * interest - (1 - good) * lost - loan_rate * handling
            """,
            says="cannot default",
        ),
        wrong("return ", "return 100 * ", says="not for a hundred"),
        wrong("loan_rate * (", "loan_rate * abs(", says="Keep the minus sign"),
        wrong(_PER_LOAN, f"max(0, {_PER_LOAN})", says="not zero"),
        wrong("handling", "HANDLING", says="own HANDLING"),
        wrong(f"return loan_rate * {_PER_LOAN}", says="Put brackets"),
        wrong(
            _PER_LOAN,
            "np.mean([ppv * (interest - handling), (ppv - 1) * (lost + handling)])",
            says="already weighted",
        ),
        right("""
            point = round(break_even(interest, lost, handling), 4)
            return loan_rate * (ppv - point) * (interest + lost)
        """),
        wrong(
            "return round(loan_rate * (ppv * (interest + lost) - lost - handling), 2)",
            says="rounded too far",
        ),
        wrong(
            _PER_LOAN,
            "ppv * (interest - handling) - (1 - ppv) * (lost - handling)",
            says="add it to the loss",
        ),
    ],
    "q4_match": [
        right("""
            best, nearest = None, float("inf")
            for threshold, rate in zip(thresholds, rates):
                if abs(rate - target) < nearest:
                    best, nearest = threshold, abs(rate - target)
            return best
        """),
        right("return (pd.Series(rates, thresholds) - target).abs().idxmin()"),
        right("return float(min(zip(abs(target - rates), thresholds))[1])"),
        right("return thresholds[np.argmin((rates - target) ** 2)]"),
        right("""
            distance = np.abs(rates - target)
            return int(thresholds[np.isclose(distance, distance.min())].min())
        """),
        right(".argmin()", ".argsort()[0]"),
        wrong("return np.abs(rates - target).argmin()", says="a position"),
        wrong("thresholds[", "rates[", says="the nearest rate"),
        wrong("return np.abs(rates - target).min()", says="That is the smallest distance"),
        wrong("np.abs", "", says="never negative"),
        wrong("argmin", "argmax", says="farthest"),
        wrong("rates - target", "thresholds - target", says="not from `thresholds`"),
        wrong("return thresholds[rates >= target].max()", says="may be below"),
        wrong("return thresholds[rates <= target][0]", says="may be above"),
        wrong("return np.interp(target, rates[::-1], thresholds[::-1])", says="between two"),
        wrong(".argmin()", ".round(1).argmin()", says="Look at every rate"),
        right("""
            distance = np.abs(rates - target)
            return thresholds[distance == distance.min()][-1]
            """),
        right("return min(zip(abs(rates - target), rates, thresholds))[2]"),
        right("return min(zip(abs(rates - target), -rates, thresholds))[2]"),
        wrong(
            """
            place = 0
            while place + 1 < len(rates):
                if abs(rates[place + 1] - target) >= abs(rates[place] - target):
                    break
                place += 1
            return thresholds[place]
            """,
            says="need not be in order",
        ),
        wrong(".argmin()", ".round(3).argmin()", says="do not round"),
        wrong("rates - target", "rates[:-1] - target", says="the last rates"),
    ],
    "q5_moves": [
        right("""
            def loans(threshold):
                loan_rate, _, ppv = rates_at(score, share, repaid, threshold)
                return np.array([loan_rate * ppv, loan_rate * (1 - ppv)])
            return loans(new) - loans(old)
        """),
        right("""
            between = (score >= min(old, new)) & (score < max(old, new))
            good = (share * repaid)[between].sum()
            sign = np.sign(old - new)
            return sign * good, sign * (share[between].sum() - good)
        """),
        right("""
            good = bad = 0
            for s, part, chance in zip(score, share, repaid):
                change = int(s >= new) - int(s >= old)
                good += change * part * chance
                bad += change * part * (1 - chance)
            return [good, bad]
        """),
        right("""
            rows = pd.DataFrame({"good": share * repaid, "bad": share * (1 - repaid)})
            return rows[score >= new].sum() - rows[score >= old].sum()
        """),
        right(_MOVED, "moved = share * ((score < old).astype(int) - (score < new))"),
        wrong(_MOVED, "moved = share * (score >= old) - share * (score >= new)", says="reversed"),
        wrong(_CHANGES, "moved @ (1 - repaid), moved @ repaid", says="repaid first"),
        wrong(">=", ">", says="equal to a threshold"),
        wrong(">= old", "> old", says="had a loan already"),
        wrong(">= new", "> new", says="exactly at the new"),
        wrong("share * ", "1.0 * ", says="not a person"),
        wrong(
            _CHANGES,
            "moved @ repaid / moved.sum(), moved @ (1 - repaid) / moved.sum()",
            says="people who moved",
        ),
        wrong(
            _CHANGES,
            "moved @ repaid / (share @ repaid), moved @ (1 - repaid) / (share @ (1 - repaid))",
            says="TPR and FPR",
        ),
        wrong(" - share * (score >= old)", "", says="Take away the old"),
        wrong("share * ", "100 * share * ", says="percentages"),
        wrong(_MOVED, "moved = share * ((score >= new) != (score >= old))", says="minus signs"),
        wrong(_MOVED, "moved = share * ((score >= new) & (score < old))", says="can rise too"),
        wrong(
            "(moved * (1 - repaid)).sum()", "1 - moved @ repaid", says="Only the people who moved"
        ),
        wrong(
            _CHANGES,
            "(moved * repaid)[moved != 0].mean(), (moved * (1 - repaid))[moved != 0].mean()",
            says="already weighted",
        ),
        wrong(_MOVED, "moved = share * (score >= new & score < old)", says="brackets"),
        wrong(".sum()", ".mean()", says="already weights"),
        wrong(_MOVED, "moved = share * ((score >= new) - (score >= old))", says="TypeError"),
        wrong(
            """
            between = (score >= min(old, new)) & (score < max(old, new))
            people = share[between].sum()
            good = people * ((share * repaid)[between].sum() / people)
            return np.sign(old - new) * np.array([good, people - good])
            """,
            says="has not moved",
        ),
        wrong("(1 - repaid)", "1 - repaid", says="brackets round 1 - repaid"),
    ],
    "q6_regret": [
        right("""
            worst = []
            for row in profits:
                worst.append(max(max(profits[:, j]) - row[j] for j in range(len(row))))
            return worst
        """),
        right("""
            frame = pd.DataFrame(profits)
            return (frame.max() - frame).max(axis=1)
        """),
        right("return np.abs(profits - np.max(profits, 0, keepdims=True)).max(-1)"),
        right("return -(profits - profits.max(axis=0)).min(axis=1)"),
        right("return tuple((profits - row).max() for row in profits)"),
        wrong("axis=1", "axis=0", says="in each scenario"),
        wrong("max(axis=0)", "max(axis=1, keepdims=True)", says="with itself"),
        wrong("max(axis=0)", "max()", says="its own best"),
        wrong("axis=0", "axis=1", says="not in a row"),
        wrong("profits.max(axis=0)", "np.diag(profits)", says="diagonal"),
        wrong("return (profits - profits.max(axis=0)).min(axis=1)", says="sign is reversed"),
        wrong("return (profits - profits.max(axis=0)).max(axis=1)", says="smallest regrets"),
        wrong("max(axis=1)", "min(axis=1)", says="smallest regrets"),
        wrong("max(axis=1)", "mean(axis=1)", says="mean regret"),
        wrong("max(axis=1)", "sum(axis=1)", says="sum of the regrets"),
        wrong("return profits.min(axis=1)", says="lowest profits"),
        wrong("max(axis=1)", "max()", says="sequence of length 3"),
        wrong(".max(axis=1)", "", says="sequence of length 3"),
        wrong("max(axis=0)", "max(axis=0, initial=0)", says="start from zero"),
        wrong("max(axis=0)", "max(axis=0)[:, None]", says="each column's best"),
        wrong(
            "return [(profits.max(axis=0) - profits[i]).max() for i in range(profits.shape[1])]",
            says="IndexError",
        ),
        wrong("return (profits.max(axis=1) - profits).max(axis=0)", says="axes are swapped"),
    ],
}
