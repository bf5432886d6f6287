"""Right and wrong answers to lab 7."""

from tests.course.labs.bank import right, wrong

LOOK_UP = "tidy.map(numbers).to_numpy(float)"
MASK = "rows[column].mask(rows[column] == code)"
LIMITS = "p - q, p - q - reach, p - q + reach"
MEAN = "np.average(gaps, weights=weights)"
WEIGHT = "a * b / (a + b)"
LACKS = "~(has_white & has_other)"
FIT = "np.linalg.lstsq(design[known], approved[known])[0]"

ANSWERS = {
    "q1_words": [
        right("return words.str.lower().str.strip().map(numbers)"),
        right("return [numbers.get(str(word).strip().lower(), np.nan) for word in words]"),
        right("""
            result = np.full(len(words), np.nan)
            for word, number in numbers.items():
                result[words.str.strip().str.casefold() == word] = number
            return result
        """),
        right("""
            def look_up(word):
                return None if pd.isna(word) else numbers.get(word.lower().strip())
            return words.apply(look_up)
        """),
        wrong(".str.strip().str.lower()", "", says="and change to lower case"),
        wrong(".str.lower()", "", says="lower case before"),
        wrong(".str.strip()", "", says="spaces at both ends"),
        wrong(".str.lower()", ".lower()", says="its own .str"),
        wrong("strip", "rstrip", says="at the start"),
        wrong("strip()", "replace(' ', '')", says="in the middle"),
        wrong(LOOK_UP, "tidy.map(numbers).fillna(0)", says="would be a guess"),
        wrong(LOOK_UP, "tidy.map(numbers).dropna()", says="dropped a row"),
        wrong("words.str", "words.dropna().str", says="dropped the blank row"),
        wrong(LOOK_UP, "tidy.replace(numbers)", says="unknown word must become nan"),
        wrong(LOOK_UP, "[numbers[word] for word in tidy]", says="unknown word must become nan"),
        wrong("return [numbers.get(w.strip().lower(), np.nan) for w in words]", says="not text"),
    ],
    "q2_codes": [
        right("return rows.replace(codes, np.nan)"),
        right("return rows.replace({name: {code: np.nan} for name, code in codes.items()})"),
        right(MASK, "np.where(rows[column] == code, np.nan, rows[column])"),
        right("""
            result = rows.astype(float)
            for name in codes:
                result.loc[result[name] == codes[name], name] = np.nan
            return result
        """),
        right("return np.column_stack([rows[c].where(rows[c] != codes.get(c)) for c in rows])"),
        wrong("return rows.replace(list(codes.values()), np.nan)", says="its own column"),
        wrong("== code)", "== code, 0)", says="would be a guess"),
        wrong("return cleaned", "return cleaned.dropna()", says="dropped a row"),
        wrong(f"[column] = {MASK}", "[rows[column] == code] = np.nan", says="whole row"),
        wrong(".mask", ".where", says="kept the code"),
        wrong("cleaned[column] = ", "", says="Nothing has changed"),
        wrong("return cleaned", "return cleaned[list(codes)]", says="every column"),
        wrong("    return cleaned", "        return cleaned", says="before you return"),
        wrong("codes.items()", "codes", says="codes.items() gives"),
        wrong(f"[column] = {MASK}", " = rows.replace({column: code}, np.nan)", says="last code"),
        wrong("rows.copy()", "rows", says="Work on a copy"),
        wrong("== code", ">= code", says="equal that column's code"),
    ],
    "q3_raw_gap": [
        right("""
            one, other = approved[white], approved[white == 0]
            error = np.sqrt(one.var() / len(one) + other.var() / len(other))
            return one.mean() - other.mean() + np.array([0, -1.96, 1.96]) * error
        """),
        right("""
            groups = pd.Series(approved).groupby(white)
            rate, n = groups.mean(), groups.size()
            gap, error = rate[True] - rate[False], (rate * (1 - rate) / n).sum() ** 0.5
            return [gap, gap - 1.96 * error, gap + 1.96 * error]
        """),
        right("""
            from scipy.stats import norm
            n, m = sum(white), sum(~white)
            p, q = sum(approved & white) / n, sum(approved & ~white) / m
            margin = norm.ppf(0.975) * np.sqrt(p * (1 - p) / n + q * (1 - q) / m)
            return p - q, p - q - margin, p - q + margin
        """),
        right(LIMITS, "pd.Series({'gap': p - q, 'low': p - q - reach, 'high': p - q + reach})"),
        wrong("p - q", "q - p", says="from the white rate"),
        wrong("p - q", "abs(p - q)", says="sign"),
        wrong("1.96 * ", "", says="by 1.96"),
        wrong("np.sqrt(variance)", "variance", says="square root"),
        wrong(
            "np.sqrt(variance)",
            "((p * (1 - p) / sum(white)) ** 0.5 + (q * (1 - q) / sum(~white)) ** 0.5)",
            says="Add the two variances",
        ),
        wrong(".sum()", ".size", says="that group alone"),
        wrong(".sum()", ".dot(approved)", says="approved or not"),
        wrong(
            "approved[white].mean(), approved[~white].mean()",
            "(approved & white).mean(), (approved & ~white).mean()",
            says="its own size",
        ),
        wrong(
            "np.sqrt(variance)",
            "np.hypot(pd.Series(approved[white]).sem(), pd.Series(approved[~white]).sem())",
            says="n - 1",
        ),
        wrong(LIMITS, "p - q, p - q + reach, p - q - reach", says="lower limit before"),
        wrong(LIMITS, f"100 * np.array([{LIMITS}])", says="percentage"),
        wrong("q * (1 - q)", "q * np.mean(~approved[~white])", says="~"),
        wrong("approved[~white].mean()", "np.mean(approved == 1 & ~white)", says="brackets"),
    ],
    "q4_stratified": [
        right(MEAN, "np.dot(gaps, weights) / sum(weights)"),
        right("""
            cells = pd.Series(approved).groupby([stratum, white])
            n, rate = cells.size().unstack().dropna(), cells.mean().unstack().dropna()
            weight = 1 / (1 / n[True] + 1 / n[False])
            return ((rate[True] - rate[False]) * weight).sum() / weight.sum()
        """),
        right("""
            total = weight = 0
            for number in set(stratum):
                y, w = approved[stratum == number], white[stratum == number]
                if w.any() and not w.all():
                    total += raw_gap(y, w)[0] * w.sum() * (~w).sum() / len(w)
                    weight += w.sum() * (~w).sum() / len(w)
            return total / weight
        """),
        right("""
            u = white - pd.Series(white).groupby(stratum).transform("mean")
            return u @ approved / (u @ u)
        """),
        wrong("return approved[white].mean() - approved[~white].mean()", says="raw gap"),
        wrong(MEAN, "np.mean(gaps)", says="plain mean"),
        wrong(WEIGHT, "a + b", says="by its size"),
        wrong(WEIGHT, "a * b", says="Divide that by"),
        wrong("np.unique(stratum)", "stratum", says="only once"),
        wrong("len(whites), len(others)", "sum(whites), sum(others)", says="approved or not"),
        wrong(WEIGHT, "a * b / a + b", says="in brackets"),
        wrong(MEAN, "np.dot(gaps, weights)", says="sum of the weights"),
        wrong(MEAN, "np.mean(np.multiply(gaps, weights))", says="number of strata"),
        wrong(MEAN, f"-{MEAN}", says="from the white rate"),
        wrong(MEAN, f"100 * {MEAN}", says="percentage"),
        wrong("average(gaps", "average(np.abs(gaps)", says="sign"),
        wrong("a > 0 and b > 0", "True", says="Skip any stratum"),
        wrong("inside & white", "stratum == number & white", says="brackets"),
    ],
    "q5_unmatched": [
        right("return pd.Series(white).groupby(stratum).transform('nunique') == 1"),
        right("return [len(set(white[stratum == number])) < 2 for number in stratum]"),
        right("""
            share = np.bincount(stratum, white)[stratum] / np.bincount(stratum)[stratum]
            return ((share == 0) | (share == 1)).astype(int)
        """),
        right("""
            alone = np.zeros(len(white))
            for number in np.unique(stratum):
                inside = stratum == number
                alone[inside] = white[inside].all() or not white[inside].any()
            return alone
        """),
        wrong(LACKS, "has_white & has_other", says="Mark the unmatched"),
        wrong(LACKS, "~has_white", says="White applicants can"),
        wrong(LACKS, "~has_other", says="other group can"),
        wrong(LACKS, "~has_white & ~has_other", says="needs both groups"),
        wrong(LACKS, f"np.sum({LACKS})", says="not a count"),
        wrong("return np.bincount(stratum)[stratum] == 1", says="several people"),
        wrong("return pd.Series(white).groupby(stratum).nunique() == 1", says="for each stratum"),
        wrong(LACKS, f"({LACKS})[np.argsort(stratum)]", says="order given"),
        wrong("stratum[~white]", "stratum[stratum == stratum & ~white]", says="brackets"),
    ],
    "q6_adjusted": [
        right(FIT, "np.linalg.pinv(design[known]) @ approved[known]"),
        right("""
            from sklearn.linear_model import LinearRegression
            keep = np.isfinite(X).all(axis=1)
            model = LinearRegression().fit(np.c_[white, X][keep], approved[keep])
            return [model.coef_[0], sum(keep)]
        """),
        right("""
            rows = pd.DataFrame(X).assign(one=1, white=white, y=approved).dropna().to_numpy(float)
            A, y = rows[:, :-1], rows[:, -1]
            return np.array([np.linalg.solve(A.T @ A, A.T @ y)[-1], len(y)])
        """),
        right("""
            keep = ~np.isnan(X.sum(axis=1))
            A = np.c_[np.ones(len(X)), X][keep]
            u = white[keep] - A @ np.linalg.lstsq(A, white[keep])[0]
            return u @ approved[keep] / (u @ u), len(u)
        """),
        wrong(", np.ones(len(white))", "", says="column of ones"),
        wrong("white, X,", "white,", says="every column of X"),
        wrong("coefficients[0]", "coefficients[-1]", says="the intercept"),
        wrong("coefficients[0]", "coefficients[1]", says="control's coefficient"),
        wrong("[white, X", "[~white, X", says="reversed"),
        wrong("    known =", "    X = np.nan_to_num(X)\n    known =", says="would be a guess"),
        wrong("known.sum()", "len(known)", says="only the rows that you used"),
        wrong("known.sum()", "(~known).sum()", says="not those that you left out"),
        wrong("coefficients[0], known.sum()", "known.sum(), coefficients[0]", says="gap first"),
        wrong("coefficients[0]", "100 * coefficients[0]", says="percentage"),
        wrong("approved[known]", "approved", says="all three arrays"),
        wrong(".any(axis=1)", "", says="for each row"),
        wrong("axis=1", "", says="for each row"),
        wrong("[white, X, np.ones(len(white))]", "white, X, np.ones(len(white))", says="one list"),
        wrong("coefficients[0]", "coefficients", says="all the coefficients"),
        wrong(".any(", ".all(", says="any control is nan"),
    ],
}
