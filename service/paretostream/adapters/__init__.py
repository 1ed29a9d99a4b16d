"""The learner and its models, by the conventions of scikit-learn and of River."""
