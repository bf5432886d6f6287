"""Right and wrong answers to lab 3."""

from tests.course.labs.bank import right, wrong

ERROR = "np.average(np.abs(observed - predicted), weights=count)"
OUTCOMES = "rng.random(len(p)) < p"
ROWS = """
    bins = bin_of(p, n_bins)
    rows = [(sum(m), p[m].mean(), y[m].mean()) for m in bins == np.unique(bins)[:, None]]
    return {}
"""
FPR = "offered[y == 0].mean()"
SHIFT = "brentq(lambda b: shifted(p, b).mean() - y.mean(), -10, 10)"

ANSWERS = {
    "q1_reliability": [
        right("""
            bins = bin_of(p, n_bins)
            count, scores, ones = (np.bincount(bins, weights) for weights in (None, p, y))
            used = count > 0
            return count[used], scores[used] / count[used], ones[used] / count[used]
        """),
        right("""
            count, predicted, observed = [], [], []
            for number in range(n_bins):
                inside = (p > number / n_bins) & (p <= (number + 1) / n_bins)
                if inside.any():
                    count.append(inside.sum())
                    predicted.append(np.mean(p[inside]))
                    observed.append(np.mean(y[inside] == 1))
            return np.array(count), np.array(predicted), np.array(observed)
        """),
        right("""
            _, bins, count = np.unique(bin_of(p, n_bins), return_inverse=True, return_counts=True)
            return np.array([count, np.bincount(bins, p) / count, np.bincount(bins, y) / count])
        """),
        right("""
            bins = bin_of(p, n_bins)
            found = [(sum(m), p[m].mean(), y[m].mean()) for m in bins == np.unique(bins)[:, None]]
            return [np.array(column) for column in zip(*found)]
        """),
        right(ROWS.format("zip(*rows)")),
        right(ROWS.format("tuple(zip(*rows))")),
        right(ROWS.format("map(np.array, zip(*rows))")),
        wrong(ROWS.format("rows"), says="swapped. The answer should be 3 arrays"),
        wrong(ROWS.format("pd.DataFrame(rows)"), says="swapped"),
        wrong("y[inside].mean()", "100 * y[inside].mean()", says="percentage"),
        wrong("y[inside].mean()", "(~y[inside]).mean()", says="~ turns 0 and 1"),
        wrong("y[inside].mean()", "(y[inside] == 0).mean()", says="equal to 1, not 0"),
        wrong("y[inside].mean()", "(y == 1 & inside).sum() / inside.sum()", says="brackets"),
        wrong("y[inside].mean()", "(y * inside).mean()", says="not by everyone"),
        wrong("p[inside].mean()", "p[inside].sum()", says="not the sum"),
        wrong("y[inside].mean()", "y[inside].sum()", says="not their number"),
        wrong("p[inside].mean()", "(bins[inside][0] + 0.5) / n_bins", says="middle"),
        wrong("    count =", "    p, y = y, p\n    count =", says="mean score second"),
        wrong("np.unique(bins)", "range(n_bins)", says="Leave out empty bins"),
        wrong("np.unique(bins)", "pd.unique(bins)", says="lowest to highest"),
        wrong("bin_of(p, n_bins)", "bin_of(p, 10)", says="`n_bins`"),
        wrong("inside.sum()", "inside.mean()", says="not their share"),
        wrong("inside.sum()", "len(inside)", says="counts everyone"),
        wrong("bin_of(p, n_bins)", "pd.cut(p, n_bins, labels=False)", says="range of the scores"),
    ],
    "q2_ece": [
        right(ERROR, "sum(n * abs(o - q) for n, q, o in zip(count, predicted, observed)) / len(y)"),
        right(ERROR, "float(np.abs(predicted - observed) @ (count / count.sum()))"),
        right("return np.abs(np.bincount(bin_of(p, n_bins), y - p)).sum() / len(p)"),
        right(ERROR, "np.repeat(np.abs(observed - predicted), count.astype(int)).mean()"),
        right("""
            bins = zip(*reliability(y, p, n_bins))
            return sum(n / len(y) * abs(observed - score) for n, score, observed in bins)
        """),
        wrong(
            ERROR, "np.mean(count / len(y) * abs(observed - predicted))", says="already weighted"
        ),
        wrong(ERROR, f"100 * {ERROR}", says="percentage"),
        wrong("map(np.array,", "map(tuple,", says="Apply np.array"),
        wrong(", weights=count", "", says="MACE"),
        wrong("np.abs", "", says="opposite sign"),
        wrong("np.abs", "np.square", says="not its square"),
        wrong(ERROR, "abs(np.average(observed - predicted, weights=count))", says="before you"),
        wrong(ERROR, "np.abs(observed - predicted) @ count", says="number of people"),
        wrong(ERROR, "np.mean(np.abs(observed - predicted) * count)", says="number of people"),
        wrong("(y, p, n_bins)", "(y, p)", says="Pass `n_bins`"),
        wrong("return np.mean(np.abs(y - p))", says="each person's"),
    ],
    "q3_noise_floor": [
        right(OUTCOMES, "rng.binomial(1, p)"),
        right(OUTCOMES, "(rng.uniform(size=p.shape) >= 1 - p).astype(int)"),
        right("""
            total = 0
            for outcomes in rng.random((n_draws, len(p))) <= p:
                total += ece(outcomes, p, n_bins=10)
            return total / n_draws
        """),
        right("""
            misses = (rng.random((n_draws, len(p))) < p) - p
            in_bin = bin_of(p, 10)[:, None] == np.arange(10)
            return np.abs(misses @ in_bin).sum(axis=1).mean() / len(p)
        """),
        wrong(OUTCOMES, "p > 0.5", says="at random in every sample"),
        wrong(OUTCOMES, "rng.random(len(p)) < 0.5", says="not one half"),
        wrong(OUTCOMES, "rng.random(len(p)) < p.mean()", says="their own score"),
        wrong(OUTCOMES, "rng.random() < p", says="number for each person"),
        wrong("ece(outcomes, p)", "ece(p, outcomes)", says="outcomes first"),
        wrong("< p", "> p", says="reversed"),
        wrong("np.mean", "np.median", says="mean of all the ECEs"),
        wrong("np.mean", "100 * np.mean", says="percentage"),
        wrong("np.mean", "np.sum", says="mean over the samples"),
        wrong("ece(outcomes, p)", "ece(outcomes, p, 5)", says="ten bins"),
        wrong("range(n_draws)", "range(500)", says="`n_draws`"),
        wrong("return ece(rng.random(len(p)) < p, p)", says="new outcomes"),
        wrong("ece(outcomes, p)", "ece(outcomes, p, n_draws)", says="ten bins"),
    ],
    "q4_shift": [
        right(SHIFT, "brentq(lambda b: np.sum(y - expit(logit(p) + b)), -10, 10)"),
        right("""
            low, high = -10, 10
            for _ in range(40):
                b = (low + high) / 2
                low, high = (b, high) if shifted(p, b).mean() < np.mean(y) else (low, b)
            return b
        """),
        right("""
            from scipy.optimize import minimize_scalar
            return minimize_scalar(lambda b: (shifted(p, b).mean() - y.mean()) ** 2).x
        """),
        right("""
            b = 0.0
            for _ in range(25):
                q = shifted(p, b)
                b += (y - q).sum() / (q * (1 - q)).sum()
            return b
        """),
        wrong(SHIFT, "y.mean() - p.mean()", says="log-odds"),
        wrong(SHIFT, "logit(y.mean()) - logit(p.mean())", says="Shift each score"),
        wrong("shifted(p, b)", "shifted(p, -b)", says="reversed"),
        wrong(SHIFT, f"abs({SHIFT})", says="negative"),
        wrong("- y.mean()", "== y.mean()", says="difference between the two means"),
        wrong("y.mean()", "0.5", says="mean of `y`"),
        wrong("shifted(p, b)", "expit(p + b)", says="use shifted"),
        wrong("shifted(p, b).mean()", "shifted(p, b)", says="one number"),
    ],
    "q5_rates": [
        right("""
            from sklearn.metrics import confusion_matrix
            tn, fp, fn, tp = confusion_matrix(y, offered).ravel()
            return [fp / (fp + tn), fn / (fn + tp), tp / (tp + fp)]
        """),
        right("""
            high = y.astype(bool)
            return np.mean(offered[~high]), np.mean(~offered[high]), np.mean(high[offered])
        """),
        right("""
            hits = np.sum(y * offered)
            return np.array([offered.sum() - hits, y.sum() - hits, hits]) / [
                np.sum(1 - y), y.sum(), offered.sum()
            ]
        """),
        right("""
            by_income = pd.Series(offered).groupby(y).mean()
            return pd.Series([by_income[0], 1 - by_income[1], y[offered].mean()], list("abc"))
        """),
        wrong(
            f"return 100 * np.array([{FPR}, 1 - offered[y == 1].mean(), y[offered].mean()])",
            says="percentage",
        ),
        wrong("y[offered].mean()", "100 * y[offered].mean()", says="percentage"),
        wrong(FPR, "offered[~y].mean()", says="~ turns 0 and 1"),
        wrong(FPR, "(~y & offered).sum() / (~y).sum()", says="~ turns 0 and 1"),
        wrong(FPR, "(y==0 & offered).sum() / (y==0).sum()", says="brackets"),
        wrong(FPR, "np.sum(offered & y == 0) / np.sum(y == 0)", says="brackets"),
        wrong(FPR, "(~offered)[y == 0].mean()", says="not those without"),
        wrong("1 - offered[y == 1].mean()", "y[~offered].mean()", says="FNR is a share"),
        wrong("y[offered].mean()", "(y * offered).mean()", says="offer, not of everyone"),
        wrong(
            "return 1 - y[offered].mean(), y[~offered].mean(), y[offered].mean()",
            says="divided by the decisions",
        ),
        wrong("return sum(offered > y), sum(offered < y), y @ offered", says="counts"),
        wrong(FPR, "(offered & (y == 0)).mean()", says="y is 0, not of everyone"),
        wrong("offered[y == 1]", "offered[y]", says="as positions"),
        wrong("1 - offered", "~offered", says="(~a).mean()"),
        wrong("1 - offered", "offered", says="is the TPR"),
        wrong("y[offered].mean()", "y[offered].sum() / y.sum()", says="PPV is a share"),
        wrong("y[offered].mean()", "np.mean(y == offered)", says="accuracy"),
        wrong("offered[y == 0].mean()", "1 - y[offered].mean()", says="those whose y is 0"),
        wrong(
            "return 1 - offered[y == 1].mean(), offered[y == 0].mean(), y[offered].mean()",
            says="FPR first",
        ),
        wrong(
            "return np.mean(offered > y), np.mean(offered < y), y[offered].mean()",
            says="could suffer it",
        ),
    ],
    "q6_threshold": [
        right("return np.percentile(p[y.astype(bool)], 100 * missed)"),
        right("return pd.Series(p).groupby(y).quantile(missed)[1]"),
        right("return sorted(p[y == 1])[int(missed * y.sum())]"),
        right("return np.quantile([s for s, high in zip(p, y) if high], missed, method='nearest')"),
        wrong("p[y == 1]", "p", says="only the high earners"),
        wrong("p[y == 1]", "p[y]", says="as positions"),
        wrong("p[y == 1]", "p[~y]", says="~ turns 0 and 1"),
        wrong("return ", "return 100 * ", says="percentage"),
        wrong("p[y == 1]", "p[y == 0]", says="where y is 0"),
        wrong("1], missed", "1], 1 - missed", says="below the threshold"),
        wrong("1], missed", "1], 0.5", says="`missed`"),
        wrong("np.quantile", "np.percentile", says="takes a percentage"),
        wrong("return p[y == 1][int(missed * y.sum())]", says="in order"),
    ],
}
