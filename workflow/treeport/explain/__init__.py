"""Why a model predicts as it does: importance, SHAP values, dependence, rules and reasons."""
