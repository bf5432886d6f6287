"""Right and wrong answers to lab 6."""

from tests.course.labs.bank import right, wrong

ERROR = "differences.std(ddof=1) / np.sqrt(len(differences))"
PAIRS = "combinations(scores.T, 2)"
ALARM = "abs(gap) > cutoff * error"
MEANS = "first.mean(axis=0), second.mean(axis=0)"
VARIANCE = "one.var(ddof=1) / len(one) + other.var(ddof=1) / len(other)"
SHUFFLE = "rng.permutation(pooled)"
SHUFFLED_GAP = "shuffled[: len(first)].mean() - shuffled[len(first) :].mean()"
EXTREME = "np.abs(gaps) >= abs(observed)"
P_VALUE = "(as_large + 1) / (len(gaps) + 1)"
AHEAD = "(rivals > own[:, None]).sum(axis=1)"

ANSWERS = {
    "q1_paired": [
        right("""
            from scipy.stats import sem
            return [first.mean() - second.mean(), sem(first - second)]
        """),
        right("""
            d = pd.Series(first) - pd.Series(second)
            return d.agg(["mean", "sem"])
        """),
        right("""
            d = [a - b for a, b in zip(first, second)]
            mean = sum(d) / len(d)
            squares = sum((x - mean) ** 2 for x in d)
            return mean, (squares / (len(d) - 1) / len(d)) ** 0.5
        """),
        right("""
            c = np.cov(first, second)
            variance = c[0, 0] + c[1, 1] - 2 * c[0, 1]
            return np.array([np.mean(first - second), np.sqrt(variance / first.size)])
        """),
        right(ERROR, "differences.std() / np.sqrt(len(differences) - 1)"),
        wrong("first - second", "second - first", says="keep the sign"),
        wrong("differences.mean()", "abs(differences.mean())", says="keep the sign"),
        wrong("first - second", "np.abs(first - second)", says="Each difference has a sign"),
        wrong("ddof=1", "", says="ddof=1"),
        wrong(ERROR, "differences.std(ddof=1)", says="You returned s"),
        wrong("np.sqrt(len(differences))", "len(differences)", says="square root of n"),
        wrong("np.sqrt(len(differences))", "np.sqrt(100)", says="not always 100"),
        wrong(".std(", ".var(", says="not the variance"),
        wrong(ERROR, f"1.96 * {ERROR}", says="not the margin"),
        wrong(
            ERROR,
            "np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / len(first))",
            says="two separate samples",
        ),
        wrong(f"differences.mean(), {ERROR}", f"{ERROR}, differences.mean()", says="gap first"),
        wrong(f", {ERROR}", "", says="sequence of length 2"),
        wrong("len(differences)", "len(differences) - 1", says="already allows"),
        wrong("len(differences)", "len(first) + len(second)", says="number of differences"),
        wrong("differences.mean()", "differences.sum()", says="not their sum"),
    ],
    "q2_alarms": [
        right("""
            alarms = pairs = 0
            for i in range(scores.shape[1]):
                for j in range(i):
                    gap, se = paired_gap(scores[:, i], scores[:, j])
                    pairs += 1
                    if gap - cutoff * se > 0 or gap + cutoff * se < 0:
                        alarms += 1
            return alarms / pairs
        """),
        right("""
            from scipy.stats import ttest_rel
            i, j = np.triu_indices(scores.shape[1], 1)
            return (np.abs(ttest_rel(scores[:, i], scores[:, j]).statistic) > cutoff).mean()
        """),
        right("""
            frame = pd.DataFrame(scores)
            d = pd.DataFrame([frame[a] - frame[b] for a in frame for b in frame if a != b]).T
            return (d.mean() / d.sem()).abs().gt(cutoff).mean()
        """),
        right("""
            d = scores[:, :, None] - scores[:, None, :]
            n, k = scores.shape
            alarms = np.abs(d.mean(0)) > cutoff * d.std(0, ddof=1) / n**0.5
            return alarms.sum() / (k * (k - 1))
        """),
        right(ALARM, "int(abs(gap / error) >= cutoff)"),
        wrong(ALARM, "gap > cutoff * error", says="either direction"),
        wrong(ALARM, "gap < -cutoff * error", says="either direction"),
        wrong(ALARM, "abs(gap) < cutoff * error", says="raise no alarm"),
        wrong(ALARM, "abs(gap) > cutoff", says="times the standard error"),
        wrong(ALARM, "abs(gap) > 1.96 * error", says="Use `cutoff`"),
        wrong(ALARM, "abs(gap) > 2 * error", says="Use `cutoff`"),
        wrong(
            "paired_gap(one, other)",
            "(np.mean(one - other), np.std(one - other) / len(one) ** 0.5)",
            says="error from `paired_gap`",
        ),
        wrong(
            "paired_gap(one, other)",
            "(np.mean(one - other), np.sqrt((one.var(ddof=1) + other.var(ddof=1)) / len(one)))",
            says="error from `paired_gap`",
        ),
        wrong("np.mean(", "np.sum(", says="a count"),
        wrong(PAIRS, "combinations(scores, 2)", says="A name is a column"),
        wrong(PAIRS, "combinations(scores.T[:3], 2)", says="not always 3"),
        wrong(PAIRS, "combinations(scores.T[: len(scores)], 2)", says="not len(scores)"),
        wrong(PAIRS, "[scores.T[:2]]", says="only after the loop"),
        wrong(PAIRS, "zip(scores.T, scores.T[1:])", says="every pair"),
        wrong(PAIRS, "[(a, b) for a in scores.T for b in scores.T]", says="with itself"),
        wrong(
            f"""
            alarms = [paired_gap(a, b) for a, b in {PAIRS}]
            return sum({ALARM} for gap, error in alarms) / 36
            """,
            says="Count the pairs",
        ),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong(ALARM, "abs(gap > cutoff * error)", says="either direction"),
        wrong(ALARM, "gap > cutoff * error | gap < -cutoff * error", says="brackets"),
        wrong("return np.mean(", "return 1 / scores.shape[1] * sum(", says="number of names"),
        wrong("return ", "return 0.5 * ", says="each pair once"),
        wrong("return ", "return 2 * ", says="each pair twice"),
    ],
    "q3_names": [
        right("""
            a, b = pd.DataFrame(first).mean(), pd.DataFrame(second).mean()
            return pd.Series({"gap": a.mean() - b.mean(), "se": np.hypot(a.sem(), b.sem())})
        """),
        right("""
            from scipy.stats import ttest_ind
            gap = first.mean() - second.mean()
            return gap, gap / ttest_ind(first.mean(0), second.mean(0), equal_var=False).statistic
        """),
        right("""
            import statistics
            centres, total = [], 0
            for rows in first, second:
                means = [float(sum(column)) / len(column) for column in rows.T]
                centres.append(statistics.mean(means))
                total += statistics.variance(means) / len(means)
            return [centres[0] - centres[1], total**0.5]
        """),
        right("""
            typical = np.hstack([first, second]).mean(axis=1, keepdims=True)
            a, b = (first - typical).mean(axis=0), (second - typical).mean(axis=0)
            return a.mean() - b.mean(), np.sqrt(a.var() / (a.size - 1) + b.var() / (b.size - 1))
        """),
        wrong("axis=0", "axis=1", says="mean of each row"),
        wrong(f"return paired_gap({MEANS.replace('0', '1')})", says="paired the rows"),
        wrong(MEANS, "first.ravel(), second.ravel()", says="every score"),
        wrong("ddof=1", "", says="ddof=1"),
        wrong("one.mean() - other.mean()", "other.mean() - one.mean()", says="keep the sign"),
        wrong("one.mean() - other.mean()", "abs(one.mean() - other.mean())", says="keep the sign"),
        wrong("np.sqrt(variance)", "variance", says="Take its square root"),
        wrong(".var(", ".std(", says="Square each"),
        wrong("len(other)", "len(one)", says="own number of names"),
        wrong(VARIANCE, "(one.var(ddof=1) + other.var(ddof=1)) / 18", says="own number of names"),
        wrong(
            VARIANCE,
            "one.var(ddof=1) / len(first) + other.var(ddof=1) / len(second)",
            says="counts its rows",
        ),
        wrong(
            "np.sqrt(variance)",
            "one.std(ddof=1) / len(one) ** 0.5 + other.std(ddof=1) / len(other) ** 0.5",
            says="added two standard errors",
        ),
        wrong("np.sqrt(variance)", "np.sqrt(variance / 2)", says="Do not take their mean"),
        wrong("len(one) + other", "len(one) - other", says="even though the gap subtracts"),
        wrong(VARIANCE, "one.var(ddof=1) + other.var(ddof=1)", says="by k before"),
        wrong(
            "one.mean() - other.mean(), np.sqrt(variance)",
            "np.sqrt(variance), one.mean() - other.mean()",
            says="gap first",
        ),
    ],
    "q4_shuffle": [
        right("""
            pooled, k = np.r_[first, second], len(first)
            shuffles = rng.permuted(np.tile(pooled, (n_shuffles, 1)), axis=1)
            return shuffles[:, :k].mean(axis=1) - shuffles[:, k:].mean(axis=1)
        """),
        right("""
            values, gaps = list(first) + list(second), []
            while len(gaps) < n_shuffles:
                rng.shuffle(values)
                a, b = values[: len(first)], values[len(first) :]
                gaps.append(sum(a) / len(a) - sum(b) / len(b))
            return gaps
        """),
        right("""
            values = np.append(first, second)
            label = np.arange(len(values)) < len(first)
            labels = [rng.permutation(label) for _ in range(n_shuffles)]
            return pd.Series([values[m].mean() - values[~m].mean() for m in labels])
        """),
        right("""
            values, gaps = np.hstack([first, second]), np.zeros(n_shuffles)
            for i in range(n_shuffles):
                chosen = rng.choice(len(values), len(first), replace=False)
                gaps[i] = values[chosen].mean() - np.delete(values, chosen).mean()
            return gaps
        """),
        right(SHUFFLE, "pooled[np.argsort(rng.random(len(pooled)))]"),
        right(SHUFFLED_GAP, "shuffled[len(second) :].mean() - shuffled[: len(second)].mean()"),
        wrong(SHUFFLE, "rng.choice(pooled, len(pooled))", says="exactly once"),
        wrong(
            SHUFFLE, "np.r_[rng.permutation(first), rng.permutation(second)]", says="changes list"
        ),
        wrong(SHUFFLE, "pooled", says="changes list"),
        wrong(SHUFFLE, "np.random.default_rng(0).permutation(pooled)", says="afresh"),
        wrong(SHUFFLE, "np.random.permutation(pooled)", says="from `rng`"),
        wrong("gaps = []", "gaps, rng = [], np.random.default_rng(0)", says="from `rng`"),
        wrong(SHUFFLE, "np.roll(pooled, rng.integers(len(pooled)))", says="Every split"),
        wrong(SHUFFLED_GAP, f"abs({SHUFFLED_GAP})", says="Keep each gap's sign"),
        wrong(SHUFFLED_GAP, f"-({SHUFFLED_GAP})", says="minus the second"),
        wrong("len(first)", "len(second)", says="keeps its size"),
        wrong("len(first)", "len(pooled) // 2", says="keeps its size"),
        wrong(
            SHUFFLED_GAP,
            "shuffled[: len(first)].mean() - np.setdiff1d(pooled, shuffled[: len(first)]).mean()",
            says="same number",
        ),
        wrong("[len(first) :]", "[: len(second)]", says="lists overlap"),
        wrong("[len(first) :]", "[len(first) + 1 :]", says="leave a name out"),
        wrong(".mean()", ".sum()", says="not their sums"),
        wrong("range(n_shuffles)", "range(1000)", says="`n_shuffles`"),
        wrong("range(n_shuffles)", "range(1, n_shuffles)", says="`n_shuffles`"),
        wrong("np.array(gaps)", "np.array(gaps[-1])", says="`n_shuffles`"),
        wrong("np.array(gaps)", "(gap for gap in gaps)", says="read only once"),
        wrong(
            """
            pooled, k = first + second, len(first)
            shuffles = [rng.permutation(pooled) for _ in range(n_shuffles)]
            return [s[:k].mean() - s[k:].mean() for s in shuffles]
            """,
            says="np.concatenate",
        ),
        wrong("- shuffled[", f"- {SHUFFLE}[", says="that same shuffle"),
    ],
    "q5_p_value": [
        right("return np.mean(np.abs(np.append(gaps, observed)) >= np.abs(observed))"),
        right("""
            count = 1
            for gap in gaps:
                if gap >= abs(observed) or gap <= -abs(observed):
                    count += 1
            return count / (1 + len(gaps))
        """),
        right("return (pd.Series(gaps).abs().ge(abs(observed)).sum() + 1) / (gaps.size + 1)"),
        right("return 1 - np.searchsorted(np.sort(abs(gaps)), abs(observed)) / (len(gaps) + 1)"),
        right(EXTREME, "gaps**2 >= observed**2"),
        right(EXTREME, "np.abs(gaps) > abs(observed) - 1e-12"),
        wrong(">=", ">", says="A tie counts"),
        wrong(">=", "<=", says="nearer to zero"),
        wrong(">=", "<", says="the wrong gaps"),
        wrong("abs(observed)", "observed", says="absolute value of `observed`"),
        wrong(EXTREME, "gaps >= observed", says="absolute values of both"),
        wrong(EXTREME, "gaps <= observed", says="both sides"),
        wrong(EXTREME, "gaps >= abs(observed)", says="both sides"),
        wrong(P_VALUE, "as_large / len(gaps)", says="one more shuffle"),
        wrong(P_VALUE, "(as_large + 1) / len(gaps)", says="Add one to the number of"),
        wrong(P_VALUE, "as_large / (len(gaps) + 1)", says="Add one to the count"),
        wrong(P_VALUE, "as_large + 1 / len(gaps) + 1", says="brackets"),
        wrong(P_VALUE, "(as_large + 1) / len(gaps) + 1", says="brackets"),
        wrong(P_VALUE, "as_large + 1 / (len(gaps) + 1)", says="brackets"),
        wrong("len(gaps)", "1999", says="Count the shuffles"),
        wrong(
            "(as_large + 1) / (len(gaps) + 1)",
            "round((as_large + 1) / (len(gaps) + 1), 3)",
            says="four decimal",
        ),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong("np.sum(", "np.mean(", says="with a sum"),
        wrong("return ", "return 2 * ", says="Do not double"),
        wrong(EXTREME, "gaps >= abs(observed) | gaps <= -abs(observed)", says="brackets"),
    ],
    "q6_shortlist": [
        right("return ((rivals[:, None, :] > scores[:, :, None]).sum(axis=2) < places).mean(0)"),
        right("""
            bar = np.sort(rivals, axis=1)[:, -places]
            return pd.DataFrame(scores).ge(bar, axis=0).mean()
        """),
        right("""
            wins = [0] * scores.shape[1]
            for mine, theirs in zip(scores.tolist(), rivals.tolist()):
                for name, score in enumerate(mine):
                    if sum(rival > score for rival in theirs) < places:
                        wins[name] += 1
            return [w / len(scores) for w in wins]
        """),
        right("""
            from scipy.stats import rankdata
            ranks = [rankdata(-np.c_[own, rivals], "min", axis=1)[:, 0] for own in scores.T]
            return tuple(np.mean(rank <= places) for rank in ranks)
        """),
        wrong("rivals > own", "rivals >= own", says="A tie goes"),
        wrong("rivals > own", "rivals < own", says="higher score is better"),
        wrong("ahead < places", "ahead <= places", says="one place too many"),
        wrong("ahead < places", "ahead == 0", says="Use `places`"),
        wrong(AHEAD, "(rivals.ravel() > own[:, None]).sum(axis=1)", says="that contest's row"),
        wrong("ahead < places", "ahead < 2", says="Use `places`"),
        wrong("ahead < places", "ahead >= places", says="left off"),
        wrong("np.mean(", "np.sum(", says="counts"),
        wrong(AHEAD, "(scores > own[:, None]).sum(axis=1)", says="against each other"),
        wrong(AHEAD, "(rivals.mean(axis=0) > own[:, None]).sum(axis=1)", says="its own row"),
        wrong(
            "return (scores >= np.sort(rivals, axis=1)[:, [-places]]).mean(axis=1)",
            says="for each name",
        ),
        wrong(
            "return (scores >= np.sort(rivals, axis=1)[:, [-places]]).mean()",
            says="for each name",
        ),
        wrong(
            "return (scores >= np.sort(rivals, axis=1)[:, [places - 1]]).mean(axis=0)",
            says="lowest score first",
        ),
        wrong(
            "return (np.mean((rivals > own[:, None]).sum(1) < places) for own in scores.T)",
            says="read only once",
        ),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong("np.mean(ahead < places)", "sum(ahead < places) / len(scores.T)", says="of names"),
        wrong("np.mean(ahead < places)", "sum(ahead < places) / len(rivals.T)", says="of rivals"),
    ],
}
