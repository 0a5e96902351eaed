"""The stages from a prediction to a distribution, each learnt from left-out rows."""
