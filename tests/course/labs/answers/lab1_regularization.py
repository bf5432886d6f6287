"""Right and wrong answers to lab 1."""

from tests.course.labs.bank import right, wrong

SOFT_GAP = "p[young].mean() - p[~young].mean()"
DECISION_GAP = "turned_down[young].mean() - turned_down[~young].mean()"
LOG_LOSS = "-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))"
GAP_SLOPE = "Z.T @ (a * p * (1 - p))"
DRAW = "rng.integers(len(young), size=len(young))"
RESAMPLED_GAP = "decisions[in_group].mean() - decisions[~in_group].mean()"

ANSWERS = {
    "q1_gaps": [
        right("return [v[young].mean() - v[young == False].mean() for v in (p, p > threshold)]"),
        right("""
            means = pd.DataFrame({"soft": p, "decision": p > threshold}).groupby(young).mean()
            return means.loc[True] - means.loc[False]
        """),
        right("""
            under = [score for score, is_young in zip(p, young) if is_young]
            over = [score for score, is_young in zip(p, young) if not is_young]
            refused = [sum(s > threshold for s in side) / len(side) for side in (under, over)]
            return sum(under) / len(under) - sum(over) / len(over), refused[0] - refused[1]
        """),
        right("""
            contrast = young / young.sum() - (1 - young) / (1 - young).sum()
            return np.array([p, np.where(p <= threshold, 0, 1)]) @ contrast
        """),
        right(f"soft, {DECISION_GAP}", f"round(soft, 3), round({DECISION_GAP}, 3)"),
        wrong("p > threshold", "p >= threshold", says="use >, not >="),
        wrong("p > threshold", "p > 0.5", says="not a fixed 0.5"),
        wrong("p > threshold", "p < threshold", says="above the threshold"),
        wrong("[~young]", "", says="not with everyone"),
        wrong("    turned_down =", "    young = ~young\n    turned_down =", says="signs"),
        wrong(f"soft, {DECISION_GAP}", f"{DECISION_GAP}, soft", says="soft gap first"),
        wrong(f"soft, {DECISION_GAP}", f"abs(soft), abs({DECISION_GAP})", says="Keep the sign"),
        wrong(DECISION_GAP, f"abs({DECISION_GAP})", says="Keep the sign"),
        wrong(SOFT_GAP, f"abs({SOFT_GAP})", says="Keep the sign"),
        wrong(f"soft, {DECISION_GAP}", "soft", says="sequence of length 2"),
        wrong(f"soft, {DECISION_GAP}", f"100 * soft, 100 * ({DECISION_GAP})", says="percentage"),
        wrong(DECISION_GAP, f"100 * ({DECISION_GAP})", says="percentage"),
        wrong(DECISION_GAP, "turned_down[young].sum() - turned_down[~young].sum()", says="counts"),
        wrong(
            DECISION_GAP,
            "np.mean(turned_down & young) - np.mean(turned_down & ~young)",
            says="own size",
        ),
        wrong(
            DECISION_GAP,
            "np.mean(p > threshold & young) - np.mean(p > threshold & ~young)",
            says="brackets",
        ),
        wrong("~young", "1 - young", says="row numbers"),
        wrong("~young", "not young", says="p[~young]"),
    ],
    "q2_objective": [
        right(LOG_LOSS, "-np.mean(y * np.log(p + 1e-7) + (1 - y) * np.log(1 - p + 1e-7))"),
        right("expit(Z @ w)", "np.clip(1 / (1 + np.exp(-Z.dot(w))), 1e-6, 1 - 1e-6)"),
        right("""
            from sklearn.metrics import log_loss
            p = expit(Z @ w)
            return log_loss(y, p) + lam * list(gaps(p, young))[0] ** 2
        """),
        right("""
            odds = Z @ w
            gap = np.mean(expit(odds[~young])) - np.mean(expit(odds[young]))
            return float(np.mean(np.logaddexp(0, odds) - y * odds) + lam * gap * gap)
        """),
        right(LOG_LOSS, "-np.log(np.where(y == 1, p, 1 - p)).sum() / len(Z)"),
        wrong(" ** 2", "", says="Square the gap"),
        wrong(f"({SOFT_GAP}) ** 2", f"abs({SOFT_GAP})", says="Square the gap"),
        wrong("np.mean", "np.sum", says="not its sum"),
        wrong(SOFT_GAP, "gaps(p, young)[1]", says="Penalise the soft gap"),
        wrong("-np.mean", "np.mean", says="minus sign"),
        wrong("lam * ", "", says="`lam`"),
        wrong("lam * (", "lam**2 * (", says="not `lam`"),
        wrong("log_loss + lam", "log_loss - lam", says="Add the penalty"),
        wrong("np.log(", "np.log2(", says="natural"),
        wrong(" + (1 - y) * np.log(1 - p)", "", says="y = 0"),
        wrong("p[~young]", "p", says="not with everyone"),
        wrong("Z @ w", "Z * w", says="Z * w does not"),
        wrong("(1 - y)", "~y", says="~ turns"),
        wrong(
            SOFT_GAP,
            "np.mean(np.where(young, 1 / young.sum(), -1 / (~young).sum()) * p)",
            says="already",
        ),
        wrong(SOFT_GAP, "p[young].sum() - p[~young].sum()", says="mean probabilities"),
        wrong(SOFT_GAP, f"100 * ({SOFT_GAP})", says="percentage"),
        wrong("-np.mean(y", "np.mean(-y", says="both terms"),
        wrong(SOFT_GAP, "gaps(p, young)", says="only the first"),
    ],
    "q3_gradient": [
        right("""
            p = expit(Z @ w)
            slopes = (p * (1 - p))[:, None] * Z
            gap_slope = slopes[young].mean(axis=0) - slopes[~young].mean(axis=0)
            gap, _ = gaps(p, young)
            return ((p - y)[:, None] * Z).mean(axis=0) + 2 * lam * gap * gap_slope
        """),
        right("""
            p = 1 / (1 + np.exp(-np.dot(Z, w)))
            share = np.where(young, 1 / young.sum(), -1 / (~young).sum())
            return list(((p - y) / len(y) + 2 * lam * np.sum(share * p) * share * p * (1 - p)) @ Z)
        """),
        right(GAP_SLOPE, "np.einsum('i,i,ij->j', a, p - p**2, Z)"),
        right("Z.T @ (p - y) / len(y)", "-np.average(Z.T * (y - p), axis=1)"),
        wrong("2 * lam", "lam", says="factor of 2"),
        wrong("2 * lam", "2", says="`lam`"),
        wrong("(a @ p) * ", "", says="still has G"),
        wrong("(a @ p)", "abs(a @ p)", says="sign of G"),
        wrong("(a @ p)", "(a @ p) ** 2", says="not its square"),
        wrong(" * p * (1 - p)", "", says="slope of the sigmoid"),
        wrong(" / len(y)", "", says="number of rows"),
        wrong(" / len(y)", " / len(w)", says="number of rows"),
        wrong("(p - y)", "(y - p)", says="p - y"),
        wrong("return Z.T @ (p - y) / len(y) + ", "return ", says="log-loss"),
        wrong(
            GAP_SLOPE,
            "(Z.T * p * (1 - p)).T[young].mean() - (Z.T * p * (1 - p)).T[~young].mean()",
            says="axis=0",
        ),
        wrong("Z.T @ (p - y) / len(y)", "np.mean((p - y)[:, None] * Z)", says="axis=0"),
        wrong(
            """
            p = expit(Z @ w)
            slopes = (p * (1 - p))[:, None] * Z
            gap_slope = slopes[young].mean() - slopes[~young].mean()
            return ((p - y)[:, None] * Z).mean() + 2 * lam * list(gaps(p, young))[0] * gap_slope
            """,
            says="axis=0",
        ),
        wrong(GAP_SLOPE, f"{GAP_SLOPE} / len(y)", says="already"),
        wrong("(a @ p)", "np.mean(a * p)", says="already"),
        wrong("(a @ p) * gap_slope", "np.mean(a * p) * gap_slope / len(y)", says="already"),
        wrong("young.sum() - ~young", "young.sum() + ~young", says="negative"),
        wrong(
            "young / young.sum() - ~young / (~young).sum()",
            "np.where(young, 1, -1)",
            says="size of",
        ),
        wrong("/ (~young).sum()", "/ ~young.sum()", says="(~young).sum()"),
        wrong("Z.T @", "Z @", says="Z.T"),
        wrong("(a * p * (1 - p))", "(np.sign(a) * p * (1 - p))", says="size of its group"),
    ],
    "q4_bootstrap": [
        right(DRAW, "rng.choice(np.arange(len(refused)), len(refused), replace=True)"),
        right(RESAMPLED_GAP, "list(gaps(decisions, in_group))[1]"),
        right("""
            rows = rng.integers(0, len(young), (len(young), n_draws))
            r, g = refused[rows], young[rows]
            found = (r & g).sum(0) / g.sum(0) - (r & ~g).sum(0) / (~g).sum(0)
            return np.quantile(found, 0.025), np.quantile(found, 0.975)
        """),
        right("""
            # Within each age group, which keeps their sizes.
            sides = refused[young], refused[~young]
            under, over = (rng.choice(side, (n_draws, len(side))).mean(1) for side in sides)
            found = sorted(under - over)
            return [found[int(0.025 * n_draws)], found[int(0.975 * n_draws)]]
        """),
        wrong(DRAW, "rng.permutation(len(young))", says="with replacement"),
        wrong("rng.integers", "np.random.default_rng(0).integers", says="inside the loop"),
        wrong("young[drawn]", "young", says="same row numbers"),
        wrong("[2.5, 97.5]", "[5, 95]", says="90% interval"),
        wrong("[2.5, 97.5]", "[0.025, 0.975]", says="give it 2.5"),
        wrong("[2.5, 97.5]", "[97.5, 2.5]", says="lower limit first"),
        wrong(RESAMPLED_GAP, f"abs({RESAMPLED_GAP})", says="Keep the sign"),
        wrong(RESAMPLED_GAP, f"-({RESAMPLED_GAP})", says="young minus older"),
        wrong("size=len(young)", "size=n_draws", says="as many people"),
        wrong("range(n_draws)", "range(2000)", says="`n_draws`"),
        wrong(
            "np.percentile(resampled_gaps, [2.5, 97.5])",
            "np.mean(resampled_gaps) + np.array([-1.96, 1.96]) * np.std(resampled_gaps)",
            says="Take percentiles",
        ),
        wrong("return np.percentile", "return 100 * np.percentile", says="percentage"),
        wrong("np.percentile", "np.quantile", says="np.quantile takes"),
        wrong("refused[drawn]", "refused", says="same row numbers"),
        wrong(
            RESAMPLED_GAP,
            "np.mean(decisions & in_group) - np.mean(decisions & ~in_group)",
            says="own size",
        ),
        wrong("    return np", "        return np", says="after the loop"),
        wrong("decisions, in_group =", "decisions, in_group = refused, young =", says="new names"),
    ],
    "q5_out_of_fold": [
        right("np.unique(fold)", "range(5)"),
        right("""
            from sklearn.model_selection import PredefinedSplit, cross_val_predict
            options = {"cv": PredefinedSplit(fold), "params": {"sensitive_features": young}}
            model = fc.FairLogisticRegression(lam=lam)
            return cross_val_predict(model, X, y, method="predict_proba", **options)[:, 1]
        """),
        right("""
            fits = [
                fc.FairLogisticRegression(lam)
                .fit(X[fold != k], y[fold != k], sensitive_features=young[fold != k])
                .predict_proba(X)
                for k in range(fold.max() + 1)
            ]
            return [fits[k][row, 1] for row, k in enumerate(fold)]
        """),
        right("""
            parts = []
            for k in set(fold):
                fit, left = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
                model = fc.FairLogisticRegression(lam).fit(X[fit], y[fit], young[fit])
                parts.append(pd.Series(1 - model.predict_proba(X[left])[:, 0], left))
            return pd.concat(parts).sort_index()
        """),
        wrong("held, rest =", "rest, held =", says="masks are swapped"),
        wrong("fold != number", "fold >= 0", says="has seen the rows"),
        wrong("[:, 1]", "[:, 0]", says="column 1"),
        wrong("[:, 1]", "", says="two columns"),
        wrong("predict_proba(X[held])[:, 1]", "predict(X[held])", says="decisions"),
        wrong("return scores", "return scores[fold.argsort(stable=True)]", says="own row"),
        wrong("Regression(lam)", "Regression()", says="Pass `lam`"),
        wrong("np.empty(len(y))", "np.zeros_like(y)", says="whole numbers"),
        wrong(
            "    scores = np", "    fold = np.arange(len(y)) % 5\n    scores = np", says="`fold`"
        ),
        wrong(
            "np.empty(len(y))\n    for number in np.unique(fold)",
            "np.zeros(len(y))\n    for number in range(1, 5)",
            says="0 to 4",
        ),
        wrong(
            """
            from sklearn.preprocessing import scale
            scores = np.zeros(len(y))
            for k in range(5):
                rest = fold != k
                fitted = fc.FairLogisticRegression(lam).fit(scale(X[rest]), y[rest], young[rest])
                scores[~rest] = fitted.predict_proba(scale(X[~rest]))[:, 1]
            return scores
            """,
            says="no scaling",
        ),
        wrong("return scores", "return 100 * scores", says="percentage"),
        wrong("fold != number", "~fold == number", says="~ turns"),
        wrong(", young[rest]", "", says="third argument"),
    ],
    "q6_cost": [
        right("return sum(5 * b * (not a) + a * (1 - b) for a, b in zip(refused, y)) / len(y)"),
        right("return np.array([[0, 5], [1, 0]])[refused.astype(int), y].mean()"),
        right("return np.where(refused, 1 - y, 5 * y).mean()"),
        right("""
            from sklearn.metrics import confusion_matrix
            _, lost, bad, _ = confusion_matrix(y, refused).ravel()
            return (lost + 5 * bad) / y.size
        """),
        wrong("5 * bad_loans + ", "bad_loans + 5 * ", says="swapped"),
        wrong("np.mean", "np.sum", says="the total"),
        wrong("5 * bad_loans", "1 * bad_loans", says="share of mistakes"),
        wrong(" + lost_customers", "", says="good risk"),
        wrong("    bad_loans,", "    refused = ~refused\n    bad_loans,", says="True means"),
        wrong(
            "return 5 * np.mean(~refused[y == 1]) + np.mean(refused[y == 0])", says="all applicants"
        ),
        right("(y == 0)", "~y"),  # after &, only the last bit of ~y counts
        wrong("return np.mean(5 * y * ~refused + ~y * refused)", says="~ turns"),
        wrong("refused & (y == 0)", "y == 0 & refused", says="brackets"),
        wrong(
            "~refused & (y == 1), refused & (y == 0)",
            "y == 1 & ~refused, y == 0 & refused",
            says="brackets",
        ),
        wrong(
            "~refused & (y == 1), refused & (y == 0)",
            "~refused & y == 1, refused & y == 0",
            says="brackets",
        ),
        wrong("return np.mean", "return 100 * np.mean", says="percentage"),
        wrong(
            "np.mean(5 * bad_loans + lost_customers)",
            "np.mean((5 * bad_loans + lost_customers)[refused != y])",
            says="all applicants",
        ),
        wrong(
            "(y == 1), refused & (y == 0)",
            "(y == 0), refused & (y == 1)",
            says="1 means a bad risk",
        ),
    ],
}
