"""What the estimators share: scores for rows that a model has not seen, and a model inside."""
