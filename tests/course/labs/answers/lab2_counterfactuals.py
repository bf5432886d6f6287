"""Right and wrong answers to lab 2."""

from tests.course.labs.bank import right, wrong

EFFECT = "np.mean(predict(with_one) - predict(with_zero))"
AVERAGE = "counterfactual_table(predict, rows, combinations) @ weights"
MEAN_SETTING = "pd.DataFrame(combinations).T @ weights"
SHARE = "np.all(matches, axis=0).mean()"
SPREAD = "change.std(ddof=1)"

ANSWERS = {
    "q1_effect": [
        right(EFFECT, "float(predict(with_one).mean() - predict(with_zero).mean())"),
        right("""
            changed, means = rows.copy(), []
            for value in (1, 0):
                changed[column] = value
                means.append(sum(predict(changed)) / len(rows))
            return means[0] - means[1]
        """),
        right("""
            ones, zeros = rows.copy(), rows.copy()
            ones.loc[:, column], zeros.loc[:, column] = np.ones(len(rows), dtype=int), 0
            return np.average(predict(ones)) - np.average(predict(zeros))
        """),
        right("""
            both = pd.concat([rows.assign(**{column: value}) for value in (0, 1)])
            return np.diff(predict(both).reshape(2, -1).mean(axis=1)).item()
        """),
        wrong("{column:", "{'north':", says="`column`"),
        wrong(
            "**{column: 1}), rows.assign(**{column: 0}",
            "column=1), rows.assign(column=0",
            says="**",
        ),
        wrong("rows.assign(**{column: 0})", "rows", says="rows as they are"),
        wrong("np.mean", "-np.mean", says="sign is reversed"),
        wrong(EFFECT, f"abs({EFFECT})", says="Keep the sign"),
        wrong("np.mean", "np.sum", says="total"),
        wrong(EFFECT, "predict(with_one) - predict(with_zero)", says="one number"),
        wrong(EFFECT, "(predict(with_one) - predict(with_zero))[0]", says="everyone"),
        wrong(
            "return predict(rows)[rows[column] == 1].mean() - "
            "predict(rows)[rows[column] == 0].mean()",
            says="different people",
        ),
        wrong("    return", "    rows[column] = 1\n    return", says="changed `rows`"),
        wrong("np.mean", "100 * np.mean", says="percentage"),
        wrong("predict(with_one) -", "predict(rows) -", says="rows as they are"),
    ],
    "q2_table": [
        right("return np.array([predict(rows.assign(**c)) for c in combinations]).T"),
        right("""
            found = np.zeros((len(rows), len(combinations)))
            changed = rows.copy()
            for place, setting in enumerate(combinations):
                for name in setting:
                    changed[name] = setting[name]
                found[:, place] = predict(changed)
            return found
        """),
        right("return pd.DataFrame({str(c): predict(rows.assign(**c)) for c in combinations})"),
        right("return np.stack([predict(rows.assign(**c)) for c in combinations], axis=-1)"),
        wrong("np.column_stack", "np.array", says="swapped"),
        wrong("np.column_stack", "np.concatenate", says="table of shape"),
        wrong("rows.assign(**setting)", "rows", says="as they were"),
        wrong("**setting", "**dict(list(setting.items())[:1])", says="only the first"),
        wrong("**setting", "group=setting['group']", says="no size or name"),
        wrong("in combinations", "in combinations[:2]", says="table of shape"),
        wrong("in combinations", "in sorted(combinations, key=str)", says="order"),
        wrong(
            """
            found = []
            for setting in combinations:
                for name, value in setting.items():
                    rows[name] = value
                found.append(predict(rows))
            return np.column_stack(found)
            """,
            says="changed `rows`",
        ),
        right("return list(zip(*[predict(rows.assign(**c)) for c in combinations]))"),
        wrong("np.column_stack", "tuple", says="swapped"),
        wrong(
            """
            columns = [predict(rows.assign(**c)) for c in combinations]
            return np.array(columns).reshape(len(rows), -1)
            """,
            says="reshape",
        ),
        wrong("**setting", "setting=setting", says="stars"),
        wrong("**setting", "**dict(list(setting.items())[-1:])", says="only the last"),
        wrong("**setting", "setting", says="two stars"),
        wrong(
            "**setting)) for setting in combinations",
            "**{k: c[k]})) for c in combinations for k in c",
            says="only then call",
        ),
    ],
    "q3_weights": [
        right("return [(train[list(c)] == pd.Series(c)).all(axis=1).mean() for c in combinations]"),
        right("""
            queries = [" and ".join(f"{k} == {v}" for k, v in c.items()) for c in combinations]
            return pd.Series([len(train.query(query)) for query in queries]) / len(train)
        """),
        right("""
            counts = np.zeros(len(combinations))
            for place, setting in enumerate(combinations):
                left = train
                for name, value in setting.items():
                    left = left[left[name] == value]
                counts[place] = len(left)
            return counts / counts.sum()
        """),
        right("""
            shares = train[list(combinations[0])].value_counts(normalize=True).to_dict()
            return np.array([shares.get(tuple(c.values()), 0) for c in combinations])
        """),
        wrong(SHARE, "np.mean(matches, 1).prod()", says="at once"),
        wrong(SHARE, "matches[-1].mean()", says="all the columns"),
        wrong(".mean()", ".sum()", says="counts"),
        wrong("np.all", "np.any", says="all the columns"),
        wrong("np.array(shares)", "[s for s in shares if s]", says="nobody has"),
        wrong("in combinations", "in sorted(combinations, key=str)", says="order"),
        wrong("return np.full(len(combinations), 1 / len(combinations))", says="uniform weights"),
        wrong("return [np.mean(train['group'] == c['group']) for c in combinations]", says="name"),
        wrong(
            "return [np.mean((train.a == c['a']) & (train.b == c['b'])) for c in combinations]",
            says="names of the columns",
        ),
        right("np.array(shares)", "tuple(shares)"),
        wrong("np.array(shares)", "100 * np.array(shares)", says="percentage"),
        wrong("np.array(shares)", "np.array(shares) / len(train)", says="already"),
        wrong(SHARE, "matches[0].mean()", says="all the columns"),
        wrong(SHARE, "np.mean(matches)", says="all the columns"),
        wrong("axis=0", "axis=1", says="axis"),
        wrong(
            """
            shares = []
            for setting in combinations:
                keep = np.full(len(train), True)
                for name, value in setting.items():
                    keep = keep & train[name] == value
                shares.append(keep.mean())
            return shares
            """,
            says="brackets",
        ),
        wrong(
            """
            shares, n = [], len(train)
            for setting in combinations:
                for name, value in setting.items():
                    train = train[train[name] == value]
                shares.append(len(train) / n)
            return shares
            """,
            says="Do not overwrite",
        ),
    ],
    "q4_average": [
        right("return sum(w * predict(rows.assign(**c)) for w, c in zip(weights, combinations))"),
        right(AVERAGE, "np.average(counterfactual_table(predict, rows, combinations), 1, weights)"),
        right(
            AVERAGE, "np.dot(counterfactual_table(predict, rows, combinations), weights).tolist()"
        ),
        right(AVERAGE, "(counterfactual_table(predict, rows, combinations) * weights).sum(axis=1)"),
        wrong(" @ weights", ".mean(axis=1)", says="Use the weights"),
        wrong(" @ weights", " @ weights / len(weights)", says="do not divide"),
        wrong(" @ weights", " @ weights[::-1]", says="same order"),
        wrong(" @ weights", " * weights", says="sequence of length"),
        wrong(" @ weights", "[:, :2] @ weights[:2]", says="more than two"),
        wrong(AVERAGE, f"predict(rows.assign(**{MEAN_SETTING}))", says="averaged the inputs"),
        wrong(AVERAGE, f"np.mean({AVERAGE})", says="sequence of length"),
        wrong(
            AVERAGE,
            "(counterfactual_table(predict, rows, combinations) * weights).mean(axis=1)",
            says="do not divide",
        ),
        wrong(
            AVERAGE,
            "(counterfactual_table(predict, rows, combinations) * weights).sum(axis=0)",
            says="axis=1",
        ),
        wrong(" @ weights", ".sum(axis=1)", says="by its weight"),
        wrong(" @ weights", " @ weights * 100", says="percentage"),
        wrong(AVERAGE, f"np.sum({AVERAGE})", says="whole table"),
    ],
    "q5_changes": [
        right("return np.mean(after[member] > before[member]), np.mean((after < before)[member])"),
        right("""
            moves = [int(a) - int(b) for a, b, m in zip(after, before, member) if m]
            return [moves.count(1) / len(moves), moves.count(-1) / len(moves)]
        """),
        right("return np.array([after & ~before, before & ~after]) @ (member / member.sum())"),
        right("""
            people = pd.DataFrame({"old": before, "new": after})[member]
            return people.eval("new and not old").mean(), people.eval("old and not new").mean()
        """),
        wrong("newly, no_longer =", "no_longer, newly =", says="newly flagged first"),
        wrong("[member]", "", says="only the members"),
        wrong("[member]", "[~member]", says="is True"),
        wrong("[member].mean()", "[member].sum() / len(member)", says="number of members"),
        wrong(".mean()", ".sum()", says="counts"),
        wrong("after & ~before, before & ~after", "after, ~after", says="decision changed"),
        wrong(
            "return after[member & ~before].mean(), 1 - after[member & before].mean()",
            says="all the members",
        ),
        wrong(".mean()", ".mean() * 100", says="percentage"),
        wrong(
            "return np.mean(after & ~before & member), np.mean(before & ~after & member)",
            says="number of members",
        ),
        wrong(
            "after & ~before, before & ~after",
            "after == 1 & before == 0, before == 1 & after == 0",
            says="brackets",
        ),
        wrong(
            "after & ~before, before & ~after",
            "after & before == 0, before & after == 0",
            says="brackets",
        ),
        wrong("after & ~before, before & ~after", "after, before", says="decision changed"),
        wrong("[member].mean()", ".sum() / member.sum()", says="everyone's changes"),
    ],
    "q6_interval": [
        right("ddof=1", ""),
        right("""
            from scipy.stats import ttest_rel
            return ttest_rel(after * 1.0, before * 1.0).confidence_interval()
        """),
        right("""
            d = pd.Series(after * 1 - before * 1)
            return d.mean() + np.array([-1.96, 1.96]) * d.sem()
        """),
        right("""
            up, down, n = np.mean(after > before), np.mean(after < before), len(after)
            error = ((up + down - (up - down) ** 2) / n) ** 0.5
            return [up - down - 1.959964 * error, up - down + 1.959964 * error]
        """),
        wrong(SPREAD, "np.hypot(before.std(), after.std())", says="two samples"),
        wrong("after.astype(int) - before", "before.astype(int) - after", says="reversed"),
        wrong("np.sqrt", "", says="square root"),
        wrong(" / np.sqrt(len(change))", "", says="square root"),
        wrong(".std(", ".var(", says="variance"),
        wrong("1.96 * ", "", says="1.96"),
        wrong("after.astype(int) - before.astype(int)", "after != before", says="counts as -1"),
        wrong("change.mean()", "abs(change.mean())", says="Keep the sign"),
        wrong(".astype(int)", "", says="boolean subtract"),
        wrong("change.mean()", "change.sum()", says="mean of the changes"),
        wrong(
            "return change.mean() - margin, change.mean() + margin",
            "return 100 * (change.mean() - margin), 100 * (change.mean() + margin)",
            says="percentage",
        ),
        wrong(
            "- margin, change.mean() + margin",
            "+ margin, change.mean() - margin",
            says="lower limit first",
        ),
        wrong(
            "    margin =", "    change = change[change != 0]\n    margin =", says="did not change"
        ),
        wrong(
            SPREAD, "np.sqrt(abs(change.mean()) * (1 - abs(change.mean())))", says="for one rate"
        ),
        wrong(
            "after.astype(int) - before.astype(int)",
            "(after - before).astype(int)",
            says="separately",
        ),
    ],
}
