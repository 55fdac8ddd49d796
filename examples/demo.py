"""Select from the breast cancer data that scikit-learn ships, and check it on held-out rows."""

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewer

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
selector = fewer.CMIM(6)
print(selector.fit(X, y).report(), end="\n\n")

model = [StandardScaler(), LogisticRegression()]
for title, steps in [("all 30 columns", model), ("6 chosen within each fold", [selector, *model])]:
    accuracy = cross_val_score(make_pipeline(*steps), X, y).mean()
    print(f"Held-out accuracy with {title}: {accuracy:.1%}")
