"""Linear models with an L2 penalty: ridge and logistic regression."""
